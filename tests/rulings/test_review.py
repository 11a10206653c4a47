"""A person's word: review, confirm, pin, dismiss and rate."""

import json
import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from memory_pipeline.errors import BadInput, NotFound


@pytest.fixture(autouse=True)
def _late_march(clock):
    clock.now = datetime(2026, 3, 22, tzinfo=UTC)


@pytest.fixture
def rebuilt(memory, consolidate, home_path):
    def rebuild():
        shutil.rmtree(home_path / "derived")
        consolidate(memory)

    return rebuild


def city(fact):
    return fact.quote.split()[-1].rstrip(".").lower()


def homes(memory):
    return [(city(fact), fact.status, fact.verified) for fact in memory.facts(topic="residence")]


def dispute(memory, consolidate):
    memory.remember("I live in Lyon.", time="2026-03-01")
    memory.remember("I live in Oslo.", time="2026-03-10")
    consolidate(memory)
    (item,) = memory.review()
    assert (item.kind, item.against.quote, item.quote) == ("dispute", "I live in Lyon.", "I live in Oslo.")
    return item


@pytest.mark.parametrize("winner", ["lyon", "oslo"])
def test_confirming_either_side_settles_a_dispute_for_good(memory, consolidate, rebuilt, winner):
    item = dispute(memory, consolidate)

    memory.confirm(item.id if winner == "oslo" else item.against.id)

    assert (homes(memory), memory.review()) == ([(winner, "active", True)], [])
    rebuilt()
    assert (homes(memory), memory.review()) == ([(winner, "active", True)], [])
    assert {fact.status for fact in memory.facts(known_at="2026-03-15")} == {"disputed"}


@pytest.mark.parametrize("winner", ["lyon", "oslo"])
def test_a_person_can_still_settle_an_archived_dispute(memory, consolidate, rebuilt, clock, winner):
    item = dispute(memory, consolidate)
    clock.now += timedelta(days=90)
    assert (homes(memory), memory.review()) == ([("oslo", "active", False)], [])

    memory.confirm(item.id if winner == "oslo" else item.against.id, pin=True)

    assert homes(memory) == [(winner, "active", True)]
    rebuilt()
    assert homes(memory) == [(winner, "active", True)]


def test_what_a_later_change_ended_can_be_verified_but_not_pinned(memory, consolidate, clock):
    lyon = dispute(memory, consolidate).against
    clock.now += timedelta(days=90)
    memory.remember("I moved to Rome.")
    consolidate(memory)

    with pytest.raises(BadInput, match="no longer holds"):
        memory.confirm(lyon.id, pin=True)
    memory.confirm(lyon.id)

    assert homes(memory) == [("rome", "active", False)]
    assert [fact.verified for fact in memory.facts(history=True)] == [True, False, False]


def test_dismissing_one_side_leaves_the_other_unverified(memory, consolidate):
    memory.dismiss(dispute(memory, consolidate).id)

    assert homes(memory) == [("lyon", "active", False)]


@pytest.mark.parametrize(("answer", "place"), [("confirm", "oslo"), ("dismiss", "lyon")])
def test_only_a_person_changes_the_profile(memory, consolidate, rebuilt, clock, answer, place):
    memory.remember("I live in Lyon.", time="2026-03-01")
    consolidate(memory)
    memory.confirm(memory.facts()[0].id, pin=True)
    clock.now += timedelta(days=100)
    memory.remember("I moved to Oslo.")
    consolidate(memory)
    clock.now += timedelta(days=100)

    (item,) = memory.review()
    assert (item.kind, item.against.status) == ("profile_change", "active")
    for shown in (item.against.wording, memory.brief().lines[0].wording, memory.recall("Where do I live?").prompt):
        assert "awaits review" in shown

    getattr(memory, answer)(item.id)
    rebuilt()
    assert [(city(fact), fact.pinned, fact.challenged_by) for fact in memory.facts()] == [(place, True, None)]
    assert memory.review() == []


def test_relayed_words_never_supersede_a_confirmed_fact(memory, consolidate, clock):
    memory.remember("I live in Lyon.", time="2026-03-01")
    consolidate(memory)
    memory.confirm(memory.facts()[0].id)
    clock.now += timedelta(days=100)
    memory.remember("I moved to Oslo.", relayed=True)
    consolidate(memory)

    assert ("lyon", "active", True) in homes(memory)
    assert [item.quote for item in memory.review()] == ["I moved to Oslo."]


def test_a_held_number_becomes_a_fact_with_the_condition_that_a_person_gives(memory, consolidate, rebuilt):
    said = memory.remember("Our p99 latency is 120 ms.", project="shop", time="2026-03-01")
    consolidate(memory)
    (item,) = memory.review()
    with pytest.raises(BadInput, match="--condition"):
        memory.confirm(item.id)

    adopted = memory.confirm(item.id, condition="at 500 requests a second [warm cache]")
    rebuilt()

    (fact,) = memory.facts()
    assert (fact.evidence_ids, fact.verified, fact.project) == ([adopted], True, "shop")
    assert "at 500 requests a second (warm cache)" in fact.conditions
    assert memory.review() == []
    assert set(memory.forget(said).evidence_ids) == {said, adopted}
    assert memory.facts() == []


def test_an_assistants_words_cannot_be_confirmed(memory, consolidate):
    guess = memory.remember("You live in Lyon.", role="assistant")
    consolidate(memory)

    with pytest.raises(NotFound):
        memory.confirm(guess)


def test_the_owners_ratings_give_a_share_with_its_interval(memory, consolidate, cli):
    memory.ingest(
        {"text": f"I like {food}.", "time": "2026-03-01"} for food in ("tea", "figs", "rice", "plums", "kale")
    )
    consolidate(memory)

    assert "3 of 4" in cli("review", "--sample", 4, input="y\nwhat\ny\nn\ny\n").stdout

    rated = json.loads(cli("status", "--json").stdout)["rated_right"]
    assert (rated["count"], rated["total"], rated["low"], rated["high"]) == (3, 4, 0.3006, 0.9544)
    assert len(json.loads(cli("review", "--sample", 4, "--json").stdout)) == 1
    assert len(memory.facts()) == 5


@pytest.mark.slow
def test_review_lists_in_a_pipe_and_walks_on_a_terminal(memory, consolidate, cli, home_path, clock):
    clock.now = datetime.now(UTC)
    for days, text in enumerate(["Our p99 latency is 120 ms.", "I live in Oslo.", "I live in Lyon."], 1):
        memory.remember(text, time=clock.now - timedelta(days=days))
    consolidate(memory)
    assert "measurement_without_setting" in cli("review").stdout

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\ny\nwith a warm cache\n")
    command = [sys.executable, "-m", "memory_pipeline", "review", "--home", home_path]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        screen = b""
        with suppress(OSError):  # how a terminal reports that its program has ended
            while shown := os.read(keyboard, 4096):
                screen += shown
    os.close(keyboard)
    assert process.returncode == 0 and b"Nothing more waits" in screen

    clock.now = datetime.now(UTC)
    consolidate(memory)
    assert {fact.quote for fact in memory.facts()} == {
        "I live in Lyon.",
        "Our p99 latency is 120 ms. [with a warm cache]",
    }
