"""The ASGI application of one home."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from fastapi.middleware.cors import CORSMiddleware
from prometheus_client import CONTENT_TYPE_LATEST

from memory_pipeline.client.calls import NOTICES_HEADER, SPACES
from memory_pipeline.memory import Memory
from memory_pipeline.server import errors
from memory_pipeline.server.host_and_size_checks import Guard
from memory_pipeline.server.mcp import McpEndpoint
from memory_pipeline.server.metrics import Metrics
from memory_pipeline.server.page import add_page
from memory_pipeline.server.routes import Routes
from memory_pipeline.server.token_auth import Access


class App(FastAPI):
    """`host` is the address that it listens on."""

    def __init__(self, memory: Memory, host: str = "127.0.0.1") -> None:
        super().__init__(
            title="memory-pipeline",
            summary="Long-term memory for AI agents. Bodies and results have the names of the Python API.",
            version=version("memory-pipeline"),
            docs_url=None,  # those pages load scripts from other hosts
            redoc_url=None,
            redirect_slashes=False,
            exception_handlers=dict.fromkeys(errors.HANDLED, errors.refuse),
        )
        self.access, metrics, settings = Access(memory._home), Metrics(memory), memory._home.config.server
        add_page(self, routes := Routes(memory, self.access), memory)
        self.router.routes += routes.router.routes
        tools = McpEndpoint(memory, self.access)
        for path in ("/mcp", SPACES + "/{space}/mcp"):
            self.router.add_route(path, tools, include_in_schema=False)  # type: ignore[arg-type]

        @self.get("/healthz", operation_id="healthz")
        async def healthz() -> dict[str, str]:
            """200 while the log can be read. It needs no token."""
            memory._home.log.head()
            return {"status": "ok"}

        @self.get("/metrics", include_in_schema=False)
        def show_metrics() -> Response:
            return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

        self.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[NOTICES_HEADER, "Retry-After"],
        )
        self.add_middleware(Guard, host=host, settings=settings, metrics=metrics)

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document
