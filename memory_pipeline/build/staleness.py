"""What is stale. The recorded fingerprint and log position of each stage, space and month alone decide it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from memory_pipeline.build.graph import STAGES, Fingerprint, fingerprints
from memory_pipeline.errors import Damaged
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import WHOLE_SPACE, Mark, Partition
from memory_pipeline.store.snapshots import Snapshots
from memory_pipeline.store.tables import Progress, Records, Tables

VECTORS = "vectors"  # recorded like a stage, but publishing doesn't wait for it: words alone still find a message
NEW_ENTRIES = "new entries"
ASKED_FOR = "a backfill asked for it"
_CHANGED = Fingerprint(
    schema="its schema changed",
    settings="its settings changed",
    logic="its logic changed",
    upstream="a stage upstream changed",
)


@dataclass(frozen=True, slots=True)
class StalePart:
    stage: str
    space: str
    month: str  # or WHOLE_SPACE
    reason: str
    after: int  # rows up to this log position stand
    up_to: int

    @property
    def partition(self) -> Partition:
        return Partition(self.space, self.month)


def stale_parts(records: Records, marks: Mapping[Partition, Mark], current: Mapping[str, str]) -> list[StalePart]:
    """What the stages in `current` lack to reach `marks` with those fingerprints."""
    months = {partition: mark for partition, mark in marks.items() if partition.month != WHOLE_SPACE}
    # Positions only grow, so their sum changes with any entry of the space.
    totals: Counter[str] = Counter()
    for partition, mark in marks.items():
        totals[partition.space] += mark.position
    spaces = {Partition(space, WHOLE_SPACE): Mark(total, 0) for space, total in totals.items()}

    parts = []
    for name, fingerprint in current.items():
        targets = marks if name == "evidence" else months if name == VECTORS or STAGES[name].monthly else spaces
        recorded, begun, found = records.get(name, {}), Progress(fingerprint, 0), []
        for partition, mark in targets.items():
            done = recorded.get(partition, begun)
            if done.fingerprint != fingerprint:
                found.append(StalePart(name, *partition, _why(done.fingerprint, fingerprint), 0, mark.position))
            elif 0 < done.position < mark.restated_at:
                found.append(StalePart(name, *partition, "a new owner or model reply", 0, mark.position))
            elif done.position != mark.position:
                found.append(StalePart(name, *partition, NEW_ENTRIES, done.position, mark.position))
        parts += sorted(found, key=attrgetter("space", "month"))
    return parts


def cut_of(records: Records) -> dict[Partition, Mark]:
    """How much of the log `evidence` has taken in. Every other stage follows it, however the log moves on."""
    return {partition: Mark(done.position, 0) for partition, done in records.get("evidence", {}).items()}


def with_vectors(current: Mapping[str, str]) -> dict[str, str]:
    return {**current, VECTORS: current["search_index"]}


def months(home: Home) -> list[str]:
    return sorted({partition.month for partition in home.log.partitions()} - {WHOLE_SPACE})


def published_records(home: Home) -> Records:
    snapshots = Snapshots(home.derived)
    if not (snapshot := snapshots.current()):
        return {}
    with Tables(snapshots.path(snapshot.name), read_only=True) as tables:
        return tables.progress()


def unpublished(home: Home, up_to: str | None = None) -> list[StalePart]:
    """What a run would add to the published snapshot. It takes no lock."""
    try:
        records = published_records(home)
    except Damaged:
        records = {}
    current = fingerprints(home, up_to) if up_to else with_vectors(fingerprints(home))
    return stale_parts(records, home.log.partitions(), current)


def summarise(parts: Iterable[StalePart]) -> str:
    """Such as "topics (2026-01, 2026-02), facts"."""
    by_stage: dict[str, set[str]] = {}
    for part in parts:
        by_stage.setdefault(part.stage, set()).update({part.month} - {WHOLE_SPACE})
    return ", ".join(f"{name} ({', '.join(sorted(owed))})" if owed else name for name, owed in by_stage.items())


def _why(recorded: str, current: str) -> str:
    if not recorded:
        return ASKED_FOR
    return next(
        why for why, old, new in zip(_CHANGED, recorded.split("-"), current.split("-"), strict=False) if old != new
    )
