"""Scanning the inbox and the watched folders."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory_pipeline import Memory
from memory_pipeline.importers.watched_folders import ScanReport, scan
from memory_pipeline.store.home import Home


def texts(memory, **scope):
    return sorted(message.text for message in memory.evidence(**scope))


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def leave_alone_for_an_hour(path):
    then = path.stat().st_mtime - 3600
    os.utime(path, (then, then))


def test_new_and_grown_files_are_imported_and_never_changed(memory, home):
    path = home.inbox / "chat.jsonl"
    append(path, '{"text": "One"}\n')
    assert scan(home) == ScanReport(added=1, files=1)
    assert scan(home) == ScanReport()

    append(path, '{"text": "Two"}')
    before = path.stat().st_mtime_ns, path.read_bytes()

    assert scan(home).added == 1
    assert texts(memory) == ["One", "Two"]
    assert (path.stat().st_mtime_ns, path.read_bytes()) == before


@pytest.mark.parametrize(
    ("name", "written", "rest"),
    [
        ("a.jsonl", '{"text": "One"}\n{"text": "Tw', 'o"}\n'),
        ("a.jsonl", '{"te', 'xt": "One"}\n{"text": "Two"}\n'),
        ("a.json", '[{"text": "One"}, {"text": "Tw', 'o"}]'),
        ("a.csv", "id,text\n1,One\n2,Tw", "o\n"),
        ("a.txt", "14/03/26, 09:00 - Kim: One\n14/03/26, 09:01 - Kim: Tw", "o\n"),
    ],
)
def test_a_half_written_line_is_waited_for(memory, home, name, written, rest):
    append(home.inbox / name, written)
    assert scan(home).problems == []
    assert scan(home) == ScanReport()

    append(home.inbox / name, rest)

    assert scan(home).problems == []
    assert texts(memory) == ["One", "Two"]


def test_a_file_that_stays_unfinished_is_taken_as_it_is(memory, home):
    append(home.inbox / "note.txt", "no full stop")
    append(home.inbox / "cut.jsonl", '{"text": "Cut')
    assert scan(home) == ScanReport(files=2)

    for path in home.inbox.iterdir():
        leave_alone_for_an_hour(path)

    assert [problem.place for problem in scan(home).problems] == ["line 1"]
    assert texts(memory) == ["no full stop"]


def test_a_bad_file_is_reported_once_without_its_words_and_blocks_nothing(memory, home):
    (home.inbox / "a.bin").write_bytes(bytes(range(256)))
    append(home.inbox / "b.jsonl", '{"text": "marker", "role": "marker"}\n{"text": "marker\n{"text": "One"}\n')
    (home.inbox / "c.jsonl.part").write_text('{"text": "Still downloading"}\n')

    first = scan(home)
    append(home.inbox / "b.jsonl", '{"text": "Two"}\n')
    second = scan(home)

    assert [os.path.split(problem.file)[1] for problem in first.problems] == ["a.bin", "b.jsonl"]
    assert "marker" not in str(first)
    assert second == ScanReport(added=1, files=1)
    assert texts(memory) == ["One", "Two"]


def test_a_watched_folder_has_its_own_space_and_a_missing_one_is_reported_once(memory, home):
    home.config_file.write_text('[importing]\nwatch = [{path = "inbox/kim", space = "kim"}, "gone"]\n')
    (home.inbox / "kim").mkdir()
    append(home.inbox / "kim" / "note.md", "I sail.\n")

    first = scan(home)

    assert (texts(memory), texts(memory, space="kim")) == ([], ["I sail."])
    assert [problem.file for problem in first.problems] == [str(home.path / "gone")]
    assert scan(home) == ScanReport()


def test_scans_at_once_add_each_message_and_report_each_problem_once(home):
    for number in range(10):
        append(home.inbox / f"{number}.jsonl", f'{{"text": "Message {number}"}}\n{{"text": 7}}\n')

    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(scan, [Home(home.path) for _ in range(4)]))

    assert sum(report.added for report in reports) == sum(len(report.problems) for report in reports) == 10


def test_a_moved_home_knows_its_inbox(memory, home, tmp_path):
    append(home.inbox / "note.txt", "I sail.\n")
    scan(home)
    memory.close()

    with Memory(shutil.copytree(home.path, tmp_path / "moved")) as moved:
        assert scan(moved._home) == ScanReport()
