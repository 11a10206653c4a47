"""The routes under /v1/spaces. Most are a call of `Memory`, with its arguments, its result and its description."""

import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Body, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import AfterValidator, BaseModel, ConfigDict, Discriminator, Field, Tag, TypeAdapter, create_model

from memory_pipeline import progress
from memory_pipeline.client.calls import BATCH_MESSAGES, CALLS, NOTICES_HEADER, SPACES, Call
from memory_pipeline.errors import NotFound
from memory_pipeline.importers.parsing.rows import fields_of
from memory_pipeline.memory import Memory
from memory_pipeline.read.facts.topics import mention_if_unknown
from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Origin
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.facts import Fact
from memory_pipeline.schema.labels import Filter
from memory_pipeline.server import messages
from memory_pipeline.server.arguments import PAGING, model_of
from memory_pipeline.server.errors import Refusal
from memory_pipeline.server.paging import Page, page_of
from memory_pipeline.server.token_auth import Access, require
from memory_pipeline.store.tokens import Scope, Token

WAIT_SECONDS = 20  # the longest that one `consolidate` request waits
_REFUSALS = {
    400: "An argument can't be used.",
    401: "There is no token, or it is unknown.",
    403: "The token is for another space, or lacks the scope.",
    404: "The space has no such id.",
    409: "The last run published nothing.",
    413: "The body is too large.",
    422: "The request has the wrong shape.",
    429: "The token is over its rate.",
    503: "The home can't be used: the disk may be full.",
}
_Segment = Annotated[str, Path(), AfterValidator(unquote)]  # the guard leaves the path encoded


@dataclass(frozen=True)
class Done:
    """`id` is what the Python call returns, if anything."""

    id: str | None


@dataclass(frozen=True)
class Consolidated:
    """If it is not `done`, ask again."""

    done: bool


@dataclass(frozen=True)
class Space:
    space: str
    scope: Scope


class Routes:
    def __init__(self, memory: Memory, access: Access) -> None:
        self.router = APIRouter(
            prefix=SPACES, responses={s: {"model": Refusal, "description": d} for s, d in _REFUSALS.items()}
        )
        self._memory, self._access = memory, access
        self._writing = threading.Lock()  # SQLite's own writers wait by sleeping, and in no order
        for call in CALLS.values():
            self._add_remember(call) if call.name == "remember" else self._add_call(call)
        paging = create_model("Paging", __config__=ConfigDict(extra="forbid"), **PAGING)
        self.add("spaces", "GET", "", Scope.READ, self._spaces, Page[Space], paging)
        self.add("get_message", "GET", "/{space}/messages/{id}", Scope.READ, self._message, Message)
        self.add("get_fact", "GET", "/{space}/facts/{id}", Scope.READ, self._fact, Fact)
        forgotten = CALLS["forget"].result_type
        self.add("forget_message", "DELETE", "/{space}/messages/{id}", Scope.OWNER, self._forget_message, forgotten)
        self.add("consolidate", "POST", "/{space}/consolidate", Scope.WRITE, self._consolidate, Consolidated)

    def add(
        self,
        name: str,
        verb: str,
        path: str,
        scope: Scope,
        answer: Callable[..., object],
        result: Any,
        arguments: Any = None,
    ) -> None:
        """`answer` runs in a thread. It gets the token, the path's parameters, and `arguments` if there is a model."""
        access = self._access

        class Guarded(APIRoute):
            """A dependency would run only after the body has been read."""

            def get_route_handler(self) -> Callable[[Request], Any]:
                handle = super().get_route_handler()

                async def guarded(request: Request) -> Response:
                    request.state.token = access.admit(request, scope)
                    return await handle(request)

                return guarded

        def respond(token: Token, given: dict[str, Any]) -> Response:
            with progress.reporting_to(notices := progress.Notices()):
                body = _adapter(result).dump_json(answer(token, **given))
            told = [text[:300] for text in dict.fromkeys(notices)][:10]
            return Response(body, headers={NOTICES_HEADER: json.dumps(told)} if told else None, media_type=_JSON)

        async def endpoint(request: Request, **given: Any) -> Response:
            return await run_in_threadpool(respond, request.state.token, given)

        self.router.add_api_route(
            path,
            _taking(endpoint, path, verb, arguments),
            methods=[verb],
            name=name,
            operation_id=name,
            description=f"{inspect.getdoc(answer)}\n\nScope: `{scope}`.",
            response_model=result,
            openapi_extra={"security": [{"token": []}]},
            route_class_override=Guarded,
        )

    def _add_call(self, call: Call) -> None:
        method = getattr(self._memory, call.name)

        def answer(token: Token, arguments: BaseModel | None = None, **in_path: str) -> object:
            given: dict[str, Any] = {**_given(arguments), **in_path}
            _check_reach(token, call, given)
            if call.order:
                limit, cursor = given.pop("limit", PAGING["limit"][1].default), given.pop("cursor", None)
                if call.name in ("evidence", "facts"):
                    return page_of(partial(self._from_place, call.name, limit + 1, given), call.order, limit, cursor)
                return page_of(lambda _: method(**given), call.order, limit, cursor)
            return method(**given) if call.result else Done(method(**given))

        answer.__doc__ = method.__doc__
        result = Page[call.result_type] if call.order else call.result_type or Done  # type: ignore[name-defined]
        self.add(call.name, call.verb, f"/{{space}}/{call.path}", call.scope, answer, result, model_of(call))

    def _add_remember(self, call: Call) -> None:
        one: Any = model_of(call, space=(str | None, Field(default=None, description="If given, the path's.")))
        many = Annotated[list[one], Field(max_length=BATCH_MESSAGES)]
        either = Annotated[
            Annotated[one, Tag("one")] | Annotated[many, Tag("many")],
            Discriminator(lambda body: "many" if isinstance(body, list) else "one"),
        ]

        def answer(token: Token, space: str, arguments: Any) -> messages.Stored:
            """`remember` one message, or a list. Each is a hit at once, and its facts follow within seconds.

            A message with an `id` or a `time` can be sent any number of times. One with neither is taken for a repeat
            if it is the last thing said in its conversation, and that was within ten minutes.
            """
            alone = not isinstance(arguments, list)
            rows = [_given(each) for each in ([arguments] if alone else arguments)]
            for row in rows:
                _check_space(row.pop("space", None), space)
                if row.get("replaces") and not token.scope.includes(Scope.OWNER):
                    row["relayed"] = True  # or it would count as a person's word against a confirmed fact
            with self._writing:
                return messages.store(self._memory, space, rows, alone=alone)

        self.add(call.name, call.verb, f"/{{space}}/{call.path}", call.scope, answer, messages.Stored, either)

    def _spaces(self, token: Token, arguments: Any) -> Page[Space]:
        """The spaces that this token can see, and its scope."""
        names = [token.space] if token.space else sorted({each.space for each in self._memory._home.log.partitions()})
        return page_of(
            lambda _: [Space(name, token.scope) for name in names], ["space"], arguments.limit, arguments.cursor
        )

    def _from_place(self, listed: str, count: int, given: Mapping[str, Any], place: Any) -> list[Any]:
        """`evidence` and `facts` build all of a space's, which is too much for each page."""

        def read(view: View) -> list[Any]:
            if listed == "evidence":
                return view.messages_from(place, count)
            return [*islice(view.facts_from(place, given.get("history", False), topic, given.get("subject")), count)]

        mention_if_unknown(self._memory._home.topics_file, topic := given.get("topic"))
        filter = Filter.of(given.get("tags", ()), *map(given.get, ("metadata", "conversation", "speaker")))
        scope = given["space"], given.get("project"), given.get("known_at"), given.get("valid_at")
        return self._memory._read(read, *scope, filter)

    def _message(self, _: Token, space: str, id: str) -> Message:
        """One message, unless it is private."""
        if message := self._memory._read(lambda view: view.message(id), space):
            return message
        raise NotFound(f"Space {space!r} has no message {id!r}.")

    def _fact(self, _: Token, space: str, id: str) -> Fact:
        """One fact, whatever its status."""
        if fact := self._memory._read(lambda view: view.fact(id), space):
            return fact
        raise NotFound(f"Space {space!r} has no fact {id!r}.")

    def _forget_message(self, _: Token, space: str, id: str) -> object:
        """`forget` one message."""
        return self._memory.forget(id, space=space)

    def _consolidate(self, _: Token, space: str) -> Consolidated:
        """Wait, for up to 20 seconds, until all that has been acknowledged has given its facts."""
        if background := self._memory._background:
            return Consolidated(background.wait(WAIT_SECONDS))
        self._memory.consolidate()
        return Consolidated(True)


_JSON = "application/json"


def _taking(endpoint: Callable[..., Awaitable[Response]], path: str, verb: str, arguments: Any) -> Any:
    """Gives the endpoint the signature from which FastAPI reads its parameters."""
    hints: dict[str, Any] = {"request": Request} | {part[1:-1]: _Segment for part in path.split("/") if "{" in part}
    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=hints[name]) for name in hints]
    fields = getattr(arguments, "model_fields", None)
    if arguments:
        is_optional = verb != "GET" and fields is not None and not any(each.is_required() for each in fields.values())
        parameters.append(
            inspect.Parameter(
                "arguments",
                inspect.Parameter.KEYWORD_ONLY,
                annotation=Annotated[arguments, Query() if verb == "GET" else Body()],
                default=None if is_optional else inspect.Parameter.empty,
            )
        )
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return endpoint


def _given(arguments: BaseModel | None) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in arguments.model_fields_set} if arguments else {}


def _check_reach(token: Token, call: Call, given: Mapping[str, Any]) -> None:
    """Some arguments reach further than their call does."""
    if call.scope is Scope.READ and given.get("private"):
        require(token, Scope.OWNER, "Reading private messages")
    if given.get("owner"):
        require(token, Scope.OWNER, "Naming a space's owner")
    for row in map(fields_of, given.get("source", ())):
        _check_space(row.get("space"), given["space"])
        if str(row.get("origin")).strip() == Origin.CONFIRMED:
            require(token, Scope.OWNER, "Storing words as confirmed")


def _check_space(named: object, space: str) -> None:
    # The importers trim a row's own space, and would put " kim" into "kim".
    if named not in (None, "") and (named != space or space != space.strip()):
        raise HTTPException(403, "A message names another space than the path does. Nothing was stored.")


@cache
def _adapter(result: Any) -> TypeAdapter[Any]:
    return TypeAdapter(result)
