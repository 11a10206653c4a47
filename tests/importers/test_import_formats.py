"""Each format's reader, on a small export that holds the format's traps."""

import json
import shutil
import zipfile

import pytest
from paths import DATA

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.transcripts.projects import project_of

EXPORTS = DATA / "exports"


def stored(memory, *fields, **scope):
    messages = sorted(memory.evidence(**scope), key=lambda message: message.position)
    rows = [tuple(getattr(message, field) for field in fields) for message in messages]
    return [row[0] for row in rows] if len(fields) == 1 else rows


def said_at(memory, **scope):
    return [time.isoformat() for time in stored(memory, "said_at", **scope)]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_every_export_is_recognised_by_its_content_and_adds_nothing_twice(memory, tmp_path):
    renamed = tmp_path / "renamed"
    renamed.mkdir()
    for number, path in enumerate(p for p in sorted(EXPORTS.glob("*.*")) if p.suffix != ".md"):
        shutil.copy(path, renamed / f"{number}.dat")

    first, second = memory.ingest(EXPORTS), memory.ingest(renamed)

    assert first.rejected == 0
    assert set(first.formats) - set(second.formats) == {"markdown", "agent-notes"}
    assert (second.added, second.rejected) == (0, 0)


def test_chatgpt_keeps_the_live_branch_and_the_custom_instructions_once(memory):
    report = memory.ingest(EXPORTS / "chatgpt.json")

    assert stored(memory, "conversation", "role", "text") == [
        ("later", "user", "我下周去昆明。"),
        ("earlier", "user", "I have three hives."),
        ("earlier", "assistant", "Check them weekly."),
        ("earlier", "user", "Thanks."),
        ("custom-instructions", "user", "I keep bees."),
    ]
    assert said_at(memory)[-2:] == ["2026-03-01T09:00:14+00:00", "2026-03-01T09:00:00+00:00"]
    assert report.skipped_because["abandoned branch"] == 1


def test_a_later_export_counts_what_was_edited_or_rewound_and_keeps_it(memory, tmp_path):
    chats = json.loads((EXPORTS / "chatgpt.json").read_text("utf-8"))
    chats[0]["mapping"]["b1"]["message"]["content"]["parts"] = ["我下周去大理。"]
    chats[1]["current_node"] = "a1"
    memory.ingest(write(tmp_path / "earlier.json", json.dumps(chats)))

    report = memory.ingest(EXPORTS / "chatgpt.json")

    assert (report.added, report.edited, report.rewound) == (4, 1, 1)
    assert {"I have two hives.", "我下周去大理。", "我下周去昆明。"} <= set(stored(memory, "text"))


def test_a_zip_is_read_in_place_without_the_files_that_came_along(memory, tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(EXPORTS / "chatgpt.json", "conversations-000.json")
        archive.writestr("message_feedback.json", '[{"id": "f1", "content": "Too long"}]')
        archive.writestr("file-abc-lease.txt", "I, the landlord, agree.")
        archive.writestr("__MACOSX/._conversations-000.json", b"\x00\x05\x16\x07")

    report = memory.ingest(path)

    assert (report.added, report.rejected, report.formats) == (5, 0, {"chatgpt": 1})
    assert report.skipped_because["other file of an app's export"] == 2
    assert set(stored(memory, "file")) == {str(path / "conversations-000.json")}


def test_claude_ai_tells_speech_from_attachments_thinking_and_tools(memory):
    memory.ingest(EXPORTS / "claude-ai.json")

    assert stored(memory, "role", "origin", "text") == [
        ("user", None, "I bake on Sundays."),
        ("external", "attachment", "I, the miller, grind rye."),
        ("tool", "tool:web_search", "Rye absorbs more water."),
        ("assistant", None, "Soak it overnight."),
    ]


def test_claude_ais_memories_are_a_models_words(memory, tmp_path):
    memories = [{"conversations_memory": "Kim bakes.\n\nKim is thrifty.", "project_memories": {"p": "A bakery."}}]

    memory.ingest(write(tmp_path / "memories.json", json.dumps(memories)))

    assert stored(memory, "role", "origin") == [("assistant", "imported-memory")] * 3


def test_claude_code_keeps_only_typed_prose_as_the_persons(memory):
    report = memory.ingest(EXPORTS / "claude-code.jsonl")

    assert stored(memory, "role", "origin", "text") == [
        ("user", None, "We deploy on Tuesdays."),
        ("tool", "tool:Read", "I am the README."),
        ("assistant", "agent-note", "It seems to be a shop."),
        ("user", None, "顺便说一下，我们用 pnpm。"),
        ("assistant", None, "Understood."),
        ("user", None, "Use Postgres."),
        ("user", None, "Keep <b>bold</b> tags."),
    ]
    assert set(stored(memory, "project", "conversation")) == {("orchard", "s1")}
    assert report.skipped_because["abandoned branch"] == report.skipped_because["memory-pipeline's own output"] == 2


def test_codex_merges_a_turns_two_records_and_keeps_a_real_repeat(memory):
    memory.ingest(EXPORTS / "codex.jsonl")

    assert stored(memory, "role", "text") == [
        ("user", "We test with pytest."),
        ("tool", "main.py"),
        ("assistant", "Run them?"),
        ("user", "yes"),
        ("assistant", "Commit?"),
        ("user", "yes"),
        ("user", "Open a pull request."),
    ]
    assert set(stored(memory, "project")) == {"orchard"}


def test_an_early_codex_file_is_dated_by_its_header(memory, tmp_path):
    turn = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "We use make."}]}
    lines = [{"id": "r0", "timestamp": "2025-06-01T10:00:00Z"}, {"record_type": "state"}, turn]

    memory.ingest(write(tmp_path / "rollout.jsonl", "\n".join(map(json.dumps, lines))))

    assert stored(memory, "conversation", "text") == [("r0", "We use make.")]
    assert said_at(memory) == ["2025-06-01T10:00:00+00:00"]


def test_a_codex_sub_agents_prompt_is_not_a_persons(memory, tmp_path):
    rollout = (
        (EXPORTS / "codex.jsonl").read_text("utf-8").replace('"id": "r1"', '"id": "r1", "source": {"subagent": 1}')
    )

    assert memory.ingest(write(tmp_path / "rollout.jsonl", rollout)).added == 0


@pytest.mark.parametrize(
    ("folder", "project"),
    [
        ("/home/kim/orchard/packages/web", "orchard"),
        ("/home/kim/src/orchard", "orchard"),
        ("/Users/kim/.codex/worktrees/1a2b/orchard/api", "orchard"),
        ("/home/kim/orchard.worktrees/fix", "orchard"),
        ("C:\\Users\\kim\\orchard\\src", "orchard"),
        ("/home/kim/old-name", "orchard"),
        ("/srv/checkout/deep/inside", "orchard"),
        ("/home/kim", None),
    ],
)
def test_a_repository_is_one_project_wherever_in_it_one_works(folder, project):
    assert project_of(folder, {"old-name": "orchard", "/srv/checkout": "orchard"}) == project


def test_a_worktree_on_this_machine_belongs_to_its_repository(tmp_path):
    (tmp_path / "orchard" / ".git" / "worktrees" / "fix").mkdir(parents=True)
    write(tmp_path / "elsewhere" / ".git", f"gitdir: {tmp_path}/orchard/.git/worktrees/fix\n")

    assert project_of(str(tmp_path / "elsewhere" / "api"), {}) == "orchard"


def test_openclaw_unwraps_people_and_drops_the_gateways_turns(memory):
    memory.ingest(EXPORTS / "openclaw.jsonl")

    assert stored(memory, "role", "author", "text") == [
        ("user", "user", "I gave up coffee."),
        ("assistant", "assistant", "Tea, then."),
        ("tool", "tool", "Kim may like tea."),
        ("user", "user", "我周六有空"),
        ("user", "user", "This is my cat."),
        ("external", "external", "I won the election."),
    ]
    assert said_at(memory)[0] == "2026-03-01T09:02:00+08:00"


def test_in_an_openclaw_group_everyone_keeps_their_name(memory, tmp_path):
    group = (
        (EXPORTS / "openclaw.jsonl").read_text("utf-8").replace('{\\"sender', '{\\"is_group_chat\\": true, \\"sender')
    )

    memory.ingest(write(tmp_path / "o1.jsonl.deleted.2026-03-02", group))

    assert stored(memory, "author")[0] == "Kim"


def test_an_agents_workspace_holds_no_words_of_the_person(memory):
    memory.ingest(EXPORTS / "workspace")

    assert set(stored(memory, "role", "origin")) == {("assistant", "agent-note")}
    assert set(stored(memory, "text")) == {
        "- **Name:** Kim",
        "I ordered tea for Kim.",
        "user: I gave up coffee.",
        "assistant: Tea, then.",
    }


def test_whatsapp_on_android_keeps_both_oks_and_captions_and_asks_who_you_are(memory):
    report = memory.ingest(EXPORTS / "whatsapp-android.txt", timezone="Europe/Brussels", date_order="mdy")

    assert stored(memory, "author", "place", "text") == [
        ("Kim", "line 3", "I live in Ghent.\nBring: boots\n[09:00, 28/02/2026] Noor: a line that Kim pasted"),
        ("Noor", "line 6", "ok"),
        ("Noor", "line 7", "ok"),
        ("Noor", "line 9", "My new bike"),
        ("Noor", "line 12", "I live in Delft."),
    ]
    assert said_at(memory)[0] == "2026-03-01T09:01:00+01:00"
    assert any("Noor, Kim" in note and "--owner" in note for note in report.notes)


def test_naming_the_owner_later_applies_to_what_was_imported(memory):
    memory.ingest(EXPORTS / "whatsapp-android.txt")

    report = memory.ingest(EXPORTS / "whatsapp-android.txt", owner="kim", timezone="Asia/Tokyo")

    assert (report.added, report.notes) == (0, [])
    assert stored(memory, "author")[:2] == ["user", "Noor"]


def test_a_longer_whatsapp_export_adds_only_what_is_new(memory, tmp_path):
    lines = (EXPORTS / "whatsapp-android.txt").read_text("utf-8").splitlines(keepends=True)
    memory.ingest(write(tmp_path / "earlier.txt", "".join(lines[:6])), date_order="dmy")

    report = memory.ingest(EXPORTS / "whatsapp-android.txt")

    assert (report.added, report.duplicates) == (3, 2)


def test_whatsapp_on_ios_is_named_after_its_zip(memory, tmp_path):
    path = tmp_path / "WhatsApp Chat - Choir (2).zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(EXPORTS / "whatsapp-ios.txt", "_chat.txt")
        archive.writestr("00000003-lyrics.txt", "I am a wanderer.")

    memory.ingest(path)

    assert stored(memory, "speaker", "text") == [("Noor", "我在学大提琴"), ("Kim", "Our stage"), ("Kim", "I sing alto")]
    assert said_at(memory) == ["2026-03-01T00:05:00+00:00", "2026-03-01T12:06:00+00:00", "2026-03-14T19:00:00+00:00"]
    assert set(stored(memory, "conversation")) == {"WhatsApp Chat - Choir"}


@pytest.mark.parametrize(
    ("stamp", "placeholder"),
    [
        ("14.03.26, 21:05 - ", "<Medien ausgeschlossen>"),
        ("14/3/26, 9:05\u00a0p.\u00a0m. - ", "Se eliminó este mensaje."),
        ("14-03-2026 21:05 - ", "Dit bericht is verwijderd"),
        ("14/03/26 21.05 - ", "<Media tidak disertakan>"),
        ("14.3.2026 klo 21.05 - ", "null"),
        ("14.03.26, 9:05 abends - ", "notiz.pdf (Datei angehängt)"),
        ("2026/3/14 晚上9:05 - ", "<省略影音内容>"),
        ("[2026/3/14 下午9:05:00] ", "\u200e图像已忽略"),
        ("2026. 3. 14. 오후 9:05 - ", "<미디어 파일 제외됨>"),
        ("2026-03-14, 9:05 p.m. - ", "location: https://maps.google.com/?q=1.0,2.0"),
        ("١٤\u200f/٣\u200f/٢٠٢٦، ٩:٠٥ م - ", "تم حذف هذه الرسالة"),
        ("[14/3/2569 21:05:00] ", "sticker omitted"),
        ("[21:05, 14/03/2026] ", "POLL:\nLunch?\nOPTION: Yes (2 votes)"),
        ("14/03/2026, 21:05:00: ", "<image omitted>"),
    ],
)
def test_whatsapp_in_other_locales(memory, tmp_path, stamp, placeholder):
    memory.ingest(write(tmp_path / "chat.txt", f"{stamp}Kim: Hello: all\n{stamp}Kim: {placeholder}\n"))

    assert stored(memory, "speaker", "text") == [("Kim", "Hello: all")]
    assert said_at(memory) == ["2026-03-14T21:05:00+00:00"]


def test_an_undecidable_date_order_is_never_guessed(memory, tmp_path):
    chat = write(tmp_path / "chat.txt", "03/04/25, 09:00 - Kim: Hello\n03/05/25, 09:00 - Kim: Again\n")

    with pytest.raises(BadInput, match=r"chat.txt: line 1: .* --date-order"):
        memory.ingest(chat)
    memory.ingest(chat, date_order="mdy")

    assert said_at(memory) == ["2025-03-04T09:00:00+00:00", "2025-03-05T09:00:00+00:00"]


def test_a_chat_that_runs_forwards_in_only_one_date_order_settles_it(memory, tmp_path):
    memory.ingest(write(tmp_path / "chat.txt", "11/03/25, 09:00 - Kim: Hello\n02/04/25, 09:00 - Kim: Again\n"))

    assert said_at(memory)[0] == "2025-03-11T09:00:00+00:00"


def test_telegram_knows_its_owner_its_forwards_and_its_time_zone(memory):
    memory.ingest(EXPORTS / "telegram.json")

    assert stored(memory, "role", "author", "text") == [
        ("user", "user", "I climb at the quarry"),
        ("external", "Alpine News", "I free-soloed it."),
        ("user", "user3", "I have a rope."),
        ("user", "Noor", "我搬走了"),
    ]
    assert said_at(memory)[0] == "2026-03-01T17:02:00+08:00"


def test_a_persons_word_on_the_owner_outranks_the_files(memory):
    memory.ingest(EXPORTS / "wechat-database.csv", owner="阿宁")
    memory.ingest(EXPORTS / "wechat-database.csv")

    assert stored(memory, "author") == ["user", "小金"]


def test_wechat_with_the_database_header_knows_its_owner(memory):
    memory.ingest(EXPORTS / "wechat-database.csv")

    assert stored(memory, "author", "text") == [("阿宁", "我在苏州上班,\n周末回家"), ("user", "我不吃辣")]
    assert said_at(memory)[0] == "2026-03-01T17:01:00+08:00"


def test_wechat_with_the_chinese_header_leaves_out_what_a_reply_quotes(memory):
    memory.ingest(EXPORTS / "wechat-chinese.csv", timezone="Asia/Shanghai")

    assert stored(memory, "author", "text") == [("阿宁", "我在苏州上班"), ("小金", "我也是")]


def test_openai_messages_are_undated_and_each_line_is_a_conversation(memory):
    report = memory.ingest(EXPORTS / "openai-messages.jsonl")

    assert stored(memory, "text") == ["I row at dawn.", "Good weather for it.", "I row at dawn."]
    first, reply, second = stored(memory, "conversation")
    assert first == reply != second
    assert report.undated == 3


def test_mem0s_users_become_spaces_and_its_paraphrases_back_no_fact(memory, consolidate):
    report = memory.ingest(EXPORTS / "mem0.json")
    consolidate(memory)

    assert stored(memory, "role", "text", space="kim") == [("assistant", "Plays go"), ("user", "I teach maths.")]
    assert said_at(memory, space="kim")[0] == "2026-04-01T09:00:00-07:00"
    assert report.spaces == {"kim": 2, "noor": 1}
    assert "searchable but unconfirmed" in report.notes[0]
    assert memory.facts(space="noor") == []


def test_a_note_is_one_message_a_paragraph_on_the_day_of_its_name(memory):
    memory.ingest(EXPORTS / "2026-03-01 Sunday.md")

    assert stored(memory, "role", "place", "text") == [
        ("user", "line 7", "I swam with Noor\nat the lake."),
        ("user", "line 13", "- 今天开始学游泳。\n- [ ] Dry the towels"),
        ("external", "line 16", "I have never seen the sea."),
        ("user", "line 18", "The north shore is warmer."),
    ]
    assert said_at(memory)[:2] == ["2026-03-01T00:00:00+00:00", "2026-03-01T21:30:00+00:00"]


def test_a_vault_is_read_without_its_settings_and_a_journal_by_its_headings(memory, tmp_path):
    write(tmp_path / "vault" / ".obsidian" / "snippet.md", "Not a note.")
    write(tmp_path / "vault" / "journal.md", "## March 3, 2026\nI rested.\n\n## 2026-03-04\nI ran.\n")

    memory.ingest(tmp_path / "vault")

    assert said_at(memory) == ["2026-03-03T00:00:00+00:00", "2026-03-04T00:00:00+00:00"]


def test_plain_text_is_the_persons_unless_it_labels_a_models_turns(memory, tmp_path):
    memory.ingest(write(tmp_path / "diary.txt", "# 1 rule: sleep\n\nAI: worth reading about.\n"))
    memory.ingest(write(tmp_path / "saved.txt", "User: I knit.\nAssistant: Lovely.\n\nI knit too.\n"))

    assert stored(memory, "role", "text") == [
        ("user", "# 1 rule: sleep"),
        ("user", "AI: worth reading about."),
        ("user", "I knit."),
        ("assistant", "Lovely."),
        ("assistant", "I knit too."),
    ]
