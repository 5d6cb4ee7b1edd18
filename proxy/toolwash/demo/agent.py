"""The plainest agent there is: it runs what the model asks for, and sends back whatever came out."""

import json
import urllib.request

from ..apis.api import Message
from .project import TOOLS, Project


def post(url: str, request: Message) -> Message:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    sent = urllib.request.Request(url, json.dumps(request).encode(), {"content-type": "application/json"})
    with opener.open(sent, timeout=60) as response:
        return dict(json.load(response))


def work(base_url: str, project: Project, task: str) -> list[Message]:
    """Gives the conversation as the agent holds it."""
    messages: list[Message] = [{"role": "user", "content": task}]
    while True:
        reply = post(
            f"{base_url}/v1/messages", {"model": "scripted", "max_tokens": 1024, "tools": TOOLS, "messages": messages}
        )
        messages.append({"role": "assistant", "content": reply["content"]})
        answers = [
            {"type": "tool_result", "tool_use_id": call["id"], "content": project.run(call["name"], call["input"])}
            for call in reply["content"]
            if call["type"] == "tool_use"
        ]
        if not answers:
            return messages
        messages.append({"role": "user", "content": answers})
