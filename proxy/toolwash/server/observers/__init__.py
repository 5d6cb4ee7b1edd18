"""Those who are told what the proxy does. They may be called from any thread."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Protocol

from ...apis.api import Api
from ...conversation import Cleaned
from ...engine import Engine
from ..reports import Observer, Report, Sent
from .counts import Counts


class Recording(Protocol):
    def write(self, api: Api, path: str, cleaned: Cleaned) -> None: ...

    def close(self) -> None: ...


@contextlib.contextmanager
def keeping_count(engine: Callable[[], Engine], recording: Recording | None) -> Iterator[list[Observer]]:
    """The observers that write to disk. All is written when the block ends."""

    def record(report: Report) -> None:
        if recording and isinstance(report, Sent):
            recording.write(report.api, report.path, report.cleaned)

    with contextlib.closing(Counts(engine)) as counts:
        try:
            yield [counts, record] if recording else [counts]
        finally:
            if recording:
                recording.close()
