"""The data of the page on a server: the timeline, and what waits for the owner's word."""

from memory_pipeline.exports.escaping import visible
from memory_pipeline.exports.redaction import Redactor
from memory_pipeline.exports.timeline import Json, Timeline
from memory_pipeline.read.review_queue import ReviewItem, review
from memory_pipeline.read.view import View
from memory_pipeline.rulings.forecasts import record_shown
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.facts import Fact
from memory_pipeline.store.home import Home


def live_version(home: Home, view: View, *, sensitive: bool) -> str:
    """Changes when the page would. Freshness moves with the clock, so each hour counts as a change."""
    entries = sorted(home.log.partitions(view.space).values())
    seen = view.snapshot_digest(), len(view.consolidated()), len(view.tail), len(view.rulings)  # The log may be ahead.
    return derive_id("", repr((view.space, entries, seen, f"{view.known_at:%F %H}", sensitive)))


def live_data(home: Home, view: View, *, sensitive: bool) -> Json:
    redactor = Redactor(view, sensitive=sensitive)
    timeline = Timeline(redactor)
    data = timeline.data()
    record_shown(home, view.space, timeline.forecasts, seen=True)
    waiting = review(view)
    shown = [_item(view, item) for item in waiting if sensitive or _is_plain(redactor, item)]
    return data | {"review": shown, "unconsolidated": len(view.tail)}


def _is_plain(redactor: Redactor, item: ReviewItem) -> bool:
    """The earlier fact counts as sensitive if the later one is."""
    return not item.against.sensitive if item.against else redactor.redacted(item.quote) == item.quote


def _item(view: View, item: ReviewItem) -> Json:
    def last_said(cited: ReviewItem | Fact) -> str:
        return max((f"{each.said_at:%F}" for each in map(view.message, cited.evidence_ids) if each), default="")

    earlier = item.against
    return {
        "kind": item.kind,
        "id": item.id,
        "quote": visible(item.quote),
        "day": last_said(item),
        "against": earlier and {"id": earlier.id, "quote": visible(earlier.quote), "day": last_said(earlier)},
        "reason": item.reason and item.reason.replace("_", " "),
        "needs_condition": item.reason == "measurement_without_setting",
    }
