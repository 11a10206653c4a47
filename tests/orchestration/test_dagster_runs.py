"""Runs on the home's own instance, read back with Dagster's stock storage, as the UI reads them."""

import logging
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import dagster as dg
import duckdb
import numpy as np
import polars as pl
import pytest
from fake_provider import FakeProvider, Held, quote_everything

from memory_pipeline import Memory
from memory_pipeline.embedding.endpoint import EndpointEncoder
from memory_pipeline.errors import GateFailed, HomeError, RunFailed
from memory_pipeline.orchestration.definitions import build_definitions
from memory_pipeline.orchestration.instance import open_instance
from memory_pipeline.stages import topics
from memory_pipeline.store.lock import RunLock

MARKER = "zanzibarite"


@pytest.fixture
def records(home_path):
    return lambda path=home_path: dg.DagsterInstance.from_config(str(path / "dagster"))


def months_materialized(instance, run_id, asset):
    events = instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    return sorted(e.dagster_event.partition for e in events if e.dagster_event.asset_key == dg.AssetKey(asset))


def materialize(memory, *assets, **arguments):
    """As the UI's button does."""
    job = build_definitions(memory._home).resolve_implicit_global_asset_job_def()
    with open_instance(memory._home) as instance:
        selection = list(map(dg.AssetKey, assets))
        return job.execute_in_process(instance=instance, asset_selection=selection, raise_on_error=False, **arguments)


def holding(folder, word):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_run_is_silent_and_shows_only_the_months_that_it_touched(memory, records, capfd):
    for month in (1, 2, 3, 4):
        memory.remember(f"I went to concert number {month}.", time=f"2026-0{month}-01T09:00Z")
    first = memory.consolidate()
    memory.remember("I live in Oslo.", time="2026-04-02T09:00Z")
    memory.remember("I don't eat cilantro.", time="2025-12-01T09:00Z")
    second = memory.consolidate()

    instance = records()
    assert [run.is_success for run in instance.get_runs()] == [True, True]
    assert months_materialized(instance, first.run_id, "claims") == ["2026-01", "2026-02", "2026-03", "2026-04"]
    assert months_materialized(instance, second.run_id, "claims") == ["2025-12", "2026-04"]
    latest = [
        each.asset_materialization for each in instance.fetch_materializations(dg.AssetKey("evidence"), 2).records
    ]
    names = ("dagster/partition_row_count", "role_user", "dagster/row_count")
    counts = {each.partition: [each.metadata[name].value for name in names] for each in latest}
    assert counts == {"2025-12": [1, 1, 6], "2026-04": [2, 2, 6]}
    assert any("claims took" in entry.user_message for entry in instance.all_logs(second.run_id))
    assert second.gates == {"provenance": 0, "numeric_conditions": 0, "look_ahead_leakage": 0}
    assert memory.status().last_run == second
    assert not instance.telemetry_enabled
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_run_leaves_the_programs_log_files_and_signals_alone(memory, tmp_path):
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with closing(logging.FileHandler(tmp_path / "program.log", "w")) as handler:
        memory.consolidate()
        handler.handle(logging.makeLogRecord({"msg": "still open"}))

    assert (tmp_path / "program.log").read_text() == "still open\n"
    assert signal.getsignal(signal.SIGTERM) is on_sigterm


def test_a_failed_gate_names_its_rows_and_published_alone_refuses_too(memory, consolidate, records, home_path):
    memory.remember(f"I live in {MARKER.title()}.", time="2026-03-01T09:00Z")
    consolidate(memory)
    (fact,) = memory.facts()
    with duckdb.connect(memory._home.work_file) as work:
        work.execute("UPDATE facts SET evidence_ids = ['nowhere']")

    with pytest.raises(GateFailed) as failure:
        memory.consolidate()

    assert fact.id in {offence.id for offence in failure.value.offences}
    report = memory.status().last_run
    events = records().all_logs(report.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    checks = {
        e.asset_check_key.to_user_string(): e for e in (each.dagster_event.event_specific_data for each in events)
    }
    assert checks["claims:provenance"].passed and not checks["facts:provenance"].passed
    assert fact.id in checks["facts:provenance"].metadata["offending_ids"].value
    assert months_materialized(records(), report.run_id, "published") == []

    assert not materialize(memory, "published").success
    assert memory.status().last_run.gates["provenance"]
    assert memory.facts() == [fact]
    assert holding(home_path / "dagster", MARKER.title()) == []


@pytest.mark.slow
def test_no_word_of_a_message_reaches_dagsters_records_or_a_log(memory, home_path, monkeypatch, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    memory.remember(f"I collect {MARKER}.", time="2026-03-01T09:00Z")
    memory.consolidate()
    memory.remember(f"I sold my {MARKER}.", time="2026-03-02T09:00Z")
    monkeypatch.setattr(topics, "assign_topics", lambda claims, *_: pl.Series([c.quote for c in claims]).cast(pl.Int8))

    with pytest.raises(RunFailed, match="`topics` failed with InvalidOperationError") as failure:
        memory.consolidate()

    assert MARKER in str(failure.value.__cause__)
    assert holding(home_path / "dagster", "InvalidOperationError")
    assert holding(home_path / "dagster", MARKER) == []
    assert MARKER not in str(failure.value) + caplog.text + "".join(capfd.readouterr())
    assert memory.status().last_run.outcome == "failed"


@pytest.mark.slow
def test_a_backfill_from_the_ui_restates_its_months_and_waits_for_what_depends_on_them(memory):
    for month in (1, 2, 3):
        memory.remember(f"I went to concert number {month}.", time=f"2026-0{month}-01T09:00Z")
    memory.consolidate()
    facts = memory.facts()
    months = {"dagster/asset_partition_range_start": "2026-01", "dagster/asset_partition_range_end": "2026-02"}

    assert materialize(memory, "topics", tags=months).success
    assert memory.status().last_run.stages["topics"].counts["parts_redone"] == 2
    assert not materialize(memory, "published").success
    assert "still to be rebuilt: links, facts" in memory.status().last_run.error
    assert materialize(memory, "links", "facts", "patterns", "associations", "loops", "forecasts", "published").success
    assert memory.facts() == facts


@pytest.mark.slow
def test_an_embedding_model_of_another_dimension_is_just_another_backfill(memory, home_path, monkeypatch):
    def encode(encoder, texts, **_):
        """Each model gives the car one axis, and everything else another."""
        axes = np.eye({"narrow": 64, "wide": 96}[encoder._config.model], dtype=np.float32)
        return axes[[int("Volvo" in text or "automobile" in text) for text in texts]]

    def use(model):
        (home_path / "config.toml").write_text(f'[embedding]\nmodel = "{model}"\nbase_url = "{provider.url}"\n')

    monkeypatch.setattr(EndpointEncoder, "encode", encode)
    car = memory.remember("I drive a Volvo.", time="2026-01-01T09:00Z")
    memory.remember("I keep bees.", time="2026-02-01T09:00Z")
    with FakeProvider() as provider:
        use("narrow")
        memory.consolidate()
        use("wide")
        assert memory.recall("automobile").hits[0].evidence_id == car  # from the old snapshot, by the old model

        done = memory.backfill("search_index")

        assert ([step.stage for step in done.plan], done.changes) == (["search_index"], [])
        assert memory.status().last_run.stages["search_index"].counts["embedded"] == 2
        assert memory.recall("automobile").hits[0].evidence_id == car


@pytest.mark.slow
def test_a_moved_home_keeps_its_runs_until_they_expire(memory, home_path, records, tmp_path):
    first = memory.consolidate()
    memory.close()
    moved = shutil.move(home_path, tmp_path / "moved")

    assert holding(moved / "dagster", str(home_path)) == []
    assert records(moved).get_run_ids() == [first.run_id]

    with (moved / "config.toml").open("a") as config:
        config.write("[schedule]\nkeep_runs = 1\n")
    with Memory(moved) as again:
        second, third = again.consolidate(), again.consolidate()

    assert records(moved).get_run_ids() == [third.run_id, second.run_id]  # a run tidies as it starts
    assert not list(moved.rglob(f"{first.run_id}*"))
    assert not home_path.exists()


@pytest.mark.slow
def test_damaged_records_get_a_message_whose_remedy_works(memory, home_path):
    memory.consolidate()
    (home_path / "dagster" / "history" / "runs.db").write_bytes(b"not a database" * 100)

    with pytest.raises(HomeError, match="delete this folder"):
        memory.consolidate()
    shutil.rmtree(home_path / "dagster")
    assert memory.consolidate().outcome == "succeeded"


@pytest.mark.slow
def test_materializing_claims_asks_a_new_model_about_those_months_only(memory, home_path):
    memory.remember("I live in Oslo.", time="2026-01-01T09:00Z")
    memory.remember("I keep bees.", time="2026-02-01T09:00Z")
    lock, lock_was_free = RunLock(memory._home), []

    def answer(call):
        lock_was_free.append(lock.try_acquire())
        lock.release()
        return quote_everything

    with FakeProvider() as provider:
        provider.configure(home_path)
        assert memory.consolidate().stages["receipts"].counts["calls"] == 2
        provider.configure(home_path, model="newer")
        provider.answer = answer

        assert materialize(memory, "evidence", "claims", partition_key="2026-02").success

    assert lock_was_free == [True]
    assert [call.texts for call in provider.calls if call.body["model"] == "newer"] == [["I keep bees."]]


@pytest.mark.slow
def test_threads_and_processes_run_at_once_on_a_new_home(memory, home_path, records):
    memory.remember("I live in Oslo.", time="2026-03-01T09:00Z")
    command = [sys.executable, "-m", "memory_pipeline", "run"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    with ThreadPoolExecutor(3) as threads:
        reports = list(threads.map(lambda _: memory.consolidate(), range(3)))

    assert [process.wait() for process in processes] == [0, 0]
    assert [report.outcome for report in reports] == ["succeeded"] * 3
    assert [run.is_success for run in records().get_runs()] == [True] * 5
    assert len(memory.facts()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_ended_shows_so_and_holds_nothing_up(memory, home_path, records, ending):
    memory.remember("I live in Oslo.", time="2026-03-01T09:00Z")
    with FakeProvider() as provider:
        provider.configure(home_path)
        provider.play(held := Held())
        process = subprocess.Popen(
            [sys.executable, "-m", "memory_pipeline", "run"],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        held.wait()
        assert memory.status().last_run.outcome == "running"
        process.send_signal(ending)
        assert b"Traceback" not in process.communicate()[1]
        held.release.set()

        assert process.returncode != 0
        assert memory.status().last_run.outcome == "interrupted"
        memory.consolidate()

    assert [run.status.value for run in records().get_runs()] == ["SUCCESS", "FAILURE"]
    assert len(memory.facts()) == 1
