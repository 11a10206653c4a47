"""A ruling, and an id that someone holds, stay on their own words however a sentence is read later."""

import random
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from paths import DATA

from memory_pipeline import Memory, NotFound
from memory_pipeline.schema.enums import Action
from memory_pipeline.stages import topics
from memory_pipeline.stages.facts import sentence_parts
from memory_pipeline.stages.topics import assign_topics

LIKED = ["jazz", "opera", "tennis", "chess", "olives", "sushi", "poetry", "hiking"]
KEYS = ["music", "food", "sports", "preferences", "other"]


def by_object(memory, **scope):
    return {fact.object and fact.object.split()[-1]: fact for fact in memory.facts(history=True, **scope)}


def test_a_new_topic_moves_no_ruling_and_no_id_to_the_other_half(memory, consolidate):
    memory.remember("I like jazz and opera.", time="2026-03-01")
    consolidate(memory)
    held = by_object(memory)
    memory.retract(held["jazz"].id, "I never liked it")
    memory.confirm(held["opera"].id, pin=True)

    memory.add_topic("genres", words=["jazz"], personal=True)
    consolidate(memory)

    now = by_object(memory)
    assert (memory.facts(), now["opera"].pinned, now["jazz"].status) == ([now["opera"]], True, "retracted")
    assert all(memory.why(held[name].id).facts[0] == now[name] for name in ("jazz", "opera"))


def read_as(monkeypatch, version, reading_of):
    """Stand in for other rules or judges: `reading_of(claim)` gives each part's topic and object."""

    def assign(claims, *arguments, **named):
        claims = list(claims)
        first = {row.claim_id: row for row in assign_topics(claims, *arguments, **named) if row.part == 0}
        return [
            replace(first[claim.id], part=number, topic=topic, object=object)
            for claim in claims
            for number, (topic, object) in enumerate(reading_of(claim))
        ]

    monkeypatch.setattr(topics, "assign_topics", assign)
    monkeypatch.setattr(topics, "fingerprint", lambda *_: version)


def things_in(claim):
    return sorted((word for word in LIKED if word in claim.quote), key=claim.quote.index)


def scrambled(claim, *, respelt):
    """Other topics in another order, perhaps with other spellings of the objects and a reading of the whole."""
    chance = random.Random(claim.space)
    spellings = [str, lambda word: word.replace("olives", "olive"), lambda word: f"good {word}"] if respelt else [str]
    reading = [(chance.choice(KEYS), chance.choice(spellings)(word)) for word in things_in(claim)]
    reading += [(chance.choice(KEYS), None)] * chance.randint(0, 1)
    return chance.sample(reading, len(reading))


@pytest.mark.slow
@pytest.mark.parametrize("as_in_format_1", [False, True])
def test_rulings_and_ids_survive_any_new_reading(memory, consolidate, monkeypatch, as_in_format_1):
    """100 seeded sentences, each in a space of its own."""
    read_as(monkeypatch, "first", lambda claim: [("preferences", word) for word in things_in(claim)])
    if as_in_format_1:
        monkeypatch.setattr(
            "memory_pipeline.rulings.retract_and_confirm.describe",
            lambda *a: {"spared": sentence_parts.describe(*a)["spared"]},
        )
    chances = {f"s{seed}": random.Random(seed) for seed in range(100)}
    for space, chance in chances.items():
        *others, last = chance.sample(LIKED, chance.randint(2, 4))
        memory.remember(f"I like {', '.join(others)} and {last}.", time="2026-03-01", space=space)
    consolidate(memory)
    held, wanted = {}, {}
    for space, chance in chances.items():
        facts = by_object(memory, space=space)
        held[space] = {word: fact.id for word, fact in facts.items()}
        for word in chance.choices(sorted(facts), k=3):
            if chance.random() < 0.5:
                memory.retract(facts[word].id, "wrong", space=space)
                wanted[space, word] = ("retracted", False)
            else:
                memory.confirm(facts[word].id, pin=True, space=space)
                wanted[space, word] = ("active", True)

    read_as(monkeypatch, "second", lambda claim: scrambled(claim, respelt=not as_in_format_1))
    consolidate(memory)

    assert sum(map(len, held.values())) > 250
    for space, ids in held.items():
        for word, id in ids.items():
            fact = memory.why(id, space=space).facts[0]
            assert word.replace("olives", "olive") in fact.object
            assert (fact.status, fact.pinned) == wanted.get((space, word), ("active", False))
        if whole := by_object(memory, space=space).get(None):
            assert not whole.pinned
            assert whole.status == "retracted" or ("retracted", False) not in [wanted.get((space, w)) for w in ids]


@pytest.mark.slow
def test_a_sentence_that_is_read_as_a_whole_or_not_at_all_keeps_its_rulings_and_ids(
    memory, clock, consolidate, monkeypatch
):
    read_as(monkeypatch, "halves", lambda claim: [("music", word) for word in things_in(claim)])
    readings = {
        "pinned": [("music", None)],
        "mixed": [("music", None)],
        "left over": [("music", "jazz"), ("other", None)],
        "dropped": [("music", "opera"), ("other", "like")],
    }
    for space in readings:
        memory.remember("I like jazz and opera.", time="2026-03-01", space=space)
    consolidate(memory)
    held = {space: by_object(memory, space=space) for space in readings}
    for space in ("pinned", "mixed", "left over"):
        memory.confirm(held[space]["opera"].id, pin=True, space=space)
    for space in ("mixed", "left over"):
        memory.retract(held[space]["jazz"].id, "wrong", space=space)

    read_as(monkeypatch, "whole", lambda claim: readings[claim.space])
    shutil.rmtree(memory.home / "derived")
    consolidate(memory)

    assert [fact.pinned for fact in memory.facts(space="pinned")] == [True]
    assert memory.facts(space="mixed") == []
    assert [(fact.object, fact.pinned) for fact in memory.facts(space="left over")] == [(None, True)]
    jazz = held["dropped"]["jazz"].id
    assert memory.why(jazz, space="dropped").chain[0].message.text == "I like jazz and opera."
    clock.now += timedelta(hours=1)
    memory.retract(jazz, "wrong", space="dropped")
    assert len(memory.facts(space="dropped")) == 2

    read_as(monkeypatch, "halves again", lambda claim: [("sports", word) for word in things_in(claim)])
    consolidate(memory)
    for space in ("mixed", "dropped"):
        assert [(f.object, f.pinned) for f in memory.facts(space=space)] == [("opera", space == "mixed")]

    memory.forget(everything=True, space="dropped")
    with pytest.raises(NotFound):
        memory.why(jazz, space="dropped")


@pytest.mark.slow
def test_the_ids_of_a_format_1_home_resolve_after_its_first_run(tmp_path, clock, consolidate):
    shutil.unpack_archive(DATA / "format_1" / "home.zip", tmp_path)
    with Memory(tmp_path / "home", clock=clock) as memory:
        held = memory.facts(history=True)
        memory.add_topic("places", words=["live", "moved"], personal=True)
        consolidate(memory)

        assert {fact.id for fact in held} - {fact.id for fact in memory.facts(history=True)}
        for fact in held:
            assert {link.message.id for link in memory.why(fact.id).chain} & set(fact.evidence_ids)
        memory.remember("We will keep to the plan.", assumes=[fact.id for fact in held])
        assert len(memory._home.log.rulings("default", Action.ASSUME)) >= len(held)
        for fact in held:
            memory.retract(fact.id, "wrong")
        assert not {fact.quote for fact in memory.facts()} & {fact.quote for fact in held}


def test_a_ruling_sees_the_facts_as_the_rulings_before_it_left_them(memory, consolidate):
    for month, text in enumerate(["I live in Lyon.", "I moved to Berlin.", "I moved to Lyon."], 1):
        memory.remember(text, time=f"2026-0{2 * month}-01")
    consolidate(memory)
    first, berlin, _ = memory.facts(history=True)

    memory.retract(berlin.id, "wrong")  # which makes the two stays in Lyon one fact
    memory.retract(first.id, "wrong")

    assert memory.facts() == []
