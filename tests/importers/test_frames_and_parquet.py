"""Messages from a data frame, and from Parquet."""

import zipfile
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from memory_pipeline import BadInput

FRAME = pl.DataFrame(
    {
        "Message ID": [1, 2, 3],
        "content": ["I live in Lyon.", None, "你好"],
        "role": pl.Series(["user", "user", "assistant"], dtype=pl.Categorical),
        "created_at": pl.Series([1772355600_000000001, None, 1772355660_000000000]).cast(
            pl.Datetime("ns", "Asia/Shanghai")
        ),
        "tags": [["home"], None, []],
        "embedding": [[0.5], [0.5], [0.5]],
    }
)


def as_file(folder, **options):
    FRAME.write_parquet(folder / "chat.parquet", **options)
    return folder / "chat.parquet"


def in_a_zip(folder):
    with zipfile.ZipFile(folder / "chat.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(as_file(folder), "part-0000")
    return folder / "chat.zip"


SOURCES = {
    "polars": lambda folder: FRAME,
    "arrow": lambda folder: FRAME.to_arrow(),
    "batches": lambda folder: FRAME.to_arrow().to_reader(1),
    "parquet": as_file,
    "uncompressed": lambda folder: as_file(folder, compression="uncompressed"),
    "zip": in_a_zip,
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_each_row_is_read_like_a_line_of_evidence(memory, tmp_path, source):
    report = memory.ingest(source(tmp_path))

    assert (report.added, report.rejected, report.problems[0].place) == (2, 1, "row 2")
    first, second = memory.evidence()
    assert (first.id, first.text, first.tags) == ("1", "I live in Lyon.", ("home",))
    assert (first.observed_at, first.utc_offset_minutes) == (datetime(2026, 3, 1, 9, tzinfo=UTC), 480)
    assert (second.role, second.text) == ("assistant", "你好")
    assert memory.ingest(FRAME).duplicates == 2


def test_a_value_that_cannot_be_read_costs_only_its_row(memory, tmp_path):
    times = pa.array([0, 2**62, 1772355600_000], pa.timestamp("ms"))
    pq.write_table(
        pa.table({"text": [b"\xff\xfe", b"far off", "Café".encode()], "time": times}), tmp_path / "old.parquet"
    )

    report = memory.ingest(tmp_path / "old.parquet")

    assert [problem.place for problem in report.problems] == ["row 1", "row 2"]
    assert [message.text for message in memory.evidence()] == ["Café"]


def test_a_table_without_text_and_a_cut_file_are_refused_in_a_sentence(memory, tmp_path):
    FRAME.drop("content").write_parquet(tmp_path / "other.parquet")
    (tmp_path / "cut.parquet").write_bytes(as_file(tmp_path).read_bytes()[:-20])

    for source in (FRAME.drop("content"), tmp_path / "other.parquet"):
        with pytest.raises(BadInput, match="no `text` column"):
            memory.ingest(source)
    with pytest.raises(BadInput, match=r"cut\.parquet.*cut short"):
        memory.ingest(tmp_path / "cut.parquet")
    with pytest.raises(BadInput, match="Polars or Arrow frame"):
        memory.ingest(FRAME.lazy())
