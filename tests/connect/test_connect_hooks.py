"""The hooks: called as commands, and run the way that each agent runs what `connect` wrote."""

import json
import shutil
import subprocess

import pytest
from conftest import WORDS_ONLY
from filelock import FileLock
from paths import DATA
from servers import PATIENCE_SECONDS, eventually

from memory_pipeline import Memory
from memory_pipeline.connect.background import run_in_turn
from memory_pipeline.connect.hook_protocol import LONGEST_OUTPUT, fitted

pytestmark = pytest.mark.usefixtures("user_folder")
TRANSCRIPT = DATA / "exports" / "claude-code.jsonl"


@pytest.fixture
def repository(memory, consolidate, user_folder):
    """The memory knows of this one and of another."""
    (user_folder / "shop" / ".git").mkdir(parents=True)
    (user_folder / "shop" / "web").mkdir()
    for project, tool in ("shop", "pnpm"), ("engine", "cargo"):
        memory.remember(f"Always run the tests with {tool}.", project=project, time="2020-01-01T09:00Z")
    consolidate(memory)
    return user_folder / "shop"


def tools_in(text):
    return [tool for tool in ("pnpm", "cargo") if tool in text]


def test_the_start_hook_briefs_on_the_working_folders_project(cli, memory, repository, monkeypatch):
    def started(event):
        return cli("hook", "start", input=event).stdout

    brief = started(json.dumps({"cwd": str(repository / "web"), "source": "startup"}))
    assert tools_in(brief) == ["pnpm"]
    assert memory.ingest([{"text": brief}]).added == 0
    assert tools_in(started('{"cwd": null}')) == ["pnpm", "cargo"]

    monkeypatch.chdir(repository)
    for unusable in "", "[1]", "{}", b"\xff{":
        assert tools_in(started(unusable)) == ["pnpm"]

    (memory.home / "config.toml").write_text(f'importing.project_aliases.shop = "engine"\n{WORDS_ONLY}')
    assert tools_in(started("{}")) == ["cargo"]


@pytest.mark.parametrize("event", ["start", "end"])
@pytest.mark.parametrize("damaged", ["config.toml", "log.sqlite"])
def test_a_hook_on_a_damaged_home_says_so_and_succeeds(cli, home_path, event, damaged):
    (home_path / damaged).write_text("not what it should be\n" * 100)

    result = cli("hook", event, input="{}")

    assert (result.exit_code, result.stdout) == (0, "")
    assert damaged in result.stderr


def test_a_brief_is_made_shorter_rather_than_cut_by_the_agent():
    assert LONGEST_OUTPUT // 2 < len(fitted(lambda budget: "x" * 8 * budget)) < LONGEST_OUTPUT


def test_a_background_run_leaves_the_work_to_one_that_already_waits(memory):
    shutil.copy(TRANSCRIPT, memory.home / "inbox")

    with FileLock(memory.home / "background-next.lock"):
        run_in_turn(memory.home)

    assert list(memory.evidence()) == []


def test_a_background_run_with_nothing_new_starts_no_job(memory, repository):
    run_in_turn(memory.home)

    assert memory.status().last_run is None


@pytest.mark.slow
def test_claude_codes_hooks_brief_and_import_without_waiting(memory, repository, user_folder):
    memory.connect("claude-code", write=True)
    hooks = json.loads((user_folder / ".claude/settings.json").read_text())["hooks"]
    (repository / "filelock.py").write_text("raise SystemExit('imported from the working folder')")
    transcripts = user_folder / ".claude/projects/orchard"
    transcripts.mkdir(parents=True)
    shutil.copy(TRANSCRIPT, transcripts)
    (memory.home / "inbox" / "broken.jsonl").write_text('{"text": "Fine."}\n{"text": \n{"text": "Fine too."}\n')

    def fire(event):
        command, told = hooks[event][0]["hooks"][0]["command"], json.dumps({"cwd": str(repository)})
        options = {"shell": True, "capture_output": True, "text": True, "check": True, "timeout": PATIENCE_SECONDS}
        return subprocess.run(command, input=told, cwd=repository, **options).stdout

    assert tools_in(fire("SessionStart")) == ["pnpm"]
    with FileLock(memory.home / "background.lock"):  # The hook returns although its work can't even begin.
        assert fire("SessionEnd") == ""
    eventually(lambda: (run := memory.status().last_run) and run.finished_at)

    with FileLock(memory.home / "background.lock"), Memory(memory.home) as now:
        assert "We deploy on Tuesdays." in [message.text for message in now.evidence(project="orchard")]
        assert now.status().last_run.outcome == "succeeded"
        assert not now.status().waiting.messages
    assert "broken.jsonl" in (memory.home / "background.log").read_text()


OPENCLAW = """
import handler from "./handler.mjs";
const briefs = [];
for (const sessionKey of ["agent:main:main", "agent:main:main", "agent:main:telegram:group:1", "agent:main:cron:1"]) {
  const context = { sessionKey, bootstrapFiles: [{ name: "SOUL.md", path: "/SOUL.md", content: "", missing: false }] };
  await handler({ type: "agent", action: "bootstrap", sessionKey, context });
  briefs.push(context.bootstrapFiles.map((file) => file.content));
}
await handler({ type: "command", action: "new", context: {} });
console.log(JSON.stringify(briefs));
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_openclaws_hook_briefs_the_main_session_alone_and_survives_an_uninstall(memory, repository, user_folder):
    memory.connect("openclaw", write=True)
    handler = (user_folder / ".openclaw/hooks/memory-pipeline/handler.js").read_text()

    def briefs(source):
        (repository / "handler.mjs").write_text(source)
        command = ["node", "--input-type=module", "--eval", OPENCLAW]
        printed = subprocess.run(command, cwd=repository, capture_output=True, check=True, timeout=PATIENCE_SECONDS)
        return [[tools_in(content) for content in added] for _, *added in json.loads(printed.stdout)]

    patient = handler.replace("timeout: 20000", "timeout: 0")
    assert briefs(patient) == [[["pnpm", "cargo"]], [["pnpm", "cargo"]], [], []]
    eventually((memory.home / "background.log").exists)  # The end hook's import reports the missing folder.
    with FileLock(memory.home / "background.lock"):
        assert briefs(handler.replace(' = ["/', ' = ["/gone/')) == [[], [], [], []]
