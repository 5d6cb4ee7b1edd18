"""Stacks with one frame on each line, the innermost first, as most languages print them."""

import re
from collections.abc import Callable

from .stack import Frame, Stack
from .window import LONGEST_PREFIX, Lines, Margin

AT = re.compile(r"(?:^|(?<=\s\s)|(?<=\t))at ")


def run_of_frames(
    lines: Lines,
    opening: re.Pattern[str],
    read: Callable[[str], Frame | None],
    filler: re.Pattern[str],
    error: re.Pattern[str],
) -> Stack | None:
    """The frames around line 0. `opening` finds where one starts; lines of `filler` may stand among and after them."""
    start = opening.search(lines[0], 0, LONGEST_PREFIX)
    if not start or not read(lines[0][start.start() :]):
        return None
    prefix = lines[0][: start.start()]
    margin = Margin(prefix)
    first = 0
    while read(margin.content(lines[first - 1])):
        first -= 1
    frames, last = [], first
    for number, rest in margin.walk(lines, first):
        if frame := read(rest.lstrip()):
            frames.append(frame)
        elif not filler.fullmatch(rest.lstrip()):
            break
        last = number
    if not frames:
        return None
    return Stack(first, last, tuple(frames[::-1]), lines.above(first, error), prefix, innermost_first=True)
