"""The server's tokens. They are long and random, so one round of SHA-256 is enough to keep them secret."""

import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from hashlib import sha256
from typing import Any

from memory_pipeline.errors import NotFound
from memory_pipeline.schema.times import from_micros, to_micros
from memory_pipeline.store.log import Log

_PREFIX = "mpt_"
_ID_LENGTH = 12


class Scope(StrEnum):
    """Each includes those before it."""

    READ = "read"
    WRITE = "write"
    OWNER = "owner"

    def includes(self, other: "Scope") -> bool:
        return list(Scope).index(self) >= list(Scope).index(other)


@dataclass(frozen=True, slots=True, kw_only=True)
class Token:
    id: str  # the start of its hash
    name: str | None
    space: str | None  # None for every space
    scope: Scope
    created_at: datetime
    revoked_at: datetime | None = None


def new_secret() -> str:
    return _PREFIX + secrets.token_hex(24)


def create_token(log: Log, space: str | None, scope: Scope, name: str | None, now: datetime) -> tuple[Token, str]:
    """Its record, and the secret, which can't be had again."""
    secret = new_secret()
    row = (_hash(secret), name, space, scope, to_micros(now), None)
    with log.transaction() as connection:
        connection.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)", row)
    return _to_token(row), secret


def find_token(log: Log, secret: str) -> Token | None:
    with log.connection() as connection:
        query = "SELECT * FROM tokens WHERE hash = ? AND revoked_at IS NULL"
        row = connection.execute(query, (_hash(secret),)).fetchone()
    return _to_token(row) if row else None


def list_tokens(log: Log) -> list[Token]:
    with log.connection() as connection:
        return [*map(_to_token, connection.execute("SELECT * FROM tokens ORDER BY created_at, hash"))]


def revoke_token(log: Log, id_or_secret: str, now: datetime) -> Token:
    id = _hash(id_or_secret)[:_ID_LENGTH] if id_or_secret.startswith(_PREFIX) else id_or_secret
    token = next((each for each in list_tokens(log) if each.id == id), None)
    if token is None:
        raise NotFound("This home has no such token. `memory-pipeline token list` shows the ids.")
    if token.revoked_at:
        return token
    with log.transaction() as connection:
        connection.execute("UPDATE tokens SET revoked_at = ? WHERE hash LIKE ? || '%'", (to_micros(now), id))
    return replace(token, revoked_at=now)


def _hash(secret: str) -> str:
    return sha256(secret.encode("utf-8", "replace")).hexdigest()


def _to_token(row: Any) -> Token:
    hash, name, space, scope, created_at, revoked_at = row
    return Token(
        id=hash[:_ID_LENGTH],
        name=name,
        space=space,
        scope=Scope(scope),
        created_at=from_micros(created_at),
        revoked_at=None if revoked_at is None else from_micros(revoked_at),
    )
