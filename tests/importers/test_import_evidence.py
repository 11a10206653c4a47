"""The evidence contract: dicts, JSON Lines and tables, as people save them, and `remember`."""

import gzip
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib.metadata import EntryPoint

import pytest
from paths import DATA

from memory_pipeline.errors import BadInput
from memory_pipeline.importers import formats
from memory_pipeline.importers.entries import Said, Write

EXPORTS = DATA / "exports"
LINES = (EXPORTS / "evidence.jsonl").read_text("utf-8")
TABLE = (EXPORTS / "evidence.csv").read_text("utf-8")
ROWS = [json.loads(line) for line in LINES.splitlines()]
RENAMED = {"text": "Content", "time": "TIMESTAMP", "conversation": "conversation_id", "role": "Role"}


def contents(memory, **scope):
    return sorted(
        (m.id, m.conversation, m.role, m.speaker, m.said_at.isoformat(), m.text) for m in memory.evidence(**scope)
    )


def texts(memory, **scope):
    return sorted(message.text for message in memory.evidence(**scope))


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.jsonl", LINES.encode("utf-8-sig")),
        ("a.jsonl", LINES.encode("utf-16")),
        ("a.jsonl", LINES.encode("utf-16-be")),
        ("a.jsonl", LINES.encode("gbk")),
        ("a.txt", LINES.replace("\n", "\r\n\r\n").encode()),
        ("a.jsonl.gz", gzip.compress(LINES.encode(), mtime=0)),
        ("a.jsonl", json.dumps(ROWS).encode()),
        ("a.json", f"```json\n{json.dumps({'messages': ROWS}, indent=2)}\n```".encode()),
        ("a.json", "\n".join(json.dumps(row, indent=2) for row in ROWS).encode()),
        (
            "a.json",
            json.dumps(
                [{RENAMED.get(k, k): v.upper() if k == "role" else v for k, v in r.items()} for r in ROWS]
            ).encode(),
        ),
        ("a.csv", TABLE.encode()),
        ("a.csv", TABLE.replace("\n", "\r\n").encode("gbk")),
        ("a.csv", f"My messages;;\n\n{TABLE.replace(',', ';').replace('really;', 'really,')};;;;;\n".encode("utf-16")),
        ("a.txt", TABLE.replace(",", "\t").replace("really\t", "really,").encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_as_people_save_it_reads_like_the_clean_rows(memory, tmp_path, name, saved):
    (tmp_path / name).write_bytes(saved)
    memory.ingest(ROWS, space="clean")

    report = memory.ingest(tmp_path / name)

    assert (report.added, report.rejected) == (2, 0)
    assert contents(memory) == contents(memory, space="clean")


def test_western_accents_are_not_taken_for_chinese(memory, tmp_path):
    (tmp_path / "a.csv").write_bytes("text\nCrème brûlée, très sucrée\n".encode("cp1252"))

    memory.ingest(tmp_path / "a.csv")

    assert texts(memory) == ["Crème brûlée, très sucrée"]


@pytest.mark.parametrize(
    "time",
    [
        1773493500,
        1773493500000,
        "1773493500.0",
        "2026-03-14T13:05Z",
        "2026-03-14 21:05",
        "2026/3/14 21:05:00",
        "14.03.2026 21:05",
        "3/14/26 9:05 PM",
        "March 14th, 2026 at 9:05pm",
        "Sat, 14 Mar 2026 21:05:00 +0800",
        "14-Mar-26 13:05 UTC",
        "2026年3月14日 星期六 晚上9点05分",
        "202603142105",
        "46095.878472",
        datetime(2026, 3, 14, 13, 5, tzinfo=UTC),
    ],
)
def test_a_time_in_any_common_spelling_is_read_on_the_speakers_clock(memory, time):
    memory.ingest([{"text": "Hello", "time": time}], timezone="Asia/Shanghai")

    assert [message.said_at.isoformat() for message in memory.evidence()] == ["2026-03-14T21:05:00+08:00"]


def test_one_date_settles_the_order_for_the_whole_file(memory):
    rows = [{"text": "First", "date": "03/04/2026", "time": "09:30"}, {"text": "Second", "date": "03/25/2026"}]

    with pytest.raises(BadInput, match="--date-order"):
        memory.ingest(rows[:1])
    memory.ingest(rows, date_order="dmy")

    assert min(message.observed_at for message in memory.evidence()) == datetime(2026, 3, 4, 9, 30, tzinfo=UTC)


def test_a_bad_line_is_reported_with_its_number_and_the_good_ones_stay(memory, tmp_path):
    lines = [
        b'{"id": "1", "text": "Kept caf\xc3\xa9, na\xc3\xafve"}',
        b'{"text": "secret words',
        b'{"text": "secret words", "role": "boss"}',
        b'{"text": "secret words", "time": "last week"}',
        b'{"text": "secret words", "time": "0001-01-01"}',
        b'{"id": "1", "text": "secret words"}',
        b'{"text": 7}',
        b'{"text": "secret \xff words"}',
        b'{"text": "Kept too"}',
    ]
    (tmp_path / "a.jsonl").write_bytes(b"\n".join(lines))

    report = memory.ingest(tmp_path / "a.jsonl")

    assert texts(memory) == ["Kept café, naïve", "Kept too"]
    reasons = {problem.place: problem.reason for problem in report.problems}
    for number, cause in enumerate(["JSON", "role", "time", "year", "other text", "string", "encoding"], 2):
        assert cause in reasons[f"line {number}"]
    assert report.rejected == 7
    assert "secret" not in str(report)


def test_repeats_without_id_or_time_stay_and_are_not_added_again(memory, clock):
    rows = [{"text": "ok"}, {"text": "ok"}, {"text": "ok", "space": "other"}]
    first = memory.ingest(iter(rows))
    clock.now += timedelta(days=1)

    second = memory.ingest([*rows, {"text": "ok"}])

    assert (first.added, first.undated, first.spaces) == (3, 3, {"default": 2, "other": 1})
    assert (second.added, second.duplicates) == (1, 3)
    assert not any(message.dated for message in memory.evidence())


def test_a_role_given_in_place_of_a_name_is_not_the_user(memory):
    memory.ingest([{"sender": "Assistant", "text": "A"}, {"type": "ai", "text": "B"}, {"sender": "Ai", "text": "C"}])

    assert {m.text: m.role for m in memory.evidence()} == {"A": "assistant", "B": "assistant", "C": "user"}


def test_a_future_message_is_kept_reported_and_unseen(memory, clock):
    report = memory.ingest([{"text": "Hello", "time": "2090-01-01"}])

    assert (report.added, report.future, texts(memory)) == (1, 1, [])
    clock.now = datetime(2091, 1, 1, tzinfo=UTC)
    assert texts(memory) == ["Hello"]


def test_where_a_space_is_required_rows_without_one_are_refused(memory, home_path):
    (home_path / "config.toml").write_text('require_space = true\n[embedding]\nmodel = "none"\n')

    report = memory.ingest([{"text": "Whose?"}, {"text": "Mine", "space": "kim"}])

    assert (report.spaces, report.rejected) == ({"kim": 1}, 1)
    assert "require_space" in report.problems[0].reason


def test_a_forgotten_message_is_not_imported_again(memory):
    memory.ingest(ROWS)
    memory.forget("m1")

    report = memory.ingest(ROWS)

    assert (report.added, report.duplicates, report.skipped) == (0, 1, 1)
    assert "Forgotten earlier: 1" in report.notes[0]


def test_strange_characters_and_far_years_get_through_a_run(memory, consolidate):
    odd = "I live in Oslo.\x00 \ud83d"
    times = ["1900-01-01T00:00+14:00", 0, "2029-12-31", "2200-12-31T23:59-12:00"]
    memory.ingest([{"text": odd, "speaker": odd, "id": f"{odd}{time}", "time": time} for time in times])

    consolidate(memory)

    assert {hit.text for hit in memory.recall("Oslo").hits} == {"I live in Oslo.\ufffd \ufffd"}


def test_a_private_messages_id_depends_on_the_key(memory, tmp_path, monkeypatch):
    from memory_pipeline import Memory

    ours = memory.remember("I am ill.", time="2026-03-01", private=True)
    assert memory.ingest([{"text": "I am ill.", "time": "2026-03-01"}], private=True).duplicates == 1

    monkeypatch.setenv("MEMORY_PIPELINE_KEY_FILE", str(tmp_path / "another.key"))
    with Memory(tmp_path / "another") as other:
        assert other.remember("I am ill.", time="2026-03-01", private=True) != ours


def test_remember_dates_its_message_now_and_never_overwrites(memory, clock):
    first = memory.remember("I ran.")
    clock.now += timedelta(days=1)

    assert memory.remember("I ran.") != first
    assert memory.remember("I ran.", id=first) == first
    with pytest.raises(BadInput, match="other text"):
        memory.remember("I swam.", id=first)
    assert [message.dated for message in memory.evidence()] == [True, True]


@pytest.mark.parametrize("flags", [{"text": " "}, {"text": None}, {"role": "system"}, {"time": "03/04/2026"}])
def test_remember_says_why_it_stores_nothing(memory, flags):
    with pytest.raises(BadInput, match="was not stored"):
        memory.remember(**{"text": "Hello"} | flags)


def test_remember_loads_no_heavy_library(home_path):
    program = (
        "import sys; from memory_pipeline.cli import main; main(['remember', 'Hello'], standalone_mode=False); "
        "print(sorted({'polars', 'numpy', 'duckdb', 'dagster', 'lancedb', 'openai', 'pandera'} & set(sys.modules)))"
    )

    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout

    assert printed.splitlines()[-1] == "[]"


def test_a_dry_run_shows_messages_and_writes_nothing(memory, cli):
    shown = cli("ingest", EXPORTS / "whatsapp-android.txt", "--dry-run", "--owner", "Kim").output

    assert "Would add 5 messages" in shown
    assert "My new bike" in shown
    assert memory._home.log.head() == 0


def test_the_commands_read_standard_input_and_report_as_json(cli):
    imported = cli("ingest", "-", "--json", input=f"{LINES}{{broken\n")
    remembered = cli("remember", "-", "--id", "m3", input="Hello\n")
    nothing_read = cli("ingest", "-", input='{"text": 7}\n')

    report = json.loads(imported.stdout)
    assert (imported.exit_code, report["added"], report["problems"][0]["place"]) == (0, 2, "line 3")
    assert remembered.stdout == "m3\n"
    assert nothing_read.exit_code == 1


def test_a_file_of_no_known_format_gets_the_list(cli, tmp_path):
    (tmp_path / "page.html").write_text("<html>Hello</html>")

    refused = cli("ingest", tmp_path / "page.html")

    assert refused.exit_code == 1
    assert all(name in refused.stderr for name in ("page.html", "chatgpt", "whatsapp"))
    assert "Added 1 message:" in cli("ingest", tmp_path / "page.html", "--format", "text").output


class Postcards:
    @staticmethod
    def recognises(file):
        return file.head.startswith("POSTCARD")

    @staticmethod
    def read(file):
        yield from (Said(text=line, place=f"line {number}") for number, line in file.lines() if number > 1)
        yield Write(lambda home: (home.path / "count").write_text(str(home.log.head())))


def test_another_package_can_add_a_format(memory, home_path, tmp_path, monkeypatch, request):
    entry_point = EntryPoint("postcards", f"{__name__}:Postcards", formats.ENTRY_POINT_GROUP)
    monkeypatch.setattr(formats, "entry_points", lambda group: [entry_point] * (group == "memory_pipeline.formats"))
    formats.formats.cache_clear()
    request.addfinalizer(formats.formats.cache_clear)
    (tmp_path / "card.txt").write_text("POSTCARD\nWish you were here\n")

    assert memory.ingest(tmp_path / "card.txt").formats == {"postcards": 1}
    assert texts(memory) == ["Wish you were here"]
    assert (home_path / "count").read_text() == "1"
