"""The proxy. Only this package imports mitmproxy."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Iterator, Sequence
from functools import partial

from ..engine import Engine
from . import routes
from .forward import Forward
from .listener import Listener, bind, url_of
from .proxy import Proxy
from .reports import Observer


async def serve(listening: socket.socket, proxy: Proxy, stop: asyncio.Event) -> None:
    """Serve until `stop` is set."""
    listener = Listener(partial(routes.serve, proxy))
    server = await listener.start(listening)
    await stop.wait()
    server.close()
    await listener.close()


@contextlib.contextmanager
def private_proxy(engine: Engine, observers: Sequence[Observer] = (), forward: Forward | None = None) -> Iterator[str]:
    """A proxy on a free port of loopback, in a thread of its own. Gives its URL."""
    proxy = Proxy(engine, observers, on_loopback=True, forward=forward)
    listening, stop, loop = bind("127.0.0.1", 0), asyncio.Event(), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_until_complete, args=[serve(listening, proxy, stop)], daemon=True)
    thread.start()
    try:
        yield url_of(listening)
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()
