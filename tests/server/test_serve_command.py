"""`serve` as its own process: facts follow words, kills lose nothing, and the OpenAPI document is true."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from paths import ROOT
from servers import eventually, running, survivors

from memory_pipeline import RemoteMemory
from memory_pipeline.client.discovery import local_server

pytestmark = pytest.mark.slow
SCHEMATHESIS = """
request-timeout = 120

[parameters]
"path.space" = "default"

[checks.negative_data_rejection]
expected-statuses = ["4xx"]
"""


@contextmanager
def serving(home, *flags):
    command = [sys.executable, "-m", "memory_pipeline", "serve", "--home", home, "--port", "0", *flags]
    with running(command, home.parent / "serve.log") as process:
        with eventually(lambda: local_server(home), process) as found:
            process.url = found.url
        yield process


def token(cli, *flags):
    return cli("token", "create", *flags).stdout.split()[-1]


def test_words_become_facts_across_a_kill_and_a_signal_ends_it_cleanly(home_path, cli):
    secret = token(cli, "--space", "kim")
    with serving(home_path) as server, RemoteMemory(server.url, secret, space="kim") as kim:
        kim.remember("I live in Lyon.")
        server.kill()
        eventually(lambda: not survivors(server))
    assert local_server(home_path) is None

    with serving(home_path) as server, RemoteMemory(server.url, secret, space="kim") as kim:
        assert server.url.startswith("http://127.0.0.1:")
        assert eventually(kim.facts, server)[0].quote == "I live in Lyon."
        cli("remember", "--space", "kim", "I'm allergic to peanuts.")
        kim.consolidate()
        assert len(json.loads(cli("facts", "--space", "kim", "--json").stdout)) == 2

        taken = cli("serve", "--port", server.url.rpartition(":")[2])
        assert (taken.exit_code, "Choose another --port" in taken.stderr) == (1, True)

        server.send_signal(signal.SIGTERM)
        assert (server.wait(60), survivors(server)) == (0, [])
    assert not (home_path / "server.json").exists()
    assert not {"Lyon", "peanuts", "Traceback"} & set(server.log.read_text().replace(".", " ").split())


def test_schemathesis_finds_no_fault(home_path, cli, tmp_path):
    """Some rules are beyond a schema, such as what a time looks like, so refusing what fits it is no fault."""
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
        "negative_data_rejection,ignored_auth"
    )
    cli("remember", "I live in Lyon.", "--id", "m1")
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS)
    with serving(home_path) as server:
        header = f"Authorization: Bearer {token(cli, '--all-spaces', '--scope', 'owner')}"
        options = ["--checks", checks, "--max-examples", "5", "--seed", "1", "--phases", "coverage,fuzzing"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "-H", header]
        done = subprocess.run(
            [*command, *options, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True
        )

    assert done.returncode == 0, done.stdout + done.stderr + server.log.read_text()[-1000:]


def test_the_typescript_example_compiles_against_the_document_and_runs(home_path, cli, tmp_path):
    example = ROOT / "examples" / "typescript"
    folder = shutil.copytree(example, tmp_path / "example", ignore=shutil.ignore_patterns("node_modules"))
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
    with serving(home_path) as server:
        variables = {"MEMORY_PIPELINE_URL": server.url, "MEMORY_PIPELINE_TOKEN": token(cli, "--space", "kim")}
        done = subprocess.run(
            ["npm", "start", "--silent"], cwd=folder, env=os.environ | variables, capture_output=True, text=True
        )

    printed = ["found: I moved to Oslo.", "superseded: I live in Lisbon.", "active: I moved to Oslo."]
    assert done.stdout.splitlines() == printed, done.stderr
