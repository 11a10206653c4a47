"""Recall on every prompt, resuming, and an agent that is connected to a server elsewhere."""

import json
import shutil
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner
from paths import DATA
from served import served

from memory_pipeline.cli import main
from memory_pipeline.client.discovery import advertised
from memory_pipeline.client.transcript_upload import send_transcripts

pytestmark = pytest.mark.usefixtures("user_folder")
TRANSCRIPT = DATA / "exports" / "claude-code.jsonl"
ASKED = "Which port does the staging database listen on?"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("served") / "home") as running, pytest.MonkeyPatch.context() as patch:
        patch.setattr("memory_pipeline.client.prompt_hook.WAIT_SECONDS", 120)
        said = {"time": "2020-01-01T09:00Z", "conversation": "earlier"}
        running.memory.remember("The staging database listens on port 5433.", project="shop", **said)
        running.memory.remember("The staging database listens on port 6001.", project="engine", **said)
        running.memory.remember("I live in Lyon.", **said)
        running.run()
        with advertised(running.memory.home, running.url, running.token(None, "read")):
            yield running


@pytest.fixture
def hook(server, request):
    def fire(word, *flags, home=server.memory.home, **event):
        told = json.dumps({"session_id": request.node.name, "cwd": "/code/shop", **event})
        result = CliRunner().invoke(main, ["hook", word, "--home", str(home), *flags], input=told)
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    return fire


def test_a_prompt_gets_what_is_found_in_its_project_once_in_a_conversation(hook, server):
    recalled = hook("prompt", prompt=ASKED)

    assert "5433" in recalled and "6001" not in recalled
    assert server.memory.ingest([{"text": recalled}]).added == 0
    assert hook("prompt", prompt=ASKED) == ""
    assert hook("prompt", prompt=ASKED, session_id="another") == recalled
    assert not any("5433" in file.read_text() for file in (server.memory.home / "hooks").iterdir())


@pytest.mark.parametrize("prompt", ["Draw a unicorn juggling pineapples.", "", "/compact", None, "\ud800"])
def test_a_prompt_that_finds_nothing_gets_nothing(hook, prompt):
    assert hook("prompt", prompt=prompt) == ""


def test_what_the_brief_or_the_conversation_itself_said_is_not_sent_again_until_it_is_compacted(hook):
    assert "5433" in hook("start", source="startup")
    assert hook("prompt", prompt=ASKED) == ""

    assert hook("prompt", prompt=ASKED, session_id="earlier") == ""
    hook("start", source="compact", session_id="earlier", cwd="/code/other")
    assert "5433" in hook("prompt", prompt=ASKED, session_id="earlier")


def test_resuming_adds_only_what_is_new(hook, server):
    assert "Lyon" in hook("start", source="startup")
    assert hook("start", source="resume") == hook("start", source="resume", session_id="unknown") == ""

    server.memory.remember("I work as a nurse.", time="2020-01-02T09:00Z")
    server.run()

    update = hook("start", source="resume")
    assert "nurse" in update and "Lyon" not in update
    assert "Lyon" in hook("start", source="compact")


def test_gemini_and_cursor_are_answered_in_their_own_json(hook):
    briefed = f"<hook_context>{'The user said: I live in Lyon. ' * 50}</hook_context>\n\n{ASKED}"
    gemini = json.loads(hook("prompt", "--agent", "gemini-cli", prompt=briefed))["hookSpecificOutput"]
    cursor = json.loads(hook("start", "--agent", "cursor", cwd="", workspace_roots=["/code/engine"]))

    assert (gemini["hookEventName"], "5433" in gemini["additionalContext"]) == ("BeforeAgent", True)
    assert "Lyon" not in gemini["additionalContext"]
    assert "6001" in cursor["additional_context"] and "5433" not in cursor["additional_context"]


def test_without_a_server_the_prompt_hook_loads_nothing_heavy_and_says_nothing(home_path):
    command = [sys.executable, "-X", "importtime", "-m", "memory_pipeline", "hook", "prompt"]
    told = json.dumps({"prompt": ASKED})

    done = subprocess.run([*command, "--home", home_path, "--space", "kim"], input=told, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (0, "")
    assert "prompt_hook" in done.stderr and not any(name in done.stderr for name in ("pydantic", "click", "sqlite3"))


def test_a_server_that_never_answers_is_given_up_on(cli, home_path, monkeypatch):
    monkeypatch.setattr("memory_pipeline.client.prompt_hook.WAIT_SECONDS", 0.05)
    mute = socket.create_server(("127.0.0.1", 0))
    with mute, advertised(home_path, f"http://127.0.0.1:{mute.getsockname()[1]}", "token"):
        result = cli("hook", "prompt", input=json.dumps({"prompt": ASKED}))

    assert (result.exit_code, result.stdout, "doctor" in result.stderr) == (0, "", True)


def test_an_agent_on_another_machine_reads_from_the_server(server, hook, cli, memory, user_folder, monkeypatch):
    connect = "connect", "codex", "--write", "--url", server.url
    assert "MEMORY_PIPELINE_TOKEN" in cli(*connect).stderr
    monkeypatch.setenv("MEMORY_PIPELINE_TOKEN", server.token("ana"))
    assert cli(*connect).exit_code == 1 and list(user_folder.iterdir()) == []

    monkeypatch.setenv("MEMORY_PIPELINE_TOKEN", token := server.token("default"))
    assert cli(*connect).exit_code == 0
    monkeypatch.delenv("MEMORY_PIPELINE_TOKEN")

    assert not any(token in file.read_text() for file in (user_folder / ".codex").iterdir())
    assert (memory.home / "remotes.json").stat().st_mode & 0o777 == 0o600
    assert "5433" in hook("prompt", "--url", server.url, home=memory.home, prompt=ASKED)
    assert "Lyon" in hook("start", "--url", server.url, home=memory.home)
    memory.disconnect("codex")
    assert token not in (memory.home / "remotes.json").read_text()


def test_its_transcripts_reach_the_server_as_a_local_import_would_read_them(
    server, cli, memory, user_folder, monkeypatch
):
    def said(where, space):
        return [(m.text, m.role, m.origin, m.project, m.conversation, m.said_at) for m in where.evidence(space=space)]

    monkeypatch.setenv("MEMORY_PIPELINE_TOKEN", server.token("kim"))
    cli("connect", "claude-code", "--write", "--url", server.url, "--space", "kim")
    (folder := user_folder / ".claude/projects/orchard").mkdir(parents=True)

    for _ in range(2):
        shutil.copy(TRANSCRIPT, folder)
        send_transcripts(memory._home, server.url, "kim")

    assert said(memory, "kim") == [] and not list(memory.home.glob("*outbox*"))
    memory.ingest(TRANSCRIPT, space="kim")
    assert said(server.memory, "kim") == said(memory, "kim") != []
