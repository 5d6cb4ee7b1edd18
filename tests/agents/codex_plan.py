"""codex_plan.py PROMPT: one turn of Codex in plan mode, which `codex exec` lacks, through its app server."""

import json
import os
import subprocess
import sys


def main():
    url = json.dumps(os.environ["OPENAI_BASE_URL"])
    words = ["codex", "-c", f"model_providers.shop.base_url={url}", "app-server"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        messages = map(json.loads, server.stdout)

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            answer = next(message for message in messages if message.get("id") == method)
            assert "result" in answer, answer
            return answer["result"]

        ask("initialize", clientInfo={"name": "tests", "version": "1"}, capabilities={"experimentalApi": True})
        started = ask("thread/start")
        for mode in os.environ["MODES"].split():
            ask(
                "turn/start",
                threadId=started["thread"]["id"],
                input=[{"type": "text", "text": sys.argv[1]}],
                collaborationMode={"mode": mode, "settings": {"model": started["model"]}},
            )
            next(message for message in messages if message.get("method") == "turn/completed")
        server.terminate()


if __name__ == "__main__":
    main()
