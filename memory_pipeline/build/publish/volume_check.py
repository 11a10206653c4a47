"""The `volume` check: whether facts are about to vanish. The other gates read the rows that exist, and pass no rows.

It counts a fact whatever its status, so a change or a retraction is no fall. Nor is `forget`, which purges the
published snapshot too.
"""

from typing import NamedTuple

from memory_pipeline.build.derive.deriver import Deriver
from memory_pipeline.errors import VOLUME, Damaged, Offence
from memory_pipeline.store.snapshots import Snapshots
from memory_pipeline.store.tables import Tables

WARNS_AT = 0.3  # the share of facts that is lost
BLOCKS_AT = 0.9
FEWEST_LOST = 5  # a space of two facts may lose both to any change of rules
ALL_SPACES = "(all)"


class Fall(NamedTuple):
    space: str
    before: int
    after: int

    @property
    def blocks(self) -> bool:
        return self.before - self.after >= BLOCKS_AT * self.before

    def as_offence(self) -> Offence:
        return Offence(VOLUME, "facts", self.space, "", f"{self.before:,} facts would fall to {self.after:,}")

    def __str__(self) -> str:
        return f"The facts of space {self.space!r} fall from {self.before:,} to {self.after:,}."


def falls(deriver: Deriver) -> list[Fall]:
    """The large falls from what is published to what is derived."""
    before, after = _published_counts(deriver), _counts(deriver.tables)
    unfinished = {part.space for part in deriver.stale(["facts"])}
    each = [
        Fall(space, count, after.get(space, 0)) for space, count in sorted(before.items()) if space not in unfinished
    ]
    large = list(filter(_is_large, each))
    # Many small spaces can be emptied without a large fall in any.
    total = Fall(ALL_SPACES, sum(fall.before for fall in each), sum(fall.after for fall in each))
    told = any(fall.blocks or not total.blocks for fall in large)
    return [*large, total] if _is_large(total) and not told else large


def _is_large(fall: Fall) -> bool:
    return fall.before - fall.after >= max(FEWEST_LOST, WARNS_AT * fall.before)


def _published_counts(deriver: Deriver) -> dict[str, int]:
    home, snapshots = deriver.home, Snapshots(deriver.home.derived)
    try:
        if not (snapshot := snapshots.current()):
            return {}
        if snapshot.release == 1 and home.config.extraction.is_built_in:
            return {}  # it was extracted by other rules, which explains any fall
        with Tables(snapshots.path(snapshot.name), read_only=True) as tables:
            tables.check_derived_from(home.log)
            return _counts(tables)
    except Damaged:
        return {}


def _counts(tables: Tables) -> dict[str, int]:
    return dict(tables.query("SELECT space, count(*) FROM facts WHERE known_to IS NULL GROUP BY space").iter_rows())
