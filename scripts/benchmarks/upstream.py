"""A model that costs next to nothing, in a process of its own: `python -m benchmarks.upstream PORT`.

It streams if the request's head has `x-events: COUNT,SECONDS`.
"""

import asyncio
import contextlib
import json
import re
import sys

_MESSAGE = {
    "id": "m",
    "type": "message",
    "role": "assistant",
    "model": "m",
    "usage": {"input_tokens": 1, "output_tokens": 1},
}
_WHOLE = json.dumps(_MESSAGE | {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}).encode()


def _chunk(kind: str, **fields: object) -> bytes:
    event = f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(event), event)


_OPENING = (
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
    + _chunk("message_start", message=_MESSAGE | {"content": []})
    + _chunk("content_block_start", index=0, content_block={"type": "text", "text": ""})
)
_TOKEN = _chunk("content_block_delta", index=0, delta={"type": "text_delta", "text": "A few words. "})
_CLOSING = _chunk("content_block_stop", index=0) + _chunk("message_stop") + b"0\r\n\r\n"


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while head := (await reader.readuntil(b"\r\n\r\n")).lower():
            if length := re.search(rb"content-length: (\d+)", head):
                await reader.readexactly(int(length[1]))
            if not (events := re.search(rb"x-events: (\d+),([\d.]+)", head)):
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
                    % (len(_WHOLE), _WHOLE)
                )
                continue
            writer.write(_OPENING)
            for _ in range(int(events[1])):
                writer.write(_TOKEN)
                await asyncio.sleep(float(events[2]))
            writer.write(_CLOSING)


async def _main(port: int) -> None:
    await (await asyncio.start_server(_serve, "127.0.0.1", port, backlog=2048, limit=2**22)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1])))
