"""The real Claude Code, Codex and Gemini CLI, connected by `connect --write`, against a mock model on loopback.

`make test-all` installs them. Each has an empty environment, a folder of its own and a dummy key.
"""

import json
import os
import re
import subprocess

import pytest
from filelock import FileLock
from mock_model import mock_model
from paths import ROOT
from served import served
from servers import PATIENCE_SECONDS, eventually

from memory_pipeline.client.discovery import advertised

PROGRAMS = ROOT / ".tools/agents/node_modules/.bin"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PROGRAMS.exists(), reason="`make test-all` installs the agents")]
TRUST_SCRIPTS = 'importing.trusted_origins = ["scripted"]\n'  # No person types a prompt here.
RULE = "Always run the tests with pnpm."
ASKED = "Which port does the staging database listen on?"
TIMEOUT = re.compile(r'(?:"timeout":|startup_\w+ =) (?:5|20|60)(?:000)?\b')
CODEX_CONFIG = """\
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
unbounded_connection_retries = false
"""


class Agent:
    def __init__(self, folder, model):
        self.folder, self.model, self.repository = folder, model, folder / "shop"
        subprocess.run(["git", "init", "-q", self.repository], check=True)
        self.environment = {name: os.environ[name] for name in ("HOME", "PATH", "PYTHONPATH") if name in os.environ}
        self.prepare()

    def put(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def accept_hooks(self):
        pass

    def ask(self, prompt, *calls, resume=False):
        """The requests that reached the model."""
        self.model.requests.clear()
        self.model.calls[:] = calls
        program, *arguments = self.command(prompt, resume)
        done = subprocess.run(
            [PROGRAMS / program, *arguments],
            cwd=self.repository,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0 and len(self.model.requests) > len(calls), done.stdout + done.stderr
        return list(self.model.requests)


class ClaudeCode(Agent):
    name, timed = "claude-code", (".claude/settings.json",)

    def prepare(self):
        quiet = ["DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"]
        quiet += ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"]
        waits = "MCP_TIMEOUT", "MCP_CONNECT_TIMEOUT_MS", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS"  # for a busy machine
        self.environment |= dict.fromkeys(quiet, "1") | dict.fromkeys(waits, str(1000 * PATIENCE_SECONDS))
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}

    def command(self, prompt, resume):
        return ["claude", *["--continue"] * resume, "-p", prompt]


class Codex(Agent):
    name, timed = "codex", (".codex/hooks.json", ".codex/config.toml")

    def prepare(self):
        self.put(".codex/config.toml", CODEX_CONFIG.format(url=self.model.url))

    def accept_hooks(self):
        """What a person's answer in /hooks records: the hash that Codex itself gives each hook."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.repository)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([PROGRAMS / "codex", "app-server"], env=self.environment, **pipes) as codex:
            print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
            listed = next(reply for reply in map(json.loads, codex.stdout) if reply.get("id") == 2)
        with (self.folder / ".codex/config.toml").open("a") as config:
            for hook in listed["result"]["data"][0]["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def command(self, prompt, resume):
        return ["codex", "exec", *["resume", "--last"] * resume, prompt]


class GeminiCli(Agent):
    name, timed = "gemini-cli", (".gemini/settings.json",)

    def prepare(self):
        if int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) < 20:
            pytest.skip("Gemini CLI needs Node.js 20")
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        self.put(".gemini/settings.json", json.dumps(settings))
        self.put(".gemini/trustedFolders.json", json.dumps({str(self.repository): "TRUST_FOLDER"}))
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}

    def command(self, prompt, resume):
        return ["gemini", "-m", "gemini-2.5-flash", *["--resume", "latest"] * resume, "-p", prompt]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, GeminiCli])
def test_a_connected_agent_is_briefed_once_recalls_uses_its_tools_and_is_imported(kind, user_folder, tmp_path):
    with served(tmp_path / "home", TRUST_SCRIPTS) as server, mock_model() as model:
        memory, agent = server.memory, kind(user_folder, model)
        said = {"project": "shop", "time": "2020-01-01T09:00Z"}
        memory.remember(RULE, **said)
        server.run()
        memory.connect(agent.name, write=True)
        for file in map(user_folder.joinpath, agent.timed):  # A busy machine gets ten times as long.
            file.write_text(TIMEOUT.sub(r"\g<0>0", file.read_text()))
        agent.accept_hooks()

        # Of the runs that the agent starts, one waits for this lock and the rest leave.
        with FileLock(memory.home / "background.lock"):
            first, after_remember, after_recall = agent.ask(
                "I live in Lyon.",
                ("remember", {"text": "The linter is slow.", "role": "assistant"}),
                ("recall", {"query": "Is the linter slow?"}),
            )
            assert first.count(RULE) == 1
            assert "Stored as [" in after_remember and 'kind=\\"recall\\"' in after_recall

            memory.remember("The staging database listens on port 5433.", **said)  # No brief has it before a run.
            assert memory.recall(ASKED, project="shop").verdict == "found"
            with advertised(memory.home, server.url, server.token(None, "read")):
                (resumed,) = agent.ask(ASKED, resume=True)
            assert resumed.count(RULE) == 1 and "5433" in resumed

        eventually(lambda: any("Lyon" in fact.quote for fact in memory.facts()))
        with FileLock(memory.home / "background-next.lock"), FileLock(memory.home / "background.lock"):
            heard = [(message.text, message.project) for message in memory.evidence()]
            assert ("I live in Lyon.", "shop") in heard
            assert [sum(words in text for text, _ in heard) for words in (RULE, "5433")] == [1, 1]  # No echo came back.
