"""A name and its value in markup, or in two fields: XML, plists, Kubernetes' env lists, Terraform's variables."""

import re
from collections.abc import Iterator

from ..detector import Hit, Match, detector
from ..names import KEYWORD, NAME_REST, STRONG_WORD, Name, Strength
from ..values import Place
from .extent import QUOTE, bare, judged, name_ending, quoted

_CONTENT = re.compile(r"\s{0,80}(?:<!\[CDATA\[(?P<raw>[^\n]{1,4000}?)\]\]>|(?P<text>[^<\n]{1,4000}?))\s{0,80}</")
_FIELD = re.compile(
    r"(?i)(?<![a-z/])(?:(?P<value>(?:parameter|option|secret|string|default)?_?value|default|secretstring)"
    rf"(?:{QUOTE})?[ \t]*[:=][ \t]*|<(?P<element>value|string)(?: [^<>\n]{{0,80}})?>"
    rf"|(?:parameter)?(?:name|key)(?:{QUOTE})?[ \t]*[:=>]|valueFrom|variable )|[}}]|/>|\n\s*\n"
)


def _inside_element(text: str, position: int) -> tuple[int, int] | None:
    content = _CONTENT.match(text, position)
    return content and content.span("raw" if content["raw"] else "text")


def _read_element(match: Match) -> Iterator[Hit]:
    text = match.string
    named = name_ending(text, match.start("close"))
    if not named or (named.name.bare and named.name.strength is Strength.WEAK):
        return
    is_tag = re.search(r"<(?:\w+:)?\Z", named.before[-20:])
    is_attribute = re.search(r"(?i)(?:name|key)=\\?[\"']\Z", named.before[-20:])
    if (is_tag or is_attribute) and (span := _inside_element(text, match.end())):
        # Under an attribute, the content may be a label: `<string name="password">Passwort</string>`.
        yield judged(text, span, named.name, Place.LITERAL if is_tag else Place.QUOTED)


def _read_pair(match: Match) -> Iterator[Hit]:
    text = match.string
    named = name_ending(text, match.start("close"))
    if named and not (named.name.bare and named.name.strength is Strength.WEAK):
        yield from _value_field(match, named.name)


def _read_typed(match: Match) -> Iterator[Hit]:
    return _value_field(match, Name("", Strength.SECRET, "secret"))


def _value_field(match: Match, name: Name) -> Iterator[Hit]:
    text = match.string
    after = text[match.end() : match.end() + 400].lower()
    field = ("value" in after or "default" in after or "string" in after) and _FIELD.search(
        text, match.end(), match.end() + 400
    )
    if not field:
        return
    if field["element"]:
        if span := _inside_element(text, field.end()):
            yield judged(text, span, name, Place.QUOTED)
    elif field["value"]:
        span = quoted(text, field.end())
        before = text[match.start() : field.start()].rpartition("\n")[2]
        yield judged(
            text,
            span or bare(text, field.end(), before, leads=not before.strip(" \t+-0123456789")),
            name,
            Place.QUOTED if span else Place.LOOSE,
        )


DETECTORS = (
    detector(
        "xml-element",
        "The content of an element with a secret's name",
        rf"{KEYWORD}{NAME_REST}(?P<close>(?:\\?[\"'])?(?: [\w:-]{{1,20}}=\"[^\"<>\n]*\")*>)",
        _read_element,
    ),
    detector(
        "name-and-value",
        "The `value` field beside a `name` or `key` field that holds a secret's name",
        rf"(?i:name|key|variable|output)(?:{QUOTE})?(?:[ \t]*[:=>][ \t]*| +\")(?:{QUOTE})?[\w.:/-]*{STRONG_WORD}"
        rf"{NAME_REST}(?P<close>{QUOTE}|[,< ]|\r?$)",
        _read_pair,
    ),
    detector(
        "nested-value",
        "The `value` field of an object under a secret's name",
        rf"{STRONG_WORD}{NAME_REST}(?P<close>(?:{QUOTE})?(?: ?[:=] ?\{{|:\r?$))",
        _read_pair,
    ),
    detector(
        "typed-value",
        "The `value` field of a cloud's record that says it holds a secret",
        r'"[Tt]ype": ?"[Ss]ecure[Ss]tring"|"keyName": ?"\w+"',
        _read_typed,
    ),
)
