"""A language model's verdicts on pairs, through the queue, the budgets and the receipts."""

import json
from datetime import timedelta

import pytest
from fake_provider import INPUT_TOKENS, OUTPUT_TOKENS, Failure, FakeProvider

from memory_pipeline.judges import Judges, PairJudgement
from memory_pipeline.llm.pair_prompt import Verdict, parse_verdicts

GUITAR, PIANO, ORGAN = "I play the guitar.", "I play the piano.", "I play the organ."
VERDICTS = {(GUITAR, PIANO): "replaces", (PIANO, ORGAN): "may_replace"}
JUDGED = [(PIANO, ORGAN), (ORGAN, None)]
BY_THE_TRAINED_JUDGE = [(GUITAR, None), (ORGAN, None)]


def is_about_pairs(call):
    return "earlier" in call.lines[0]


def answer(call):
    if not is_about_pairs(call):
        return []
    verdicts = [VERDICTS.get((line["earlier"], line["text"]), "both_hold") for line in call.lines]
    return json.dumps({"verdicts": [{"line": at, "verdict": each} for at, each in enumerate(verdicts, 1)]})


@pytest.fixture
def provider(memory, home_path, monkeypatch):
    def pairs(_, asked):
        found = [float((old.text, new.text) == (PIANO, ORGAN)) for old, new in asked]
        return [PairJudgement(replaces=score, same=0.0, both_hold=1 - score) for score in found]

    monkeypatch.setattr(Judges, "pairs", pairs)
    for day, text in enumerate((GUITAR, PIANO, ORGAN), 20):
        memory.remember(text, id=text, time=f"2029-12-{day}T09:00Z", relayed=True)
    with FakeProvider(answer) as provider:
        provider.configure(home_path, judge_pairs=True)
        yield provider


def standing(memory):
    facts = memory.facts()
    quotes = {fact.id: fact.quote for fact in facts}
    return [(fact.quote, quotes.get(fact.maybe_superseded_by)) for fact in facts]


def test_one_run_asks_about_pairs_in_a_batch_and_a_rebuild_pays_nothing(
    memory, provider, consolidate, restored, home_path
):
    consolidate(memory)

    assert standing(memory) == JUDGED
    assert [len(call.lines) for call in provider.calls if is_about_pairs(call)] == [3]
    assert {(link.judged_by, link.score) for link in memory.why(memory.facts()[0].id).links} == {("fake", None)}
    assert [day.stage for day in memory.costs().days] == ["extraction", "links"]
    assert not memory.status().waiting.stages

    assert restored(memory, history=True) == memory.facts(history=True)
    assert len(provider.calls) == 2

    memory.forget(GUITAR)
    assert b"verdict" not in (home_path / "log.sqlite").read_bytes()
    consolidate(memory)
    assert standing(memory) == JUDGED


def test_the_trained_judge_stands_in_until_the_model_answers(memory, provider, consolidate, clock):
    provider.play(answer, Failure(429))
    consolidate(memory)
    assert standing(memory) == BY_THE_TRAINED_JUDGE
    assert memory.status().model_queue.waiting_pairs == 3

    clock.now += timedelta(hours=1)
    provider.play(lambda call: answer(call)[:60])  # cut off after one verdict
    consolidate(memory)
    assert standing(memory) == JUDGED
    assert [len(call.lines) for call in provider.calls[1:]] == [3, 3, 2]


def test_pairs_share_the_runs_budget(memory, provider, consolidate, home_path):
    # It is set during the first call, whose longer prompt would not fit it.
    provider.play(lambda call: provider.configure(home_path, judge_pairs=True, run_budget_tokens=budget) or [])
    budget = INPUT_TOKENS + OUTPUT_TOKENS + 2000 + 100  # a call with the longest reply would fit alone
    consolidate(memory)
    assert len(provider.calls) == 1
    assert memory.status().model_queue.over_budget == "run_budget_tokens"


def test_a_model_that_gives_no_verdict_is_asked_once(memory, provider, consolidate):
    provider.answer = []
    consolidate(memory)
    memory.confirm(memory.facts()[0].id)
    consolidate(memory)

    assert (len(provider.calls), standing(memory)) == (2, BY_THE_TRAINED_JUDGE)
    queue = memory.status().model_queue
    assert (queue.given_up_pairs, queue.paused_until) == (3, None)


@pytest.mark.parametrize(
    ("reply", "verdicts"),
    [
        ('```json\n[{"verdict": "Both hold", "line": "2"}]\n```', {"b": Verdict.BOTH_HOLD}),
        ('<think>{"line":1,"verdict":"same"}</think>{"verdicts":[{"line":2,"verdict":"same"}]}', {"b": Verdict.SAME}),
        ('<think>{"line":1,"verdict":"same"}', {}),
        ('[{"line":0,"verdict":"same"},{"line":3,"verdict":"same"},{"line":1,"verdict":"maybe"},{"line":1}]', {}),
    ],
)
def test_a_reply_is_read_however_it_is_wrapped(reply, verdicts):
    assert parse_verdicts(reply, ["a", "b"]) == verdicts
