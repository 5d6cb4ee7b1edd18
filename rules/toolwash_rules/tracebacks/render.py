"""How a stack of any language is written back. No parser reads this form, so condensing twice changes nothing."""

import re

from .stack import Frame, Stack

_MOST_FRAMES = 3
_LONGEST_SOURCE = 200


def innermost_of_user(stack: Stack) -> list[str]:
    """For a program's crash: the innermost frames in the user's code, or the innermost of all if it has none."""
    own = [frame for frame in stack.frames if not frame.is_library] or stack.frames[-1:]
    chosen = list(dict.fromkeys(reversed(own)))[:_MOST_FRAMES]
    frames = chosen if stack.innermost_first else chosen[::-1]
    return [stack.prefix + line for frame in frames for line in _frame(frame)]


def place(stack: Stack) -> str:
    """For a tool's own crash: the innermost file's name and line. Its folder would only tell about the tool's host."""
    frame = stack.frames[-1]
    name = re.split(r"[/\\]", frame.path)[-1]
    return f"{name}:{frame.line}" if frame.line else name


def _frame(frame: Frame) -> list[str]:
    head = (
        f"-> {frame.path}"
        + (f":{frame.line}" if frame.line else "")
        + (f" in {frame.function}" if frame.function else "")
    )
    if frame.pointer and len(frame.source) <= _LONGEST_SOURCE:
        return [head, f"   {frame.source}", f"   {frame.pointer}"]
    source = frame.source
    if len(source) > _LONGEST_SOURCE:
        source = re.sub(r"\[REDACTED[^\]]*$|\[[A-Z]*$", "", source[:_LONGEST_SOURCE]) + "…"
    return [f"{head}: {source}" if source else head]
