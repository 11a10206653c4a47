"""Whatever a model wraps its answer in, the claims are found, and a quote leads to the message's own words."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_pipeline.llm.quotes import Quotable
from memory_pipeline.llm.reply import parse_reply
from memory_pipeline.store.queue import Batch

CLAIM = '{"line": 1, "quote": "I use {braces} and [brackets].", "topic": "Stack"}'
ANSWER = f'{{"claims": [{CLAIM}]}}'


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        f"```json\n{ANSWER}\n```",
        f'The {{format}} is {{"claims": [...]}}, or {{"claims": []}} if empty. So: {ANSWER} Anything else :-}}',
        f'<think>Perhaps {{"claims": [{{"line": 8}}, {{"line": 9}}]}}?</think>\n{ANSWER}',
        f"[{CLAIM}]",
        f'{{"facts": [{CLAIM},]}}',
        ANSWER.replace("1", '"1"'),
    ],
    ids=["plain", "fenced", "prose", "reasoning", "bare list", "other key", "line as text"],
)
def test_claims_are_found_in_any_wrapping(reply):
    proposals, complete = parse_reply(reply)

    assert complete
    assert [(p.line, p.quote, p.topic) for p in proposals] == [(1, "I use {braces} and [brackets].", "stack")]


@pytest.mark.parametrize("reply", ['{"claims": []}', "[]", "```json\n[ ]\n```"])
def test_an_empty_list_is_an_answer(reply):
    assert parse_reply(reply) == ([], True)


@pytest.mark.parametrize(
    "reply",
    ["", "I can't help with that [].", "{}", '{"claims": [{"line": 1, "quo', f"<think>{ANSWER}", '[{"a":' * 50_000],
    ids=["empty", "refusal", "no list", "cut off", "cut off in its reasoning", "deep nesting"],
)
def test_what_holds_no_list_is_no_answer(reply):
    assert parse_reply(reply) == ([], False)


def test_a_list_inside_a_quote_is_not_the_list_of_claims():
    quote = "The default is [{}, 1, 2]."

    proposals, _ = parse_reply(json.dumps({"claims": [{"line": 1, "quote": quote}]}))

    assert [proposal.quote for proposal in proposals] == [quote]


def test_a_reply_that_breaks_off_covers_the_members_before_its_last_line():
    batch = Batch("default", lines=("a", "context", "b", "c", "d"), members=("a", "b", "c", "d"))
    reply = '{"claims": [{"line": 1, "quote": "x"}, {"line": 4, "quote": "y"}, {"line": 4, "quo'

    assert parse_reply(reply).answered(batch) == ("a", "b")


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("\ud83d"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["line", "quote", "kind", "topic"]), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(_JSON, max_size=3))
def test_items_of_any_shape_become_proposals_that_can_be_stored(items):
    proposals, complete = parse_reply(json.dumps({"claims": items}))

    assert complete
    assert len(proposals) == len(items) or any(p.line is not None for p in proposals)  # claims nested deeper
    assert all(p.quote is None or p.quote.encode() for p in proposals)


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("Well, I don’t  eat\nmeat!", "i don't eat meat.", "I don’t  eat\nmeat"),
        ("对了，我不吃香菜，也不吃葱", "我不吃香菜, 也不吃葱。", "我不吃香菜，也不吃葱"),
        ("Die Straße: ich wohne dort", '"Ich wohne dort"', "ich wohne dort"),
        ("I don't eat meat.", "I do not eat meat.", None),
        ("The limit is 1.5 GB.", "The limit is 15 GB.", None),
        ("Anything", " . ", None),
    ],
)
def test_a_quote_may_differ_in_typography_but_not_in_words(text, quote, found):
    span = Quotable(text).find(quote)

    assert (span and text[slice(*span)]) == found
