"""Tokens that no provider's rule needs to know: JWTs, and keys whose prefix says what they are."""

import json
import re
from collections.abc import Iterator

from detect_secrets.plugins.jwt import JwtTokenDetector

from ..detector import Detector, Hit, Match
from ..encodings import from_base64
from ..names import is_cursor, says_harmless
from ..randomness import UUID, has_random_run, is_hex, is_opaque
from ..standins import is_example, is_stand_in
from ..values import is_distinctive

_NAME_BEFORE = re.compile(r"([\w-]{1,40})[\\\"' ]{0,4}[:=][\\\"' ]{0,4}\Z")
_NOT_SECRET = re.compile(
    r"(?:^|[_-])(?:pk|pub|public|publishable|cs|cache|page|next|idempotency|id|req|client|cursor|cur|nonce|sha\d+|toolu|call|msg|resp|chatcmpl|file|evt|pi|seti|phc)[_-]"
)


def under_cursor(text: str, start: int) -> bool:
    """Whether the value at `start` stands under the name of a page cursor."""
    name = _NAME_BEFORE.search(text, max(0, start - 50), start)
    return name is not None and is_cursor(name[1])


def _why_public(token: str) -> str:
    head, body, *_ = token.split(".")
    if not JwtTokenDetector.is_formally_valid(f"{head}.{body}") and "alg" not in (from_base64(head) or ""):
        return "it is no JWT"
    try:
        claims = json.loads(from_base64(body) or "")
    except (ValueError, RecursionError):
        return ""
    if isinstance(claims, dict) and claims.get("sub") == "1234567890":
        return "it is the documentation's example"
    if isinstance(claims, dict) and claims.get("role") == "anon":
        return "a key for anonymous use is public by design"
    return ""


def _read_jwt(match: Match) -> Iterator[Hit]:
    reason = "it is a page cursor" if under_cursor(match.string, match.start()) else _why_public(match[0])
    yield Hit(*match.span(), "jwt", by_format=True, spared=reason)


def _read_prefixed(match: Match) -> Iterator[Hit]:
    prefix, body = match["prefix"], match["body"]
    if _NOT_SECRET.search(prefix) or is_example(body) or not has_random_run(body, 20) or not is_distinctive(body):
        return
    # Names of builds and caches end in a hash too.
    is_hash = is_hex(body.replace("-", "")) or UUID.search(body) or body.islower()
    if not is_hash or re.search(r"(?:^|[_-])(?:sk|pat|secret|live)[_-]", prefix):
        yield Hit(*match.span(), "api-key")


def _read_opaque(match: Match) -> Iterator[Hit]:
    name = _NAME_BEFORE.search(match.string, max(0, match.start() - 50), match.start())
    is_harmless = _NOT_SECRET.search(match["prefix"]) or (name and says_harmless(name[1])) or is_stand_in(match[0])
    if not is_harmless and is_opaque(match["body"]) and not from_base64(match["body"]):
        yield Hit(*match.span(), "token")


_MIXED = r"[a-z][a-z0-9]{1,9}[_-][\w-]*(?:[A-Z][a-z]?[0-9]|[0-9][a-z]?[A-Z]|[a-z][A-Z]{2}[a-z]|[g-z][0-9][a-z0-9]{12})"
_SAYS_KEY = r"(?:sk|pat|api|apikey|key|token|tok|secret|live|prod)[_-]"
DETECTORS = (
    Detector(
        "jwt",
        "A signed or encrypted JSON Web Token",
        r"\beyJ[\w-]{8,}\.[\w-]*\.[\w-]{8}",
        r"\beyJ[\w-]{8,}+\.[\w-]*+\.[\w-]{8,}+(?:\.[\w-]{8,}+\.[\w-]{8,}+)?",
        _read_jwt,
        prefixes=("eyJ",),
    ),
    Detector(
        "prefixed-key",
        "A long random token whose prefix says that it is a key, such as `acme_sk_…`",
        rf"(?:\b|_){_SAYS_KEY}(?:[a-z0-9]{{2,8}}[_-])?[A-Za-z0-9]{{16}}",
        rf"(?<![\w/.-])(?P<prefix>(?:[a-z][a-z0-9]{{0,11}}[_-]){{0,2}}{_SAYS_KEY}(?:[a-z0-9]{{2,8}}[_-])?)"
        r"(?P<body>[A-Za-z0-9]{16}[\w-]{8,}+)(?!\.[a-z]|[(/])",
        _read_prefixed,
    ),
    Detector(
        "opaque-token",
        "A short prefix and 32 or more random characters of both cases: longer than ids are",
        rf"[^\w/.+-]{_MIXED}",
        rf"(?<![\w/.+-])(?={_MIXED})(?P<prefix>[a-z][a-z0-9]{{1,9}}[_-](?:[a-z0-9]{{1,8}}[_-]){{0,2}})"
        r"(?P<body>[\w-]{32,400}+)(?![\w(/+=-]|\.\w)",
        _read_opaque,
    ),
)
