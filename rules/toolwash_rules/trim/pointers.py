"""The lines that stay whatever else goes: where the full output was saved, and the exit status."""

import re

from .failures import Clue
from .signs import SAVED, STATUS, STATUS_FIELD

_PATH = re.compile(
    r"[^\n]{0,160}?(?:\n\s{0,20})?"  # on the same line, or alone on the next
    r"(?<![^\s:=(\"'`])(?:[^\s/\\]{0,80}+[/\\]\S|[\w-]{1,80}+\.[a-z]{2,5}\b)"
)
_WHOLE = re.compile(r"(?i)full|complete|whole|entire|truncated|too l")
_LONGEST_PATH = 400
_FROM_EACH_END = 40


def pinned(text: str, pointers: list[Clue]) -> list[tuple[int, int]]:
    """The stretches to keep, the most needed first."""
    statuses = [(clue.start, clue.end) for clue in pointers if clue.sign is STATUS]
    fields = [
        (max(clue.start, clue.position - 60), min(clue.end, clue.position + 30))
        for clue in pointers
        if clue.sign is STATUS_FIELD
    ]
    saved = [clue for clue in pointers if clue.sign is SAVED]
    if len(saved) > 2 * _FROM_EACH_END:
        wholes = [clue for clue in saved if _says_whole(text, clue)]
        saved = [clue for some in (wholes, saved) for clue in (*some[:_FROM_EACH_END], *some[-_FROM_EACH_END:])]
    spans = []
    # An agent writes its own note before or after all that the command printed.
    for clue in sorted(saved, key=lambda it: (not _says_whole(text, it), min(it.position, len(text) - it.position))):
        if found := _PATH.match(text, clue.position + 1):
            reach = min(len(text), found.end() + _LONGEST_PATH)
            end = text.find("\n", found.end(), reach)
            if end < 0:
                end = reach if reach == len(text) else max(text.find(" ", found.end(), reach), 0) or reach
            spans.append((clue.start if clue.position - clue.start < 160 else clue.position - 60, end))
    return (statuses or fields)[-1:] + spans


def _says_whole(text: str, clue: Clue) -> bool:
    return _WHOLE.search(text, max(clue.start, clue.position - 80), clue.position + 1) is not None
