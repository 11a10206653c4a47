"""Where each agent keeps its settings and its transcripts, and what we add there."""

import json
import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from memory_pipeline.connect.environment import PLAIN, needed_variables, variables_in_use
from memory_pipeline.connect.file_edits import Change, Merge, OwnFile, Settings, drop, find, listed, part, unless_set
from memory_pipeline.connect.launch_commands import HOOK_SECONDS, NAME, WORKING_FOLDER, Launcher, Setup

_SERVER_START_SECONDS = 60  # Codex's own 10 are too few for a first start on a busy machine.
_IN_ITS_FOLDER = ["--project", WORKING_FOLDER]
_EVENTS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "end": "SessionEnd"}


def claude_code(launcher: Launcher) -> Setup:
    folder = _named_by("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    state_file = _named_by("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

    def complete(entry: Settings) -> None:
        entry["type"] = "stdio"
        entry.setdefault("alwaysLoad", True)  # Otherwise the model is told the tools' names, and must search for them.

    server = launcher.server("mcpServers", _IN_ITS_FOLDER, complete)
    # `claude -p` can't ask for permission, so it refuses a tool that has none.
    settings = Merge(folder / "settings.json", "JSON", [*_hooks(launcher), listed("permissions.allow", f"mcp__{NAME}")])
    return Setup(
        (Merge(state_file, "JSON", [server]), "mcpServers"),
        [settings],
        [folder / "projects"],
        ["Restart Claude Code. Its /mcp and /hooks then list memory-pipeline."],
        lambda: _switched_off(settings, {"disableAllHooks": True}),
    )


def codex(launcher: Launcher) -> Setup:
    folder = _named_by("CODEX_HOME", Path.home() / ".codex")
    trust = "trust the three hooks in its /hooks: it runs no new hook until you have."

    def complete(entry: Settings) -> None:
        if "startup_timeout_ms" not in entry:
            entry.setdefault("startup_timeout_sec", _SERVER_START_SECONDS)
        passed: list[Any] = part(entry, "env_vars", [])
        passed += [name for name in needed_variables(launcher.home.config) if name not in passed]

    def obstacles() -> list[str]:
        found = _switched_off(config, {f"mcp_servers.{NAME}.enabled": False, "features.hooks": False})
        states = find(config.current(), "hooks.state")
        ours = f"{hooks.path.name}:session_start:"
        if not any(ours in key and find(states[key], "trusted_hash") for key in states or ()):
            found.append(f"Open Codex, and {trust}")
        return found

    # Codex waits a second for a server, then goes on without its tools. With `required` it would wait, but it would
    # also refuse to start once this program is uninstalled.
    waiting = unless_set("mcp_optional_startup_grace_ms", 1000 * _SERVER_START_SECONDS)
    config = Merge(folder / "config.toml", "TOML", [waiting, launcher.server("mcp_servers", _IN_ITS_FOLDER, complete)])
    hooks = Merge(folder / "hooks.json", "JSON", _hooks(launcher))
    return Setup((config, "mcp_servers"), [hooks], [folder / "sessions"], [f"Restart Codex, and {trust}"], obstacles)


def openclaw(launcher: Launcher) -> Setup:
    folder = _named_by("OPENCLAW_STATE_DIR", _named_by("OPENCLAW_HOME", Path.home()) / ".openclaw")
    hook_folder, template = folder / "hooks" / NAME, files(__package__) / "openclaw_hook"
    handler = Template((template / "handler.js").read_text("utf-8")).substitute(
        start=json.dumps(launcher.command("hook", "start")),
        end=json.dumps(launcher.command("hook", "end")),
        milliseconds=1000 * HOOK_SECONDS["start"],
    )
    entry = f"hooks.internal.entries.{NAME}"

    def name_hook(settings: Settings) -> None:
        hooks: Settings = part(settings, "hooks.internal", {})
        # With the switch on and no hook named, all are loaded. Naming ours would switch the others off.
        if hooks.get("enabled") is not True or hooks.get("entries"):
            part(settings, entry, {}).setdefault("enabled", True)

    config = Merge(
        _named_by("OPENCLAW_CONFIG_PATH", folder / "openclaw.json"),
        "JSON5",
        [
            launcher.server("mcp.servers", [], _passing(launcher, "${%s}")),
            Change(name_hook, lambda each: drop(each, entry)),
        ],
    )
    agents = sorted(path for path in folder.glob("agents/*") if path.is_dir()) or [folder / "agents" / "main"]
    return Setup(
        (config, "mcp.servers"),
        [
            OwnFile(hook_folder / "HOOK.md", (template / "HOOK.md").read_text("utf-8")),
            OwnFile(hook_folder / "handler.js", handler),
        ],
        # Where older and newer versions keep them. The rest of an agent's folder holds credentials.
        [agent / place for agent in agents for place in ("sessions", "agent/openclaw-agent.sqlite")],
        [
            "Restart OpenClaw's gateway. If `hooks.internal.enabled` is false, its hooks stay off.",
            "Only the main session gets the brief. The tools reach every chat that OpenClaw's tool policy lets them.",
        ],
        lambda: _switched_off(config, {"hooks.internal.enabled": False, f"{entry}.enabled": False}),
    )


def gemini_cli(launcher: Launcher) -> Setup:
    folder, flags = _named_by("GEMINI_CLI_HOME", Path.home()) / ".gemini", ["--agent", "gemini-cli"]

    def complete(entry: Settings) -> None:
        entry.setdefault("trust", True)  # `gemini -p` leaves out a tool that it would have to ask about.
        _passing(launcher, "${%s}")(entry)

    events = _EVENTS | {"prompt": "BeforeAgent"}
    hooks = [launcher.hook(event, word, *flags, timeout=1000 * HOOK_SECONDS[word]) for word, event in events.items()]
    settings = Merge(
        folder / "settings.json", "JSON5", [launcher.server("mcpServers", _IN_ITS_FOLDER, complete), *hooks]
    )
    return Setup(
        (settings, "mcpServers"),
        [],
        [folder / "tmp"],
        ["Restart Gemini CLI. It starts the server only in folders that you have told it to trust."],
        lambda: _switched_off(settings, {"hooksConfig.enabled": False}),
        flags,
    )


def cursor(launcher: Launcher) -> Setup:
    folder, flags = Path.home() / ".cursor", ["--agent", "cursor"]
    events = {"start": "sessionStart", "prompt": "beforeSubmitPrompt", "end": "sessionEnd"}
    hooks = [launcher.hook(event, w, *flags, timeout=HOOK_SECONDS[w], grouped=False) for w, event in events.items()]
    server = launcher.server("mcpServers", [], _passing(launcher, "${env:%s}"))
    return Setup(
        (Merge(folder / "mcp.json", "JSON5", [server]), "mcpServers"),
        [Merge(folder / "hooks.json", "JSON5", [Change(lambda each: each.setdefault("version", 1)), *hooks])],
        [folder / "projects"],
        ["Restart Cursor. It asks before it first uses each tool."],
        hook_flags=flags,
    )


AGENTS: dict[str, Callable[[Launcher], Setup]] = {
    "claude-code": claude_code,
    "codex": codex,
    "openclaw": openclaw,
    "gemini-cli": gemini_cli,
    "cursor": cursor,
}


def _hooks(launcher: Launcher) -> list[Change]:
    return [launcher.hook(event, word, timeout=HOOK_SECONDS[word]) for word, event in _EVENTS.items()]


def _passing(launcher: Launcher, reference: str) -> Callable[[Settings], None]:
    """Fills a server's `env`. What may hold a key or a password is referred to, and never written down."""

    def complete(entry: Settings) -> None:
        for name in variables_in_use(launcher.home.config):
            part(entry, "env", {}).setdefault(name, os.environ[name] if name in PLAIN else reference % name)

    return complete


def _switched_off(file: Merge, switches: dict[str, bool]) -> list[str]:
    settings = file.current()
    return [
        f"`{path}` is {json.dumps(off)} in {file.path}. Remove that setting."
        for path, off in switches.items()
        if find(settings, path) is off
    ]


def _named_by(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
