"""Every refusal has one shape, and repeats no more of a request than a name or an id."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from memory_pipeline import progress
from memory_pipeline.errors import BadArgument, BadInput, Denied, HomeError, MemoryPipelineError, NotFound, RunFailed

_KINDS: dict[int, type[MemoryPipelineError]] = {401: Denied, 403: Denied, 404: NotFound, 429: Denied, 503: HomeError}
_PROBLEMS_SHOWN = 5


class Refusal(BaseModel):
    error: str = Field(description="The cause and the remedy.")
    type: str = Field(description="The Python API's error: BadInput, NotFound, Denied and so on.")


def refusal(
    status: int, reason: str, kind: type[Exception] | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    body = {"error": reason, "type": (kind or _KINDS.get(status, BadInput)).__name__}
    return Response(json.dumps(body), status, headers, "application/json")


async def refuse(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError():
            return refusal(422, " ".join(map(_problem, error.errors()[:_PROBLEMS_SHOWN])), BadArgument)
        case BadInput():
            return refusal(400, str(error), BadArgument if isinstance(error, BadArgument) else BadInput)
        case NotFound():
            return refusal(404, str(error))
    # These name the server's files, and other spaces' rows.
    progress.logger.error(str(error))
    if isinstance(error, RunFailed):
        return refusal(409, "The last run published nothing. `memory-pipeline status` says why.", RunFailed)
    return refusal(503, "The server can't use its home just now. Its log says why.")


HANDLED = (HTTPException, RequestValidationError, MemoryPipelineError)


def _problem(error: Mapping[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']} at character {error['loc'][-1]}."
    place = ".".join(str(part)[:50] for part in error["loc"] if part not in ("one", "many"))
    return f"{place}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."
