"""The command line's shared behaviour, and the commands that read facts."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from memory_pipeline.cli import main

HEAVY = {"dagster", "duckdb", "lancedb", "mcp", "numpy", "openai", "pandera", "polars", "pyarrow"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "memory_pipeline", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["remember", "I live in Lyon."]])
def test_quick_commands_import_nothing_heavy(home_path, arguments):
    imported = imported_by(*arguments)
    assert "click" in imported and not imported & HEAVY


def test_from_a_message_to_its_chain(cli):
    cli("remember", "Hello! I live in Lyon.", "--time", "2026-03-01T12:00Z")
    cli("remember", "I moved to Berlin.", "--time", "2026-05-01T12:00Z")
    assert "messages 2" in cli("status").output
    assert "provenance: passed" in cli("run").output

    (fact,) = json.loads(cli("facts", "--json", "--known-at", "2026-04-01").stdout)
    assert "Hello! «I live in Lyon.»" in cli("why", fact["id"]).output
    assert "2026-03-01 → 2026-05-01" in cli("history", "residence").output
    assert "I live in Lyon. → I moved to Berlin." in cli("diff", "--from", "2026-04-01").output
    assert cli("status", "--check").exit_code == 0


def test_status_check_fails_when_publishing_is_overdue(memory, cli, clock, consolidate):
    clock.now = clock.now.replace(year=2020)
    memory.remember("I live in Lyon.")

    overdue = cli("status", "--check")
    assert overdue.exit_code == 1 and "waited since 2020-01-01" in overdue.output

    consolidate(memory)
    assert cli("status", "--check").exit_code == 0


def test_what_people_wrote_stays_text_in_a_terminal(memory, cli, consolidate):
    hostile = "I love [bold red]jazz[/] \x1b]0;owned\x07 and \x9b31m <script>."
    said = memory.remember(hostile, time="2026-03-01T12:00Z", speaker="\x1b[2J")
    consolidate(memory)

    for arguments in (["facts"], ["evidence"], ["why", said], ["history"], ["recall", "jazz"], ["evidence", "--json"]):
        printed = cli(*arguments).output
        assert "[bold red]jazz[/]" in printed and not {"\x1b", "\x07", "\x9b"} & set(printed)
    assert json.loads(cli("evidence", "--json").stdout)[0]["text"] == hostile


def test_a_terminal_that_lacks_a_character_gets_an_escape(memory):
    memory.remember("我住在上海。", time="2026-03-01T12:00Z")

    def printed(*flags):
        return CliRunner(charset="latin-1").invoke(main, ["evidence", *flags], catch_exceptions=False).stdout

    assert "\\u4e0a\\u6d77" in printed()
    assert json.loads(printed("--json"))[0]["text"] == "我住在上海。"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["facts", "--known-at", "soon"], 2, "known_at: 'soon' is no time"),
        (["backfill", "fats"], 2, "'fats' is no stage"),
        (["facts", "--topic", "Residense"], 0, "Did you mean residence?"),
        (["why", "f123"], 1, "nothing with the id 'f123'"),
        (["facts", "--no-such-flag"], 2, "No such option"),
        (["verify"], 1, "Nothing is published yet"),
    ],
)
def test_a_mistake_gets_a_message_and_an_exit_status(cli, arguments, status, message):
    result = cli(*arguments)
    assert result.exit_code == status and message in result.stderr


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('[schedule]\ncorn = "0 3 * * *"', "did you mean `schedule.cron`"),
        ('timezone = "Mars/Olympus"', "`timezone`"),
        ('[extraction]\nconcurrency = "many"', "`extraction.concurrency`"),
        ("[schedule", "line 1"),
    ],
)
def test_a_bad_setting_is_named(cli, home_path, settings, named):
    (home_path / "config.toml").write_text(settings + "\n")
    result = cli("status")
    assert result.exit_code == 1 and "config.toml" in result.stderr and named in result.stderr


def test_require_space_refuses_a_call_that_names_none(cli, home_path):
    (home_path / "config.toml").write_text("require_space = true")
    assert "Name a space" in cli("facts").stderr
    assert "Name a space" in cli("remember", "I love jazz.").stderr
    assert cli("facts", "--space", "ana").exit_code == 0
