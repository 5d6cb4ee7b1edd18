"""Sends a made-up secret through a private proxy to a mock of our own, and back in an edit."""

import json
import secrets
import tempfile
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import msgspec

from toolwash_rules.key import Key
from toolwash_rules.notices import PLACEHOLDER
from toolwash_rules.secrets.pack import spell

from ..config import Settings
from ..engine import Engine
from ..server import private_proxy


def _reply(name: str, **arguments: str) -> dict[str, object]:
    return {"role": "assistant", "content": [{"type": "tool_use", "id": name, "name": name, "input": arguments}]}


def what_fails(settings: Settings, key: Key) -> str:
    """Empty if the secret was hidden from the mock, and put back into the mock's edit of its file."""
    token, received = spell("ghp_{a36}", secrets.randbits(32)), list[str]()
    result = {"type": "tool_result", "tool_use_id": "Read", "content": f"GITHUB_TOKEN={token}\n"}
    request = {"model": "mock", "messages": [_reply("Read", file_path=".env"), {"role": "user", "content": [result]}]}

    class Mock(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            received.append(self.rfile.read(int(self.headers["content-length"])).decode())
            mark = "".join(PLACEHOLDER.findall(received[-1])[:1])
            body = json.dumps({"type": "message", **_reply("Edit", file_path=".env", old_string=mark, new_string="")})
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with tempfile.TemporaryDirectory() as folder, HTTPServer(("127.0.0.1", 0), Mock) as mock:
        upstream = f"http://127.0.0.1:{mock.server_port}"
        engine = Engine(msgspec.structs.replace(settings, upstream=upstream, upstreams={}), key, Path(folder))
        threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
        try:
            with private_proxy(engine) as url:
                answer = _post(f"{url}/v1/messages", request)
        except urllib.error.HTTPError as error:
            return f"The proxy refused a small request with status {error.code}; check [limits] in the settings."
        finally:
            mock.shutdown()
            engine.journal.close()
    if token in "".join(received):
        return "A made-up GitHub token reached the mock; check `allow_patterns` under [secrets] in the settings."
    return "" if token in answer else "A hidden secret was not put back into an edit; check [roles] in the settings."


def _post(url: str, request: object) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    sent = urllib.request.Request(url, json.dumps(request).encode(), {"content-type": "application/json"})
    with opener.open(sent, timeout=60) as response:
        return str(response.read().decode())
