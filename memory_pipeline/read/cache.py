"""Values computed from one snapshot of one space, and about how much memory they take."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import polars as pl

Value = TypeVar("Value")
_OBJECT_BYTES = 600  # about what a row costs as Python objects


class Cache:
    def __init__(self) -> None:
        self.nbytes = 0
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def get(self, key: Hashable, build: Callable[[], Value]) -> Value:
        if key not in self._values:
            with self._lock:
                if key not in self._values:
                    self._values[key] = build()
                    self.nbytes += _size(self._values[key])
        value: Value = self._values[key]
        return value

    def latest(self, name: str, key: Hashable, build: Callable[[], Value]) -> Value:
        """Like `get`, but it keeps only the value of the last key."""
        held = self._values.get((name, "latest"))
        if held is None or held[0] != key:
            replaced, held = held, (key, build())
            self._values[name, "latest"] = held
            self.nbytes += _size(held[1]) - (_size(replaced[1]) if replaced else 0)
        value: Value = held[1]
        return value


def _size(value: object) -> int:
    if isinstance(value, pl.DataFrame):
        return int(value.estimated_size())
    return len(value) * _OBJECT_BYTES if isinstance(value, list | dict) else int(getattr(value, "nbytes", 0))
