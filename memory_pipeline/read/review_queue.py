"""What waits for a person's word, and how often they found the memory right."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from memory_pipeline.errors import BadInput
from memory_pipeline.read.confidence_intervals import Share, proportion
from memory_pipeline.read.facts.links import link_id
from memory_pipeline.read.view import View
from memory_pipeline.schema.claims import Quarantined
from memory_pipeline.schema.enums import Action, Origin, Status
from memory_pipeline.schema.evidence import Message, Ruling, Span
from memory_pipeline.schema.facts import Fact
from memory_pipeline.schema.frames import from_frame


class Matter(StrEnum):
    PROFILE_CHANGE = "profile_change"
    DISPUTE = "dispute"
    DOUBT = "doubt"
    QUARANTINED = "quarantined"
    IMPORTED = "imported"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewItem:
    """`confirm(id)` accepts it, and `dismiss(id)` turns it down."""

    kind: Matter
    id: str
    quote: str
    evidence_ids: list[str]
    against: Fact | None = None  # the pinned, confirmed or earlier fact that it contradicts, or may replace
    reason: str | None = None  # why it is in quarantine


def review(view: View, *, imported: bool = False) -> list[ReviewItem]:
    items = []
    for version in view.versions():
        rival = view.lookup.by_id(version.disputed_with)
        # Of two sides, the later one is the item.
        if rival and version.superseded_by is None and view.lookup.status(version) is Status.DISPUTED:
            fact, kind = view.lookup.fact(version), Matter.PROFILE_CHANGE if rival.pinned else Matter.DISPUTE
            against = view.lookup.fact(rival)
            items.append(
                ReviewItem(kind=kind, id=fact.id, quote=fact.quote, evidence_ids=fact.evidence_ids, against=against)
            )
    items.sort(key=lambda item: (item.kind is Matter.DISPUTE, item.id))
    items += _doubts(view)
    items += [
        ReviewItem(kind=Matter.QUARANTINED, id=q.id, quote=q.quote, evidence_ids=[q.evidence_id], reason=q.reason)
        for q in _unreviewed_quarantine(view)
    ]
    if imported:
        messages = unconfirmed_imports(view)
        items += [ReviewItem(kind=Matter.IMPORTED, id=m.id, quote=m.text, evidence_ids=[m.id]) for m in messages]
    return items


def unconfirmed_imports(view: View) -> list[Message]:
    """Another system's memories that nobody has adopted or turned down, in the order said."""
    stored = view.consolidated().filter(pl.col("origin") == Origin.IMPORTED_MEMORY.value)
    newer = [message for message in view.tail if message.origin == Origin.IMPORTED_MEMORY]
    settled = {span.evidence_id for span in _spans(view.rulings, Action.DISMISS)}
    waiting = (message for message in (*from_frame(Message, stored), *newer) if message.id not in settled)
    return sorted(waiting, key=lambda message: (message.observed_at, message.id))


def span_of(held: Quarantined) -> Span:
    """Words that a model made up have no place in their message."""
    return Span(held.evidence_id, held.start or 0, held.end or 0)


def sample(view: View, size: int) -> list[Fact]:
    """Random facts that hold and have no rating yet."""
    if size < 1:
        raise BadInput(f"{size!r} is no size for a sample. Give a whole number from 1.")
    rated = {ruling.details.get("fact") for ruling in view.rulings if ruling.action is Action.RATE}
    unrated = [version for version in view.versions() if version.id not in rated and view.lookup.holds(version)]
    return [view.lookup.fact(version) for version in random.sample(unrated, min(size, len(unrated)))]


def rated_right(ratings: Iterable[Ruling]) -> Share:
    """A fact's last rating counts."""
    last = {(rating.space, rating.details["fact"]): rating.details["right"] for rating in ratings}
    return proportion(list(last.values()))


def _doubts(view: View) -> list[ReviewItem]:
    """The newest first. One fact may put several in doubt, so an item has the id of its link."""
    lookup = view.lookup
    pairs = [(lookup.fact(v), lookup.fact(later)) for v in view.versions() if (later := lookup.doubter(v))]
    pairs.sort(key=lambda pair: (pair[1].observed_at, pair[0].id), reverse=True)
    return [
        ReviewItem(kind=Matter.DOUBT, id=link_id(old, new), quote=new.quote, evidence_ids=new.evidence_ids, against=old)
        for old, new in pairs
    ]


def _unreviewed_quarantine(view: View) -> list[Quarantined]:
    settled = _spans(view.rulings, Action.DISMISS)
    return [held for held in view.quarantine() if span_of(held) not in settled]


def _spans(rulings: Iterable[Ruling], action: Action) -> set[Span]:
    return {span for ruling in rulings if ruling.action is action for span in ruling.spans}
