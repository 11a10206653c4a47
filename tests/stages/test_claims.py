"""What the local extractor makes of one message."""

import tomllib
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import DATA

from memory_pipeline.schema.enums import Kind, Source, Stance
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.claims import extract_claims, is_proposal
from memory_pipeline.text.sentences import sentence_spans

SAID = datetime(2026, 3, 1, 20, tzinfo=UTC)
WORDINGS = {
    group: wordings
    for file in sorted((DATA / "claims_wordings").iterdir())
    for group, wordings in tomllib.loads(file.read_text("utf-8")).items()
}
# For the groups that a judge decides. What is exact, such as a number's conditions, must hold every time.
FLOORS = dict.fromkeys(["about_the_user", "about_the_work", "not_the_users_word", "nothing", "lasting"], 0.95)
FLOORS |= {"of_the_moment": 0.9, "lessons": 0.9, "held_back": 0.98, "dated": 0.98}


def message(text, **fields):
    return Message(**{"space": "default", "id": "m1", "observed_at": SAID, "recorded_at": SAID} | fields, text=text)


def claims(text, trusted_origins=(), **fields):
    """But for those that become a fact only through a link, or after a question."""
    found = extract_claims([message(text, **fields)], trusted_origins).claims
    return [claim for claim in found if claim.stance not in (Stance.SLIGHT, Stance.ANSWER)]


def quotes(text):
    return [claim.quote for claim in claims(text)]


def statements_about_the_user(text):
    return [claim for claim in claims(text) if claim.subject == "user" and claim.stance is not Stance.ASSENT]


def is_passed_over(text):
    """A bare yes may remain, as it becomes a fact only after a proposal."""
    held = extract_claims([message(text)]).quarantined
    return not held and all(claim.stance is Stance.ASSENT for claim in claims(text))


def is_held_back(text):
    kept, held = extract_claims([message(text)])
    return not kept and [entry.reason for entry in held] == ["measurement_without_setting"]


@pytest.mark.parametrize(
    ("group", "holds"),
    {
        "about_the_user": statements_about_the_user,
        "about_the_work": lambda text: any(claim.stance is not Stance.ASSENT for claim in claims(text)),
        "not_the_users_word": lambda text: not statements_about_the_user(text),
        "nothing": is_passed_over,
        "of_the_moment": is_passed_over,
        "lasting": lambda text: any(claim.stance is not Stance.ASSENT for claim in claims(text)),
        "held_back": is_held_back,
        "dated": lambda text: any("as of 2026-03-01" in claim.conditions for claim in claims(text)),
        "lessons": lambda text: Kind.LESSON in [claim.kind for claim in claims(text)],
        "assent": lambda text: [claim.stance for claim in claims(text)] == [Stance.ASSENT],
        "no_assent": lambda text: Stance.ASSENT not in [claim.stance for claim in claims(text)],
        "proposals": is_proposal,
        "no_proposals": lambda text: not is_proposal(text),
    }.items(),
)
def test_every_wording_of_a_group_is_read_alike(group, holds):
    """The judges learnt from most of these, so a floor guards against regressions and says nothing of new text."""
    failed = [text for text in WORDINGS[group] if not holds(text)]
    assert 1 - len(failed) / len(WORDINGS[group]) >= FLOORS.get(group, 1.0), "\n".join(failed)


def test_a_persons_warning_is_no_line_of_a_log():
    assert extract_claims([message("Warning: I'm allergic to nuts.")]).claims
    assert not extract_claims([message("Warning: Each child in a list needs a key.")]).claims


def test_a_status_is_chatter_from_a_person_and_news_from_a_tool():
    status = "The tests are failing again."
    assert claims(status) == []
    assert [claim.quote for claim in claims(status, role=Source.TOOL)] == [status]


def test_every_wording_of_a_condition_keeps_it():
    lost = [
        text
        for text, words in WORDINGS["conditions"].items()
        if not any(words in condition for claim in statements_about_the_user(text) for condition in claim.conditions)
    ]
    assert lost == []


def test_every_wording_of_a_decision_keeps_its_grounds():
    lost = [
        text
        for text, (why, rejected) in WORDINGS["decisions"].items()
        if not any(why in (claim.reason or "") and rejected in " ".join(claim.alternatives) for claim in claims(text))
    ]
    assert len(lost) <= 0.05 * len(WORDINGS["decisions"]), lost  # a judge says which are decisions


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Thanks, that helps! I have a cat. What should I feed her?", ["I have a cat."]),
        ("I don't eat meat, can you check if this isn't vegan?", ["I don't eat meat"]),
        ("Which laptop would suit me, given that I edit video?", ["I edit video"]),
        ("我对花生过敏，这个能不能吃？", ["我对花生过敏"]),
        ("If I move to Oslo, will I need a car?", []),
        ("Sorry, I misspoke. I live in York.", ["Sorry, I misspoke. I live in York."]),
        ("I have a puppy! [photo: a dog on a sofa]", ["I have a puppy!"]),
        ("I work at Acme. Translate this: I work at Globex. I like Globex.", ["I work at Acme."]),
        ('Proofread this: "I work at Globex." I live in Lyon.', ["I live in Lyon."]),
        ("I use Vim.\n```\n# I use Emacs\n```\nI live in Lyon.", ["I use Vim.", "I live in Lyon."]),
        ("Ann: I live in Oslo.\nBob: I live in Rome.\nAnn: I have a boat.", []),
        ("Repo rules:\n- use pnpm\n- no default exports", ["Repo rules:\n- use pnpm\n- no default exports"]),
        ("Yes, but let me think about it first.", []),
        ("Write a poem about Oslo. Don't use rhymes. The city has 40 islands.", []),
        ("Fix the cart test. Use pnpm, not npm.", ["Use pnpm, not npm."]),
        ("It prints this\nValueError: bad row\n  File app.py, line 7", []),
        ("I like <b>bold</b> and a[0].", ["I like <b>bold</b> and a[0]."]),
        ("while (i < n) a[i] = b[i] and i am done", []),
        ("I must file by Mar. 15.", ["I must file by Mar. 15."]),
        ("We chose SQS. It's 3x faster.", ["We chose SQS."]),
    ],
)
def test_only_the_authors_own_statements_are_quoted(text, kept):
    assert quotes(text) == kept


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Tom said he prefers Go.", "Tom"),
        ("According to my doctor, coffee is fine.", "my doctor"),
        ("小李发消息说：“我搬到上海了。”", "小李"),
        ("Priya has two dogs.", "Priya"),
        ("Every handler writes to the coupon cache.", "Ana"),
        ("My sister lives in Oslo.", "Ana"),
        ("I told Tom that I prefer Go.", "Ana"),
    ],
)
def test_reported_speech_belongs_to_the_person_reported(text, subject):
    assert [claim.subject for claim in claims(text, speaker="Ana", author="Ana")] == [subject]


@pytest.mark.parametrize(
    ("text", "kind", "stance"),
    [
        ("I'm allergic to peanuts.", Kind.FACT, Stance.ASSERTED),
        ("Never push to main.", Kind.PREFERENCE, Stance.ASSERTED),
        ("Last week I went to a museum that I love.", Kind.EVENT, Stance.ASSERTED),
        ("我得在3月15日前报税。", Kind.PLAN, Stance.ASSERTED),
        ("Turns out the cache was shared.", Kind.LESSON, Stance.ASSERTED),
        ("Proposal: split the monolith into two services.", Kind.PLAN, Stance.DRAFT),
        ("好，就这么办", Kind.DECISION, Stance.ASSENT),
    ],
)
def test_a_claim_has_a_kind_and_a_stance(text, kind, stance):
    assert [(claim.kind, claim.stance) for claim in claims(text)] == [(kind, stance)]


@pytest.mark.parametrize(
    ("text", "reason", "alternatives"),
    [
        ("We chose SQS over Kafka because nobody wants a cluster.", "nobody wants a cluster", ("Kafka",)),
        ("Since it's managed, we picked SQS instead of Kafka.", "it's managed", ("Kafka",)),
        ("We decided on Postgres. The main reason is that we know it.", "we know it", ()),
        ("We chose SQS over Kafka. Nobody wants a cluster.", "Nobody wants a cluster", ("Kafka",)),
        ("We chose SQS because Kafka is cheap, not simple.", "Kafka is cheap, not simple", ()),
        ("我们决定用SQS不用Kafka，因为没人想维护集群。", "没人想维护集群", ("Kafka",)),
    ],
)
def test_a_decision_keeps_its_reason_and_what_it_rejected(text, reason, alternatives):
    (decision,) = claims(text)
    assert (decision.kind, decision.reason, decision.alternatives) == (Kind.DECISION, reason, alternatives)


def test_the_sender_of_a_long_text_speaks_only_before_and_after_it():
    memoir = "\n".join(f"I spent the winter of {year} in a lighthouse near Bergen." for year in range(1900, 1990))
    assert quotes(f"I teach history in Leeds.\n{memoir}\nMy class meets on Mondays.") == [
        "I teach history in Leeds.",
        "My class meets on Mondays.",
    ]


def test_a_count_is_dated_on_the_speakers_own_clock():
    (claim,) = claims("我养了两只猫。", utc_offset_minutes=480)
    assert claim.conditions == ("as of 2026-03-02",)


def test_a_setting_in_the_next_sentence_joins_its_measurement():
    text = "Our p95 is 120 ms. We measured it with 200 concurrent users."
    assert quotes(text) == [text]
    assert is_held_back("Our p95 is 120 ms. Is that good for 200 concurrent users?")


@pytest.mark.parametrize(
    ("role", "origin", "trusted", "subjects"),
    [
        (Source.USER, "relayed", [], ["user"]),
        (Source.ASSISTANT, None, ["*"], []),
        (Source.TOOL, None, [], ["tool"]),
        (Source.TOOL, "tool:crm", [], []),
        (Source.TOOL, "tool:crm", ["tool:c*"], ["tool:crm"]),
        (Source.USER, "forward", [], []),
        (Source.USER, "attachment", ["attachment"], ["attachment"]),
        (Source.EXTERNAL, "agent-note", ["*"], []),
        (Source.EXTERNAL, "imported-memory", ["*"], []),
    ],
)
def test_the_source_decides_whether_there_is_a_claim_and_whose_it_is(role, origin, trusted, subjects):
    assert [claim.subject for claim in claims("I live in Oslo.", trusted, role=role, origin=origin)] == subjects


def test_confirmed_words_are_one_claim_with_the_condition_that_a_person_gave():
    text = "Fast enough. p95 is 120 ms. [on the staging box]"
    assert [(c.quote, c.conditions) for c in claims(text, origin="confirmed")] == [(text, ("on the staging box",))]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Dr. Lee uses Node 20.1 in cart.ts. Really?! Yes", ["Dr. Lee uses Node 20.1 in cart.ts.", "Really?!", "Yes"]),
        ('She said "Go. Now." Then she left.', ['She said "Go. Now."', "Then she left."]),
        ("It took 5 ms. 我住成都。他说：“好。”\n- ok", ["It took 5 ms.", "我住成都。", "他说：“好。”", "- ok"]),
        ("word " * 13 + "I do not\nlive here.", ["word " * 13 + "I do not\nlive here."]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text, sentences):
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


FRAGMENTS = [text for group in ("about_the_user", "not_the_users_word", "nothing") for text in WORDINGS[group][::12]]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text("İ\"“”`'\n ,:：?-1ms", max_size=4), max_size=8).map("".join))
def test_any_text_gives_distinct_claims_that_are_at_their_spans(text):
    found = claims(text)
    assert all(claim.quote and text[claim.start : claim.end] == claim.quote == claim.statement for claim in found)
    assert len({claim.id for claim in found}) == len(found)
