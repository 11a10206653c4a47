"""Encryption of private messages. The key lives outside the home, so a copy of the home can't reveal them."""

import hmac
import os
import secrets
import tempfile
from pathlib import Path

from memory_pipeline.errors import HomeError

_NONCE_BYTES = 12
_KEY_BYTES = 32


def key_path() -> Path:
    if named := os.environ.get("MEMORY_PIPELINE_KEY_FILE"):
        return Path(named).expanduser()
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "memory-pipeline" / "private.key"


class Seal:
    """AES-GCM, with a message's space and id as associated data."""

    def __init__(self, *, create: bool) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._path = key_path()
        try:
            if create and not self._path.exists():
                _create_key(self._path)
            self._key = bytes.fromhex(self._path.read_text("ascii"))
            self._cipher = AESGCM(self._key)
        except (OSError, ValueError) as error:
            problem = "is missing" if isinstance(error, FileNotFoundError) else "can't be used"
            raise HomeError(
                f"The key for private messages, {self._path}, {problem}. Put it back, or name it in "
                "MEMORY_PIPELINE_KEY_FILE. The rest of the home works without it."
            ) from None

    def digest(self, text: str) -> str:
        """Stands in for the text in a derived id, so that the id can't confirm a guess."""
        return hmac.new(hmac.digest(self._key, b"ids", "sha256"), text.encode(), "sha256").hexdigest()

    def seal(self, space: str, id: str, text: str) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, text.encode(), f"{space}\x1f{id}".encode())

    def open(self, space: str, id: str, sealed: bytes) -> str:
        from cryptography.exceptions import InvalidTag

        try:
            return self._cipher.decrypt(
                sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], f"{space}\x1f{id}".encode()
            ).decode()
        except InvalidTag:
            raise HomeError(
                f"{self._path} is not the key that this home's private messages were sealed with. Name the right one "
                "in MEMORY_PIPELINE_KEY_FILE."
            ) from None


def _create_key(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_hex(_KEY_BYTES))
        draft.flush()
        os.fsync(draft.fileno())
        try:
            path.hardlink_to(draft.name)
        except FileExistsError:
            return  # another process made it first, and its key stands
