"""The queue as the public calls meet it, with Dagster in between."""

from datetime import timedelta

import pytest
from fake_provider import Failure, FakeProvider, quote_everything


@pytest.fixture
def provider(memory, home_path):
    with FakeProvider() as provider:
        provider.configure(home_path)
        memory.remember("I live in Oslo.", time="2026-03-01")
        yield provider


def test_a_first_run_can_be_estimated_before_anything_is_sent(memory, provider):
    estimate = memory.backfill("claims", dry_run=True).estimate

    assert (estimate.messages, estimate.calls, provider.calls) == (1, 1, [])


@pytest.mark.slow
def test_a_run_and_a_backfill_share_one_pause_and_publish_meanwhile(memory, provider, clock):
    provider.answer = Failure(503)

    memory.consolidate()
    memory.backfill("claims")

    assert len(provider.calls) == memory.status().model_queue.waiting == 1
    assert [fact.quote for fact in memory.facts()] == ["I live in Oslo."]

    provider.answer = quote_everything
    clock.now += timedelta(minutes=2)
    memory.consolidate()

    assert (len(provider.calls), memory.status().model_queue.waiting) == (2, 0)
