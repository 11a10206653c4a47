"""The judges as a home meets them: by words alone, and on the encoder."""

import sqlite3
from contextlib import closing

import pytest

from memory_pipeline import judges
from memory_pipeline.config import Config, Embedding
from memory_pipeline.judges import Judges, Text, adapter, shipped

WITH_ENCODER = f'[embedding]\nmodel = "none"\n[judges]\nmodel = "{Embedding().model}"\n'
CHANGES = [
    ("our ci runs on jenkins", "finally got everything off jenkins and onto github actions"),
    ("Webhook retries are capped at 3.", "Bump webhook retries to 5."),
    ("I have a dog called Biscuit.", "Biscuit passed away last Tuesday."),
    ("周会在每周一上午。", "周会从这周起挪到周三下午。"),
]


def tell(memory, *texts, space="default"):
    rows = ({"text": text, "time": f"2026-{month:02}-05", "id": str(month)} for month, text in enumerate(texts, 1))
    memory.ingest(rows, space=space)


def test_the_shipped_weights_are_under_ten_megabytes():
    assert 0 < sum(file.stat().st_size for file in shipped.FOLDER.iterdir()) < 10_000_000


@pytest.mark.parametrize(
    ("settings", "downloads"),
    [
        ({}, True),
        ({"embedding": {"model": "none"}}, False),
        ({"embedding": {"model": "/models/mine"}}, False),
        ({"embedding": {"model": "toy", "base_url": "http://127.0.0.1:1/v1"}}, False),
        ({"judges": {"model": "none"}}, False),
        ({"embedding": {"model": "none"}, "judges": {"model": Embedding().model}}, True),
    ],
)
def test_a_home_that_downloads_no_model_gets_none_unless_it_asks(monkeypatch, settings, downloads):
    fetched = []
    monkeypatch.setattr(adapter, "prepare", fetched.append)
    judges.prepare(Config.model_validate(settings))
    assert bool(fetched) == downloads


def test_terse_words_are_kept_whole_and_what_is_sensitive_goes_by_meaning(memory, consolidate):
    plain = ["lets go with celery", "all money is ints in cents. never floats"]
    plain += ["vat is rounded per line, finance confirmed"]
    tell(memory, *plain, "I tried to kill myself last year.", "haha yeah exactly")
    consolidate(memory)

    assert {f.quote: f.sensitive for f in memory.facts()} == dict.fromkeys(plain, False) | {
        "I tried to kill myself last year.": True
    }
    assert memory.facts(topic="food") == []
    assert memory.recall("haha exactly").hits[0].text == "haha yeah exactly"


def test_what_an_agent_relays_is_kept_whatever_a_judge_says(memory, consolidate):
    memory.remember("That sounds great", time="2026-01-01")
    relayed = memory.remember("That sounds great", time="2026-01-02", relayed=True)
    consolidate(memory)
    assert [fact.evidence_ids for fact in memory.facts()] == [[relayed]]


@pytest.mark.parametrize("slight_from", [0.0, 2.0], ids=["now slight", "now dropped"])
def test_a_confirmed_fact_outlasts_judges_that_would_drop_it(memory, consolidate, monkeypatch, slight_from):
    from memory_pipeline.stages.extraction import worth_keeping

    tell(memory, "I play the oboe.", "I keep two goats.")
    consolidate(memory)
    memory.confirm(memory.facts()[0].id, pin=True)
    monkeypatch.setattr(worth_keeping, "WORTH_KEEPING", 2.0)
    monkeypatch.setattr(worth_keeping, "WORTH_A_LINK", slight_from)
    monkeypatch.setattr(judges, "fingerprint", lambda config: "other judges")
    consolidate(memory)

    assert [(fact.quote, fact.pinned) for fact in memory.facts()] == [("I play the oboe.", True)]
    assert memory.verify().ok


@pytest.mark.slow
def test_an_answer_depends_on_its_text_alone():
    adapter.prepare(Embedding())
    encoder, texts = Judges(Embedding()), [Text("", "", text) for pair in CHANGES for text in pair]
    pairs = list(zip(texts[::2], texts[1::2], strict=True))

    assert [each.uses.tobytes() for each in encoder.sentences(texts * 3)[:8]] == [
        encoder.sentences([text])[0].uses.tobytes() for text in texts
    ]
    assert encoder.pairs(pairs) == [encoder.pairs([pair])[0] for pair in pairs]


@pytest.mark.slow
def test_everyday_changes_are_noticed_judged_once_and_forgotten(memory, home_path, consolidate, monkeypatch):
    (home_path / "config.toml").write_text(WITH_ENCODER)
    for number, pair in enumerate(CHANGES):
        tell(memory, *pair, space=str(number))
    consolidate(memory)

    for number in range(len(CHANGES)):
        old, new = memory.facts(space=str(number), history=True)
        assert new.id in (old.superseded_by, old.maybe_superseded_by)

    with monkeypatch.context() as patch:
        patch.setattr(adapter, "encoder_judge", lambda base: pytest.fail("judged twice"))
        assert memory.verify().ok

    memory.forget("2", space="0")
    with closing(sqlite3.connect(home_path / "derived" / "judgements.sqlite")) as cache:
        left = cache.execute("SELECT DISTINCT first_id, last_id FROM answers WHERE space = '0'").fetchall()
    assert left == [("1", "1")]


@pytest.mark.slow
def test_without_the_encoder_words_judge_and_a_later_run_catches_up(memory, home_path, consolidate, tmp_path):
    (home_path / "config.toml").write_text(WITH_ENCODER.replace(Embedding().model, str(tmp_path / "absent")))
    tell(memory, "I live in Lyon.", "Meine Tochter spielt seit drei Jahren Geige.")
    consolidate(memory)
    assert "I live in Lyon." in [fact.quote for fact in memory.facts()]

    (home_path / "config.toml").write_text(WITH_ENCODER)
    consolidate(memory)
    assert len(memory.facts()) == 2


@pytest.mark.slow
def test_a_topic_can_be_added_by_examples(memory, home_path, consolidate):
    (home_path / "config.toml").write_text(WITH_ENCODER)
    memory.add_topic("apiary", examples=["I keep three beehives.", "We harvested the honey in August."])
    tell(memory, "I have five beehives behind the shed.", "I drive a Volvo.")
    consolidate(memory)

    assert [fact.quote for fact in memory.facts(topic="apiary")] == ["I have five beehives behind the shed."]
