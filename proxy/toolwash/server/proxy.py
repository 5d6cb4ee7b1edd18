"""What all requests share: the rules, the upstreams, held history and the observers."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from mitmproxy import http

from ..apis.api import Api
from ..apis.wire import RequestError
from ..conversation import Cleaned
from ..conversation.cache import Cache
from ..engine import Engine
from .forward import Forward
from .held import Held, Thread
from .link import Link, UpstreamError
from .reports import Observer, Replied, Report, Sent
from .turn import Turn
from .upstreams import Upstreams


@dataclass(frozen=True, slots=True, repr=False)
class Prepared:
    api: Api
    cleaned: Cleaned
    thread: Thread
    changed: bool


class Proxy:
    def __init__(
        self, engine: Engine, observers: Sequence[Observer], on_loopback: bool, forward: Forward | None = None
    ) -> None:
        self.engine, self.observers, self.on_loopback, self.forward = engine, observers, on_loopback, forward
        self.upstreams = Upstreams(engine.settings)
        self.held = Held(engine.settings.limits.cache_bytes)
        self.stale_thinking: Cache[bool] = Cache(2**22)
        """The conversations whose earlier thinking Anthropic has refused."""

    def report(self, report: Report) -> None:
        for observer in self.observers:
            observer(report)

    async def prepare(self, link: Link, clean: Callable[[], Prepared | None]) -> Prepared | None:
        """Clean in a thread, so that other clients' streams go on meanwhile."""
        seconds, started = self.engine.settings.limits.seconds, time.perf_counter()
        try:
            async with asyncio.timeout(seconds):
                prepared = await asyncio.to_thread(clean)
        except TimeoutError:
            raise RequestError(
                f"Cleaning it took over {seconds:g} seconds; the setting limits.seconds allows more."
            ) from None
        if prepared and prepared.cleaned.histories:
            took = time.perf_counter() - started
            self.report(Sent(prepared.api, link.path, link.user_agent, prepared.cleaned, prepared.changed, took))
        return prepared

    def turn(self, prepared: Prepared) -> Turn:
        cleaner, histories = self.engine.cleaner, prepared.cleaned.histories
        history = histories[-1] if histories else cleaner.history(self.held.earlier(prepared.thread))
        return Turn(prepared.api, history, cleaner, self.held, prepared.thread)

    def report_reply(self, link: Link, turn: Turn) -> None:
        self.report(Replied(turn.api, link.user_agent, turn.restorer.restored, tuple(turn.restorer.refusals)))

    async def ask(self, link: Link, api: Api | None, body: bytes, *, upgrades: bool = False) -> http.Response:
        """Send the body upstream under the client's head. Gives the head of the reply."""
        settings, base = self.engine.settings, None
        # In a tunnel the client has named the host. Only a model request goes to an upstream of the settings instead.
        if link.tunnel and not (api and settings.upstream and urlsplit(settings.upstream).netloc != link.tunnel):
            base = urlsplit(f"https://{link.tunnel}")
        head = self.upstreams.head(link.request, api, body, base)
        if upgrades:
            head.headers.update({"connection": "Upgrade", "upgrade": "websocket"})
        try:
            return await link.ask(
                head, body, self.upstreams.corporate(head.scheme, head.host), settings.limits.upstream_seconds
            )
        except UpstreamError as error:
            raise UpstreamError(f"{head.host}:{head.port}: {error}") from None
