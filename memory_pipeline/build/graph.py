"""The stages that `assets/` declares, in order, and the fingerprints that say when their rows are out of date."""

from importlib import import_module
from typing import NamedTuple

from memory_pipeline.build.stage import Stage
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.frames import column_types
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.store.home import Home

# Loaded by name, since a wheel has assets/ inside `memory_pipeline` and a checkout has it beside it.
_MODULES = ("memory_pipeline.assets.messages", "memory_pipeline.assets.memory")


class Fingerprint(NamedTuple):
    """In parts, so that a plan can say which of them changed."""

    schema: str
    settings: str
    logic: str
    upstream: str


def _load_stages() -> dict[str, Stage]:
    declared = {
        each.name: each for name in _MODULES for each in vars(import_module(name)).values() if isinstance(each, Stage)
    }
    if unpaired := declared.keys() ^ TABLES.keys():
        raise TypeError(f"{', '.join(sorted(unpaired))}: declare it both in assets/ and in schema/tables.py.")
    stages: dict[str, Stage] = {}
    for name in TABLES:
        if later := set(declared[name].upstream) - stages.keys():
            raise TypeError(f"{name} reads {', '.join(sorted(later))}, so it must come later in schema/tables.py.")
        stages[name] = declared[name]
    return stages


STAGES = _load_stages()


def fingerprints(home: Home, up_to: str | None = None) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, stage in STAGES.items():
        parts = Fingerprint(
            schema=repr([(column, *kind[:3]) for column, kind in column_types(stage.row_type).items()]),
            settings=repr(stage.settings(home)),
            logic=repr(stage.logic(home)),
            upstream=repr([found[each] for each in stage.upstream]),
        )
        found[name] = "-".join(derive_id("", part)[:8] for part in parts)
        if name == up_to:
            break
    return found


def dependents(name: str) -> list[str]:
    """The stages downstream of one, in order."""
    reached = [name]
    for stage in STAGES.values():
        if not set(stage.upstream).isdisjoint(reached):
            reached.append(stage.name)
    return reached[1:]


def ancestors(name: str) -> list[str]:
    """The stages upstream of one, in order."""
    return [other for other in STAGES if name in dependents(other)]
