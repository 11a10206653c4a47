"""A row's fields double as its table's columns, with the description and lineage that Dagster shows."""

from dataclasses import MISSING, field
from hashlib import blake2b
from typing import Any


def column(description: str, *sources: str, default: Any = MISSING, **options: Any) -> Any:
    """A dataclass field that is computed from `sources`, each written `table.column`."""
    return field(default=default, metadata={"description": description, "sources": sources}, **options)


def derive_id(prefix: str, *parts: object) -> str:
    """An id that depends only on content and origin, so that reruns agree."""
    joined = "\x1f".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return prefix + blake2b(joined, digest_size=8).hexdigest()
