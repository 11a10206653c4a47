"""The package works in a fresh environment, outside the checkout."""

import json
import os
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from paths import ROOT
from servers import PATIENCE_SECONDS, eventually, free_port, running

pytestmark = pytest.mark.slow


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """From a new wheel, or from what INSTALL_FROM names, such as a git URL."""
    folder = tmp_path_factory.mktemp("installed")
    if not (source := os.environ.get("INSTALL_FROM")):
        uv("build", "--wheel", "--out-dir", folder, ROOT)
        (source,) = folder.glob("*.whl")
    uv("venv", "--python", sys.executable, folder / "venv")
    constraints = ROOT / "constraints.txt"
    uv("pip", "install", "--compile-bytecode", "--python", folder / "venv", "--constraints", constraints, source)
    assert [*folder.glob("venv/lib/*/site-packages/assets"), *folder.glob("venv/lib/*/site-packages/checks")] == []
    return folder / "venv" / "bin" / "memory-pipeline"


def test_the_demo_runs(program, tmp_path):
    done = subprocess.run([program, "demo"], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "provenance passed" in done.stdout


def test_the_ui_serves_the_graph(program, home_path, tmp_path):
    port = free_port()
    query = json.dumps({"query": "{ assetNodes { assetKey { path } } }"}).encode()
    request = Request(f"http://127.0.0.1:{port}/graphql", query, {"Content-Type": "application/json"})

    def has_the_graph():
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
                return b'"published"' in reply.read()
        except OSError:
            return False

    with running([program, "ui", "--port", port], tmp_path / "ui.log", cwd=tmp_path) as ui:
        eventually(has_the_graph)
        ui.send_signal(signal.SIGINT)
        ui.wait(PATIENCE_SECONDS)


def test_the_mcp_server_answers(program, home_path, tmp_path):
    async def converse():
        server = StdioServerParameters(command=str(program), args=["mcp", "--home", str(home_path)], cwd=tmp_path)
        with (tmp_path / "mcp.log").open("w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
                await session.initialize()
                await session.call_tool("remember", {"text": "I live in Lyon.", "role": "user"})
                return await session.call_tool("recall", {"query": "Where do I live?"})

    assert "Lyon" in anyio.run(converse).content[0].text
