"""One reader for each format. A record goes to the first that recognises it."""

from collections.abc import Sequence

from ..containers.record import Record
from .claude_code import ClaudeCode
from .codex import Codex
from .flows import Flows
from .gemini_cli import GeminiCli
from .har import Har
from .items import Item, Reader
from .messages import Messages
from .opencode import Opencode
from .otel import Otel
from .recording import Recording
from .requests import Requests
from .vcr import Vcr

READERS: tuple[type[Reader], ...] = (
    *(Recording, ClaudeCode, Codex, GeminiCli, Opencode),
    *(Flows, Har, Vcr, Otel, Requests, Messages),
)


class Readers:
    """All readers, for one file."""

    def __init__(self) -> None:
        self._readers = [reader() for reader in READERS]
        self.format = ""
        """That of the first record that one of them recognised."""

    def read(self, record: Record) -> Sequence[Item]:
        if isinstance(record.value, dict):
            for reader in self._readers:
                if (items := reader.read(record)) is not None:
                    self.format = self.format or reader.name
                    return items
        return ()

    def finish(self) -> list[Item]:
        return [item for reader in self._readers for item in reader.finish()]
