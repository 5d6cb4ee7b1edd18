"""Whether a shell command only prints files, and which."""

import re
import shlex
from dataclasses import dataclass

from .paths import resolve

_PRINTERS = frozenset(["cat", "nl", "head", "tail", "sed", "bat", "less", "more", "tac", "jq", "yq", "Get-Content"])
_SEARCHERS = frozenset(["rg", "grep", "egrep", "fgrep", "ag", "diff"])
_FILTERS = _PRINTERS | _SEARCHERS | {"sort", "uniq", "cut", "tr", "wc", "column", "fold", "awk", "base64"}
_NEUTRAL = frozenset(["echo", "printf", "true", "pwd"])
# Options whose value is the next word.
_TAKES_VALUE = re.compile(r"-[ABCefgmtT]|--(?:glob|type|regexp|include|exclude|context|max-count|lines|bytes)")
_HARMLESS_REDIRECT = re.compile(r"(?<!\S)(?:\d?>&\d|(?:\d|&)?> ?/dev/null)")
_RUNS_MORE = re.compile(r"\$\(|`|[<>]\(")
_MAY_PRINT = re.compile(rf"\b(?:{'|'.join(sorted(_PRINTERS | _SEARCHERS))}|git|gh|toolwash)\b")
_LONGEST = 4000


@dataclass(frozen=True, slots=True)
class Reading:
    paths: tuple[str, ...]
    folder: str
    searches: bool


def unwrapped(command: object) -> str:
    """The script that a command runs: `["bash", "-lc", script]` gives the script."""
    if isinstance(command, list):
        words = [str(word) for word in command]
        is_shell = len(words) == 3 and re.search(r"sh$", words[0]) and re.fullmatch(r"-\w*c", words[1])
        return words[2] if is_shell else shlex.join(words)
    return command if isinstance(command, str) else ""


def reading(command: str, folder: str = "") -> Reading | None:
    """What the command prints, if every pipeline in it starts by printing content and nothing is written."""
    pipelines = _pipelines(command) if _MAY_PRINT.search(command) else None
    if pipelines is None:
        return None
    paths: list[str] = []
    searches = prints = False
    for first, *rest in pipelines:
        if first[0] == "cd" and len(first) == 2 and not rest:
            folder = resolve(first[1], folder)
        elif first[0] not in _NEUTRAL or rest or "$" in "".join(first):
            found = _printed(first)
            if found is None or not all(words[0] in _FILTERS and not _writes(words) for words in rest):
                return None
            prints = True
            searches |= first[0] not in _PRINTERS
            paths += [resolve(path, folder) for path in found]
    return Reading(tuple(dict.fromkeys(paths)), folder, searches) if prints else None


def _pipelines(command: str) -> list[list[list[str]]] | None:
    if len(command) > _LONGEST or _RUNS_MORE.search(re.sub(r"'[^']*'", "", command)):
        return None
    lexer = shlex.shlex(
        _HARMLESS_REDIRECT.sub("", command.replace("\\\n", " ")), posix=True, punctuation_chars="();<>|&\n"
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    pipelines: list[list[list[str]]] = [[[]]]
    try:
        for word in lexer:
            if word.strip("\n") in ("&&", "||", ";", "") and word:
                pipelines.append([[]])
            elif word.strip("\n") == "|":
                pipelines[-1].append([])
            elif re.fullmatch(r"[();<>|&\n]+", word):
                return None
            else:
                pipelines[-1][-1].append(word if pipelines[-1][-1] else word.rpartition("/")[2])
    except ValueError:
        return None
    pipelines = [pipeline for pipeline in pipelines if pipeline != [[]]]
    return pipelines if all(map(all, pipelines)) else None


def _writes(words: list[str]) -> bool:
    if words[0] in ("sed", "yq", "awk", "sort"):
        return any(re.match(r"-[a-zA-Z]*[io]|--in-?place|--output", word) or ">" in word for word in words[1:])
    return any(word.startswith("--output=") for word in words)


def _printed(words: list[str]) -> list[str] | None:
    """The paths that the command prints from, or None if it does something else."""
    name = words[0]
    if _writes(words):
        return None
    if name == "git":
        folder, rest = (words[2], words[3:]) if words[1:2] == ["-C"] and len(words) > 2 else (".", words[1:])
        verb = next((word for word in rest if not word.startswith("-")), "")
        return [folder] if verb in ("diff", "show", "grep", "blame") else None
    if name == "gh":
        return [] if {"view", "diff"} & set(words[1:3]) else None
    if name == "toolwash":
        return [] if words[1:2] == ["show"] else None
    if name not in _PRINTERS | _SEARCHERS:
        return None
    operands, skip = [], False
    for word in words[1:]:
        if not skip and not word.startswith("-"):
            operands.append(word)
        counts = word in ("-n", "-c") and name in ("head", "tail")
        skip = not skip and (counts or (name not in ("cat", "nl", "tail") and bool(_TAKES_VALUE.fullmatch(word))))
    has_script = name in ("sed", "jq", "yq") or name in _SEARCHERS - {"diff"}
    operands = operands[1:] if has_script and "-e" not in words else operands
    return operands or (["."] if name in _SEARCHERS else [])
