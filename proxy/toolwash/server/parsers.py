"""mitmproxy's HTTP/1 parsers, and the two legal things in a reply that they cannot read."""

import re

from h11._receivebuffer import ReceiveBuffer
from mitmproxy.proxy.layers.http import Http1Client, Http1Server

_INTERIM = re.compile(rb"HTTP/1\.\d 1(?!01)\d\d")


def parser_in(layer: object) -> Http1Client | Http1Server | None:
    """A connection's parser lies under its tunnel and its TLS."""
    while inner := getattr(layer, "child_layer", None):
        layer = inner
    return layer if isinstance(layer, Http1Client | Http1Server) else None


class ReplyBuffer(ReceiveBuffer):
    """Drops heads such as 103 Early Hints, which would pass for the reply, and trailers, which would raise."""

    def __init__(self, parser: Http1Client) -> None:
        super().__init__()
        self._parser = parser

    def maybe_extract_lines(self) -> list[bytearray] | None:
        lines = super().maybe_extract_lines()
        if lines and self._parser.response:
            return []
        while lines and _INTERIM.match(lines[0]):
            lines = super().maybe_extract_lines()
        return lines
