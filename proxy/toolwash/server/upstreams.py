"""Where a request goes, and the head that it goes with. A request's own Host never decides."""

import base64
import os
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from mitmproxy import http
from mitmproxy.net.server_spec import ServerSpec

from toolwash_rules.faults import SetupError

from ..apis import mistral
from ..apis.api import Api
from ..apis.wire import RequestError
from ..config import Settings
from .listener import is_loopback
from .signing import REGION, Signer, scope_of, signable_scope

VENDORS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "chatgpt": "https://chatgpt.com/backend-api/codex",
    "gemini": "https://generativelanguage.googleapis.com",
    "code-assist": "https://cloudcode-pa.googleapis.com",
    "cohere": "https://api.cohere.com",
    "mistral": "https://api.mistral.ai",
    "ollama": "http://127.0.0.1:11434",
}
NAMES = (*VENDORS, "bedrock", "vertex", "azure")
"""The keys under [upstreams]. The last three have no one host."""
_VERTEX_PATH = re.compile(r"(?P<version>/v1\w*)?/(?:projects/[^/]+/locations/(?P<location>[^/?]+)|publishers)/")
_OLLAMA_PATH = re.compile(r"/api/(?:generate|embed|embeddings|tags|show|ps|version)")
_BEDROCK_HOST = re.compile(rf"bedrock-runtime(?:-fips)?\.{REGION}\.amazonaws\.com|bedrock-mantle\.{REGION}\.api\.aws")
_ARN_REGION = re.compile(rf"arn:[a-z-]+:bedrock:({REGION}):")
# The keys of Mistral and Azure, of Cohere, of Azure again, and Google's access tokens.
_NOT_OPENAIS = re.compile(r"[A-Za-z0-9]{32}|[A-Za-z0-9]{40}|[A-Za-z0-9]{84}|ya29\..+|ollama")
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
        if unknown := sorted(settings.upstreams.keys() - set(NAMES)):
            raise SetupError(
                f"The settings name an upstream '{unknown[0]}'; those that can be set are {', '.join(NAMES)}."
            )
        self._settings = settings
        self._signer = Signer()
        self._proxies = getproxies_environment()

    def base(self, request: http.Request, api: Api | None) -> SplitResult:
        vendor, settings = _vendor(request, api), self._settings
        url = settings.upstreams.get(vendor) or settings.upstream
        if not url and vendor == "azure":
            # An agent's OpenAI base URL may well be an Azure resource.
            openai = settings.upstreams.get("openai", "")
            url = openai if urlsplit(openai).hostname != urlsplit(VENDORS["openai"]).hostname else ""
        return urlsplit(url or _default(vendor, request))

    async def ready(self, request: http.Request, api: Api | None) -> None:
        """Awaited first, this spares `head` its short wait for AWS credentials."""
        if api and signable_scope(request):
            await self._signer.ready()

    def head(
        self, request: http.Request, api: Api | None, body: bytes, base: SplitResult | None = None
    ) -> http.Request:
        head = outgoing(request, base or self.base(request, api), len(body))
        scope = signable_scope(request) if api else None
        # A signed head holds the session token, so a host that the client named must be Bedrock's.
        if scope and (base is None or _BEDROCK_HOST.fullmatch(head.host)):
            self._signer.sign(head, body, scope)
        return head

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
    agent, key = headers.get("user-agent", "").lower(), _key(request)
    if "chatgpt-account-id" in headers:
        return "chatgpt"
    if key.startswith("AWS4-"):
        scope = scope_of(request)
        return "bedrock" if scope and scope.service in ("bedrock", "bedrock-mantle") else ""
    if key.startswith(("ABSK", "bedrock-api-key-")):
        return "bedrock"
    if "api-key" in headers or "api-version" in request.query or path.startswith("/openai/deployments/"):
        return "azure"
    if path.startswith("/v1internal"):
        return "code-assist"
    if _VERTEX_PATH.match(path):
        return "vertex"
    if headers.get("authorization", "").startswith("Bearer sk-ant-") or (not api and "anthropic-version" in headers):
        return "anthropic"
    if path.startswith(("/v1beta/", "/v1alpha/", "/upload/v1beta/")) or "x-goog-api-key" in headers:
        return "gemini"
    if named := next((name for name in ("mistral", "cohere", "ollama") if agent.startswith(name)), ""):
        return named
    if _OLLAMA_PATH.fullmatch(path):
        return "ollama"
    # OpenAI and Mistral both have /v1/conversations.
    if api is mistral.CONVERSATIONS and (key.startswith("sk-") or agent.startswith(("openai", "asyncopenai"))):
        return "openai"
    return api.vendor if api else "openai" if "authorization" in headers else ""


def _key(request: http.Request) -> str:
    key: str = request.headers.get("authorization") or request.headers.get("x-api-key", "")
    return key.removeprefix("Bearer ")


def _default(vendor: str, request: http.Request) -> str:
    if vendor == "bedrock":
        return _bedrock(request)
    if vendor == "vertex":
        return _vertex(request.path)
    if vendor == "azure":
        raise RequestError("Azure has a host for each resource; set `azure` under [upstreams] in the settings.", 404)
    is_foreign = vendor == "openai" and (_NOT_OPENAIS.fullmatch(_key(request)) or request.path.startswith("/openai/"))
    if is_foreign or vendor not in VENDORS:
        raise RequestError("Nothing tells which vendor this request is for; start toolwash with --upstream URL.", 404)
    return VENDORS[vendor]


def _bedrock(request: http.Request) -> str:
    """An API key names no region, so there it comes from the model's ARN, or from the proxy's environment."""
    scope, arn, path = scope_of(request), _ARN_REGION.search(unquote(request.path)), request.path
    usual = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION", "")
    region = scope.region if scope else arn[1] if arn else usual
    if not re.fullmatch(REGION, region):
        raise RequestError(
            "Nothing tells Bedrock's region; set AWS_REGION where toolwash runs, or `bedrock` under [upstreams].", 404
        )
    if scope.service == "bedrock" if scope else path.startswith(("/model/", "/openai/")):
        return f"https://bedrock-runtime.{region}.amazonaws.com"
    return f"https://bedrock-mantle.{region}.api.aws" + ("/anthropic" if path.startswith("/v1/messages") else "")


def _vertex(path: str) -> str:
    found = _VERTEX_PATH.match(path)
    assert found
    location = found["location"] or "global"
    if not re.fullmatch(r"[a-z]+(?:-[a-z]+\d*)?", location):
        raise RequestError("The path names no Vertex location, such as us-east5 or global.", 404)
    special = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    return (
        f"https://{special.get(location, f'{location}-aiplatform')}.googleapis.com{'' if found['version'] else '/v1'}"
    )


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
        path = re.sub(rb"^/v1(?:(?:beta|alpha)\d*)?(?=/)", b"", path)
    headers = without_hops(request.headers)
    headers["host"] = base.netloc
    if size or request.method in ("POST", "PUT", "PATCH") or "content-length" in headers:
        headers["content-length"] = str(size)
    port = base.port or (443 if base.scheme == "https" else 80)
    scheme, method = base.scheme.encode(), request.data.method
    return http.Request(
        base.hostname or "", port, method, scheme, b"", prefix + path, b"HTTP/1.1", headers, None, None, 0, None
    )
