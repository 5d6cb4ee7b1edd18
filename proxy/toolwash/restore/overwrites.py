"""The files that a call replaces whole, whatever its tool's role."""

import re
from collections.abc import Iterator, Mapping

from toolwash_rules.paths import resolve
from toolwash_rules.result import Tool
from toolwash_rules.roles import PATH_FIELDS, Arguments, first_text

from .pieces import MATCH_FIELD
from .texts import CONTENT_FIELDS

_ADDED = re.compile(r"(?:\*\*\* Add File: |--- /dev/null.*\n\+\+\+ (?:b/)?)(?P<path>[^\t\r\n]+)")
_REDIRECT = re.compile(r"""(?:(?<![>&\d])1?>\|? *|\btee +(?!-a))(?:"([^"\n]+)"|'([^'\n]+)'|([\w./~@+-]+))""")
_HEREDOC_BODY = re.compile(r"""(?ms)(<<-? ?["']?(\w+)[^\n]*\n).*?(?:^\s*\2\r?$|\Z)""")
_NEW_FIELD = re.compile(r"(?i)new(?:_?(?:str|string|text))?")


def overwritten(name: str, fields: Arguments, tool: Tool) -> Iterator[str]:
    if tool.role == "read" and not tool.is_shell:
        return
    values = [fields] if isinstance(fields, str) else list(fields.values())
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    paths = []
    for text in [*(item for item in items if isinstance(item, str)), tool.subject]:
        paths += [found["path"].strip() for found in _ADDED.finditer(text.replace("\\n", "\n"))]
        if tool.is_shell and ("<<" in text or re.search(r"\b(?:echo|printf) ", text)):
            # A body that is piped to a shell is itself commands.
            commands = text if re.search(r"\b(?:ba|z)?sh(?: -\w+)* *<<", text) else _HEREDOC_BODY.sub(r"\1", text)
            paths += ["".join(groups) for groups in _REDIRECT.findall(commands)]
    if not tool.is_shell:
        holders = (holder for holder in (fields, *items) if isinstance(holder, Mapping))
        paths += [first_text(holder, PATH_FIELDS) for holder in holders if _is_whole(name, holder)]
    yield from (resolve(path, tool.folder) for path in paths if path)


def _is_whole(name: str, fields: Mapping[str, object]) -> bool:
    # Under a strict schema a model sends every field, the unused ones as null.
    given = {key: value for key, value in fields.items() if value is not None}
    if given.get("append") or re.search(r"(?i)append|insert", f"{name} {first_text(given, ('command', 'mode'))}"):
        return False
    if given.get("command") == "create" or given.get("type") == "create_file":
        return True
    matched = [value for key, value in given.items() if MATCH_FIELD.fullmatch(key)]
    if any(matched) or any("line" in key.lower() and not re.search("(?i)count|ending|newline", key) for key in given):
        return False
    # With nothing to match, an edit writes its new text as the file.
    return any(key in CONTENT_FIELDS or (matched and _NEW_FIELD.fullmatch(key)) for key in given)
