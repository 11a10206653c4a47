"""Recall with the default model, in a home of a few messages."""

import tomllib
from datetime import UTC, datetime, timedelta

import pytest
from paths import DATA

from memory_pipeline import Memory

pytestmark = pytest.mark.slow
CASES = tomllib.loads((DATA / "recall_wordings.toml").read_text("utf-8"))
START = datetime(2026, 1, 5, tzinfo=UTC)


def expected(key):
    return [(space, question) for space, case in CASES.items() for question in case.get(key, [])]


@pytest.fixture(scope="module")
def memory(tmp_path_factory, consolidate):
    rows = []
    for space, case in CASES.items():
        for number, line in enumerate(case["said"], 1):
            who, text = line.split(": ", 1)
            voice = {"role": who} if who in ("user", "assistant", "hypothesis") else {"speaker": who}
            time = START + timedelta(weeks=number)
            rows.append({"space": space, "id": str(number), "time": time.isoformat(), "text": text} | voice)
    with Memory(tmp_path_factory.mktemp("home"), clock=lambda: START + timedelta(weeks=6)) as opened:
        opened.ingest(rows)
        consolidate(opened)
        yield opened


@pytest.mark.parametrize(("space", "question"), expected("first"))
def test_the_answer_comes_first(memory, space, question):
    hits = memory.recall(question, space=space).hits
    assert [hit.evidence_id for hit in hits[:1]] == [str(CASES[space]["first"][question])]


@pytest.mark.parametrize(("space", "question"), expected("none"))
def test_what_was_never_said_is_refused(memory, space, question):
    assert memory.recall(question, space=space).verdict == "none"


@pytest.mark.parametrize(("space", "question"), expected("not_found"))
def test_a_near_miss_is_not_called_found(memory, space, question):
    assert memory.recall(question, space=space).verdict != "found"
