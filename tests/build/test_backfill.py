"""Runs redo only what is stale, and always end where a fresh build does."""

import shutil
from dataclasses import asdict, dataclass, replace

import duckdb
import pytest

from memory_pipeline import BadInput, Memory, RunFailed
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.run import Run
from memory_pipeline.schema.claims import Assignment
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.store.snapshots import Snapshots

CITIES = ["Lyon", "Berlin", "Oslo"]


def twelve_months(memory):
    said = ["I moved to {city}.", "My bonsai needs a new pot every {month} years.", "The deploy failed today."]
    memory.ingest(
        {"text": text.format(city=CITIES[month % 3], month=month + 1), "time": f"2026-{month:02}-{day:02}T12:00Z"}
        for month in range(1, 13)
        for day, text in enumerate(said, 5)
    )


@pytest.fixture
def year(filled_by):
    return filled_by(twelve_months)


def published_rows(memory):
    snapshots = Snapshots(memory.home / "derived")
    copy = memory.home.parent / "compared.duckdb"
    shutil.copyfile(snapshots.path(snapshots.current().name), copy)
    with duckdb.connect(copy) as snapshot:
        return {table: sorted(snapshot.execute(f"SELECT t::TEXT FROM {table} t").fetchall()) for table in TABLES}


def run(memory, months=None):
    with Run(memory._home) as each:
        for stage in STAGES:
            each.derive(stage, months)
        each.publish()
    return {stage: set(months) for stage, months in each.touched.items() if months}


@pytest.fixture
def new_column(monkeypatch):
    @dataclass(frozen=True, slots=True, kw_only=True)
    class Wider(Assignment):
        topic_length: int = 0

    def widen():
        topics = STAGES["topics"]

        def derive(batch):
            return [Wider(**asdict(row), topic_length=len(row.topic)) for row in topics.derive(batch)]

        monkeypatch.setitem(TABLES, "topics", Wider)
        monkeypatch.setitem(STAGES, "topics", replace(topics, derive=derive))

    return widen


def test_a_late_message_redoes_only_its_month(year):
    assert run(year) == {}

    year.remember("I love jazz.", time="2026-03-20T12:00Z")

    assert run(year) == {name: {"2026-03"} for name, stage in STAGES.items() if stage.monthly}
    assert year.verify().ok


def test_a_new_column_and_topic_backfill_to_the_rows_of_a_fresh_build(year, new_column, consolidate):
    new_column()
    year.add_topic("bonsai", words=["bonsai"])

    plan = year.backfill("topics", dry_run=True).plan
    assert [step.stage for step in plan] == [
        "topics",
        "links",
        "facts",
        "patterns",
        "associations",
        "loops",
        "forecasts",
    ]
    assert (plan[0].reason, len(plan[0].months)) == ("its schema changed", 12)
    assert year.facts("bonsai") == []  # readers keep the old snapshot

    done = year.backfill("topics")
    assert [(change.change, change.topic) for change in done.changes] == [("changed", "bonsai")] * 12
    backfilled = published_rows(year)
    shutil.rmtree(year.home / "derived")
    consolidate(year)
    assert backfilled == published_rows(year)
    assert "topic_length" in backfilled["topics"][0][0]


def test_a_partial_backfill_publishes_nothing_names_the_rest_and_the_next_run_finishes_it(year):
    before = year.facts(history=True)
    year.add_topic("bonsai", words=["bonsai"])

    with pytest.raises(RunFailed, match=r"topics \(2026-11, 2026-12\)"):
        run(year, [f"2026-{month:02}" for month in range(1, 11)])
    assert year.facts(history=True) == before

    assert run(year) == {"topics": {"2026-11", "2026-12"}}
    assert len(year.facts("bonsai", history=True)) == 12


def test_a_moved_home_and_one_without_derived_data_give_the_same_answers(year, tmp_path, clock, consolidate):
    def answers(memory):
        return memory.facts(history=True), memory.patterns(), memory.recall("Where do I live?")

    expected = answers(year)
    year.close()
    with Memory(year.home.rename(tmp_path / "it's elsewhere"), clock=clock) as moved:
        assert answers(moved) == expected
        shutil.rmtree(moved.home / "derived")
        consolidate(moved)
        assert answers(moved) == expected


def test_naming_the_owner_applies_to_earlier_messages(memory, consolidate):
    memory.remember("I live in Porto.", speaker="Ana", time="2026-01-01T12:00Z")
    consolidate(memory)
    assert [fact.subject for fact in memory.facts()] == ["Ana"]

    memory.ingest([], owner="Ana")
    consolidate(memory)

    assert [fact.subject for fact in memory.facts()] == ["user"]


def test_verify_names_a_published_row_that_a_rebuild_would_not_give(year, cli):
    fact = year.facts("residence")[0]
    year.remember("I love jazz.", time="2026-03-20T12:00Z")
    assert cli("verify").exit_code == 0  # what waits is no difference
    year.close()
    snapshots = Snapshots(year.home / "derived")
    with duckdb.connect(snapshots.path(snapshots.current().name)) as snapshot:
        snapshot.execute("UPDATE facts SET topic = 'food' WHERE id = ?", [fact.id])

    result = cli("verify")

    assert result.exit_code == 1 and fact.id in result.output


@pytest.mark.parametrize("arguments", [("topix",), ("topics", "March"), ("topics", "2031-01")])
def test_a_backfill_that_makes_no_sense_is_refused(memory, arguments):
    memory.remember("I love jazz.", time="2026-03-20T12:00Z")
    with pytest.raises(BadInput):
        memory.backfill(*arguments)


def test_renaming_a_topic_keeps_what_people_ruled(memory, consolidate):
    memory.add_topic("bonsai", words=["bonsai"])
    for day, text in enumerate(["My bonsai is a juniper.", "I water my bonsai every morning."], 1):
        memory.remember(text, time=f"2026-03-0{day}T12:00Z")
    consolidate(memory)
    confirmed, retracted = memory.facts("bonsai")
    memory.confirm(confirmed.id)
    memory.retract(retracted.id, "wrong")
    vocabulary = memory.home / "topics.toml"
    vocabulary.write_text(vocabulary.read_text().replace("[bonsai]", "[small_trees]"))

    assert {change.topic for change in memory.backfill("topics", preview=True).changes} == {"small_trees"}
    assert len(memory.facts("bonsai")) == 1
    consolidate(memory)

    renamed = [(fact.quote, fact.verified, fact.status) for fact in memory.facts("small_trees", history=True)]
    assert renamed == [(confirmed.quote, True, "active"), (retracted.quote, False, "retracted")]
