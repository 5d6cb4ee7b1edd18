"""Secrets behind escapes, percent-encoding, base64 and hex. Each disguise is taken off, and the text scanned again."""

import binascii
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import msgspec

from ..lines import line_start, lines_after, without_gutter
from .detector import Hit, compiled
from .detectors.tokens import under_cursor
from .names import KEYWORD
from .views import Span, View, unescaped, unquoted, without_diff_marks

Scan = Callable[[str], list[Hit]]


@dataclass(frozen=True, slots=True)
class Disguise:
    trigger: str
    """As a detector's trigger. The lines where it matches are handed to `find`."""
    find: Callable[[str, Sequence[Span], Scan], Iterator[Hit]]
    needs_long_word: bool = False


def _in_escapes(text: str, lines: Sequence[Span], scan: Scan) -> Iterator[Hit]:
    """Most strings with escapes are a program's messages, in which no detector could find anything."""
    telling = [line for line in lines if _TELLING.search(text, *line)]
    return _in_view(unescaped, text, telling, scan) if telling else iter(())


def _in_view(
    make: Callable[[str, Sequence[Span]], View], text: str, lines: Sequence[Span], scan: Scan
) -> Iterator[Hit]:
    view = make(text, lines)
    return map(view.back, scan(view.text))


# Four characters of base64 that spell three of ASCII.
_QUAD = r"[A-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/_-]"
_RUN = rf"(?<![A-Za-z0-9+/])(?:{_QUAD}){{5}}[A-Za-z0-9+/_-]*+={{0,2}}"
_WRAPPED = re.compile(r"[ \t]*([A-Za-z0-9+/]+={0,2})(?=$|[\s\"'<])")
_HEX_OF_TEXT = r"(?:[2-7][0-9a-fA-F]|0[9aAdD])"
_HEX_RUN = rf"(?<![0-9a-fA-F]){_HEX_OF_TEXT}{{16,}}+(?![0-9a-fA-F])"
_DUMP_ROW = re.compile(
    r"[0-9a-f]{6}:? {1,2}(?P<hex>[0-9a-f]{2}(?:(?:  (?=[0-9a-f]{2} ))?? ?[0-9a-f]{2}){0,15})(?: {2,}[|>]?(?P<text>.+))?"
)
_TELLING = re.compile(rf"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{{2}}|[@%]\w\w| -\w|{KEYWORD}|(?i:identified)")
_PAIR = re.compile(r"[0-9a-f]{2}")
_TO_STANDARD = str.maketrans("-_", "+/")


def _in_base64(text: str, lines: Sequence[Span], scan: Scan) -> Iterator[Hit]:
    """A run that spells a secret is hidden whole, since part of one could not be put back to any use."""
    runs, texts, done = [], [], 0
    for start, end in lines:
        for match in compiled(_RUN).finditer(text, max(start, done), max(end, done)):
            pieces = [match.span(), *_wrapped_rest(text, match.end(), len(match[0]))]
            done = pieces[-1][1]
            decoded = _decode("".join(text[start:end] for start, end in pieces))
            if decoded and not text.startswith(".eyJ", done) and not under_cursor(text, match.start()):
                runs.append(pieces)
                texts.append(decoded)
    return _in_runs(runs, texts, scan)


def _in_hex(text: str, lines: Sequence[Span], scan: Scan) -> Iterator[Hit]:
    matches = [match for start, end in lines for match in compiled(_HEX_RUN).finditer(text, start, end)]
    return _in_runs(
        [[match.span()] for match in matches], [bytes.fromhex(match[0]).decode() for match in matches], scan
    )


def _in_dump(text: str, lines: Sequence[Span], scan: Scan) -> Iterator[Hit]:
    """The output of xxd, hexdump or od: the secret's bytes go from both the hex and the text beside it."""
    cells: list[tuple[int, int | None]] = []
    for start, end in lines:
        if row := _DUMP_ROW.search(text, start, end):
            pairs = [pair.start() for pair in _PAIR.finditer(text, *row.span("hex"))]
            beside = row.start("text") if row["text"] and len(row["text"]) >= len(pairs) else None
            cells += [(at, None if beside is None else beside + index) for index, at in enumerate(pairs)]
    decoded = bytes(int(text[at : at + 2], 16) for at, _ in cells).decode("latin-1")
    for hit in scan(decoded):
        found = msgspec.structs.replace(hit, plain=(decoded[hit.start : hit.end], *hit.plain))
        for _, group in groupby(cells[hit.start : hit.end], lambda cell: line_start(text, cell[0])):
            first, last = (in_row := list(group))[0], in_row[-1]
            yield found.at(first[0], last[0] + 2)
            if first[1] is not None and last[1] is not None:
                yield found.at(first[1], last[1] + 1)


def _in_runs(runs: list[list[Span]], texts: list[str], scan: Scan) -> Iterator[Hit]:
    # One scan of all the runs tells that there is nothing, as is usual.
    if not texts or all(hit.spared for hit in scan("\n\n".join(texts))):
        return
    for pieces, decoded in zip(runs, texts, strict=True):
        if hits := [hit for hit in scan(decoded) if not hit.spared]:
            values = tuple(value for hit in hits for value in (decoded[hit.start : hit.end], *hit.plain))
            found = msgspec.structs.replace(hits[0], plain=values)
            yield from (found.at(*piece) for piece in pieces)


def _wrapped_rest(text: str, position: int, width: int) -> Iterator[Span]:
    """The further lines of base64 that was wrapped at one width."""
    if width < 40 or text[position - 1] == "=" or text[position : position + 1] not in ("\r", "\n"):
        return
    for start, line in lines_after(text, position, 200):
        found = _WRAPPED.match(line, len(line) - len(without_gutter(line)) if line[:1] != "+" else 0)
        if not found or (len(found[1]) < width and len(found[1]) % 4 and width % 4 == 0):
            return
        # A short word at a line's start is base64 by chance. A real last line still spells text.
        if len(found[1]) < 16 and width % 4 == 0 and "\ufffd" in (_decode(found[1]) or "\ufffd"):
            return
        yield start + found.start(1), start + found.end(1)
        if len(found[1]) < width or found[1].endswith("=") or found.end() < len(line):
            return


def _decode(run: str) -> str | None:
    body = run.rstrip("=").translate(_TO_STANDARD)
    data = binascii.a2b_base64(body[: len(body) - (len(body) % 4 == 1)] + "==")
    decoded = data.decode("utf-8", "replace")
    return decoded if decoded.count("\ufffd") <= 1 + len(decoded) // 20 else None


DISGUISES = (
    Disguise(
        r"\\(?:[nrt][^\"'\n\\]{8}|[\"'][^\n]{8}|n\\n|r\\n[^\"'\n]|/[\w+]|u00[0-7]|x(?:00|1[bB])|033\[|e\[)"
        r"|\w\"\": ?\"\"",
        _in_escapes,
    ),
    Disguise(r"%(?:3[ADF]|2[0256F]|40|0A|5[BD]|3[ad]%|2f)[\w%=]", partial(_in_view, unquoted)),
    Disguise(r"\w\w(?:-\]|\+\})", partial(_in_view, without_diff_marks)),
    Disguise(rf"[^A-Za-z0-9+/](?:{_QUAD}){{5}}", _in_base64, needs_long_word=True),
    Disguise(rf"[^0-9a-fA-F]{_HEX_OF_TEXT}{{16}}", _in_hex, needs_long_word=True),
    Disguise(r"000[0-9a-f]{2,4}0:? {1,2}[0-9a-f]{2}", _in_dump),
)
