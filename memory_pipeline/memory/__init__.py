"""The public API."""

from memory_pipeline.memory.api import Memory

__all__ = ["Memory"]
