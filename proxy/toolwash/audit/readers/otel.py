"""OpenTelemetry GenAI spans and events, in OTLP's JSON or as an SDK's console exporter prints them."""

import json
import re
from collections.abc import Iterator

from ...apis.wire import Json, inner, objects, text_at
from ..bodies import Body
from ..containers.record import Record, Unreadable, parsed
from .items import Exchange, Reader, time_of

_NESTING = ("resourceSpans", "scopeSpans", "spans", "resourceLogs", "scopeLogs", "logRecords", "events")
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d+)\.(?:tool_calls\.(\d+)\.)?(\w+)")


class Otel(Reader):
    """Spans are turned into Chat Completions requests."""

    name = "OpenTelemetry"

    def __init__(self) -> None:
        self._executed: dict[object, Exchange] = {}
        self._sent: set[object] = set()

    def read(self, record: Record) -> list[Exchange] | None:
        value = record.value
        if not value.keys() & {"resourceSpans", "resourceLogs"} and not (
            "attributes" in value and value.keys() & {"context", "traceId", "trace_id", "spanId", "span_id", "name"}
        ):
            return None
        found = []
        for span in _spans(value):
            attributes = span["attributes"]
            attributes = attributes if isinstance(attributes, dict) else _plain({"kvlistValue": {"values": attributes}})
            time = time_of(text_at(span, "startTimeUnixNano", "timeUnixNano", "start_time", "timestamp"))
            try:
                asked, replied = (
                    _messages(attributes, *names) for names in (("input", "prompt"), ("output", "completion"))
                )
            except Unreadable as error:
                record.damage = str(error)
                continue
            if asked or replied:
                found.append(_exchange(asked, replied, time))
                for message in asked:
                    self._sent.add(message.get("tool_call_id"))
                    self._executed.pop(message.get("tool_call_id"), None)
            elif "gen_ai.tool.call.result" in attributes:
                self._note_execution(attributes, time, record.line)
        return found

    def finish(self) -> list[Exchange]:
        """The results that only the tool's own span shows."""
        return list(self._executed.values())

    def _note_execution(self, attributes: dict[str, Json], time: str, line: int) -> None:
        call_id = text_at(attributes, "gen_ai.tool.call.id") or f"span-{len(self._executed)}"
        if call_id not in self._sent:
            call = _call(call_id, attributes.get("gen_ai.tool.name"), attributes.get("gen_ai.tool.call.arguments"))
            result = {"role": "tool", "tool_call_id": call_id, "content": attributes["gen_ai.tool.call.result"]}
            self._executed[call_id] = _exchange([{"role": "assistant", "tool_calls": [call]}, result], [], time)
            self._executed[call_id].line = line


def _exchange(asked: list[Json], replied: list[Json], time: str) -> Exchange:
    reply = {"choices": [{"message": {**message, "role": "assistant"}} for message in replied[:1]]}
    return Exchange("/chat/completions", Body([{"messages": asked}], 0), Body([reply], 0), time=time)


def _spans(value: dict[str, Json]) -> Iterator[dict[str, Json]]:
    if value.get("attributes"):
        yield value
    for key in _NESTING:
        for item in objects(value.get(key)):
            yield from _spans(item)


def _plain(value: dict[str, Json]) -> Json:
    """OTLP's AnyValue as ordinary JSON."""
    if "kvlistValue" in value:
        pairs = objects(inner(value, "kvlistValue").get("values"))
        return {text_at(pair, "key"): _plain(inner(pair, "value")) for pair in pairs}
    if "arrayValue" in value:
        return list(map(_plain, objects(inner(value, "arrayValue").get("values"))))
    return next(iter(value.values()), None)


def _call(call_id: Json, name: Json, arguments: Json) -> dict[str, Json]:
    spelled = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return {"id": call_id, "function": {"name": name, "arguments": spelled}}


def _messages(attributes: dict[str, Json], name: str, older_name: str) -> list[dict[str, Json]]:
    given = attributes.get(f"gen_ai.{name}.messages")
    if given and isinstance(given, str) and (given := parsed(given)) is None:
        raise Unreadable(f"gen_ai.{name}.messages is not valid JSON; a limit on attributes' length may have cut it")
    return [found for message in objects(given) for found in _from_parts(message)] or _numbered(attributes, older_name)


def _from_parts(message: dict[str, Json]) -> Iterator[dict[str, Json]]:
    if "parts" not in message:
        yield message
    texts, calls = [], []
    for part in objects(message.get("parts")):
        if part.get("type") == "text":
            texts.append(text_at(part, "content"))
        elif part.get("type") == "tool_call":
            calls.append(_call(part.get("id"), part.get("name"), part.get("arguments")))
        elif part.get("type") == "tool_call_response":
            content = part.get("response", part.get("result"))
            yield {"role": "tool", "tool_call_id": text_at(part, "id"), "name": part.get("name"), "content": content}
    if texts or calls:
        yield {"role": message.get("role"), "content": "\n".join(texts) or None, "tool_calls": calls}


def _numbered(attributes: dict[str, Json], name: str) -> list[dict[str, Json]]:
    """The older form, with an attribute for each field: `gen_ai.prompt.2.content`."""
    messages: dict[int, dict[str, Json]] = {}
    for key, value in attributes.items():
        if (found := _NUMBERED.fullmatch(key)) and found[1] == name:
            message = messages.setdefault(int(found[2]), {"tool_calls": {}})
            (message["tool_calls"].setdefault(found[3], {}) if found[3] else message)[found[4]] = value
    for message in messages.values():
        calls = inner(message, "tool_calls").values()
        message["tool_calls"] = [_call(call.get("id"), call.get("name"), call.get("arguments")) for call in calls]
    return [messages[number] for number in sorted(messages)]
