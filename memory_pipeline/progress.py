"""How long work reports on itself. The engine calls these; an entry point decides what is shown."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

logger = logging.getLogger("memory_pipeline")


class Listener(Protocol):
    def advance(self, task: str, done: int, total: int | None) -> None: ...

    def notice(self, text: str) -> None: ...


class Notices(list[str]):
    """A listener for work whose answer comes whole."""

    def advance(self, task: str, done: int, total: int | None) -> None:
        """Nobody watches."""

    def notice(self, text: str) -> None:
        self.append(text)


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def advance(task: str, done: int, total: int | None = None) -> None:
    """Say how far a task has come."""
    if (listener := _listener.get()) is not None:
        listener.advance(task, done, total)


def notice(text: str) -> None:
    """Say something that the person should know. It may reach a log, so it never holds a message's words."""
    if (listener := _listener.get()) is not None:
        listener.notice(text)
    else:
        logger.warning(text)
