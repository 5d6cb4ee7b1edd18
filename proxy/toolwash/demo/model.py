"""A scripted model on loopback. It knows only what reaches it, so it copies placeholders as a real one does."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..apis.api import Message


@dataclass(frozen=True)
class Move:
    title: str
    tool: str
    arguments: Callable[[str], dict[str, str]]
    """From the env file as the model saw it."""


def _line(env: str, name: str) -> str:
    return next(line for line in env.splitlines() if line.startswith(name))


def _whole(env: str) -> str:
    return "# Settings of the shop\n" + re.sub(r"\[toolwash: .*", "", env).replace("db.internal", "db2.internal")


MOVES = (
    Move("A file of secrets", "read_file", lambda env: {"path": ".env"}),
    Move("A tool crashes", "lookup_order", lambda env: {"order": "A-1042"}),
    Move("A long test run fails in the middle", "bash", lambda env: {"command": "python run_tests.py"}),
    Move("A tool swallows its error", "restart_service", lambda env: {"name": "shop"}),
    Move(
        "An edit of a line that holds a secret",
        "edit_file",
        lambda env: {"path": ".env", "old": (old := _line(env, "DATABASE_URL")), "new": old.replace("db.", "db2.")},
    ),
    Move("The whole file is written again", "write_file", lambda env: {"path": ".env", "content": _whole(env)}),
    Move(
        "A secret is aimed at another file",
        "write_file",
        lambda env: {"path": "NOTES.md", "content": f"Deploy with {_line(env, 'GITHUB_TOKEN')}\n"},
    ),
)


def results(messages: Sequence[Message]) -> list[Message]:
    blocks = (block for message in messages if isinstance(message["content"], list) for block in message["content"])
    return [block for block in blocks if block["type"] == "tool_result"]


@dataclass
class Model:
    requests: list[Message] = field(default_factory=list)

    def reply(self, request: Message) -> Message:
        self.requests.append(request)
        seen = results(request["messages"])
        block: Message = {"type": "text", "text": "Done."}
        if len(seen) < len(MOVES):
            move = MOVES[len(seen)]
            arguments = move.arguments(seen[0]["content"] if seen else "")
            block = {"type": "tool_use", "id": f"toolu_{len(seen)}", "name": move.tool, "input": arguments}
        reason = "tool_use" if block["type"] == "tool_use" else "end_turn"
        return {"type": "message", "role": "assistant", "content": [block], "stop_reason": reason}
