"""The secrets that a conversation has shown, found again wherever and however they are spelled."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .detector import Hit
from .encodings import encodings
from .views import without_controls

# A word's width in bytes, and its type for `memoryview.cast`.
_WORDS: tuple[tuple[int, Literal["Q", "I", "H", "B"]], ...] = ((8, "Q"), (4, "I"), (2, "H"), (1, "B"))
_RUN_BEFORE = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{1,3}\Z")
_RUN_AFTER = re.compile(r"[A-Za-z0-9+/]{0,2}={0,2}(?![A-Za-z0-9+/])")


@dataclass(frozen=True, slots=True, repr=False)
class Secret:
    value: str
    kind: str
    name: str = ""
    anywhere: bool = True
    """False for a value that could stand in other text by chance. That one is hidden only beside its name."""


Entry = tuple[str, int, Secret]


class Known:
    """Grows as a conversation is read. A search costs the same however many values there are.

    Text is read as aligned words. A spelling of at least 2w-1 characters covers a whole word of w bytes wherever it
    stands, so the index holds its last w overlapping words. The index is built only once a search needs it.
    """

    def __init__(self, always: "Known | None" = None) -> None:
        self._always = always
        self.log: list[Secret] = []
        self.digest = b""
        """Equal for equal logs. Whatever was cleaned with one can be reused with the other."""
        self._kinds: dict[str, str] = {}
        self._seen: set[Secret] = set()
        self._index: dict[int, dict[int, list[Entry]]] = {}
        self._indexed = 0

    def add(self, secret: Secret) -> None:
        if secret not in self._seen:
            text = "\0".join((secret.value, secret.kind, secret.name, str(secret.anywhere)))
            self.replay([secret], hashlib.sha256(self.digest + text.encode("utf-8", "surrogatepass")).digest())

    def replay(self, secrets: Iterable[Secret], digest: bytes) -> None:
        """Add what a cleaning that started from the same digest added."""
        for secret in secrets:
            self.log.append(secret)
            self._seen.add(secret)
            self._kinds.setdefault(secret.value, secret.kind)
        self.digest = digest

    def kind_of(self, value: str) -> str | None:
        """The kind under which the value was first hidden, so that its placeholder stays the same."""
        return (self._always and self._always.kind_of(value)) or self._kinds.get(value)

    def prepare(self) -> None:
        for secret in self.log[self._indexed :]:
            for width, word, spelling, offset in _entries(secret.value, secret.anywhere):
                self._index.setdefault(width, {}).setdefault(word, []).append((spelling, offset, secret))
        self._indexed = len(self.log)

    def find(self, text: str) -> list[Hit]:
        view = without_controls(text)
        plain = view.text if view else text
        data = memoryview(plain.encode("ascii", "replace"))
        hits = [hit for known in (self._always, self) if known for hit in known._find(plain, data)]
        return list(map(view.back, hits)) if view else hits

    def _find(self, text: str, data: memoryview) -> Iterator[Hit]:
        self.prepare()
        for width, code in _WORDS:
            index = self._index.get(width)
            words = data[: len(data) - len(data) % width].cast(code)
            if index and not index.keys().isdisjoint(words):
                for position in [number * width for number, word in enumerate(words) if word in index]:
                    for spelling, offset, secret in index[words[position // width]]:
                        if position >= offset and text.startswith(spelling, position - offset):
                            yield from _hit(text, position - offset, spelling, secret)


def _hit(text: str, start: int, spelling: str, secret: Secret) -> Iterator[Hit]:
    end = start + len(spelling)
    if not secret.anywhere:
        before = text[max(0, start - len(secret.name) - 8) : start]
        if not re.search(re.escape(secret.name) + r"[^\w\n]{1,8}\Z", before) or re.match(r"[\w(]|\.\w", text[end : end + 2]):
            return
    elif spelling != secret.value and "%" not in spelling:
        # Base64's first and last characters depend on the neighbours too. If there are none, they go with the rest.
        head, tail = _RUN_BEFORE.search(text, max(0, start - 3), start), _RUN_AFTER.match(text, end)
        start, end = head.start() if head else start, tail.end() if tail else end
    yield Hit(start, end, secret.kind, secret.name, rule="known-value")


@lru_cache(maxsize=4096)
def _entries(value: str, anywhere: bool) -> tuple[tuple[int, int, str, int], ...]:
    """(width, word, spelling, the word's offset in the spelling) for each word that the index needs."""
    entries = []
    for spelling in sorted(encodings(value)) if anywhere and len(value) >= 8 else [value]:
        data = memoryview(spelling.encode("ascii", "replace"))
        width, code = next(word for word in _WORDS if len(data) >= 2 * word[0] - 1)
        for offset in range(len(data) - 2 * width + 1, len(data) - width + 1):
            entries.append((width, data[offset : offset + width].cast(code)[0], spelling, offset))
    return tuple(entries)
