"""`why`: the chain from a row down to the messages that it quotes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory_pipeline.errors import NotFound
from memory_pipeline.read.facts.links import FactLink, links_of
from memory_pipeline.read.view import Quote, View
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.facts import Fact
from memory_pipeline.schema.reflection import Reflection
from memory_pipeline.stages import reflection
from memory_pipeline.stages.reflection_input import Known


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    """What the judges made of a claim. A score runs from 0 to 1."""

    worth: float | None  # None if it was kept without asking them
    topics: dict[str, float | None]
    traits: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """One message of the chain, and the claim that was read from it, if any."""

    message: Message
    claim_id: str | None = None
    extractor: str | None = None
    start: int | None = None
    end: int | None = None
    quote: str | None = None
    scores: Scores | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruling:
    """A logged ruling, as far as a reader needs it."""

    action: Action
    observed_at: datetime
    note: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Why:
    id: str
    kind: str  # fact, claim, message, quarantined, pattern, association, loop or forecast
    wording: str
    facts: list[Fact]  # the fact itself and those that it replaced, or the facts that a claim or message backs
    chain: list[Link]
    decisions: list[Ruling]
    links: list[FactLink] = field(default_factory=list)  # how a fact bears on others, and they on it


def why(view: View, id: str) -> Why:
    for explain in (_fact, _message, _claim, _quarantined, _former_fact, _reflection):
        if found := explain(view, id):
            kind, wording, facts, chain = found
            version = view.version(id) if kind == "fact" else None
            return Why(
                id=version.id if version else id,
                kind=kind,
                wording=wording,
                facts=facts,
                chain=_scored(view, chain),
                decisions=_rulings(view, chain),
                links=links_of(view, version) if version else [],
            )
    raise NotFound(f"Space {view.space!r} has nothing with the id {id!r}. Check the id, --space and --known-at.")


Found = tuple[str, str, list[Fact], list[Link]] | None


def _fact(view: View, id: str) -> Found:
    if not (version := view.version(id)):
        return None
    fact = view.lookup.fact(version)
    chain = _links(view.quotes(claims=version.claim_ids, messages=fact.evidence_ids))
    if proposal := view.message(version.proposal_id or ""):
        chain.insert(0, Link(message=proposal))
    replaced = [view.lookup.fact(v) for v in view.lookup.followed_by(fact.id) if v.superseded_by == fact.id]
    return "fact", fact.wording, [fact, *replaced], chain


def _message(view: View, id: str) -> Found:
    if not (message := view.message(id)):
        return None
    chain = _links(view.quotes(messages=[id])) or [Link(message=message)]
    return "message", message.text, view.facts_for([id], retracted=True), chain


def _claim(view: View, id: str) -> Found:
    if not (chain := _links(view.quotes(claims=[id]))):
        return None
    versions = [version for version in view.lookup.backed_by(chain[0].message.id) if id in version.claim_ids]
    return "claim", chain[0].quote or "", [view.lookup.fact(version) for version in versions], chain


def _quarantined(view: View, id: str) -> Found:
    for held in view.quarantine():
        if held.id == id and (message := view.message(held.evidence_id)):
            link = Link(message=message, extractor=held.extractor, start=held.start, end=held.end, quote=held.quote)
            return "quarantined", f'"{held.quote}" was held back: {held.reason}', [], [link]
    return None


def _former_fact(view: View, id: str) -> Found:
    """Today's rules make no fact of the words that this id stood for."""
    place = view.place_of(id)
    return _message(view, place.claim.evidence_id) if place else None


def _reflection(view: View, id: str) -> Found:
    finders: dict[str, Callable[[Known], Sequence[Reflection]]] = {
        "pattern": reflection.find_patterns,
        "association": reflection.find_associations,
        "loop": reflection.find_loops,
        "forecast": reflection.make_forecasts,
    }
    for kind, find in finders.items():
        for row in find(view.known()):
            if row.id == id:
                cited = filter(None, map(view.message, (*row.evidence_ids, *getattr(row, "counter_evidence_ids", ()))))
                return kind, row.wording, [], [Link(message=message) for message in cited]
    return None


def _links(quotes: Iterable[Quote]) -> list[Link]:
    return [
        Link(message=q.message, claim_id=q.claim_id, extractor=q.extractor, start=q.start, end=q.end, quote=q.text)
        for q in quotes
    ]


def _scored(view: View, chain: list[Link]) -> list[Link]:
    ids = [link.claim_id for link in chain if link.claim_id]
    claims = view.about_claims("claims", "id", ids).select("id", "worth")
    scores = {id: Scores(worth=worth, topics={}, traits=[]) for id, worth in claims.iter_rows()}
    filed = view.about_claims("topics", "claim_id", ids).sort("part")
    for id, topic, score, traits in filed.select("claim_id", "topic", "topic_score", "traits").iter_rows():
        scores[id].topics[topic] = score
        scores[id].traits[:] = traits or ()
    return [replace(link, scores=scores.get(link.claim_id or "")) for link in chain]


def _rulings(view: View, chain: list[Link]) -> list[Ruling]:
    messages = {link.message.id for link in chain}
    return [
        Ruling(action=ruling.action, observed_at=ruling.observed_at, note=ruling.note)
        for ruling in view.rulings
        if any(span.evidence_id in messages for span in ruling.spans)
    ]
