"""What every way of finding a secret has in common."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import regex

from ..faults import RuleTimeout

Match = regex.Match[str]


@dataclass(frozen=True, slots=True)
class Hit:
    """A stretch of text to hide."""

    start: int
    end: int
    kind: str
    rule: str = ""
    name: str = ""
    """The variable or key beside it."""
    by_format: bool = False
    """Its own format gave it away, not its surroundings. Such a hit names the kind where several overlap."""
    plain: tuple[str, ...] = ()
    """The values that it spells, if it is encoded."""


@cache
def compiled(pattern: str) -> regex.Pattern[str]:
    """Patterns are compiled when first needed: most never are, and start-up stays short."""
    return regex.compile(pattern, regex.ASCII | regex.MULTILINE)


@dataclass(frozen=True, slots=True)
class Detector:
    """A pattern that stays within one line, and a reader that turns its matches into hits.

    The trigger runs on Hyperscan, where a character outside ASCII is `?`. It must fire, with its last character, on
    every line where the pattern matches. A detector without one runs on all text, under a time limit.
    """

    id: str
    description: str
    trigger: str | None
    pattern: str
    read: Callable[[Match], Iterable[Hit]]
    origin: str = "built in"
    distinctive: bool = False
    """It knows a token by a long prefix, so it also runs on lines that were folded."""

    def find(self, text: str, start: int, end: int) -> Iterator[Hit]:
        seconds = None if self.trigger else 1 + (end - start) / 500_000
        try:
            for match in compiled(self.pattern).finditer(text, start, end, timeout=seconds):
                for hit in self.read(match):
                    yield Hit(hit.start, hit.end, hit.kind, self.id, hit.name, hit.by_format, hit.plain)
        except TimeoutError:
            raise RuleTimeout(self.id) from None


def slug(name: str) -> str:
    """A rule's name as a placeholder's kind."""
    return regex.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "secret"
