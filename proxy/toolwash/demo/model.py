"""A scripted model on loopback. It knows only what reaches it, so it copies placeholders as a real one does."""

import contextlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


@contextlib.contextmanager
def serving(reply: Callable[[Message], Message]) -> Iterator[str]:
    """Answers each POST with JSON, on a free port of loopback. Gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.dumps(reply(json.loads(self.rfile.read(int(self.headers["content-length"]))))).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
