"""How a command finds the server that is running on its home.

The server leaves its address and a token in the home, and holds a lock. After a kill the lock is free, so nothing is
ever sent to whichever program has the port by then.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory_pipeline.client.remote import RemoteMemory

_ADDRESS, _LOCK = "server.json", "server.lock"


def local_address(home: Path) -> tuple[str, str] | None:
    """The URL and the token, if a server is running on this home. It loads nothing heavy."""
    try:
        address = json.loads((home / _ADDRESS).read_bytes())
        url, token = address["url"], address["token"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    from filelock import FileLock, Timeout

    try:
        with FileLock(home / _LOCK, mode=0o600, blocking=False):
            return None
    except Timeout:
        return url, token
    except OSError:
        return None


def local_server(home: str | os.PathLike[str] | None) -> "RemoteMemory | None":
    """A client that may read every space, if a server is running on this home."""
    from memory_pipeline.config import load_config
    from memory_pipeline.schema.evidence import DEFAULT_SPACE
    from memory_pipeline.store.home import default_home

    try:
        folder = default_home() if home is None else Path(home).expanduser()
    except RuntimeError:
        return None
    if not (address := local_address(folder)):
        return None
    from memory_pipeline.client.remote import RemoteMemory

    # With `require_space`, a blank default makes the client refuse a call that names none.
    return RemoteMemory(*address, space="" if load_config(folder / "config.toml").require_space else DEFAULT_SPACE)


def connected_server(home: Path, url: str, space: str) -> "RemoteMemory":
    """A client with the token that `connect --url` kept."""
    from memory_pipeline.client.remote import RemoteMemory
    from memory_pipeline.connect.remote_tokens import kept_token

    return RemoteMemory(url, kept_token(home, url, space), space=space)


@contextmanager
def advertised(home: Path, url: str, token: str) -> Iterator[None]:
    """Of several servers on one home, the first is the one that commands find."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        with suppress(Timeout):
            stack.enter_context(FileLock(home / _LOCK, mode=0o600, timeout=0.5))  # a command may be testing it
            address = home / _ADDRESS
            address.unlink(missing_ok=True)
            address.touch(mode=0o600)
            address.write_text(json.dumps({"url": url, "token": token}), "utf-8")
            stack.callback(address.unlink, missing_ok=True)
        yield
