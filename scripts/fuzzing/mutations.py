"""Changes that mostly keep an input's syntax. Flipped bits alone seldom get past a JSON parser."""

import random
import re

_TOKEN = re.compile(rb'"(?:[^"\\]|\\.)*+"(?!\s*:)|(?P<key>"(?:[^"\\]|\\.)*+")|[\[\]{}]|\b(?:\d+|true|false|null)\b')
_VALUES = (
    *(b"null", b"true", b"0", b"-1", b"1.5", b"1e999", b"9" * 30, b'""', b'"x"', b'"\\ud800"', b'"{"', b'"[]"'),
    *(b"[]", b"{}", b"[null]", b"[[]]", b"[{}]", b'["x"]', b'{"type":[]}', b'{"text":1}'),
)
_PIECES = (
    *(b"\n", b"\r", b"\r\n", b"\n\n", b" ", b"\t", b'"', b"'", b"`", b"\\", b"\\n", b"\\ud800", b":", b"{", b"}"),
    *(b"[", b"]", b"\0", b"\xff", b"\x1b[31m", "é²\u2028".encode(), b"\xef\xbb\xbf", b"9" * 30),
)


def _values(data: bytes) -> list[tuple[int, int]]:
    spans, opened = [], []
    for token in _TOKEN.finditer(data):
        if token[0] in (b"[", b"{"):
            opened.append(token.start())
        elif token[0] in (b"]", b"}"):
            spans += [(opened.pop(), token.end())] if opened else []
        elif not token["key"]:
            spans.append(token.span())
    return spans


def mutated(data: bytes, chance: random.Random) -> bytes:
    kind = chance.randrange(8)
    if kind < 5 and (spans := _values(data)):
        start, end = chance.choice(spans)
        other = data[slice(*chance.choice(spans))]
        return data[:start] + (chance.choice(_VALUES) if kind < 4 else other) + data[end:]
    if kind % 3 == 0:
        lines = data.split(b"\n")
        at = chance.randrange(len(lines))
        lines[at : at + chance.randrange(2)] = chance.choices(lines, k=chance.randrange(2))
        return b"\n".join(lines)
    at = chance.randint(0, len(data))
    return data[:at] + chance.choice(_PIECES) + data[at + chance.choice([0, 0, 1, 9, len(data)]) :]
