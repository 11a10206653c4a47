"""What replaces a fact and what leaves it standing, in many wordings. Each story has a speaker of its own.

The judges learnt from most of these, so a floor here guards against regressions and says nothing of new text.
"""

import tomllib
from datetime import UTC, datetime
from functools import cache

import pytest
from paths import DATA

from memory_pipeline import Memory

WORDINGS = tomllib.loads((DATA / "change_wordings.toml").read_text("utf-8"))
DAYS = {
    "replaced": ("2026-03-01", "2026-03-09"),
    "disputed": ("2026-03-01", "2026-03-03"),
    "corrected": ("2026-03-01", "2026-03-01"),
}
MONTHS_APART = ("2026-01-10", "2026-06-20")


def stories(kind, floor):
    """Makes a test of one story into a test that at least `floor` of these stories pass."""

    def scored(check):
        def test(told):
            lines, failed = WORDINGS[kind].strip().splitlines(), []
            for story in lines:
                try:
                    check(told, story)
                except AssertionError as error:
                    failed.append(f"{story}: {str(error).splitlines()[0]}")
            assert 1 - len(failed) / len(lines) >= floor, "\n".join(failed)

        return test

    return scored


@pytest.fixture(scope="module")
def told(tmp_path_factory, consolidate):
    """Gives `field` of the facts that hold, for each message of a story."""
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    said = [(kind, story) for kind, lines in WORDINGS.items() for story in lines.strip().splitlines()]
    speakers = {story: f"Speaker {number}" for number, (_, story) in enumerate(said)}
    with Memory(home, clock=lambda: datetime(2030, 1, 1, tzinfo=UTC)) as memory:
        memory.ingest(
            {
                "id": f"{speakers[story]}/{turn}",
                "speaker": speakers[story],
                "conversation": f"{speakers[story]}/{day}",
                "time": f"{day}T12:0{turn}:00Z",
                "text": text,
            }
            for kind, story in said
            for turn, (day, text) in enumerate(zip(DAYS.get(kind, MONTHS_APART), story.split(" => "), strict=False))
        )
        consolidate(memory)
        facts = cache(memory.facts)

        def read(story, known_at="2026-06-21", field="status", **when):
            own = [fact for fact in facts(known_at=known_at, **when) if fact.subject == speakers[story]]
            return [{getattr(f, field) for f in own if f"{f.subject}/{turn}" in f.evidence_ids} for turn in (0, 1)]

        yield read


ACTIVE, GONE = {"active"}, set()


@stories("replaced", floor=0.88)
def test_a_signalled_change_replaces_the_fact_and_keeps_its_history(told, story):
    assert told(story, "2026-03-05") == [ACTIVE, GONE]
    assert told(story, "2026-03-10") == [GONE, ACTIVE]
    assert told(story, "2026-03-10", history=True)[0] == {"superseded"}


@stories("replaced_much_later", floor=0.6)
def test_months_later_no_signal_is_needed(told, story):
    assert told(story) == [GONE, ACTIVE]
    assert told(story, history=True)[0] == {"superseded"}


@stories("merged", floor=0.9)
def test_a_repeat_is_one_fact_with_more_evidence(told, story):
    first, second = told(story, field="id")
    assert first == second != GONE


@stories("both_stand", floor=0.9)
def test_what_can_be_true_together_stands_together(told, story):
    first, second = told(story, field="id")
    assert told(story) == [ACTIVE, ACTIVE]
    assert not first & second


@stories("first_stands", floor=0.98)
def test_the_past_plans_trips_outbursts_and_other_people_displace_nothing(told, story):
    assert told(story)[0] == ACTIVE


@stories("ended_in_march", floor=0.85)
def test_a_late_ending_changes_what_was_true_but_not_what_was_known(told, story):
    assert told(story, valid_at="2026-02-10")[0] == ACTIVE
    assert told(story, valid_at="2026-04-15")[0] == GONE
    assert told(story, "2026-04-15")[0] == ACTIVE


@stories("moved_in_may", floor=1.0)
def test_a_late_move_starts_when_it_happened(told, story):
    assert told(story, valid_at="2026-03-10") == [ACTIVE, GONE]
    assert told(story, valid_at="2026-06-05") == [GONE, ACTIVE]


@stories("disputed", floor=1.0)
def test_a_contradiction_is_disputed_and_then_archived(told, story):
    assert told(story, "2026-03-04") == [{"disputed"}, {"disputed"}]
    assert told(story, "2026-05-01") == [GONE, ACTIVE]


@stories("corrected", floor=0.9)
def test_a_correction_replaces_at_once(told, story):
    assert told(story, "2026-03-02") == [GONE, ACTIVE]


@stories("stale_in_years", floor=0.85)
def test_a_preference_ages_without_ending(told, story):
    assert told(story, field="freshness")[0] == {"fresh"}
    assert told(story, "2028-07-01", field="freshness")[0] == {"stale"}


@stories("never_stale", floor=0.9)
def test_what_lasts_stays_fresh(told, story):
    assert told(story, "2029-12-01", field="freshness")[0] == {"fresh"}


@stories("stale_in_weeks", floor=0.8)
def test_a_passing_state_is_soon_stale(told, story):
    assert told(story, "2026-02-20", field="freshness")[0] == {"stale"}


def test_a_recollection_or_a_growing_habit_is_no_state_that_ended(memory, consolidate):
    said = ["I remember buying my camera in New York.", "I'm still getting used to living in Tokyo."]
    memory.ingest({"text": text, "time": "2026-03-01"} for text in [*said, "I remember living in Paris."])
    consolidate(memory)

    assert {fact.quote for fact in memory.facts()} == set(said)
