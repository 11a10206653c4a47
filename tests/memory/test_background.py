"""`Memory(background=True)`: facts follow by themselves, through the gates."""

from datetime import timedelta

import pytest
from conftest import WORDS_ONLY
from servers import eventually

from memory_pipeline import GateFailed, Memory
from memory_pipeline.memory import background

pytestmark = pytest.mark.slow

GATE = """
def no_lima(tables):
    facts = tables["facts"]
    return facts.filter(facts["quote"].str.contains("Lima"))
"""


def quotes(memory, **scope):
    return {fact.quote for fact in memory.facts(**scope)}


def test_facts_follow_in_every_space_and_after_the_worker_is_killed(home_path, monkeypatch):
    monkeypatch.setattr(background, "RETRY_SECONDS", 0)
    with Memory(home_path, background=True) as memory:
        memory.remember("I live in Lyon.", space="kim")
        memory.remember("I live in Lima.", space="bo")
        assert memory._background.wait(300)
        assert memory.recall("Where do I live?", space="bo").facts[0].quote == "I live in Lima."
        assert memory.recall("Where do I live?", space="kim").facts[0].quote == "I live in Lyon."

        worker = memory._background._process
        worker.kill()
        for text in ("I'm allergic to peanuts.", "I work at Acme."):
            memory.remember(text, space="kim")
            eventually(lambda text=text: text in quotes(memory, space="kim"))

        assert memory.recall("peanuts", space="kim").hits[0].consolidated
        assert memory.why(memory.facts(space="bo")[0].id, space="bo").chain[0].quote == "I live in Lima."
        worker = memory._background._process
    assert worker.poll() is not None
    with Memory(home_path) as memory:
        assert memory.verify().ok


def test_a_failed_gate_keeps_the_last_snapshot_and_shows_in_status(home_path, tmp_path, monkeypatch):
    (tmp_path / "own_gates.py").write_text(GATE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    (home_path / "config.toml").write_text(f'{WORDS_ONLY}[gates]\nextra = ["own_gates:no_lima"]\n')
    with Memory(home_path, background=True) as memory:
        memory.remember("I'm allergic to peanuts.")
        assert memory._background.wait(300)
        memory.remember("I live in Lima.")

        with pytest.raises(GateFailed, match="no_lima"):
            memory._background.wait(300)
        assert quotes(memory) == {"I'm allergic to peanuts."}
        assert "no_lima" in memory.status().problems[0]


def test_it_imports_the_inbox_and_expires_by_the_callers_clock(home_path, clock):
    (home_path / "config.toml").write_text(f"retention_days = 30\n{WORDS_ONLY}")
    with Memory(home_path, clock) as memory:
        memory.remember("I live in Lyon.", time=clock.now - timedelta(days=31))
    (home_path / "inbox" / "new.jsonl").write_text('{"text": "I work at Acme."}\n')

    with Memory(home_path, clock, background=True) as memory:
        assert memory._background.wait(300)
        assert quotes(memory) == {"I work at Acme."}
        assert len(list(memory.evidence())) == 1
