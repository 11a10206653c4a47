"""The MCP tools over streamable HTTP. Each request stands alone, so no session can pass from one token to another."""

from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from fastapi import HTTPException, Request
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Send
from starlette.types import Scope as Connection

from memory_pipeline.client.calls import BODY_BYTES, MOST_HITS
from memory_pipeline.mcp.server import Server
from memory_pipeline.mcp.tools import Tools
from memory_pipeline.memory import Memory
from memory_pipeline.server.token_auth import Access
from memory_pipeline.store.tokens import Scope

_KEPT = 256
_GUARDED_ALREADY = TransportSecuritySettings(enable_dns_rebinding_protection=False)


class McpEndpoint:
    path_format = "/mcp"  # its name in the log and the metrics

    def __init__(self, memory: Memory, access: Access) -> None:
        self._memory, self._access = memory, access
        self._server = lru_cache(_KEPT)(self._new_server)

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        request = Request(connection)
        token = self._access.admit(request, Scope.READ)
        if request.method != "POST":
            raise HTTPException(405, "MCP requests are POSTs: this server opens no stream.", {"Allow": "POST"})
        space = unquote(request.path_params.get("space", "")) or token.space
        if space is None:
            raise HTTPException(400, "This token is for every space. Name one: /v1/spaces/NAME/mcp.")
        project = request.query_params.get("project") or None
        server = self._server(self._memory._space(space), project, token.scope.includes(Scope.WRITE))
        server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=BODY_BYTES,
            transport_security=_GUARDED_ALREADY,
        )
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(connection, receive, send)

    def _new_server(self, space: str, project: str | None, may_write: bool) -> Any:
        server = Server(Tools(self._memory, space, project, most_hits=MOST_HITS))
        if not may_write:
            server.remove_tool("remember")
        return server
