"""`connect`, on agents' folders that the tests make."""

import json
import os
import shlex
import tomllib
from pathlib import Path

import pytest
from conftest import WORDS_ONLY
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import DATA

from memory_pipeline import BadInput, Memory
from memory_pipeline.connect.json_text import read_json5, rewrite_json
from memory_pipeline.importers.watched_folders import scan

pytestmark = pytest.mark.usefixtures("user_folder")
AGENTS = ["claude-code", "codex", "openclaw", "gemini-cli", "cursor"]
EXPORTS = DATA / "exports"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


def watched(memory):
    return tomllib.loads((memory.home / "config.toml").read_text())["importing"]["watch"]


def keeps_lines(before, path):
    """Every line is still there, in order. One may have gained a comma."""
    after = iter(path.read_text().splitlines())
    return all(any(line.replace(",", "") == later.replace(",", "") for later in after) for line in before.splitlines())


@pytest.mark.parametrize("agent", AGENTS)
def test_without_write_it_only_prints(agent, cli, user_folder, home_path):
    printed = cli("connect", agent)

    assert printed.exit_code == 0
    assert all(word in printed.stdout for word in ('"mcp"', "hook", "watch = ", str(home_path), "--write"))
    assert contents(user_folder) == {}
    assert (home_path / "config.toml").read_text() == WORDS_ONLY


@pytest.mark.parametrize("agent", AGENTS)
def test_it_writes_what_it_printed_and_a_second_time_nothing(agent, memory, user_folder):
    *shown, _ = memory.connect(agent).files
    memory.connect(agent, write=True)
    written = contents(user_folder)

    assert written == {file.path: file.settings.encode() for file in shown}
    assert {file.outcome for file in memory.connect(agent, write=True).files} == {"unchanged"}
    assert contents(user_folder) == written


@pytest.mark.parametrize(
    ("agent", "transcript"),
    [
        ("claude-code", ".claude/projects/-home-kim-orchard/s1.jsonl"),
        ("codex", ".codex/sessions/2026/03/01/rollout.jsonl"),
        ("openclaw", ".openclaw/agents/main/sessions/s1.jsonl"),
    ],
)
def test_later_transcripts_go_to_the_connected_space(agent, transcript, memory, user_folder):
    memory.connect(agent, write=True, space="kim")
    put(user_folder / transcript, (EXPORTS / f"{agent}.jsonl").read_bytes())

    assert scan(memory._home).added == len(list(memory.evidence(space="kim"))) > 0


def test_claude_code_keeps_its_other_settings_and_a_backup(memory, user_folder, cli):
    theirs = {"matcher": "startup", "hooks": [{"type": "command", "command": "echo 你好"}]}
    before = json.dumps({"model": "large", "hooks": {"SessionStart": [theirs]}}, indent=4, ensure_ascii=False)
    settings = put(user_folder / ".claude/settings.json", before)
    settings.chmod(0o640)
    state = put(user_folder / ".claude.json", '{"mcpServers":{"other":{"env":{"KEY":"their-secret"}}},"cost":1.50}')

    printed = cli("connect", "claude-code", "--write", "--json").stdout

    hooks, servers = json.loads(settings.read_text())["hooks"], json.loads(state.read_text())["mcpServers"]
    assert keeps_lines(before, settings)
    assert settings.stat().st_mode & 0o777 == 0o640
    assert Path(json.loads(printed)["files"][1]["backup"]).read_text() == before
    assert "their-secret" not in printed
    assert hooks["SessionStart"][0] == theirs
    for event, word in ("SessionStart", "start"), ("SessionEnd", "end"):
        program, *arguments = shlex.split(hooks[event][-1]["hooks"][0]["command"])
        assert os.access(program, os.X_OK)
        assert arguments[-8:] == ["hook", word, "--home", str(memory.home), "--space", "default", "||", "true"]
    assert list(servers) == ["other", "memory-pipeline"]
    assert servers["memory-pipeline"]["type"] == "stdio"
    assert '"cost":1.50' in state.read_text()


@pytest.mark.parametrize(
    "before",
    [
        '# Mine.\nmodel = "large" # for now\n\n[mcp_servers.other]\ncommand = "other" # theirs\n\n[tui]\nx = 1.5\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"',
        'mcp_servers.other.command = "other"\nmodel = "large"\n',
        'mcp_servers = { other = { command = "other" } } # inline\n',
        '# Windows.\r\n[mcp_servers.other]\r\ncommand = "other"\r\n',
    ],
)
def test_codex_keeps_its_other_settings_however_they_are_laid_out(before, memory, user_folder):
    config = put(user_folder / ".codex/config.toml", before)

    memory.connect("codex", write=True)

    after = tomllib.loads(config.read_text())
    assert after.pop("mcp_optional_startup_grace_ms")
    ours = after["mcp_servers"].pop("memory-pipeline")
    assert after == tomllib.loads(before)
    assert config.read_text().count("#") == before.count("#")
    assert "mcp" in ours["args"]
    assert {"OPENAI_API_KEY", "HTTPS_PROXY", "no_proxy", "SSL_CERT_FILE"} <= set(ours["env_vars"])

    memory.disconnect("codex")

    assert tomllib.loads(config.read_text()) == tomllib.loads(before)
    assert config.read_text().count("#") == before.count("#")


def test_openclaw_keeps_its_comments_and_its_json5(memory, user_folder):
    before = """\
// My gateway }
{
  gateway: { port: 0x4965, url: 'http://localhost/it\\'s', share: .5, },
  /* Tools, "quoted". */
  mcp: {
    servers: {
      other: { command: "other" } // no comma here
    },
  },
}
"""
    config = put(user_folder / ".openclaw/openclaw.json", before)
    for name in "main", "work":
        (user_folder / ".openclaw/agents" / name / "sessions").mkdir(parents=True)

    memory.connect("openclaw", write=True)

    after = read_json5(config.read_text())
    assert keeps_lines(before, config)
    assert after["gateway"]["url"] == "http://localhost/it's"
    assert list(after["mcp"]["servers"]) == ["other", "memory-pipeline"]
    assert after["hooks"] == {"internal": {"entries": {"memory-pipeline": {"enabled": True}}}}
    assert [entry["path"].partition("/agents/")[2] for entry in watched(memory)] == [
        f"{name}/{place}" for name in ("main", "work") for place in ("sessions", "agent/openclaw-agent.sqlite")
    ]


def test_openclaws_other_hooks_stay_on(memory, user_folder):
    config = put(user_folder / ".openclaw/openclaw.json", "{hooks: {internal: {enabled: true}}}")

    memory.connect("openclaw", write=True)

    assert read_json5(config.read_text())["hooks"] == {"internal": {"enabled": True}}


def test_connecting_another_home_replaces_ours_and_keeps_the_persons_edits(memory, user_folder, tmp_path):
    memory.connect("codex", write=True)
    config, hooks = user_folder / ".codex/config.toml", user_folder / ".codex/hooks.json"
    config.write_text(config.read_text() + "tool_timeout_sec = 5 # mine\n")
    hooks.write_text(hooks.read_text().replace('"timeout": 20', '"timeout": 45'))

    with Memory(tmp_path / "Kim's other $HOME") as other:
        other.connect("codex", write=True)
    (started,) = json.loads(hooks.read_text())["hooks"]["SessionStart"]
    assert str(other.home) in shlex.split(started["hooks"][0]["command"])
    assert started["hooks"][0]["timeout"] == 45
    assert str(memory.home) not in config.read_text() + hooks.read_text()
    assert "tool_timeout_sec = 5 # mine" in config.read_text()

    memory.connect("codex", write=True)
    assert len(list(config.parent.glob("config.toml.*.bak"))) == 2


@pytest.mark.parametrize(
    "before",
    [
        '[importing]\nwatch = [\n  "notes", # mine\n  "~/.codex/sessions",\n]\n',
        '[[importing.watch]]\npath = "notes" # mine\n[[importing.watch]]\npath = "~/.codex/sessions"\n',
        'importing.watch = ["notes"] # mine\n',
    ],
)
def test_the_folder_is_watched_once_beside_the_others(before, memory):
    config = put(memory.home / "config.toml", before + WORDS_ONLY)

    for space in None, "kim":
        memory.connect("codex", write=True, space=space)

    assert len(watched(memory)) == 2
    assert watched(memory)[1]["space"] == "kim"
    assert "# mine" in config.read_text()


@pytest.mark.parametrize(
    ("agent", "name", "text", "reason"),
    [
        ("claude-code", ".claude/settings.json", '{\n"model": "large",\n}', "not valid JSON.*line [23]"),
        (
            "claude-code",
            ".claude/settings.json",
            '{"hooks": {"SessionEnd": "bye"}}',
            "`hooks.SessionEnd` is not a list",
        ),
        ("claude-code", ".claude.json", "[]", "does not hold an object"),
        ("claude-code", ".claude.json", "[" * 100_000, "not valid JSON"),
        ("codex", ".codex/config.toml", "a = 1\nmodel = ", "not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = 3", "`mcp_servers` is not a table"),
        ("codex", ".codex/hooks.json", b"\xff\xfe{}", "not UTF-8"),
        ("openclaw", ".openclaw/openclaw.json", "{\n  a: 1\n  b: 2 }", "not valid JSON5.*line 3"),
        ("openclaw", ".openclaw/openclaw.json", "{ /* never closed }", "not valid JSON5"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_read_stops_every_change(agent, name, text, reason, memory, user_folder):
    broken = put(user_folder / name, text)
    before = contents(user_folder)

    with pytest.raises(BadInput, match=f"{broken}.*{reason}.*Nothing was changed"):
        memory.connect(agent, write=True)

    assert contents(user_folder) == before
    assert (memory.home / "config.toml").read_text() == WORDS_ONLY
    assert memory.connect(agent).files


def test_a_linked_file_stays_linked(memory, user_folder):
    kept = put(user_folder / "dotfiles/claude.json", "\ufeff{\r\n}\r\n")
    (user_folder / ".claude.json").symlink_to(kept)

    memory.connect("claude-code", write=True)

    assert (user_folder / ".claude.json").is_symlink()
    assert "mcpServers" in json.loads(kept.read_bytes())
    assert b"\n" not in kept.read_bytes().replace(b"\r\n", b"")


@pytest.mark.parametrize(
    ("agent", "variable"),
    [("claude-code", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME"), ("openclaw", "OPENCLAW_STATE_DIR")],
)
def test_an_agents_own_variable_moves_its_folder(agent, variable, memory, user_folder, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))

    memory.connect(agent, write=True)

    assert contents(user_folder) == {}
    assert contents(tmp_path / "moved")
    assert Path(watched(memory)[0]["path"]).is_relative_to(tmp_path / "moved")


def test_it_needs_a_known_agent_and_under_require_space_a_space(memory, cli, user_folder):
    with pytest.raises(BadInput, match="claude-code, codex, openclaw"):
        memory.connect("other")
    put(memory.home / "config.toml", "require_space = true")

    for refused in cli("connect", "codex", "--write"), cli("mcp"):
        assert (refused.exit_code, refused.stdout) == (2, "")
        assert "require_space" in refused.stderr


SCALARS = st.none() | st.booleans() | st.integers(2, 9) | st.text('a"\\/*,}\n\u2028语', max_size=3)
JSON_VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner), max_leaves=8
)


@settings(max_examples=200, deadline=None)
@given(JSON_VALUES, JSON_VALUES, st.sampled_from([None, 2, "\t"]))
def test_any_json_can_be_rewritten_into_any_other(before, wanted, indent):
    assert json.loads(rewrite_json(json.dumps(before, indent=indent), wanted)) == wanted
