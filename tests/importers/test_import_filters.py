"""What never reaches the log: credentials, and our own output."""

import json
from itertools import cycle

import pytest

from memory_pipeline.importers.filters.credentials import mask_credentials

RANDOM = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
BLOCK = '<memory-pipeline space="default">\nKim lives in Oslo.\n\nKim is vegan.\n</memory-pipeline>'


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("My key is {}.", f"sk-proj-{RANDOM}"),
        ("密钥{}请保存", f"sk-ant-api03-{RANDOM}"),
        ("git push with {}", f"ghp_{RANDOM}"),
        ("({})", f"github_pat_{RANDOM}"),
        ("id {} in us-east-1", "AKIA" + "Q7" * 8),
        ("aws_secret_access_key = {}", f"{RANDOM}/+ab"),
        ("{}", f"xoxb-1234-{RANDOM}"),
        ("?key={}&q=1", f"AIza{RANDOM}"),
        ("cookie {} end", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("bot {}", f"123456789:AA{RANDOM}"),
        ("Authorization: Bearer {}", RANDOM),
        ("postgres://kim:{}@db.example.com:5432/shop", "p@ss:word"),
        ("redis://:{}@localhost", "letmein"),
        ('{{"api_key": "{}"}}', RANDOM),
        ("DB_PASSWORD={}", "hunter2!x"),
        ("my password is {}.", "Tr0ub4dor"),
        ("密码是{}，别告诉别人", "abc12345"),
        ("Here:\n{}\nThanks", f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\nab==\n-----END RSA PRIVATE KEY-----"),
        ("{}\nThe rest was cut.", f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"),
    ],
)
def test_a_credential_is_masked_and_its_sentence_stays(around, secret):
    masked = around.format("[credential]")

    assert mask_credentials(around.format(secret)) == (masked, 1)
    assert mask_credentials(masked) == (masked, 0)


@pytest.mark.parametrize(
    "text",
    [
        "Our task-management-and-planning-tool-2026 uses sk-learn-style-estimators-throughout.",
        "Commit 3f786850e387550fdab836ed7e6dc881de23001b fixed it.",
        "See https://example.com:8080/a@b and write to kim@example.com.",
        "postgres://kim:${PASSWORD}@localhost/shop",
        "token = tokenizer2.encode(text)",
        "max_token: 128000, and the password is required.",
        "The bearer of-this-long-hyphenated-letter is my friend.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_credentials(text) == (text, 0)


def test_a_key_never_reaches_the_home_unless_masking_is_off(memory, home_path):
    key = f"sk-{RANDOM}"
    report = memory.ingest([{"text": f"Use {key} or {key}"}])
    memory.remember(f"The key: {key}")

    assert report.masked == 2
    assert not any(key.encode() in path.read_bytes() for path in home_path.glob("log.sqlite*"))

    (home_path / "config.toml").write_text("[importing]\nmask_credentials = false\n")
    id = memory.remember(key)
    assert {message.id: message.text for message in memory.evidence()}[id] == key


@pytest.mark.parametrize(
    ("pasted", "kept"),
    [
        (f"Before.\n{BLOCK}\nAfter.", ["Before.\nAfter."]),
        (f"You said {BLOCK} and {BLOCK}", ["You said\nand"]),
        (BLOCK, []),
        (f"Before.\n{BLOCK[:50]}", ["Before."]),
        (f"{BLOCK[20:]}\nAfter.", ["After."]),
        ("Why the <memory-pipeline> tag? I like Oslo.", ["Why the <memory-pipeline> tag? I like Oslo."]),
    ],
)
def test_our_own_block_is_dropped_and_the_words_around_it_stay(memory, pasted, kept):
    memory.ingest([{"text": pasted}])

    assert [message.text for message in memory.evidence()] == kept


@pytest.mark.parametrize("name", ["note.md", "note.txt"])
def test_our_own_block_is_dropped_from_a_note_although_it_spans_paragraphs(memory, tmp_path, name):
    (tmp_path / name).write_text(f"Before.\n\n{BLOCK}\n\nAfter.\n")

    memory.ingest(tmp_path / name)

    assert sorted(message.text for message in memory.evidence()) == ["After.", "Before."]


def claude_code(question, calls, answer):
    uses = [{"type": "tool_use", "id": name, "name": name, "input": input} for name, input, _ in calls]
    results = [{"type": "tool_result", "tool_use_id": name, "content": result} for name, _, result in calls]
    turns = [("user", question), ("assistant", uses), ("user", results), ("assistant", answer)]
    return [{"type": role, "parentUuid": None, "message": {"role": role, "content": said}} for role, said in turns]


def codex(question, calls, answer):
    items = [{"type": "message", "role": "user", "content": question}]
    for name, input, result in calls:
        items.append({"type": "function_call", "call_id": name, "name": name, "arguments": json.dumps(input)})
        items.append({"type": "function_call_output", "call_id": name, "output": result})
    items.append({"type": "message", "role": "assistant", "content": answer})
    return [{"type": "response_item", "payload": item} for item in items]


def openclaw(question, calls, answer):
    uses = [{"type": "toolCall", "id": name, "name": name, "arguments": input} for name, input, _ in calls]
    results = [{"role": "toolResult", "toolCallId": name, "content": result} for name, _, result in calls]
    turns = [{"role": "user", "content": question}, {"role": "assistant", "content": uses}, *results]
    turns.append({"role": "assistant", "content": answer})
    return [{"type": "message", "parentId": None, "message": turn} for turn in turns]


def test_ten_rounds_of_recall_and_import_add_no_fact_and_no_occasion(memory, home_path, tmp_path, consolidate):
    (home_path / "config.toml").write_text('[embedding]\nmodel = "none"\n[importing]\ntrusted_origins = ["*"]\n')
    memory.remember("I live in Oslo.", time="2026-03-01")
    consolidate(memory)
    before = [(fact.quote, fact.evidence_ids, fact.wording) for fact in memory.facts()]

    for day, transcript in zip(range(10, 20), cycle([claude_code, codex, openclaw])):
        recalled, brief = memory.recall("Where do I live? Oslo?").prompt, memory.brief().prompt
        assert "I live in Oslo." in recalled
        assert "Oslo" in brief
        calls = [
            ("mcp__memory-pipeline__recall", {}, "I live in Oslo."),
            ("Bash", {"command": "memory-pipeline facts --json"}, "I live in Oslo."),
            ("mcp__renamed__recall", {}, recalled),
            ("Read", {"path": "AGENTS.md"}, brief),
        ]
        records = transcript(f"{brief}\n{recalled}\nWhere do I live?", calls, "You said: I live in Oslo.")
        lines = (json.dumps(record | {"timestamp": f"2026-03-{day}T09:00:00Z"}) for record in records)
        (tmp_path / "session.jsonl").write_text("\n".join(lines))
        report = memory.ingest(tmp_path / "session.jsonl")
        assert report.roles == {"user": 1, "assistant": 1}
        assert report.skipped_because["memory-pipeline's own output"] == len(calls)
        if day % 5 == 4:
            consolidate(memory)

    assert len(before) == 1
    assert [(fact.quote, fact.evidence_ids, fact.wording) for fact in memory.facts()] == before
