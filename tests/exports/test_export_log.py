"""`export jsonl`, and its way back through `ingest`."""

import json
import shutil
from datetime import timedelta

import pytest
from conftest import WORDS_ONLY
from fake_provider import FakeProvider, claim

from memory_pipeline import BadInput, Memory
from memory_pipeline.demo import CONVERSATION
from memory_pipeline.llm.work import extract_pending

LYON = {"id": "lyon", "text": "I live in Lyon.", "time": "2026-01-05T09:00Z"}


@pytest.fixture
def other(tmp_path, home_path, clock):
    (tmp_path / "other").mkdir()
    shutil.copy(home_path / "config.toml", tmp_path / "other")
    with Memory(tmp_path / "other", clock=clock) as opened:
        yield opened


@pytest.fixture
def file(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.fixture(scope="module")
def retracted_once(tmp_path_factory, consolidate):
    folder = tmp_path_factory.mktemp("retracted")
    (folder / "home").mkdir()
    (folder / "home" / "config.toml").write_text(WORDS_ONLY)
    with Memory(folder / "home") as memory:
        memory.ingest([LYON])
        consolidate(memory)
        memory.retract(memory.facts()[0].id, "Lyon was a joke.")
        return memory.export("jsonl", folder).path


@pytest.fixture
def retracted(retracted_once, file):
    """`file` is an export of one message, whose fact is retracted."""
    shutil.copy(retracted_once, file)


def answers(memory, known_at):
    scope = {"known_at": known_at}
    return [
        [
            (m.id, m.text, m.said_at.isoformat(), m.author, m.dated, m.file, m.recorded_at)
            for m in memory.evidence(**scope)
        ],
        *(read(**scope) for read in (memory.history, memory.quarantine, memory.patterns, memory.loops, memory.ledger)),
        memory.recall("Do I eat cilantro?", **scope).prompt,
    ]


def test_an_empty_home_gives_the_same_answers_and_a_second_import_adds_nothing(memory, other, file, clock, consolidate):
    clock.now = clock.now.replace(2026, 4, 3)
    memory.add_topic("bees", words=["hive"], personal=True)
    memory.ingest(CONVERSATION)
    memory.ingest([{"text": "I keep a hive on the roof.", "speaker": "Ana"}], owner="Ana")
    memory.remember("I play the cello.\u2028Mostly Bach.", relayed=True, time="2031-01-01T09:00+08:00")
    memory.remember("I drive a Quokka.", id="gone", time="2026-01-01")
    consolidate(memory)
    memory.forget("gone")
    clock.now += timedelta(hours=1)
    home = memory.facts(topic="residence")[0]
    for pin in (True, False, True):  # at one instant, so only their order tells them apart
        memory.confirm(home.id, pin=pin)
    memory.retract(memory.facts(topic="food")[0].id, "That was parsley.")
    memory.remember("We chose Hetzner because it is close.", assumes=[home.id])
    memory.settle_forecast(memory.forecasts()[0].id, came_true=True)
    memory.log_forecast("The launch will slip.", 0.7, due="2026-05-01", seen=False)
    memory.close_loop(memory.loops()[-1].id, "abandoned", "No time.")
    consolidate(memory)

    written = memory.export("jsonl", file)
    first, again, back = other.ingest(file), other.ingest(file), memory.ingest(file)
    consolidate(other)

    assert file.read_text().splitlines()[0] == '{"memory_pipeline_export": 1}'
    assert "Quokka" not in file.read_text()
    assert (first.added, first.rejected, first.formats) == (written.messages, 0, {"export": 1})
    assert (again.added, again.duplicates, again.rejected, back.added, back.rejected) == (0, first.added, 0, 0, 0)
    for known_at in ("2026-02-01", "2026-04-03T00:30Z", None, "2032-01-01"):
        assert answers(other, known_at) == answers(memory, known_at)
    assert other.facts(topic="bees")[0].subject == "user"
    assert other.facts(topic="residence")[0].pinned
    assert other.ingest([{"id": "gone", "text": "I drive a Quokka."}]).added == 0
    for number, each in enumerate((memory, other)):
        each.export("jsonl", file.with_name(f"{number}.jsonl"))
        assert file.with_name(f"{number}.jsonl").read_text() == file.read_text()


@pytest.mark.slow
def test_receipts_spare_the_new_home_a_models_calls(memory, other, file, home_path, consolidate):
    with FakeProvider(lambda call: [claim(1, "Vivo en Sevilla.", "residence", object="Sevilla")]) as provider:
        provider.configure(home_path)
        memory.remember("Vivo en Sevilla.", time="2026-01-05")
        extract_pending(memory._home)
        memory.export("jsonl", file)

        assert any('extractor = "openai"' in note for note in other.ingest(file).notes)
        provider.configure(other.home)
        assert extract_pending(other._home)["calls"] == 0
    consolidate(other)
    assert [fact.quote for fact in other.facts(topic="residence")] == ["Vivo en Sevilla."]


def test_damaged_lines_are_reported_and_the_rest_is_kept(retracted, other, file, consolidate):
    header, _, message, decision, _ = file.read_text().splitlines()
    damaged = [
        message[:40],
        json.dumps(json.loads(message) | {"id": "b", "time": "secret"}),
        json.dumps(json.loads(message) | {"id": "c", "role": "secret"}),
        decision.replace("retract", "forget"),
        decision.replace("retract", "close_loop"),
        '{"topic": {"key": "Secret!", "settings": {}}}',
        '["secret"]',
    ]
    file.write_text("\n".join([header, *damaged, decision, message]))

    report = other.ingest(file)
    consolidate(other)

    assert {problem.place for problem in report.problems} == {None, *(f"line {n}" for n in range(2, 9))}
    assert "cut short" in report.problems[-1].reason
    assert "secret" not in str([problem.reason for problem in report.problems]).lower()
    assert [(fact.quote, fact.status) for fact in other.facts(history=True)] == [(LYON["text"], "retracted")]


def test_a_newer_export_is_refused_and_a_dry_run_writes_nothing(retracted, other, file):
    assert other.ingest(file, dry_run=True).added == 1
    file.write_text(file.read_text().replace('export": 1', 'export": 2'))
    with pytest.raises(BadInput, match="Upgrade"):
        other.ingest(file)

    other.export("jsonl", file)
    assert len(file.read_text().splitlines()) == 3


def test_a_decision_is_not_applied_to_a_namesake(retracted, other, file, consolidate):
    other.ingest([LYON | {"text": "I live in Bern."}])

    report = other.ingest(file)
    consolidate(other)

    assert [(problem.file, problem.place) for problem in report.problems] == [(str(file), f"line {n}") for n in (3, 4)]
    assert [fact.quote for fact in other.facts()] == ["I live in Bern."]


def test_an_import_neither_erases_nor_brings_back_what_was_forgotten(retracted, memory, other, file, tmp_path):
    other.ingest([LYON])
    memory.ingest(file)
    memory.forget("lyon")
    memory.export("jsonl", tmp_path / "later.jsonl")

    assert "still here: 1" in other.ingest(tmp_path / "later.jsonl").notes[-1]
    assert [message.id for message in other.evidence()] == ["lyon"]

    other.forget("lyon")
    for each in (memory, other):
        assert each.ingest(file).added == 0
        each.export("jsonl", tmp_path / "later.jsonl")
        assert "Lyon" not in (tmp_path / "later.jsonl").read_text()


def test_an_export_imported_as_private_leaves_no_words_in_the_log(retracted, other, file):
    assert other.ingest(file, private=True).added == 1

    assert not any(b"Lyon" in path.read_bytes() for path in other.home.rglob("*") if path.is_file())
    assert other.recall("Lyon", private=True).hits
