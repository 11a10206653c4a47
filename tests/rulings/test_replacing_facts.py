"""A person's or an agent's word on what replaces what."""

import json
import shutil
from datetime import timedelta

import pytest

from memory_pipeline import BadInput, Memory, NotFound
from memory_pipeline.judges import Judges, PairJudgement

JENKINS, ACTIONS = "Our CI runs on Jenkins.", "Our CI runs on GitHub Actions."
GUITAR, PIANO = "I play the guitar.", "I play the piano."


@pytest.fixture
def judged(monkeypatch):
    """What the pair judge says: {(earlier, later): score for replacing}. Of any other pair it says neither."""
    scores = {}

    def pairs(_, asked):
        found = [scores.get((old.text, new.text), 0.0) for old, new in asked]
        return [PairJudgement(same=0.0, replaces=score, both_hold=1 - score) for score in found]

    monkeypatch.setattr(Judges, "pairs", pairs)
    return scores


@pytest.fixture
def told(memory, consolidate, judged):
    def tell(*texts, **fields):
        for day, text in enumerate(texts, 20):
            memory.remember(text, time=f"2029-12-{day}T09:00Z", **fields)
        consolidate(memory)
        return {fact.quote: fact for fact in memory.facts(history=True)}

    return tell


def quotes(memory, **scope):
    return [fact.quote for fact in memory.facts(**scope)]


def rebuilt(memory, consolidate, clock):
    shutil.rmtree(memory.home / "derived")
    with Memory(memory.home, clock=clock) as fresh:
        consolidate(fresh)
        return fresh.facts(history=True)


def test_a_confirmed_doubt_supersedes_for_good(memory, told, judged, consolidate, clock):
    judged[GUITAR, PIANO] = 0.8
    facts = told(GUITAR, PIANO)
    (doubt,) = memory.review()
    assert (doubt.kind, doubt.quote, doubt.against.quote) == ("doubt", PIANO, GUITAR)
    (link,) = memory.why(facts[GUITAR].id).links
    assert (link.id, link.relation, link.later_quote) == (doubt.id, "may_replace", PIANO)
    assert (link.judged_by, link.score) == ("judge", 0.884)  # its odds, raised for a shared topic

    memory.confirm(doubt.id)

    assert (quotes(memory), memory.review()) == ([PIANO], [])
    assert quotes(memory, known_at="2029-12-31") == [GUITAR, PIANO]
    assert [(link.relation, link.judged_by) for link in memory.why(facts[PIANO].id).links] == [("replaces", "person")]
    assert memory.facts(history=True) == rebuilt(memory, consolidate, clock)


@pytest.mark.parametrize("score", [0.8, 0.99])
def test_a_dismissed_link_leaves_both_whatever_the_judge_says_later(memory, told, judged, consolidate, clock, score):
    judged[GUITAR, PIANO] = score
    (link,) = memory.why(told(GUITAR, PIANO)[PIANO].id).links
    assert link.relation == ("replaces" if score > 0.9 else "may_replace")

    memory.dismiss(link.id)

    standing = [(GUITAR, "active", None), (PIANO, "active", None)]
    assert [(f.quote, f.status, f.maybe_superseded_by) for f in memory.facts()] == standing
    judged[GUITAR, PIANO] = 1.0
    assert [(f.quote, f.status, f.maybe_superseded_by) for f in rebuilt(memory, consolidate, clock)] == standing


def test_two_homes_cant_both_stand(memory, told):
    moved = told("I live in Lyon.", "I moved to Oslo.")["I moved to Oslo."]
    (link,) = memory.why(moved.id).links
    assert link.judged_by == "rule"
    with pytest.raises(BadInput, match="retract"):
        memory.dismiss(link.id)


@pytest.mark.parametrize("relayed", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [(JENKINS, "lol nope"), ("I live in Lyon.", "I live in Oslo."), ("I like tea.", "I like tea with milk.")],
)
def test_a_message_replaces_the_fact_that_it_names(memory, told, consolidate, old, new, relayed):
    earlier = told(old)[old]

    memory.remember(new, replaces=earlier.id, relayed=relayed)
    consolidate(memory)

    (fact,) = memory.facts()
    assert (fact.quote, fact.status, fact.replaces) == (new, "active", [earlier.id])
    assert memory.why(fact.id).links[0].judged_by == ("agent" if relayed else "person")


def test_an_agent_only_puts_a_confirmed_fact_in_doubt(memory, told, consolidate):
    guitar = told(GUITAR)[GUITAR]
    memory.confirm(guitar.id, pin=True)

    memory.remember(PIANO, replaces=guitar.id, relayed=True)
    consolidate(memory)

    assert quotes(memory) == [GUITAR, PIANO]
    (doubt,) = memory.review()
    memory.confirm(doubt.id)
    assert [(fact.quote, fact.pinned) for fact in memory.facts()] == [(PIANO, True)]


def test_words_that_can_replace_nothing_are_refused_whole(memory, told):
    guitar = told(GUITAR)[GUITAR]
    with pytest.raises(NotFound):
        memory.remember(PIANO, replaces="f0")
    for fields in ({"role": "assistant"}, {"private": True}):
        with pytest.raises(BadInput, match="not stored"):
            memory.remember(PIANO, replaces=guitar.id, **fields)
    for text in ("", GUITAR, "x" * 3000, "Latency is 40 ms.", None):
        with pytest.raises(BadInput):
            memory.correct(guitar.id, text)
    assert [message.text for message in memory.evidence()] == [GUITAR]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Lyon.", "I live in Lille."),
        ("I live in lyon.", "I live in Lyon."),
        (JENKINS, "Buildkite, and has been since spring"),
    ],
)
def test_a_correction_shows_at_once_and_keeps_its_id(memory, told, consolidate, clock, old, new):
    earlier = told(old, project="shop", tags=["work"])[old]
    memory.confirm(earlier.id, pin=True)

    fact = memory.correct(earlier.id, new)

    assert (fact.quote, fact.status, fact.verified, fact.pinned) == (new, "active", True, True)
    assert memory.facts() == memory.facts(project="shop", tags=["work"]) == [fact]
    assert [hit.text for hit in memory.recall(new).hits].count(new) == 1
    assert new in memory.brief().prompt
    assert quotes(memory, known_at="2029-12-31") == [old]
    before = memory.facts(history=True)
    consolidate(memory)
    assert memory.facts(history=True) == before == rebuilt(memory, consolidate, clock)


def test_a_correction_settles_a_dispute_and_touches_only_its_half_of_a_sentence(memory, told):
    told("I live in Lyon.", "I live in Oslo.", "I drive a Volvo and I work at Acme.")
    (lyon, _), (acme,) = memory.facts("residence"), memory.facts("employer")

    memory.correct(lyon.id, "I live in Bergen.")
    globex = memory.correct(acme.id, "I drive a Volvo and I work at Globex.")

    assert (globex.object, globex.replaces) == ("globex", [acme.id])
    assert {(fact.object, fact.status) for fact in memory.facts()} == {
        (each, "active") for each in ("bergen", "volvo", "globex")
    }


def test_a_correction_can_be_corrected_retracted_and_forgotten_before_a_run(memory, told, clock):
    jenkins = told(JENKINS)[JENKINS]
    first = memory.correct(jenkins.id, ACTIONS)
    clock.now += timedelta(minutes=1)
    second = memory.correct(first.id, "Our CI runs on Buildkite.")
    assert memory.facts() == [second]
    with pytest.raises(BadInput, match=second.id):
        memory.correct(jenkins.id, "Our CI runs on Travis.")

    memory.retract(second.id, "a slip")
    assert quotes(memory) == [ACTIONS]
    memory.forget(first.evidence_ids)
    assert quotes(memory) == [JENKINS]


def test_a_correction_travels_with_an_export(memory, told, restored):
    fact = memory.correct(told(JENKINS)[JENKINS].id, ACTIONS)
    assert restored(memory) == [fact]


def test_the_commands(cli, home_path, consolidate, judged):
    judged[GUITAR, PIANO] = 0.8
    cli("remember", GUITAR, "--time", "2026-01-01")
    cli("remember", PIANO, "--time", "2026-01-02")
    with Memory(home_path) as memory:
        consolidate(memory)
        guitar, piano = memory.facts()
    assert f"may be replaced by {piano.id}: {PIANO}" in (why := cli("why", guitar.id).output)
    assert "by: judge, score 0.8" in why and "judged: worth" in why
    (doubt,) = json.loads(cli("review", "--json").output)
    assert cli("dismiss", doubt["id"]).exit_code == 0
    assert f"replaces {piano.id}: I play the organ." in cli("correct", piano.id, "I play the organ.").output
    assert cli("remember", "I sold it.", "--replaces", guitar.id).exit_code == 0
    added = cli("topics", "--add", "bees", "--example", "The hive swarmed.", "--json")
    assert json.loads(added.output)["examples"] == ["The hive swarmed."]


def test_a_retraction_takes_all_the_evidence_of_a_fact_that_a_backdated_change_ended(memory, judged, consolidate):
    change = "In February I switched to the piano."
    judged[GUITAR, change] = 0.99
    for month, text in ((1, GUITAR), (3, GUITAR), (4, change)):
        memory.remember(text, time=f"2029-0{month}-20T09:00Z")
    consolidate(memory)
    (ended,) = [fact for fact in memory.facts(history=True) if fact.quote == GUITAR]
    assert (ended.status, len(ended.evidence_ids)) == ("superseded", 2)

    memory.retract(ended.id, "never did")

    assert quotes(memory) == [change]
