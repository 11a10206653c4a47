"""`RemoteMemory`: the calls of `Memory`, made on a server."""

import functools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from datetime import date
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from urllib.parse import quote, urlsplit

import httpx2
from pydantic import TypeAdapter, ValidationError

from memory_pipeline import errors, progress
from memory_pipeline.client.calls import BATCH_MESSAGES, BODY_BYTES, CALLS, NOTICES_HEADER, PAGE_ITEMS, SPACES, Call
from memory_pipeline.errors import BadArgument, BadInput, MemoryPipelineError, Unreachable
from memory_pipeline.importers.report import IngestReport
from memory_pipeline.memory import Memory
from memory_pipeline.schema.evidence import DEFAULT_SPACE

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

TOKEN_VARIABLE = "MEMORY_PIPELINE_TOKEN"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _remote(
    method: Callable[Concatenate[Memory, Arguments], Result],
) -> Callable[Concatenate["RemoteMemory", Arguments], Result]:
    call = CALLS[method.__name__]

    @functools.wraps(method)
    def remote(self: "RemoteMemory", /, *given: Any, **named: Any) -> Any:
        arguments = call.signature.bind(self, *given, **named).arguments
        del arguments["self"]
        return self._call(call, arguments)

    return remote


class RemoteMemory:
    """A home behind `memory-pipeline serve`, with the calls and results of `Memory`. Threads can share one.

    `token` defaults to `MEMORY_PIPELINE_TOKEN`. `space` is that of the calls that name none.
    """

    def __init__(self, url: str, token: str | None = None, *, space: str = DEFAULT_SPACE, timeout: float = 60) -> None:
        token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise BadArgument(f"Give the token that `memory-pipeline token create` printed, or set {TOKEN_VARIABLE}.")
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError(url)
            self._http = httpx2.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"},
                timeout=timeout,
                trust_env=parts.hostname not in _LOOPBACK,  # no proxy stands between a machine and itself
                verify=parts.scheme == "https",  # plain HTTP needs no certificates, which are slow to load
            )
        except (ValueError, httpx2.InvalidURL):
            raise BadArgument(f"{url!r} is no server's address. Write it like http://127.0.0.1:8765.") from None
        self.url, self.space = url, space

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the connections."""
        self._http.close()

    remember = _remote(Memory.remember)
    ingest = _remote(Memory.ingest)
    recall = _remote(Memory.recall)
    brief = _remote(Memory.brief)
    why = _remote(Memory.why)
    diff = _remote(Memory.diff)
    evidence = _remote(Memory.evidence)
    facts = _remote(Memory.facts)
    history = _remote(Memory.history)
    quarantine = _remote(Memory.quarantine)
    loops = _remote(Memory.loops)
    patterns = _remote(Memory.patterns)
    topics = _remote(Memory.topics)
    review = _remote(Memory.review)
    confirm = _remote(Memory.confirm)
    retract = _remote(Memory.retract)
    correct = _remote(Memory.correct)
    dismiss = _remote(Memory.dismiss)
    close_loop = _remote(Memory.close_loop)
    forget = _remote(Memory.forget)

    def consolidate(self, *, space: str | None = None) -> None:
        """Wait until the server has drawn the facts from all that it has acknowledged. Raises RunFailed."""
        while not self._request("POST", f"{self._under(space)}/consolidate")["done"]:
            continue

    def _call(self, call: Call, arguments: dict[str, Any]) -> Any:
        path = call.path.format(**{name: _segment(name, arguments.pop(name)) for name in call.path_parameters})
        path = f"{self._under(arguments.pop('space', None))}/{path}"
        if call.name == "ingest":
            return self._ingest(call, path, arguments)
        declared = call.signature.parameters
        # As in `Memory`, None stands for the default, but for a number that may be None.
        arguments = {
            name: value
            for name, value in arguments.items()
            if value is not None or (declared[name].annotation == int | None and declared[name].default is not None)
        }
        if call.order:
            items = self._items(call, path, arguments)
            return items if call.name == "evidence" else list(items)
        answer = self._request(call.verb, path, arguments)
        return self._parsed(call, answer) if call.result else answer.get("id")

    def _items(self, call: Call, path: str, arguments: dict[str, Any]) -> Iterator[Any]:
        """The first page is fetched at once, so that a mistake is raised by the call."""
        arguments = json.loads(_encoded(arguments)) | {"limit": PAGE_ITEMS}

        def following(page: Any) -> Iterator[Any]:
            while True:
                yield from (self._parsed(call, item) for item in page["items"])
                if not page["next_cursor"]:
                    return
                page = self._request("GET", path, arguments | {"cursor": page["next_cursor"]})

        return following(self._request("GET", path, arguments))

    def _ingest(self, call: Call, path: str, arguments: dict[str, Any]) -> IngestReport:
        source = arguments.pop("source")
        if isinstance(source, str | bytes | os.PathLike):
            raise BadArgument("A server takes dicts, not a path. Import a file on the server's own machine.")
        options = {name: value for name, value in arguments.items() if value is not None}
        report, sent = IngestReport(), 0
        for rows in _batches([source] if isinstance(source, Mapping) else source):
            report = _sum(report, self._parsed(call, self._request("POST", path, {"source": rows, **options})), sent)
            sent += len(rows)
        return report

    def _under(self, space: str | None) -> str:
        return f"{SPACES}/{_segment('space', self.space if space is None else space)}"

    def _request(self, verb: str, path: str, arguments: Mapping[str, Any] | None = None) -> Any:
        body = _encoded(arguments or {})
        try:
            if verb == "GET":
                response = self._http.get(path, params=_query(json.loads(body)))
            else:
                response = self._http.request(verb, path, content=body, headers={"Content-Type": "application/json"})
        except UnicodeError:
            raise BadArgument("An argument holds half of a surrogate pair. Give it as valid text.") from None
        except httpx2.HTTPError as error:
            reason = type(error).__name__
            raise Unreachable(f"{self.url} did not answer ({reason}). Is `memory-pipeline serve` running?") from None
        try:
            answer = response.json()
            for notice in json.loads(response.headers.get(NOTICES_HEADER, "[]")):
                progress.notice(notice)
            if response.is_success and isinstance(answer, dict):
                return answer
            kind = getattr(errors, answer["type"], MemoryPipelineError)
            refusal = kind(answer["error"]) if issubclass(kind, MemoryPipelineError) else self._stranger()
        except (ValueError, LookupError, TypeError):
            refusal = self._stranger()
        raise refusal

    def _parsed(self, call: Call, answer: object) -> Any:
        try:
            return _adapter(call).validate_python(answer)
        except ValidationError:
            raise self._stranger() from None

    def _stranger(self) -> Unreachable:
        return Unreachable(f"{self.url} answered, but not as this version of memory-pipeline does. Check the address.")


@functools.cache
def _adapter(call: Call) -> TypeAdapter[Any]:
    return TypeAdapter(call.result_type)


def _segment(name: str, text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise BadArgument(f"{name}: {text!r} can't be used. Give some text.")
    return quote(text, safe="", errors="replace").replace(".", "%2E")


def _encoded(value: object) -> bytes:
    def plain(other: Any) -> object:
        if isinstance(other, date):
            return other.isoformat()
        if isinstance(other, os.PathLike):
            return os.fspath(other)
        return dict(other) if isinstance(other, Mapping) else list(other)

    try:
        return json.dumps(value, default=plain).encode()
    except (TypeError, ValueError, RecursionError):
        raise BadInput("An argument can't be sent. Use only text, numbers, times, lists and dicts.") from None


def _query(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: json.dumps(value) if isinstance(value, dict) else value for name, value in arguments.items()}


def _batches(source: Iterable[object]) -> Iterator[list[object]]:
    def halved(rows: list[object]) -> Iterator[list[object]]:
        if len(rows) > 1 and len(_encoded(rows)) > BODY_BYTES // 2:
            yield from halved(rows[: len(rows) // 2])
            yield from halved(rows[len(rows) // 2 :])
        else:
            yield rows

    remaining = iter(source)
    while batch := list(islice(remaining, BATCH_MESSAGES)):
        yield from halved(batch)


def _sum(total: IngestReport, part: IngestReport, records_before: int) -> IngestReport:
    def add(ours: Any, theirs: Any) -> Any:
        if isinstance(theirs, dict):
            return {key: ours.get(key, 0) + theirs.get(key, 0) for key in ours | theirs}
        if isinstance(theirs, list):
            return ours + [each for each in theirs if each not in ours]
        return theirs if isinstance(theirs, bool) else ours + theirs

    def renumbered(place: str | None) -> str | None:
        word, _, number = (place or "").partition(" ")
        return f"{word} {int(number) + records_before}" if number.isdigit() else place

    part = replace(part, problems=[replace(each, place=renumbered(each.place)) for each in part.problems])
    return IngestReport(**{f.name: add(getattr(total, f.name), getattr(part, f.name)) for f in fields(part)})
