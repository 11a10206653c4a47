"""Keeps people's words out of Dagster's records.

Dagster stores an exception's message and all of its causes, and Polars, DuckDB and pandera quote the values that
they stumble on. Only the product's own errors are written to be stored.
"""

from collections.abc import Callable
from typing import TypeVar

import dagster as dg

from memory_pipeline.errors import MemoryPipelineError, explain

Result = TypeVar("Result")
INTERRUPTS = (KeyboardInterrupt, SystemExit, dg.DagsterExecutionInterruptedError)


def redacting_errors(
    name: str, work: Callable[[], Result], on_error: Callable[[MemoryPipelineError], object] | None = None
) -> Result:
    """Do the work. If it fails, Dagster learns what failed and where, and `on_error` gets the error with its cause."""
    try:
        return work()
    except INTERRUPTS:
        raise
    except BaseException as error:  # a panic in Polars is no Exception
        explained = explain(name, error)
    if on_error:
        on_error(explained)
    # Raised out here, since Dagster records an exception's context even after `from None`.
    raise dg.Failure(str(explained))
