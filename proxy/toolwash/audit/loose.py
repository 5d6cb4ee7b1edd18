"""Secrets outside the conversation: in side copies, headers, URLs, other traffic and plain text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from toolwash_rules import pipeline
from toolwash_rules.faults import RuleFault
from toolwash_rules.result import Result
from toolwash_rules.rulebook import Rulebook

from .findings import Exposure
from .moments import Note, notes_of
from .strings import suspects
from .tally import Place, Tally

_BATCH, _MOST_WAITING, _MOST_REMEMBERED = 2**20, 20_000, 500_000
_APART = ("header", "URL")


@dataclass(frozen=True, slots=True)
class Origin:
    place: Place
    where: str
    exposure: Exposure = "stored"
    has_lines: bool = False
    """The text's lines are the file's."""
    request: int = 0
    """The number of the request that sent it."""


@dataclass(slots=True, repr=False)
class _Seen:
    note: Note
    origin: Origin
    sends: set[int] = field(default_factory=set)
    times: set[str] = field(default_factory=set)


class Loose:
    """Texts wait until there are enough for one scan. One that has been scanned, here or as a step, is not again."""

    def __init__(self, rulebook: Rulebook, tally: Tally) -> None:
        self._rulebook, self._tally = rulebook, tally
        self._waiting: dict[str, list[Origin]] = {}
        self._size = self._count = 0
        self._done: set[int] = set()
        self._notes: dict[int, list[Note]] = {}
        self._seen: dict[tuple[tuple[str, ...], str], _Seen] = {}
        self.cleaned: list[Result] = []
        """What is known of each value that was found, without the text around it."""

    def add(self, texts: Iterable[str], origin: Origin) -> None:
        done, waiting = self._done, self._waiting
        for text in texts:
            if (key := hash(text)) in done:
                if key in self._notes:
                    self.note(self._notes[key], origin)
            elif text in waiting:
                if origin.exposure == "sent":
                    waiting[text].append(origin)
                    self._count += 1
            else:
                waiting[text] = [origin]
                self._size += len(text)

    def skip(self, texts: Iterable[str]) -> None:
        """The rules have seen these in the conversation."""
        for text in texts:
            for spelling in (text, text + "\n", text.rstrip("\n")):
                self._waiting.pop(spelling, None)
                self._done.add(hash(spelling))

    def scan(self, is_last: bool = False) -> None:
        if not is_last and self._size < _BATCH and self._count < _MOST_WAITING:
            return
        waiting, self._waiting, self._size, self._count = self._waiting, {}, 0, 0
        if len(self._done) > _MOST_REMEMBERED:
            self._done = set(self._notes)
        self._done.update(map(hash, waiting))
        try:
            texts = suspects(list(waiting), self._rulebook.context())
        except RuleFault:
            texts = list(waiting)
        for text in texts:
            cleaned = pipeline.clean_prose(Result((text,)), self._rulebook.context())
            if notes := list(notes_of(cleaned)):
                self._notes[hash(text)] = notes
                self.cleaned.append(Result((), hidden=cleaned.hidden, findings=cleaned.findings))
                for origin in waiting[text]:
                    self.note(notes, origin)

    def finish(self) -> None:
        """A copy of a secret that the conversation shows is no finding of its own. A header or a URL is."""
        self.scan(is_last=True)
        shown = {tag for _, tags in self._tally.examined.findings for tag in tags}
        for seen in sorted(self._seen.values(), key=lambda seen: (seen.origin.where not in _APART, not seen.sends)):
            note, origin = seen.note, seen.origin
            if origin.where in _APART or not note.tags or note.tags[-1] not in shown:
                shown.update(note.tags)
                found = self._tally.finding(note, origin.place, origin.where, "sent" if seen.sends else "stored")
                found.line += max(0, note.line - 1) if origin.has_lines else 0
                found.times_sent = len(seen.sends)
                found.first_seen, found.last_seen = min(seen.times, default=""), max(seen.times, default="")

    def note(self, notes: Iterable[Note], origin: Origin) -> None:
        for note in notes:
            seen = self._seen.setdefault((note.tags, origin.where), _Seen(note, origin))
            if origin.exposure == "sent":
                seen.sends.add(origin.request)
            if origin.place.time:
                seen.times = {min(seen.times | {origin.place.time}), max(seen.times | {origin.place.time})}
