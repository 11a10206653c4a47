"""`doctor`: tries a connection as the agent would use it, from its settings to its transcripts."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memory_pipeline.connect.agents import AGENTS
from memory_pipeline.connect.environment import needed_variables
from memory_pipeline.connect.file_edits import current_text
from memory_pipeline.connect.launch_commands import HOOK_SECONDS, Launcher, Setup, shell_fields
from memory_pipeline.connect.settings import Installed, installed, setup_of
from memory_pipeline.errors import BadInput, MemoryPipelineError
from memory_pipeline.importers.files.folders_and_zips import paths_under
from memory_pipeline.read.prompt_blocks import TAG
from memory_pipeline.schema.evidence import DEFAULT_SPACE
from memory_pipeline.store.home import Home

_SERVER_SECONDS = 120
State = Literal["ok", "warning", "failed"]
Result = tuple[State, str]


@dataclass(frozen=True, slots=True)
class Finding:
    agent: str
    check: str
    state: State
    detail: str  # with the remedy, unless it is `ok`


def examine(home: Home, agent: str | None, is_served: Callable[[Path], bool]) -> Iterator[Finding]:
    """One agent, or else each one that is connected."""
    for name in [agent] if agent else AGENTS:
        try:
            server = installed(setup_of(name, Launcher(home, DEFAULT_SPACE)))
            if server:
                yield from _examine(name, server, home, is_served)
            elif agent:
                yield Finding(name, "settings", "failed", f"It has none of ours. Run `connect {name} --write`.")
        except MemoryPipelineError as error:
            yield Finding(name, "settings", "failed", str(error))


def _examine(agent: str, server: Installed, home: Home, is_served: Callable[[Path], bool]) -> Iterator[Finding]:
    folder = Path(server.flag("--home") or home.path)
    if not (folder / "log.sqlite").exists():  # Starting the server would make an empty one.
        raise BadInput(f"Its home, {folder}, is gone. Run `memory-pipeline connect {agent} --write`.")
    launcher = Launcher(Home(folder), server.flag("--space") or DEFAULT_SPACE, server.flag("--url"))
    try:
        setup = setup_of(agent, launcher)
        yield Finding(agent, "settings", *_settings(agent, launcher, setup))
        yield Finding(agent, "tools", *_tools(server, launcher))
        yield Finding(agent, "brief", *_brief(launcher, setup))
        if agent != "openclaw":
            absent: Result = "warning", "Prompts get no recall until `memory-pipeline serve` runs on this home."
            served: Result = "ok", f"{launcher.url or 'The local server'} is asked on each prompt."
            yield Finding(agent, "recall", *(served if launcher.url or is_served(folder) else absent))
        yield Finding(agent, "transcripts", *_transcripts(launcher, setup))
    finally:
        launcher.home.close()


def _settings(agent: str, launcher: Launcher, setup: Setup) -> Result:
    for edit in (*setup.edits, launcher.watching(setup.transcripts)):
        if edit.applied(text := current_text(edit.path)) != text:
            flags = shlex.join(launcher.flags)
            return "failed", f"{edit.path} is out of date. Run `memory-pipeline connect {agent} --write {flags}`."
    if obstacles := setup.obstacles():
        return "failed", " ".join(obstacles)
    return "ok", f"Connected to the space {launcher.space} of {launcher.url or launcher.home.path}."


def _tools(server: Installed, launcher: Launcher) -> Result:
    import anyio
    from mcp import ClientSession, StdioServerParameters, stdio_client

    # As little of the environment as the strictest agent passes on.
    names = [*needed_variables(launcher.home.config), "PYTHONPATH"]
    passed = {name: os.environ[name] for name in names if name in os.environ}
    parameters = StdioServerParameters(command=server.command[0], args=server.command[1:], env=passed)

    async def ask() -> Result:
        with anyio.fail_after(_SERVER_SECONDS):
            async with stdio_client(parameters, errors) as streams, ClientSession(*streams) as session:
                await session.initialize()
                tools = [tool.name for tool in (await session.list_tools()).tools]
                result = await session.call_tool("recall", {"query": "memory", "k": 1})
        if result.is_error:
            in_block = "".join(getattr(part, "text", "") for part in result.content).splitlines()[1:-1]
            return "failed", f"`recall` fails: {' '.join(in_block)}"
        return "ok", f"The MCP server offers {', '.join(tools)}, and answers."

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            return anyio.run(ask)
        except Exception as error:  # The SDK has many ways to say that a server has gone.
            errors.seek(0)
            reason = _last_line(errors.read()) or getattr(error, "strerror", None) or "it gave no answer"
            return "failed", f"{server.command[0]} does not serve: {reason.rstrip('.')}. Mend that, or connect again."


def _brief(launcher: Launcher, setup: Setup) -> Result:
    line = shell_fields(launcher.command("hook", "start", *setup.hook_flags), sys.platform)["command"]
    shell = ["powershell", "-NoProfile", "-Command"] if sys.platform == "win32" else ["sh", "-c"]
    event, seconds = json.dumps({"cwd": str(Path.cwd())}), HOOK_SECONDS["start"]
    try:
        done = subprocess.run(
            [*shell, line], input=event, capture_output=True, encoding="utf-8", errors="replace", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return (
            "warning",
            f"The hook took over the {seconds} s that the agent waits. `serve` makes it quicker.",
        )
    if f"<{TAG}" not in done.stdout:
        return "failed", f"The hook printed no brief. {_last_line(done.stderr)}"
    return "ok", f"The hook prints a brief of {len(done.stdout):,} characters in this folder."


def _transcripts(launcher: Launcher, setup: Setup) -> Result:
    from memory_pipeline.orchestration.runs.reports import last_run

    present = [each for each in setup.transcripts if each.exists()]
    paths = [path for each in present for path in (paths_under(each) if each.is_dir() else [each])]
    if unreadable := [path for path in paths if path.is_dir() or not os.access(path, os.R_OK)]:
        return "failed", f"{unreadable[0]} can't be read. Check its permissions."
    if not launcher.url and (run := last_run(launcher.home)) and run.outcome == "failed":
        return "failed", "The last run failed, so new conversations give no facts. `memory-pipeline status` says why."
    if not paths:
        return "warning", f"There is none yet in {setup.transcripts[0]}. Have a conversation, and look again."
    return "ok", f"Files {'to send' if launcher.url else 'watched'} in {setup.transcripts[0]}: {len(paths):,}."


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
