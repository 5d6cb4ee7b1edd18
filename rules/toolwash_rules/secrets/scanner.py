"""Runs every detector over a text: Hyperscan says which lines need a closer look, and `regex` takes it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..prefilter import Trigger, searchable
from .candidates import Candidates
from .detector import Detector, Hit
from .detectors.files import answers
from .disguises import DISGUISES
from .folding import Folding, continued
from .kingfisher import Kingfisher
from .views import without_controls

_DEEPEST = 3
# The triggers are numbered: the disguises', two for folding, and then the detectors'.
_WITHIN_PREFIX, _AT_LINE_END, _FIRST_DETECTOR = range(len(DISGUISES), len(DISGUISES) + 3)


class Scanner:
    """With `exhaustive`, every pattern runs in a plain loop: slow, and the measure that the prefilter must meet."""

    def __init__(self, detectors: Sequence[Detector], cache: Path | None = None, *, exhaustive: bool = False) -> None:
        self.detectors = tuple(detectors)
        self.kingfisher = Kingfisher(cache)
        self._folding = Folding(detectors)
        self._everywhere = [detector for detector in detectors if exhaustive or detector.trigger is None]
        self._triggered = [detector for detector in detectors if not exhaustive and detector.trigger]
        triggers: list[tuple[Trigger, bool]] = [(one.trigger, one.needs_long_word) for one in DISGUISES]
        triggers += [(self._folding.within_prefix, False), (self._folding.at_line_end, False)]
        triggers += [(one.trigger or "", one.needs_long_word) for one in self._triggered]
        self._candidates = Candidates(triggers, cache, with_hyperscan=not exhaustive)

    def scan(self, text: str, subject: str = "") -> list[Hit]:
        """Every hit, spared ones too, in no order. `subject` is the command or path that gave the text."""
        return self._scan(text, _DEEPEST, subject)

    def _scan(self, text: str, depth: int, subject: str = "") -> list[Hit]:
        view = without_controls(text)
        hits = self._scan_plain(view.text if view else text, depth, subject)
        return list(map(view.back, hits)) if view else hits

    def _scan_plain(self, text: str, depth: int, subject: str) -> list[Hit]:
        lines, excerpt = self._candidates.find(searchable(text))
        if not (lines or excerpt or subject or self._everywhere):
            return []
        hits, whole = list(self.kingfisher.find(text, excerpt)) if excerpt else [], [(0, len(text))]
        for detector in self._everywhere:
            for start, end in (excerpt.lines if excerpt else []) if detector.needs_long_word else whole:
                hits += detector.find(text, start, end)
        for index in sorted(lines):
            if index >= _FIRST_DETECTOR:
                detector = self._triggered[index - _FIRST_DETECTOR]
                for start, end in lines[index] if detector.trusted else whole:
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
