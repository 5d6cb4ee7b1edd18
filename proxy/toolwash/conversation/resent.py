"""A call that Restore or Defuse changed comes back with the next request. The model must see what it wrote."""

import json
import re
from collections.abc import Iterable

from toolwash_rules import jsontext, scripts
from toolwash_rules.notices import PLACEHOLDER
from toolwash_rules.result import Hidden
from toolwash_rules.roles import PATH_FIELDS
from toolwash_rules.secrets.values import is_distinctive

from ..apis import wire
from ..apis.api import Call

REFUSED = "toolwash_refused"


def defused(call: Call, reason: str) -> str:
    """Arguments that the tool will reject. Saved conversations hold this form, so it must stay readable."""
    is_object = call.form == "json" and call.arguments.lstrip().startswith("{") and jsontext.is_json(call.arguments)
    return (
        f'{{"{REFUSED}": {json.dumps(reason)}, "call": {call.arguments if is_object else json.dumps(call.arguments)}}}'
    )


def undefused(arguments: str) -> tuple[str, str]:
    """The arguments as the model wrote them, and the reason if they were defused."""
    if REFUSED not in arguments:
        return arguments, ""
    data = arguments.encode("utf-8", "backslashreplace")
    try:
        spans = wire.fields(data)
        reason, original = (data[slice(*spans[name])].decode() for name in (REFUSED, "call"))
    except (wire.RequestError, KeyError):
        return arguments, ""
    if not reason.startswith('"'):
        return arguments, ""
    return json.loads(original) if original.startswith('"') else original, json.loads(reason)


def as_written(hidden: Hidden) -> str:
    """A number's placeholder stands in quotes, which keep JSON valid and are no part of the file."""
    return f'"{hidden.placeholder}"' if hidden.placeholder.startswith("[REDACTED:number:") else hidden.placeholder


def unrestored(call: Call, known: Iterable[Hidden], is_script: bool) -> str:
    """The arguments with placeholders in place of the values."""

    def in_text(text: str, key: str = "") -> str:
        marks = {
            spelled: hidden
            for hidden in known
            for spelled in (scripts.spellings(hidden.value) if is_script else (hidden.value,))
            # A folder may share its name with a weak password, and its files must stay within reach.
            if spelled in text and (key not in PATH_FIELDS or is_distinctive(hidden.value))
        }
        if not marks:
            return text

        def mark(found: re.Match[str]) -> str:
            return as_written(marks[found[0]]) if found[0] in marks else found[0]

        return re.sub("|".join([PLACEHOLDER.pattern, *map(_pattern, sorted(marks, key=len, reverse=True))]), mark, text)

    is_json = call.form != "text" and jsontext.is_json(call.arguments)
    return jsontext.map_strings(call.arguments, in_text) if is_json else in_text(call.arguments)


def _pattern(value: str) -> str:
    """A value that could be a word is only taken where it is one by itself. In a script, `\\n` may stand before it."""
    if is_distinctive(value):
        return re.escape(value)
    before = r"(?:(?<![A-Za-z0-9_])|(?<=\\n))" if value[:1].isalnum() else ""
    return before + re.escape(value) + (r"(?!\w)" if value[-1:].isalnum() else "")
