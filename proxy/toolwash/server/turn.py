"""One cleaned request, and the rewriting of its reply. No socket is touched here."""

from collections.abc import Iterator
from dataclasses import replace

from ..apis.api import Api, Message
from ..apis.events import Event
from ..apis.stream import CallStream, rewrite_reply
from ..conversation import Cleaner
from ..conversation.history import History
from ..restore import Restorer
from .held import Held, Thread


class Turn:
    """Its methods raise CannotDefuse."""

    def __init__(self, api: Api, history: History, cleaner: Cleaner, held: Held, thread: Thread) -> None:
        self.api, self.history, self._cleaner, self._held, self._thread = api, history, cleaner, held, thread
        self.restorer = Restorer(history, cleaner.roles, cleaner.restore_into)
        self._calls = CallStream(api, self.restorer)

    @property
    def is_holding(self) -> bool:
        return self._calls.is_holding

    def whole(self, body: bytes) -> bytes:
        body = rewrite_reply(self.api, body, self.restorer)
        if self._thread.is_stored:
            self._remember(Event(data=body).json)
        return body

    def event(self, event: Event) -> Iterator[Event]:
        for passed in self._calls.feed(event):
            # The agent may continue as soon as it has the last event, so the state must be there before.
            if self._thread.is_stored and b'"delta"' not in passed.data[:400]:
                self._remember(passed.json)
            yield passed

    def close(self) -> Iterator[Event]:
        return self._calls.close()

    def _remember(self, data: Message) -> None:
        if reply_id := self.api.finished_id(data):
            calls = [replace(call, arguments=arguments) for call, arguments in self.restorer.verdicts.items()]
            self._held.keep(self._thread, reply_id, self._cleaner.with_calls(self.history.entries, calls))
