"""Which requests have their replies gated."""

import re
from dataclasses import dataclass

from ..apis.api import Api
from ..apis.wire import objects
from ..config import Gate
from ..conversation import Cleaner
from ..conversation.history import History
from . import SHAPES
from .request import Request
from .task import LOOKING, Task, current

_NO_REPLY = re.compile(r"(?:count[_-]?tokens|computeTokens|input_tokens|/compact|/items|/cachedContents)\b", re.I)
_BATCH = re.compile(r"/batches\b|:batch")
_NAMELESS_TOOLS = ("shell", "local_shell", "apply_patch", "computer", "computer_use_preview")


@dataclass(frozen=True, slots=True, repr=False)
class Plan:
    request: Request
    task: Task


def plan(gate: Gate, api: Api, path: str, body: bytes, history: History, cleaner: Cleaner) -> Plan | str | None:
    """None if no checks are due. A text says why they are due but cannot be enforced."""
    roles = cleaner.roles
    task, shape = current(history, roles), SHAPES.get(api.name)
    if _NO_REPLY.search(path) or not (gate.always or task.is_first or task.has_acted or task.rounds):
        return None
    can_act = any(roles.role(name) not in LOOKING for name in history.declared)
    if shape is None or _BATCH.search(path):
        what = "batches" if shape else f"the {api.name} API"
        return f"the gate does not cover {what}" if can_act or task.has_acted else None
    request = Request(body, api, shape, cleaner.rulebook.key)
    # Gemini's cached content may hold the tools.
    can_act = (
        can_act
        or any(tool.get("type") in _NAMELESS_TOOLS for tool in objects(request.field("tools")))
        or bool(request.field("cachedContent"))
    )
    if not can_act or shape.forbids_calls(request.field):
        return None
    return shape.obstacle(request.field) or Plan(request, task)
