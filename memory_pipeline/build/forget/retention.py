"""`retention_days`: forgets what was said too long ago, but for what a person confirmed."""

from datetime import timedelta

from memory_pipeline import progress
from memory_pipeline.build.forget.purge import purge_if_free
from memory_pipeline.schema.enums import Action, Origin
from memory_pipeline.schema.evidence import Span
from memory_pipeline.schema.times import to_micros
from memory_pipeline.store import erasure
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import Log


def forget_expired(home: Home) -> int:
    """In every space. Returns how many messages went."""
    if (days := home.config.retention_days) is None:
        return 0
    log, now, count = home.log, home.now(), 0
    with log.connection() as connection:
        query = (
            "SELECT space, id FROM messages WHERE observed_at < ? AND coalesce(text, sealed) IS NOT NULL "
            "AND origin IS NOT ?"
        )
        old: dict[str, set[str]] = {}
        for space, id in connection.execute(query, (to_micros(now - timedelta(days=days)), Origin.CONFIRMED)):
            old.setdefault(space, set()).add(id)
    for space, ids in old.items():
        with log.transaction():  # so that no confirmation slips in between
            if expired := sorted(ids - _confirmed(log, space)):
                erasure.erase(log, space, expired, now)
                count += len(expired)
    if count:
        progress.notice(f"Messages forgotten because of `retention_days = {days}`: {count:,}.")
        purge_if_free(home)
    return count


def _confirmed(log: Log, space: str) -> set[str]:
    """The messages with words that a person confirmed, and has not retracted since."""
    spans: set[Span] = set()
    for ruling in log.rulings(space):
        if ruling.action is Action.CONFIRM:
            spans.update(ruling.spans)
        elif ruling.action is Action.RETRACT and not ruling.details.get("spared"):
            spans.difference_update(ruling.spans)
    return {span.evidence_id for span in spans}
