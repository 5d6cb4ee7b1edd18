"""Reads the agents' own settings. They are never written."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from toolwash_rules.faults import SetupError
from toolwash_rules.userfiles import read_text

Table = dict[str, Any]
_STRING = r'("(?:[^"\\]|\\.)*")'
_ENV_LINE = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"']*)""", re.MULTILINE)


def _text(path: Path) -> str:
    return read_text(path, "agent's settings file") if os.path.isfile(path) else ""


def parse_json(text: str, source: object) -> Table:
    """Comments and trailing commas are allowed, as the agents allow them."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(f"{_STRING}|{extra}", lambda found: found[1] or "", text, flags=re.DOTALL)
    try:
        value = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise SetupError(f"{source} is not a JSON object, so there is no telling where the agent would connect.")
    return value


def read_json(path: Path) -> Table:
    return parse_json(_text(path), path)


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(_text(path))
    except (tomllib.TOMLDecodeError, RecursionError):
        raise SetupError(f"{path} is not valid TOML, so there is no telling where the agent would connect.") from None


def read_env(path: Path) -> dict[str, str]:
    return dict(_ENV_LINE.findall(_text(path)))


def table_at(table: Table, *keys: str) -> Table:
    for key in keys:
        inner = table.get(key)
        table = inner if isinstance(inner, dict) else {}
    return table


def text_at(table: Table, *keys: str) -> str:
    value = table_at(table, *keys[:-1]).get(keys[-1])
    return str(value) if isinstance(value, str | int) else ""


def merged(low: Table, high: Table) -> Table:
    both = {key for key in low.keys() & high.keys() if isinstance(low[key], dict) and isinstance(high[key], dict)}
    return low | high | {key: merged(low[key], high[key]) for key in both}
