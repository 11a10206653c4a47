"""One call to an OpenAI-compatible endpoint. It needs only a request and the settings, so any machine can make it."""

import os
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NotRequired, TypedDict
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from memory_pipeline.config import Extraction
from memory_pipeline.llm.prompt import Chat, estimate_tokens
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.store.provider_calls import Result

_OPENAI = "https://api.openai.com/v1"
_LONGEST_RESPONSE_BYTES = 4_000_000

# Servers differ in the optional parameters that they take, and name the one that they refuse.
_COMPLAINTS = {
    "json_schema": re.compile(r"response.format|json.schema|structured.output|grammar", re.I),
    "json_object": re.compile(r"response.format|json.object|json.mode", re.I),
    "max_tokens": re.compile(r"max_completion_tokens.{0,3} instead|unsupported.{0,20}max_tokens", re.I),
    "temperature": re.compile(r"temperature", re.I),
}
_BAD_KEY = re.compile(r"(invalid|incorrect).api.key|api.key.(is )?(not.valid|invalid)|valid.api.key", re.I)
_UNKNOWN_MODEL = re.compile(r"model.{0,80}not.(exist|found)|(unknown|invalid|no such).model|not a valid model", re.I)
_NO_BALANCE = re.compile(
    r"balance.{0,20}(too low|insufficient|not enough)|insufficient.(account.)?(balance|credit|funds|quota)|arrearage"
    r"|out of credits|billing.hard.limit|余额不足|欠费",
    re.I,
)
_TOO_LONG = re.compile(r"context.(length|size|window)", re.I)


class Request(TypedDict):
    """Plain JSON, which holds people's words: keep it out of logs."""

    call: int
    model: str
    chat: Chat
    schema: dict[str, Any]
    estimated_tokens: int
    unsupported: list[str]


class CallOutcome(TypedDict):
    """Plain JSON. Only `reply` can hold people's words: a server's own error text is never kept."""

    call: int
    result: str  # a `Result`
    problem: NotRequired[str]
    reply: NotRequired[str]
    input_tokens: NotRequired[int]
    output_tokens: NotRequired[int]
    seconds: NotRequired[float]
    retry_after_seconds: NotRequired[float]
    unsupported: NotRequired[str]
    key_missing: NotRequired[bool]  # as under a scheduler with a bare environment: the run goes on without the model
    only_thought: NotRequired[bool]  # the reply reached its limit before the answer began


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _ReplyMessage(BaseModel):
    content: str | list[_Part] | None = None


class _Choice(BaseModel):
    message: _ReplyMessage
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    completion_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    total_tokens: int | None = Field(default=None, ge=0, lt=2**31)


class _Completion(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


def endpoint(settings: Extraction) -> str:
    return (settings.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")


def provider_key(settings: Extraction) -> str:
    return derive_id("", endpoint(settings), settings.model)


def perform(request: Request, settings: Extraction) -> CallOutcome:
    """Send exactly one request. A failure is an outcome, never an exception, which might quote the request."""
    import httpx2
    import openai

    key = os.environ.get(settings.api_key_env, "").strip()
    if problem := _unsendable(key, settings):
        return {"call": request["call"], "result": Result.MISCONFIGURED, "problem": problem}
    if not key and endpoint(settings) == _OPENAI:
        return _without_key(request, settings)
    outcome: CallOutcome = {"call": request["call"], "result": Result.UNAVAILABLE}
    started = time.monotonic()
    try:
        outcome = _read_completion(request, _post(request, settings, key))
    except openai.APIStatusError as error:
        outcome = _read_refusal(request, settings, error.status_code, str(error.body))
        if not key and _refuses_key(error.status_code, str(error.body)):
            outcome = _without_key(request, settings)
        outcome["retry_after_seconds"] = _retry_after(error.response.headers)
    except (openai.APITimeoutError, httpx2.TimeoutException, TimeoutError):
        outcome["problem"] = f"no reply within {settings.timeout_seconds:g} seconds"
        outcome["input_tokens"] = request["estimated_tokens"]  # it may be billed all the same
    except (openai.APIConnectionError, httpx2.HTTPError):
        outcome["problem"] = "the connection failed"
    except ValidationError:
        outcome["problem"] = "its response is no chat completion"
    outcome["seconds"] = time.monotonic() - started
    return outcome


def _unsendable(key: str, settings: Extraction) -> str | None:
    if not _is_url(endpoint(settings)):
        return "The endpoint is no URL. Mend `extraction.base_url` or OPENAI_BASE_URL."
    if not (key.isascii() and key.isprintable()):
        return f"{settings.api_key_env} holds characters that no key has. Set it again."
    return None


def _without_key(request: Request, settings: Extraction) -> CallOutcome:
    problem = f"{urlsplit(endpoint(settings)).hostname} needs a key, and {settings.api_key_env} is not set"
    return {"call": request["call"], "result": Result.MISCONFIGURED, "problem": problem, "key_missing": True}


def _refuses_key(status: int, complaint: str) -> bool:
    return status in (401, 403) or (status == 400 and bool(_BAD_KEY.search(complaint)))


def _is_url(url: str) -> bool:
    import httpx2

    try:
        parts = urlsplit(str(httpx2.URL(url)))
        return bool(parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0)
    except (ValueError, httpx2.InvalidURL):
        return False


def _post(request: Request, settings: Extraction, key: str) -> bytes:
    import openai

    deadline = time.monotonic() + settings.timeout_seconds
    # The queue does all the retrying, so every request is counted and obeys the pause.
    client = openai.OpenAI(
        base_url=endpoint(settings), api_key=key or "none", timeout=settings.timeout_seconds, max_retries=0
    )
    body = bytearray()
    with client, client.chat.completions.with_streaming_response.create(**_parameters(request, settings)) as response:
        # The SDK's time-out starts again with every byte, and a busy server may send blank lines for half an hour.
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(body) > _LONGEST_RESPONSE_BYTES:
                break
    return bytes(body)


def _parameters(request: Request, settings: Extraction) -> dict[str, Any]:
    unsupported = request["unsupported"]
    limit = "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens"
    parameters = {"model": request["model"], "messages": request["chat"], limit: settings.max_output_tokens}
    if "temperature" not in unsupported:
        parameters["temperature"] = 0
    if "json_schema" not in unsupported:
        schema = {"name": "claims", "strict": True, "schema": request["schema"]}
        parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif "json_object" not in unsupported:
        parameters["response_format"] = {"type": "json_object"}
    if settings.reasoning_effort:
        parameters["reasoning_effort"] = settings.reasoning_effort
    return parameters | {"extra_body": settings.extra_body}


def _read_completion(request: Request, body: bytes) -> CallOutcome:
    completion = _Completion.model_validate_json(body)
    content = completion.choices[0].message.content if completion.choices else None
    reply = "".join(part.text for part in content if part.type == "text") if isinstance(content, list) else content
    usage = completion.usage or _Usage()
    input_tokens = usage.prompt_tokens or request["estimated_tokens"]
    # Gemini counts its thinking in the total alone.
    output_tokens = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - input_tokens)
    was_cut = bool(completion.choices) and completion.choices[0].finish_reason == "length"
    answer = (reply or "").rpartition("</think>")[2].strip()
    return {
        "call": request["call"],
        "result": Result.ANSWERED,
        "reply": reply or "",
        "input_tokens": input_tokens,
        "output_tokens": output_tokens or estimate_tokens(reply or ""),
        "only_thought": was_cut and (not answer or answer.startswith("<think>")),
    }


def _read_refusal(request: Request, settings: Extraction, status: int, complaint: str) -> CallOutcome:
    def outcome(result: Result, problem: str = f"HTTP {status}") -> CallOutcome:
        return {"call": request["call"], "result": result, "problem": problem}

    host = urlsplit(endpoint(settings)).hostname
    if status == 402 or (status in (400, 403, 429) and _NO_BALANCE.search(complaint)):
        return outcome(Result.THROTTLED, f"the account at {host} has no credit left (HTTP {status})")
    if _refuses_key(status, complaint):
        problem = f"{host} refused the key (HTTP {status}). Set {settings.api_key_env} to a key for that endpoint."
        return outcome(Result.MISCONFIGURED, problem)
    if status in (404, 405) or (status in (400, 422) and _UNKNOWN_MODEL.search(complaint)):
        problem = (
            f"{host} knows no model {request['model']!r} at that address (HTTP {status}). Check `extraction.model`, "
            "and `extraction.base_url`, which usually ends in /v1."
        )
        return outcome(Result.MISCONFIGURED, problem)
    if status == 429:
        return outcome(Result.THROTTLED)
    if status in (400, 422, 500, 501):
        for parameter, pattern in _COMPLAINTS.items():
            if parameter not in request["unsupported"] and pattern.search(complaint):
                return outcome(Result.UNSUPPORTED) | {"unsupported": parameter}
    for name in _added_fields(settings) if status in (400, 422) else ():
        if re.search(re.escape(name).replace("_", "."), complaint, re.I):
            problem = f"{host} refused `{name}` (HTTP {status}). Change it under [extraction], or take it out."
            return outcome(Result.MISCONFIGURED, problem)
    is_the_batch = status in (400, 413, 422) or _TOO_LONG.search(complaint)
    return outcome(Result.UNUSABLE if is_the_batch else Result.UNAVAILABLE)


def _added_fields(settings: Extraction) -> list[str]:
    return [*settings.extra_body, *(["reasoning_effort"] if settings.reasoning_effort else [])]


def _retry_after(headers: Mapping[str, str]) -> float:
    """In seconds. A date is measured against the server's own clock."""
    value = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
        return float(value)
    try:
        return (parsedate_to_datetime(value) - parsedate_to_datetime(headers.get("date", ""))).total_seconds()
    except (ValueError, TypeError):
        return 0.0
