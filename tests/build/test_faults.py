"""A home under strain: damage, a full disk, a newer format, a backup, and runs that meet."""

import errno
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory_pipeline import BadInput, HomeError, Memory, NotFound, progress
from memory_pipeline.build.run import Run


def one_message(memory):
    memory.remember("I live in Lyon.", time="2026-03-01T12:00Z")


@pytest.fixture
def built(filled_by):
    return filled_by(one_message)


def quotes(memory):
    return [fact.quote for fact in memory.facts()]


def scramble(content):
    return content[:12288] + bytes(reversed(content[12288:]))


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: b"not a database" * 999, scramble])
@pytest.mark.parametrize("files", ["snapshots/*.duckdb", "current.json"])
def test_a_damaged_snapshot_is_reported_and_the_next_run_rebuilds_it(built, consolidate, files, damage):
    for path in (built.home / "derived").glob(files):
        path.write_bytes(damage(path.read_bytes().ljust(20_000, b"x")))

    with pytest.raises(HomeError, match=r"damaged.*memory-pipeline run"):
        built.facts()
    consolidate(built)

    assert quotes(built) == ["I live in Lyon."]


def test_a_damaged_work_database_is_rebuilt(built, consolidate):
    work = built.home / "derived" / "work.duckdb"
    work.write_bytes(scramble(work.read_bytes()))
    built.remember("I love jazz.", time="2026-03-02T12:00Z")

    consolidate(built)

    assert quotes(built) == ["I live in Lyon.", "I love jazz."]


@pytest.mark.parametrize(("code", "message"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
def test_a_disk_that_refuses_a_snapshot_is_named_and_loses_nothing(built, consolidate, monkeypatch, code, message):
    def refuse(*_):
        raise OSError(code, "refused")

    built.remember("I love jazz.", time="2026-03-02T12:00Z")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", refuse)
        with pytest.raises(HomeError, match=message):
            consolidate(built)
    assert quotes(built) == ["I live in Lyon."]

    consolidate(built)
    assert quotes(built) == ["I live in Lyon.", "I love jazz."]


@pytest.mark.parametrize(
    ("pragma", "message"), [("max_page_count = 1", "disk is full"), ("query_only = 1", "read-only")]
)
def test_a_log_that_cannot_grow_says_why(memory, pragma, message):
    with memory._home.log.connection() as connection:
        connection.execute(f"PRAGMA {pragma}")

    with pytest.raises(HomeError, match=message):
        memory.remember("I love jazz. " * 5000)


def test_a_home_from_a_newer_version_is_refused_unchanged(built, cli):
    built.close()
    with closing(sqlite3.connect(built.home / "log.sqlite")) as log:
        log.execute("PRAGMA user_version = 99")
    before = (built.home / "log.sqlite").read_bytes()

    result = cli("facts")

    assert result.exit_code == 1 and "Upgrade memory-pipeline" in result.output
    assert (built.home / "log.sqlite").read_bytes() == before


def test_a_backup_of_a_live_home_restores_and_names_the_key(built, tmp_path, clock, consolidate):
    built.remember("My locker is the red one.", private=True, time="2026-03-02T12:00Z")
    built.retract(built.facts()[0].id, "moved away")

    with built._home.log.transaction():
        built.remember("This write is still under way.")
        with ThreadPoolExecutor() as pool:
            copy = pool.submit(built.backup, tmp_path / "copy").result()

    assert copy.key_left_out == str(tmp_path / "keys" / "private.key")
    with Memory(copy.path, clock=clock) as restored:
        consolidate(restored)
        assert restored.facts(history=True) == built.facts(history=True)
        assert [message.text for message in restored.evidence()] == ["I live in Lyon."]
        assert restored.recall("locker", private=True).hits
    with pytest.raises(BadInput, match="not empty"):
        built.backup(tmp_path / "copy")


@pytest.mark.parametrize("said_since", [[], ["I love tea.", "I love opera."]])
def test_derived_data_that_is_ahead_of_a_restored_log_is_rebuilt(built, tmp_path, clock, consolidate, said_since):
    built.backup(tmp_path / "copy")
    built.remember("I love jazz.", time="2026-03-02T12:00Z")
    consolidate(built)
    built.close()
    shutil.copyfile(tmp_path / "copy" / "log.sqlite", built.home / "log.sqlite")

    with Memory(built.home, clock=clock) as restored:
        for hour, text in enumerate(said_since):
            restored.remember(text, time=f"2026-03-03T0{hour}:00Z")
        with pytest.raises(HomeError, match="another log"):
            restored.facts()
        assert "another log" in restored.status().problems[0]
        consolidate(restored)
        assert quotes(restored) == ["I live in Lyon.", *said_since]


def test_a_backup_inside_the_home_is_refused(built):
    with pytest.raises(BadInput, match="inside the home"):
        built.backup(built.home / "backups" / "today")


def test_a_path_that_the_system_refuses_is_named(memory):
    (memory.home / "derived").touch()
    with pytest.raises(HomeError, match="a file stands where a folder belongs"):
        memory.status()


def test_retracting_an_unknown_id_never_waits_for_a_run(built):
    with Run(built._home) as run:
        run.derive("evidence")
        with pytest.raises(NotFound, match="run under way"):
            built.retract("f123", "mistyped")


def test_a_second_run_waits_and_says_so_while_writes_and_reads_go_on(built, consolidate):
    class Listener:
        told = threading.Event()

        def advance(self, *_): ...

        def notice(self, text):
            if "Another run" in text:
                self.told.set()

    def second_run():
        with progress.reporting_to(Listener()):
            consolidate(built)

    with ThreadPoolExecutor() as pool:
        with Run(built._home) as first:
            first.derive("evidence")
            second = pool.submit(second_run)
            assert Listener.told.wait(60)
            said = built.remember("I love jazz.", time="2026-03-02T12:00Z")
            assert built.recall("jazz").hits[0].evidence_id == said
            assert not second.done()
        second.result()

    assert quotes(built) == ["I live in Lyon.", "I love jazz."]


def test_a_folder_with_other_files_becomes_a_home_and_says_what_changed(tmp_path, caplog):
    (tmp_path / "mine.txt").touch()
    tmp_path.chmod(0o755)

    with Memory(tmp_path):
        assert tmp_path.stat().st_mode & 0o077 == 0
    assert "readable by its owner alone" in caplog.text
