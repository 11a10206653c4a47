"""Private messages, sensitive topics, and who may read the home."""

import stat
from datetime import UTC, datetime

import pytest

from memory_pipeline.errors import HomeError, NotFound

SECRET = "I keep my diary behind the zanzibarite."


def test_a_private_message_is_found_only_by_a_private_recall(memory, home_path, tmp_path):
    secret = memory.remember(SECRET, private=True)
    memory.ingest([{"text": "My zanzibarite is blue."}], private=True)
    memory.remember("I keep my bicycle in the hall.")
    memory.consolidate()
    memory.backup(tmp_path / "copy")

    assert memory.recall("Where is my diary?", private=True).hits[0].text == SECRET
    shown = [
        memory.recall("diary zanzibarite").prompt,
        memory.brief(sensitive=True),
        memory.facts(),
        [*memory.evidence()],
    ]
    assert "zanzibarite" not in repr(shown)
    with pytest.raises(NotFound):
        memory.why(secret)
    files = [path for folder in (home_path, tmp_path / "copy") for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibarite" in path.read_bytes()] == []
    assert any(b"bicycle" in path.read_bytes() for path in files)


def test_without_the_key_the_rest_of_the_home_works(memory, consolidate, tmp_path, cli):
    memory.remember(SECRET, private=True)
    (tmp_path / "keys" / "private.key").unlink()
    memory.remember("I live in Lyon.")
    consolidate(memory)

    assert memory.recall("Where do I live?").facts[0].quote == "I live in Lyon."
    assert "private.key, is missing" in cli("recall", "diary", "--private").stderr
    with pytest.raises(HomeError, match="is missing"):  # a new key would hide that the old one is lost
        memory.remember("Another secret.", private=True)


def test_sensitive_facts_answer_a_recall_and_stay_out_of_the_brief(memory, consolidate, clock):
    clock.now = datetime(2026, 3, 22, tzinfo=UTC)
    memory.remember("I live in Lyon.", time="2026-01-01")
    for text in (
        "I have asthma.",
        "我的年薪是三十万。",
        "I moved to Oslo for my chemotherapy.",
        "I'm waiting for my biopsy results.",
    ):
        memory.remember(text, time="2026-03-20")
    consolidate(memory)

    brief = memory.brief()
    assert [word for word in ("asthma", "年薪", "chemo", "biopsy") if word in brief.prompt] == []
    assert brief.sensitive_omitted == len(memory.brief(sensitive=True).lines) >= 4
    (asthma,) = [fact for fact in memory.recall("Do I have asthma?").facts if "asthma" in fact.quote]
    memory.confirm(asthma.id, pin=True)
    assert "asthma" in memory.brief().prompt


def test_the_home_and_the_key_are_readable_by_their_owner_alone(memory, home_path, tmp_path):
    memory.remember(SECRET, private=True)

    assert stat.S_IMODE(home_path.stat().st_mode) == 0o700
    assert stat.S_IMODE((tmp_path / "keys" / "private.key").stat().st_mode) == 0o600


def test_a_credential_in_a_note_never_reaches_the_log(memory, consolidate):
    memory.remember("I plan to renew my passport by March 15.", time="2026-03-01")
    consolidate(memory)
    key = "sk-ant-" + "a1B2c3D4" * 5

    memory.close_loop(memory.loops()[0].id, note=f"done with {key}")
    memory.retract(fact_id := memory.facts()[0].id, f"leaked {key}")

    notes = [decision.note for decision in memory.why(fact_id).decisions]
    assert len(notes) == 2 and key not in str(notes)


def test_why_shows_only_the_quote_of_another_projects_message(memory, consolidate):
    memory.remember("We use Bluebird for the launch. I live in Lyon.", time="2026-03-01", project="secret")
    consolidate(memory)
    (fact,) = memory.facts(project="shop")

    (link,) = memory.why(fact.id, project="shop").chain

    assert link.message.text == link.message.text[link.start : link.end] == "I live in Lyon."
    assert "Bluebird" in memory.why(fact.id).chain[0].message.text
