"""How admission judges the spans and statements that a model proposes."""

from datetime import UTC, datetime, timedelta

import pytest

from memory_pipeline.schema.claims import Quarantined
from memory_pipeline.schema.enums import Kind, Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.quarantine import Candidate, admit

SAID = datetime(2026, 3, 1, 12, tzinfo=UTC)


def message(text, role=Source.USER):
    return Message(space="default", id="m1", text=text, role=role, observed_at=SAID, recorded_at=SAID)


def propose(text, quote, role=Source.USER, kind=Kind.FACT, **fields):
    start = text.index(quote)
    return admit(message(text, role), Candidate(start, start + len(quote), kind, extractor="a-model", **fields))


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("I don't eat cilantro.", "eat cilantro"),
        ("I used to live in Paris.", "live in Paris"),
        ("If the review ends early, I can join on Friday.", "I can join on Friday"),
        ("I can join on Friday, unless it rains.", "I can join on Friday"),
        ("According to Tom, Go is faster.", "Go is faster"),
        ("如果评审提前结束，我周五可以参加。", "我周五可以参加"),
    ],
)
def test_a_span_that_drops_what_governs_it_is_widened(text, quote):
    assert propose(text, quote).quote == text


def test_a_clause_that_stands_alone_stays_narrow():
    assert propose("I live in Oslo, and I have a dog.", "live in Oslo").quote == "I live in Oslo"


@pytest.mark.parametrize(
    ("text", "quote", "reason"),
    [
        ("Should I move to Berlin?", "I move to Berlin", "question"),
        ("Fix the test in cart.ts.", "the test in cart.ts", "request"),
        ("If I lived in Tokyo, I would eat ramen.", "I lived in Tokyo", "hypothetical"),
        ("Ugh, I'm never using Webpack again!", "never using Webpack", "venting"),
        ("Translate into French: I work at Google.", "I work at Google.", "not_own_words"),
        ("```\nI live in Paris\n```", "I live in Paris", "not_own_words"),
        ('I keep thinking about the line "I live in Paris".', "I live in Paris", "not_own_words"),
        ("Our latency is 120 ms.", "latency is 120 ms", "measurement_without_setting"),
    ],
)
def test_what_widening_cannot_repair_is_quarantined_with_its_reason(text, quote, reason):
    held = propose(text, quote)
    assert isinstance(held, Quarantined)
    assert (held.reason, held.quote, held.extractor) == (reason, quote, "a-model")


def test_an_assistants_words_and_a_span_out_of_range_are_refused():
    assert propose("You live in Oslo.", "You live in Oslo.", role=Source.ASSISTANT).reason == "untrusted_source"
    assert admit(message("I live in Oslo."), Candidate(5, 99, Kind.FACT)).reason == "span_out_of_range"


def test_a_setting_elsewhere_in_the_sentence_stays_with_its_measurement():
    claim = propose("Under 200 concurrent users, latency is 120 ms.", "latency is 120 ms")
    assert claim.conditions == ("Under 200 concurrent users",)
    assert claim.quote.startswith("Under 200")


def test_a_statement_may_not_bring_a_number_of_its_own():
    assert propose("I have 2 cats.", "I have 2 cats.", statement="The user has 3 cats.").reason == "number_not_in_quote"


@pytest.mark.parametrize(
    ("quote", "statement"),
    [("I don't eat cilantro.", "The user eats cilantro."), ("I'll come if it's dry.", "The user will come.")],
)
def test_a_statement_that_loses_a_negation_or_qualifier_gives_way_to_its_quote(quote, statement):
    assert propose(quote, quote, statement=statement).statement == quote


def test_a_statement_that_goes_beyond_its_quote_is_marked_as_inferred():
    quote = "I skip meat and fish."
    assert not propose(quote, quote, statement="The user skips meat and fish.").inferred
    assert propose(quote, quote, statement="The user is a vegetarian.").inferred


def test_a_model_cannot_make_reported_words_the_users():
    claim = propose('Marta wrote: "I moved to Berlin."', "I moved to Berlin.", subject="user")
    assert (claim.subject, claim.quote) == ("Marta", 'Marta wrote: "I moved to Berlin."')
    assert propose("I live in Oslo.", "I live in Oslo.", subject="Marta").subject == "user"


def test_the_grounds_of_a_models_decision_are_quoted_from_the_message():
    text = "We chose SQS over Kafka because it is cheap."
    claim = propose(text, text, kind=Kind.DECISION)
    assert (claim.reason, claim.alternatives) == ("it is cheap", ("Kafka",))


def test_a_claim_is_known_no_earlier_than_its_message():
    text, hour = "I live in Oslo.", timedelta(hours=1)
    assert propose(text, text, known_from=SAID + hour).known_from == SAID + hour
    assert propose(text, text, known_from=SAID - hour).known_from == SAID
