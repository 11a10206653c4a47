"""The cluster job: its shared folder step by step, and then on real Redis, PostgreSQL and Celery workers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import pytest
from fake_provider import INPUT_TOKENS, OUTPUT_TOKENS, Failure, FakeProvider, quote_everything
from servers import PATIENCE_SECONDS, eventually, free_port, is_listening, kill, running

from memory_pipeline import Memory
from memory_pipeline.config import Embedding
from memory_pipeline.errors import RunFailed
from memory_pipeline.judges.adapter import EncoderJudge
from memory_pipeline.llm.work import extract_pending, queue_status
from memory_pipeline.orchestration.cluster import calls, judging, texts
from memory_pipeline.orchestration.instance import open_instance
from memory_pipeline.orchestration.runs.cleanup import tidy_runs

CLUSTER = "memory_pipeline.orchestration.cluster"
MARKER = "zanzibarite"
MESSAGES = [
    {"text": f"I own {MARKER} sample {day}.", "time": f"2026-03-{day:02}T09:00:00Z", "conversation": f"c{day}"}
    for day in range(1, 14)
]


@pytest.fixture
def provider(memory):
    memory.ingest(MESSAGES)
    with FakeProvider() as provider:
        yield provider


def send_all(home, folder):
    """With more workers than the concurrency allows, and every batch delivered twice."""
    batches = calls.lease_calls(home, "run", folder)
    with ThreadPoolExecutor(8) as workers:
        list(workers.map(lambda batch: calls.send_calls(folder, batch), batches * 2))
    return calls.settle_calls(home, "run", folder)


def test_workers_share_the_concurrency_and_send_no_call_twice(memory, provider, home_path, tmp_path):
    provider.configure(home_path, concurrency=2)
    slots, crowded = threading.Semaphore(2), threading.Event()

    def answer(call):
        if slots.acquire(blocking=False):
            crowded.wait(0.05)
            slots.release()
        else:
            crowded.set()
        return quote_everything

    provider.answer = answer

    assert send_all(memory._home, tmp_path / "calls") == {"recorded": 12, "lost": 0, "not_sent": 0}
    assert sorted(text for call in provider.calls for text in call.texts) == sorted(m["text"] for m in MESSAGES)
    assert not crowded.is_set()


def test_one_refusal_pauses_every_worker(memory, provider, home_path, tmp_path):
    provider.configure(home_path, concurrency=1)
    provider.play(quote_everything, quote_everything, Failure(429))

    assert send_all(memory._home, tmp_path / "calls") == {"recorded": 2, "lost": 0, "not_sent": 10}
    assert extract_pending(memory._home, "run")["calls"] == len(provider.calls) == 3
    assert queue_status(memory._home).paused_until


def test_the_budget_holds_for_the_workers_and_the_home_together(memory, provider, home_path, tmp_path):
    provider.configure(home_path, run_budget_tokens=12_000, max_output_tokens=OUTPUT_TOKENS * 5)

    assert send_all(memory._home, tmp_path / "calls")["recorded"]
    assert extract_pending(memory._home, "run")["waiting"]
    assert len(provider.calls) * (INPUT_TOKENS + OUTPUT_TOKENS) <= 12_000


def test_a_wrong_key_costs_one_call(memory, provider, home_path, tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_PROVIDER_KEY", "wrong")
    provider.configure(home_path)
    provider.answer = Failure(401)

    with pytest.raises(RunFailed, match="refused the key"):
        calls.lease_calls(memory._home, "run", tmp_path / "calls")
    assert len(provider.calls) == 1


@pytest.mark.slow
def test_a_message_forgotten_while_a_worker_encodes_it_gets_no_vector(memory, home_path, tmp_path):
    (home_path / "config.toml").write_text("")
    folder, home = tmp_path / "texts", memory._home
    memory.remember("I live in Oslo.")
    secret = memory.remember("I hide the key under the mat.")
    (batch,) = texts.write_texts(home, folder)

    assert texts.encode_texts(folder, batch) == {"embedded": 2}
    memory.forget(secret)

    assert texts.keep_vectors(home, folder) == {"stored": 1}


@pytest.mark.slow
def test_workers_do_the_judging_and_a_forgotten_message_keeps_no_answer(
    memory, home_path, tmp_path, consolidate, monkeypatch
):
    (home_path / "config.toml").write_text(f'[embedding]\nmodel = "none"\n[judges]\nmodel = "{Embedding().model}"\n')
    home = memory._home
    for day, text in enumerate(["I live in Oslo.", "I moved to Lyon.", "I own a yacht."], 1):
        memory.remember(text, id=text, time=f"2026-03-0{day}T09:00Z")

    (batch,) = judging.write_sentences(home, tmp_path / "sentences")
    assert [judging.judge_batch(tmp_path / "sentences", batch) for _ in "12"] == [{"judged": 3}, {"judged": 0}]
    memory.forget("I own a yacht.")
    assert judging.keep_answers(home, tmp_path / "sentences") == {"stored": 2}
    (batch,) = judging.write_pairs(home, tmp_path / "pairs")
    judging.judge_batch(tmp_path / "pairs", batch)
    assert judging.keep_answers(home, tmp_path / "pairs") == {"stored": 1}

    monkeypatch.delattr(EncoderJudge, "_encode")  # so the home can judge nothing itself
    consolidate(memory)
    assert [fact.quote for fact in memory.facts()] == ["I moved to Lyon."]
    assert judging.write_sentences(home, tmp_path / "again") == judging.write_pairs(home, tmp_path / "again") == []


@pytest.fixture
def postgres(tmp_path):
    """Its URL. PostgreSQL refuses to run as root, so it gets a folder that another user can reach."""
    initdb = Path(max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))).resolve()
    port, user = free_port(), "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)
        subprocess.run([initdb, "-D", data, "-U", "dagster", "-A", "trust", "--no-sync"], user=user, check=True)
        command = [initdb.with_name("postgres"), "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, "-F"]
        with running(command, tmp_path / "postgres.log", user=user) as server:
            ready = [initdb.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            eventually(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql+psycopg2://dagster@127.0.0.1:{port}/postgres"
            server.send_signal(signal.SIGQUIT)
            server.wait()


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    with running(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], tmp_path / "redis.log"):
        eventually(lambda: is_listening(port))
        yield f"redis://127.0.0.1:{port}"


@pytest.mark.cluster
def test_the_clusters_schedule_launches_the_clusters_job(memory):
    from memory_pipeline.orchestration.cluster.definitions import defs

    memory.remember("I live in Oslo.")
    repository = defs().get_repository_def()
    schedule = repository.get_schedule_def("nightly_consolidation")
    with open_instance(memory._home) as instance:
        (request,) = schedule.evaluate_tick(dg.build_schedule_context(instance, repository_def=repository)).run_requests

    assert schedule.job_name == repository.get_sensor_def("inbox").job_name == "consolidate_on_cluster"
    assert request.partition_key is None


def batches_in_hand(broker):
    """The broker's tags of the steps that a worker has taken and not finished."""
    return {tag for tag, delivery in broker.hgetall("unacked").items() if "batches" in json.loads(delivery)[2]}


@pytest.mark.cluster
def test_a_cluster_that_loses_a_worker_gets_the_facts_of_a_local_run(
    memory, provider, home_path, tmp_path, postgres, redis
):
    from redis import Redis

    (home_path / "config.toml").write_text("")  # the real embedding model
    provider.configure(home_path, concurrency=2, timeout_seconds=PATIENCE_SECONDS)
    with Memory(tmp_path / "local") as local:
        provider.configure(tmp_path / "local")
        local.ingest(MESSAGES)
        texts_embedded = local.consolidate().stages["search_index"].counts["embedded"]
        expected = local.facts(known_at="2027-01-01", history=True)

    with open_instance(memory._home):  # creates its files
        pass
    with (home_path / "dagster" / "dagster.yaml").open("a") as settings:
        settings.write(f"storage:\n  postgres:\n    postgres_url: {postgres}\n")
    instance = dg.DagsterInstance.from_config(str(home_path / "dagster"))
    shared, logs = tmp_path / "shared", tmp_path / "logs"
    logs.mkdir()
    (logs / "dagster_celery_config.py").write_text('broker_transport_options = {"unacked_restore_throttle": 1}')
    cluster = {"CELERY_BROKER_URL": redis, "CELERY_RESULT_BACKEND": redis, "MEMORY_PIPELINE_SHARED": str(shared)}
    at_home = os.environ | cluster | {"DAGSTER_HOME": str(home_path / "dagster")}
    elsewhere = os.environ | cluster | {"MEMORY_PIPELINE_HOME": str(tmp_path / "no-home")}
    held, release = [], threading.Event()

    def hold(call):
        held.append(call)
        release.wait(PATIENCE_SECONDS)
        return quote_everything

    with ExitStack() as stack:

        def start(name, environment, *command):
            command = [sys.executable, "-m", *command]
            return stack.enter_context(running(command, logs / f"{name}.log", env=environment, cwd=logs))

        def worker(name, app, environment):
            return start(name, environment, "celery", "-A", f"{CLUSTER}.workers:{app}", "worker", "-n", name)

        provider.play(quote_everything, hold, hold)  # the home's trial call, then the first of each worker
        broker = stack.enter_context(Redis.from_url(redis))
        stack.callback(release.set)
        worker("home", "home", at_home)
        worker("survivor", "batches", elsewhere)
        doomed = worker("doomed", "batches", elsewhere)
        launch = ["job", "execute", "-m", f"{CLUSTER}.definitions", "-j", "consolidate_on_cluster"]
        job = start("job", at_home, "dagster", *launch)
        eventually(lambda: len(held) == 2, unless_ended=job)

        assert tidy_runs(memory._home, instance) == instance.get_run_ids()  # so the sensor would start no other
        both = batches_in_hand(broker)
        kill(doomed)
        release.set()
        eventually(lambda: len(both & batches_in_hand(broker)) == 1, unless_ended=job)
        broker.zadd("unacked_index", dict.fromkeys(both, 0), xx=True)  # as if the broker had waited its hour

        assert job.wait(PATIENCE_SECONDS) == 0, (logs / "job.log").read_text()

    assert memory.facts(known_at="2027-01-01", history=True) == expected
    assert len(expected) == len(MESSAGES)
    stages = memory.status().last_run.stages
    assert (stages["search_index"].counts["embedded"], stages["search_index"].counts["reused"]) == (0, texts_embedded)
    assert (stages["receipts"].counts["calls"], stages["receipts"].counts["failed_calls"]) == (len(MESSAGES) + 1, 1)
    assert len(provider.calls) == 2 * len(MESSAGES) + 1
    assert not (tmp_path / "no-home").exists()
    assert list(shared.iterdir()) == []
    events = [event.to_json() for run_id in instance.get_run_ids() for event in instance.all_logs(run_id)]
    assert any("survivor" in event for event in events)
    assert MARKER not in "".join(events) + "".join(log.read_text() for log in logs.glob("*.log"))
