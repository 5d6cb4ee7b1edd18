"""Which stretches of a long text stay: its head, its tail, and the failures between."""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import regex

from ..notices import NOTICE, PLACEHOLDER
from .failures import Failure, ranked

Span = tuple[int, int]
GAP_COST = 40
"""The most that the mark of one gap takes."""
_LONGEST_LINE = 300
_MOST_FOR_FAILURES = 8000
_LINES = {
    (skips, backward): regex.compile(
        ("(?r)" if backward else "") + (r"(?m)^(?![ \t\r]*$)[^\n]+" if skips else r"(?m)^[^\n]*+$")
    )
    for skips in (False, True)
    for backward in (False, True)
}


@dataclass(frozen=True, slots=True)
class Chooser:
    text: str
    skips_blank_lines: bool = False
    splits_lines: bool = True

    def choose(self, failures: list[Failure], room: int) -> list[Span]:
        """Stretches in order. With a line end after each and a mark in each gap but the first, they fit the room."""
        head, tail = self._ends(room // 2)
        low, high = head[-1][1] if head else 0, tail[0][0] if tail else len(self.text)
        middle = [failure for failure in failures if failure.position >= low and failure.position <= high]
        picked, spent = self._failures(middle, low, high, min(room // 2, _MOST_FOR_FAILURES))
        head, tail = self._ends(room - spent)
        spans: list[Span] = []
        for start, end in sorted([*head, *picked, *tail]):
            if spans and start <= spans[-1][1] and end > spans[-1][0]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans

    def _lines(self, start: int, backward: bool = False) -> Iterator[Span]:
        return (match.span() for match in _LINES[self.skips_blank_lines, backward].finditer(self.text, start))

    def _ends(self, room: int) -> tuple[list[Span], list[Span]]:
        head = self._take(room // 4, backward=False)
        return head, self._take(room - _cost(head), backward=True)[::-1]

    def _take(self, room: int, backward: bool) -> list[Span]:
        spans, left = [], room
        for start, end in self._lines(0, backward):
            if end - start >= left:
                # Only a line too long to be read as one is split.
                if self.splits_lines and end - start > _LONGEST_LINE and left > max(40, room // 4):
                    spans.append(self._whole(end - left + 1, end) if backward else self._whole(start, start + left - 1))
                break
            spans.append((start, end))
            left -= end - start + 1
        return spans

    def _failures(self, failures: list[Failure], low: int, high: int, room: int) -> tuple[list[Span], int]:
        picked: list[Span] = []
        left = room
        for failure in islice(ranked(self.text, failures), 400):
            if left < GAP_COST + 20:
                break
            group = [self._around(failure, low, high)]
            if self.splits_lines and group[0][1] == failure.end:
                after = islice(self._lines(failure.end + 1), 2)
                group += [span for span in after if span[1] < high and span[1] - span[0] <= _LONGEST_LINE]
            for spans in (group, group[:1]):
                new = [span for span in spans if span not in picked]
                cost = _cost(new) + GAP_COST * (1 + (group[0] != (failure.start, failure.end)))
                if new and cost <= left:
                    for span in new:
                        insort(picked, span)
                    left -= cost
                    break
        return picked, room - left

    def _around(self, failure: Failure, low: int, high: int) -> Span:
        if failure.end - failure.start <= _LONGEST_LINE or not self.splits_lines:
            return failure.start, failure.end
        start = failure.start if failure.position - failure.start < _LONGEST_LINE // 2 else failure.position - 80
        return self._whole(max(start, low), min(start + _LONGEST_LINE, failure.end, high))

    def _whole(self, start: int, end: int) -> Span:
        """The stretch without any placeholder or notice that it would split."""
        for pattern in (PLACEHOLDER, NOTICE):
            for edge in (start, end):
                for mark in pattern.finditer(self.text, max(0, edge - 620), edge + 620):
                    start = mark.end() if mark.start() < start < mark.end() else start
                    end = mark.start() if mark.start() < end < mark.end() else end
        return start, max(start, end)


def _cost(spans: list[Span]) -> int:
    return sum(end - start + 1 for start, end in spans)
