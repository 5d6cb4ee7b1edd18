"""Reads files that people wrote, or says in one sentence what is wrong with them."""

import codecs
import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from .faults import SetupError

T = TypeVar("T")


def decode(data: bytes, errors: str = "replace") -> str:
    """A file's text, with or without a byte-order mark, in UTF-8, UTF-16 or UTF-32."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", errors)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors)
    return data.decode("utf-8-sig", errors)


def read_text(path: Path, what: str) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    try:
        text = decode(data, "strict")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, shape: type[T], what: str) -> T:
    try:
        return msgspec.convert(tomllib.loads(read_text(path, what)), shape)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SetupError(f"The {what} {path} is not valid TOML: {error}.") from None
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object contains unknown field", "There is no key")
        raise SetupError(f"The {what} {path} has a mistake. {problem}.") from None
