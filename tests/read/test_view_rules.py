"""What a read may see when the clock, the vocabulary or a space's name is not as expected."""

from datetime import timedelta

import pytest


@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_clock_that_is_set_back_undoes_nothing(memory, clock, consolidate, after_a_run):
    memory.remember("I live in Lyon.", time="2026-03-01")
    memory.remember("I love jazz.", time="2026-03-01")
    consolidate(memory)
    lyon, jazz = memory.facts("residence") + memory.facts("music")
    memory.retract(lyon.id, "wrong")
    clock.now += timedelta(seconds=5)
    said = memory.remember("Good morning.")
    if after_a_run:
        consolidate(memory)

    clock.now -= timedelta(seconds=30)

    assert [fact.id for fact in memory.facts()] == [jazz.id]
    assert said in [message.id for message in memory.evidence()]
    assert len(memory.facts(known_at=clock.now)) == 2
    memory.confirm(lyon.id)
    assert len(memory.facts()) == 2


def test_a_spaces_name_is_the_same_to_every_way_in(memory, tmp_path):
    (file := tmp_path / "kim.jsonl").write_text('{"text": "From a file.", "space": "kim "}')
    memory.ingest(file)
    memory.ingest([{"text": "From a row.", "space": "kim "}])
    memory.ingest([{"text": "From a keyword."}], space="kim ")
    memory.remember("Remembered.", space="kim ")

    assert (len(list(memory.evidence(space="kim "))), list(memory.evidence(space="kim"))) == (4, [])


def test_no_edit_of_topics_toml_exposes_a_sensitive_fact_before_the_next_run(memory, consolidate, tmp_path):
    topics = memory.home / "topics.toml"
    memory.add_topic("coven", words=["coven"], sensitive=True)
    memory.remember("I belong to a coven in Lyon.", time="2029-12-01")
    consolidate(memory)
    assert memory.facts("coven")

    for edited in (topics.read_text().replace("[coven]", "[circle]"), "", "[coven"):
        topics.write_text(edited)
        assert "coven" not in memory.brief().prompt
        assert memory.recall("coven").hits
        if edited != "[coven":
            memory.export("html", tmp_path / "page.html")
            assert "coven" not in (tmp_path / "page.html").read_text()


def test_a_topic_that_is_made_sensitive_hides_its_loops_at_once(memory, consolidate):
    memory.add_topic("coven", words=["coven"])
    memory.remember("I plan to join the coven by January 15.", time="2029-12-30")
    consolidate(memory)
    assert "coven" in memory.brief().prompt and memory.loops()

    memory.add_topic("coven", sensitive=True)

    assert "coven" not in memory.brief().prompt
