"""Keeps people's words out of Dagster's records.

Dagster stores an exception's message and all of its causes, and Polars, DuckDB and pandera quote the values that
they stumble on. Only the product's own errors are written to be stored.
"""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import dagster as dg

from memory_pipeline.errors import HomeError, MemoryPipelineError, RunFailed

Result = TypeVar("Result")
INTERRUPTS = (KeyboardInterrupt, SystemExit, dg.DagsterExecutionInterruptedError)
_FRAMES_SHOWN = 4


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


def explain(name: str, error: BaseException) -> MemoryPipelineError:
    if isinstance(error, MemoryPipelineError):
        return error
    explained: MemoryPipelineError
    if isinstance(error, OSError) and error.strerror:
        explained = HomeError.from_os_error(name, error)
    else:
        frames = reversed(traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:])
        places = ", from ".join(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames)
        explained = RunFailed(
            f"`{name}` failed with {type(error).__name__} at {places}. Readers keep the last good snapshot. The "
            "error's text may quote a message, so it is not stored: Memory.consolidate() raises it as `__cause__`."
        )
    explained.__cause__ = error
    return explained
