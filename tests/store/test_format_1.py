"""A home of format version 1 opens, whole, and gives the answers that it gave when it was written.

It was written by the release itself, with its derived data. Neither file in format_1/ may change.
"""

import json
import shutil

import pytest
from paths import DATA

from memory_pipeline import Memory

FIXTURE = DATA / "format_1"


def answers(memory):
    def facts(**scope):
        return sorted([f.quote, f.topic, f.status, f.verified, f.pinned, f.evidence_ids] for f in memory.facts(**scope))

    return {
        "evidence": [[m.id, m.role, m.speaker, m.project, m.said_at.isoformat(), m.text] for m in memory.evidence()],
        "facts": facts(history=True),
        "facts as known in February": facts(known_at="2026-02-15"),
        "facts of another space": facts(space="mei"),
        "loops": [[loop.quote, loop.state] for loop in memory.loops()],
        "ledger": [[list(entry.evidence_ids), entry.probability] for entry in memory.ledger().entries],
        "review": [item.quote for item in memory.review()],
        "ratings": memory.status().rated_right.total,
        "recall": memory.recall("Where do I live?").facts[0].quote,
        "private": memory.recall("diary", private=True).hits[0].text,
        "forgotten stays out": memory.ingest([{"id": "gone", "text": "I collect stamps."}], dry_run=True).added,
    }


def without_topics(given):
    facts = {name: sorted([quote, *rest] for quote, _, *rest in given[name]) for name in given if "facts" in name}
    return given | facts


@pytest.mark.parametrize("state", ["as written", "after a run", "from its log alone"])
def test_it_gives_its_answers(tmp_path, monkeypatch, clock, consolidate, state):
    shutil.unpack_archive(FIXTURE / "home.zip", tmp_path)
    monkeypatch.setenv("MEMORY_PIPELINE_KEY_FILE", str(tmp_path / "private.key"))
    if state == "from its log alone":
        shutil.rmtree(tmp_path / "home" / "derived")

    with Memory(tmp_path / "home", clock=clock) as memory:
        if state != "as written":
            consolidate(memory)
        found, written = answers(memory), json.loads((FIXTURE / "answers.json").read_text("utf-8"))
    if state != "as written":  # a run files the same facts anew, and today's judges may choose other topics
        found, written = without_topics(found), without_topics(written)
    assert found == written
