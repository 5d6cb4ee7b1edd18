"""One conversation in each API's own spelling, so that a test can run on all of them."""

import json
import re
from dataclasses import dataclass, field

import pytest


@dataclass
class Use:
    """A tool call, and its result if it has one."""

    name: str
    arguments: dict = field(default_factory=dict)
    result: str | None = None


def sse(data, name=None):
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return ((f"event: {name}\n" if name else "") + f"data: {text}\n\n").encode()


def events(stream):
    """The JSON of each event of a stream."""
    lines = (line[5:].strip() for line in re.split(rb"\r\n|\n|\r", stream) if line.startswith(b"data:"))
    return [json.loads(line) for line in lines if line != b"[DONE]"]


def _cut(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def _mixed(lists, interleaved):
    """The lists one after another, or a piece of each in turn."""
    keyed = [
        ((step, which) if interleaved else (which, step), item)
        for which, items in enumerate(lists)
        for step, item in enumerate(items)
    ]
    return [item for _, item in sorted(keyed, key=lambda entry: entry[0])]


def _dumps(arguments):
    return json.dumps(arguments, ensure_ascii=False)


def _schema(required):
    return {"type": "object", "properties": {name: {"type": "string"} for name in required}, "required": required}


class Anthropic:
    name, path, stream_path, history, has_flag = "anthropic", "/v1/messages", "/v1/messages", "messages", True

    def request(self, uses, prompt="Go.", tools=None):
        messages = [{"role": "user", "content": prompt}]
        for number, use in enumerate(uses):
            call = {"type": "tool_use", "id": f"toolu_{number}", "name": use.name, "input": use.arguments}
            answer = {"type": "tool_result", "tool_use_id": call["id"], "content": use.result}
            messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [answer]}]
        declared = [{"name": name, "input_schema": _schema(required)} for name, required in (tools or {}).items()]
        return {"model": "m", "max_tokens": 99, "messages": messages} | ({"tools": declared} if tools else {})

    def uses(self, request):
        calls, answers = request["messages"][1::2], request["messages"][2::2]
        pairs = ((call["content"][0], answer["content"][0]) for call, answer in zip(calls, answers, strict=True))
        return [Use(call["name"], call["input"], answer["content"]) for call, answer in pairs]

    def is_error(self, request):
        return request["messages"][-1]["content"][0].get("is_error", False)

    def reply(self, uses, text="Working."):
        calls = [
            {"type": "tool_use", "id": f"toolu_r{n}", "name": use.name, "input": use.arguments}
            for n, use in enumerate(uses)
        ]
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "stop_sequence": None,
            "content": [{"type": "text", "text": text}, *calls],
            "stop_reason": "tool_use" if uses else "end_turn",
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }

    def stream(self, uses, text="Working.", size=3, interleaved=False):
        reply, blocks = self.reply(uses, text), []
        for index, block in enumerate(reply["content"]):
            if index:
                empty, deltas = (
                    {"input": {}},
                    [
                        {"type": "input_json_delta", "partial_json": piece}
                        for piece in _cut(_dumps(block["input"]), size)
                    ],
                )
            else:
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": text}]
            blocks.append([
                {"type": "content_block_start", "index": index, "content_block": block | empty},
                *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
                {"type": "content_block_stop", "index": index},
            ])  # fmt: skip
        start = {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
        end = {
            "type": "message_delta",
            "delta": {"stop_reason": reply["stop_reason"], "stop_sequence": None},
            "usage": {"output_tokens": 5},
        }
        return [
            sse(data, data["type"])
            for data in [start, *blocks[0], *_mixed(blocks[1:], interleaved), end, {"type": "message_stop"}]
        ]

    def calls(self, reply):
        return [Use(block["name"], block["input"]) for block in reply["content"] if block["type"] == "tool_use"]

    def streamed_calls(self, stream):
        found = {}
        for data in events(stream):
            if data.get("content_block", {}).get("type") == "tool_use":
                found[data["index"]] = [data["content_block"]["name"], ""]
            elif "partial_json" in data.get("delta", {}):
                found[data["index"]][1] += data["delta"]["partial_json"]
        return [Use(name, json.loads(text)) for name, text in found.values()]

    def error_text(self, body):
        assert body["type"] == "error" and body["error"]["type"]
        return body["error"]["message"]


class Chat:
    name, path, stream_path, history, has_flag = (
        "chat",
        "/v1/chat/completions",
        "/v1/chat/completions",
        "messages",
        False,
    )

    def _call(self, id, use):
        return {"id": id, "type": "function", "function": {"name": use.name, "arguments": _dumps(use.arguments)}}

    def request(self, uses, prompt="Go.", tools=None):
        messages = [{"role": "user", "content": prompt}]
        for number, use in enumerate(uses):
            messages.append({"role": "assistant", "content": None, "tool_calls": [self._call(f"call_{number}", use)]})
            messages.append({"role": "tool", "tool_call_id": f"call_{number}", "content": use.result})
        declared = [
            {"type": "function", "function": {"name": name, "parameters": _schema(required)}}
            for name, required in (tools or {}).items()
        ]
        return {"model": "m", "messages": messages} | ({"tools": declared} if tools else {})

    def uses(self, request):
        pairs = zip(request["messages"][1::2], request["messages"][2::2], strict=True)
        functions = ((call["tool_calls"][0]["function"], answer["content"]) for call, answer in pairs)
        return [Use(function["name"], json.loads(function["arguments"]), result) for function, result in functions]

    def reply(self, uses, text="Working."):
        calls = [self._call(f"call_r{number}", use) for number, use in enumerate(uses)]
        message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if uses else "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        return {
            "id": "c1",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }

    def stream(self, uses, text="Working.", size=3, interleaved=False):
        reply = self.reply(uses, text)
        [choice], head = reply["choices"], {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
        fragments = [
            [
                call | {"index": index, "function": {"name": call["function"]["name"], "arguments": ""}},
                *(
                    {"index": index, "function": {"arguments": piece}}
                    for piece in _cut(call["function"]["arguments"], size)
                ),
            ]
            for index, call in enumerate(choice["message"].get("tool_calls", []))
        ]
        deltas = [
            {"role": "assistant", "content": text},
            *({"tool_calls": [one]} for one in _mixed(fragments, interleaved)),
        ]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        return [
            *(sse(head | {"choices": [one]}) for one in choices),
            sse(head | {"choices": [], "usage": reply["usage"]}),
            sse("[DONE]"),
        ]

    def calls(self, reply):
        functions = (call["function"] for call in reply["choices"][0]["message"].get("tool_calls") or [])
        return [Use(function["name"], json.loads(function["arguments"])) for function in functions]

    def streamed_calls(self, stream):
        found = {}
        for choice in (choice for data in events(stream) for choice in data["choices"]):
            for call in choice["delta"].get("tool_calls", []):
                found.setdefault(call["index"], [call["function"].get("name"), ""])[1] += call["function"]["arguments"]
        return [Use(name, json.loads(text)) for name, text in found.values()]

    def error_text(self, body):
        assert body["error"].keys() == {"message", "type", "param", "code"}
        return body["error"]["message"]


class Responses:
    name, path, stream_path, history, has_flag = "responses", "/v1/responses", "/v1/responses", "input", False
    error_text = Chat.error_text

    def _call(self, id, use):
        return {
            "type": "function_call",
            "id": f"fc_{id}",
            "call_id": id,
            "name": use.name,
            "arguments": _dumps(use.arguments),
        }

    def request(self, uses, prompt="Go.", tools=None):
        items = [{"role": "user", "content": prompt}]
        for number, use in enumerate(uses):
            items += [
                self._call(f"call_{number}", use),
                {"type": "function_call_output", "call_id": f"call_{number}", "output": use.result},
            ]
        declared = [
            {"type": "function", "name": name, "parameters": _schema(required)}
            for name, required in (tools or {}).items()
        ]
        return {"model": "m", "input": items} | ({"tools": declared} if tools else {})

    def uses(self, request):
        pairs = zip(request["input"][1::2], request["input"][2::2], strict=True)
        return [Use(call["name"], json.loads(call["arguments"]), answer["output"]) for call, answer in pairs]

    def reply(self, uses, text="Working.", id="resp_1"):
        part = {"type": "output_text", "text": text, "annotations": []}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
        output = [message, *(self._call(f"call_r{number}", use) for number, use in enumerate(uses))]
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        return {
            "id": id,
            "object": "response",
            "created_at": 1,
            "model": "m",
            "status": "completed",
            "output": output,
            "usage": usage,
        }

    def stream(self, uses, text="Working.", size=3, interleaved=False, id="resp_1"):
        reply, groups = self.reply(uses, text, id), []
        for index, item in enumerate(reply["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            if index:
                empty = {"arguments": ""}
                inside = [
                    ("function_call_arguments.delta", at | {"delta": piece}) for piece in _cut(item["arguments"], size)
                ]
                inside.append(
                    ("function_call_arguments.done", at | {"name": item["name"], "arguments": item["arguments"]})
                )
            else:
                empty, at, part = {"content": []}, at | {"content_index": 0}, item["content"][0]
                inside = [
                    ("content_part.added", at | {"part": part | {"text": ""}}),
                    ("output_text.delta", at | {"delta": text}),
                ]
                inside += [("output_text.done", at | {"text": text}), ("content_part.done", at | {"part": part})]
            added, done = {"output_index": index, "item": item | empty}, {"output_index": index, "item": item}
            groups.append([("output_item.added", added), *inside, ("output_item.done", done)])
        created = "created", {"response": reply | {"status": "in_progress", "output": [], "usage": None}}
        ordered = [created, *groups[0], *_mixed(groups[1:], interleaved), ("completed", {"response": reply})]
        return [
            sse({"type": f"response.{kind}", "sequence_number": number} | data, f"response.{kind}")
            for number, (kind, data) in enumerate(ordered)
        ]

    def calls(self, reply):
        return [
            Use(item["name"], json.loads(item["arguments"]))
            for item in reply["output"]
            if item["type"] == "function_call"
        ]

    def streamed_calls(self, stream):
        """Also checks that every event which repeats a call agrees with its deltas."""
        texts, everything = {}, events(stream)
        for data in everything:
            if data["type"] == "response.function_call_arguments.delta":
                texts[data["item_id"]] = texts.get(data["item_id"], "") + data["delta"]
            elif data["type"] == "response.function_call_arguments.done":
                assert data["arguments"] == texts[data["item_id"]]
            elif data["type"] == "response.output_item.done" and "arguments" in data["item"]:
                assert data["item"]["arguments"] == texts[data["item"]["id"]]
        final = everything[-1]["response"]
        assert {item["id"]: item["arguments"] for item in final["output"] if "arguments" in item} == texts
        return self.calls(final)


class Gemini:
    name, history, has_flag = "gemini", "contents", True
    path, stream_path = "/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent?alt=sse"

    def request(self, uses, prompt="Go.", tools=None):
        contents = [{"role": "user", "parts": [{"text": prompt}]}]
        for use in uses:
            contents.append({"role": "model", "parts": [{"functionCall": {"name": use.name, "args": use.arguments}}]})
            contents.append(
                {
                    "role": "user",
                    "parts": [{"functionResponse": {"name": use.name, "response": {"output": use.result}}}],
                }
            )
        declared = [{"name": name, "parameters": _schema(required)} for name, required in (tools or {}).items()]
        return {"contents": contents} | ({"tools": [{"functionDeclarations": declared}]} if tools else {})

    def uses(self, request):
        parts = [content["parts"][0] for content in request["contents"]]
        pairs = (
            (call["functionCall"], answer["functionResponse"]["response"])
            for call, answer in zip(parts[1::2], parts[2::2], strict=True)
        )
        return [
            Use(call["name"], call["args"], response.get("output", response.get("error"))) for call, response in pairs
        ]

    def is_error(self, request):
        return "error" in request["contents"][-1]["parts"][0]["functionResponse"]["response"]

    def _chunk(self, parts, is_last):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0} | (
            {"finishReason": "STOP"} if is_last else {}
        )
        return {
            "candidates": [candidate],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
        }

    def _parts(self, uses, text):
        return [{"text": text}, *({"functionCall": {"name": use.name, "args": use.arguments}} for use in uses)]

    def reply(self, uses, text="Working."):
        return self._chunk(self._parts(uses, text), True)

    def stream(self, uses, text="Working.", size=3, interleaved=False):
        parts = self._parts(uses, text)
        return [sse(self._chunk([part], part is parts[-1])).replace(b"\n", b"\r\n") for part in parts]

    def calls(self, reply):
        parts = reply["candidates"][0]["content"]["parts"]
        return [
            Use(part["functionCall"]["name"], part["functionCall"]["args"]) for part in parts if "functionCall" in part
        ]

    def streamed_calls(self, stream):
        return [use for data in events(stream) for use in self.calls(data)]

    def error_text(self, body):
        assert body["error"]["status"] and body["error"]["code"] >= 400
        return body["error"]["message"]


ANTHROPIC, CHAT, RESPONSES, GEMINI = WIRES = Anthropic(), Chat(), Responses(), Gemini()
every_wire = pytest.mark.parametrize("wire", WIRES, ids=lambda wire: wire.name)
