"""The log is never taken for new when it is lost, is its owner's alone, and checkpoints beside no writer."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from memory_pipeline import HomeError, Memory
from memory_pipeline.store import forks


@pytest.fixture(scope="module")
def used_home(tmp_path_factory, consolidate):
    path = tmp_path_factory.mktemp("used")
    (path / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    with Memory(path) as memory:
        said = ["I live in Lyon.", "I love jazz.", "I don't eat cilantro."]
        rows = [{"text": text, "speaker": "Ana", "time": f"2026-03-0{day}"} for day, text in enumerate(said, 1)]
        memory.ingest(rows, owner="Ana")
        memory.remember("I live in Oslo.", space="kim", time="2026-03-01")
        consolidate(memory)
        lyon, jazz, _ = memory.facts()
        memory.confirm(lyon.id, pin=True)
        memory.retract(jazz.id, "a joke")
        consolidate(memory)
        return path, memory.facts(history=True)


@pytest.fixture
def copy(used_home, home_path):
    shutil.copytree(used_home[0], home_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return home_path


def without_rows(log):
    with closing(sqlite3.connect(log)) as connection:
        connection.executescript("DELETE FROM messages; DELETE FROM decisions; DELETE FROM partitions")


def summary(facts):
    return [(f.id, f.subject, f.status, f.pinned, f.retraction_reason, f.evidence_ids) for f in facts]


@pytest.mark.slow
@pytest.mark.parametrize("lose", [lambda log: log.unlink(), lambda log: log.write_bytes(b""), without_rows])
def test_a_lost_log_refuses_writes_until_the_messages_are_recovered(copy, used_home, cli, consolidate, lose):
    lose(copy / "log.sqlite")

    for command in (["remember", "Hello."], ["run"], ["facts"], ["backup", copy.parent / "b"], ["status", "--check"]):
        result = cli(*command)
        assert result.exit_code == 1 and "memory-pipeline recover" in " ".join(result.output.split())

    assert "Recovered 4 messages and 2 rulings" in cli("recover").output
    with Memory(copy) as memory:
        consolidate(memory)
        assert summary(memory.facts(history=True)) == summary(used_home[1])
        assert [message.text for message in memory.evidence(space="kim")] == ["I live in Oslo."]
        assert (memory.status().problems, memory.recover().messages) == ([], 0)


def test_a_log_that_is_deleted_while_in_use_acknowledges_no_write(memory):
    memory.remember("I live in Lyon.")
    (memory.home / "log.sqlite").unlink()

    with pytest.raises(HomeError, match="deleted, emptied or replaced"):
        memory.remember("I love jazz.")
    with Memory(memory.home) as again, pytest.raises(HomeError, match="missing or empty"):
        again.remember("I love jazz.")


@pytest.mark.slow
def test_an_older_log_gets_the_newer_messages_back_but_none_that_it_has_forgotten(copy, tmp_path, consolidate):
    with Memory(copy) as memory:
        memory.backup(tmp_path / "older")
        memory.remember("I play chess.", time="2026-04-01")
        consolidate(memory)
    with Memory(tmp_path / "older") as older:
        older.forget(matching="Lyon")
    shutil.copyfile(tmp_path / "older" / "log.sqlite", copy / "log.sqlite")

    with Memory(copy) as memory:
        assert memory.recover().messages == 1
        consolidate(memory)
        assert [fact.quote for fact in memory.facts()] == ["I don't eat cilantro.", "I play chess."]


def test_a_run_on_an_empty_home_does_not_make_its_log_look_lost(memory, consolidate):
    consolidate(memory)

    with Memory(memory.home) as again:
        assert again.remember("I live in Lyon.")


@pytest.mark.slow
def test_a_copied_home_and_all_that_is_derived_in_it_are_the_owners_alone(copy, consolidate):
    def open_to_others():
        worded = [copy, copy / "derived", copy / "inbox", *copy.glob("log.sqlite*"), *copy.rglob("*.duckdb")]
        return [path for path in worded if path.stat().st_mode & 0o077]

    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)

    with Memory(copy) as memory:
        assert open_to_others() == []
        shutil.rmtree(copy / "derived")
        consolidate(memory)
        assert open_to_others() == []
        memory.forget(matching="jazz")
        assert open_to_others() == []


def test_the_wal_stays_short_and_no_commit_can_meet_a_checkpoint(home_path, monkeypatch):
    """SQLite before 3.51.3 can corrupt its file if one does."""
    could_write, connect = [], forks.connect

    def try_writing(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(home_path / "log.sqlite", timeout=0)) as rival:
                try:
                    could_write.append(bool(rival.execute("BEGIN IMMEDIATE")))
                except sqlite3.OperationalError:
                    could_write.append(False)

    def traced(*arguments):
        (connection := connect(*arguments)).set_trace_callback(try_writing)
        return connection

    monkeypatch.setattr(forks, "connect", traced)
    with Memory(home_path) as memory:
        with memory._home.log.connection() as connection:
            assert connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        for n in range(120):
            memory.remember(f"{n} " + "." * 90_000)

        assert set(could_write) == {False}
        assert (home_path / "log.sqlite-wal").stat().st_size < 5 * 2**20
