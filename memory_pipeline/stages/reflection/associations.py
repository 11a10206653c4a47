"""Associations: two episodes, a month or more apart, that share words which are rare in this memory."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import combinations
from typing import NamedTuple

from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Kind
from memory_pipeline.schema.reflection import Association
from memory_pipeline.stages.reflection.clause_words import Phrase, spell
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.episodes import Telling, read_tellings
from memory_pipeline.stages.reflection.input_sentences import Remark, read_remarks
from memory_pipeline.stages.reflection.named_dates import DAY
from memory_pipeline.stages.reflection.shared_columns import grounds, shorten, templates
from memory_pipeline.stages.reflection_input import Known
from memory_pipeline.text.languages import is_han

MOST_ASSOCIATIONS = 10
_APART = timedelta(days=30)
_RARE = 4  # days on which the speaker used the word; more is a recurrence
_MOST_REMARKS = 12


class _Pair(NamedTuple):
    strength: float
    earlier: Remark
    later: Remark
    shared: list[Phrase]


def find_associations(known: Known) -> list[Association]:
    """The strongest few. No message is in two of them."""
    pairs = sorted(_pairs(known), key=lambda pair: (-pair.strength, pair.later.span, pair.earlier.span))
    found: list[Association] = []
    used: set[object] = set()
    for pair in pairs:
        marks = {pair.earlier.evidence_id, pair.later.evidence_id, tuple(w.term for p in pair.shared for w in p)}
        if used.isdisjoint(marks) and len(found) < MOST_ASSOCIATIONS:
            used |= marks
            found.append(_association(known, pair))
    return found


def latest_first(association: Association) -> tuple[float, str]:
    return -association.known_from.timestamp(), association.id


def _pairs(known: Known) -> Iterator[_Pair]:
    told = {id(telling.remark): telling for telling in read_tellings(known)}
    uses: dict[tuple[str, str], list[Remark]] = defaultdict(list)
    for remark in read_remarks(known):
        own = [clause for clause in remark.parsed.clauses if not clause.sense.theirs]
        for term in {word.term for clause in own for phrase in clause.phrases for word in phrase if not word.broad}:
            uses[remark.subject, term].append(remark)
    rare: dict[tuple[int, int], tuple[Remark, Remark, dict[str, int]]] = {}
    for (_, term), remarks in uses.items():
        if 1 < len(remarks) <= _MOST_REMARKS and (days := len({remark.day for remark in remarks})) <= _RARE:
            specific = [remark for remark in remarks if id(remark) in told or _is_a_warning(remark)]
            for earlier, later in combinations(specific, 2):
                if _are_apart(earlier, later, told.get(id(later))):
                    rare.setdefault((id(earlier), id(later)), (earlier, later, {}))[2][term] = days
    for earlier, later, days_of in rare.values():
        if pair := _weigh(earlier, later, days_of):
            yield pair


def _are_apart(earlier: Remark, later: Remark, telling: Telling | None) -> bool:
    """A later telling of the same occasion is no second episode."""
    happened = telling.days.end - DAY if telling else later.day
    return happened - earlier.day >= _APART and Cue.RETOLD not in later.parsed.cues


def _is_a_warning(remark: Remark) -> bool:
    """A complaint, a lesson or a decision is what a later mishap may go back to."""
    return remark.went_wrong or any(s.kind in (Kind.LESSON, Kind.DECISION) for s in remark.statements)


def _weigh(earlier: Remark, later: Remark, days_of: dict[str, int]) -> _Pair | None:
    """One rare word is a coincidence, unless it is part of a shared phrase, or both tell of trouble with it."""
    if None not in (earlier.project, later.project) and earlier.project != later.project:
        return None
    ours, theirs = ({w.term for c in remark.parsed.clauses for w in c.words} for remark in (earlier, later))
    if ours == theirs and earlier.parsed.cues == later.parsed.cues:
        return None  # the same thing, told again
    shared = [
        common
        for clause in later.parsed.clauses
        for phrase in clause.phrases
        if any(word.term in days_of for word in phrase) and (common := tuple(w for w in phrase if w.term in ours))
    ]
    shared = list(dict.fromkeys(shared))
    words = sum(_count_words(phrase) for phrase in shared)
    troubled = _is_a_warning(earlier) and later.went_wrong
    if words + troubled < 2:
        return None
    return _Pair(words + 2 * troubled + sum(1 / days for days in sorted(days_of.values())), earlier, later, shared)


def _count_words(phrase: Phrase) -> float:
    """Most Chinese words have two characters."""
    return len(spell(phrase)) / 2 if all(is_han(word.surface) for word in phrase) else len(phrase)


def _association(known: Known, pair: _Pair) -> Association:
    earlier, later = pair.earlier, pair.later
    wording = templates(later.quote)["association"].format(
        earlier=shorten(earlier.quote), first=earlier.day, later=shorten(later.quote), last=later.day
    )
    return Association(
        id=derive_id("a", known.space, *earlier.span, *later.span),
        earlier_quote=earlier.quote,
        later_quote=later.quote,
        shared_words=tuple(map(spell, pair.shared)),
        days_apart=(later.day - earlier.day).days,
        **grounds(known, wording, [earlier, later]),
    )
