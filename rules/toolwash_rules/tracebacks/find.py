"""Finds the stacks in a text, and rewrites them in place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ..lines import line_end
from ..prefilter import Prefilter, searchable
from . import render
from .python import PYTHON
from .stack import Language, Lines, Stack

LANGUAGES: Sequence[Language] = (PYTHON,)


@dataclass(frozen=True, slots=True)
class Found:
    language: Language
    stack: Stack
    frames: tuple[int, int]
    """The offsets of the lines to replace."""
    message: tuple[int, int] | None

    @property
    def extent(self) -> tuple[int, int]:
        start, end = self.message or self.frames
        return min(start, self.frames[0]), max(end, self.frames[1])


@cache
def _prefilter() -> Prefilter:
    # The last trigger finds a stack inside a quoted string, whose line ends are escaped.
    return Prefilter(
        [*(language.trigger for language in LANGUAGES), r"\\n(?:\\t| +|\| )*(?:File \\?\"|at |from |#\d|/)"]
    )


def stacks(text: str) -> tuple[list[Found], list[int]]:
    """The stacks, and the offsets at which one may stand inside a string."""
    found: list[Found] = []
    quoted: list[int] = []
    tried: dict[int, int] = {}
    for index, offset in _prefilter().fired(searchable(text)):
        floor = found[-1].frames[1] + 1 if found else 0
        if index == len(LANGUAGES):
            quoted.append(offset)
        elif floor <= offset < len(text) and offset > tried.get(index, -1):
            tried[index] = line_end(text, offset)
            lines = Lines(text, offset, floor)
            if (
                (stack := LANGUAGES[index].parse(lines))
                and (first := lines.span(stack.first))
                and (last := lines.span(stack.last))
            ):
                message = None if stack.message is None else lines.span(stack.message)
                found.append(Found(LANGUAGES[index], stack, (first[0], last[1]), message))
    return found, quoted


def condensed(text: str, found: Sequence[Found]) -> str:
    """Each stack as the frames that matter to the program's author."""
    edits = []
    for one in found:
        lines = [*filter(None, [one.stack.lead]), *render.innermost_of_user(one.stack)]
        ending = "\r" if text[one.frames[1] - 1] == "\r" else ""
        edits.append((*one.frames, f"{ending}\n".join(lines) + ending))
    return _edited(text, edits)


def summarised(text: str, found: Sequence[Found]) -> str:
    """Each stack as a place beside its error."""
    edits = []
    for one in found:
        place, lead = render.place(one.stack), one.stack.lead
        if one.message:
            end = one.message[0] + len(text[slice(*one.message)].rstrip())
            edits += [(one.frames[0], one.frames[1] + 1, lead and f"{lead}\n"), (end, end, f" ({place})")]
        else:
            edits.append((*one.frames, f"{lead} An error whose message was cut off ({place})".lstrip()))
    return found[0].language.tidy(_edited(text, sorted(edits)))


def _edited(text: str, edits: Sequence[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
