"""CPython's tracebacks: chained, grouped, of syntax errors, and cut off at either end."""

import re
from dataclasses import replace

from ..lines import prefix_like
from .stack import Frame, Language, Lines, Stack

_FRAME = re.compile(r'File "(?P<path>[^"\n]{1,1000})", line (?P<line>\d{1,9})(?:,? in (?P<function>.{1,200}))?$')
_HEADING = re.compile(r"(?:\+ )?(?:Exception Group )?(?:Traceback|Stack) \(most recent call (?:last|first)\):$")
_EXCEPTION = re.compile(r"[\w.<>]*?[A-Z]\w*(?::(?: |$)|$)|[\w.]+\.\w+(?::(?: |$)|$)")
_NAMED_ERROR = re.compile(r"[\w.<>]*(?:Error|Exception|Exit|Interrupt|Group)\b")
_CARETS = re.compile(r"[ ~^]*\^[ ~^]*")
_ELIDED = re.compile(
    r"\[Previous line repeated \d+ more times?\]|\.\.\.<\d+ lines>\.\.\.|File \"[^\"]*(?:\",? ?l?i?n?e?)?$"
)
_LIBRARY = re.compile(
    r"(?i)[/\\](?:site|dist)-packages[/\\]|[/\\]lib(?:64)?[/\\]python\d|python\d*[/\\]lib[/\\]|^<frozen |\.pyx$"
)
_RULED = re.compile(r"^[ |]*\+[-+]{8,}(?: (?:\d+|\.\.\.) -+)?\r?\n?|^[ |]*\r?\n", re.MULTILINE)
_LINKS = {
    "The above exception was the direct cause of the following exception:": "which caused:",
    "During handling of the above exception, another exception occurred:": "and while that was handled:",
}


def _parse(lines: Lines) -> Stack | None:
    opening = _FRAME.search(lines[0])
    if not opening:
        return None
    prefix, column = lines[0][: opening.start()], opening.start()
    margin = prefix_like(prefix)
    frames: list[Frame] = []
    number, under_frame = 0, 0
    while line := lines[number]:
        skipped = margin.match(line)
        content = line[skipped.end() if skipped else 0 :].lstrip()
        is_deeper = bool(skipped) and len(line) - len(content) > column
        if frame := _FRAME.match(content):
            frames.append(
                Frame(
                    frame["path"],
                    int(frame["line"]),
                    frame["function"] or "",
                    is_library=bool(_LIBRARY.search(frame["path"])),
                )
            )
            under_frame = number
        elif not frames:
            return None
        elif _CARETS.fullmatch(content):
            if not frames[-1].function and number == under_frame + 2:
                indent = len(lines[number - 1]) - len(frames[-1].source)
                frames[-1] = replace(frames[-1], pointer=" " * max(0, len(line) - len(content) - indent) + content)
        elif number == under_frame + 1 and (is_deeper or _is_flush_source(content, lines[number + 1])):
            frames[-1] = replace(frames[-1], source=content)
        elif not is_deeper and not _ELIDED.match(content):
            break
        number += 1
    heading = _HEADING.search(lines[-1])
    named = (_EXCEPTION if heading or len(frames) > 1 else _NAMED_ERROR).match(content) if line else None
    if not heading and not named and len(frames) < 2:
        return None
    innermost_first = lines[-1].endswith("(most recent call first):")
    lead = lines[-1][: heading.start()] if heading else ""
    return Stack(
        first=-1 if heading else 0,
        last=number - 1,
        frames=tuple(frames[::-1] if innermost_first else frames),
        message=number if named else None,
        prefix=prefix,
        lead="" if margin.fullmatch(lead.rstrip()) or not lead.strip(" |") else lead.rstrip(),
        innermost_first=innermost_first,
    )


def _is_flush_source(content: str, following: str) -> bool:
    """Some logs strip indentation. A frame or an error's name then comes after the source line."""
    return not _EXCEPTION.match(content) and bool(_FRAME.search(following) or _NAMED_ERROR.search(following))


def _tidy(text: str) -> str:
    for link, short in _LINKS.items():
        text = text.replace(link, short)
    return re.sub(r"(?m)^  ( *)\| ", r"\1", _RULED.sub("", text))


PYTHON = Language("python", r"File (?:\x1b\[[0-9;]*m)?\"[^\"\n]+\"(?:\x1b\[[0-9;]*m)?, line ", _parse, _tidy)
