"""An error that names something missing gets the nearest things that exist, as far as the conversation has shown."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from posixpath import basename, splitext

from .lines import plain
from .listings import asked_path, folder_of
from .notices import NOTICE, notice
from .paths import resolve
from .result import Result, Tool
from .roles import Arguments
from .secrets.randomness import pieces

_LOOKED_AT = 2000
_MOST = 3
_NOT_THERE = r"(?:not[ _]?(?:be )?found|(?:not|n't) exist)"
_NO_FILE = re.compile(
    rf"(?i)no such file|ENOENT|FileNotFound|(?:file|path|directory|folder)\b[^\n]{{0,200}}?{_NOT_THERE}"
    r"|(?:cannot|can't|could not|couldn't|unable to) find (?:the )?(?:file|path|module '[./]|\S+[./]\w)"
    rf"|pathspec .* did not match|^\W*(?:error\W+)?(?:[^\s:]+:? (?:does ?)?)?{_NOT_THERE}"
)
_NO_TEXT = re.compile(rf"(?i)(?:string|_str|text|pattern|content|symbol|lines?|block)\b[^\n/:]{{0,40}}?{_NOT_THERE}")
_SAYS_NO_MORE = re.compile(
    rf"(?i)(?:\W|error|tool_use_error|\[errno 2\]|the |file|path|directory|does ?)*+(?:{_NOT_THERE}|no such|ENOENT)"
)
_NO_TOOL = re.compile(
    r"(?i)(?:unknown|no such|no|invalid|unsupported|unavailable|not a valid) (?:tool|function|call)"
    rf"|{_NOT_THERE}|not (?:available|registered|defined)"
)
_BAD_ARGUMENTS = re.compile(
    r"(?i)unexpected|unknown|unrecogni|required|missing|invalid|validation|not (?:permitted|allowed)|additional prop"
    r"|KeyError|input schema"
)
_WORDS_OF_ERRORS = ("no", "n't", "error", "unex", "invalid", "unsup", "unav", "unable", "required", "missing")
_PATH = re.compile(r"(?<![\w./~@-])[\w./~@-]{0,300}[\w-](?![\w/@-])")
_LIKE_A_FILE = re.compile(r"/.|\w\.[A-Za-z]\w{0,5}$")


def error_text(result: Result) -> str:
    """The part of a result that may name something missing. Empty for an ordinary result, at almost no cost."""
    size = sum(map(len, result.parts))
    if size > _LOOKED_AT and not result.is_error and not result.tool.is_shell:
        return ""
    text = result.parts[-1][-_LOOKED_AT:] if size > _LOOKED_AT else result.text
    lowered = text.lower()
    is_suspect = result.is_error or any(word in lowered for word in _WORDS_OF_ERRORS)
    return NOTICE.sub("", plain(text)) if is_suspect else ""


def missing_path(error: str, tool: Tool, arguments: Arguments) -> str:
    """The path that the error says is not there. A file's own text may say so too, and an edit may miss its text."""
    line = next((line for line in error.splitlines() if _NO_FILE.search(line) and not _NO_TEXT.search(line)), "")
    if not line:
        return ""
    if asked := asked_path(tool, arguments):
        is_about_it = basename(asked) in line or (len(error) < 400 and _SAYS_NO_MORE.match(line))
        return resolve(asked, tool.folder) if is_about_it else ""
    in_call, in_line = _PATH.findall(tool.subject), _PATH.findall(line)
    words = {basename(word): word for index, word in enumerate(in_call) if index or _LIKE_A_FILE.search(word)}
    named = [words[basename(path)] for path in in_line if basename(path) in words]
    # A program says which file it missed, and names it last.
    if tool.role != "read" and (last := [path for path in in_line if _LIKE_A_FILE.search(path)][-1:]):
        named = [words.get(basename(last[0]), last[0])]
    path = max(named, key=lambda path: bool(_LIKE_A_FILE.search(path)), default="")
    return resolve(path, folder_of(tool)) if path else ""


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
