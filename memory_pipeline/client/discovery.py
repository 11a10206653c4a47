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

from memory_pipeline.config import load_config
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import default_home

if TYPE_CHECKING:
    from memory_pipeline.client.remote import RemoteMemory

_ADDRESS, _LOCK = "server.json", "server.lock"


def local_server(home: str | os.PathLike[str] | None) -> "RemoteMemory | None":
    """A client that may read every space, if a server is running on this home."""
    try:
        folder = default_home() if home is None else Path(home).expanduser()
        address = json.loads((folder / _ADDRESS).read_bytes())
        url, token = address["url"], address["token"]
    except (OSError, ValueError, LookupError, TypeError, RuntimeError):
        return None
    from filelock import FileLock, Timeout

    from memory_pipeline.client.remote import RemoteMemory

    try:
        with FileLock(folder / _LOCK, mode=0o600, blocking=False):
            return None
    except Timeout:
        # With `require_space`, a blank default makes the client refuse a call that names none.
        return RemoteMemory(
            url, token, space="" if load_config(folder / "config.toml").require_space else DEFAULT_SPACE
        )
    except OSError:
        return None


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
