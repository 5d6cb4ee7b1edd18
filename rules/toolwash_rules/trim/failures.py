"""The lines in the middle of a long output that tell why it failed."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, zip_longest

import msgspec

from ..prefilter import Prefilter, searchable

_W = r"[^\w/.-]"
# A line weighs as much as its heaviest pattern.
_WEIGHTS = {
    rf"{_W}(?i:(?:fatal )?error(?:\[\w+\]| [A-Z]{{1,4}}\d+)?|fatal|panic):": 3,
    rf"{_W}(?:ERROR|FATAL|CRITICAL|FAILED|FAILURE|FAIL|ERR!|not ok)(?:{_W}|\.\s)": 3,
    r"[a-z](?:Error|Exception)(?:: | \[)": 3,
    r"^E  |undefined reference|panicked at|Segmentation fault|\*\*\* |command not found|[Aa]ssertion.{0,60}failed": 3,
    rf"{_W}(?i:[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?))\b": 3,
    rf"{_W}(?i:fail(?:ed|ure|s)|error|aborted|timed out|denied|refused|killed)(?:[ :,!\r\n]|\.\s)": 1,
    r"(?i:no such file|not found|unable to|could not|cannot |out of memory|exit (?:code|status):? [1-9])": 1,
}
_IS_CODE = re.compile(r"[ \t]*(?:except|raise|def|class|if|return|import|from|#) ")
_ALL_WELL = re.compile(r"\b0 (?:[Ff]ail|[Ee]rror)|(?:ailed|ailures|rrors)[:=] ?0\b|[Nn]o errors")
_PASSED = re.compile(r"PASSED|\.\.\. ok\b")
_ORDER = list(_WEIGHTS.values())
_VARIES = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{7,}\b|\d+")


class Failure(msgspec.Struct, frozen=True):
    start: int
    end: int
    weight: int
    position: int
    """Where in the line the telling words end."""


@cache
def _prefilter() -> Prefilter:
    return Prefilter(list(_WEIGHTS))


def failing_lines(text: str) -> list[Failure]:
    """Every line that reports a failure, in order."""
    data = searchable(text)
    heaviest: dict[int, tuple[int, int]] = {}
    end = -1
    for index, offset in _prefilter().fired(data):
        if offset > end:
            end = data.find(b"\n", offset + 1) - 1
        if end not in heaviest or _ORDER[index] > heaviest[end][0]:
            heaviest[end] = _ORDER[index], offset
    found = []
    for end, (weight, position) in heaviest.items():
        start = data.rfind(b"\n", 0, end + 1)
        line = text[start : min(end, start + 300)]
        # "0 failed" takes back only the light patterns: the same line may go on to "2 errors".
        if not (_IS_CODE.match(line) or _PASSED.search(line) or (weight == 1 and _ALL_WELL.search(line))):
            found.append(Failure(start, end, weight, position))
    return found


def ranked(text: str, failures: list[Failure]) -> Iterator[Failure]:
    """The distinct ones, heaviest first, and among equals from both ends: a cause comes first, a summary last."""
    shapes = set()
    for weight in sorted({failure.weight for failure in failures}, reverse=True):
        equals = [failure for failure in failures if failure.weight == weight]
        if len(equals) > 50_000:
            equals = equals[:25_000] + equals[-25_000:]
        for failure in filter(None, chain.from_iterable(zip_longest(equals, equals[::-1]))):
            shape = _VARIES.sub("0", text[failure.start : min(failure.end, failure.start + 300)])
            if shape not in shapes:
                shapes.add(shape)
                yield failure
