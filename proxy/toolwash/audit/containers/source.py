"""A file's bytes with gzip undone, and the encoding of its text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from .record import Unreadable

_HEAD = 65536
_BOMB_SIZE, _BOMB_RATIO = 16 * 2**20, 500
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes], advance: Callable[[int], None]) -> None:
        self._stream, self._advance = stream, advance
        self.head = stream.read(2)
        self._unread, self.count = self.head, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._unread = self._unread or self._stream.read(len(buffer)), b""
        buffer[: len(data)] = data
        self.count += len(data)
        self._advance(len(data))
        return len(data)


class Source:
    """Is read once, from the start. If its gzip breaks off, what came before is still given and `fault` says why."""

    def __init__(
        self, stream: IO[bytes], most: int, path: Path | None = None, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        self._raw = _Counted(stream, advance)
        self.is_gzip = self._raw.head == b"\x1f\x8b"
        buffered = io.BufferedReader(self._raw, _HEAD)
        self._stream = gzip.GzipFile(fileobj=buffered) if self.is_gzip else buffered
        self.path = None if self.is_gzip else path
        """Set only if the bytes are those of a local file."""
        self.most = most
        """The size of the largest record."""
        self.fault, self.given, self._unread = "", 0, b""
        self.head = self._unread = self.read(_HEAD)
        self.encoding = _encoding(self.head)
        self._errors = "surrogateescape" if self.encoding == "utf-8" else "replace"
        self._decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
        self.opening = self.head.decode(self.encoding, "replace").lstrip("\ufeff")

    def read(self, size: int) -> bytes:
        """Fewer bytes than asked for only at the end."""
        pieces, self._unread = [self._unread[:size]], self._unread[size:]
        size -= len(pieces[0])
        try:
            while size and not self.fault and (piece := self._stream.read1(min(size, 2**20))):
                pieces.append(piece)
                size -= len(piece)
                self.given += len(piece)
                if self.given > max(_BOMB_SIZE, _BOMB_RATIO * self._raw.count):
                    raise Unreadable(
                        f"its gzip unpacks to over {_BOMB_RATIO} times its size; if that is right, unpack it first"
                    )
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self.fault = "its gzip is damaged or cut short"
        return b"".join(pieces)

    def read_text(self, size: int = 2**20) -> str:
        """Empty only at the end. A byte-order mark is kept, so that a copy has it too."""
        data = self.read(size)
        return self._decoder.decode(data, final=len(data) < size)

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, self._errors)

    def too_large(self) -> Unreadable:
        return Unreadable(f"a record is over {self.most:,} bytes; the setting limits.body_bytes raises the limit")


def _encoding(head: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    even, odd = head[:16:2], head[1:16:2]
    if len(odd) == 8 and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if len(odd) == 8 and all(odd) and not any(even) else "utf-8"
