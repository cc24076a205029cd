"""Start the server. Its libraries load here, so that a report does not wait for them."""

from __future__ import annotations

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import TYPE_CHECKING

from lawfit.errors import InputError

if TYPE_CHECKING:
    import uvicorn

DEFAULT_PORT = 8765


def serve(port: int = DEFAULT_PORT, open_browser: bool = True) -> None:
    """Serve the page to this machine alone, until Ctrl-C. Port 0 takes any free port."""
    from lawfit.web.searches import warm_up

    with listen(port) as listener:
        server = make_server()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"lawfit is at {address} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        threading.Thread(target=warm_up, daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])


def listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}. Choose one from 1024 to 65535.")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot use port {port}: {reason}. Choose another with --port.") from None


def make_server() -> uvicorn.Server:
    import uvicorn

    from lawfit.web.app import make_app

    config = uvicorn.Config(
        make_app(), log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    return uvicorn.Server(config)
