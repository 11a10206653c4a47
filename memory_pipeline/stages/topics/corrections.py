"""Corrections that name only the new value, and whether such a value can stand where the old one stood."""

from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.schema.enums import Change
from memory_pipeline.stages.topics.assertions import Assertion
from memory_pipeline.stages.topics.grammar import load_grammar
from memory_pipeline.stages.topics.places import places
from memory_pipeline.stages.topics.slots import SLOTS
from memory_pipeline.stages.topics.tagged_clauses import Sentence

_PLACE_TOPICS = frozenset({"residence", "birthplace", "hometown"})
_LONGEST_CONTRAST = 16  # words


def read_contrast(sentence: Sentence) -> list[Assertion]:
    """ "Not Leeds, York" and "York, not Leeds": a no to one name, and then a yes to the other."""
    if len(sentence.words) > _LONGEST_CONTRAST or len(sentence.clauses) != 2:
        return []
    denied, meant = sorted(sentence.clauses, key=lambda clause: "no" not in clause.openings[-1][1])
    if "no" not in denied.openings[-1][1] or "no" in meant.openings[-1][1]:
        return []
    read_name = SLOTS["corrected" if sentence.tags & {"correction", "amends"} else "proper"][0]
    readings = []
    for clause in (denied, meant):
        is_bare = clause.body < clause.end and sentence.stops.isdisjoint(range(clause.body, clause.end))
        if not is_bare or "self" in clause.lead or not (name := read_name(sentence, clause.body, clause.end)):
            return []
        readings.append(Assertion(OTHER_TOPIC, name.object, name.value, clause is denied, change=Change.CORRECTION))
    return readings


def may_replace(topic: str, old: str, new: str) -> bool:
    """A number corrects a number, and a place a place: "Sorry, I meant Python" says nothing of where one lives."""
    if old.isdecimal() != new.isdecimal():
        return False
    if new in places():
        return topic in _PLACE_TOPICS or old in places()
    grammar = load_grammar()
    known = grammar.object_topics.ending(grammar.nouns(new))
    return not (topic in _PLACE_TOPICS and known and known[0] == 0)
