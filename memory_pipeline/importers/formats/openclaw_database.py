"""The SQLite file in which newer versions of OpenClaw keep an agent's sessions, one transcript record a row."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import orjson

from memory_pipeline.errors import BadInput
from memory_pipeline.importers import limits
from memory_pipeline.importers.entries import Parsed, Rejected
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.formats.openclaw import read_session
from memory_pipeline.importers.parsing.json_stream import Record

BINARY = True
_SQLITE = b"SQLite format 3\x00"
_RUN_MARKS = "SELECT event_json FROM transcript_events WHERE session_id = ? AND event_json LIKE '%runId%' LIMIT 20"


def recognises(file: SourceFile) -> bool:
    if not isinstance(file.path, Path):  # SQLite can't open a member of a zip
        return False
    with file.open_bytes() as stream:
        if stream.read(len(_SQLITE)) != _SQLITE:
            return False
    try:
        with closing(_open(file)) as database:
            return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'transcript_events'").fetchone())
    except sqlite3.Error:
        return False


def read(file: SourceFile) -> Iterator[Parsed]:
    try:
        with closing(_open(file)) as database:
            rows = database.execute("SELECT * FROM transcript_events ORDER BY session_id, seq")
            for session, events in groupby(rows, key=lambda row: row["session_id"]):
                marks = " ".join(str(row["event_json"]) for row in database.execute(_RUN_MARKS, (session,)))
                yield from read_session(str(session), _records(events), marks)
    except sqlite3.Error:
        raise BadInput("OpenClaw's database can't be read. Stop the gateway and try again, or restore it") from None


def _open(file: SourceFile) -> sqlite3.Connection:
    database = sqlite3.connect(f"{Path(file.path).absolute().as_uri()}?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    return database


def _records(rows: Iterable[sqlite3.Row]) -> Iterator[Record | Rejected]:
    for row in rows:
        place = f"session {str(row['session_id'])[:36]}, record {row['seq']}"
        try:
            yield place, orjson.loads(row["event_json"] or _unpacked(row["event_zstd"]))
        except (ValueError, OSError, LookupError, TypeError):
            yield Rejected(place, "it is damaged, or over the limit for a record. Restore the database from a backup")


def _unpacked(packed: bytes) -> bytes:
    import pyarrow as pa

    with pa.CompressedInputStream(pa.BufferReader(packed), "zstd") as stream:
        return bytes(stream.read(limits.RECORD_CHARACTERS))
