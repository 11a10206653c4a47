"""`verify`: rebuild from the log in a scratch folder, run the gates, and compare with what is published."""

from dataclasses import dataclass

from memory_pipeline.build import work_database
from memory_pipeline.build.derive.deriver import Deriver
from memory_pipeline.build.graph import STAGES, fingerprints
from memory_pipeline.build.maintenance.row_changes import rows_not_in
from memory_pipeline.build.maintenance.run_lock import holding_run_lock
from memory_pipeline.build.publish import gate_runner
from memory_pipeline.build.staleness import NEW_ENTRIES, cut_of, stale_parts, summarise
from memory_pipeline.errors import Offence, RunFailed
from memory_pipeline.schema.tables import TABLES, id_column
from memory_pipeline.store.home import Home
from memory_pipeline.store.snapshots import Snapshots
from memory_pipeline.store.tables import Tables


@dataclass(frozen=True, slots=True)
class Difference:
    table: str
    space: str
    id: str
    found_in: str  # "published" or "rebuild": the side whose row the other lacks


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    ok: bool
    rows: dict[str, int]  # of the rebuild, by table
    offences: list[Offence]
    differences: list[Difference]


def verify(home: Home) -> Verification:
    """The rebuild stops where the snapshot does, so newer entries are no difference. It embeds nothing."""
    with holding_run_lock(home):
        snapshots = Snapshots(home.derived)
        if not (snapshot := snapshots.current()):
            raise RunFailed("Nothing is published yet. Start with `memory-pipeline run`.")
        with (
            Tables(snapshots.path(snapshot.name), read_only=True) as published,
            Tables(work_database.scratch(home) / "rebuild.duckdb") as rebuilt,
        ):
            return _compare(home, published, rebuilt)


def _compare(home: Home, published: Tables, rebuilt: Tables) -> Verification:
    records = published.progress()
    stale = stale_parts(records, home.log.partitions(), fingerprints(home))
    if restated := [part for part in stale if part.reason != NEW_ENTRIES]:
        raise RunFailed(
            f"A rebuild would differ from what is published, because {restated[0].reason}: {summarise(restated)}. "
            "Use `memory-pipeline run` first."
        )
    deriver = Deriver(home, rebuilt)
    for stage in STAGES:
        deriver.derive(stage, marks=cut_of(records))
    offences = gate_runner.check(deriver, STAGES) + gate_runner.check_extra(deriver)
    differences = []
    for batch in deriver.spaces(sorted(rebuilt.digests(TABLES).keys() | published.digests(TABLES).keys())):
        for table, row_type in TABLES.items():
            old, new = (tables.read(table, row_type, batch.names) for tables in (published, rebuilt))
            for side, rows in (("published", rows_not_in(old, new)), ("rebuild", rows_not_in(new, old))):
                keys = rows.select("space", id_column(table)).iter_rows()
                differences += [Difference(table, space, id, side) for space, id in keys]
    counts = {table: rebuilt.query(f"SELECT count(*) FROM {table}").item() for table in TABLES}
    return Verification(ok=not offences and not differences, rows=counts, offences=offences, differences=differences)
