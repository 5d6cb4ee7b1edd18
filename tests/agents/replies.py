"""A move as each API's reply: the whole one, and its stream's events."""

import json

from .moves import Say


def _pieces(text):
    return [text[start : start + 12] for start in range(0, len(text), 12)]


def anthropic(body, number, move):
    if isinstance(move, Say):
        block, blank, stop = {"type": "text", "text": move.text}, {"text": ""}, "end_turn"
        deltas = [{"type": "text_delta", "text": move.text}]
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": move.name, "input": move.arguments}
        blank, stop = {"input": {}}, "tool_use"
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(json.dumps(move.arguments))]
    ending, usage = {"stop_reason": stop, "stop_sequence": None}, {"input_tokens": 100, "output_tokens": 10}
    start = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    return start | ending | {"content": [block]}, [
        {"type": "message_start", "message": start | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": block | blank},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(body, number, move):
    item = {"id": f"item_{number}", "status": "completed"}
    if isinstance(move, Say):
        key, event, text, blank = "text", "output_text", move.text, {"content": []}
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
    else:
        is_text = isinstance(move.arguments, str)
        kind, key = ("custom_tool_call", "input") if is_text else ("function_call", "arguments")
        event, text, blank = f"{kind}_{key}", move.arguments if is_text else json.dumps(move.arguments), {key: ""}
        item |= {"type": kind, "call_id": f"call_{number}", "name": move.name, key: text}
        if "." in move.name:
            item["namespace"], item["name"] = move.name.split(".")
    place = {"output_index": 0, "item_id": item["id"], "content_index": 0}
    middle = [
        {"type": "response.output_item.added", "output_index": 0, "item": item | blank | {"status": "in_progress"}},
        *({"type": f"response.{event}.delta", **place, "delta": piece} for piece in _pieces(text)),
        {"type": f"response.{event}.done", **place, key: text},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
    ]
    is_warm_up = body.get("generate") is False
    whole = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1_700_000_000,
        "model": body.get("model"),
        "status": "completed",
        "output": [] if is_warm_up else [item],
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    }
    events = [
        {"type": "response.created", "response": whole | {"output": [], "status": "in_progress"}},
        *([] if is_warm_up else middle),
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": index} for index, event in enumerate(events)]


def chat(body, number, move):
    if isinstance(move, Say):
        message, stop = {"role": "assistant", "content": move.text}, "stop"
    else:
        function = {"name": move.name, "arguments": json.dumps(move.arguments)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message, stop = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    head = {"id": f"chatcmpl-{number}", "created": 1_700_000_000, "model": body["model"]}
    chunks = [
        head | {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
        for delta, reason in ((message, None), ({}, stop))
    ]
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return head | {"object": "chat.completion", "choices": [choice]}, [*chunks, "[DONE]"]


def _example(schema):
    """Gemini CLI asks for JSON of a given shape to pick a model."""
    kind = str(schema.get("type", "")).lower()
    if kind == "object":
        return {name: _example(inner) for name, inner in schema.get("properties", {}).items()}
    return schema["enum"][0] if "enum" in schema else {"integer": 1, "number": 1, "boolean": False}.get(kind, "text")


def gemini(body, number, move):
    options = body.get("request", body).get("generationConfig", {})
    if schema := options.get("responseJsonSchema") or options.get("responseSchema"):
        part = {"text": json.dumps(_example(schema))}
    elif isinstance(move, Say):
        part = {"text": move.text}
    else:
        part = {"functionCall": {"name": move.name, "args": move.arguments}, "thoughtSignature": "c2lnbg=="}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }
    whole = {"response": whole} if "request" in body else whole
    return whole, [whole]


BY_PATH_END = {"/messages": anthropic, "/responses": responses, "/chat/completions": chat, "enerateContent": gemini}
