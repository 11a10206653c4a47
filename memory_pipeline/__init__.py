"""Long-term memory for AI agents: quoted evidence, bitemporal facts and three hard gates."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from memory_pipeline.errors import (
    BadInput,
    Denied,
    GateFailed,
    HomeError,
    MemoryPipelineError,
    NotFound,
    RunFailed,
    Unreachable,
)

if TYPE_CHECKING:
    from memory_pipeline.client.asynchronous import AsyncMemory
    from memory_pipeline.client.remote import RemoteMemory
    from memory_pipeline.memory import Memory

__all__ = [
    "AsyncMemory",
    "BadInput",
    "Denied",
    "GateFailed",
    "HomeError",
    "Memory",
    "MemoryPipelineError",
    "NotFound",
    "RemoteMemory",
    "RunFailed",
    "Unreachable",
]
_CLASSES = {"Memory": "memory", "AsyncMemory": "client.asynchronous", "RemoteMemory": "client.remote"}

# In a checkout, assets/ and checks/ sit beside this package; in a wheel they sit inside it.
if not (Path(__file__).parent / "assets").is_dir():
    __path__.append(str(Path(__file__).parent.parent))


def __getattr__(name: str) -> object:
    """The classes and `memory_pipeline.dates` are loaded on first use, so that the hook on every prompt is quick."""
    if name in _CLASSES:
        return getattr(importlib.import_module(f"{__name__}.{_CLASSES[name]}"), name)
    if name != "dates":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.dates")
