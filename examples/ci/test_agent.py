import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import agent
import pytest

from toolwash.pytest_plugin import assert_clean


def test_a_missing_order_is_reported_well():
    assert_clean(agent.converse([("get_order", "A-999")]), fail_on="all")


def test_nothing_new_is_sent():
    assert_clean(agent.converse(agent.CALLS), baseline=Path(__file__).with_name("baseline.json"))


def test_the_proxy_hides_a_token_and_the_recording_tells_of_it(toolwash_proxy, model, monkeypatch):
    token = "ghp_" + secrets.token_hex(18)
    monkeypatch.setitem(agent.ORDERS, "A-100", f"2 mugs, synced with {token}")
    proxy = toolwash_proxy(upstream=f"http://127.0.0.1:{model.server_port}")

    request = {"model": "scripted", "messages": agent.converse([("get_order", "A-100")])}
    build_opener(ProxyHandler({})).open(f"{proxy.url}/v1/messages", json.dumps(request).encode()).close()

    assert "2 mugs" in model.received
    assert token not in model.received
    with pytest.raises(AssertionError, match="github-token"):
        assert_clean(proxy.recording)


@pytest.fixture
def model():
    """Stands in for the model's API, and keeps what it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.send_response(200)
            self.send_header("Content-Length", "2")
            self.end_headers()
            self.wfile.write(b"{}")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
