"""What a language's parser finds, and the lines that it reads."""

from collections.abc import Callable
from dataclasses import dataclass

from ..lines import line_end, plain

_LONGEST_LINE = 20_000


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    line: int
    function: str = ""
    source: str = ""
    is_library: bool = False
    pointer: str = ""
    """The carets under the source, where they are the only thing that tells the place."""


@dataclass(frozen=True, slots=True)
class Stack:
    """The lines `first` to `last` hold a heading and frames, and are replaced. Messages and causes stay in place."""

    first: int
    last: int
    frames: tuple[Frame, ...]
    """Innermost last."""
    message: int | None
    """The line that names the error, if it was not cut off."""
    prefix: str = ""
    """What stands before each frame: indentation, a time, a container's name."""
    lead: str = ""
    """Other text on the first line, which stays."""
    innermost_first: bool = False
    """How the language orders its frames. They are written back in that order."""


class Lines:
    """The lines around an offset, numbered from it, without colours. They are split only as they are asked for."""

    def __init__(self, text: str, offset: int, floor: int) -> None:
        """Nothing before the offset `floor` can be seen: it belongs to the stack before."""
        self._text, self._floor = text, floor
        start = text.rfind("\n", floor, offset) + 1 or floor
        self._spans = {0: (start, line_end(text, start))}
        self._lowest = self._highest = 0

    def span(self, number: int) -> tuple[int, int] | None:
        while number > self._highest and (start := self._spans[self._highest][1] + 1) < len(self._text):
            self._highest += 1
            self._spans[self._highest] = start, line_end(self._text, start)
        while number < self._lowest and (end := self._spans[self._lowest][0] - 1) >= self._floor:
            self._lowest -= 1
            self._spans[self._lowest] = self._text.rfind("\n", self._floor, end) + 1 or self._floor, end
        return self._spans.get(number)

    def __getitem__(self, number: int) -> str:
        """The line, or "" if there is none. Of a very long one, only the start."""
        start, end = self.span(number) or (0, 0)
        return plain(self._text[start : min(end, start + _LONGEST_LINE)]).rstrip()


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    trigger: str
    """For Hyperscan: it fires on a stack's first frame, at least."""
    parse: Callable[[Lines], Stack | None]
    """Reads the stack around line 0, where the trigger fired."""
    tidy: Callable[[str], str] = str
    """Takes out of a tool's own crash what only made sense between frames."""
