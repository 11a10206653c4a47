"""For LangGraph: a middleware for `create_agent`, and the tools, which also fit any `ToolNode`."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentMiddleware, AgentState, ModelRequest, ModelResponse, PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.channels.untracked_value import UntrackedValue
from langgraph.runtime import Runtime

from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.integrations.turns import TOOL_NAMES, AnyMemory, Turns

__all__ = ["MemoryMiddleware", "memory_tools"]

Space = str | Callable[[RunnableConfig], str] | None


class _State(AgentState[Any]):
    # Untracked, so that no checkpoint keeps a copy which `forget` can't reach.
    memory_context: NotRequired[Annotated[str, UntrackedValue, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[_State, Any, Any]):
    """Stores the user's and the assistant's messages, with the thread as their conversation. It adds the brief, and
    what bears on the user's last message, to the system message, in at most about `budget` tokens.

    `space` may be a function of the run's config, such as `lambda config: config["configurable"]["user_id"]`.
    """

    state_schema = _State

    def __init__(
        self,
        memory: AnyMemory,
        *,
        space: Space = None,
        project: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        budget: int = 2400,
    ) -> None:
        labels = [tags] if isinstance(tags, str) else list(tags)
        self._turns = Turns(memory=memory, space=None, project=project, tags=labels, metadata=metadata)
        self._space, self._budget = space, budget

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        turns = _for_this_run(self._turns, self._space)
        context = turns.context(_last_question(state["messages"]), self._budget)
        for message in _since_last(AIMessage, state["messages"]):
            if isinstance(message, HumanMessage):
                turns.store("user", message.text, message.id)
        return {"memory_context": context}

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        turns = _for_this_run(self._turns, self._space)
        for message in _since_last(HumanMessage, state["messages"]):
            if isinstance(message, AIMessage):
                turns.store("assistant", message.text, message.id)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._informed(request))

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._informed, request))

    def _informed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        context = request.state.get("memory_context")
        if not isinstance(context, str):  # the run was resumed from a checkpoint
            context = _for_this_run(self._turns, self._space).context(_last_question(request.messages), self._budget)
        own = request.system_message.content if request.system_message else ""
        content = f"{own}\n\n{context}".lstrip() if isinstance(own, str) else [*own, {"type": "text", "text": context}]
        return request.override(system_message=SystemMessage(content))


def memory_tools(memory: AnyMemory, *, space: Space = None, project: str | None = None) -> list[BaseTool]:
    """`recall`, `remember`, `brief` and `why`. `space` is as for `MemoryMiddleware`: a model never chooses it."""
    turns = Turns(memory=memory, space=None, project=project)

    def tool(name: str) -> BaseTool:
        @functools.wraps(turns.tool(name))
        def call(**arguments: Any) -> str:
            try:
                return _for_this_run(turns, space).tool(name)(**arguments)
            except MemoryPipelineError as error:
                raise ToolException(str(error)) from None

        return StructuredTool.from_function(call, description=inspect.getdoc(call), handle_tool_error=True)

    return [*map(tool, TOOL_NAMES)]


def _for_this_run(turns: Turns, space: Space) -> Turns:
    config = ensure_config()
    thread = config.get("configurable", {}).get("thread_id")
    # A function that finds no user must not fall back on the default space, where everyone would meet.
    named = (space(config) or "") if callable(space) else space
    return replace(turns, space=named, conversation=None if thread is None else str(thread))


def _since_last(kind: type, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The earlier ones were stored by earlier runs."""
    return [*takewhile(lambda message: not isinstance(message, kind), reversed(messages))][::-1]


def _last_question(messages: Sequence[AnyMessage]) -> str:
    return next((message.text for message in reversed(messages) if isinstance(message, HumanMessage)), "")
