"""How one fact bears on another, who said so, and how surely."""

from dataclasses import dataclass
from datetime import datetime

from memory_pipeline.read.view import View
from memory_pipeline.schema.claims import ClaimLink
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Relation, Status
from memory_pipeline.schema.facts import Fact, FactVersion, as_known_at
from memory_pipeline.schema.frames import from_frame

BY_RULE = "rule"
_PREFIX = "k"


@dataclass(frozen=True, slots=True, kw_only=True)
class FactLink:
    """A later fact replaces an earlier one, or may. With `same`, one fact was said again in other words."""

    id: str | None  # for `confirm` and `dismiss`; a repeat has none
    relation: Relation
    earlier_id: str
    earlier_quote: str
    later_id: str
    later_quote: str
    observed_at: datetime  # of the later words
    judged_by: str  # rule, judge, a language model's name, agent or person
    score: float | None = None


def link_id(earlier: Fact | FactVersion, later: Fact | FactVersion) -> str:
    return derive_id(_PREFIX, earlier.space, earlier.id, later.id)


def ends_of(view: View, id: str) -> tuple[FactVersion, FactVersion] | None:
    """The earlier and the later fact of the link with this id."""
    for earlier in view.versions() if id.startswith(_PREFIX) else ():
        if (later := _later(view, earlier)) and link_id(earlier, later) == id:
            return earlier, later
    return None


def links_of(view: View, version: FactVersion) -> list[FactLink]:
    """To what it follows, to what follows it, and among its own quotes."""
    pairs = [(earlier, version) for earlier in view.lookup.followed_by(version.id)]
    pairs += [(version, later)] if (later := _later(view, version)) else []
    return [*(link_between(view, *pair) for pair in pairs), *_repeats(view, version)]


def link_between(view: View, earlier: FactVersion, later: FactVersion) -> FactLink:
    is_sure = earlier.superseded_by and view.lookup.status(earlier) is not Status.DISPUTED
    judged_by, score = _who_judged(view, earlier, later)
    return FactLink(
        id=link_id(earlier, later),
        relation=Relation.REPLACES if is_sure else Relation.MAY_REPLACE,
        earlier_id=earlier.id,
        earlier_quote=earlier.quote,
        later_id=later.id,
        later_quote=later.quote,
        observed_at=view.quotes(claims=[later.claim_id])[0].message.observed_at,
        judged_by=judged_by,
        score=score,
    )


def _later(view: View, version: FactVersion) -> FactVersion | None:
    return view.lookup.by_id(version.superseded_by) or view.lookup.doubter(version)


def _who_judged(view: View, earlier: FactVersion, later: FactVersion) -> tuple[str, float | None]:
    old, new = (set(view.lookup.evidence_ids(version)) for version in (earlier, later))
    said_so = {
        ruling.details["by"]
        for ruling in view.rulings
        if ruling.action is Action.LINK and ruling.details["replaces"] and not new.isdisjoint(ruling.details["later"])
        if any(span.evidence_id in old for span in ruling.spans)
    }
    if said_so:
        return "person" if "person" in said_so else "agent", None
    # A doubt that ends in superseding was settled by the rule of the timeline.
    fitting = [Relation.REPLACES] if earlier.superseded_by else [Relation.REPLACES, Relation.MAY_REPLACE]
    links = [link for link in _claim_links(view, earlier, later) if link.relation in fitting]
    best = max(links, key=lambda link: (link.score, link.id), default=None)
    return (best.judged_by, _score(best)) if best else (BY_RULE, None)


def _repeats(view: View, version: FactVersion) -> list[FactLink]:
    links = [link for link in _claim_links(view, version, version) if link.relation is Relation.SAME]
    ends = [id for link in links for id in (link.earlier_id, link.later_id)]
    quotes = {quote.claim_id: quote for quote in view.quotes(claims=ends)}
    return [
        FactLink(
            id=None,
            relation=Relation.SAME,
            earlier_id=version.id,
            earlier_quote=quotes[link.earlier_id].text,
            later_id=version.id,
            later_quote=quotes[link.later_id].text,
            observed_at=quotes[link.later_id].message.observed_at,
            judged_by=link.judged_by,
            score=_score(link),
        )
        for link in sorted(links, key=lambda link: (link.known_from, link.id))
        if link.earlier_id in quotes
    ]


def _score(link: ClaimLink) -> float | None:
    """A language model gives a verdict, and no figure."""
    return link.score if link.judged_by == "judge" else None


def _claim_links(view: View, earlier: FactVersion, later: FactVersion) -> list[ClaimLink]:
    old, new = (as_known_at(version, view.known_at).claim_ids for version in (earlier, later))
    links = from_frame(ClaimLink, view.about_claims("links", "later_id", new))
    return [link for link in links if link.earlier_id in old and link.known_from <= view.known_at]
