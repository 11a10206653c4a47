"""A DuckDB file of derived tables. The work database and every snapshot have this one layout."""

import errno
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import duckdb
import polars as pl

from memory_pipeline.errors import Damaged, HomeError
from memory_pipeline.schema.frames import conform, to_frame
from memory_pipeline.store import forks
from memory_pipeline.store.log import Log, Partition
from memory_pipeline.store.permissions import restrict

Connect = Callable[[Path], AbstractContextManager[duckdb.DuckDBPyConnection]]
# Small blocks keep a small home small. Nothing is downloaded, and nothing spills outside the file.
DUCKDB_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "default_block_size": 16384,
    "temp_directory": "",
}
# Where a monthly row's message is in the log, so that a run can find the rows that it has not seen.
BOOKKEEPING = {"log_month": pl.String, "log_position": pl.Int64}


class Progress(NamedTuple):
    """How far a stage has come in one month of one space, and by which logic. A blank fingerprint means: redo."""

    fingerprint: str
    position: int


class Slice(NamedTuple):
    """The messages of one month of one space that are after one log position and up to another."""

    space: str
    month: str
    after: int
    up_to: int


Records = dict[str, dict[Partition, Progress]]
_IN_SLICE = "t.space = s.space AND t.log_month = s.month AND t.log_position > s.after"


class Tables:
    def __init__(self, path: Path, *, read_only: bool = False, connect: Connect | None = None) -> None:
        forks.use_engines()
        self.path = path
        self._exits = ExitStack()
        self._names: list[str] | None = None
        with self._explaining():
            opened = (
                connect(path)
                if connect
                else _open_to_read(path)
                if read_only
                else duckdb.connect(path, False, DUCKDB_CONFIG)
            )
            self._connection = self._exits.enter_context(opened)
            self._connection.execute("SET enable_progress_bar = false")
        if not read_only:
            restrict(path.parent, path)
            self._run(
                "CREATE TABLE IF NOT EXISTS progress "
                "(stage TEXT, space TEXT, month TEXT, fingerprint TEXT, position BIGINT)"
            )
            self._run("CREATE TABLE IF NOT EXISTS checked (name TEXT, space TEXT, digest TEXT)")
            self._run("CREATE TABLE IF NOT EXISTS bookmarks (stage TEXT, space TEXT, marks BIGINT[])")
            self._run("DROP TABLE IF EXISTS passed")  # what `checked` was in release 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._explaining():
            self._exits.close()

    def names(self) -> list[str]:
        if self._names is None:
            found = self.query("SELECT table_name FROM duckdb_tables() WHERE database_name = current_database()")
            self._names = found["table_name"].to_list()
        return self._names

    def query(self, sql: str, *arguments: object, **frames: pl.DataFrame) -> pl.DataFrame:
        """Values go in as arguments or frames. Only the engine's own table and column names are written into SQL."""
        with self._registered(frames) as connection:
            found = pl.DataFrame(connection.sql(sql, params=arguments).to_arrow_table())
        has_times = pl.Datetime in found.dtypes
        return found.with_columns(pl.col(pl.Datetime).dt.convert_time_zone("UTC")) if has_times else found

    def read(self, table: str, row_type: type, spaces: Sequence[str]) -> pl.DataFrame:
        if table not in self.names() or not spaces:
            return to_frame(row_type, [])
        where = f"space IN ({', '.join('?' * len(spaces))})"
        return conform(
            row_type, self.query(f"SELECT * FROM {table} WHERE {where}", *spaces).drop(BOOKKEEPING, strict=False)
        )

    def read_all(self, table: str, row_type: type, months: Collection[str] | None = None) -> pl.DataFrame:
        """Of every space. `months` applies to a monthly table."""
        if table not in self.names():
            return to_frame(row_type, [])
        where, arguments = ("", []) if months is None else ("WHERE list_contains(?, log_month)", [list(months)])
        return conform(row_type, self.query(f"SELECT * FROM {table} {where}", *arguments))

    def check_derived_from(self, log: Log) -> None:
        """A log that was restored or replaced gives the positions that these rows hold to other messages."""
        if "evidence" in self.names():
            newest = self.query("SELECT log_position, space, id FROM evidence ORDER BY log_position DESC LIMIT 1")
            if newest.height and not log.has_at(*newest.row(0)):
                raise Damaged(
                    f"{self.path} was derived from another log. `memory-pipeline run` rebuilds it. To keep the "
                    "messages that this log lacks, first use `memory-pipeline recover`."
                )

    def read_slices(self, table: str, slices: Sequence[Slice]) -> pl.DataFrame:
        """With the bookkeeping columns."""
        sql = f"SELECT t.* FROM {table} t SEMI JOIN slices s ON {_IN_SLICE} AND t.log_position <= s.up_to"
        return self.query(sql, slices=_slice_frame(slices)).sort("log_position", maintain_order=True)

    def declare(self, table: str, row_type: type, *, monthly: bool) -> None:
        """Give a table today's columns. Rows of an older schema stay until their stage restates them."""
        wanted = to_frame(row_type, []).hstack(pl.DataFrame(schema=BOOKKEEPING if monthly else {}))
        if table in self.names():
            if self.query(f"SELECT * FROM {table} LIMIT 0").schema == wanted.schema:
                return
            old = self.query(f"SELECT * FROM {table}")
            wanted = conform(row_type, old).hstack(old.select(list(BOOKKEEPING) if monthly else []))
        self._run(f"CREATE OR REPLACE TABLE {table} AS SELECT * FROM incoming", incoming=wanted)
        self._names = list({*self.names(), table})

    def insert(self, table: str, rows: pl.DataFrame) -> None:
        if rows.height:
            self._run(f"INSERT INTO {table} BY NAME SELECT * FROM incoming", incoming=rows)

    def upsert(self, table: str, rows: pl.DataFrame, *key: str) -> None:
        """The rows have the table's columns in its order, and each replaces the stored one with its key."""
        if rows.height:
            outcomes = "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
            self._run(f"MERGE INTO {table} USING incoming USING ({', '.join(key)}) {outcomes}", incoming=rows)

    def delete(self, table: str, keys: pl.DataFrame) -> None:
        """Delete the rows that agree with a row of `keys` in all its columns."""
        if keys.height:
            match = " AND ".join(f't."{name}" = k."{name}"' for name in keys.columns)
            self._run(f"DELETE FROM {table} t USING keys k WHERE {match}", keys=keys)

    def delete_slices(self, table: str, slices: Sequence[Slice]) -> None:
        self._run(f"DELETE FROM {table} t USING slices s WHERE {_IN_SLICE}", slices=_slice_frame(slices))

    def progress(self, space: str | None = None, stage: str | None = None) -> Records:
        sql = "SELECT * FROM progress WHERE space = coalesce(?, space) AND stage = coalesce(?, stage)"
        records: Records = {}
        for (name,), rows in self.query(sql, space, stage).partition_by("stage", as_dict=True).items():
            partitions = map(Partition._make, rows.select("space", "month").rows())
            done = map(Progress._make, rows.select("fingerprint", "position").rows())
            records[name] = dict(zip(partitions, done, strict=True))
        return records

    def record(self, stage: str, done: Mapping[Partition, Progress]) -> None:
        columns = {
            "stage": pl.String,
            "space": pl.String,
            "month": pl.String,
            "fingerprint": pl.String,
            "position": pl.Int64,
        }
        rows = pl.DataFrame([(stage, *part, *reached) for part, reached in done.items()], columns, orient="row")
        self.upsert("progress", rows, "stage", "space", "month")

    def bookmarks(self) -> dict[tuple[str, str], list[int]]:
        """By stage and space."""
        return {(stage, space): marks for stage, space, marks in self.query("SELECT * FROM bookmarks").iter_rows()}

    def set_bookmarks(self, marked: Mapping[tuple[str, str], list[int]]) -> None:
        columns = pl.Schema({"stage": pl.String(), "space": pl.String(), "marks": pl.List(pl.Int64)})
        rows = pl.DataFrame([(*key, marks) for key, marks in marked.items()], columns, orient="row")
        self.upsert("bookmarks", rows, "stage", "space")

    def digests(self, tables: Collection[str]) -> dict[str, str]:
        """For each space, a digest of all its rows. It reads every block, so it also finds damage."""
        parts = [f"SELECT space, hash(t) AS row_hash FROM {name} t" for name in self.names() if name in tables]
        if not parts:
            return {}
        sql = f"SELECT space, sum(row_hash)::TEXT FROM ({' UNION ALL '.join(parts)}) GROUP BY space"
        return dict(self.query(sql).iter_rows())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._run("BEGIN")
        try:
            yield
        except BaseException:
            self._run("ROLLBACK")
            raise
        self._run("COMMIT")

    def checkpoint(self) -> None:
        self._run("CHECKPOINT")

    def rewrite_to(self, path: Path) -> None:
        """A compact copy, which holds nothing of a deleted row."""
        path.unlink(missing_ok=True)
        self._run(f"ATTACH {_literal(path)} AS rewritten (BLOCK_SIZE {DUCKDB_CONFIG['default_block_size']})")
        for name in self.names():
            self._run(f"CREATE TABLE rewritten.{name} AS SELECT * FROM {name} ORDER BY space")
        self._run("DETACH rewritten")
        restrict(path)

    def _run(self, sql: str, **frames: pl.DataFrame) -> None:
        with self._registered(frames) as connection:
            connection.execute(sql)

    @contextmanager
    def _registered(self, frames: Mapping[str, pl.DataFrame]) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._explaining():
            for name, frame in frames.items():
                self._connection.register(name, frame.to_arrow())
            yield self._connection
            for name in frames:
                self._connection.unregister(name)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        # DuckDB's messages can quote a row, so none of them is passed on.
        try:
            yield
        except duckdb.OutOfMemoryException:
            raise HomeError(f"{self.path}: out of memory. Close other programs and try again.") from None
        except (duckdb.ConnectionException, duckdb.ResourceInUseException):
            raise HomeError(f"{self.path} is open elsewhere in this program. Close it and try again.") from None
        except (duckdb.Error, UnicodeDecodeError) as error:
            for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES):
                if os.strerror(code) in str(error):
                    raise HomeError.from_os_error(self.path, OSError(code, "")) from None
            if "lock on file" in str(error):
                raise HomeError(f"{self.path} is open in another program. Close it and try again.") from None
            raise Damaged(
                f"{self.path} is damaged ({type(error).__name__}). `memory-pipeline run` rebuilds it from the log."
            ) from None


def _open_to_read(path: Path) -> duckdb.DuckDBPyConnection:
    """Attached, since DuckDB refuses a second connection to a file from one process unless its settings are equal."""
    connection = duckdb.connect(":memory:", config=DUCKDB_CONFIG)
    try:
        return connection.execute(f"ATTACH {_literal(path)} AS snapshot (TYPE duckdb, READ_ONLY); USE snapshot")
    except duckdb.ResourceInUseException:  # the program has it open for writing, so share that
        return duckdb.connect(path)


def _literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def holds_messages(path: Path) -> bool | None:
    """None for a file that is damaged, or that a run has open."""
    try:
        with Tables(path, read_only=True) as tables:
            return "evidence" in tables.names() and bool(tables.query("SELECT 1 FROM evidence LIMIT 1").height)
    except HomeError:
        return None


def _slice_frame(slices: Sequence[Slice]) -> pl.DataFrame:
    return pl.DataFrame(
        slices, {"space": pl.String, "month": pl.String, "after": pl.Int64, "up_to": pl.Int64}, orient="row"
    )
