"""Ticks of the schedule and the sensor, evaluated as the daemon evaluates them."""

import json
import os
from datetime import timedelta

import dagster as dg
import pytest

from memory_pipeline.orchestration.definitions import JOB, build_definitions
from memory_pipeline.orchestration.instance import open_instance
from memory_pipeline.orchestration.runs.liveness import living


class Daemon:
    def __init__(self, home, instance):
        self.repository, self.instance, self.cursor = build_definitions(home).get_repository_def(), instance, None

    def schedule(self):
        context = dg.build_schedule_context(self.instance, repository_def=self.repository)
        return self.repository.get_schedule_def("nightly_consolidation").evaluate_tick(context)

    def sensor(self):
        # The daemon passes a reference, and Dagster looks up a request's partition only if it has one.
        reference = self.instance.get_ref()
        with dg.build_sensor_context(None, self.cursor, None, self.repository, instance_ref=reference) as context:
            tick = self.repository.get_sensor_def("inbox").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick

    def launch(self, tick):
        (request,) = tick.run_requests
        self.repository.get_job(JOB).execute_in_process(instance=self.instance, tags=request.tags)

    @property
    def months(self):
        return self.instance.get_dynamic_partitions("memory_months")


@pytest.fixture
def daemon(memory):
    with open_instance(memory._home) as instance:
        yield Daemon(memory._home, instance)


def drop(home_path, name, text):
    (home_path / "inbox" / name).write_text(json.dumps({"text": text, "time": "2026-03-01T09:00:00Z"}) + "\n")


@pytest.mark.slow
def test_the_schedule_skips_a_quiet_night_and_picks_up_a_late_message(memory, consolidate, daemon, home_path):
    memory.remember("I keep bees.", time="2026-06-01T09:00Z")
    consolidate(memory)
    assert daemon.schedule().skip_message.startswith("Nothing is new")

    memory.remember("I don't eat cilantro.", time="2019-02-01T09:00Z")
    drop(home_path, "notes.jsonl", "I live in Oslo.")
    daemon.launch(daemon.schedule())

    assert {fact.quote for fact in memory.facts()} == {"I keep bees.", "I don't eat cilantro.", "I live in Oslo."}
    assert daemon.schedule().run_requests == []
    quiet, real = (
        r.asset_materialization for r in daemon.instance.fetch_materializations(dg.AssetKey("published"), 9).records
    )
    assert quiet.tags["dagster/data_version"] == real.tags["dagster/data_version"]  # fresh, and yet no news downstream


def test_the_sensor_runs_for_a_new_file_and_reports_a_bad_one_once(memory, daemon, home_path):
    drop(home_path, "notes.jsonl", "I live in Oslo.")
    (broken := home_path / "inbox" / "broken.jsonl.gz").write_bytes(b"\x1f\x8b\x08 is all that it has of gzip")
    os.utime(broken, (0, 0))  # or it might still be being written
    daemon.launch(daemon.sensor())

    assert [fact.quote for fact in memory.facts()] == ["I live in Oslo."]
    assert daemon.sensor().skip_message == "No new messages in the watched folders."
    (observation,) = daemon.instance.fetch_observations(dg.AssetKey("log"), limit=9).records
    (problem,) = observation.asset_observation.metadata["problems"].value
    assert "broken.jsonl.gz" in problem


def test_a_file_that_comes_during_a_run_gets_the_next_one(memory, daemon, home_path):
    with living(memory._home, "a-run"):
        drop(home_path, "notes.jsonl", "I live in Oslo.")
        assert daemon.sensor().skip_message.startswith("A run is in progress")

    assert len(daemon.sensor().run_requests) == 1


def test_the_sensor_keeps_the_months_in_calendar_order(memory, daemon):
    daemon.sensor()
    assert daemon.months == ["2030-01"]

    memory.remember("I keep bees.", time="2090-06-01T09:00Z")
    memory.remember("I live in Oslo.", time="1970-02-01T09:00Z")
    daemon.sensor()

    assert daemon.months == ["1970-02", "2090-06"]


def test_the_sensor_fails_the_overdue_check_while_nothing_is_published(memory, consolidate, daemon, clock):
    def verdicts():
        return [(event.asset_key.path, event.check_name, event.passed) for event in daemon.sensor().asset_events]

    memory.remember("I live in Oslo.")
    assert verdicts() == []
    clock.now += timedelta(hours=37)
    assert verdicts() == [(["published"], "not_overdue", False)]
    assert verdicts() == []
    consolidate(memory)
    assert verdicts() == [(["published"], "not_overdue", True)]
