"""What happens to each request: it is admitted, cleaned and sent on, or refused in its API's own words."""

import asyncio
import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from mitmproxy import http

from .. import apis
from ..apis import anthropic, chat, gemini, wire
from ..apis.api import Api
from ..apis.wire import RequestError
from ..conversation import Cleaned
from ..engine import Engine
from ..restore import CannotDefuse
from . import guard, relay
from .encodings import Decoder
from .held import Held, Thread, client_of, thread_of
from .link import Link, UpstreamError
from .relay import Reply
from .reports import Failed, Observer, Passed, Replied, Report, Sent
from .turn import Turn
from .upstreams import Upstreams, outgoing

log = logging.getLogger("toolwash")
_MODEL_REQUEST = re.compile(rb'"(?:messages|contents|input)"\s*:')


@dataclass(frozen=True, slots=True, repr=False)
class Prepared:
    api: Api
    cleaned: Cleaned
    thread: Thread
    changed: bool


class Proxy:
    def __init__(self, engine: Engine, observers: Sequence[Observer], on_loopback: bool) -> None:
        self.engine, self.observers, self.on_loopback = engine, observers, on_loopback
        self.upstreams = Upstreams(engine.settings)
        self.held = Held(engine.settings.limits.cache_bytes)

    def report(self, report: Report) -> None:
        for observer in self.observers:
            observer(report)

    async def serve(self, link: Link) -> None:
        request = link.request
        try:
            guard.admit(request, self.engine.settings, self.on_loopback)
            if request.path.startswith("/_toolwash"):
                await link.respond(self._own_route(request))
            elif request.headers.get("upgrade", "").lower() == "websocket":
                raise RequestError("WebSocket frames are not cleaned; use HTTP.", 426)
            else:
                await self._exchange(link)
        except RequestError as error:
            await self._fail(link, error.status, f"toolwash refused this request. {error}")
        except CannotDefuse as error:
            await self._fail(link, 400, str(error))
        except UpstreamError as error:
            await self._fail(link, 502, f"toolwash got no whole answer from the upstream: {error}.")
        except Exception as error:
            # An exception's message may quote the request.
            await self._fail(link, 400, f"toolwash failed on this request with {type(error).__name__}.")

    def _own_route(self, request: http.Request) -> http.Response:
        if path_of(request).rstrip("/") == "/_toolwash/health":
            return json_response(200, {"status": "ok", "version": version("toolwash")})
        raise RequestError("There is no such route; try /_toolwash/health.", 404)

    async def _exchange(self, link: Link) -> None:
        request, limits = link.request, self.engine.settings.limits
        body = await link.body(limits.body_bytes, limits.seconds)
        prepared = await self.prepare(link, body, request.headers.get("content-encoding", "")) if body else None
        if prepared is None:
            self._pass(request, bool(body))
            await relay.as_it_is(link, await self.ask(link, apis.by_path(request.path), body, decodes=False))
            return
        if prepared.changed:
            body = prepared.cleaned.body
            for name in ("content-encoding", "content-md5", "digest", "content-digest"):
                request.headers.pop(name, None)
        # A reply's calls are read as it streams, which is simplest if it is not compressed.
        request.headers["accept-encoding"] = "identity"
        turn = self.turn(prepared)
        reply = await self.ask(link, prepared.api, body, decodes=True)
        del body, prepared
        try:
            await (relay.rewritten(link, reply, turn) if reply.head.status_code == 200 else relay.as_it_is(link, reply))
        finally:
            self.report_reply(request, turn)

    def _pass(self, request: http.Request, has_body: bool) -> None:
        if apis.by_path(request.path):
            if request.method == "POST":
                raise RequestError("The request has no body; send one JSON object.")
        elif self.engine.settings.strict:
            raise RequestError("It is of no known model API, and the settings say `strict = true`.")
        else:
            self.report(Passed(request.method, path_of(request), has_body))

    async def prepare(self, link: Link, body: bytes, encoding: str = "", *, is_socket: bool = False) -> Prepared | None:
        """Clean a body in a thread. None if it is of no known API."""
        request, seconds, started = link.request, self.engine.settings.limits.seconds, time.perf_counter()
        client = client_of(request, link.context.client.peername[0])
        try:
            async with asyncio.timeout(seconds):
                prepared = await asyncio.to_thread(self._prepare, request.path, body, encoding, client, is_socket)
        except TimeoutError:
            raise RequestError(
                f"Cleaning it took over {seconds:g} seconds; the setting limits.seconds allows more."
            ) from None
        if prepared:
            agent, took = request.headers.get("user-agent", ""), time.perf_counter() - started
            self.report(Sent(prepared.api, path_of(request), agent, prepared.cleaned, prepared.changed, took))
        return prepared

    def _prepare(self, target: str, raw: bytes, encoding: str, client: bytes, is_socket: bool) -> Prepared | None:
        body = Decoder(encoding, self.engine.settings.limits.body_bytes).whole(raw)
        api = apis.by_path(target) or _by_shape(body)
        if api is None:
            return None
        thread = thread_of(client, api, body, is_socket)
        cleaned = self.engine.clean(body, api, self.held.earlier(thread))
        return Prepared(api, cleaned, thread, cleaned.body is not body)

    def turn(self, prepared: Prepared) -> Turn:
        cleaner, histories = self.engine.cleaner, prepared.cleaned.histories
        history = histories[-1] if histories else cleaner.history(self.held.earlier(prepared.thread))
        return Turn(prepared.api, history, cleaner, self.held, prepared.thread)

    def report_reply(self, request: http.Request, turn: Turn) -> None:
        agent, restorer = request.headers.get("user-agent", ""), turn.restorer
        self.report(Replied(turn.api, agent, restorer.restored, tuple(restorer.refusals)))

    async def ask(self, link: Link, api: Api | None, body: bytes, *, decodes: bool) -> Reply:
        limits = self.engine.settings.limits
        head = outgoing(link.request, self.upstreams.base(link.request, api), len(body))
        corporate = self.upstreams.corporate(head.scheme, head.host)
        try:
            response = await link.ask(head, body, corporate.via if corporate else None, limits.upstream_seconds)
        except UpstreamError as error:
            raise UpstreamError(f"{head.host}:{head.port}: {error}") from None
        return Reply(link, response, limits, decodes=decodes and response.status_code == 200)

    async def _fail(self, link: Link, status: int, message: str) -> None:
        self.report(Failed(path_of(link.request), status, message))
        if not link.has_begun:
            response = json_response(status, _api_for_error(link.request).error(status, message))
            # The body may still be coming, and mitmproxy remembers a failed upstream for as long as the connection.
            response.headers["connection"] = "close"
            await link.respond(response)


def path_of(request: http.Request) -> str:
    return request.path.partition("?")[0]


def json_response(status: int, value: wire.Json) -> http.Response:
    return http.Response.make(status, wire.dumps(value), {"content-type": "application/json"})


def _by_shape(body: bytes) -> Api | None:
    try:
        return apis.by_shape(body)
    except RequestError:
        # A server may be more forgiving than we are, so what looks like a model request does not pass unread.
        plain = body.replace(b"\0", b"")
        if plain.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith((b"{", b"[")) and _MODEL_REQUEST.search(plain):
            raise
        return None


def _api_for_error(request: http.Request) -> Api:
    guess = (
        anthropic if "anthropic-version" in request.headers else gemini if "x-goog-api-key" in request.headers else chat
    )
    found: Api = apis.by_path(request.path) or guess.API
    return found
