"""Thinking, hidden tokens, an empty balance and a missing key."""

import json

import pytest
from fake_provider import Failure, FakeProvider

from memory_pipeline import BadInput, RunFailed
from memory_pipeline.llm.work import extract_pending, queue_status


@pytest.fixture
def provider(memory, home_path, monkeypatch):
    monkeypatch.setenv("FAKE_PROVIDER_KEY", "key")
    memory.ingest({"text": f"Tengo la planta {number}.", "conversation": "c"} for number in range(24))
    with FakeProvider() as provider:
        provider.configure(home_path)
        yield provider


def completion(content, finish_reason="stop", **usage):
    choice = {"finish_reason": finish_reason, "message": {"content": content}}
    return json.dumps({"choices": [choice], "usage": {"prompt_tokens": 1000, **usage}}).encode()


def test_the_settings_that_switch_thinking_off_are_sent(memory, home_path, provider):
    provider.configure(home_path, reasoning_effort="none", extra_body={"thinking": {"type": "disabled"}})

    extract_pending(memory._home)

    assert [(c.body["reasoning_effort"], c.body["thinking"]) for c in provider.calls] == [
        ("none", {"type": "disabled"})
    ]


def test_a_refused_setting_is_named_and_costs_one_call(memory, home_path, provider):
    provider.configure(home_path, reasoning_effort="none")
    provider.answer = Failure(400, "Unsupported value: 'reasoning_effort' does not support 'none'.")

    with pytest.raises(RunFailed, match="reasoning_effort"):
        extract_pending(memory._home)
    assert len(provider.calls) == 1


def test_the_extra_body_cannot_get_round_the_budget(memory, home_path, provider):
    provider.configure(home_path, extra_body={"max_tokens": 90_000})

    with pytest.raises(BadInput, match="max_tokens"):
        extract_pending(memory._home)


@pytest.mark.parametrize("content", [None, "<think>Let me see"])
def test_a_model_that_only_thinks_is_paused_after_three_calls(memory, provider, content):
    provider.answer = completion(content, "length", completion_tokens=2000)

    counts = extract_pending(memory._home)

    assert (counts["calls"], counts["waiting"], counts["given_up"]) == (3, 24, 0)
    assert "reasoning_effort" in queue_status(memory._home).problem


def test_thinking_that_shows_only_in_the_total_is_charged(memory, provider):
    provider.answer = completion('{"claims": []}', completion_tokens=10, total_tokens=1900)

    assert extract_pending(memory._home)["output_tokens"] == 900


def test_an_empty_balance_pauses_and_gives_up_no_message(memory, provider):
    provider.answer = Failure(400, "Your credit balance is too low to access the API.")

    counts = extract_pending(memory._home)

    assert (len(provider.calls), counts["waiting"]) == (1, 24)
    assert "no credit" in queue_status(memory._home).problem


def test_without_the_key_local_facts_are_published_and_the_model_waits(memory, provider, monkeypatch, consolidate):
    monkeypatch.delenv("FAKE_PROVIDER_KEY")
    provider.play(Failure(401))
    memory.remember("I live in Lyon.")

    consolidate(memory)

    assert [fact.quote for fact in memory.facts(topic="residence")] == ["I live in Lyon."]
    assert "FAKE_PROVIDER_KEY is not set" in queue_status(memory._home).problem
    monkeypatch.setenv("FAKE_PROVIDER_KEY", "key")
    assert extract_pending(memory._home)["waiting"] == 0
