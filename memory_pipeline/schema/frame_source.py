"""Tells a data frame from other sources without importing a library, which `remember` can't wait for."""

from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Frame(Protocol):
    """A Polars, Arrow or pandas table: whatever offers Arrow's stream of batches."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...
