"""Which part of a sentence a fact, a ruling or an old id is about.

"I like jazz and opera." makes two facts with one quote. A ruling on one of them records where each part's object stands
in the message. Topics, rules and judges may change how the sentence is read, but not where its words are.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any, TypeVar

from memory_pipeline.schema.claims import Part, Statement
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.evidence import Ruling, Span
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.stages.vocabulary import load_vocabulary
from memory_pipeline.text.terms import terms

Item = TypeVar("Item")
_WORD = re.compile(r"[^\W_]+")


class Cover(Enum):
    MEANT = auto()
    SPARED = auto()
    UNCLEAR = auto()  # as when a sentence that had two parts is now read as a whole


def aspect(topic: str, object: str | None) -> str:
    """Names a part without its words. It matches only for as long as the part is read in the same way."""
    return derive_id("", topic, object)


def object_span(claim: Span, quote: str, object: str | None) -> Span | None:
    """Where a claim's message has the words of an object, which may have been normalised."""
    found = _find(quote, object) if object else None
    return Span(claim.evidence_id, claim.start + found[0], claim.start + found[1]) if found else None


def own_words(said: Statement) -> Span | None:
    return object_span(said.span, said.quote, _own_part(said).object)


def statements_behind(version: FactVersion, statements: Iterable[Statement]) -> list[Statement]:
    """Of each claim that backs the version, the parts that do."""
    by_claim, claim_ids = defaultdict(list), set(version.claim_ids)
    for said in statements:
        if said.claim_id in claim_ids:
            by_claim[said.claim_id].append(said)
    preferences: list[Callable[[Statement], bool]] = [
        lambda said: said.topic == version.topic,
        lambda said: said.object == version.object,
        lambda said: said.negated == version.negated,
    ]
    return [said for parts in by_claim.values() for said in _preferring(parts, preferences)]


def statements_at(claim: Span, words: Span | None, topic: str, statements: Iterable[Statement]) -> list[Statement]:
    """Those that now stand for what was once read, under `topic`, in these words of a claim."""
    near = [said for said in statements if said.span.overlaps(claim)]
    if words:
        # A sentence with one part stands for all of its words.
        near = [s for s in near if words.overlaps((own_words(s) if len(s.parts) > 1 else None) or s.span)]
    preferences: list[Callable[[Statement], bool]] = [
        lambda said: (own_words(said) is None) == (words is None),
        lambda said: said.topic == topic,
    ]
    return _preferring(near, preferences)


def describe(meant: Sequence[Statement], others: Sequence[Statement] = (), words: Span | None = None) -> dict[str, Any]:
    """The details of a ruling on `meant`, or on `words` that make no statement today, which spares all else.

    `words` holds a span for each part of a compound sentence, with whether it is meant. One without an object is empty.
    """
    chosen = {(said.claim_id, said.part) for said in meant}
    aspects: dict[bool, set[str]] = {True: set(), False: set()}
    marks = [[*words, True]] if words and others else []
    for said in {said.claim_id: said for said in (*meant, *others)}.values():
        for part in _parts(said):
            is_meant = (said.claim_id, part.number) in chosen
            aspects[is_meant].add(aspect(part.topic, part.object))
            if len(said.parts) > 1 or others:
                span = object_span(said.span, said.quote, part.object) or Span(said.evidence_id, said.start, said.start)
                marks.append([*span, is_meant])
    if not (spared := sorted(aspects[False] - aspects[True])):
        return {"spared": []}
    return {"spared": spared, "meant": sorted(aspects[True]), "words": marks}


def covers(ruling: Ruling, said: Statement) -> dict[int, Cover]:
    """By number, what a ruling does to each part of the statement's claim."""
    spans = [span for span in ruling.spans if span.overlaps(said.span)]
    details, parts = ruling.details, _parts(said)
    spared = details.get("spared", ())
    if spared and "words" not in details:
        return _covers_by_aspects_alone(set(spared), parts)
    marks = [
        (Span(id, start, end), is_meant)
        for id, start, end, is_meant in details.get("words", ())
        if any(id == span.evidence_id and span.start <= start < span.end for span in spans)
    ]

    located = {part: object_span(said.span, said.quote, part.object) for part in parts if marks or len(parts) > 1}
    # A part without words of its own stands for what the others leave over.
    left_over = [
        (span, is_meant)
        for span, is_meant in marks
        if (span.start == span.end or span.overlaps(said.span))
        and not any(words and words.overlaps(span) for words in located.values())
    ]

    def cover(part: Part) -> Cover:
        words = located.get(part)
        if not any(span.overlaps(words or said.span) for span in spans):
            return Cover.SPARED
        if not marks or aspect(part.topic, part.object) in details.get("meant", ()):
            return Cover.MEANT
        if aspect(part.topic, part.object) in spared:
            return Cover.SPARED
        touched = {is_meant for span, is_meant in (marks if words else left_over) if not words or span.overlaps(words)}
        if len(touched) == 1:
            return Cover.MEANT if True in touched else Cover.SPARED
        is_elsewhere = words and not touched and all(span.start < span.end for span, is_meant in marks if is_meant)
        return Cover.SPARED if is_elsewhere and len(parts) > 1 else Cover.UNCLEAR

    return {part.number: cover(part) for part in parts}


def _covers_by_aspects_alone(spared: set[str], parts: Sequence[Part]) -> dict[int, Cover]:
    """A ruling of log format 1 has no `words`. A part that has moved is known by its object under another topic."""
    moved = spared - {aspect(part.topic, part.object) for part in parts}
    topics = {*load_vocabulary(), *(part.topic for part in parts)} if moved else set()
    formerly = {part: moved.intersection(aspect(topic, part.object) for topic in topics) for part in parts}
    is_explained = not moved.difference(*formerly.values())
    rest = [part for part in parts if aspect(part.topic, part.object) not in spared and not formerly[part]]
    found = dict.fromkeys((part.number for part in parts), Cover.SPARED)
    for part in rest:
        is_clear = is_explained and (part.object or len(rest) == 1)
        found[part.number] = Cover.MEANT if is_clear else Cover.UNCLEAR
    return found


def _parts(said: Statement) -> tuple[Part, ...]:
    return said.parts or (Part(said.part, said.topic, said.object),)


def _own_part(said: Statement) -> Part:
    return next(part for part in _parts(said) if part.number == said.part)


def _preferring(items: list[Item], preferences: Iterable[Callable[[Item], bool]]) -> list[Item]:
    """Each preference narrows the items, unless it would leave none."""
    for is_preferred in preferences:
        items = [*filter(is_preferred, items)] or items
    return items


@lru_cache(maxsize=4096)
def _find(quote: str, object: str) -> tuple[int, int] | None:
    """An object may start with words of the engine's own, as "liking for jazz" does, so its end counts most."""
    words = object.split()
    for first in range(len(words)):
        ending = re.escape(" ".join(words[first:]))
        if found := re.search(rf"(?<![a-z0-9]){ending}(?![a-z0-9])", quote, re.IGNORECASE):
            return found.span()
    last = terms(object)[-1:]
    return next((word.span() for word in _WORD.finditer(quote) if last and last[0] in terms(word[0])), None)
