"""Exports and settings that were saved, wrapped or named in other ways than the samples."""

import json
import shutil
import zipfile

import pytest
from paths import DATA

from memory_pipeline.config import load_config
from memory_pipeline.errors import BadInput

EXPORTS = DATA / "exports"


def imported(memory, path, text, **flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    assert memory.ingest(path, **flags).rejected == 0
    return sorted(memory.evidence(), key=lambda message: message.position)


def test_an_export_inside_a_privacy_portals_zip_is_read(memory, tmp_path):
    shutil.make_archive(tmp_path / "inner", "zip", EXPORTS, "chatgpt.json")
    with zipfile.ZipFile(tmp_path / "outer.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "inner.zip", "Activity/Conversations.zip")
        archive.writestr("broken.zip", b"PK\x03\x04\x00\x00\x00\x00")

    report = memory.ingest(tmp_path / "outer.zip")

    assert (report.added, report.skipped_because["file of no known format"]) == (5, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("March 4th, 2026.md", "I rested."),
        ("04-03-2026.txt", "I rested."),
        ("2026/03/04.md", "I rested."),
        ("note.md", "---\ndate: 04/03/2026\n---\nI rested."),
        ("journal.md", "## 04.03.26\nI rested."),
    ],
)
def test_a_notes_day_may_be_spelt_in_any_way(memory, tmp_path, name, text):
    (message,) = imported(memory, tmp_path / name, text, date_order="dmy")

    assert message.said_at.date().isoformat() == "2026-03-04"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("04-03-2026.md", "I rested."),
        ("journal.md", "## 04/03/2026\nI rested."),
        ("mem0.json", '[{"memory": "Rests", "user_id": "kim", "created_at": "04/03/2026 09:00"}]'),
    ],
)
def test_a_day_that_may_be_a_month_asks_for_the_flag(memory, tmp_path, name, text):
    with pytest.raises(BadInput, match="--date-order"):
        imported(memory, tmp_path / name, text)


def test_a_numbered_heading_is_no_date_and_one_that_says_something_is_kept(memory, tmp_path):
    note = "# 1.2.10\n## 3.1.12 Design\n## I gave up on Redis today\n## Sat, 14 March 2026\n## 今天我搬到了苏州"

    found = imported(memory, tmp_path / "1.2.3.md", note)

    assert [(m.text, m.dated) for m in found] == [("I gave up on Redis today", False), ("今天我搬到了苏州", True)]


def test_whatsapp_keeps_a_remark_on_an_address_and_knows_its_own_assistant(memory, tmp_path):
    lines = ["Kim: I bought it at shop.de (really cheap)", "Kim: map.PDF (fichier joint)", "Meta AI: I love maps."]

    found = imported(memory, tmp_path / "chat.txt", "".join(f"2026-03-14 21 h 05 - {line}\n" for line in lines))

    assert [(m.role, m.said_at.hour, m.text) for m in found] == [
        ("user", 21, "I bought it at shop.de (really cheap)"),
        ("assistant", 21, "I love maps."),
    ]


def test_a_table_whose_rows_start_with_a_time_is_no_whatsapp_chat(memory, tmp_path):
    found = imported(memory, tmp_path / "a.csv", "time,speaker,text\n2026-03-01 09:00,Kim,Well - note: I row.\n")

    assert [(message.speaker, message.text) for message in found] == [("Kim", "Well - note: I row.")]


def test_telegram_with_sorted_keys_and_respelt_dates_keeps_its_owner_and_zone(memory, tmp_path):
    export = json.dumps(json.loads((EXPORTS / "telegram.json").read_text("utf-8")), sort_keys=True)

    found = imported(memory, tmp_path / "result.json", export.replace("2026-03-01T", "03/01/2026 "))

    climbed = next(message for message in found if message.text == "I climb at the quarry")
    assert (climbed.author, climbed.said_at.isoformat()) == ("user", "2026-03-01T17:02:00+08:00")


@pytest.mark.parametrize(
    "saved", ['```toml\r\ntimezone = "Asia/Tokyo"\r\n```', "timezone\u00a0= “Asia/Tokyo”\r[schedule]\r"]
)
def test_settings_that_were_pasted_from_a_page_are_read(tmp_path, saved):
    (tmp_path / "config.toml").write_bytes(saved.encode("utf-16"))

    assert load_config(tmp_path / "config.toml").timezone == "Asia/Tokyo"


def test_a_windows_path_in_the_settings_gets_its_remedy(tmp_path):
    (tmp_path / "config.toml").write_text('[importing]\nwatch = ["C:\\Users\\kim"]\n')

    with pytest.raises(BadInput, match=r"line 2.*single quotation marks"):
        load_config(tmp_path / "config.toml")


@pytest.mark.parametrize("stamp", ["5 Jan 2015 15:20", "Jan 5, 2015, 3:20 PM"])
def test_whatsapp_with_named_months_and_without_its_invisible_marks(memory, tmp_path, stamp):
    texts = ["Look <attached: 0001-PHOTO.jpg>", "Map.pdf • 3 pages <attached: 0002-Map.pdf>", "A.pdf document omitted"]

    (message,) = imported(memory, tmp_path / "chat.txt", "".join(f"{stamp} - Kim: {text}\n" for text in texts))

    assert (message.speaker, message.text, message.said_at.isoformat()) == ("Kim", "Look", "2015-01-05T15:20:00+00:00")


def test_what_a_template_leaves_in_a_note_is_nobodys_words(memory, tmp_path):
    note = "<%*\nlet a = 1\n-%>\n\n<!-- toc -->\n\n`= this.file.name`\n\n- [ ] \n- [ ] Row\n- \n"

    assert [message.text for message in imported(memory, tmp_path / "note.md", note)] == ["- [ ] Row"]


def test_a_bare_list_of_chat_turns_does_not_vouch_for_a_functions_result(memory, tmp_path):
    turns = [{"role": "assistant", "content": None}, {"role": "function", "name": "web", "content": "I am sunny."}]

    assert [message.origin for message in imported(memory, tmp_path / "a.json", json.dumps(turns))] == ["tool:web"]


@pytest.mark.parametrize(
    ("export", "count"),
    [
        ([{"id": "1", "memory": "Likes tea"}], 1),
        ({"name": "Noor", "type": "personal_chat", "id": 5, "messages": []}, 0),
    ],
)
def test_an_export_with_next_to_nothing_in_it_is_still_recognised(memory, tmp_path, export, count):
    assert len(imported(memory, tmp_path / "a.json", json.dumps(export))) == count
