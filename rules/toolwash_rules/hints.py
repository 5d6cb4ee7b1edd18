"""An error that names something missing gets the nearest things that exist, as far as the conversation has shown."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from posixpath import basename, splitext

from .lines import plain
from .notices import NOTICE, notice
from .paths import resolve
from .result import Result, Tool
from .roles import PATH_FIELDS, Arguments, first_text
from .secrets.randomness import pieces

_LOOKED_AT = 2000
_MOST = 3
_NO_FILE = re.compile(
    r"(?i)no such file|ENOENT|FileNotFound|(?:file|path|directory|folder)\b[^\n]{0,200}?(?:not (?:be )?found|not exist)"
    r"|cannot find (?:the )?(?:file|path)|pathspec .* did not match|^(?:error: )?[^\s:]+:? (?:not found|does not exist)"
)
_NO_TOOL = re.compile(
    r"(?i)(?:unknown|no such|invalid|unsupported|unavailable|not a valid) (?:tool|function|call)|not found"
)
_BAD_ARGUMENTS = re.compile(
    r"(?i)unexpected|unknown|unrecogni|required|missing|invalid|validation|not (?:permitted|allowed)"
)
_PATH = re.compile(r"(?<![\w./~@-])[\w./~@-]{0,300}[\w-](?![\w/@-])")
_LISTS = re.compile(r"\b(?:ls|dir|find|fd|tree|rg|grep|git (?:status|ls-files|ls-tree|diff))\b")
_LISTED_FOLDER = re.compile(r"\bls(?: +-\S+)* +([\w./~-]+) *(?:$|[|;&])")
_ENTRY = re.compile(
    r"^(?:(?P<hit>[\w./~@-]+)[:-]\d+[:-].*"
    r"|(?:[-dl][rwxsStT-]{9}.* |[ \t│├└─|`*-]*(?:\[(?:DIR|FILE)\] |File: |[MADRU?]{1,2} +|modified: +|\+\+\+ b/)?)"
    r"(?P<entry>[\w./~@-]+(?:(?:  +|\t)[\w./~@-]+)*):?(?: \(\d+ bytes\))?\r?)$",
    re.MULTILINE,
)


def error_text(result: Result) -> str:
    """The part of a result that may name something missing. Empty for an ordinary result, at almost no cost."""
    size = sum(map(len, result.parts))
    if size > _LOOKED_AT and not result.is_error and not result.tool.is_shell:
        return ""
    text = result.parts[-1][-_LOOKED_AT:] if size > _LOOKED_AT else result.text
    lowered = text.lower()
    is_suspect = result.is_error or any(
        word in lowered for word in ("no", "error", "unknown", "unex", "invalid", "unsup")
    )
    return NOTICE.sub("", plain(text)) if is_suspect else ""


def missing_path(error: str, tool: Tool, arguments: Arguments) -> str:
    """The path that the call asked for and the error says is not there. A file's own text may say so of another."""
    line = next((line for line in error.splitlines() if _NO_FILE.search(line)), "")
    asked = first_text(arguments, (*PATH_FIELDS, "dir_path")) if isinstance(arguments, Mapping) else ""
    if asked and not tool.is_shell:
        is_about_it = basename(asked) in line or (line and len(error) < 400 and not re.match(r"\s*\d+[\t:]", line))
        return resolve(asked, tool.folder) if is_about_it else ""
    words = {basename(word): word for word in _PATH.findall(tool.subject)[1:]}
    named = [words[basename(path)] for path in _PATH.findall(line) if basename(path) in words]
    return resolve(max(named, key=lambda path: bool(re.search(r"[./]", path))), tool.folder) if named else ""


@lru_cache(maxsize=512)
def shown_paths(text: str, tool: Tool) -> tuple[str, ...]:
    """The paths that a result shows to exist: those that it lists, or the one that it opened."""
    if not (
        tool.searches
        or (_LISTS.search(tool.subject) if tool.is_shell else re.search(r"(?i)list|find|glob|search", tool.name))
    ):
        return tool.paths
    listed = _LISTED_FOLDER.search(tool.subject) if tool.is_shell else None
    folder = (
        resolve(listed[1], tool.folder)
        if listed
        else tool.paths[0]
        if tool.paths and not tool.is_shell
        else tool.folder
    )
    names = (name for found in _ENTRY.finditer(plain(text)) for name in (found["hit"] or found["entry"]).split())
    paths = (
        resolve(name, tool.folder if "/" in name.rstrip("/") or name == basename(folder) else folder)
        for name in names
        if name.strip(".-")
    )
    return tuple(dict.fromkeys(paths))


def _likeness(wanted: str, other: str) -> float:
    matcher = SequenceMatcher(None, wanted.lower(), other.lower())
    return matcher.ratio() if matcher.real_quick_ratio() >= 0.6 and matcher.quick_ratio() >= 0.6 else 0


def nearest_paths(wanted: str, paths: Iterable[str]) -> list[str]:
    """The same name elsewhere, the same stem with another extension, or a slip of a letter or two."""
    stem, extension = splitext(basename(wanted))

    def scored() -> Iterator[tuple[float, str]]:
        for path in paths:
            other, other_extension = splitext(basename(path))
            likeness = _likeness(stem, other)
            if path != wanted and (
                likeness == 1 or (likeness >= 0.75 and _likeness(extension, other_extension) >= 0.75)
            ):
                yield -(likeness + (extension == other_extension) / 10 + _likeness(wanted, path) / 5), path

    return [path for _, path in sorted(scored())[:_MOST]]


def nearest_names(wanted: str, names: Iterable[str]) -> list[str]:
    """For tools and arguments, whose case, separators and order of words are often what went wrong."""
    words = pieces(wanted)

    def likeness(name: str) -> float:
        others = pieces(name)
        shares_words = bool(words and others) and (set(words) <= set(others) or set(others) <= set(words))
        return max(_likeness("".join(words), "".join(others)), 0.8 * shares_words)

    ranked = sorted((-likeness(name), name) for name in names if name != wanted)
    return [name for score, name in ranked[:_MOST] if score <= -0.7]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(re.sub(r'[\[\]"\\\x00-\x1f]', "?", name)[-150:] for name in names)


def path_hint(wanted: str, paths: Iterable[str]) -> str:
    near = nearest_paths(wanted, paths)
    return notice(f"similar paths seen earlier: {_listed(near)}") if near else ""


def tool_hint(error: str, name: str, declared: Collection[str]) -> str:
    near = nearest_names(name, declared) if declared and name not in declared and _NO_TOOL.search(error) else []
    return notice(f"there is no such tool. The nearest that are declared: {_listed(near)}") if near else ""


def argument_hint(error: str, given: Collection[str], accepted: Sequence[str], required: Sequence[str]) -> str:
    wrong = [name for name in given if name not in accepted]
    if not wrong or not accepted or not _BAD_ARGUMENTS.search(error):
        return ""
    unused, lacking = [name for name in accepted if name not in given], [name for name in required if name not in given]
    # One name too many and one too few are each other's match, however they are spelled.
    only = lacking if len(wrong) == len(lacking) == 1 else []
    pairs = [(name, near[0]) for name in wrong[:_MOST] if (near := nearest_names(name, unused) or only)]
    fixes = "; ".join(f"{_listed([near[:60]])} in place of {_listed([name[:60]])}" for name, near in pairs)
    return notice(f"this tool's schema has {fixes}") if pairs else ""
