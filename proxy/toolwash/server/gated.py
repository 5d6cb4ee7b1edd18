"""A reply whose end is held while the checks run, and which goes on if they fail."""

import asyncio
import contextlib
import copy
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from ..apis import wire
from ..apis.api import Message
from ..apis.events import Event
from ..apis.wire import RequestError
from ..gate import aliases, checks, words
from ..gate.plan import Plan
from ..gate.shape import Shape
from ..restore import CannotDefuse
from . import relay
from .link import Link, UpstreamError
from .proxy import Proxy
from .relay import Outlet, Reply
from .reports import Checked, Gated
from .turn import Turn

log = logging.getLogger("toolwash")
T = TypeVar("T")
Ask = Callable[[bytes], Awaitable[tuple[Reply, Turn]]]
"""Cleans a request as if the agent had sent it, and sends it to the model."""

# All checks share one working folder, so they take turns. Nor may they keep the threads that clean.
_CHECKING = ThreadPoolExecutor(1, "check")


class _CannotGoOn(Exception):
    """The model's next answer is of no use, and the client has had nothing of it."""


class _Carrier(Protocol):
    """The one reply that the client gets, whole or streamed."""

    def latest(self) -> Message:
        """The model's latest answer, as a whole reply."""

    async def keep_alive(self) -> None: ...

    async def go_on(self, mark: str, reply: Reply, turn: Turn) -> None: ...

    def say(self, mark: str) -> None: ...


async def gated(proxy: Proxy, link: Link, plan: Plan, reply: Reply, turn: Turn, ask: Ask) -> None:
    gate, shape = _Gate(proxy, link, plan, turn, ask), plan.request.shape
    framing = await reply.framing(link.request.path)
    if framing is None:
        whole = _Whole(link, shape, reply, turn.whole(await reply.whole()))
        await gate.decide(whole)
        await whole.release()
        return
    async with relay.streaming(link, reply, framing, turn) as out:
        stream = _Stream(link, shape, out)
        await stream.carry(reply.events(framing), turn)
        shown = wire.text_at(stream.latest(), "id") if turn.api.continues else ""
        await gate.decide(stream)
        if (
            shown
            and (held := wire.text_at(stream.latest(), "id")) != shown
            and plan.request.field("store") is not False
        ):
            engine = proxy.engine
            await asyncio.to_thread(aliases.keep, engine.journal, engine.cleaner.rulebook.key, shown, held)
        out.add(stream.splice.release())


class _Gate:
    def __init__(self, proxy: Proxy, link: Link, plan: Plan, turn: Turn, ask: Ask) -> None:
        self._proxy, self._link, self._turn, self._ask = proxy, link, turn, ask
        self._request, self._shape, self._rounds = plan.request, plan.request.shape, list(plan.task.rounds)
        self._settings = proxy.engine.settings.gate

    async def decide(self, carrier: _Carrier) -> None:
        reply = copy.deepcopy(carrier.latest())
        if not self._shape.is_stop(reply):
            return
        objection = await _waiting(carrier, self._check())
        failed = words.descriptions(objection)
        self._proxy.report(Checked(self._link.user_agent, failed, self._rounds[-1] if self._rounds else ()))
        self._rounds.append(failed)
        if not objection:
            self._report(is_verified=True)
            return
        why = "the model has been sent back as often as the settings allow"
        if len(self._rounds) <= self._settings.rounds:
            try:
                reply = await self._send_back(carrier, objection, reply)
                if not self._shape.is_stop(carrier.latest()):
                    return
                why = "the model was sent back, and stopped again"
            except _CannotGoOn as error:
                why = f"the model could not be asked again ({error})"
        carrier.say(self._request.mark("unverified", words.unverified(failed, why), reply))
        self._report(is_verified=False)

    async def _check(self) -> str:
        """The message for the model, or nothing if every check passes."""
        cancelled, engine = threading.Event(), self._proxy.engine

        def check() -> str:
            failures = [failure for one in self._settings.checks if (failure := checks.run(one, cancelled))]
            return engine.objection(failures, self._turn.history.entries) if not cancelled.is_set() else ""

        try:
            return await asyncio.get_running_loop().run_in_executor(_CHECKING, check)
        finally:
            cancelled.set()

    async def _send_back(self, carrier: _Carrier, objection: str, first: Message) -> Message:
        """Gives the whole reply so far."""
        mark, so_far = self._request.mark("sent back", objection, first), copy.deepcopy(first)
        self._shape.say(so_far, mark)
        log.info("The gate sends the model back: %d of the checks failed.", len(self._rounds[-1]))
        try:
            reply, turn = await _waiting(carrier, self._ask(self._request.followed_by(so_far)))
        except (RequestError, UpstreamError) as error:
            raise _CannotGoOn(str(error).rstrip(".")) from None
        try:
            if reply.head.status_code != 200:
                with contextlib.suppress(UpstreamError):
                    await _waiting(carrier, reply.whole())
                raise _CannotGoOn(f"the upstream answered {reply.head.status_code}")
            await carrier.go_on(mark, reply, turn)
        finally:
            self._proxy.report_reply(self._link, turn)
        self._shape.prepend(so_far, merged := copy.deepcopy(carrier.latest()))
        return merged

    def _report(self, *, is_verified: bool) -> None:
        self._proxy.report(Gated(self._turn.api, self._link.user_agent, tuple(self._rounds), is_verified))


async def _waiting(carrier: _Carrier, work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work)
    try:
        while not (await asyncio.wait([task], timeout=relay.SECONDS_BETWEEN_KEEP_ALIVES))[0]:
            await carrier.keep_alive()
        return task.result()
    finally:
        task.cancel()


class _Stream:
    def __init__(self, link: Link, shape: Shape, out: Outlet) -> None:
        self._link, self._out, self.splice = link, out, shape.splice()
        self._has_gone_on = False

    async def carry(self, chunks: AsyncIterator[list[Event]], turn: Turn) -> None:
        async for events in chunks:
            await self._pass(events, turn)
        for passed in turn.close():
            self._out.add(self.splice.feed(passed))
        await self._out.flush()

    async def _pass(self, events: list[Event], turn: Turn) -> None:
        for event in events:
            for passed in turn.event(event):
                self._out.add(self.splice.feed(passed))
        await self._out.flush(is_holding=turn.is_holding or self._has_gone_on)

    def latest(self) -> Message:
        return self.splice.reply()

    async def keep_alive(self) -> None:
        await self._out.flush(is_holding=True)

    async def go_on(self, mark: str, reply: Reply, turn: Turn) -> None:
        try:
            if (framing := await _waiting(self, reply.framing(self._link.request.path))) is None:
                raise _CannotGoOn("the upstream did not stream its answer")
            opening = await _waiting(self, _opening(chunks := reply.events(framing)))
        except UpstreamError as error:
            raise _CannotGoOn(str(error)) from None
        self.say(mark)
        self.splice.go_on()
        self._has_gone_on = True
        await self._pass(opening, turn)
        await self.carry(chunks, turn)

    def say(self, mark: str) -> None:
        self._out.add(self.splice.say(mark))


async def _opening(chunks: AsyncIterator[list[Event]]) -> list[Event]:
    """A stream's first events. An overloaded server may answer 200, and then send nothing but an error."""
    async for events in chunks:
        if said := [event.json for event in events if event.json and event.json.get("type") != "ping"]:
            if said[0].get("error") or said[0].get("type") == "error":
                raise _CannotGoOn("the upstream answered with an error")
            return events
    raise _CannotGoOn("the upstream's answer was no reply")


class _Whole:
    """While it waits, the client gets line ends, which may stand before any JSON."""

    def __init__(self, link: Link, shape: Shape, reply: Reply, body: bytes) -> None:
        self._link, self._shape, self._reply, self._body = link, shape, reply, body
        self._latest = _parsed(body)

    def latest(self) -> Message:
        return self._latest

    async def keep_alive(self) -> None:
        await (
            self._link.send(b"\n") if self._link.has_begun else self._link.begin(self._reply.for_client(None), b"\n")
        )

    async def go_on(self, mark: str, reply: Reply, turn: Turn) -> None:
        try:
            body = turn.whole(await _waiting(self, reply.whole()))
        except (CannotDefuse, UpstreamError) as error:
            raise _CannotGoOn(str(error).rstrip(".")) from None
        if not (merged := _parsed(body)) or merged.get("error"):
            raise _CannotGoOn("the upstream's answer was no reply")
        self._shape.say(first := _parsed(self._body), mark)
        self._shape.prepend(first, merged)
        self._body, self._latest = wire.dumps(merged), _parsed(body)

    def say(self, mark: str) -> None:
        self._shape.say(merged := _parsed(self._body), mark)
        self._body = wire.dumps(merged)

    async def release(self) -> None:
        if not self._link.has_begun:
            await self._link.begin(self._reply.for_client(len(self._body)))
        await self._link.send(self._body)
        await self._link.end()


def _parsed(body: bytes) -> Message:
    return wire.inner(wire.loads_reply(body))
