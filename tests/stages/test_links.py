"""What links do to facts. The pair judge's answers are given here, so that these hold for any weights."""

import duckdb
import pytest

from memory_pipeline.errors import GateFailed
from memory_pipeline.judges import Judges, PairJudgement

SURE, LIKELY, SAME = PairJudgement(1, 0, 0), PairJudgement(0.8, 0, 0.2), PairJudgement(0, 1, 0)
JENKINS, ACTIONS = "Our CI runs on Jenkins.", "We moved our CI off Jenkins and onto GitHub Actions."
AGAIN = "All our CI builds run on Jenkins."


@pytest.fixture
def answers(monkeypatch):
    """The judge's answer for each (earlier, later) pair of quotes. `answers[None]` lists what it was asked."""
    given = {None: []}

    def pairs(_, asked):
        quotes = [(earlier.text, later.text) for earlier, later in asked]
        given[None] += quotes
        return [given.get(pair, PairJudgement(0, 0, 1)) for pair in quotes]

    monkeypatch.setattr(Judges, "pairs", pairs)
    return given


def quotes(facts):
    return [fact.quote for fact in facts]


def test_a_sure_link_supersedes_from_when_it_is_known(memory, answers, tell):
    answers[JENKINS, ACTIONS] = SURE
    tell(f"01-05 {JENKINS}", f"04-15 {ACTIONS}")

    old, new = memory.facts(history=True)
    assert (old.status, old.superseded_by, new.replaces) == ("superseded", new.id, [old.id])
    assert quotes(memory.facts()) == [ACTIONS]
    assert quotes(memory.facts(valid_at="2026-02-01")) == [JENKINS]
    assert [(f.status, f.superseded_by) for f in memory.facts(known_at="2026-04-14")] == [("active", None)]

    memory.retract(new.id, "only a trial")
    assert quotes(memory.facts()) == [JENKINS]


def test_a_likely_link_leaves_both_and_the_earlier_names_the_later(memory, answers, tell):
    answers[JENKINS, ACTIONS] = LIKELY
    tell(f"01-05 {JENKINS}", f"04-15 {ACTIONS}")

    old, new = memory.facts()
    assert (old.status, old.maybe_superseded_by, old.superseded_by) == ("active", new.id, None)
    assert ACTIONS in old.wording and "2026-04-15" in old.wording
    assert memory.facts(known_at="2026-04-14")[0].maybe_superseded_by is None

    tell(f"05-01 {JENKINS}")
    assert [fact.maybe_superseded_by for fact in memory.facts()] == [None, None]


def test_a_repeat_in_other_words_is_more_evidence_until_the_fact_is_replaced(memory, answers, tell):
    answers |= {(JENKINS, AGAIN): SAME, (JENKINS, ACTIONS): SURE}
    said = tell(f"01-05 {JENKINS}", f"02-05 {AGAIN}")
    assert [(fact.evidence_ids, fact.occasions) for fact in memory.facts()] == [(said, 2)]

    _, back = tell(f"04-15 {ACTIONS}", f"06-01 {AGAIN}")
    statuses = {tuple(fact.evidence_ids): fact.status for fact in memory.facts(history=True)}
    assert (statuses[tuple(said)], statuses[back,]) == ("superseded", "active")


def test_a_dated_change_ends_the_fact_when_it_happened(memory, answers, tell):
    dated = "We switched our CI from Jenkins to Buildkite on March 3."
    answers[JENKINS, dated] = SURE
    tell(f"01-05 {JENKINS}", f"04-15 {dated}")

    assert JENKINS in quotes(memory.facts(valid_at="2026-03-01"))
    assert JENKINS not in quotes(memory.facts(valid_at="2026-03-10"))


def test_a_judge_never_displaces_a_pinned_fact(memory, answers, tell, clock):
    answers[JENKINS, ACTIONS] = SURE
    tell(f"01-05 {JENKINS}")
    clock.now = clock.now.replace(year=2026, month=2)
    memory.confirm(memory.facts()[0].id, pin=True)
    clock.now = clock.now.replace(month=5)
    tell(f"04-15 {ACTIONS}")

    old, new = memory.facts()
    assert (old.status, old.pinned, old.maybe_superseded_by) == ("active", True, new.id)


def test_links_keep_to_their_space_speaker_and_project(memory, answers, tell):
    answers[JENKINS, ACTIONS] = SURE
    tell(f"01-05 {JENKINS}", project="shop")
    tell(f"04-15 {ACTIONS}", project="blog")
    tell(f"04-15 {ACTIONS}", project="shop", speaker="Ana")
    tell(f"04-15 {ACTIONS}", project="shop", space="another")

    assert answers[None] == []
    assert {fact.status for fact in memory.facts(history=True)} == {"active"}


def test_a_run_asks_only_about_what_is_new_and_a_late_message_changes_what_follows_it(memory, answers, tell):
    drone = "Our CI runs on Drone."
    answers |= {(JENKINS, ACTIONS): SURE, (drone, JENKINS): SURE}
    tell(f"02-05 {JENKINS}", f"04-15 {ACTIONS}", "04-20 Our CI runs on 4 machines.")
    answers[None].clear()
    tell("05-01 Our CI cache lives in S3.")
    assert {later for _, later in answers[None]} <= {"Our CI cache lives in S3."}

    tell(f"01-01 {drone}")
    assert {drone, JENKINS}.isdisjoint(quotes(memory.facts()))
    assert memory.verify().ok


def test_forgetting_the_later_message_brings_the_earlier_fact_back(memory, answers, tell):
    answers[JENKINS, ACTIONS] = SURE
    _, later = tell(f"01-05 {JENKINS}", f"04-15 {ACTIONS}")

    memory.forget(later)

    assert quotes(memory.facts()) == [JENKINS]
    assert memory.table("links").is_empty()


def test_a_change_to_half_of_a_sentence_marks_that_half(memory, tell):
    tell("01-05 I live in Ghent and I work at Barco.", "04-15 I moved to Antwerp.")

    (employer,) = memory.facts("employer")
    assert 'part of it was superseded on 2026-04-15 by "I moved to Antwerp."' in employer.wording


def test_a_correction_touches_only_what_it_is_about(memory, consolidate):
    memory.remember("I'm allergic to peanuts.", time="2026-03-01T12:00Z", conversation="c")
    memory.remember("Sorry, typo earlier, Mia is 7 not 6.", time="2026-03-01T12:01Z", conversation="c")
    consolidate(memory)

    assert [(f.quote, f.status) for f in memory.facts("allergies")] == [("I'm allergic to peanuts.", "active")]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I live in Lyon.", "I moved to Rome for a semester."),
        ("I drink coffee.", "I stopped drinking coffee in the morning."),
    ],
)
def test_a_change_for_a_while_or_in_part_ends_nothing(memory, tell, earlier, later):
    tell(f"01-05 {earlier}", f"04-15 {later}")
    assert earlier in quotes(memory.facts())


def test_a_bare_answer_is_a_fact_only_beside_its_question(memory, consolidate):
    memory.remember("Which city do you live in?", role="assistant", time="2026-03-01T12:00Z", conversation="a")
    answer = memory.remember("Portland", time="2026-03-01T12:01Z", conversation="a")
    memory.remember("Portland", time="2026-03-02T12:01Z", conversation="b")
    consolidate(memory)

    (fact,) = memory.facts()
    assert (fact.topic, fact.evidence_ids, fact.proposal) == ("residence", [answer], "Which city do you live in?")
    assert "Which city do you live in?" in fact.wording


@pytest.mark.parametrize(
    ("damage", "gate"),
    [("earlier_id = 'nowhere'", "provenance"), ("known_from = known_from - INTERVAL 1 DAY", "look_ahead_leakage")],
)
def test_the_gates_cover_links(memory, home_path, answers, tell, consolidate, damage, gate):
    answers[JENKINS, ACTIONS] = SURE
    tell(f"01-05 {JENKINS}", f"04-15 {ACTIONS}")
    with duckdb.connect(home_path / "derived" / "work.duckdb") as work:
        work.execute(f"UPDATE links SET {damage}")

    with pytest.raises(GateFailed) as failure:
        consolidate(memory)
    assert (gate, "links") in {(offence.gate, offence.table) for offence in failure.value.offences}
