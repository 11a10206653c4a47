"""Weeks of work with a coding agent leave the conventions, decisions and pitfalls, and few of the errands."""

import tomllib
from datetime import UTC, datetime

import pytest
from paths import DATA

TURNS = tomllib.loads((DATA / "claims_coding_weeks.toml").read_text("utf-8"))["turns"]


def conversation():
    for number, turn in enumerate(TURNS):
        shared = {"project": "billing", "conversation": f"day-{turn['day']}"}
        said = datetime(2026, 3, turn["day"], 9, number, tzinfo=UTC)
        yield shared | {"role": "assistant", "time": said, "text": turn.get("after", "Done.")}
        yield shared | {"id": str(number), "time": said.replace(second=30), "text": turn["text"]}


@pytest.fixture
def facts(memory, consolidate):
    memory.ingest(conversation())
    consolidate(memory)
    return memory.facts(project="billing", known_at="2026-03-21")


def test_what_a_colleague_needs_is_kept_and_few_errands_are(facts):
    quoted = "\n".join(fact.quote for fact in facts)
    cited = {int(id) for fact in facts for id in fact.evidence_ids}

    wanted = [words for turn in TURNS for words in turn.get("keep", ())]
    assert sum(words in quoted for words in wanted) >= 0.9 * len(wanted)
    errands = [TURNS[number]["text"] for number in sorted(cited) if "keep" not in TURNS[number]]
    assert len(errands) <= 0.2 * sum("keep" not in turn for turn in TURNS), errands


def test_decisions_come_with_their_grounds_or_the_proposal_that_they_adopt(facts):
    decisions = {(f.reason, *f.alternatives) if f.reason else f.proposal for f in facts if f.kind == "decision"}

    assert decisions == {
        ("their sandbox is better", "Adyen"),
        ("数据量还太小",),
        ("后者没人维护了", "wkhtmltopdf"),
        "我建议用 arq：它原生支持 asyncio，依赖也少。",
        "Retries could double-charge. I suggest an idempotency key on every charge.",
    }
