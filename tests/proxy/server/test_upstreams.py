"""The routes to vendors are only computed here. Nothing connects to them."""

import ssl

import pytest
import trustme
from mitmproxy import http

from toolwash import apis
from toolwash.config import Settings
from toolwash.server.upstreams import Upstreams, outgoing
from toolwash_rules.faults import SetupError

from ...support.upstream import Upstream
from ...support.wires import CHAT


def destination(path, headers=None, **settings):
    request = http.Request.make("POST", f"http://localhost{path}", b"{}", headers or {})
    return outgoing(request, Upstreams(Settings(**settings)).base(request, apis.by_path(path)), 2).url


@pytest.mark.parametrize(
    ("path", "headers", "url"),
    [
        ("/v1/messages?beta=true", {}, "https://api.anthropic.com/v1/messages?beta=true"),
        ("/v1/models", {"anthropic-version": "1"}, "https://api.anthropic.com/v1/models"),
        ("/v1/chat/completions", {}, "https://api.openai.com/v1/chat/completions"),
        ("/responses", {}, "https://api.openai.com/v1/responses"),
        ("/v1/models", {"authorization": "Bearer x"}, "https://api.openai.com/v1/models"),
        ("/v1/responses", {"chatgpt-account-id": "a"}, "https://chatgpt.com/backend-api/codex/responses"),
        ("/v1/chat/completions", {"authorization": "Bearer sk-ant-x"}, "https://api.anthropic.com/v1/chat/completions"),
        ("/v1beta/models/m:countTokens", {}, "https://generativelanguage.googleapis.com/v1beta/models/m:countTokens"),
        (
            "/v1beta/openai/chat/completions",
            {},
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
        ),
        ("/v1internal:loadCodeAssist", {}, "https://cloudcode-pa.googleapis.com/v1internal:loadCodeAssist"),
    ],
)
def test_each_api_goes_to_its_vendor(path, headers, url):
    assert destination(path, headers) == url


@pytest.mark.parametrize(
    ("base", "url"),
    [
        ("http://gw:4000", "http://gw:4000/v1/chat/completions"),
        ("https://gw/v1/", "https://gw/v1/chat/completions"),
        ("https://gw/api/v4", "https://gw/api/v4/chat/completions"),
        ("https://gw/openai", "https://gw/openai/v1/chat/completions"),
    ],
)
def test_an_upstream_may_have_a_path(base, url):
    assert destination(CHAT.path, upstream=base) == url


def test_a_vendors_own_upstream_beats_the_general_one():
    settings = {"upstream": "https://all", "upstreams": {"anthropic": "https://claude"}}
    assert destination("/v1/messages", **settings) == "https://claude/v1/messages"
    assert destination(CHAT.path, **settings) == "https://all/v1/chat/completions"
    with pytest.raises(SetupError, match="anthropic, openai"):
        Upstreams(Settings(upstreams={"antropic": "https://claude"}))


def test_a_request_for_no_vendor_is_refused(proxies):
    answer = proxies.start(upstream="").send("/favicon.ico")
    assert answer.status == 404 and "--upstream" in answer.json["error"]["message"]


@pytest.mark.parametrize("is_trusted", [True, False])
def test_the_upstreams_certificate_is_checked(proxies, monkeypatch, tmp_path, is_trusted):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with Upstream(tls) as upstream:
        answer = proxies.start(upstream=upstream.url).send(CHAT.path, CHAT.request([]))
    assert (answer.status, len(upstream.requests)) == ((200, 1) if is_trusted else (502, 0))
