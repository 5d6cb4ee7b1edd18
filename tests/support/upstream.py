"""A model API on loopback that records what reaches it and answers as a test tells it to."""

import contextlib
import json
import select
import socket
import struct
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RESET = object()
"""Among a reply's chunks: break the connection here."""


@dataclass
class Received:
    method: str
    path: str
    headers: Message
    body: bytes
    closed: threading.Event = field(default_factory=threading.Event)
    """Set if the proxy hangs up while the reply waits."""

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is bytes or JSON. `chunks` streams: bytes are sent, and a threading.Event is waited for."""

    body: object = b"{}"
    chunks: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    before: threading.Event | None = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        received = Received(
            self.command, self.path, self.headers, self.rfile.read(int(self.headers.get("content-length", 0)))
        )
        self.server.owner.requests.append(received)
        reply = self.server.owner.next_reply(received)
        if reply.before and not self._wait(reply.before, received):
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        if reply.chunks is None:
            headers = {"content-type": "application/json", "content-length": str(len(body))}
        else:
            headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if reply.chunks is not None:
            self._stream(reply.chunks, received)
        elif self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = _answer

    def _stream(self, chunks, received):
        for chunk in chunks:
            if chunk is RESET:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.close_connection = True
                return
            if isinstance(chunk, threading.Event):
                if not self._wait(chunk, received):
                    return
            elif chunk:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def _wait(self, event, received):
        while not event.wait(0.01):
            if self.server.owner.is_over or select.select([self.connection], [], [], 0)[0]:
                received.closed.set()
                self.close_connection = True
                return False
        return True

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        """Tests hang up on purpose."""


class Upstream(contextlib.AbstractContextManager):
    """Give it `replies` in order, or set `answer` to a function of the request."""

    def __init__(self, tls=None):
        self.requests, self.replies, self.answer, self.is_over = [], [], lambda request: Reply(), False
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"https://localhost:{self.port}" if tls else f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def next_reply(self, request):
        return self.replies.pop(0) if self.replies else self.answer(request)

    @property
    def last(self):
        return self.requests[-1]

    def __exit__(self, *_):
        self.is_over = True
        self._server.shutdown()
        self._server.server_close()
