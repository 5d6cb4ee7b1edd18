"""A cassette in YAML. It is read as nodes, so no tag runs code and a copy keeps every tag."""

import base64
import binascii
import io
import re
from collections.abc import Iterator
from itertools import pairwise

import yaml

from ...apis.wire import Json
from .record import DEEPEST, TOO_DEEP, Change, Record, Unreadable
from .source import Source

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LIST = re.compile(r"^(?:http_)?interactions:", re.MULTILINE)
_ITEM = re.compile(r"^ {0,4}(?=- +(?:request|response|id):)", re.MULTILINE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_BINARY, _TEXT = "tag:yaml.org,2002:binary", "tag:yaml.org,2002:str"


def recognises(source: Source) -> bool:
    return bool(_LIST.search(source.opening)) and not re.search(r"^```", source.opening, re.MULTILINE)


def read(source: Source) -> Iterator[Record]:
    text = _whole(source)
    try:
        yield from [record for _, record in _records(_composed(text))]
    except yaml.YAMLError as error:
        if "nesting" in str(getattr(error, "problem", "")):  # libyaml's own limit
            raise Unreadable(TOO_DEEP) from None
        mark = getattr(error, "problem_mark", None)
        records = list(_one_by_one(text))
        yield from records
        if not any(record.damage for record in records):
            yield Record(mark.line + 1 if mark else 1, damage="it is not valid YAML")


def rewrite(source: Source, change: Change) -> Iterator[bytes]:
    text = _whole(source)
    try:
        root = _composed(text)
    except yaml.YAMLError:
        raise Unreadable("it is not valid YAML") from None
    changed = [(node, record) for node, record in _records(root) if change(record)]
    for node, record in changed:
        _update(node, record.value)
    if changed:
        mark, ending = "\ufeff" if text.startswith("\ufeff") else "", "\r\n" if "\r\n" in text[:2000] else "\n"
        text = mark + yaml.serialize(root, line_break=ending, allow_unicode=not text.isascii())
    yield source.encode(text)


def _whole(source: Source) -> str:
    return "".join(iter(source.read_text, ""))


def _composed(text: str) -> yaml.Node:
    """libyaml's composer overflows the stack on deep nesting, so the events are counted first."""
    text = _SURROGATE.sub("\ufffd", text)
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    size, most = 0, 20 * len(text) + 100_000
    for event in yaml.parse(io.StringIO(text), _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = most + 1  # an alias inside its own anchor never ends
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        if len(opened) > DEEPEST:
            raise Unreadable(TOO_DEEP)
        if size > most:
            raise Unreadable("its YAML aliases expand to over 20 times its size")
    root: yaml.Node | None = yaml.compose(text, _LOADER)
    return root or yaml.ScalarNode(_TEXT, "")


def _records(root: yaml.Node) -> Iterator[tuple[yaml.Node, Record]]:
    for key, node in root.value if isinstance(root, yaml.MappingNode) else ():
        if isinstance(node, yaml.SequenceNode) and _LIST.match(f"{key.value}:"):
            yield from ((item, _record(item)) for item in node.value)
        elif isinstance(node, yaml.CollectionNode):
            yield node, _record(node)


def _record(node: yaml.Node, above: int = 0) -> Record:
    record = Record(above + node.start_mark.line + 1, _value(node), group=1)
    if isinstance(node, yaml.ScalarNode):
        record.value, record.text, record.damage = None, node.value, "it is cut short"
    return record


def _one_by_one(text: str) -> Iterator[Record]:
    starts = [0, *(found.start() for found in _ITEM.finditer(text)), len(text)]
    above = 0
    for start, end in pairwise(starts):
        piece = text[start:end]
        try:
            root = _composed(re.sub(r"(?ms)^\w+:.*", "", piece)) if start else None
        except yaml.YAMLError:
            yield Record(above + 1, text=piece, damage="it is not valid YAML")
        else:
            is_list = isinstance(root, yaml.SequenceNode)
            yield from (_record(item, above) for item in root.value) if root and is_list else [Record(1, text=piece)]
        above += piece.count("\n")


def _value(node: yaml.Node) -> Json:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _value(item) for key, item in node.value}
    if isinstance(node, yaml.SequenceNode):
        return list(map(_value, node.value))
    if node.tag in (_BINARY, "!binary"):
        try:
            return base64.b64decode(node.value)
        except (binascii.Error, ValueError):
            raise yaml.YAMLError from None
    return None if node.tag.endswith(":null") else node.value


def _update(node: yaml.Node, value: Json) -> None:
    if isinstance(node, yaml.MappingNode):
        for key, item in node.value:
            _update(item, value[str(key.value)])
    elif isinstance(node, yaml.SequenceNode):
        for item, new in zip(node.value, value, strict=True):
            _update(item, new)
    elif value != _value(node):
        node.value = base64.encodebytes(value).decode() if isinstance(value, bytes) else value
        if isinstance(value, str) and not value.isdigit():
            node.tag = _TEXT
