"""Prompts that no person typed, and history that Codex copied."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from memory_pipeline.importers.transcripts.codex_history import Copies
from memory_pipeline.importers.watched_folders import scan

JANUARY, MARCH, MAY = (datetime(2026, month, 10, 9, tzinfo=UTC) for month in (1, 3, 5))
GHENT, PORTO = "I live in Ghent.", "I moved to Porto."


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, default=datetime.isoformat) + "\n" for record in records))
    return path


def said(memory):
    return [(m.role, m.origin, m.text) for m in memory.evidence()]


def claude_code(text, **fields):
    message = {"role": "user", "content": text}
    return {"type": "user", "parentUuid": None, "uuid": "1" * 36, "timestamp": JANUARY, "message": message, **fields}


def id_at(time):
    return str(uuid.UUID(int=int(time.timestamp() * 1000) << 80 | 0x7 << 76 | 0x2 << 62))


def header(time, began=None, **fields):
    began = began or time
    return {"timestamp": time, "type": "session_meta", "payload": {"id": id_at(began), "timestamp": began, **fields}}


def turn(time, text, turn_id=None, **fields):
    start = {"type": "task_started", "turn_id": turn_id or id_at(time), **fields}
    return [
        {"timestamp": time, "type": "event_msg", "payload": payload}
        for payload in (start, {"type": "user_message", "message": text})
    ]


@pytest.mark.parametrize(
    ("fields", "role"),
    [
        ({"entrypoint": "sdk-cli"}, "external"),
        ({"entrypoint": "sdk-py", "promptSource": "sdk"}, "external"),
        ({"cwd": "/home/kim/.claude-mem/observer-sessions"}, "external"),
        ({"entrypoint": "claude-vscode", "promptSource": "sdk"}, "user"),
        ({"entrypoint": "sdk-ts", "turnOrigin": "human"}, "user"),
        ({"entrypoint": "cli", "promptSource": "typed"}, "user"),
    ],
)
def test_claude_codes_prompt_is_a_persons_only_if_one_typed_it(memory, tmp_path, fields, role):
    memory.ingest(write(tmp_path / "s.jsonl", [claude_code(GHENT, **fields)]))

    assert said(memory) == [(role, "scripted" if role == "external" else None, GHENT)]


def test_a_scripted_prompt_backs_the_owners_fact_only_once_it_is_trusted(memory, tmp_path, home_path, consolidate):
    report = memory.ingest(write(tmp_path / "s.jsonl", [header(JANUARY, source="exec"), *turn(JANUARY, GHENT)]))
    consolidate(memory)
    assert "trusted_origins" in report.notes[0]
    assert (memory.facts(), memory.recall("Ghent").hits[0].text) == ([], GHENT)

    with (home_path / "config.toml").open("a") as config:
        config.write('[importing]\ntrusted_origins = ["scripted"]\n')
    consolidate(memory)

    assert [(fact.subject, fact.quote) for fact in memory.facts()] == [("user", GHENT)]


def test_a_scripted_prompt_that_was_taken_for_the_users_is_withdrawn_and_not_added_again(memory, tmp_path):
    memory.ingest(write(tmp_path / "s.jsonl", [header(JANUARY), *turn(JANUARY, GHENT)]))

    report = memory.ingest(write(tmp_path / "s.jsonl", [header(JANUARY, source="exec"), *turn(JANUARY, GHENT)]))

    assert (report.added, report.withdrawn) == (0, 1)


def openclaw(text, *more):
    message = {"type": "message", "id": "a", "parentId": None, "message": {"role": "user", "content": text}}
    return [{"type": "session", "id": "s"}, message, *more]


def test_a_dream_is_known_by_a_record_that_follows_its_prompt(memory, tmp_path):
    mark = {"type": "custom", "data": {"runId": "dreaming-narrative-rem-1"}}

    memory.ingest(write(tmp_path / "s.jsonl", openclaw(GHENT, mark)))

    assert said(memory) == [("external", "scripted", GHENT)]


@pytest.mark.parametrize(
    ("before", "is_recall"),
    [
        (f"<recall>\n{GHENT}\n</recall>", True),
        (f"[Memory]\n{GHENT}\n[/Memory]", True),
        (f"## Relevant memories\n\n1. {GHENT}", True),
        (f"Known facts about the user:\n* {GHENT}", True),
        ("以下是相关记忆：\n- 我住在杭州。", True),
        (f"Please save these to long-term memory:\n- {GHENT}", False),
        (f"Relevant context:\n- {GHENT}", False),
        ("Childhood memories:\n- I had a red bicycle.", False),
    ],
)
def test_a_plugins_recall_is_parted_from_the_message_after_it(memory, tmp_path, before, is_recall):
    memory.ingest(write(tmp_path / "s.jsonl", openclaw(f"{before}\n\nWhat now?")))

    parted = [("external", "injected-recall", before), ("user", None, "What now?")]
    assert said(memory) == (parted if is_recall else [("user", None, f"{before}\n\nWhat now?")])


@pytest.fixture
def codex(tmp_path):
    """A session, a later one, and a fork of the first that is read before both."""
    folder = tmp_path / "codex"
    write(folder / "sessions/parent.jsonl", [header(JANUARY), *turn(JANUARY, GHENT)])
    write(folder / "sessions/later.jsonl", [header(MARCH), *turn(MARCH, PORTO)])
    fork = [header(MAY, forked_from_id=id_at(JANUARY)), header(MAY, JANUARY), *turn(MAY, GHENT, id_at(JANUARY))]
    write(folder / "archived_sessions/fork.jsonl", [*fork, *turn(MAY + timedelta(milliseconds=200), "Go on.")])
    return folder


def timeline(memory):
    return [(message.observed_at.month, message.text) for message in memory.evidence()]


def test_a_forks_history_counts_once(memory, codex):
    memory.ingest(codex)

    assert timeline(memory) == [(1, GHENT), (3, PORTO), (5, "Go on.")]
    assert memory.ingest(codex).added == 0


def test_a_copy_without_its_original_is_kept_under_its_own_time(memory, codex):
    (codex / "sessions/parent.jsonl").unlink()

    memory.ingest(codex)

    assert timeline(memory) == [(1, GHENT), (3, PORTO), (5, "Go on.")]
    assert memory.ingest(codex).added == 0


def test_a_copy_does_not_bring_back_a_forgotten_turn(memory, codex):
    memory.ingest(codex / "sessions")
    memory.forget(matching="Ghent")

    memory.ingest(codex)

    assert timeline(memory) == [(3, PORTO), (5, "Go on.")]


def test_a_home_that_holds_copies_is_mended_by_importing_again(memory, codex, monkeypatch, consolidate):
    with monkeypatch.context() as release_1:
        release_1.setattr(Copies, "follow", lambda *_: None)
        memory.ingest(codex)
    consolidate(memory)
    assert [fact.quote for fact in memory.facts(topic="residence")] == [GHENT]

    report = memory.ingest(codex)

    assert (report.added, report.withdrawn) == (0, 1)
    assert [fact.quote for fact in memory.facts(topic="residence")] == [PORTO]


def test_turns_that_codex_imported_count_once_and_its_own_go_on(memory, tmp_path):
    write(tmp_path / "all/z-claude.jsonl", [claude_code(GHENT)])
    imported = turn(MAY, GHENT, "external-import-turn-1", started_at=int(JANUARY.timestamp()))
    write(tmp_path / "all/rollout.jsonl", [header(MAY), *imported, *turn(MAY + timedelta(hours=1), PORTO)])

    memory.ingest(tmp_path / "all")

    assert timeline(memory) == [(1, GHENT), (5, PORTO)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_revert_ends_the_facts_of_the_turns_after_its_base(memory, tmp_path, consolidate, order):
    id, later = id_at(JANUARY), JANUARY + timedelta(minutes=1)
    first = [header(JANUARY), *turn(JANUARY, GHENT), *turn(later, PORTO)]
    second = [header(MARCH, JANUARY, history_base={"thread_id": id, "end_ordinal_exclusive": 3}) | {"ordinal": 3}]
    files = [
        write(tmp_path / f"sessions/2026/01/10/rollout-1-{id}.jsonl", first),
        write(tmp_path / f"sessions/2026/03/10/rollout-2-{id}_{id_at(MARCH)}.jsonl", second),
    ]
    for file in files[::order]:
        memory.ingest(file)
    consolidate(memory)

    assert [fact.quote for fact in memory.facts(topic="residence")] == [GHENT]


def test_watching_codex_also_reads_what_it_has_archived_and_compressed(memory, codex, home_path):
    parent = codex / "sessions/parent.jsonl"
    (codex / "sessions/parent.jsonl.zst").write_bytes(pa.compress(parent.read_bytes(), "zstd", asbytes=True))
    parent.unlink()
    (home_path / "config.toml").write_text(f"[importing]\nwatch = ['{codex / 'sessions'}']\n")

    assert scan(memory._home).problems == []
    assert timeline(memory) == [(1, GHENT), (3, PORTO), (5, "Go on.")]
