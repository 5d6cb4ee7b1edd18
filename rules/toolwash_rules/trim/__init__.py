"""The trim rule: a result over its limit keeps its head, its tail and the failures between."""

import json
from dataclasses import replace

from .. import jsontext
from ..context import Context
from ..notices import attach, notice
from ..result import Kept, Result
from .documents import compact, fit_string, shares, shrink
from .text import cut

_ROOM_FOR_JSON_NOTICE = 150


def trim(result: Result, context: Context) -> Result:
    tool = result.tool
    is_document = tool.role in ("read", "fetch", "edit") or (tool.is_extension and not result.is_error)
    limit = context.read_limit if is_document else context.result_limit
    # An agent's reminders are its words to the model. Long ones stay whole, and do not crowd out the output.
    limit -= min(len(result.wrapping), limit // 4)
    size = sum(len(part) + 1 for part in result.parts if part) - 1
    noticed = len(attach(["{}"], result.notices)[0]) + len(result.notices) + 4 if result.notices else 0
    if size + noticed <= limit:
        return result
    room, is_output = limit - noticed, tool.role in ("shell", "other")
    filled = [part for part in result.parts if part]
    if len(filled) <= 6 and any(map(jsontext.is_json, filled)):
        rooms = shares([len(part) for part in result.parts], room - len(filled))
        pieces = [_trim_part(part, share, is_output, context) for part, share in zip(result.parts, rooms, strict=True)]
        parts, kept = [text for text, _ in pieces], [whole for _, whole in pieces if whole]
    else:
        kept = [context.key.keep(result.text)]
        parts = cut(result.parts, room, kept[0].ref, is_output)
    for whole in kept:
        result = result.keeping(whole)
    message = f"trimmed {size:,} characters to {sum(map(len, parts)):,}"
    return replace(result, parts=tuple(parts)).finding("oversize", message, ref=kept[0].ref if kept else "")


def _trim_part(part: str, room: int, is_output: bool, context: Context) -> tuple[str, Kept | None]:
    if len(part) <= room:
        return part, None
    if not jsontext.is_json(part):
        kept = context.key.keep(part)
        return cut([part], room, kept.ref, is_output)[0], kept
    document = compact(part)
    longest = max(jsontext.STRING.finditer(document), key=lambda found: found.end() - found.start(), default=None)
    if (
        longest
        and len(document) > room
        and len(document) - len(longest[0]) <= room // 4
        and document[longest.end() :][:1] != ":"
    ):
        # An envelope around one long output. That output is what is kept, so that its lines can be asked for.
        output = context.key.keep(json.loads(longest[0]))
        left = room - len(document) + len(longest[0])
        spelled = fit_string(output.text, left, lambda text, size: cut([text], size, output.ref, is_output)[0])
        return document[: longest.start()] + spelled + document[longest.end() :], output
    kept = context.key.keep(part)
    shrunk = shrink(document, room - _ROOM_FOR_JSON_NOTICE, is_output)
    what = "of white space from this JSON" if shrunk == document else "from this JSON, where marked"
    return attach(
        [shrunk], [notice(f"cut {len(part) - len(shrunk)} characters {what}. All of it: toolwash show {kept.ref}")]
    )[0], kept
