"""Listening on a port, and running the lab there."""

from __future__ import annotations

import errno
import gc
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from piecework.errors import InputError, Remedy
from piecework.lab.app import create_app
from piecework.lab.settings import LabOptions

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765


def listen(port: int | None, *, share: bool) -> socket.socket:
    """With no `port`, the usual one or else any that is free."""
    host = "0.0.0.0" if share else LOOPBACK
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0, share=share)
        reason = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
        raise InputError(
            f"cannot listen on port {port}: {reason}", Remedy("pass another", "port"), "leave it out"
        ) from None
    # Connections inherit this. asyncio sets it only on its own sockets; without it, a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def own_hosts() -> tuple[str, ...]:
    """What others on the network may call this machine, the likeliest first."""
    import psutil

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        each.address
        for name, found in psutil.net_if_addrs().items()
        for each in found
        if name in up and each.family == socket.AF_INET and not each.address.startswith(("127.", "169.254."))
    ]
    return (*addresses, socket.gethostname())


def serve(settings: LabOptions, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Returns after Ctrl-C. `ready` is called once requests are answered."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            ready()

    app = create_app(settings)
    app.state.registry.warm()
    gc.freeze()  # or each full collection would walk those vocabularies, while every visitor waits
    config = uvicorn.Config(
        app,
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=2,
    )
    with listener, suppress(KeyboardInterrupt):
        Server(config).run([listener])
