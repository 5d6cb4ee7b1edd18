"""The empty rule: a result that says nothing, and is no error, is flagged as suspicious."""

import json
from functools import cache

import regex

from . import agents
from .context import Context
from .lines import plain
from .notices import NOTICE, notice
from .result import Result

SUSPICIOUS = notice(
    "suspicious: the tool returned nothing and gave no exit status. That shows neither success nor failure; "
    "check the outcome before you rely on it."
)
_OUTPUT_FIELDS = frozenset(["output", "stdout", "stderr", "result", "content", "text", "error"])


@cache
def _pattern(field: str) -> regex.Pattern[str]:
    return regex.compile(agents.patterns(field))


def points_at_image(result: Result) -> bool:
    return any(len(part) < 200 and _pattern("image_pointers").search(part) for part in result.parts)


def says_nothing(result: Result) -> bool:
    if result.has_media or result.exit_status is not None or NOTICE.search(result.wrapping):
        return False
    for part in result.parts:
        if len(part) >= 1000 and not part.isspace():
            return False
        text = plain(part).strip().strip("\ufeff\u200b\0")
        is_pointer = not result.media_follows and _pattern("image_pointers").fullmatch(text)
        if text and not is_pointer and not _pattern("silences").fullmatch(text) and not _is_blank_envelope(text):
            return False
    return True


def _is_blank_envelope(text: str) -> bool:
    """`{"output": ""}`. An empty object or list is an answer."""
    try:
        fields = json.loads(text) if text.startswith("{") and len(text) < 200 else {}
    except ValueError:
        return False
    values = (value is None or (isinstance(value, str) and not value.strip()) for value in fields.values())
    return bool(fields) and fields.keys() <= _OUTPUT_FIELDS and all(values)


def flag_empty(result: Result, context: Context) -> Result:
    if result.is_error or result.tool.reports_failures or not says_nothing(result):
        return result
    return result.noting(SUSPICIOUS).finding("empty", "flagged an empty result as suspicious")
