"""Runs the gates over the stored tables."""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from memory_pipeline import gates, progress
from memory_pipeline.build.derive.deriver import Deriver, collector_paused
from memory_pipeline.build.graph import ancestors
from memory_pipeline.errors import MemoryPipelineError, Offence, RunFailed
from memory_pipeline.gates.custom_gate import run_extra_gate
from memory_pipeline.plugins import load_plugin
from memory_pipeline.schema.columns import derive_id


def check(deriver: Deriver, names: Collection[str]) -> list[Offence]:
    """What the built-in gates refuse in these tables.

    A space's table that passed is not read again until its rows, those upstream or the gates' logic change.
    """
    owed: dict[str, dict[str, str]] = defaultdict(dict)  # by space and table, the digest to record
    passed = set(deriver.tables.query("SELECT * FROM checked WHERE list_contains(?, name)", list(names)).iter_rows())
    for name in gates.CHECKED_TABLES.intersection(names):
        for space, digest in _digests(deriver, name).items():
            if (name, space, digest) not in passed:
                owed[space][name] = digest
    offences, done = [], 0
    for batch in deriver.spaces(sorted(owed)) if owed else ():
        progress.advance("gates", done, len(owed))
        checked = {name for space in batch.names for name in owed[space]}
        with collector_paused():
            found = gates.run_gates(batch, checked)
        refused = {(offence.table, offence.space) for offence in found}
        clean = [
            (name, space, digest)
            for space in batch.names
            for name, digest in owed[space].items()
            if (name, space) not in refused
        ]
        results = pl.DataFrame(clean, dict.fromkeys(("name", "space", "digest"), pl.String), orient="row")
        deriver.tables.upsert("checked", results, "name", "space")
        offences += found
        done += len(batch.names)
    progress.advance("gates", done, len(owed))
    return sorted(set(offences))


def check_extra(deriver: Deriver) -> list[Offence]:
    """What the gates of `gates.extra` refuse. They may compare spaces, so each gets all rows, every time."""
    home = deriver.home
    if not (extra := home.config.gates.by_name()):
        return []
    tables, offences = deriver.whole(), []
    for name, named in extra.items():
        try:
            offences += run_extra_gate(name, load_plugin(named, home.config_file).call, tables)
        except MemoryPipelineError:
            raise
        except Exception as error:
            raise RunFailed.from_unexpected(named, error) from error
    return offences


def _digests(deriver: Deriver, name: str) -> dict[str, str]:
    """For each space, of all that the gates' verdict on this table depends on."""
    read = [*ancestors(name), name]
    logic = gates.fingerprint(), deriver.fingerprints[name]
    rows = [deriver.digests(each) for each in read]
    # A space that is only partly derived can't be published, and its tables need not agree yet.
    unfinished = {part.space for part in deriver.stale(read)}
    spaces = {space for each in rows for space in each} - unfinished
    return {space: derive_id("", logic, *(each.get(space) for each in rows)) for space in spaces}
