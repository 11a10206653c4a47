"""Whose experience a question's words describe, where two people talk. "I ran a marathon" is the speaker's, and "your
marathon" the listener's."""

from collections.abc import Iterable
from typing import NamedTuple

from memory_pipeline.read.recall.signals import Signals
from memory_pipeline.stages.passages import sentences
from memory_pipeline.text.terms import pattern, terms

_READ_CHARACTERS = 800


class Held(NamedTuple):
    """The largest share of the question's terms that one message holds, in its sentences about each side."""

    of_speaker: float
    of_listener: float


def held(signals: Signals, places: Iterable[int]) -> Held:
    most = [0.0, 0.0]
    for place in places:
        said: tuple[set[str], set[str]] = set(), set()
        for sentence, asks in sentences(signals.corpus.text(place)[:_READ_CHARACTERS]):
            said[_is_addressed(sentence, asks)].update(terms(sentence))
        for side, found in enumerate(said):
            most[side] = max(most[side], sum(share for term, share in signals.shares.items() if term in found))
    return Held(*most)


def _is_addressed(sentence: str, asks: bool) -> bool:
    own, others = (len(pattern("others", person).findall(sentence)) for person in ("first_person", "second_person"))
    return others + asks > own
