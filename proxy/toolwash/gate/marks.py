"""How the gate's words stand inside a reply. Agents join neighbouring text, so both ends are marked.

Saved conversations hold these marks: version 1 and its tag must stay as they are.
"""

import hashlib
import hmac
import re
from typing import Literal

from toolwash_rules.key import Key

Kind = Literal["sent back", "unverified"]

NAME = "toolwash-gate"
MARKER = NAME.encode()
MARK = re.compile(
    rf"(?:\n\n)?\[{NAME} 1: (?P<kind>sent back|unverified)\]"
    rf"(?P<text>(?:[^\[]++|\[(?!{NAME}))*+)"
    rf"\[{NAME} 1: end (?P<tag>[0-9a-f]{{16}})\](?:\n\n)?"
)
_BOUND = 256


def lead(*texts: str) -> str:
    """What a tag is bound to, of the text before its mark. Agents trim white space, so that does not count."""
    return "".join("".join(texts).split())[-_BOUND:]


def marked(key: Key, kind: Kind, text: str, before: str) -> str:
    # A check's output must not end the mark early.
    text = text.replace(NAME, NAME.replace("-", " ")).strip()
    mark = f"\n\n[{NAME} 1: {kind}]\n{text}\n[{NAME} 1: end {_tag(key, kind, text, before)}]"
    return f"{mark}\n\n" if kind == "sent back" else mark


def is_genuine(key: Key, mark: re.Match[str], before: str) -> bool:
    return hmac.compare_digest(mark["tag"], _tag(key, mark["kind"], mark["text"], before))


def _tag(key: Key, kind: str, text: str, before: str) -> str:
    secret = hashlib.sha256(key.text.encode("utf-8", "surrogatepass")).digest()
    signed = "\n".join(("gate 1", kind, lead(before), "".join(text.split())))
    # In UTF-16, a character reads the same whether or not a stream cut it into its two halves.
    return hmac.digest(secret, signed.encode("utf-16-le", "surrogatepass"), "sha256").hex()[:16]
