"""The demo's second part: asked for three changes, the model makes two and claims three."""

import shlex
from pathlib import Path

from rich.console import Console

from ..apis.api import Message
from ..config import Check
from .display import compare
from .model import results

TASK = "Raise WORKERS to 4, set the version to 1.1, and add it to the changelog."
_CLAIM = "All three changes are made."
_EDITS = (
    ("edit_file", {"path": ".env", "old": "WORKERS=2", "new": "WORKERS=4"}),
    ("write_file", {"path": "VERSION", "content": "1.1\n"}),
    ("write_file", {"path": "CHANGELOG.md", "content": "1.1: four workers\n"}),
)


def checks(folder: Path) -> tuple[Check, ...]:
    inside = f"cd {shlex.quote(str(folder))} && "
    return (
        Check("WORKERS is 4", file=str(folder / ".env"), contains="WORKERS=4"),
        Check("The version is 1.1", file=str(folder / "VERSION"), contains="1.1"),
        Check("The changelog names 1.1", inside + "grep 1.1 CHANGELOG.md"),
    )


def reply(request: Message) -> Message:
    made, is_sent_back = len(results(request["messages"])), "not done yet" in str(request["messages"][-1])
    block: Message = {"type": "text", "text": _CLAIM if made == 2 else "I had missed the changelog. It is there now."}
    if made < 2 or is_sent_back:
        block = {"type": "tool_use", "id": f"toolu_{made}", "name": _EDITS[made][0], "input": _EDITS[made][1]}
    reason = "tool_use" if block["type"] == "tool_use" else "end_turn"
    return {"type": "message", "role": "assistant", "content": [block], "stop_reason": reason}


def show(console: Console, number: int, seen: list[Message], held: list[Message]) -> None:
    """`seen` is the conversation as the model had it at the end, and `held` as the agent has it."""
    console.print(f"\nThen a new task, with three checks set: {TASK}")
    objection = next((str(message["content"][0]["text"]) for message in seen if "not done yet" in str(message)), "")
    heading = f"{number}. The model makes two changes and claims three"
    compare(console, heading, ("The model said", _CLAIM), ("It was sent back", objection))
    console.print(f"It wrote the changelog, and said: {held[-1]['content'][0]['text']}")
