"""Where a message is cut for search. Sizes are UTF-8 bytes, which weigh English and Chinese about alike."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from memory_pipeline.text.sentences import sentence_spans
from memory_pipeline.text.terms import pattern

PASSAGE_BYTES = 800
HALF_BYTES = 400  # about as much as a sentence model takes in
WORTH_HALVING_BYTES = 100
SHORTEST_HALF_BYTES = 30
OPENING_CHARACTERS = 160
MOST_EMBEDDED_PASSAGES = 16

_PAUSE = re.compile(r"[\s，、；]+")


class Cut(NamedTuple):
    start: int
    end: int
    embedded: tuple[int, ...]  # the bounds of its embedded texts: none, one text's, or two halves'


def cut(text: str, *, by_person: bool) -> list[Cut]:
    """Passages that cover the text. Their words are all indexed; embedding is dear, so it goes to people's words."""
    spans = _spans(text, 0, len(text))
    if not by_person:
        opening = len(text) if _bytes(text) <= HALF_BYTES else min(OPENING_CHARACTERS, spans[0][1])
        return [Cut(start, end, () if start else (0, opening)) for start, end in spans]
    # The middle of a very long message is a pasted document. Its sender speaks before and after it.
    skipped = range(MOST_EMBEDDED_PASSAGES // 2, len(spans) - MOST_EMBEDDED_PASSAGES // 2)
    return [Cut(*span, () if place in skipped else _halves(text, *span)) for place, span in enumerate(spans)]


def sentences(text: str) -> list[tuple[str, bool]]:
    """Each sentence, and whether it is a question."""
    bounds = [0, *_later_starts(text, 0, len(text)), len(text)]
    parts = (text[start:end] for start, end in pairwise(bounds) if start < end)
    return [(part, pattern("message", "question").search(part) is not None) for part in parts]


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def _spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    if end - start <= PASSAGE_BYTES and _bytes(text[start:end]) <= PASSAGE_BYTES:
        return [(start, end)]
    middle = _forced_middle(text, start, end)
    return _spans(text, start, middle) + _spans(text, middle, end)


def _halves(text: str, start: int, end: int) -> tuple[int, ...]:
    size = _bytes(text[start:end])
    if size > HALF_BYTES:
        return start, _forced_middle(text, start, end), end
    if size >= WORTH_HALVING_BYTES:
        margin = SHORTEST_HALF_BYTES * (end - start) // size
        if middle := _nearest_middle(_later_starts(text, start, end), start + margin, end - margin):
            return start, middle, end
    return start, end


def _forced_middle(text: str, start: int, end: int) -> int:
    middle, reach = (start + end) // 2, min((end - start) // 4, HALF_BYTES)
    window = middle - reach, middle + reach
    pauses = (pause.end() for pause in _PAUSE.finditer(text, *window))
    return _nearest_middle(_later_starts(text, *window), *window) or _nearest_middle(pauses, *window) or middle


def _later_starts(text: str, start: int, end: int) -> list[int]:
    """Where each sentence but the first starts."""
    return [first for first, _ in sentence_spans(text, start, end)[1:]]


def _nearest_middle(places: Iterable[int], start: int, end: int) -> int | None:
    return min((at for at in places if start < at <= end), key=lambda at: abs(2 * at - start - end), default=None)
