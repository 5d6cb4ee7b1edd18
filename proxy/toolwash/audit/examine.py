"""Audits one file."""

import re
from collections.abc import Callable, Iterable
from weakref import WeakKeyDictionary

from toolwash_rules import pipeline
from toolwash_rules.result import Result

from ..apis.api import Api
from ..apis.wire import Json, RequestError, inner, objects
from ..conversation import Cleaner
from ..conversation.history import Answered, Called, Entry, History, Said, Step
from .bodies import Body, is_text
from .containers import container_of
from .containers.record import TOO_DEEP, Record, Unreadable, parsed
from .containers.source import Source
from .findings import Examined, Exposure
from .found import Found
from .inputs import Input
from .loose import Loose, Origin
from .moments import Moment, moment_of
from .readers import Readers
from .readers.items import Exchange, Item, Message, Recorded
from .replies import events_of, fragments, joined, reply_of
from .strings import pieces
from .tally import Place, Tally, Thread
from .traffic import Traffic, api_of
from .transcripts import read_message

_URL_KEYS = ("url", "uri", "path", "queryString")
_TELLTALE = re.compile(
    r'"(?:role|messages|contents|entries|request|sessionId|payload|resourceSpans|toolwash_recording)"'
)
_EMPTY_RECORDING = re.compile(r'"entries"\s*:\s*\[\s*\]|interactions"?\s*:\s*\[\s*\]')
_MOST_OPEN = 200
FORMATS = (
    "a HAR file, mitmproxy flows, a VCR cassette, JSON of requests or messages, OpenTelemetry spans, "
    "a toolwash recording or an agent's transcript"
)


class Examiner:
    def __init__(self, given: Input, cleaner: Cleaner, most: int, with_timelines: bool = False) -> None:
        self._given, self._cleaner, self._most, self._with_text = given, cleaner, most, with_timelines
        self._tally = Tally(given.name, with_timelines)
        self._loose = Loose(cleaner.rulebook, self._tally)
        self._readers, self._traffic = Readers(), Traffic(cleaner)
        self._transcripts: dict[str, tuple[History, Thread]] = {}
        self._moments: WeakKeyDictionary[Entry, list[Moment]] = WeakKeyDictionary()
        self._asked: tuple[Api, Thread] | None = None
        self._frames: list[Json] = []
        self._exchanges = self._line = 0
        self._is_expected = given.is_named
        self.found = Found()
        self.is_whole = True
        """False if a part of the file could not even be scanned as text."""

    def run(self, advance: Callable[[int], None] = lambda _: None) -> Examined:
        examined = self._tally.examined
        try:
            with self._given.opened(self._most, advance) as source:
                self._read(source)
        except Unreadable as error:
            self._refuse(str(error))
        except OSError as error:
            self._refuse(f"it cannot be read ({error.strerror or type(error).__name__})")
        for item in self._readers.finish():
            self._guarded(lambda: self._item(item, Record(self._line)))  # noqa: B023
        for _, thread in self._transcripts.values():
            self._tally.close(thread)
        self._loose.finish()
        self.found.learn(self._loose.cleaned)
        examined.format = self._readers.format
        # A text file may well start with a brace. Its syntax only matters if it was meant to be a recording.
        if self.is_whole and not examined.format and not self._is_expected:
            examined.problems = [problem for problem in examined.problems if "not be checked" in problem.message]
        if self._given.is_named and not examined.format and not examined.problems:
            self._tally.problem(0, f"its format is not known; give {FORMATS}")
        self.found.hide_in(examined)
        return examined

    def _refuse(self, cause: str) -> None:
        self.is_whole = False
        self._tally.problem(self._line, cause)

    def _read(self, source: Source) -> None:
        container = container_of(source)
        self._tally.examined.is_binary = container is None
        for record in container.read(source) if container else ():
            self._line = record.line
            self._guarded(lambda: self._record(record))  # noqa: B023
            self._guarded(self._loose.scan)
        if source.fault:
            self._refuse(source.fault)
        elif not self._readers.format and self._given.is_named:
            if not source.opening.strip():
                self._tally.problem(0, "it is empty")
            elif _EMPTY_RECORDING.search(source.opening):
                self._readers.format = "empty recording"

    def _guarded(self, work: Callable[[], None]) -> None:
        """One bad record must not keep the rest from being checked."""
        try:
            work()
        except (Unreadable, RequestError) as error:
            self._refuse(str(error).rstrip("."))
        except RecursionError:
            self._refuse(TOO_DEEP)
        except (TypeError, KeyError, IndexError, AttributeError, ValueError):
            self._refuse("a field of this record is not of the type that its format gives it")

    def _record(self, record: Record) -> None:
        if record.value is None:
            if record.damage:
                self._is_expected |= record.damage == TOO_DEEP or bool(_TELLTALE.search(record.text))
            self._loose.add([record.text], Origin(Place(record.line), "text", has_lines=True))
        else:
            items: Iterable[Item] = ()
            try:
                items = self._readers.read(record)
                for item in items:
                    if not isinstance(item, Message):
                        self._guarded(lambda: self._item(item, record))  # noqa: B023
            finally:
                # After the bodies have left the record, and before its messages are cleaned in place.
                time = next((item.time for item in items), "")
                self._add(
                    record.value, Origin(Place(record.line, time), "side copy" if self._readers.format else "text")
                )
            for item in items:
                if isinstance(item, Message):
                    self._message(item, Place(record.line, item.time, record.text))
        if record.damage:
            self._tally.problem(record.line, record.damage)

    def _add(self, value: Json, origin: Origin) -> None:
        self._loose.add([piece[0] for piece in pieces(value)], origin)

    def _item(self, item: Item, record: Record) -> None:
        self._exchanges += 1
        if isinstance(item, Recorded):
            place = Place(record.line, item.time)
            self._tally.examined.requests += 1
            for moments in item.conversations:
                self._tally.close(self._tally.request(moments, place))
            self._loose.note(item.others, Origin(place, "request body", "sent", request=self._exchanges))
        elif isinstance(item, Exchange):
            self._exchange(item, Place(item.line or record.line, item.time, record.text))

    def _message(self, message: Message, place: Place) -> None:
        state = self._transcripts.pop(message.conversation, None) or (self._cleaner.history(), Thread())
        self._transcripts[message.conversation] = history, thread = state
        if len(self._transcripts) > _MOST_OPEN:
            self._tally.close(self._transcripts.pop(next(iter(self._transcripts)))[1])
        for step in read_message(self._cleaner, history, message):
            count = self._tally.listed if message.is_listed else self._tally.step
            count(thread, self._moment(step, message.api, message.exit_status), place)

    def _moment(self, step: Step, api: Api, exit_status: int | None = None) -> Moment:
        if isinstance(step, Answered):
            self._loose.skip(step.raw.parts)
        elif isinstance(step, Called):
            self._loose.skip([step.call.arguments, *(piece[0] for piece in pieces(step.fields))])
        else:
            self._loose.skip([step.raw])
        if step.cleaned.hidden:
            self.found.learn([step.cleaned])
        return moment_of(step, api, self._with_text, exit_status)

    def _exchange(self, exchange: Exchange, place: Place) -> None:
        def origin(where: str, exposure: Exposure) -> Origin:
            return Origin(Place(place.line, place.time), where, exposure, request=self._exchanges)

        if not exchange.is_frame or exchange.request:
            self._asked, self._frames = None, []
        if exchange.request:
            body = exchange.request
            self._guarded(lambda: self._request(exchange.url, body, place, origin("request body", "sent")))
        for key, value in (exchange.sent or {}).items():
            where = "URL" if key in _URL_KEYS else "header" if key in ("headers", "cookies") else "request body"
            self._add({key: value}, origin(where, "sent"))
        if exchange.response:
            self._response(exchange.response.take(self._most), exchange.is_frame, origin("response", "stored"))

    def _request(self, url: str, body: Body, place: Place, origin: Origin) -> None:
        data = body.take(self._most)
        value, api = parsed(data), None
        try:
            if api := api_of(url, data, value):
                self._add(value, origin)
                cleaned = self._traffic.ask(api, data, value)
                self._tally.examined.requests += 1
                for history in cleaned.histories:
                    moments = [moment for entry in history.entries for moment in self._moments_of(entry, api)]
                    self._asked = api, self._tally.request(moments, place)
                    self._tally.close(self._asked[1])
        finally:
            if not api:
                self._other(data, origin)

    def _moments_of(self, entry: Entry, api: Api) -> list[Moment]:
        if entry not in self._moments:
            self._moments[entry] = [self._moment(step, api) for step in entry.steps]
        return self._moments[entry]

    def _other(self, data: bytes, origin: Origin) -> None:
        if is_text(data):
            self._loose.add([data.decode("utf-8", "replace")], origin)

    def _response(self, data: bytes, is_frame: bool, origin: Origin) -> None:
        events = events_of(data)
        if events is None and not self._asked:
            self._other(data, origin)
            return
        values = objects(parsed(data)) if events is None else [parsed(event.data) for event in events]
        if not any(values):
            self._other(data, origin)
        self._loose.add(
            [
                event.data.decode("utf-8", "replace")
                for event, value in zip(events or (), values, strict=False)
                if value is None
            ],
            origin,
        )
        self._add(values, origin)
        if is_frame:
            self._frames += values
            if not any(
                inner(value, "response").get("status") not in (None, "in_progress", "queued") for value in values
            ):
                return
            values, self._frames = self._frames, []
        self._loose.add([joined(spots) for spots in fragments(values).values() if len(spots) > 1], origin)
        if self._asked:
            self._replied(*self._asked, values, origin.place)

    def _replied(self, api: Api, thread: Thread, values: list[Json], place: Place) -> None:
        reply = reply_of(values, api)
        self._traffic.answered(reply)
        if reply.text and not reply.goes_on:
            said = Said(
                "model", reply.text, pipeline.clean_prose(Result((reply.text,)), self._cleaner.rulebook.context())
            )
            self._tally.replied(thread, moment_of(said, api, self._with_text), place)
            self._tally.close(thread)
