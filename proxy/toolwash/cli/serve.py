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

from .terminal import CheckOption, ConfigOption, log_to_console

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
    check: CheckOption = None,
    forward: Annotated[bool, typer.Option("--forward", help="Also serve as HTTPS_PROXY, on loopback.")] = False,
    config: ConfigOption = None,
) -> None:
    """Run the proxy. Point an agent's base URL at it."""
    from ..config import load_settings, with_options
    from ..engine import Engine
    from ..home import home, load_key

    settings = with_options(load_settings(config), upstream, check or ())
    from ..server.console import Console
    from ..server.forward import Forward
    from ..server.listener import bind, is_loopback, url_of
    from ..server.proxy import Proxy

    listening = bind(host, port)
    on_loopback = is_loopback(listening.getsockname()[0])
    if not on_loopback and not os.environ.get("TOOLWASH_KEY", "").strip():
        raise SetupError(
            "Listening beyond loopback needs TOOLWASH_KEY, so that every replica gives the same placeholders."
        )
    if forward and not on_loopback:
        raise SetupError("--forward works on loopback only, so that the proxy is never an open relay.")
    if settings.gate.checks and not on_loopback:
        raise SetupError("Checks run commands on this machine, so only a proxy on loopback takes them.")
    log_to_console()
    forwarding = Forward(home() / "authority") if forward else None
    proxy = Proxy(Engine(settings, load_key()), [Console()], on_loopback, forwarding)
    if forwarding:
        log.info("An agent that uses it as HTTPS_PROXY must trust %s.", forwarding.ca_file)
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
