"""The owner's page: an empty shell at `/`, which anyone may load, and its data, which needs a token."""

from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from memory_pipeline.exports.html import live_page
from memory_pipeline.exports.live_page import live_data, live_version
from memory_pipeline.memory import Memory
from memory_pipeline.read.view import View
from memory_pipeline.server.routes import Routes
from memory_pipeline.store.tokens import Scope, Token

_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "Referrer-Policy": "same-origin"}


class TimelineArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sensitive: bool = Field(default=False, description="Include sensitive facts.")
    unless: str = Field(default="", max_length=100, description="A `version` that the caller has already.")


@dataclass(frozen=True)
class Timeline:
    """`page` is null if the caller has this version."""

    version: str
    page: dict[str, Any] | None


def add_page(app: FastAPI, routes: Routes, memory: Memory) -> None:
    home, shell = memory._home, live_page()

    def timeline(_: Token, space: str, arguments: TimelineArguments) -> Timeline:
        """What the page at `/` draws. Its shape may change from one release to the next."""

        def read(view: View) -> Timeline:
            version = live_version(home, view, sensitive=arguments.sensitive)
            is_new = version != arguments.unless
            return Timeline(version, live_data(home, view, sensitive=arguments.sensitive) if is_new else None)

        return memory._read(read, space)

    routes.add("timeline", "GET", "/{space}/timeline", Scope.READ, timeline, Timeline, TimelineArguments)
    app.add_route("/", lambda _: HTMLResponse(shell, headers=_HEADERS), methods=["GET"], include_in_schema=False)
