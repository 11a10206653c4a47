"""`AsyncMemory`: the calls of `Memory`, for async code."""

import asyncio
import functools
import os
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from memory_pipeline.client.remote import RemoteMemory
from memory_pipeline.memory import Memory
from memory_pipeline.schema.evidence import Message
from memory_pipeline.store.home import Clock

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _in_a_thread(
    method: Callable[Concatenate[Memory, Arguments], Result],
) -> Callable[Concatenate["AsyncMemory", Arguments], Coroutine[Any, Any, Result]]:
    @functools.wraps(method)
    async def call(self: "AsyncMemory", /, *given: Any, **named: Any) -> Any:
        return await asyncio.to_thread(getattr(self.memory, method.__name__), *given, **named)

    return call


class AsyncMemory:
    """Every call of `Memory` as a coroutine, which does its work in a thread. `evidence` gives a list.

    It takes the arguments of `Memory`, or a `Memory` or `RemoteMemory` to wrap. A cancelled write may still be stored.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | Memory | RemoteMemory | None = None,
        clock: Clock | None = None,
        *,
        background: bool = False,
    ) -> None:
        self.memory = home if isinstance(home, Memory | RemoteMemory) else Memory(home, clock, background=background)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __getattr__(self, name: str) -> Any:
        """The calls that are not spelt out below, where type checkers see them."""
        if name.startswith("_") or name == "memory":
            raise AttributeError(name)
        found = getattr(self.memory, name)
        return functools.partial(asyncio.to_thread, found) if callable(found) else found

    async def evidence(self, **scope: Any) -> list[Message]:
        """A list, because a remote iterator would fetch its later pages in the event loop."""
        return await asyncio.to_thread(lambda: list(self.memory.evidence(**scope)))

    close = _in_a_thread(Memory.close)
    remember = _in_a_thread(Memory.remember)
    ingest = _in_a_thread(Memory.ingest)
    consolidate = _in_a_thread(Memory.consolidate)
    recall = _in_a_thread(Memory.recall)
    brief = _in_a_thread(Memory.brief)
    facts = _in_a_thread(Memory.facts)
    why = _in_a_thread(Memory.why)
    review = _in_a_thread(Memory.review)
    confirm = _in_a_thread(Memory.confirm)
    correct = _in_a_thread(Memory.correct)
    retract = _in_a_thread(Memory.retract)
    forget = _in_a_thread(Memory.forget)
