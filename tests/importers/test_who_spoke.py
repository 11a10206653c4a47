"""Nobody else's words become the owner's: in unknown layouts, and in the exports of chat apps and agents."""

import json
import zipfile

import pytest

from memory_pipeline import BadInput


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return folder


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def authors(memory):
    return {message.text: message.author for message in memory.evidence()}


@pytest.fixture
def imported(memory, tmp_path):
    def imported(files, **flags):
        report = memory.ingest(lay_out(tmp_path / "export", files), **flags)
        again = memory.ingest(tmp_path / "export", **flags)
        assert (report.rejected, again.added, again.withdrawn) == (0, 0, 0)
        return authors(memory)

    return imported


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"user": "Kim"}, {"user": "Noor"}, ["Kim", "Noor"]),
        ({"user_id": 7}, {"user_id": 8}, ["7", "8"]),
        ({"author": {"name": "Kim"}}, {"author": {"name": "Max", "is_bot": True}}, ["Kim", "assistant"]),
        ({}, {"kind": "assistant"}, ["user", "assistant"]),
        ({"col3": "human"}, {"col3": "Bot"}, ["user", "assistant"]),
        ({"is_from_me": 1}, {"is_from_me": 0}, ["user", "contact"]),
        ({"is_user": True, "name": "Kim"}, {"is_user": False, "name": "Aria"}, ["Kim", "Aria"]),
        ({"person": "Ana", "role": "user", "user_id": 7}, {"person": "Bo", "role": "user", "user_id": 8}, ["user"] * 2),
        ({"user": "kim"}, {"user": "kim"}, ["user", "user"]),
        ({"user_id": 7, "space": "default"}, {"topic": "ai", "kind": "tool", "source": "phone"}, ["user", "user"]),
    ],
)
def test_a_key_outside_the_contract_counts_only_if_it_plainly_says_who_spoke(memory, first, second, expected):
    memory.ingest(iter([{"text": "A", **first}, {"text": "B", **second}]))

    assert list(authors(memory).values()) == expected


def test_an_unknown_value_in_a_column_of_roles_is_nobodys(imported):
    table = "kind,text\nuser,A\nassistant,B\nnotice,C\n"

    assert imported({"a.csv": table}) == {"A": "user", "B": "assistant", "C": "external"}


def test_unused_fields_are_named_and_a_flag_maps_them(memory, cli, tmp_path):
    path = lay_out(tmp_path, {"a.csv": "qui,text,mood\nKim,A,good\nNoor,B,bad\n"}) / "a.csv"
    assert "Fields that were not used: qui, mood." in cli("ingest", path).output

    report = json.loads(cli("ingest", path, "--field", "speaker=qui", "--json").stdout)

    assert (report["added"], report["withdrawn"]) == (2, 2)
    assert {message.speaker for message in memory.evidence()} == {None, "Kim", "Noor"}
    assert "which --field names" in cli("ingest", path, "--field", "speaker=typo").output
    assert "can't be mapped" in cli("ingest", path, "--field", "colour=qui").output


@pytest.mark.parametrize("time", [2026, "2026", 202603])
def test_a_year_alone_is_rejected_and_not_1970(memory, time):
    assert memory.ingest([{"text": "A", "time": time}]).rejected == 1


@pytest.mark.parametrize(
    "text",
    [
        "Kim: I live in Kiel.\nJonas: I live in Ulm.\nKim: Nice.\n",
        "**Me**: Hello\n\n**Jonas**: I live in Ulm.\n",
        "Kim, [01.03.2026 09:00]\nHello\n\nJonas, [01.03.2026 09:01]\nI live in Ulm.\n",
        "2026-03-01 09:00:00 小王(10001)\n我住在杭州\n\n2026-03-01 09:01:00 小李(10002)\n好的\n",
        "[09:00] <kim> I live in Kiel\n[09:01] <jonas> I live in Ulm\n[09:02] <kim> nice\n",
    ],
)
def test_a_chat_in_no_known_layout_is_refused_unless_it_is_called_a_note(memory, tmp_path, text):
    path = lay_out(tmp_path, {"a.txt": text}) / "a.txt"

    with pytest.raises(BadInput, match="--format text"):
        memory.ingest(path)
    assert memory.ingest(path, format="text").added


@pytest.mark.parametrize(
    "text",
    [
        "Mood: I feel fine.\nSleep: I slept badly.\nMood: I am better.\n",
        "Allergies: I can't eat nuts.\nAddress: I live in Kiel.\n",
        "09:00 Gym: I ran 5 km.\n12:00 Lunch: I had soup.\n18:00 Gym: I swam.\n",
        "早上：我跑了步。\n晚上：我看了书。\n早上：我游了泳。\n",
    ],
)
def test_a_note_with_captions_is_no_chat(imported, text):
    assert set(imported({"a.txt": text}).values()) == {"user"}


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("messages.html", "<html><title>Exported Data</title>", "as JSON"),
        ("message_1.html", "<html></html>", "as JSON"),
        ("manifest.json", {"data_files": [{"export_url": "link"}]}, "Download each zip"),
    ],
)
def test_a_known_layout_that_is_not_read_says_what_to_do(memory, tmp_path, name, content, advice):
    with pytest.raises(BadInput, match=advice):
        memory.ingest(lay_out(tmp_path / "export", {name: content}))


def test_slack_in_a_zip(memory, tmp_path):
    messages = [
        {"user": "U1", "text": "Fish &amp; chips, <@U2>? <https://a.example|menu>"},
        {"user": "U2", "subtype": "channel_join", "text": "joined"},
        {"user": "U3", "text": "I am a bot."},
        {"user": "U9", "text": "I am a guest."},
    ]
    users = [{"id": "U1", "real_name": "Ines"}, {"id": "U2", "name": "kim"}, {"id": "U3", "name": "ci", "is_bot": True}]
    with zipfile.ZipFile(tmp_path / "slack.zip", "w") as archive:
        archive.writestr("users.json", json.dumps(users))
        archive.writestr("channels.json", json.dumps([{"id": "C1", "topic": {"text": "x"}}]))
        day = [message | {"type": "message", "ts": f"177244200{n}.000100"} for n, message in enumerate(messages)]
        archive.writestr("general/2026-03-02.json", json.dumps(day))

    assert memory.ingest(tmp_path / "slack.zip").rejected == 0
    assert authors(memory) == {
        "Fish & chips, @kim? menu (https://a.example)": "Ines",
        "I am a bot.": "ci",
        "I am a guest.": "U9",
    }
    assert [message.role for message in memory.evidence()] == ["user", "assistant", "user"]


def test_discords_package_is_all_the_owners(memory, imported):
    files = {
        "README.txt": "Hello! Here is your data.",
        "Messages/index.json": {"1": "general"},
        "Messages/c1/messages.json": [
            {"ID": 1, "Timestamp": "2026-03-02 09:00:00", "Contents": "A", "Attachments": ""}
        ],
        "Messages/c2/messages.csv": "ID,Timestamp,Contents,Attachments\n2,2026-03-02 09:00:00+00:00,B,\n",
    }

    assert imported(files, timezone="Asia/Tokyo") == {"A": "user", "B": "user"}
    assert {message.observed_at.hour for message in memory.evidence()} == {9}


def test_discord_chat_exporter(imported):
    messages = [
        {"id": "1", "type": "Reply", "content": "A", "author": {"name": "ines", "nickname": "Ines"}},
        {"id": "2", "type": "GuildMemberJoin", "content": "Joined the server.", "author": {"name": "kim"}},
        {"id": "3", "content": "", "author": {"name": "kim"}, "forwardedMessage": {"content": "B"}},
    ]

    assert imported({"a.json": {"guild": {}, "channel": {"id": "2"}, "messages": messages}}) == {
        "A": "Ines",
        "B": "external",
    }


def test_messenger_mends_its_letters_and_knows_its_owner(imported):
    said = [("Zoë", "Zoë sent an attachment."), ("Kim", "我搬家了"), ("Zoë", "Café?")]
    messages = [{"sender_name": name, "timestamp_ms": 1772442000000, "content": text} for name, text in said]
    thread = {"participants": [{"name": "Zoë"}, {"name": "Kim"}], "messages": messages, "title": "Zoë"}
    as_meta_writes = json.loads(json.dumps(thread, ensure_ascii=False).encode().decode("latin-1"))

    assert imported({"message_1.json": as_meta_writes}) == {"Café?": "Zoë", "我搬家了": "user"}


def test_telegrams_rich_message(imported):
    line = {"type": "concat", "text": [{"type": "plain", "text": "I "}, {"type": "bold", "text": {"text": "row"}}]}
    blocks = [{"type": "paragraph", "text": line}, {"type": "list", "items": [{"text": {"text": "daily"}}]}]
    message = {"id": 1, "date_unixtime": "1772442000", "from": "Kim", "rich_message": {"blocks": blocks}}

    assert imported({"result.json": {"id": 5, "messages": [message]}}) == {"I row\ndaily": "Kim"}


def test_gemini_cli_with_amended_and_rewound_lines(memory, imported):
    result = [{"functionResponse": {"response": {"output": "main.go"}}}]
    session = lines(
        {"sessionId": "s", "projectHash": "p"},
        {
            "id": "1",
            "type": "user",
            "content": [{"text": "A"}, {"text": "--- Content from referenced files ---\nI am"}],
        },
        {"id": "2", "type": "gemini", "content": "Half"},
        {"id": "2", "type": "gemini", "content": "B", "toolCalls": [{"id": "c", "name": "ls", "result": result}]},
        {"id": "3", "type": "info", "content": "Cancelled."},
        {"id": "4", "type": "user", "content": "Undo me."},
        {"$rewindTo": "4"},
    )
    history = [{"sessionId": "s", "type": "user", "message": "A"}]
    files = {"shop/chats/session.jsonl": session, "shop/.project_root": "/x/shop", "shop/logs.json": history}

    assert imported(files) == {"A": "user", "B": "assistant", "main.go": "tool"}
    assert {message.project for message in memory.evidence()} == {"shop"}


def test_cursor_as_json_lines_and_as_text(memory, imported):
    prompt = (
        "<attached_files>I am a file.</attached_files><timestamp>Saturday, May 23, 2026, 10:15 AM (UTC+2)</timestamp>"
    )
    turns = [("user", f"{prompt}\n<user_query>\nA\n</user_query>"), ("assistant", "B")]
    session = lines(*({"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in turns))
    files = {
        "projects/x-shop/agent-transcripts/1/1.jsonl": session,
        "projects/x-shop/agent-transcripts/1/subagents/2.jsonl": session.replace("A", "Z"),
        "projects/x-shop/agent-transcripts/3.txt": "user:\n<user_query>\nC\n</user_query>\n\nassistant:\nD\n",
    }

    assert imported(files) == {"A": "user", "B": "assistant", "C": "user", "D": "assistant"}
    first = next(iter(memory.evidence()))
    assert (first.said_at.isoformat(), first.project) == ("2026-05-23T10:15:00+02:00", "shop")


def test_claudes_manifest_stands_for_the_zips_beside_it(memory, tmp_path):
    parts = {
        "conversations": {"conversations.json": [{"uuid": "c", "chat_messages": [{"sender": "human", "text": "A"}]}]},
        "memories": {"memories/1.json": {"memory_files": [{"path": "/profile.md", "content": "B"}]}},
        "frames": {"artifacts/1/artifact.json": {"id": "1"}, "artifacts/1/page.md": "C"},
        "projects": {"projects/1.json": {"docs": [{"content": "D"}]}},
    }
    folder = lay_out(tmp_path / "export", {"manifest.json": {"data_files": [{"export_url": "link"}]}})
    for part, files in parts.items():
        with zipfile.ZipFile(folder / f"{part}-000.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content if isinstance(content, str) else json.dumps(content))

    assert memory.ingest(folder / "manifest.json").rejected == 0
    assert authors(memory) == {"A": "user", "B": "assistant", "C": "assistant"}
    assert (memory.ingest(folder).added, memory.ingest(folder).rejected) == (0, 0)
