"""Tags, metadata, filters and retention."""

import json
from datetime import timedelta

import pytest
from conftest import WORDS_ONLY, Clock

from memory_pipeline import BadInput, Memory
from memory_pipeline.build.forget.retention import forget_expired
from memory_pipeline.orchestration.runs import in_process

ROWS = [
    {"id": "lyon", "time": "2026-01-01", "text": "I live in Lyon.", "conversation": "a", "tags": ["home", "old"]},
    {
        "id": "nuts",
        "time": "2026-01-02",
        "text": "I'm allergic to peanuts.",
        "conversation": "a",
        "metadata": {"app": "x", "n": 1},
    },
    {"id": "oslo", "time": "2026-03-01", "text": "I moved to Oslo.", "conversation": "b", "tags": ["home"]},
    {
        "id": "nuts2",
        "time": "2026-03-02",
        "text": "I'm allergic to peanuts.",
        "conversation": "b",
        "metadata": {"app": "y"},
    },
    {"id": "ana", "time": "2026-03-03", "text": "I live in Porto.", "conversation": "b", "speaker": "Ana"},
]
LATE = {"id": "late", "time": "2026-04-01", "text": "Peanuts live in Lyon and Oslo.", "tags": ["old"]}
FILTERS = {
    "lyon late": {"tags": "old"},
    "lyon": {"tags": ["old", "home"]},
    "nuts": {"metadata": {"n": 1.0}},
    "oslo nuts2 ana": {"conversation": "b"},
    "oslo nuts2": {"conversation": "b", "speaker": "user"},
    "ana": {"speaker": "ana"},
    "": {"metadata": {"n": True}},
}


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, consolidate):
    """Besides, for each filter, a space that was only given the messages inside it."""
    home = tmp_path_factory.mktemp("labels")
    (home / "config.toml").write_text(WORDS_ONLY)
    with Memory(home, clock=Clock()) as memory:
        for rows in (ROWS, [LATE]):
            memory.ingest(rows)
            for ids in FILTERS:
                memory.ingest([row for row in rows if row["id"] in ids.split()], space=f"only {ids}")
            if rows is ROWS:
                consolidate(memory)
        yield memory


@pytest.mark.parametrize("ids", FILTERS)
def test_a_filtered_read_is_that_of_a_space_with_nothing_else(labelled, ids):
    def answers(**scope):
        found = labelled.recall("Where do I live, and am I allergic to peanuts?", **scope)
        return (
            [(message.id, message.tags, message.metadata) for message in labelled.evidence(**scope)],
            sorted((fact.wording, fact.status, fact.evidence_ids) for fact in labelled.facts(history=True, **scope)),
            (found.verdict, found.hits, found.prompt),
        )

    assert answers(**FILTERS[ids]) == answers(space=f"only {ids}")
    assert [message.id for message in labelled.evidence(**FILTERS[ids])] == ids.split()


def test_a_filter_covers_private_messages(memory):
    memory.remember("My diary is blue.", private=True, tags=["a"])
    memory.remember("My diary is red.", private=True, tags=["b"])

    assert [hit.text for hit in memory.recall("diary", private=True, tags=["a"]).hits] == ["My diary is blue."]


def test_forget_takes_the_labels_too(cli, memory):
    cli("remember", "One.", "--tag", "xylophone", "--metadata", '{"who": "zither"}')
    cli("remember", "One.", "--tag", "kept")
    assert [m["tags"] for m in json.loads(cli("evidence", "--tag", "xylophone", "--json").stdout)] == [["xylophone"]]

    cli("forget", "--metadata", '{"who": "zither"}', "--yes")

    assert [message.tags for message in memory.evidence()] == [("kept",)]
    stored = b"".join(file.read_bytes() for file in memory.home.rglob("*") if file.is_file())
    assert b"xylophone" not in stored
    assert b"zither" not in stored


@pytest.mark.parametrize(
    "labels",
    [{"tags": [" "]}, {"tags": map(str, range(33))}, {"metadata": {"a": {1}}}, {"metadata": {"a": "b" * 4000}}],
)
def test_a_call_with_a_bad_label_is_refused(memory, labels):
    with pytest.raises(BadInput, match=r"tag|metadata"):
        memory.remember("Hello.", **labels)


def test_labels_come_from_tables_and_survive_an_export(memory, tmp_path):
    (tmp_path / "rows.csv").write_text('text,Tags,metadata\nOne.,"a, b","{""n"": 1}"\nTwo.,,\nThree.,c,nonsense\n')
    report = memory.ingest(tmp_path / "rows.csv")
    memory.export("jsonl", tmp_path / "out.jsonl")

    assert "without a label" in report.notes[0]
    with Memory(tmp_path / "other") as other:
        other.ingest(tmp_path / "out.jsonl")
        restored = [(m.tags, m.metadata) for m in other.evidence(known_at="2031-01-01")]
    assert restored == [(("a", "b"), {"n": 1}), ((), {}), (("c",), {})]


def test_retention_spares_what_a_person_confirmed(memory, clock, consolidate, monkeypatch):
    monkeypatch.setattr(in_process, "run_job", lambda home, **_: consolidate(memory))
    memory.remember("I'm allergic to peanuts.", id="confirmed")
    memory.remember("I live in Lyon.", id="retracted")
    memory.remember("A secret.", private=True)
    memory.remember("I work at Acme.", space="other")
    consolidate(memory)
    for fact in memory.facts():
        memory.confirm(fact.id)
    memory.retract(memory.facts(topic="residence")[0].id, "Wrong after all.")
    clock.now += timedelta(days=31)
    memory.remember("Recent.", id="recent", time=clock.now - timedelta(days=29))
    assert forget_expired(memory._home) == 0

    (memory.home / "config.toml").write_text(f"retention_days = 30\n{WORDS_ONLY}")
    memory.consolidate()

    assert [message.id for message in memory.evidence()] == ["confirmed", "recent"]
    assert memory.recall("secret", private=True).hits == list(memory.evidence(space="other")) == []
    assert [fact.verified for fact in memory.facts()] == [True]
