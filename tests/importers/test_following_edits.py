"""Words that leave their source take their facts with them, as known from then. The evidence stays."""

import json
import os
from datetime import timedelta

import pytest

LYON, NURSE, CELLO = "I live in Lyon.", "I work as a nurse.", "I play the cello."


@pytest.fixture
def save(memory, tmp_path, clock):
    """Writes the files a day later, and imports their folder."""

    def save(**notes):
        clock.now += timedelta(days=1)
        folder = tmp_path / "notes"
        folder.mkdir(exist_ok=True)
        for name, text in notes.items():
            (folder / f"{name}.md").unlink() if text is None else (folder / f"{name}.md").write_text(text)
        return memory.ingest(folder)

    return save


def quotes(memory, **scope):
    return sorted({fact.quote for fact in memory.facts(**scope)})


def test_a_line_that_leaves_a_note_ends_its_fact_and_one_that_returns_revives_it(memory, save, clock, consolidate):
    save(me=f"{LYON} {NURSE}\n")
    consolidate(memory)
    before, (job,) = clock.now, [fact for fact in memory.facts() if fact.quote == NURSE]
    memory.confirm(job.id)

    report = save(me=f"{NURSE}\n")

    assert (report.withdrawn, quotes(memory)) == (1, [NURSE])
    assert quotes(memory, known_at=before) == [LYON, NURSE]
    consolidate(memory)
    assert [(fact.id, fact.verified) for fact in memory.facts()] == [(job.id, True)]
    ended = next(fact for fact in memory.facts(history=True) if fact.quote == LYON)
    assert (ended.status, ended.retraction_reason) == ("retracted", "It was taken out of its note.")
    assert len(list(memory.evidence())) == 2
    assert save().withdrawn == 0

    save(me="")
    assert quotes(memory) == []
    save(me=f"{LYON} {NURSE}\n")
    assert quotes(memory) == [LYON, NURSE]


def test_a_returning_line_does_not_undo_a_persons_retraction(memory, save, consolidate):
    save(me=f"{LYON}\n")
    consolidate(memory)
    memory.retract(memory.facts()[0].id, "wrong")

    save(me="Nothing.\n")
    save(me=f"{LYON}\n")

    assert quotes(memory) == []


def test_a_paragraph_holds_while_any_note_has_it(memory, save, consolidate):
    save(a=f"{LYON}\n\n{NURSE}\n", b=f"{LYON}\n", c=f"{CELLO}\n")
    consolidate(memory)

    assert save(a="Moved.\n", b=f"{LYON}\n\n{NURSE}\n", c=None, renamed=f"{CELLO}\n").withdrawn == 0
    assert quotes(memory) == [LYON, CELLO, NURSE]
    assert save(b=f"{NURSE}\n", renamed="Gone.\n").withdrawn == 2
    assert quotes(memory) == [NURSE]


def test_a_note_from_before_notes_were_followed_is_followed(memory, save):
    save(me=f"{LYON}\n")
    with memory._home.log.transaction() as connection:
        connection.execute("DELETE FROM note_paragraphs")

    assert save(me=f"{NURSE}\n").withdrawn == 1


def test_a_dry_run_and_a_damaged_note_end_nothing(memory, save, tmp_path):
    save(me=f"{LYON}\n")
    note = tmp_path / "notes" / "me.md"
    note.write_text(f"{NURSE}\n")
    assert memory.ingest(note, dry_run=True).withdrawn == 1
    note.write_bytes("Café crème brûlée.\n\n".encode() + b"I live in \xff Lyon.\n")

    assert memory.ingest(note).withdrawn == 0
    assert memory._home.log.rulings("default") == []


def test_forgetting_a_paragraph_forgets_which_note_held_it(memory, save, home_path):
    save(zanzibar=f"{LYON}\n")

    memory.forget(everything=True)

    assert not any(b"zanzibar" in path.read_bytes() for path in home_path.glob("log.sqlite*"))


def test_a_watched_note_is_followed(memory, home_path):
    from memory_pipeline.importers.watched_folders import scan

    (home_path / "inbox").mkdir(exist_ok=True)
    for stamp, text in enumerate((LYON, NURSE), 1):
        (home_path / "inbox" / "me.md").write_text(f"{text}\n")
        os.utime(home_path / "inbox" / "me.md", (stamp, stamp))
        scan(memory._home)

    assert [ruling.action for ruling in memory._home.log.rulings("default")] == ["withdraw"]


def test_an_edited_message_ends_its_old_fact_even_if_the_old_export_comes_again(memory, tmp_path, consolidate):
    for name, text in (("old", LYON), ("new", CELLO), ("old", LYON)):
        message = {"id": 1, "type": "message", "date_unixtime": "1772355600", "from": "Kim", "text": text}
        (tmp_path / f"{name}.json").write_text(json.dumps({"id": 5, "messages": [message]}))
        memory.ingest(tmp_path / f"{name}.json", owner="Kim")
    consolidate(memory)

    assert quotes(memory) == [CELLO]


def test_facts_follow_the_branch_that_a_conversation_is_on(memory, tmp_path, clock, consolidate):
    def export(leaf, **turns):
        mapping = {"root": {"parent": None}}
        for id, text in turns.items():
            message = {"author": {"role": "user"}, "create_time": 1772355600, "content": {"parts": [text]}}
            mapping[id] = {"parent": "root", "message": message}
        (tmp_path / "a.json").write_text(json.dumps([{"id": "c", "mapping": mapping, "current_node": leaf}]))
        clock.now += timedelta(days=1)
        memory.ingest(tmp_path / "a.json")

    export("a", a=LYON)
    export("b", a=LYON, b=CELLO)
    export("a", a=LYON)  # the older export again
    consolidate(memory)
    assert quotes(memory) == [CELLO]

    export("a", a=LYON, b=CELLO)
    assert quotes(memory) == [LYON]
