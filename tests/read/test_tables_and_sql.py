"""The tables as frames, in SQL and as Parquet, under the rules of every read."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from homes import consolidated_home
from paths import ROOT

from memory_pipeline import BadInput, Memory
from memory_pipeline.read.tables import ROW_TYPES

SAID = [
    {"id": "jan", "time": "2026-01-10T09:00Z", "text": "I live in Lyon."},
    {"id": "mar", "time": "2026-03-10T09:00Z", "text": "I live in Lyon."},
    {"id": "jun", "time": "2026-06-10T09:00Z", "text": "I live in Lyon."},
    {"id": "food", "time": "2026-07-01T09:00Z", "text": "I don't eat cilantro."},
    {"id": "move", "time": "2026-09-10T09:00Z", "text": "I moved to Oslo."},
    {"id": "hidden", "time": "2026-02-01T09:00Z", "text": "I collect zanzibarite.", "private": True},
    {"id": "other", "time": "2026-02-01T09:00Z", "text": "I live in Perth.", "space": "neighbour"},
]


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMORY_PIPELINE_KEY_FILE", str(tmp_path_factory.mktemp("key") / "private.key"))
        return consolidated_home(tmp_path_factory.mktemp("tables"), SAID)


@pytest.fixture
def home_path(shared_home, tmp_path):
    return shutil.copytree(shared_home, tmp_path / "home")


def everything(memory, **scope):
    return json.dumps([memory.table(name, **scope).to_dicts() for name in ROW_TYPES], default=str)


def test_no_table_shows_another_space_a_private_message_or_the_future(memory):
    assert "Lyon" in everything(memory) and "Oslo" in everything(memory)
    assert "Perth" not in everything(memory) and "zanzibarite" not in everything(memory)
    assert "Perth" in everything(memory, space="neighbour")

    in_february = everything(memory, known_at="2026-02-15")
    assert "Lyon" in in_february
    assert not [word for word in ("oslo", "cilantro", '"mar"', "2026-03", "2026-09") if word in in_february.lower()]


def test_tables_show_a_retraction_and_a_forgetting_before_any_run_or_purge(memory):
    from memory_pipeline.store.lock import RunLock

    memory.retract(memory.facts("residence")[0].id, "a joke")
    (lock := RunLock(memory._home)).acquire()
    assert not memory.forget("food").purged

    assert "cilantro" not in everything(memory)
    now = memory.table("fact_history").filter(pl.col("known_to").is_null())
    assert set(now.select("quote", "status").rows()) == {
        ("I live in Lyon.", "active"),
        ("I moved to Oslo.", "retracted"),
    }
    lock.release()


def test_fact_history_gives_at_any_time_just_what_a_read_gave_then(memory):
    rows = memory.table("fact_history")
    lyon = rows.filter(quote="I live in Lyon.", status="active")
    assert lyon["evidence_ids"].to_list() == [["jan"], ["jan", "mar"], ["jan", "mar", "jun"]]
    assert lyon["confidence"].is_sorted() and lyon["confidence"].n_unique() == 3

    columns = ("id", "evidence_ids", "confidence", "status", "occasions", "observed_at", "valid_to")
    for turn in {*rows["known_from"], datetime(2029, 1, 1, tzinfo=UTC)}:
        for at in (turn, turn - timedelta(microseconds=1)):
            held = rows.filter(pl.col("known_from") <= at, (pl.col("known_to") > at).fill_null(True))
            read = [tuple(getattr(fact, name) for name in columns) for fact in memory.facts(history=True, known_at=at)]
            assert sorted(held.select(columns).rows()) == sorted(read)


def test_an_unknown_table_is_named_and_an_empty_home_has_the_columns(memory, tmp_path):
    with pytest.raises(BadInput, match="Did you mean facts"):
        memory.table("fact")
    with Memory(tmp_path / "empty") as empty:
        assert [empty.table(name).schema for name in ROW_TYPES] == [memory.table(name).schema for name in ROW_TYPES]


def test_sql_joins_the_tables_as_of_a_time_and_prints_any_type(cli):
    query = """SELECT e.id, e.observed_at - f.known_from AS later, 1.5 AS share, sum(1) OVER () AS total
        FROM Facts f JOIN evidence e ON list_contains(f.evidence_ids, e.id) ORDER BY e.observed_at;"""
    rows = json.loads(cli("sql", query, "--known-at", "2026-04-01", "--json").stdout)

    assert [(row["id"], row["share"], row["total"]) for row in rows] == [("jan", 1.5, 2), ("mar", 1.5, 2)]
    assert rows[1]["later"] == "59 days"
    assert "fact_history" in cli("sql", "-", input="SHOW TABLES").stdout
    assert "confidence" in cli("sql", "DESCRIBE fact_history").stdout


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_text('{home}/config.toml')",
        "SELECT * FROM '{folder}/table.csv'",
        "SELECT * FROM glob('{home}/*')",
        "COPY facts TO '{folder}/copy.csv'",
        "ATTACH '{home}/derived/work.duckdb'",
        "SET enable_external_access = true",
        "SELECT 1; DELETE FROM facts",
        "SELECT * FROM view",
        "SELEC 1",
        "",
    ],
)
def test_sql_reads_no_file_and_writes_nothing(cli, home_path, tmp_path, query):
    (tmp_path / "table.csv").write_text("word\nzanzibarite\n")

    result = cli("sql", query.format(home=home_path, folder=tmp_path))

    assert result.exit_code == 1 and result.stdout == ""
    assert not (tmp_path / "copy.csv").exists()


def test_parquet_holds_the_same_tables_and_replaces_only_its_own_files(memory, cli, tmp_path):
    folder = tmp_path / "tables"
    assert cli("export", "parquet", folder).exit_code == 0
    memory.export("parquet", folder, known_at="2026-04-01")

    for name in ROW_TYPES:
        assert pl.read_parquet(folder / f"{name}.parquet").equals(memory.table(name, known_at="2026-04-01"))
    with pytest.raises(BadInput, match="in the way"):
        memory.export("parquet", folder, space="neighbour")
    assert memory.ingest(folder / "evidence.parquet").duplicates == 2


def test_the_documented_point_in_time_join_runs(memory):
    page = (ROOT / "docs" / "data-teams.md").read_text("utf-8")
    (program,) = [block for block in page.split("```python\n") if block.startswith("import duckdb")]
    months = [datetime(2026, month, 1, tzinfo=UTC) for month in (1, 2, 4, 10)]
    names = {"memory": memory, "events": pl.DataFrame({"happened_at": months})}

    exec(program.split("```")[0], names)

    found = names["features"].sort("happened_at").select(pl.col("residence").str.to_lowercase(), "confidence")
    assert found.rows() == [(None, None), ("lyon", 0.8), ("lyon", 0.88), ("oslo", 0.8)]
