"""Cuts JSON down to a size. It stays valid, short fields stay whole, and what stays is spelled as it was."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import accumulate

import msgspec

from .. import jsontext
from ..notices import notice
from .choose import Chooser
from .failures import failing_lines
from .text import cut

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_LONE_SURROGATE = re.compile(r"(\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)|\\u[dD][89a-fA-F]..")
_TELLS_OUTCOME = re.compile(r"(?i)status|err|code|exit|message|ok|success|total|count|next|cursor|more")
_SMALLEST = 120
"""The least room in which a long value can still say something."""
_ALL_CUT = json.dumps(notice("cut"))
_SHORT = 80
_DEEPEST = 30


def compact(document: str) -> str:
    if "\\ud" in document or "\\uD" in document:
        document = _LONE_SURROGATE.sub(lambda match: match[1] or "\\ufffd", document)
    return msgspec.json.format(document, indent=-1)


def fit_string(value: str, room: int, shorten: Callable[[str, int], str]) -> str:
    """The value as a JSON string within the room. Escapes take room too, so it may take a few tries."""
    allowed = room
    while allowed >= _SMALLEST:
        spelled = jsontext.escape(shorten(value, allowed))
        if len(spelled) + 2 <= room:
            return f'"{spelled}"'
        allowed = min(allowed - 10, allowed * room // (len(spelled) + 10))
    return _ALL_CUT


def shares(sizes: Sequence[int], room: int) -> list[int]:
    """Room for each: the small get all that they need, and the large share the rest equally."""
    level = room
    for done, size in enumerate(sorted(sizes)):
        level = room // (len(sizes) - done)
        if size > level:
            break
        room -= size
    return [min(size, level) for size in sizes]


def shrink(document: str, room: int, is_output: bool, depth: int = 0) -> str:
    """Compact JSON, within the room."""
    if len(document) <= room:
        return document
    if room < _SMALLEST or depth > _DEEPEST or document[0] not in '{["':
        return _ALL_CUT
    if document[0] == '"':
        return fit_string(json.loads(document), room, lambda text, size: cut([text], size, "", is_output)[0])
    if document[0] == "{":
        fields = _OBJECT.decode(document)
        labels, values = [f'"{jsontext.escape(name)}":' for name in fields], list(fields.values())
    else:
        values = _ARRAY.decode(document)
        labels = [""] * len(values)
    texts = [str(value, "utf-8") for value in values]
    chosen = _choose(labels, texts, room - 2)
    marks = _gap_marks(chosen, len(texts), is_object=document[0] == "{")
    left = room - 2 - sum(len(labels[index]) + 1 for index in chosen) - sum(len(mark) + 1 for mark in marks.values())
    sizes = shares([len(texts[index]) for index in chosen], left)
    members = {
        index: labels[index] + shrink(texts[index], size, is_output, depth + 1)
        for index, size in zip(chosen, sizes, strict=True)
    }
    shrunk = document[0] + ",".join(member for _, member in sorted((members | marks).items())) + document[-1]
    return shrunk if len(shrunk) <= room else _ALL_CUT


def _choose(labels: list[str], texts: list[str], room: int) -> list[int]:
    """The members that stay. If there is room for a little of each, all do."""
    is_object = any(labels)
    least = _SMALLEST + 40 if is_object else max(_SMALLEST + 40, room // 4)
    costs = [len(label) + min(len(text), least) + 1 for label, text in zip(labels, texts, strict=True)]
    if sum(costs) <= room:
        return list(range(len(texts)))
    room -= 60
    if is_object:
        order = sorted(
            range(len(texts)), key=lambda at: (len(texts[at]) > _SHORT, not _TELLS_OUTCOME.search(labels[at]))
        )
        return sorted(
            at for at, spent in zip(order, accumulate(costs[at] for at in order), strict=True) if spent <= room
        )
    # A list is cut as a log is, with an item to a line.
    lines = [text[: cost - 1] for text, cost in zip(texts, costs, strict=True)]
    text = "\n".join(lines)
    failures = failing_lines(
        re.sub(r'"(?:error|errors|failed)":(?:null|false|0|\[\]|"")|"', lambda it: " " * len(it[0]), text)
    )
    index_at = {start: index for index, start in enumerate([0, *accumulate(costs)])}
    return [index_at[start] for start, _ in Chooser(text, splits_lines=False).choose(failures, room)]


def _gap_marks(chosen: list[int], count: int, is_object: bool) -> dict[int, str]:
    edges = zip([-1, *chosen], [*chosen, count], strict=True)
    gaps = {before + 1: after - before - 1 for before, after in edges if after - before > 1}
    if is_object:
        mark = notice(f"cut {sum(gaps.values())} fields")
        return {count: f'"…":"{mark}"'} if gaps else {}
    return {index: json.dumps(notice(f"cut {size} items")) for index, size in gaps.items()}
