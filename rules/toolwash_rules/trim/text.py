"""Cuts text, in one part or many, down to a size."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ..lines import plain
from ..notices import notice
from .choose import Chooser, Span
from .failures import Failure, failing_lines

_REDRAWN = re.compile(r"^[^\n]*\r(?=[^\r\n])", re.MULTILINE)
_LONE_RETURN = re.compile(r"\r[^\r\n]")
_BLANK_LINE = re.compile(r"^[ \t\r]*\n", re.MULTILINE)


def cut(parts: Sequence[str], room: int, ref: str, is_output: bool) -> list[str]:
    """The parts within `room` characters in all, with notices where something went. `ref` may be empty.

    Line numbers in the notices are those of the parts that have text, joined by line ends.
    """
    source = "\n".join(part for part in parts if part)
    drawn = [_as_drawn(part) if is_output else part for part in parts]
    if is_output and sum(map(len, drawn)) < 50 * room:
        added = notice(
            "removed colour codes, redrawn lines and blank lines" + (f". All of it: toolwash show {ref}" if ref else "")
        )
        bare = [_BLANK_LINE.sub("", part) for part in drawn]
        if sum(len(part) + 1 for part in bare if part) + len(added) < room:
            last = max((index for index, part in enumerate(bare) if part), default=0)
            return [*bare[:last], f"{bare[last].rstrip()}\n{added}".lstrip("\n"), *bare[last + 1 :]]
    owners = [index for index, part in enumerate(parts) if part]
    text = "\n".join([drawn[index] for index in owners])
    failures = failing_lines(text)
    lines = text.count("\n") + 1
    longest = _notice(
        len(source), (lines - 1, lines), len(failures) + 2, ref, (len(source),) * 2 if lines < 4 else None
    )
    spans = Chooser(text, is_output).choose(failures, max(0, room - len(longest) - 12))
    ends = list(accumulate(len(drawn[index]) + 1 for index in owners))
    kept: list[list[str]] = [[] for _ in parts]
    for position, piece in _pieces(text, spans, failures, ref, source):
        kept[owners[min(bisect_right(ends, position), len(owners) - 1)]].append(piece)
    joined = ["\n".join(pieces) for pieces in kept]
    return [part if part.strip() else "" for part in joined]


def _as_drawn(text: str) -> str:
    """The text as a terminal would leave it. Its lines keep their numbers."""
    text = plain(text)
    return _REDRAWN.sub("", text) if "\r" in text and _LONE_RETURN.search(text) else text


def _pieces(text: str, spans: list[Span], failures: list[Failure], ref: str, source: str) -> list[tuple[int, str]]:
    """What stays and the notices between, each with its offset."""
    pieces = [(start, text[start:end]) for start, end in spans]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    gaps = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if text[start:end].strip()]
    gaps = gaps or [(len(text), len(text))]
    ranges, line, counted = [], 1, 0
    for start, end in gaps:
        first = line + text.count("\n", counted, start + 1)
        line, counted = line + text.count("\n", counted, max(start, end - 1)), max(start, end - 1)
        ranges.append((min(first, line), line))
    starts = [start for start, _ in gaps]
    lost = sum(
        failure.position <= gaps[index][1]
        for failure in failures
        if (index := bisect_right(starts, failure.position) - 1) >= 0
    )
    characters = len(source) - sum(end - start + 1 for start, end in spans) + 1
    # Offsets hold in the journal only if nothing was taken out before the cut.
    offsets = (gaps[0][0] + 1, gaps[-1][1]) if source.count("\n") < 3 and len(source) == len(text) else None
    marks = [notice(f"cut lines {first}-{last}" if last > first else f"cut in line {first}") for first, last in ranges]
    marks[0] = _notice(characters, (ranges[0][0], ranges[-1][1]), lost, ref, offsets)
    ordered = [(start, 0, piece) for start, piece in pieces] + [
        (gap[0], 1, mark) for gap, mark in zip(gaps, marks, strict=True)
    ]
    return [(position, piece) for position, _, piece in sorted(ordered)]


def _notice(characters: int, lines: Span, failures: int, ref: str, offsets: Span | None) -> str:
    where = f"lines {lines[0]}-{lines[1]}" if lines[0] != lines[1] else f"line {lines[0]}"
    text = f"cut {characters} characters from {where}; {failures} of the lines cut report failures"
    part = f"--chars {offsets[0]}-{offsets[1]}" if offsets else f"--lines {lines[0]}-{lines[1]}"
    return notice(f"{text}. To read them: toolwash show {ref} {part}" if ref else text)
