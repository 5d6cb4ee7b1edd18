"""opencode's database, whose `message` rows come before its `part` rows, and what `opencode export` prints."""

from ...apis import anthropic
from ...apis.wire import Json, inner, objects, text_at
from ..containers.record import Record
from .items import Message, Reader, time_of


class Opencode(Reader):
    name = "opencode transcript"

    def __init__(self) -> None:
        self._speakers: dict[str, tuple[str, str]] = {}

    def read(self, record: Record) -> list[Message] | None:
        table, row = record.value.get("table"), inner(record.value, "row")
        if table == "message" and "session_id" in row:
            self._speakers[text_at(row, "id")] = _speaker(inner(row, "data"))
            return []
        if table == "part" and "message_id" in row:
            speaker = self._speakers.get(text_at(row, "message_id"), ("assistant", ""))
            return _messages(inner(row, "data"), speaker, text_at(row, "session_id"), time_of(row.get("time_created")))
        if "info" not in record.value or "messages" not in record.value:
            return None
        return [
            found
            for message in objects(record.value["messages"])
            for part in objects(message.get("parts"))
            for found in _messages(
                part, _speaker(inner(message, "info")), "", time_of(inner(message, "info", "time").get("created"))
            )
        ]


def _speaker(message: dict[str, Json]) -> tuple[str, str]:
    return text_at(message, "role"), text_at(inner(message, "path"), "cwd")


def _messages(part: dict[str, Json], speaker: tuple[str, str], session: str, time: str) -> list[Message]:
    def message(role: str, block: dict[str, Json]) -> Message:
        return Message(anthropic.API, {"role": role, "content": [block]}, session, time, speaker[1])

    if part.get("type") == "text":
        return [message(speaker[0], part)]
    if part.get("type") != "tool":
        return []
    state, call_id = inner(part, "state"), text_at(part, "callID")
    call = message(
        "assistant", {"type": "tool_use", "id": call_id, "name": part.get("tool"), "input": state.get("input")}
    )
    key = "error" if state.get("status") == "error" else "output"
    if key not in state:
        return [call]
    block = {"type": "tool_result", "tool_use_id": call_id, "content": state[key], "is_error": key == "error"}
    result, status = message("user", block), inner(state, "metadata").get("exit")
    result.exit_status = status if isinstance(status, int) else None
    result.keep = lambda: state.update({key: block["content"]})
    return [call, result]
