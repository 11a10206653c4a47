"""Damaged and oversized input gives a result or a clear error."""

import gzip
import io
import json
import random
import tracemalloc
import zipfile

import pytest
from paths import DATA

from memory_pipeline.errors import BadInput
from memory_pipeline.importers import limits
from memory_pipeline.importers.parsing import json_stream

EXPORTS = DATA / "exports"
SAMPLES = sorted(path for path in EXPORTS.rglob("*") if path.is_file())
INTRUDERS = [b'"', b"{", b"]", b",", b"\n", b"\x00", b"\xff", b"\\ud83d", b"9" * 30, b"-", b"```", b"<a-context>"]
WRONG_VALUES = [None, True, -1, 1e300, "", "\ud800", [], [None], [[1]], {}, {"type": {}}]


def damaged_bytes(data, chance):
    start = chance.randrange(len(data))
    end = start + chance.randrange(40)
    middles = [b"", chance.choice(INTRUDERS), data[start:end] * 3, chance.randbytes(3)]
    return chance.choice([data[:start], data[start:], *(data[:start] + middle + data[end:] for middle in middles)])


def with_wrong_values(value, chance):
    if chance.random() < 0.04:
        return chance.choice(WRONG_VALUES)
    if isinstance(value, dict):
        return {key: with_wrong_values(inner, chance) for key, inner in value.items()}
    return [with_wrong_values(inner, chance) for inner in value] if isinstance(value, list) else value


def zipped(name, data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def mutations(sample, chance):
    data = sample.read_bytes()
    yield from (damaged_bytes(data, chance) for _ in range(6))
    yield damaged_bytes(gzip.compress(data, mtime=0), chance)
    yield damaged_bytes(zipped(sample.name, data), chance)
    if sample.suffix.startswith(".json"):
        documents = data.splitlines() if sample.suffix == ".jsonl" else [data]
        for _ in range(6):
            yield "\n".join(json.dumps(with_wrong_values(json.loads(each), chance)) for each in documents).encode()


@pytest.mark.parametrize("rounds", [1, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_mutated_export_gives_a_result_or_a_clear_error(memory, tmp_path, sample, rounds):
    chance, path = random.Random(sample.name), tmp_path / sample.name
    for data in (data for _ in range(rounds) for data in mutations(sample, chance)):
        path.write_bytes(data)
        try:
            told = [str(problem) for problem in memory.ingest(path).problems]
        except BadInput as error:
            told = [str(error)]
        assert all(sample.name in problem and "as a bug" not in problem for problem in told), (told, data)


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_is_read_on_after_a_damaged_record(memory, tmp_path, monkeypatch, indent):
    monkeypatch.setattr(json_stream, "_CHUNK", 7)
    chats = json.loads((EXPORTS / "chatgpt.json").read_text("utf-8"))
    (tmp_path / "a.json").write_text(json.dumps(chats, indent=indent).replace('"b1",', '"b1,', 1))

    report = memory.ingest(tmp_path / "a.json")

    assert (report.added, report.rejected) == (4, 1)
    assert report.problems[0].place == ("line 2" if indent else "record 1")


def test_an_open_quotation_mark_costs_one_row_of_a_table(memory, tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"never closed\n2,plain\n3,"quoted"\n4,too,many\n5,"odd" end\n')

    report = memory.ingest(tmp_path / "a.csv")

    assert sorted(message.text for message in memory.evidence()) == ["odd end", "plain", "quoted"]
    assert [problem.place for problem in report.problems] == ["line 2", "line 5"]


@pytest.mark.parametrize(
    "cut",
    [
        lambda rows: json.dumps(rows).encode()[:-20],
        lambda rows: gzip.compress("\n".join(map(json.dumps, rows)).encode())[:-20],
    ],
)
def test_a_cut_download_keeps_what_came_and_says_so(memory, tmp_path, cut):
    (tmp_path / "a.json").write_bytes(cut([{"text": f"Message {number}"} for number in range(200)]))

    report = memory.ingest(tmp_path / "a.json")

    assert 150 < report.added < 200
    assert "download" in report.problems[-1].reason


def test_a_record_past_a_limit_is_rejected_alone(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 2_000_000)
    lines = [json.dumps({"text": "a" * size}) for size in (1, 1_000_001, 3_000_000)]
    deep = '{"text": "a", "more": ' + "[" * 100_000 + "]" * 100_000 + "}"
    (tmp_path / "a.jsonl").write_text("\n".join([*lines, deep, '{"text": "b"}']))

    report = memory.ingest(tmp_path / "a.jsonl")

    assert report.added == 2
    for problem, cause in zip(report.problems, ["1,000,000", "2,000,000", "nested"], strict=True):
        assert cause in problem.reason


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped("a.txt", data)])
def test_a_file_that_unpacks_without_end_is_refused(memory, tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1_000_000)
    (tmp_path / "a.txt").write_bytes(pack(b"\n" * 30_000_000))

    with pytest.raises(BadInput, match="500 times"):
        memory.ingest(tmp_path / "a.txt")


def test_one_bad_file_in_a_folder_is_reported_and_the_others_are_read(memory, tmp_path):
    folder = tmp_path / "exports"
    folder.mkdir()
    (folder / "a.zip").write_bytes(b"PK\x03\x04 and no more")
    (folder / "b.txt").write_text("I sail.")

    report = memory.ingest(folder)

    assert (report.added, [problem.file for problem in report.problems]) == (1, [str(folder / "a.zip")])


@pytest.mark.parametrize("source", ["no/such/file", "", "a\x00b", 7, b"bytes"])
def test_a_source_that_is_none_is_refused(memory, source):
    with pytest.raises(BadInput):
        memory.ingest(source)


def test_one_big_object_in_a_zip_is_never_held_whole(memory, tmp_path):
    chance = random.Random(1)
    messages = [
        {"id": n, "from_id": "user1", "text": chance.randbytes(100).hex(), "x": "y" * 20_000} for n in range(1000)
    ]
    (tmp_path / "a.zip").write_bytes(zipped("result.json", json.dumps({"messages": messages})))
    memory.ingest(EXPORTS / "telegram.json")  # loads the readers

    tracemalloc.start()
    report = memory.ingest(tmp_path / "a.zip")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert report.added == 1000
    assert peak < 5_000_000  # of 20 MB
