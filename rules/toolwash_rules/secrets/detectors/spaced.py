"""A name and its value with no sign between: flags, directives, netrc, rows of two cells, SQL and sentences."""

import re
from collections.abc import Iterator

from ..detector import Hit, Match, detector
from ..names import NAME_REST, STRONG_WORD, Name, Strength, says_harmless
from ..randomness import UUID, has_random_run, is_hex
from ..values import Place, is_distinctive
from .extent import QUOTE, Named, bare, judged, name_ending, quoted

_BETWEEN = (
    r"(?P<gap>(?:[ \t]{0,60}[|│┃?][ \t]{1,60}|\||[ \t]{1,60}|,)"
    r"|(?: for (?:user )?[\w'\"@.-]{1,40})? (?:is|was|is now|(?:set|reset|changed) to):? "
    r"|(?P<words>(?: [\w'\"@.()-]{1,30}){1,6}): )"
)
_MARKED = (
    rf"(?:[EN]?{QUOTE}[^\s\"']{{5}}|[^\s.(]{{0,24}}(?:[\d!#%&*+@^~]|[a-z][A-Z]{{2}}|[A-Z]{{2}}[a-z])|[\w/-]{{16}})"
)
_SETS = re.compile(r"(?i)(?:\bset\w*|ENV|define|config|login \S+|user(?:name)? \S+)(?: -{1,2}\w+)* +\Z")
_FIELD = re.compile(r"(?:[a-z_.-]{3,}|id|[A-Z_]{4,}|[A-Z][a-z]{2,}[A-Za-z]*)[=:][^=]")
_OTHER_PASS = re.compile(r"(?i:pass)|[A-Z]\w*Pass(?!w|p).*")
_ROW_START = re.compile(r"[|│┃] *\Z")


def _read(match: Match) -> Iterator[Hit]:
    text, position = match.string, match.end()
    named = name_ending(text, match.start("gap"))
    if not named or _OTHER_PASS.fullmatch(named.name.text):
        return
    name = named.name
    if name.bare and name.strength is Strength.WEAK and not name.text.startswith("-"):
        return
    span = quoted(text, position)
    place = Place.QUOTED if span and text[position] != "`" else Place.LOOSE
    span = span or bare(text, position, named.before + " ")
    if match["gap"] in (",", "|"):
        span = span[0], span[0] + len(text[span[0] : span[1]].partition(match["gap"])[0])
    value = text[span[0] : span[1]]
    hit = judged(text, span, name, place)
    if hit.spared or value.startswith(("-", "=", "*")) or (place is Place.LOOSE and _FIELD.match(value)):
        return
    if match["words"]:
        last = re.split(r"\W", match["words"].strip("'\")"))[-1]
        says_so = re.search(r"\b(?:for|is|generated|created)\b", match["words"]) and "fail" not in match["words"]
        if (
            says_so
            and not says_harmless(last)
            and last != "user"
            and is_distinctive(value)
            and _convinces(name, value, place)
        ):
            yield hit
        return
    if _is_setting(named, match["gap"], text[span[1] : span[1] + 80]) or _convinces(name, value, place):
        yield hit


def _is_setting(named: Named, gap: str, after: str) -> bool:
    """Whether the two stand as a setting does, and not in a sentence."""
    if named.name.text.startswith("-") or _SETS.search(named.before[-60:]):
        return "define" not in named.before or after.startswith('"')
    last = re.match(r"[\"']?;?[ \t]*(?:[|│┃#]|\r?\n|$)", after)
    return bool(last) and gap != "," and (named.leads or bool(_ROW_START.search(named.before[-60:])))


def _convinces(name: Name, value: str, place: Place) -> bool:
    """In a sentence, what follows `token` or `key` may well be its id."""
    if name.strength is Strength.PASSWORD:
        return is_distinctive(value) or place is Place.QUOTED or bool(re.search(r"[A-Za-z]{4}.*\d", value))
    if name.strength is Strength.WEAK or UUID.search(value) or (is_hex(value) and len(value) < 32):
        return False
    return has_random_run(value, 16) and not re.match(r"[a-z]{2,8}_\w+$|[\w.-]+/[a-z]+[-/]", value)


def _read_identified(match: Match) -> Iterator[Hit]:
    text, name = match.string, Name("", Strength.PASSWORD, "password")
    span = quoted(text, match.end())
    if match[0].isupper() or (
        span and re.search(r"(?i)\b(?:user|grant) ", text[max(0, match.start() - 200) : match.start()])
    ):
        yield judged(text, span or bare(text, match.end(), " "), name, Place.QUOTED if span else Place.LOOSE)


DETECTORS = (
    detector(
        "spaced-value",
        "A value after a secret's name in a flag, a directive, a row or a sentence",
        STRONG_WORD + NAME_REST + _BETWEEN,
        _read,
        _MARKED,
    ),
    detector("sql-identified-by", "A password in SQL", r"(?i:identified (?:with \w+ )?by) +", _read_identified),
)
