"""The values that an audit has found. They stay in the process that read them."""

import functools
from collections.abc import Callable

from toolwash_rules.key import Key
from toolwash_rules.result import Result
from toolwash_rules.secrets.encodings import decodings
from toolwash_rules.secrets.known import Known, Secret
from toolwash_rules.secrets.spans import merged
from toolwash_rules.secrets.values import is_distinctive

from .findings import Examined


class Found:
    def __init__(self, key: Key) -> None:
        self._key = key
        self.secrets: dict[Secret, None] = {}
        self.values: dict[str, str] = {}
        """By tag."""
        self.plain_tags: dict[str, str] = {}
        """For a value that is another in percent-encoding or base64, the tag of that other."""

    def learn(self, cleaned: Result) -> None:
        names = {finding.message.rpartition(" ")[2]: finding.name for finding in cleaned.findings}
        for hidden in cleaned.hidden:
            (_, kind, tag), name = hidden.placeholder[:-1].split(":"), names.get(hidden.placeholder, "")
            self.values[tag] = hidden.value
            self.secrets[Secret(hidden.value, kind, name, is_distinctive(hidden.value))] = None
            plains = sorted(decodings(hidden.value))
            if len(plains) == 1:
                self.plain_tags[tag] = self._key.tag(plains[0])
            for plain in plains:
                if is_distinctive(plain) and "\n" not in plain:
                    self.secrets[Secret(plain, kind, name)] = None

    def plain(self, tags: tuple[str, ...]) -> tuple[str, ...]:
        """Equal for the spellings of one secret."""
        return tuple(self.plain_tags.get(tag, tag) for tag in tags)

    def hide_in(self, examined: Examined) -> None:
        """A value may stand bare in an early step, and be known for a secret only from a later one.

        A report need not be exact, so here even a weak password goes wherever it stands.
        """
        known = Known()
        for secret in self.secrets:
            if len(secret.value) >= 6:
                known.add(Secret(secret.value, secret.kind))

        def hidden(text: str) -> str:
            for hit in reversed(merged(text, known.find(text))):
                text = f"{text[: hit.start]}[REDACTED:{hit.kind}]{text[hit.end :]}"
            return text

        if known.log:
            change_texts(examined, hidden)


def change_texts(examined: Examined, change: Callable[[str], str]) -> None:
    """Changes every text that came from the file."""
    change = functools.cache(change)
    for finding, _ in examined.findings:
        for name in ("tool", "call", "call_id", "name", "source", "message"):
            setattr(finding, name, change(getattr(finding, name)))
    for total in examined.tools.values():
        total.tool = change(total.tool)
    for timeline in examined.timelines:
        for turn in timeline.turns:
            turn.text, turn.tool = change(turn.text), change(turn.tool)
