"""Runs every detector over a text: Hyperscan says which lines need a closer look, and `regex` takes it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..prefilter import Prefilter, Trigger, expressions, searchable
from .detector import Detector, Hit, compiled
from .detectors.files import answers
from .disguises import DISGUISES
from .folding import Folding, continued
from .kingfisher import STOP, Kingfisher
from .views import Span, without_controls

_DEEPEST = 3
# The triggers are numbered: the disguises', these three, and the detectors'.
_WITHIN_PREFIX, _AT_LINE_END, _STOP = range(len(DISGUISES), len(DISGUISES) + 3)


class Scanner:
    """With `exhaustive`, every pattern runs on every line: slow, and the measure that the prefilter must meet."""

    def __init__(self, detectors: Sequence[Detector], cache: Path | None = None, *, exhaustive: bool = False) -> None:
        self.detectors = tuple(detectors)
        self.kingfisher = Kingfisher(cache)
        self._folding = Folding(detectors)
        self._everywhere = [detector for detector in detectors if exhaustive or detector.trigger is None]
        self._triggered = [detector for detector in detectors if not exhaustive and detector.trigger]
        self._others: list[Trigger] = [
            *(disguise.trigger for disguise in DISGUISES),
            self._folding.within_prefix,
            self._folding.at_line_end,
            STOP,
        ]
        triggers = [*self._others, *(detector.trigger or "" for detector in self._triggered)]
        self._prefilter = None if exhaustive else Prefilter(triggers, cache)

    def scan(self, text: str, subject: str = "") -> list[Hit]:
        """Every hit, spared ones too, in no order. `subject` is the command or path that gave the text."""
        return self._scan(text, _DEEPEST, subject)

    def _scan(self, text: str, depth: int, subject: str = "") -> list[Hit]:
        view = without_controls(text)
        hits = self._scan_plain(view.text if view else text, depth, subject)
        return list(map(view.back, hits)) if view else hits

    def _scan_plain(self, text: str, depth: int, subject: str) -> list[Hit]:
        data = searchable(text)
        fired = self._fired(data)
        lines = _lines(fired, data)
        hits = list(self.kingfisher.find(text, data, (offset for index, offset in fired if index == _STOP)))
        for detector in self._everywhere:
            hits += detector.find(text, 0, len(text))
        for index in sorted(lines):
            if index >= len(self._others):
                detector = self._triggered[index - len(self._others)]
                for start, end in lines[index] if detector.trusted else [(0, len(text))]:
                    hits += detector.find(text, start, end)
        if subject:
            hits += answers(text, subject)
        splits, ends = lines[_WITHIN_PREFIX], lines[_AT_LINE_END]
        hits += self._folding.find(
            text, sorted({*ends, *((0, start - 1) for start, _ in splits)}, key=lambda at: at[1])
        )
        # What only looks like a prefix, before a token of a known format, is other text glued to it.
        known_ends = {hit.end for hit in hits if hit.by_format and not hit.spared}
        hits = [hit for hit in hits if hit.end not in known_ends or not hit.rule.startswith("prefixed-")]
        found = [hit for hit in hits if not hit.spared]
        taken = {hit.start for hit in found}
        hits += [more for hit in found for more in continued(text, hit, taken)]
        for index, disguise in enumerate(DISGUISES):
            if depth and lines[index]:
                hits += disguise.find(text, lines[index], partial(self._scan, depth=depth - 1))
        return hits

    def _fired(self, data: bytes) -> list[tuple[int, int]]:
        if self._prefilter:
            return self._prefilter.fired(data)
        spelled = data.decode()
        matches = (
            (index, match.end() - 2)
            for index, pattern in expressions(self._others)
            for match in compiled(pattern).finditer(spelled, overlapped=True)
        )
        return sorted(matches)


def _lines(fired: list[tuple[int, int]], data: bytes) -> dict[int, list[Span]]:
    """For each trigger, the lines on which it fired."""
    lines: dict[int, list[Span]] = defaultdict(list)
    start = end = -1
    for index, offset in fired:
        if index == _STOP:
            continue
        offset = min(max(offset, 0), len(data) - 2)
        if not start <= offset <= end:
            start, end = data.rfind(b"\n", 0, offset + 1), data.find(b"\n", offset + 1) - 1
        spans = lines[index]
        if not spans or spans[-1][1] < end:
            spans.append((start, end))
    return lines
