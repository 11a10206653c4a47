"""For the OpenAI Agents SDK: a session that also remembers, and the tools."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    Session,
    TResponseInputItem,
    default_tool_error_function,
    function_tool,
)
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData

from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.importers.parsing.rows import text_of
from memory_pipeline.integrations.turns import TOOL_NAMES, AnyMemory, Turns

__all__ = ["MemorySession", "memory_tools"]


class MemorySession:
    """Wraps the session that keeps the conversation, and also stores its user and assistant messages in the memory.

    `pop_item` and `clear_session` change the wrapped session alone. Only `forget` erases from the memory.
    """

    def __init__(
        self,
        session: Session,
        memory: AnyMemory,
        *,
        space: str | None = None,
        project: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self._session = session
        self.session_id, self.session_settings = session.session_id, getattr(session, "session_settings", None)
        self.get_items, self.pop_item, self.clear_session = session.get_items, session.pop_item, session.clear_session
        labels = [tags] if isinstance(tags, str) else list(tags)
        self._turns = Turns(
            memory=memory, space=space, project=project, conversation=self.session_id, tags=labels, metadata=metadata
        )
        self._budget: int | None = None
        self._context: tuple[str, str] | None = None  # the latest question, and what the memory had for it

    def __getattr__(self, name: str) -> Any:
        """What else the wrapped session can do, such as compaction."""
        return getattr(object.__getattribute__(self, "_session"), name)

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Any = None) -> None:
        await self._session.add_items(items, **({} if wrapper is None else {"wrapper": wrapper}))
        if self._budget and (question := _last_question(items)):
            await self._context_for(question, self._budget)
        for role, text in _messages(items):
            await asyncio.to_thread(self._turns.store, role, text)
            if role == "assistant":  # The same question may come again, and the memory may have changed by then.
                self._context = None

    def input_filter(self, budget: int = 2400) -> CallModelInputFilter:
        """For `RunConfig(call_model_input_filter=...)`: it adds the brief, and what bears on the user's last message,
        to the instructions, in at most about `budget` tokens. None of it is kept in the session."""
        self._budget = budget

        async def add_context(data: CallModelData[Any]) -> ModelInputData:
            sent = data.model_data
            context = await self._context_for(_last_question(sent.input), budget)
            return ModelInputData(sent.input, "\n\n".join(filter(None, (sent.instructions, context))))

        return add_context

    async def _context_for(self, question: str, budget: int) -> str:
        if self._context is None or self._context[0] != question:
            self._context = question, await asyncio.to_thread(self._turns.context, question, budget)
        return self._context[1]


def memory_tools(memory: AnyMemory, *, space: str | None = None, project: str | None = None) -> list[FunctionTool]:
    """`recall`, `remember`, `brief` and `why`, on one space."""
    turns = Turns(memory=memory, space=space, project=project)
    return [
        function_tool(turns.tool(name), strict_mode=False, failure_error_function=_explained) for name in TOOL_NAMES
    ]


def _explained(context: RunContextWrapper[Any], error: Exception) -> str:
    """The SDK hides an error's text from the model, but ours say what to do."""
    return str(error) if isinstance(error, MemoryPipelineError) else default_tool_error_function(context, error)


def _messages(items: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    return [(item["role"], text_of(item.get("content"))) for item in items if item.get("role") in ("user", "assistant")]


def _last_question(items: Iterable[Mapping[str, Any]]) -> str:
    return next((text for role, text in reversed(_messages(items)) if role == "user"), "")
