"""Where a request goes, and the head that it goes with. A request's own Host never decides."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from mitmproxy import http
from mitmproxy.net.server_spec import ServerSpec

from toolwash_rules.faults import SetupError

from ..apis.api import Api
from ..apis.wire import RequestError
from ..config import Settings
from .listener import is_loopback

VENDORS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "chatgpt": "https://chatgpt.com/backend-api/codex",
    "gemini": "https://generativelanguage.googleapis.com",
    "code-assist": "https://cloudcode-pa.googleapis.com",
}
_HOP_BY_HOP = (
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "te",
    "trailer",
    "upgrade",
    "http2-settings",
)
_ENDS_IN_VERSION = re.compile(r"/(?:v\d\w*|codex)$")


@dataclass(frozen=True, slots=True)
class Corporate:
    """The proxy that this machine must go through, from HTTPS_PROXY and its kin."""

    via: ServerSpec
    authorization: str


class Upstreams:
    def __init__(self, settings: Settings) -> None:
        if unknown := sorted(settings.upstreams.keys() - VENDORS.keys()):
            raise SetupError(
                f"The settings name an upstream '{unknown[0]}'; those that can be set are {', '.join(VENDORS)}."
            )
        self._settings = settings
        self._proxies = getproxies_environment()

    def base(self, request: http.Request, api: Api | None) -> SplitResult:
        vendor, settings = _vendor(request, api), self._settings
        if url := settings.upstreams.get(vendor) or settings.upstream or VENDORS.get(vendor):
            return urlsplit(url)
        raise RequestError("Nothing tells which vendor this request is for; start toolwash with --upstream URL.", 404)

    def head(
        self, request: http.Request, api: Api | None, body: bytes, base: SplitResult | None = None
    ) -> http.Request:
        return outgoing(request, base or self.base(request, api), len(body))

    def corporate(self, scheme: str, host: str) -> Corporate | None:
        url = self._proxies.get(scheme) or self._proxies.get("all")
        if not url or is_loopback(host) or proxy_bypass_environment(host, self._proxies):
            return None
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise RequestError(
                "toolwash can only go through an http or https proxy; see HTTPS_PROXY where it runs.", 502
            )
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode() if parts.username else b""
        address = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
        via: ServerSpec = ("https" if parts.scheme == "https" else "http", address)
        return Corporate(via, (login and f"Basic {base64.b64encode(login).decode()}") or "")


def _vendor(request: http.Request, api: Api | None) -> str:
    """Vendors serve each other's APIs too, so a credential goes to whoever issued it, where that shows."""
    headers, path = request.headers, request.path
    if "chatgpt-account-id" in headers:
        return "chatgpt"
    if path.startswith("/v1internal"):
        return "code-assist"
    if headers.get("authorization", "").startswith("Bearer sk-ant-") or (not api and "anthropic-version" in headers):
        return "anthropic"
    if path.startswith(("/v1beta/", "/v1alpha/", "/upload/v1beta/")) or "x-goog-api-key" in headers:
        return "gemini"
    return api.vendor if api else "openai" if "authorization" in headers else ""


def without_hops(headers: http.Headers) -> http.Headers:
    named = {name.strip().lower() for name in headers.get("connection", "").split(",")} - {"content-length", "host"}
    left_out = {name.encode("utf-8", "replace") for name in (*_HOP_BY_HOP, *named, "transfer-encoding")}
    return http.Headers([(name, value) for name, value in headers.fields if name.lower() not in left_out])


def outgoing(request: http.Request, base: SplitResult, size: int) -> http.Request:
    """The head for the upstream. A version that ends the base replaces the one that starts the path."""
    prefix, path = base.path.rstrip("/").encode(), request.data.path
    if prefix and path.startswith(prefix + b"/"):
        prefix = b""
    elif _ENDS_IN_VERSION.search(base.path.rstrip("/")):
        path = re.sub(rb"^/v1(?:beta|alpha)?(?=/)", b"", path)
    headers = without_hops(request.headers)
    headers["host"] = base.netloc
    if size or request.method in ("POST", "PUT", "PATCH") or "content-length" in headers:
        headers["content-length"] = str(size)
    port = base.port or (443 if base.scheme == "https" else 80)
    scheme, method = base.scheme.encode(), request.data.method
    return http.Request(
        base.hostname or "", port, method, scheme, b"", prefix + path, b"HTTP/1.1", headers, None, None, 0, None
    )
