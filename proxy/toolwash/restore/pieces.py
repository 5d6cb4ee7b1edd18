"""Takes a call apart: which of its texts must match a file, which are written to one, and which go elsewhere."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from toolwash_rules import jsontext, scripts
from toolwash_rules.agents import ToolProfile
from toolwash_rules.paths import resolve
from toolwash_rules.result import Tool
from toolwash_rules.roles import PATH_FIELDS, Arguments, first_text

from ..apis.api import Call

Purpose = Literal["match", "search", "write", "command", "remark", "elsewhere"]

_MATCH_FIELD = re.compile(
    r"(?i)old(?:_?(?:str|string|text|content|code))?|search(?:_?(?:text|string))?|find|original|before"
)
_SEARCH_FIELD = re.compile(r"(?i)pattern|query|regex|search\w*|text|string")
_REMARK_FIELD = re.compile(r"(?i)instructions?|description|explanation|reason|justification|summary|title")
_CONTENT_FIELDS = ("content", "contents", "file_text", "text", "data", "body", "code", "new_content")
_PATCH = re.compile(r"^(?:\*\*\* (?:Begin Patch|(?:Update|Add) File: )|@@|--- \S.*\n\+\+\+ )", re.MULTILINE)
_SECTION = re.compile(r"(?:\*\*\* (?P<verb>Update|Add|Delete) File: |\+\+\+ (?:b/)?)(?P<path>[^\t\r\n]+)")
_REDIRECT = re.compile(r"""(?:(?<![>&\d])>\|? ?|\btee (?!-a))["']?(?P<path>[\w./~@+-]+)""")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    purpose: Purpose
    path: str = ""
    escape: Callable[[str], str | None] = str
    """Spells a value for the syntax around the text, or gives None if it cannot be spelled there."""


Change = Callable[[Piece], str]


def rewritten(call: Call, fields: Arguments, tool: Tool, profile: ToolProfile, change: Change) -> str:
    """The arguments, with `change` applied to each piece."""
    if profile.is_script and isinstance(fields, str):
        return _script(call.arguments, tool.folder, change)
    path = _path(fields, tool)

    def in_field(text: str, key: str) -> str:
        purpose = _purpose(profile, key)
        if (
            purpose == "write"
            and (key in ("diff", "patch", "patchText", "input", "") or not path)
            and _PATCH.search(text)
        ):
            return _patch(Piece(text, "write", path), tool.folder, change)
        return change(Piece(text, purpose, path))

    if call.form != "text" and jsontext.is_json(call.arguments):
        return jsontext.map_strings(call.arguments, in_field)
    if call.form == "text":
        return in_field(call.arguments, "")
    return change(Piece(call.arguments, "remark" if _purpose(profile, "") == "remark" else "elsewhere"))


def _path(fields: Arguments, tool: Tool) -> str:
    path = first_text(fields, PATH_FIELDS) if isinstance(fields, Mapping) else ""
    return path and resolve(path, tool.folder)


def _purpose(profile: ToolProfile, key: str) -> Purpose:
    if profile.role == "read":
        return "search" if _SEARCH_FIELD.fullmatch(key) else "remark"
    if profile.role == "fetch" or profile.takes_notes:
        return "remark"
    if profile.role == "other":
        return "elsewhere"
    if _REMARK_FIELD.fullmatch(key):
        return "remark"
    if profile.role == "shell":
        return "command"
    return "match" if _MATCH_FIELD.fullmatch(key) else "elsewhere" if key in PATH_FIELDS else "write"


def _patch(piece: Piece, folder: str, change: Change) -> str:
    """Added lines are written to their section's file; the others must match it. In a script, lines end in `\\n`."""
    separator = r"(\n)" if piece.escape is str else r"(\n|(?<!\\)(?:\\\\)*+\\n)"
    lines, path = re.split(separator, piece.text), piece.path
    for index in range(0, len(lines), 2):
        line = lines[index]
        if section := _SECTION.match(line):
            path = resolve(section["path"].strip(), folder)
        purpose: Purpose = (
            "elsewhere" if line.startswith(("*** ", "+++ ")) else "match" if line[:1] in " -@" else "write"
        )
        lines[index] = change(replace(piece, text=line, purpose=purpose, path=path))
    return "".join(lines)


def _script(script: str, folder: str, change: Change) -> str:
    """A patch that goes to `apply_patch` and nowhere else is an edit. The rest of a script is a command."""
    tools, literals = scripts.read(script)
    pieces, done = [], 0
    for literal in literals:
        is_argument = re.search(
            r"apply_patch\(\s*(?:String\.raw)?\Z", script[max(0, literal.start - 40) : literal.start - 1]
        )
        if literal.text.lstrip().startswith("*** Begin Patch") and (is_argument or set(tools) == {"apply_patch"}):
            piece = Piece(script[literal.start : literal.end], "write", escape=literal.escape)
            pieces += [change(Piece(script[done : literal.start], "command")), _patch(piece, folder, change)]
            done = literal.end
    return "".join([*pieces, change(Piece(script[done:], "command"))])


def overwritten(call: Call, fields: Arguments, tool: Tool) -> Iterator[str]:
    """The files that the call replaces whole, whatever its tool's role."""
    texts = [fields] if isinstance(fields, str) else [value for value in fields.values() if isinstance(value, str)]
    for text in [*texts, tool.subject]:
        for section in _SECTION.finditer(text.replace("\\n", "\n") if tool.is_shell else text):
            if section["verb"] == "Add":
                yield resolve(section["path"].strip(), tool.folder)
    if tool.is_shell:
        for text in [*texts, tool.subject]:
            if "<<" in text or re.search(r"\b(?:echo|printf) ", text):
                yield from (resolve(found["path"], tool.folder) for found in _REDIRECT.finditer(text))
    elif isinstance(fields, Mapping) and not any(map(_MATCH_FIELD.fullmatch, fields)):
        adds = re.search(r"(?i)append|insert", f"{call.name} {first_text(fields, ('command', 'mode'))}") or fields.get(
            "append"
        )
        is_whole = any(name in fields for name in _CONTENT_FIELDS) or fields.get("type") == "create_file"
        if is_whole and not adds and not any("line" in name for name in fields):
            yield _path(fields, tool)
