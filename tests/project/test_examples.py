"""The programs in examples/."""

import io
import runpy
import sys

import pytest
from fake_provider import Failure, FakeProvider
from paths import ROOT

from memory_pipeline import Memory

EXAMPLES = ROOT / "examples"


@pytest.fixture
def provider(home_path, consolidate, monkeypatch):
    monkeypatch.setattr(Memory, "consolidate", consolidate)
    with FakeProvider(answer="I think you live in Paris.") as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield provider


@pytest.fixture
def chat(provider, monkeypatch):
    def run(typed):
        monkeypatch.setattr(sys, "argv", ["chat.py", "some-model"])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        runpy.run_path(str(EXAMPLES / "chat.py"), run_name="__main__")

    return run


def test_the_next_chat_is_briefed_and_recalls_the_last(chat, provider, memory, capsys):
    chat("I live in Oslo.\n\nMy sister gave me a teapot.\n")
    chat("Who gave me the teapot?\n")

    first, second, third = (call.body["messages"] for call in provider.calls)
    assert "Oslo" not in first[0]["content"]
    assert first[-1]["content"] == "I live in Oslo."
    assert [message["role"] for message in second] == ["system", "user", "assistant", "user"]
    assert "I live in Oslo." in third[0]["content"]
    assert "My sister gave me a teapot." in third[-1]["content"]
    assert capsys.readouterr().out.count("I think you live in Paris.") == 3
    assert [message.role for message in memory.evidence()] == ["user", "assistant"] * 3
    assert [fact.quote for fact in memory.facts("residence")] == ["I live in Oslo."]


def test_a_refused_chat_says_why_and_keeps_what_was_typed(chat, provider, memory):
    provider.play(Failure(401, "Wrong key."))

    with pytest.raises(SystemExit, match="Wrong key"):
        chat("I live in Oslo.\n")

    assert [message.text for message in memory.evidence()] == ["I live in Oslo."]
