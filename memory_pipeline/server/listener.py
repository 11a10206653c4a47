"""Runs the application until a signal ends it."""

import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from memory_pipeline import embedding, progress
from memory_pipeline.client.discovery import advertised
from memory_pipeline.errors import BadInput, MemoryPipelineError
from memory_pipeline.memory import Memory
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.server.app import App
from memory_pipeline.server.host_and_size_checks import is_loopback

_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_GRACE_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        reason = (getattr(error, "strerror", None) or "it is no address").partition(" (")[0]
        raise BadInput(f"Can't listen on {host}, port {port}: {reason}. Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio leaves it off here: 40 ms an answer
    return listener


def serve(memory: Memory, host: str, listener: socket.socket, announce: Callable[[str], None]) -> None:
    address, port = listener.getsockname()[:2]
    reachable = _ANY_ADDRESS.get(address, address)
    url = f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{port}"
    _log_to_standard_error()
    app = App(memory, host)
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS)
    # uvicorn raises the signal again when it has stopped, and the home must still be closed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), advertised(memory.home, url, app.access.local_secret):
        announce(url)
        threading.Thread(target=_warm_up, args=[memory], name="warm-up").start()
        if not is_loopback(address):
            progress.notice(
                f"It listens on {host}, without TLS. Beyond a trusted network, put a proxy with TLS in front."
            )
        uvicorn.Server(config).run([listener])


def _warm_up(memory: Memory) -> None:
    """Load the model and the space that was written last, so that the first search need not."""
    with suppress(MemoryPipelineError):  # The first caller is told.
        if (model := memory._home.config.embedding).model != "none":
            embedding.warm_up(model)
            import lancedb  # noqa: F401
        marks = memory._home.log.partitions()
        space = max(marks, key=marks.__getitem__).space if marks else DEFAULT_SPACE
        memory.recall("memory", k=1, space=space)


def _log_to_standard_error() -> None:
    logging.basicConfig(stream=sys.stderr, format="%(asctime)s %(message)s", force=True)
    progress.logger.setLevel(logging.INFO)
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it quotes the arguments that it refuses
