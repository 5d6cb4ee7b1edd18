"""Secrets behind escapes, percent-encoding and base64. Each disguise is taken off, and the text scanned again."""

import binascii
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec

from ..lines import lines_after
from .detector import Hit, compiled
from .detectors.tokens import under_cursor
from .views import Span, View, unescaped, unquoted

Scan = Callable[[str], list[Hit]]


@dataclass(frozen=True, slots=True)
class Disguise:
    trigger: str
    """As a detector's trigger. The lines where it matches are handed to `find`."""
    find: Callable[[str, Sequence[Span], Scan], Iterator[Hit]]


def _in_view(
    make: Callable[[str, Sequence[Span]], View], text: str, lines: Sequence[Span], scan: Scan
) -> Iterator[Hit]:
    view = make(text, lines)
    return map(view.back, scan(view.text))


# Four characters of base64 that spell three of ASCII.
_QUAD = r"[A-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/_-]"
_RUN = rf"(?<![A-Za-z0-9+/])(?:{_QUAD}){{5}}[A-Za-z0-9+/_-]*+={{0,2}}"
_WRAPPED = re.compile(r"(?:^|[\s:|→])([A-Za-z0-9+/]+={0,2})$")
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
        found = _WRAPPED.search(line)
        if not found or (len(found[1]) < width and len(found[1]) % 4 and width % 4 == 0):
            return
        yield start + found.start(1), start + found.end(1)
        if len(found[1]) < width or found[1].endswith("="):
            return


def _decode(run: str) -> str | None:
    body = run.rstrip("=").translate(_TO_STANDARD)
    data = binascii.a2b_base64(body[: len(body) - (len(body) % 4 == 1)] + "==")
    decoded = data.decode("utf-8", "replace")
    return decoded if decoded.count("\ufffd") <= 1 + len(decoded) // 20 else None


DISGUISES = (
    Disguise(
        r"\\(?:[nrt][^\"'\n\\]{8}|[\"'][^\n]{8}|n\\n|r\\n[^\"'\n]|/[\w+]|u00[0-7]|x(?:00|1[bB])|033\[|e\[)",
        partial(_in_view, unescaped),
    ),
    Disguise(r"%(?:3[ADF]|2[0256F]|40|0A|3[ad]%|2f)[\w%]", partial(_in_view, unquoted)),
    Disguise(rf"[^A-Za-z0-9+/](?:{_QUAD}){{5}}", _in_base64),
)
