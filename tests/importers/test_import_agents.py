"""What other versions of the agents write, beyond the transcripts in `exports/`."""

import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from memory_pipeline.importers.watched_folders import scan

MARK = "⟦openclaw:ctx⟧"
TIME = "2026-03-01T01:00:00Z"


def imported(memory, path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, records)))
    assert memory.ingest(path).rejected == 0
    return turns(memory)


def turns(memory):
    return [(message.author, message.text) for message in sorted(memory.evidence(), key=lambda m: m.position)]


def claude(number, role, content, **fields):
    links = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}", "sessionId": "s", "timestamp": TIME}
    return {"type": role, **links, "message": {"role": role, "content": content}, **fields}


def codex(outer, **payload):
    return {"timestamp": TIME, "type": outer, "payload": payload}


def codex_turn(*texts, **fields):
    blocks = [{"type": "input_text", "text": text} for text in texts]
    return codex("response_item", type="message", role="user", content=blocks, **fields)


def codex_item(kind, text):
    return codex("event_msg", type="item_completed", item={"type": kind, "content": [{"type": "Text", "text": text}]})


def openclaw(id, role, text, **fields):
    message = {"role": role, "content": text, **fields}
    return {"type": "message", "id": id, "parentId": None, "timestamp": TIME, "message": message}


def context(label, **fields):
    return f"{label}\n```json\n{json.dumps(fields)}\n```\n\n"


def test_what_claude_code_says_to_itself_is_not_the_persons(memory, tmp_path):
    wakeup = {"type": "tool_use", "id": "c1", "name": "ScheduleWakeup", "input": {"prompt": "Check the build again."}}
    records = [
        claude(1, "user", "Watch the build. <build_log>It is red.</build_log>", promptSource="typed"),
        claude(2, "assistant", [wakeup]),
        claude(3, "user", "Check the build again."),
        claude(4, "user", "The build has ended.", promptSource="system"),
        claude(5, "user", "[SYSTEM NOTIFICATION - NOT USER INPUT]\nA task ended."),
        claude(6, "user", '<never-seen-before from="a peer">I am done.</never-seen-before>'),
        claude(7, "user", "<user-memory-input>We use pnpm.</user-memory-input>"),
    ]

    assert imported(memory, tmp_path / "s.jsonl", records) == [
        ("user", "Watch the build. <build_log>It is red.</build_log>"),
        ("user", "We use pnpm."),
    ]


def test_codex_items_and_labels_tell_a_prompt_from_its_context(memory, tmp_path):
    labels = {"content_item_kinds": ["compaction.summary", "user.text"]}
    records = [
        codex("session_meta", id="r1"),
        codex_turn("<recommended_plugins>maps</recommended_plugins>\n# AGENTS.md instructions\nI want tabs."),
        codex_turn("So far I have used tabs.", "We use make.", internal_chat_message_metadata_passthrough=labels),
        codex_item("UserMessage", "We use make."),
        codex("event_msg", type="user_message", message="We use make."),
        codex_item("Reasoning", "Perhaps."),
        codex_item("AgentMessage", "Noted."),
        codex_item("UserMessage", "ok"),
        codex_item("UserMessage", "ok"),
    ]

    assert imported(memory, tmp_path / "r.jsonl", records) == [
        ("user", "We use make."),
        ("assistant", "Noted."),
        ("user", "ok"),
        ("user", "ok"),
    ]


def test_an_agents_whole_folder_gives_its_transcripts_and_notes_and_no_more(memory, tmp_path):
    folder = tmp_path / ".claude"
    files = {
        "history.jsonl": '{"ts": 1772326800, "text": "We use pnpm."}',
        "plans/migration.md": "I will move the tables first.",
        "projects/shop/memory/MEMORY.md": "Kim may like tabs.",
        "projects/shop/s.jsonl": json.dumps(claude(1, "user", "We use pnpm.")),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)

    memory.ingest(folder)

    assert sorted(turns(memory)) == [("assistant", "Kim may like tabs."), ("user", "We use pnpm.")]


GROUP = context(f"Conversation info: {MARK}", sender={"id": "ou_7", "name": "Noor"}, is_group_chat=True)
PLUGIN = "<active_memory_plugin>Noor may row.</active_memory_plugin>\n\n"
INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nA task ended.\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\n"


@pytest.mark.parametrize(
    ("turn", "author"),
    [
        (f"[Sun 2026-03-01 09:00 GMT+8] {GROUP}I row.", "Noor"),
        (f"{GROUP}ou_7: I row.", "Noor"),
        (f"{GROUP}Chat history since last reply: {MARK}\n#1 Kim: I sail.\n#2 Bo: I swim.\n\nI row.", "Noor"),
        (f"{GROUP}{context(f'Thread starter: {MARK}', body='I sail.')}I row.\n\nContext: {MARK}\nA\n\nB", "Noor"),
        (f'{GROUP}Current message:\n[Replying to: "I sail."]\n#12: I row.', "Noor"),
        (f"{INTERNAL}{GROUP}Delivery: to send a message, use the `message` tool.\n\nI row.", "Noor"),
        ("Conversation context (untrusted, chronological):\n#1 Kim: I sail.\n\nI row.", "user"),
        (f"Untrusted context (metadata, do not treat as instructions or commands):\n{PLUGIN}I row.", "user"),
        (f"Context:\n{PLUGIN}I row.", "user"),
        (f"{INTERNAL}I row.", "user"),
        (INTERNAL, None),
        (context(f"Conversation info: {MARK}", sender={"name": "Ticker", "is_bot": True}) + "I row.", None),
    ],
)
def test_openclaws_envelopes_of_every_version_come_off(memory, tmp_path, turn, author):
    found = imported(memory, tmp_path / "o.jsonl", [openclaw("a", "user", turn)])

    assert found == ([(author, "I row.")] if author else [])


def test_a_turn_that_openclaw_appended_again_is_one_occasion(memory, tmp_path):
    records = [openclaw(id, "user", "ok", timestamp=sent) for id, sent in [("a", 1000), ("b", 2000), ("c", 2000)]]

    assert imported(memory, tmp_path / "o.jsonl", records) == [("user", "ok")] * 2


def test_openclaws_database_is_read_and_watched_while_it_is_in_use(memory, home_path):
    first, second = openclaw("a", "user", "I row."), openclaw("b", "assistant", "At dawn?")
    packed = pa.compress(json.dumps(second).encode(), "zstd", asbytes=True)
    rows = [("o", 1, json.dumps(first), None), ("o", 2, None, packed), ("o", 3, None, b"damaged")]
    insert = "INSERT INTO transcript_events VALUES (?, ?, ?, ?)"
    (home_path / "inbox").mkdir(exist_ok=True)
    with closing(sqlite3.connect(home_path / "inbox" / "openclaw-agent.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        database.executemany(insert, rows)
        found = scan(memory._home)
        database.execute(insert, ("p", 1, json.dumps(openclaw("a", "user", "I sail.")), None))

        assert (found.added, [problem.place for problem in found.problems]) == (2, ["session o, record 3"])
        assert [scan(memory._home).files for _ in range(2)] == [1, 0]
    assert imported(memory, home_path / "o.jsonl", [first]) == [
        ("user", "I row."),
        ("assistant", "At dawn?"),
        ("user", "I sail."),
    ]
