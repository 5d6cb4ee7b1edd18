"""JSON as it travels. A big request is split without being parsed, and what is parsed keeps its numbers' spelling."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NoReturn

import msgspec

Json = Any
Span = tuple[int, int]

_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_BEFORE_FIELD = re.compile(rb"\s*[{,]\s*" + _STRING + rb"\s*:\s*", re.DOTALL)
_BEFORE_ITEM = re.compile(rb"\s*[\[,]\s*")
_END = re.compile(rb"\s*\}\s*")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
_NOT_STRUCTURE = bytes(set(range(256)).difference(b'"[]{}'))
_NO_ESCAPE = re.compile(rb"[^\\]")
_SLICE = 1 << 18
_TWICE = "it has the same key twice in one object"


class RequestError(ValueError):
    """A request that cannot be read, or is past a limit. Its text never quotes the request."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def _refuse(cause: object) -> NoReturn:
    raise RequestError(f"The request body cannot be read as JSON: {cause}. Send one JSON object in UTF-8.") from None


def _split(decoder: msgspec.json.Decoder[Any], data: bytes, span: Span) -> tuple[Any, bytes]:
    """The span's members, and the data that they are slices of."""
    try:
        try:
            return decoder.decode(memoryview(data)[span[0] : span[1]]), data
        except msgspec.DecodeError:
            # Agents send lone surrogates, which msgspec refuses. Only lengths are used, so they can be masked.
            masked = _SURROGATE_ESCAPE.sub(rb"\\u00", data)
            return decoder.decode(memoryview(masked)[span[0] : span[1]]), masked
    except msgspec.ValidationError:
        _refuse("it is not an object")
    except msgspec.DecodeError as error:
        _refuse(str(error).removeprefix("JSON is malformed: "))
    except UnicodeError:
        _refuse("bad UTF-8")
    except RecursionError:
        raise RequestError("The request is nested too deeply.") from None


def fields(data: bytes, span: Span | None = None) -> dict[str, Span]:
    """Where each field's value is, in the object that fills the span."""
    position, end = span or (0, len(data))
    values, seen = _split(_FIELDS, data, (position, end))
    spans = {}
    for name, value in values.items():
        before = _BEFORE_FIELD.match(seen, position)
        # Where a key stands twice, the upstream might read the value that was not cleaned.
        if not before or not seen.startswith(value, before.end()):
            _refuse(_TWICE)
        position = before.end() + len(value)
        spans[name] = before.end(), position
    if values and not _END.fullmatch(seen, position, end):
        _refuse(_TWICE)
    return spans


def items(data: bytes, span: Span) -> list[Span]:
    """Where each item is, in the list that fills the span."""
    values, _ = _split(_ITEMS, data, span)
    spans, position = [], span[0]
    for value in values:
        before = _BEFORE_ITEM.match(data, position)
        assert before
        position = before.end() + len(value)
        spans.append((before.end(), position))
    return spans


def members(data: bytes, span: Span) -> Sequence[Span]:
    """The items of a list, or any other value itself."""
    return items(data, span) if data[span[0]] == ord("[") else [span]


def spliced(data: bytes, edits: Sequence[tuple[Span, bytes]]) -> bytes:
    pieces: list[bytes | memoryview] = []
    view, done = memoryview(data), 0
    for (start, end), new in sorted(edits, key=lambda edit: edit[0]):
        pieces += (view[done:start], new)
        done = end
    return b"".join([*pieces, view[done:]]) if edits else data


def check_nesting(data: bytes, most: int) -> None:
    if len(data) > _SLICE or data.count(b"[") + data.count(b"{") > most:
        depths = accumulate(1 if byte in b"[{" else -1 for byte in _brackets(data))
        if any(depth > most for depth in depths):
            raise RequestError("The request is nested too deeply; the setting limits.nesting raises the limit.")


def _brackets(data: bytes) -> Iterator[int]:
    """Those outside strings. A slice is read at a time, so that other threads run between."""
    start = quotes = 0
    while start < len(data):
        end = last.end() if (last := _NO_ESCAPE.search(data, start + _SLICE)) else len(data)
        unescaped = data[start:end].replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = unescaped.translate(None, _NOT_STRUCTURE).split(b'"')
        yield from b"".join(pieces[quotes % 2 :: 2])
        start, quotes = end, quotes + len(pieces) - 1


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        _refuse(_TWICE)
    return found


def _integer(text: str) -> Json:
    return int(text) if len(text) < 18 and text != "-0" else msgspec.Raw(text)


_decoder = partial(
    json.JSONDecoder, parse_float=msgspec.Raw, parse_int=_integer, parse_constant=msgspec.Raw, strict=False
)
_DECODER, _FORGIVING = _decoder(object_pairs_hook=_object), _decoder()


def loads(data: bytes | str) -> Json:
    try:
        return _DECODER.decode(data if isinstance(data, str) else data.decode())
    except UnicodeError:
        _refuse("bad UTF-8")
    except json.JSONDecodeError as error:
        _refuse(error.msg)
    except RecursionError:
        raise RequestError("The request is nested too deeply.") from None


def loads_reply(data: bytes) -> Json:
    """As the most forgiving agent would read it, so that no call gets by unjudged. None if it is not JSON."""
    try:
        return _FORGIVING.decode(data.decode("utf-8-sig", "replace"))
    except (json.JSONDecodeError, RecursionError):
        return None


def dumps(value: Json) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeError:
        return dumps_text(value).encode("utf-8", "backslashreplace")


def dumps_text(value: Json) -> str:
    """The value's JSON, in which a lone surrogate is a character and no escape."""
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeError:
        return _dumps_with_surrogates(value)


def _dumps_with_surrogates(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps_text(key)}:{dumps_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dumps_text, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def objects(value: Json) -> list[dict[str, Json]]:
    """The objects in a list, or the value itself if it is one. Anything else is the upstream's to refuse."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def inner(holder: Json, *path: str) -> dict[str, Json]:
    """The object at the end of a path of keys, or an empty one."""
    for key in path:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else {}


def text_at(holder: dict[str, Json], *keys: str) -> str:
    """The first of these keys' values that is text."""
    return next((value for key in keys if isinstance(value := holder.get(key), str) and value), "")
