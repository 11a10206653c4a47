"""`disconnect` and `doctor`, on agents' folders that the tests make."""

import json
import tomllib

import pytest
from conftest import WORDS_ONLY

from memory_pipeline import Memory
from memory_pipeline.connect.json_text import read_json5

pytestmark = pytest.mark.usefixtures("user_folder")
THEIR_HOOK = '{"hooks": [{"type": "command", "command": "echo 你好"}]}'
THEIRS = {
    "claude-code": {
        ".claude.json": '{\n  "mcpServers": {\n    "other": {"command": "x"}\n  },\n  "cost": 1.50\n}\n',
        ".claude/settings.json": '{\n\t"permissions": {\n\t\t"allow": [\n\t\t\t"Read"\n\t\t]\n\t},\n'
        f'\t"hooks": {{\n\t\t"SessionEnd": [\n\t\t\t{THEIR_HOOK}\n\t\t]\n\t}}\n}}',
    },
    "codex": {".codex/config.toml": "mcp_optional_startup_grace_ms = 5 # mine\n", ".codex/hooks.json": "{}\n"},
    "openclaw": {".openclaw/openclaw.json": "// Mine.\n{\n  gateway: { port: 0x4965 } // no comma\n}\n"},
    "gemini-cli": {".gemini/settings.json": '{\r\n  /* Mine. */\r\n  "ui": {"theme": "dark"}\r\n}\r\n'},
    "cursor": {
        ".cursor/mcp.json": "{}",
        ".cursor/hooks.json": '{"version":1,\n  "hooks": {\n    "sessionEnd": [\n      {"command": "x"}\n    ]\n  }\n}',
    },
}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def settings_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".bak")
    return {str(path.relative_to(folder)): path.read_bytes().decode().rstrip() for path in files}


@pytest.mark.parametrize("agent", THEIRS)
def test_disconnecting_gives_the_files_back_as_they_were(agent, memory, cli, user_folder):
    for name, text in THEIRS[agent].items():
        put(user_folder / name, text)
    config = put(memory.home / "config.toml", f'[importing]\nwatch = ["notes"] # mine\n{WORDS_ONLY}')
    before = settings_in(user_folder)
    memory.connect(agent, write=True, space="kim")
    connected = settings_in(user_folder)

    assert "memory-pipeline" in cli("disconnect", agent, "--dry-run").stdout
    assert settings_in(user_folder) == connected != before
    assert cli("disconnect", agent).exit_code == 0

    assert settings_in(user_folder) == before
    assert 'watch = ["notes"] # mine' in config.read_text()
    assert {file.outcome for file in memory.disconnect(agent).files} == {"unchanged"}


def test_disconnecting_what_was_never_connected_makes_no_file(memory, user_folder):
    for agent in THEIRS:
        memory.disconnect(agent)

    assert list(user_folder.iterdir()) == []


def test_a_hook_that_shares_our_group_stays_and_the_other_home_is_named(memory, user_folder, tmp_path):
    memory.connect("claude-code", write=True)
    file = user_folder / ".claude/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"].append({"command": "mine"})
    file.write_text(json.dumps(settings))

    with Memory(tmp_path / "other") as other:
        assert str(memory.home) in other.disconnect("claude-code").notes[-1]

    assert json.loads(file.read_text()) == {"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}
    memory.disconnect("claude-code")
    assert tomllib.loads((memory.home / "config.toml").read_text()) == tomllib.loads(WORDS_ONLY)


def test_openclaw_passes_on_what_is_set_and_no_secret_is_written(memory, user_folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "their-secret")
    monkeypatch.setenv("HTTPS_PROXY", "http://kim:their-secret@127.0.0.1:9")
    monkeypatch.setenv("HF_HOME", "/models")

    memory.connect("openclaw", write=True)

    text = (user_folder / ".openclaw/openclaw.json").read_text()
    passed = read_json5(text)["mcp"]["servers"]["memory-pipeline"]["env"]
    assert passed.items() >= {"OPENAI_API_KEY": "${OPENAI_API_KEY}", "HF_HOME": "/models"}.items()
    assert "HTTPS_PROXY" in passed and "OPENAI_BASE_URL" not in passed and "their-secret" not in text


def test_the_doctor_names_what_is_not_connected_or_damaged(cli, user_folder):
    assert (cli("doctor").exit_code, cli("doctor", "codex").exit_code) == (1, 1)
    assert "connect codex --write" in cli("doctor", "codex").stdout

    broken = put(user_folder / ".cursor/mcp.json", '{"mcpServers": ')
    assert str(broken) in cli("doctor").stdout


@pytest.mark.slow
def test_the_doctor_tries_the_tools_and_the_hook_and_finds_what_is_in_their_way(memory, cli, user_folder):
    def findings():
        result = cli("doctor", "--json")
        found = {f"{each['agent']} {each['check']}": each for each in json.loads(result.stdout)}
        assert result.exit_code == any(each["state"] == "failed" for each in found.values())
        return found

    memory.connect("claude-code", write=True, space="kim")
    put(user_folder / ".claude/projects/shop/s1.jsonl", "")
    troubles = [name for name, each in findings().items() if each["state"] != "ok"]
    assert troubles == ["claude-code recall"]  # No server is running.

    memory.disconnect("claude-code")
    memory.connect("codex", write=True)
    assert "trust" in findings()["codex settings"]["detail"]

    config = user_folder / ".codex/config.toml"
    config.write_text(config.read_text().replace('command = "', 'command = "/moved'))
    found = findings()
    assert "out of date" in found["codex settings"]["detail"]
    assert (found["codex tools"]["state"], "/moved" in found["codex tools"]["detail"]) == ("failed", True)
