"""Hyperscan as a prefilter: which of many patterns may match, and where."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import hyperscan

_FLAGS = hyperscan.HS_FLAG_PREFILTER | hyperscan.HS_FLAG_MULTILINE


def searchable(text: str) -> bytes:
    """One byte per character, so that offsets carry over, between two line ends that stand for its edges."""
    return b"\n" + text.encode("ascii", "replace") + b"\n"


class Prefilter:
    """Compiled triggers. A trigger may fire where its pattern does not match, but never the other way round."""

    def __init__(self, triggers: Sequence[str], cache: Path | None = None) -> None:
        self._database = _load(triggers, cache)
        self._local = threading.local()

    def fired(self, data: bytes) -> list[tuple[int, int]]:
        """For `searchable` bytes, each (trigger's index, offset in the text of a match's last character)."""
        if not hasattr(self._local, "scratch"):
            self._local.scratch = hyperscan.Scratch(self._database)
        found: list[tuple[int, int]] = []

        def note(index: int, _start: int, end: int, _flags: int, _context: object) -> None:
            found.append((index, end - 2))

        self._database.scan(data, match_event_handler=note, scratch=self._local.scratch)
        return found


def _compile(triggers: Sequence[str]) -> hyperscan.Database:
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(
        expressions=[trigger.encode() for trigger in triggers],
        ids=list(range(len(triggers))),
        flags=[_FLAGS] * len(triggers),
    )
    return database


def _load(triggers: Sequence[str], cache: Path | None) -> hyperscan.Database:
    """Compiling takes seconds, so the database is kept. A file that is damaged or foreign is compiled again."""
    if cache is None:
        return _compile(triggers)
    name = hashlib.sha256("\0".join([version("hyperscan"), str(_FLAGS), *triggers]).encode()).hexdigest()[:20]
    path = cache / f"triggers-{name}.db"
    with contextlib.suppress(OSError, hyperscan.error):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            database = hyperscan.loadb(stored[32:], hyperscan.HS_MODE_BLOCK)
            hyperscan.Scratch(database)  # raises if it was built for another processor
            return database
    database = _compile(triggers)
    with contextlib.suppress(OSError):
        data = bytes(hyperscan.dumpb(database))
        draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(hashlib.sha256(data).digest() + data)
        draft.replace(path)
    return database
