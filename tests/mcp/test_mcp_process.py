"""The MCP server as an agent meets it: a process on standard input and output, with real runs behind it."""

import json
import os
import re
import subprocess
import sys

import anyio
import pytest
from filelock import FileLock
from mcp import Client, StdioServerParameters
from servers import PATIENCE_SECONDS, eventually

from memory_pipeline import Memory

pytestmark = pytest.mark.slow
SERVER = [sys.executable, "-m", "memory_pipeline", "mcp"]


@pytest.fixture(autouse=True)
def _until_no_run_is_left(home_path):
    yield
    with FileLock(home_path / "background-next.lock"), FileLock(home_path / "background.lock"):
        pass


def test_an_agent_remembers_recalls_at_once_and_later_finds_the_fact_with_its_chain(home_path, tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    arguments = [*SERVER[1:], "--space", "ana", "--project", "."]
    server = StdioServerParameters(command=SERVER[0], args=arguments, env=dict(os.environ), cwd=tmp_path / "shop")
    unreadable = []

    async def notice(message):
        unreadable.extend([message] if isinstance(message, Exception) else [])

    async def converse():
        async with Client(server, message_handler=notice) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            (message_id,) = re.findall(r"\[(\w+)]", await call("remember", text="I live in Oslo.", role="user"))
            assert "I live in Oslo." in await call("recall", query="Where do I live?")
            with anyio.fail_after(PATIENCE_SECONDS):
                while not (backed := re.search(r"Backs the fact \[(\w+)]", await call("why", id=message_id))):
                    await anyio.sleep(0.5)
            assert backed[1] in await call("recall", query="Where do I live?")
            assert "I live in Oslo." in await call("brief")
            assert f"Message [{message_id}]" in await call("why", id=backed[1])

    anyio.run(converse)

    assert unreadable == []
    with Memory(home_path) as memory:
        assert [(fact.topic, fact.relayed) for fact in memory.facts(space="ana")] == [("residence", True)]
        assert [message.project for message in memory.evidence(space="ana")] == ["shop"]
        assert memory.status().last_run


def test_standard_output_is_protocol_alone_and_leaving_starts_the_last_run(home_path, tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    # The masked key makes the engine give a notice, which belongs in the reply.
    stored = {"text": "我住在杭州。My key is sk-proj-Zx81kq0Pw7LmN4vB2cD9eF6gH3jR5tY0uI.", "role": "user"}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "remember", "arguments": stored}},
    ]
    lines = []
    with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        for request in requests:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **request}).encode() + b"\n")
            server.stdin.flush()
            lines += [server.stdout.readline()] if "id" in request else []
        rest, errors = server.communicate(timeout=PATIENCE_SECONDS)

    assert [(reply["id"], "result" in reply) for reply in map(json.loads, lines)] == [(1, True), (2, True)]
    assert (rest, server.returncode) == (b"", 0)
    assert b"Credentials masked: 1." in lines[-1] and errors == b""
    with Memory(home_path) as memory:
        assert eventually(lambda: memory.facts("residence"))[0].quote == "我住在杭州。"
