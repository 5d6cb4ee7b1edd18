"""The two marks that toolwash leaves in text: placeholders and notices."""

import json
import re
from collections.abc import Sequence

from . import jsontext

PLACEHOLDER = re.compile(r"\[REDACTED:[a-z0-9-]{1,40}:[0-9a-f]{10}\]")
NOTICE = re.compile(r"\[toolwash: [^\]\n]{1,600}\]")


def placeholder(kind: str, tag: str) -> str:
    return f"[REDACTED:{kind}:{tag}]"


def notice(text: str) -> str:
    """`text` holds no `]`, line end, double quote or backslash, so that a notice reads the same inside JSON."""
    return f"[toolwash: {text}]"


def attach(parts: Sequence[str], notices: Sequence[str]) -> tuple[str, ...]:
    """Put the notices at the end of the last part that has text. JSON stays valid JSON."""
    if not notices:
        return tuple(parts)
    if not parts:
        return ("\n".join(notices),)
    last = max((index for index, part in enumerate(parts) if part.strip()), default=len(parts) - 1)
    return (*parts[:last], _append(parts[last], notices), *parts[last + 1 :])


def _append(text: str, notices: Sequence[str]) -> str:
    if not text.strip():
        return "\n".join(notices)
    if not jsontext.is_json(text):
        return text + ("" if text.endswith("\n") else "\n") + "\n".join(notices)
    body = text.rstrip()
    after = text[len(body) :]
    added = json.dumps(" ".join(notices), ensure_ascii=False)
    if body.endswith('"'):
        return f"{body[:-1]}\\n{added[1:]}{after}"
    inner = body[:-1].rstrip()
    closing = body[len(inner) :] + after
    if body.endswith("}"):
        name = "toolwash"
        while f'"{name}"' in inner:
            name += "_"
        added = f'"{name}": {added}'
    return inner + ("" if inner.endswith(("{", "[")) else ", ") + added + closing
