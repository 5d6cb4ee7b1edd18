"""Hands each request to what serves it, and turns any failure into an error in its API's own words."""

from importlib.metadata import version

from mitmproxy import http

from .. import apis
from ..apis import anthropic, chat, gemini, wire
from ..apis.api import Api
from ..apis.wire import RequestError
from . import guard
from .exchange import exchange
from .failures import describe
from .link import Link
from .proxy import Proxy
from .reports import Failed
from .websocket import converse


async def serve(proxy: Proxy, link: Link) -> None:
    request = link.request
    try:
        if request.method == "CONNECT" and proxy.forward and not link.tunnel:
            await proxy.forward.connect(link, proxy.engine.settings, proxy.upstreams)
            return
        guard.check_framing(request)
        if not link.tunnel:
            guard.admit(request, proxy.engine.settings, proxy.on_loopback)
        if link.path.startswith("/_toolwash") and not link.tunnel:
            await link.respond(_own_route(link))
        elif request.headers.get("upgrade", "").lower() == "websocket":
            await converse(proxy, link)
        else:
            await exchange(proxy, link)
    except Exception as error:
        status, message = describe(error)
        proxy.report(Failed(link.path, status, message))
        if not link.has_begun:
            response = json_response(status, _api_for_error(request).error(status, message))
            # The body may still be coming, and mitmproxy remembers a failed upstream for as long as the connection.
            response.headers["connection"] = "close"
            if status == 407:
                response.headers["proxy-authenticate"] = 'Basic realm="toolwash"'
            await link.respond(response)


def _own_route(link: Link) -> http.Response:
    if link.path.rstrip("/") == "/_toolwash/health":
        return json_response(200, {"status": "ok", "version": version("toolwash")})
    raise RequestError("There is no such route; try /_toolwash/health.", 404)


def json_response(status: int, value: wire.Json) -> http.Response:
    return http.Response.make(status, wire.dumps(value), {"content-type": "application/json"})


def _api_for_error(request: http.Request) -> Api:
    headers = request.headers
    guess = anthropic.API if "anthropic-version" in headers else gemini.API if "x-goog-api-key" in headers else chat.API
    return apis.by_path(request.path) or guess
