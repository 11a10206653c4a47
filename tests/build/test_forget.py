"""After `forget`, nothing of the text is left."""

import sqlite3
from contextlib import closing

import duckdb
import pytest

from memory_pipeline import BadInput, Memory, NotFound
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.run import Run

MARKER = "quokkaville"


def traces(home):
    """The files that hold the marker: in their bytes, or in their rows, which DuckDB compresses."""
    found = [path for path in home.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes().lower()]
    for path in home.rglob("*.duckdb"):
        copy = home.parent / "searched.duckdb"
        copy.write_bytes(path.read_bytes())
        with duckdb.connect(copy) as database:
            tables = [name for (name,) in database.execute("SHOW TABLES").fetchall()]
            rows = [database.execute(f"SELECT t::TEXT FROM {table} t").fetchall() for table in tables]
        found += [path] * (MARKER in str(rows).lower())
    with closing(sqlite3.connect(home / "log.sqlite")) as log:
        return found + ["log"] * (MARKER in "".join(log.iterdump()).lower())


@pytest.fixture
def secret(memory, consolidate):
    memory.remember("I live in Lyon.", time="2026-01-01T12:00Z", conversation="early")
    memory.remember("I love jazz.", time="2026-01-02T12:00Z", conversation="early")
    said = memory.remember("I moved to Quokkaville. I love jazz.", time="2026-03-01T12:00Z", conversation="late")
    consolidate(memory)
    memory.remember("I have 2 cats.", time="2026-04-01T12:00Z")
    consolidate(memory)
    assert traces(memory.home)
    return said


def test_forget_leaves_no_trace_and_keeps_facts_with_other_evidence(memory, secret):
    memory.retract(memory.facts("residence")[0].id, "never lived in Quokkaville")

    assert memory.forget(secret).purged

    assert traces(memory.home) == []
    for known_at in (None, "2026-05-01"):
        facts = memory.facts(history=True, known_at=known_at)
        assert [(f.quote, f.status) for f in facts][:2] == [("I live in Lyon.", "active"), ("I love jazz.", "active")]
        assert all(secret not in fact.evidence_ids for fact in facts)
    assert memory.verify().ok


def test_a_tombstone_blocks_a_second_import_and_the_file_is_named(memory, tmp_path):
    export = tmp_path / "export.jsonl"
    export.write_text('{"text": "I live in Quokkaville.", "time": "2026-03-01T12:00Z"}\n')
    memory.ingest(export)

    assert memory.forget(file=export).files == [str(export)]

    assert memory.ingest(export).added == 0
    assert "Quokkaville" in export.read_text()
    assert traces(memory.home) == []


@pytest.mark.parametrize(
    ("criteria", "left"),
    [
        ({"conversation": "early"}, 1),
        ({"before": "2026-01-02"}, 2),
        ({"matching": "JAZZ"}, 1),
        ({"matching": "jazz", "conversation": "early"}, 2),
        ({"matching": "%"}, 3),
        ({"everything": True}, 0),
    ],
)
def test_messages_are_chosen_by_every_criterion_given_and_in_one_space(memory, criteria, left):
    for space in ("default", "other"):
        memory.remember("I live in Lyon.", time="2026-01-01T12:00Z", conversation="early", space=space)
        memory.remember("I love jazz.", time="2026-01-02T12:00Z", conversation="early", space=space)
        memory.remember("Jazz again.", time="2026-03-01T12:00Z", space=space)

    memory.forget(**criteria)

    assert len(list(memory.evidence())) == left
    assert len(list(memory.evidence(space="other"))) == 3


def test_forget_refuses_to_guess(memory):
    kept = memory.remember("I love jazz.")
    with pytest.raises(BadInput):
        memory.forget()
    with pytest.raises(BadInput):
        memory.forget(matching=" ")
    with pytest.raises(NotFound):
        memory.forget([kept, "no-such-id"])
    assert len(list(memory.evidence())) == 1


def test_during_a_run_forget_returns_at_once_and_that_run_purges_before_it_publishes(memory, secret):
    memory.remember("I play chess.", time="2026-05-01T12:00Z")
    with Run(memory._home) as run:
        for stage in STAGES:
            run.derive(stage)

        assert not memory.forget(secret).purged
        assert [fact.quote for fact in memory.facts("residence")] == ["I live in Lyon."]
        assert memory.recall("Quokkaville").hits == []
        run.publish()

        assert traces(memory.home) == []
    assert memory.verify().ok


def test_a_purge_that_was_cut_short_is_finished_by_the_next_start(memory, secret, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("memory_pipeline.build.forget.erase.try_purge", lambda home: False)
        memory.forget(secret)
    assert traces(memory.home)

    Memory(memory.home).close()

    assert traces(memory.home) == []


def test_a_private_message_is_forgotten_without_its_key(memory, tmp_path):
    said = memory.remember("I live in Quokkaville.", private=True)
    (tmp_path / "keys" / "private.key").unlink()

    assert memory.forget(said).evidence_ids == [said]
    assert memory.status().log.private == 0


def test_the_command_shows_what_would_go_and_asks_first(memory, cli):
    memory.remember("I live in Quokkaville.", time="2026-03-01T12:00Z")

    refused = cli("forget", "--matching", MARKER, input="n\n")
    assert refused.exit_code == 1 and "I live in Quokkaville." in refused.output
    assert len(list(memory.evidence())) == 1

    assert cli("forget", "--matching", MARKER, input="y\n").exit_code == 0
    assert list(memory.evidence()) == []
    assert cli("forget").exit_code == 2


@pytest.mark.parametrize("blank", [{"matching": " "}, {"conversation": ""}, {"file": ""}])
def test_a_blank_criterion_is_refused_beside_others(memory, blank):
    memory.remember("I live in Lyon.", time="2026-03-01")

    with pytest.raises(BadInput):
        memory.forget(before="2027-01-01", **blank)
    assert len(list(memory.evidence())) == 1


def test_a_loop_is_retracted_only_while_a_gate_may_refuse_it_and_forget_finds_the_reason(memory, consolidate):
    plan = memory.remember("I plan to renew my passport by March 15.", time="2026-03-01")
    memory.remember("I live in Lyon.", time="2026-03-01")
    consolidate(memory)
    (loop,) = memory.loops()
    with pytest.raises(BadInput, match="close-loop"):
        memory.retract(loop.id, "not mine")

    with duckdb.connect(memory.home / "derived" / "work.duckdb") as work:
        work.execute("UPDATE loops SET depth = 2")
    memory.retract(loop.id, f"it is about {MARKER}")
    assert {fact.status for fact in memory.facts(history=True)} == {"active"}
    memory.forget(plan)

    assert traces(memory.home) == []
