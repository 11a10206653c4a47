"""Which memories each conversation has had from the hooks, so that none is sent twice. Only hashes of ids are kept."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

COMPACTED = " compacted"  # among the ids: the agent has dropped the conversation's own earlier turns
_FOLDER = "hooks"
_KEPT_SECONDS = 30 * 24 * 3600


class Told:
    """A conversation without a name has no record. Nor has one in a home that can't be written."""

    def __init__(self, home: Path, agent: str | None, space: str, conversation: str) -> None:
        self._file = home / _FOLDER / _digest(f"{agent} {space} {conversation}") if conversation else None
        self._hashes: set[str] = set()
        self.is_on_record = False
        if self._file:
            with suppress(OSError, ValueError):
                self._hashes, self.is_on_record = set(self._file.read_text("ascii").split()), True

    def __contains__(self, id: str) -> bool:
        return _digest(id) in self._hashes

    def add(self, ids: Iterable[str], *, afresh: bool = False) -> None:
        if self._file is None:
            return
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            with self._file.open("w" if afresh else "a", encoding="ascii") as file:
                file.write("".join(f"{_digest(id)}\n" for id in ids))
            for other in self._file.parent.iterdir() if afresh else ():
                if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                    other.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
