"""Commands that connect an agent and check on it, and the one that its hooks call."""

from __future__ import annotations

import os
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

import click

from memory_pipeline.cli.base import HOME, SPACE, command
from memory_pipeline.cli.output import Output
from memory_pipeline.client.discovery import connected_server, local_address, local_server
from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.connect.settings import Connection
    from memory_pipeline.schema.answers import Brief

_AGENT = click.Choice(["claude-code", "codex", "openclaw", "gemini-cli", "cursor"])
_NOT_CONNECTED = "Nothing was changed. --write merges these settings into the files. After that:"
_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}
url_option = click.option("--url", metavar="URL", help="The server that `connect --url` named, in place of the home.")


@command("connect", SPACE)
@click.argument("agent", type=_AGENT)
@click.option("--write", is_flag=True, help="Merge the settings into those files, keeping a backup of each.")
@click.option("--url", metavar="URL", help="Use the memory on this server. Set MEMORY_PIPELINE_TOKEN to its token.")
def connect(memory: Memory, out: Output, agent: str, write: bool, url: str | None, space: str | None) -> None:
    """Print the settings that give an agent this memory: the MCP server, hooks, and its transcripts to watch."""
    from memory_pipeline.client.remote import TOKEN_VARIABLE, RemoteMemory
    from memory_pipeline.connect import remote_tokens, settings

    space = memory._space(space)
    if url is not None and write:
        token = os.environ.get(TOKEN_VARIABLE, "").strip() or remote_tokens.kept_token(memory.home, url, space) or ""
        with RemoteMemory(url, token, space=space) as remote:
            remote.brief()  # A wrong address, token or space shows now, and not inside the agent.
        remote_tokens.keep_token(memory.home, url, space, token)
    connection = settings.connect(memory._home, agent, space, write=write, url=url)
    out.result(connection, lambda: _show(out, connection, None if write else _NOT_CONNECTED))


@command("disconnect", HOME)
@click.argument("agent", type=_AGENT)
@click.option("--write/--dry-run", default=True, help="Change the files, as by default, or only show what would go.")
def disconnect(memory: Memory, out: Output, agent: str, write: bool) -> None:
    """Take out of an agent's settings what `connect` put in, keeping a backup of each file."""
    connection = memory.disconnect(agent, write=write)
    out.result(connection, lambda: _show(out, connection, None if write else "Nothing was changed."))


@command("doctor", HOME)
@click.argument("agent", type=_AGENT, required=False)
def doctor(memory: Memory, out: Output, agent: str | None) -> None:
    """Try each connected agent's settings, tools, hooks and transcripts. It exits with 1 if one of them fails."""
    from memory_pipeline.connect.doctor import examine

    findings = []
    for finding in examine(memory._home, agent, lambda home: bool(local_address(home))):
        findings.append(finding)
        if not out.as_json:
            name = f"{finding.agent} {finding.check}"
            out.marked((f"{finding.state:<8}", _STYLES[finding.state]), (f"{name}: ", "bold"), (finding.detail, None))
    if not findings:
        out.notice("No agent is connected. Start with `memory-pipeline connect claude-code`, or name another.")
    out.result(findings, lambda: None)
    if not findings or any(finding.state == "failed" for finding in findings):
        raise click.exceptions.Exit(1)


@command("hook", SPACE, opens_home=False)
@click.argument("event", type=click.Choice(["start", "prompt", "end"]))
@click.option("--agent", type=_AGENT, help="Answer in this agent's format. Default: plain text.")
@url_option
def hook(folder: str | None, out: Output, event: str, agent: str | None, url: str | None, space: str | None) -> None:
    """What `connect` has an agent call, when a conversation starts, on each prompt, and when it ends.

    `start` prints the project's brief, `prompt` what a running server recalls, and `end` imports and runs in the
    background. It exits with 0 whatever goes wrong, so that it never stops the agent.
    """
    from memory_pipeline.client import prompt_hook
    from memory_pipeline.connect import background

    try:
        with Memory(folder) as memory:
            if event == "start":
                _print_brief(memory, memory._space(space), agent, url)
            elif event == "prompt":
                prompt_hook.run(memory.home, memory._space(space), agent, url)
            elif url:
                background.start("memory_pipeline.client.transcript_upload", memory.home, url, memory._space(space))
            elif not local_address(memory.home):  # A server imports by itself.
                background.start_run(memory.home)
    except (MemoryPipelineError, OSError) as error:
        out.notice(f"memory-pipeline: {error}")
    except Exception as error:
        out.notice(f"memory-pipeline: the hook failed with {type(error).__name__}. Please report that as a bug.")


def _print_brief(memory: Memory, space: str, agent: str | None, url: str | None) -> None:
    from memory_pipeline.connect.hook_protocol import Event, answer, project_in
    from memory_pipeline.connect.opening_brief import briefing
    from memory_pipeline.connect.sent_memories import Told

    event = Event.read()
    project = project_in(memory._home, event.folder)

    def brief(budget: int) -> Brief:
        if server:
            with nullcontext() if url else suppress(MemoryPipelineError):  # The home can answer for its own server.
                return server.brief(budget=budget, space=space, project=project)
        return memory.brief(budget=budget, space=space, project=project)

    with (connected_server(memory.home, url, space) if url else local_server(memory.home)) or nullcontext() as server:
        answer(agent, "start", briefing(brief, event, Told(memory.home, agent, space, event.conversation), agent))


def _show(out: Output, connection: Connection, unwritten: str | None) -> None:
    for file in connection.files:
        if unwritten:
            out.line(f"# {file.path}", "bold")
            out.line(file.settings.rstrip() + "\n")
        else:
            backup = f" (backup: {file.backup.name})" if file.backup else ""
            out.line(f"{file.outcome.capitalize()}: {file.path}{backup}")
    if unwritten:
        out.line(unwritten)
    for note in connection.notes:
        out.line(note, "yellow")
