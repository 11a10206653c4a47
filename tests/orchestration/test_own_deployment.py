"""The definitions among a team's own assets, checks and executor."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import dagster as dg
import duckdb
import polars as pl
import pytest
from conftest import WORDS_ONLY
from paths import ROOT

from memory_pipeline import GateFailed, Memory
from memory_pipeline.components import MemoryResource
from memory_pipeline.orchestration.definitions import JOB, build_definitions
from memory_pipeline.orchestration.instance import open_instance

MONTH = "2026-03"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
EXAMPLE = ROOT / "examples" / "dagster_project"


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as opened:
        opened.add_dynamic_partitions("memory_months", [MONTH])
        yield opened


def launch(job, instance, **arguments):
    return job.execute_in_process(QUIET, instance, raise_on_error=False, **{"partition_key": MONTH, **arguments})


def verdicts(result):
    return {each.asset_check_key.to_user_string(): each.passed for each in result.get_asset_check_evaluations()}


@pytest.mark.slow
def test_a_source_runs_first_and_a_check_and_a_report_get_this_runs_rows(memory, home_path, instance):
    seen, allowed = {}, set()

    @dg.asset
    def tickets(memory: MemoryResource):
        with memory.get_memory() as opened:
            opened.ingest(pl.DataFrame({"text": ["I live in Oslo."], "time": ["2025-11-01T09:00Z"]}))

    @dg.asset_check(asset="facts", blocking=True)
    def reviewed(facts: pl.DataFrame):
        return dg.AssetCheckResult(passed=set(facts["quote"]) <= allowed)

    @dg.asset
    def report(facts: pl.DataFrame, claims: pl.LazyFrame):
        seen.update(facts=facts["quote"].to_list(), claims=claims.collect().height)

    own = dg.Definitions(
        [tickets, report],
        asset_checks=[reviewed],
        resources={"memory": MemoryResource(home=str(home_path))},
        executor=dg.multiprocess_executor,
    )
    defs = dg.Definitions.merge(build_definitions(home_path, upstream=["tickets"]), own)

    assert verdicts(launch(defs.resolve_job_def(JOB), instance))["facts:reviewed"] is False
    assert memory.facts() == [] and "facts:reviewed" in memory.status().problems[-1]

    allowed.add("I live in Oslo.")
    launch(defs.resolve_job_def(JOB), instance)
    assert memory.status().problems == []

    last_run = memory.status().last_run
    assert launch(
        defs.resolve_implicit_global_asset_job_def(), instance, asset_selection=[report.key], partition_key=None
    ).success
    assert seen == {"facts": ["I live in Oslo."], "claims": 1}
    assert memory.status().last_run == last_run


@pytest.mark.slow
def test_a_bad_claim_turns_claims_red_and_a_passing_check_elsewhere_clears_nothing(memory, consolidate, instance):
    memory.remember("I live in Oslo.", time=f"{MONTH}-01T09:00Z")
    consolidate(memory)
    with duckdb.connect(memory._home.work_file) as work:
        work.execute("UPDATE claims SET quote = 'I live in Rome.', statement = 'I live in Rome.'")
    job = build_definitions(memory._home).resolve_job_def(JOB)

    result = launch(job, instance)
    assert [name for name, passed in verdicts(result).items() if not passed] == ["claims:provenance"]

    checks_only = job.get_subset(
        asset_selection=set(), asset_check_selection={dg.AssetCheckKey(dg.AssetKey("published"), "not_overdue")}
    )
    assert launch(checks_only, instance, partition_key=None).success
    assert "provenance" in memory.status().problems[0]


@pytest.mark.slow
def test_an_own_gate_shows_on_published_and_its_failure_reaches_the_webhook(memory, home_path):
    posted = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204 if len(posted) > 1 else 503)
            self.end_headers()

    (home_path / "mine.py").write_text("def no_facts(tables):\n    return tables['facts']\n")
    memory.remember("I live in Oslo.", time=f"{MONTH}-01T09:00Z")
    with HTTPServer(("127.0.0.1", 0), Webhook) as server, open_instance(memory._home) as instance:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = (
            f'[gates]\nextra = ["mine:no_facts"]\n[alerts]\nwebhook_url = "http://127.0.0.1:{server.server_port}"'
        )
        (home_path / "config.toml").write_text(WORDS_ONLY + settings)
        repository = build_definitions(home_path).get_repository_def()

        def tick(cursor):
            with dg.build_sensor_context(None, cursor, None, repository, instance_ref=instance.get_ref()) as context:
                return repository.get_sensor_def("memory_failure_alert").evaluate_tick(context).cursor

        cursor = tick(None)
        with pytest.raises(GateFailed) as failure:
            memory.consolidate()
        tick(tick(cursor))
        server.shutdown()

    refused, delivered = posted
    assert refused == delivered and "Oslo" not in delivered
    ids = [offence.id for offence in failure.value.offences]
    assert json.loads(delivered)["failed_checks"] == [
        {"asset": "published", "check": "no_facts", "offending_count": 1, "offending_ids": ids}
    ]
    assert memory.facts() == []


def with_a_process_for_each_step():
    defs = dg.Definitions.merge(build_definitions(), dg.Definitions(executor=dg.multiprocess_executor))
    steps = dg.AssetSelection.assets("evidence", "receipts", "search_index")
    return dg.Definitions.merge(defs, dg.Definitions(jobs=[dg.define_asset_job("some", steps)])).resolve_job_def("some")


@pytest.mark.slow
def test_steps_in_processes_of_their_own_take_turns_and_share_one_report(memory, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)  # where each step's process looks for this module
    memory.remember("I live in Oslo.", time=f"{MONTH}-01T09:00Z")
    with dg.instance_for_test() as instance:
        instance.add_dynamic_partitions("memory_months", [MONTH])
        job = dg.reconstructable(with_a_process_for_each_step)
        with dg.execute_job(job, instance, QUIET, tags={"dagster/partition": MONTH}) as result:
            assert result.success

    report = memory.status().last_run
    assert (report.outcome, set(report.stages)) == ("succeeded", {"evidence", "receipts", "search_index", "provenance"})


@pytest.mark.slow
def test_the_example_project_runs_as_its_readme_says(tmp_path):
    project = shutil.copytree(EXAMPLE, tmp_path / "project")
    commands = (project / "README.md").read_text().split("```sh\n")[2].split("```")[0]
    paths = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(project / "src"), os.environ.get("PYTHONPATH")])),
    }
    environment = {**os.environ, **paths, "HOME": str(tmp_path)}

    done = subprocess.run(["sh", "-ec", commands], cwd=project, env=environment, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr[-3000:]
    with Memory(project / "memory") as memory:
        assert [fact.quote for fact in memory.facts("residence", space="ana")] == ["I moved to Oslo."]
        assert memory.status().last_run.gates["no_email_addresses"] == 0
    report = pl.read_csv(project / "data" / "facts_by_topic.csv")
    assert report.filter(space="ana", topic="residence")["facts"].to_list() == [1]
