import asyncio
import logging
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated

import typer

from toolwash_rules.faults import SetupError

from .terminal import ConfigOption, log_to_console

if TYPE_CHECKING:
    from ..server.proxy import Proxy

log = logging.getLogger("toolwash")


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")] = 8787,
    upstream: Annotated[
        str,
        typer.Option(metavar="URL", help="Where every request goes. Default: each API's vendor.", show_default=False),
    ] = "",
    config: ConfigOption = None,
) -> None:
    """Run the proxy. Point an agent's base URL at it."""
    import msgspec

    from ..config import check_url, load_settings
    from ..engine import Engine
    from ..home import load_key

    settings = load_settings(config)
    if upstream:
        check_url(upstream)
        settings = msgspec.structs.replace(settings, upstream=upstream, upstreams={})
    from ..server.console import Console
    from ..server.listener import bind, is_loopback, url_of
    from ..server.proxy import Proxy

    listening = bind(host, port)
    on_loopback = is_loopback(listening.getsockname()[0])
    if not on_loopback and not os.environ.get("TOOLWASH_KEY", "").strip():
        raise SetupError(
            "Listening beyond loopback needs TOOLWASH_KEY, so that every replica gives the same placeholders."
        )
    log_to_console()
    proxy = Proxy(Engine(settings, load_key()), [Console()], on_loopback)
    if not on_loopback and sys.version_info < (3, 12):
        log.warning("On Python 3.11, mitmproxy lacks later security fixes; beyond loopback, use Python 3.12 or newer.")
    log.info(
        "toolwash is listening on %s, and sends to %s.", url_of(listening), settings.upstream or "each API's vendor"
    )
    asyncio.run(_until_signal(listening, proxy))


async def _until_signal(listening: socket.socket, proxy: "Proxy") -> None:
    from .. import server

    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(8))
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    await server.serve(listening, proxy, stop)
