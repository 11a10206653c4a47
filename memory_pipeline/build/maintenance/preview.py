"""`backfill --preview`: derive in a copy of the work database, so that no later run can publish the result."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from memory_pipeline.build import work_database
from memory_pipeline.build.derive.deriver import Deriver
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.maintenance import row_changes
from memory_pipeline.build.maintenance.row_changes import FactChange
from memory_pipeline.build.maintenance.run_lock import holding_run_lock
from memory_pipeline.build.publish import gate_runner, volume_check
from memory_pipeline.errors import Offence
from memory_pipeline.store.home import Home
from memory_pipeline.store.tables import Tables


def preview_backfill(home: Home, stage: str, months: Collection[str]) -> tuple[list[FactChange], list[Offence]]:
    """The facts that would change, and what the gates would refuse. It embeds nothing and calls no model."""
    with in_a_copy(home) as deriver:
        marks = home.log.partitions()
        deriver.restate(stage, months)
        for name in STAGES:
            deriver.derive(name, marks=marks)
        offences = gate_runner.check(deriver, STAGES) + gate_runner.check_extra(deriver)
        offences += [fall.as_offence() for fall in volume_check.falls(deriver) if fall.blocks]
        return row_changes.fact_changes(
            row_changes.published_facts(home), row_changes.latest_facts(deriver.tables)
        ), offences


@contextmanager
def in_a_copy(home: Home) -> Iterator[Deriver]:
    """Under the run lock. The copy is deleted afterwards."""
    with holding_run_lock(home):
        work_database.heal(home)
        copy = work_database.scratch(home) / "preview.duckdb"
        if home.work_file.exists():
            shutil.copyfile(home.work_file, copy)
        with Tables(copy) as tables:
            yield Deriver(home, tables)
