"""Holds each claim against a few earlier ones that it may bear on, and links those that it repeats or replaces.

The search for candidates sees only what was known by then, so a link never depends on anything said later.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memory_pipeline.judges import Judges, PairJudgement, Text
from memory_pipeline.judges.labels import Trait
from memory_pipeline.schema.claims import ClaimLink
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Change, Relation, Stance, Timing
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.stages.claim_vectors import MEANING_BYTES, UNIT
from memory_pipeline.stages.extraction.worth_keeping import WORTH_A_LINK
from memory_pipeline.stages.statements import SAID_ORDER
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text.terms import fold, terms

VERSION = 4


class Thresholds(NamedTuple):
    same: float
    replaces: float
    may_replace: float


WITH_ENCODER = Thresholds(same=0.6, replaces=0.87, may_replace=0.45)
BY_WORDS = Thresholds(same=0.9, replaces=0.95, may_replace=0.7)
_CANDIDATES = 3
_NEAR = 0.32  # the least cosine of a candidate
_NEAR_A_SLIGHT_CLAIM = 0.55
_NEARLY_AS_NEAR = 0.1  # how far a candidate may lag behind the nearest
_FEW_CLAIMS = 30  # until a speaker has made so many, even a distant one is a candidate
_SURE = 0.97  # about as sure as the judge gets
_TERSE_BYTES = 110
_A_HANDFUL = 5  # among more claims than this, a judge alone supersedes nothing
_SITTING_SECONDS = 6 * 3600
_ROWS_A_STEP = 256
_LASTING = (Timing.PRESENT, Timing.FUTURE, Timing.CONDITIONAL)
_LINKABLE = [Stance.ASSERTED.value, Stance.SLIGHT.value, Stance.ANSWER.value]
_NUMBER = re.compile(r"\d+")


class Side(NamedTuple):
    """One thing that a claim says, as linking needs it."""

    claim_id: str
    evidence_id: str
    part: int
    parts: int
    subject: str
    quote: str
    stance: str
    timing: str
    topic: str
    object: str | None
    negated: bool
    tells_of_change: bool
    worth: float | None
    observed_at: int
    period_start: int | None

    @property
    def numbers(self) -> set[str]:
        return set(_NUMBER.findall(self.quote))


class Search(NamedTuple):
    links: list[ClaimLink]
    searched: list[int]  # digests, each of all the claims up to one


def find_links(
    evidence: pl.DataFrame,
    claims: pl.DataFrame,
    topics: pl.DataFrame,
    vocabulary: Vocabulary,
    judges: Judges,
    stored: pl.DataFrame,
    searched: Sequence[int],
) -> Search:
    """One space's links. The last search's, which are `stored`, stand as far as the claims that it `searched` do."""
    said = _in_order_known(evidence, claims, topics, vocabulary)
    valid = stored.join(said.select("row", "search_digest", later_id="claim_id"), on=["later_id", "search_digest"])
    done = said.filter(pl.col("search_digest").is_in([*searched, *valid["search_digest"]])).select(pl.max("row")).item()
    limits = WITH_ENCODER if judges.has_encoder else BY_WORDS
    pairs = list(_candidates(said, 0 if done is None else done + 1))
    rows = sorted({row for pair in pairs for row in pair[:2]})
    sides = dict(zip(rows, map(Side._make, said[rows].select(Side._fields).iter_rows()), strict=True))
    pairs = [
        (one, other, among) for one, other, among in pairs if _is_worth_asking(sides[one], sides[other], among, limits)
    ]
    space = said["space"][0] if pairs else ""
    texts = {row: Text(space, side.evidence_id, side.quote) for row, side in sides.items()}
    answers = judges.pairs([(texts[earlier], texts[later]) for earlier, later, _ in pairs])

    found: dict[int, list[tuple[Side, Relation, float]]] = {}
    for (earlier, later, among), answer in zip(pairs, answers, strict=True):
        if relation := _relation(sides[earlier], sides[later], answer, among, limits):
            found.setdefault(later, []).append((sides[earlier], *relation))
    links = [
        ClaimLink(
            space=space,
            id=derive_id("k", space, earlier.claim_id, earlier.part, sides[row].claim_id),
            earlier_id=earlier.claim_id,
            earlier_part=earlier.part,
            earlier_evidence_id=earlier.evidence_id,
            later_id=sides[row].claim_id,
            later_part=sides[row].part,
            later_evidence_id=sides[row].evidence_id,
            relation=relation,
            score=round(score, 3),
            judged_by="judge",
            known_from=said["known_from"][row],
            search_digest=said["search_digest"][row],
        )
        for row, linked in found.items()
        for earlier, relation, score in _consistent(sides[row], linked)
    ]
    unique = {link.id: link for link in reversed(links)}
    # At doubling distances from the end, so that a late claim costs about as much as the claims after it.
    bookmarks = [said["search_digest"][-(2**power)] for power in range(said.height.bit_length())]
    return Search([*from_frame(ClaimLink, valid.unique("id").drop("row")), *unique.values()], bookmarks)


def _in_order_known(
    evidence: pl.DataFrame, claims: pl.DataFrame, topics: pl.DataFrame, vocabulary: Vocabulary
) -> pl.DataFrame:
    """A row for each thing said that can be linked. `search_digest` stands for its claim and all before it."""
    messages = evidence.sort(SAID_ORDER).select("author", "project", evidence_id="id")
    linkable = claims.filter(pl.col("stance").is_in(_LINKABLE), ~pl.col("inferred"))
    linkable = linkable.filter(pl.col("worth").fill_null(1).ge(WORTH_A_LINK) | pl.col("stance").ne(Stance.ANSWER.value))
    personal = [key for key, topic in vocabulary.items() if topic.personal]
    said = (
        topics.drop("space", "evidence_id")
        .filter(pl.col("meaning").bin.size() == MEANING_BYTES)  # a purge may meet rows of an older release
        .join(linkable.rename({"id": "claim_id"}), on="claim_id")
        .join(messages.with_row_index("order"), on="evidence_id")
        .sort("known_from", "order", "start", "claim_id", "part")
        .with_columns(
            pl.col("observed_at", "period_start").dt.epoch("s"),
            parts=pl.len().over("claim_id"),
            tells_of_change=pl.col("traits").list.contains(Trait.CHANGE.value) | pl.col("change").ne(Change.NONE.value),
            personal=pl.col("topic").is_in(personal),
        )
    )
    digests = np.cumsum(said.select(*Side._fields, "author", "project", "personal").hash_rows().to_numpy())
    said = said.with_row_index("row").with_columns(search_digest=digests.view(np.int64))
    return said.with_columns(pl.col("search_digest").last().over("claim_id"))


def _candidates(said: pl.DataFrame, first_row: int) -> Iterator[tuple[int, int, int]]:
    """Pairs of rows, the earlier first, and how many it was chosen from. Cosines of whole numbers are exact."""
    wanted = said.filter((pl.col("row").max() >= first_row).over("author"))
    for own in wanted.partition_by("author"):
        meanings = np.frombuffer(b"".join(own["meaning"].to_list()), np.int8).reshape(-1, MEANING_BYTES)
        vectors = meanings.astype(np.float32)
        rows, order, personal = (own[name].to_numpy() for name in ("row", "order", "personal"))
        projects = own["project"].rank("dense").fill_null(0).to_numpy()
        stands = (own["stance"].eq(Stance.ASSERTED.value) | own["tells_of_change"]).to_numpy()
        earlier_vectors = vectors * stands[:, None]
        for start in range(int(np.searchsorted(rows, first_row)), len(rows), _ROWS_A_STEP):
            end = min(start + _ROWS_A_STEP, len(rows))
            for at, cosines in enumerate(vectors[start:end] @ earlier_vectors[:end].T, start):
                least = (_NEAR if stands[at] else _NEAR_A_SLIGHT_CLAIM) * min(1.0, at / _FEW_CLAIMS)
                in_scope = (projects[:at] == projects[at]) | (personal[:at] & personal[at])
                for other in _nearest(cosines[:at] * (in_scope & (order[:at] < order[at])), least * UNIT**2):
                    yield int(rows[other]), int(rows[at]), at


def _nearest(cosines: NDArray[np.float32], least: float) -> Iterator[int]:
    """The places of the few greatest, and of equals the latest."""
    left = cosines[::-1].copy()
    greatest = left.max(initial=0)
    for _ in range(min(_CANDIDATES, len(left))):
        place = int(left.argmax())
        if left[place] <= least or greatest - left[place] > _NEARLY_AS_NEAR * UNIT**2:
            return
        left[place] = 0
        yield len(left) - 1 - place


def _is_worth_asking(earlier: Side, later: Side, among: int, limits: Thresholds) -> bool:
    """Whether even a sure answer could make a link, against the odds of this pair."""
    sure = (PairJudgement(_SURE, 0, 1 - _SURE), PairJudgement(0, _SURE, 1 - _SURE))
    return _may_bear_on(earlier, later) and any(_relation(earlier, later, answer, among, limits) for answer in sure)


def _may_bear_on(earlier: Side, later: Side) -> bool:
    """They are about the same person, and the parser didn't already find them to say the same."""
    is_named = fold(earlier.subject) in fold(later.quote) or fold(later.subject) in fold(earlier.quote)
    return (earlier.subject == later.subject or is_named) and fold(earlier.quote) != fold(later.quote)


def _relation(
    earlier: Side, later: Side, answer: PairJudgement, among: int, limits: Thresholds
) -> tuple[Relation, float] | None:
    by_chance = min(1.0, _FEW_CLAIMS / among) ** 0.5  # among many claims, some look alike for no reason
    if (score := _weighed(answer.same, by_chance**2 * _credit(earlier, later, among))) >= limits.same and _can_be_one(
        earlier, later
    ):
        return Relation.SAME, score
    score = _weighed(answer.replaces, 1.0 if answer.is_final else by_chance * _prior(earlier, later, among))
    if score < limits.may_replace:
        return None
    is_plain = answer.is_final or among <= _A_HANDFUL or _shows_a_change(earlier, later)
    is_sure = score >= limits.replaces and earlier.timing in _LASTING and is_plain
    return Relation.REPLACES if is_sure else Relation.MAY_REPLACE, score


def _shows_a_change(earlier: Side, later: Side) -> bool:
    """Among many claims, only a statement that announces a change or drops the old number may supersede."""
    # A long sentence says several things, and the change that it announces is often to another of them.
    is_terse = max(len(side.quote.encode(errors="replace")) for side in (earlier, later)) <= _TERSE_BYTES
    announces = is_terse and later.tells_of_change
    return later.stance == Stance.ASSERTED and (
        announces or bool(earlier.numbers and not earlier.numbers & later.numbers)
    )


def _weighed(probability: float, factor: float) -> float:
    return probability * factor / (probability * factor + 1 - probability)


def _prior(earlier: Side, later: Side, among: int) -> float:
    """What the judge can't see, as a factor on its odds. It learnt from pairs of which two in five were changes."""
    tells_of_change = later.tells_of_change
    say_alike = later.object is not None and (earlier.object, earlier.negated) == (later.object, later.negated)
    factors = [
        (earlier.timing not in _LASTING, 0.25),  # what happened stays true
        (later.timing == Timing.OCCASION and not tells_of_change, 0.5),
        (later.timing == Timing.OCCASION and later.negated, 0.02),  # "Ugh, never again!"
        (among <= _FEW_CLAIMS and earlier.topic == later.topic and not say_alike, 1.9),
        (say_alike and not (tells_of_change or later.numbers), 0.2),
        (among > _FEW_CLAIMS and not (tells_of_change or later.numbers), _FEW_CLAIMS / among),
        (later.observed_at - earlier.observed_at < _SITTING_SECONDS and not tells_of_change, 0.1),
    ]
    return _credit(earlier, later, among) * math.prod(factor for applies, factor in factors if applies)


def _credit(earlier: Side, later: Side, among: int) -> float:
    """The judge learnt from statements that say something. Among many claims, vague ones get less credit."""
    worths = (1.0 if side.worth is None else max(side.worth, 0.1) for side in (earlier, later))
    return math.prod(worths) if among > _FEW_CLAIMS else 1.0


def _can_be_one(earlier: Side, later: Side) -> bool:
    """Merging shows one quote for both, so the later must hold no other subject, number, date or further part."""
    is_other_occasion = earlier.timing != Timing.PRESENT and earlier.period_start != later.period_start
    alike = earlier.subject == later.subject and earlier.stance == Stance.ASSERTED and later.parts == 1
    return alike and later.numbers <= earlier.numbers and not is_other_occasion


def _consistent(later: Side, linked: Sequence[tuple[Side, Relation, float]]) -> Iterator[tuple[Side, Relation, float]]:
    """One link for each earlier claim, to the half that the later one is about, and no more than one repeat."""
    words = set(terms(later.quote))

    def fit(link: tuple[Side, Relation, float]) -> tuple[bool, bool]:
        return not words.isdisjoint(terms(link[0].object or "")), link[0].topic == later.topic

    by_claim = {link[0].claim_id: link for link in sorted(linked, key=fit)}
    repeats = [link for link in by_claim.values() if link[1] is Relation.SAME]
    yield from sorted(repeats, key=lambda link: -link[2])[:1]
    for link in by_claim.values():
        if link[1] is not Relation.SAME:
            is_unplaced = link[0].parts > 1 and not any(fit(link))
            yield (link[0], Relation.MAY_REPLACE, link[2]) if is_unplaced else link
