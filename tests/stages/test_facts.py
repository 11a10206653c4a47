"""The fact engine, through the public API."""

from datetime import UTC, datetime

import pytest

from memory_pipeline import BadInput, NotFound
from memory_pipeline.schema.claims import Claim
from memory_pipeline.schema.enums import Kind, Source


def quotes(facts):
    return [fact.quote for fact in facts]


def test_a_move_replaces_the_city_but_keeps_its_history(memory, tell):
    lyon, berlin = tell("03-01 I live in Lyon.", "04-01 I moved to Berlin.")

    assert [f.evidence_ids for f in memory.facts("residence")] == [[berlin]]
    assert [f.evidence_ids for f in memory.facts("residence", known_at="2026-03-15")] == [[lyon]]
    assert [f.evidence_ids for f in memory.facts("residence", valid_at="2026-03-15")] == [[lyon]]
    old, new = memory.facts("residence", history=True)
    assert (old.status, old.superseded_by, old.valid_to) == ("superseded", new.id, new.valid_from)
    assert "Berlin" not in memory.facts(known_at="2026-03-15")[0].wording


def test_only_neighbours_in_valid_time_merge(memory, tell):
    first, last = tell("01-10 I live in Lyon.", "09-10 I live in Lyon.")
    assert [f.evidence_ids for f in memory.facts()] == [[first, last]]

    (between,) = tell("04-10 I moved to Berlin.")
    assert [f.evidence_ids for f in memory.facts(history=True)] == [[first], [between], [last]]


def test_a_late_statement_changes_what_was_true_and_leaves_what_was_known(memory, tell):
    tell("01-10 I work at Acme.", "06-20 I quit my job in March.")

    assert "I work at Acme." not in quotes(memory.facts(valid_at="2026-04-15"))
    assert quotes(memory.facts(known_at="2026-04-15")) == ["I work at Acme."]
    open_ended, closed = (f for f in memory.history("employer") if "Acme" in f.quote)
    assert (open_ended.valid_to, open_ended.known_to) == (None, datetime(2026, 6, 20, 12, tzinfo=UTC))
    assert (closed.valid_to.month, closed.known_from, closed.known_to) == (3, open_ended.known_to, None)


def test_a_dispute_is_archived_after_thirty_days_and_still_mentioned(memory, tell):
    tell("03-01 I live in Lyon.", "03-03 I live in Berlin.")

    assert [f.status for f in memory.facts(known_at="2026-04-01")] == ["disputed", "disputed"]
    (archived,) = memory.facts(known_at="2026-04-03")
    assert (archived.quote, archived.status) == ("I live in Berlin.", "active")
    assert "Lyon" in archived.wording


def test_a_signalled_change_ends_a_dispute(memory, tell):
    tell("03-01 I live in Lyon.", "03-03 I live in Berlin.", "03-05 I just moved to Oslo.")

    assert quotes(memory.facts(known_at="2026-03-06")) == ["I just moved to Oslo."]


def test_a_bare_correction_takes_the_topic_of_what_it_corrects(memory, consolidate):
    memory.remember("I live in Leeds.", time="2026-03-01T12:00Z", conversation="c")
    memory.remember("Sorry, I meant York.", time="2026-03-01T12:01Z", conversation="c")
    consolidate(memory)

    assert quotes(memory.facts("residence")) == ["Sorry, I meant York."]
    assert "I live in Leeds." not in quotes(memory.facts(valid_at="2026-03-01T12:00:30Z"))


def test_a_yes_is_a_decision_only_after_a_proposal(memory, consolidate):
    memory.remember("Shall we move the queue to SQS?", role="assistant", time="2026-03-01T12:00Z", conversation="a")
    agreed = memory.remember("OK, do that.", time="2026-03-01T12:01Z", conversation="a")
    memory.remember("OK, do that.", time="2026-03-02T12:01Z", conversation="b")
    consolidate(memory)

    (decision,) = memory.facts()
    assert (decision.kind, decision.evidence_ids) == ("decision", [agreed])
    assert "assistant" in decision.wording and "SQS" in decision.wording


def test_wording_counts_days_in_the_language_of_the_quote(memory, tell):
    tell("03-01 I don't eat cilantro.", "03-05 I don't eat cilantro.", "03-09 I don't eat cilantro.")
    tell("03-01 我住在北京。", "03-09 我住在北京。", "03-09 I drive a Volvo.", "03-09 I drive a Volvo!")

    (food,), (home,) = memory.facts("food"), memory.facts("residence")
    assert "said on 3 days, last on 2026-03-09, not confirmed since" in food.wording
    assert "在 2 天里说过，最近一次是 2026-03-09" in home.wording
    assert "said 2 times, all on 2026-03-09" in next(f.wording for f in memory.facts() if "Volvo" in f.quote)
    assert food.confidence > home.confidence > memory.facts("food", known_at="2026-03-02")[0].confidence


def test_retracting_restores_what_was_superseded_at_once_and_after_a_rebuild(memory, tell, consolidate):
    tell("03-01 I live in Lyon.", "04-01 I moved to Berlin.")
    (berlin,) = memory.facts()

    memory.retract(berlin.id, "that was a joke")
    at_once = memory.facts(history=True)
    consolidate(memory)

    assert memory.facts(history=True) == at_once
    assert [(f.status, f.retraction_reason) for f in at_once] == [("active", None), ("retracted", "that was a joke")]
    assert quotes(memory.facts(known_at="2026-05-01")) == ["I moved to Berlin."]


def test_retracting_half_of_a_sentence_spares_the_other(memory, tell):
    tell("03-01 I live in Oslo and I work at Acme.")

    memory.retract(memory.facts("employer")[0].id, "not yet")

    assert [fact.topic for fact in memory.facts()] == ["residence"]


def test_retract_needs_a_known_id_and_a_reason(memory, tell):
    tell("03-01 I live in Lyon.")
    with pytest.raises(NotFound):
        memory.retract("f0", "wrong")
    with pytest.raises(NotFound):
        memory.retract(memory.facts()[0].id, "wrong", space="other")
    with pytest.raises(BadInput):
        memory.retract(memory.facts()[0].id, " ")


def test_diff_names_what_was_learnt_changed_and_ended(memory, tell):
    tell("01-10 I live in Lyon.", "01-11 I work at Acme.", "01-12 I love jazz.")
    tell("05-01 I moved to Berlin.", "05-02 I quit my job.", "05-03 I'm allergic to peanuts.")

    diff = memory.diff("2026-02-01", "2026-06-01")

    assert quotes(diff.learnt) == ["I'm allergic to peanuts."]
    assert [(c.before.quote, c.after.quote) for c in diff.changed] == [("I live in Lyon.", "I moved to Berlin.")]
    assert quotes(diff.ended) == ["I work at Acme."]


def test_a_project_sees_its_own_facts_and_personal_ones(memory, tell):
    tell("03-01 Always use pnpm in this repo.", "03-02 I live in Lyon.", project="shop")
    tell("03-03 Never push directly to main.", project="blog")

    assert set(quotes(memory.facts(project="blog"))) == {"I live in Lyon.", "Never push directly to main."}
    assert [m.text for m in memory.evidence(project="blog")] == ["Never push directly to main."]


def test_why_reaches_the_quote_in_its_message(memory, tell):
    (said,) = tell("03-01 Hello! I live in Lyon. Any tips?")

    (link,) = memory.why(memory.facts()[0].id).chain

    assert link.message.id == said
    assert link.message.text[link.start : link.end] == "I live in Lyon."
    assert memory.why(link.claim_id).facts == memory.why(said).facts == memory.facts()


def test_a_message_dated_in_the_future_is_unseen_until_then(memory, consolidate, clock):
    memory.remember("I live on Mars.", time="2090-01-01T00:00Z")
    consolidate(memory)
    assert memory.facts() == list(memory.evidence()) == []

    clock.now = datetime(2090, 1, 1, tzinfo=UTC)
    assert quotes(memory.facts()) == ["I live on Mars."]


@pytest.mark.parametrize("source", [Source.ASSISTANT, Source.HYPOTHESIS, Source.FORECAST])
def test_a_claim_cannot_be_made_from_an_untrusted_source(source, clock):
    names = dict.fromkeys(["space", "id", "evidence_id", "subject", "quote", "statement", "language"], "x")
    with pytest.raises(ValueError, match="can't back a claim"):
        Claim(**names, source=source, start=0, end=1, kind=Kind.FACT, observed_at=clock(), known_from=clock())
