"""An assertion: one thing that a clause says of one topic, and when it holds."""

from dataclasses import dataclass, replace

from memory_pipeline.dates import Period
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.schema.enums import Change, Timing
from memory_pipeline.stages.topics.figures import rate
from memory_pipeline.stages.topics.grammar import Tags
from memory_pipeline.stages.topics.slots import WORK_TOOLS, Fill
from memory_pipeline.stages.topics.tagged_clauses import Clause, Sentence
from memory_pipeline.stages.topics.timing import change_of, is_negated, timing_of
from memory_pipeline.stages.vocabulary import Topic, Vocabulary


@dataclass(frozen=True, slots=True)
class Assertion:
    topic: str
    object: str | None = None
    value: str | None = None
    negated: bool = False
    timing: Timing = Timing.PRESENT
    change: Change = Change.NONE
    period: Period | None = None


def reading_of(
    sentence: Sentence, vocabulary: Vocabulary, about: Fill, tags: Tags, clause: Clause, has_more: bool
) -> Assertion:
    """`has_more` says that words follow the object, which may narrow it."""
    key, name = about.topic or OTHER_TOPIC, about.object
    topic = vocabulary.topic(key)
    tags = _with_implied(tags, topic)
    negated, timing = is_negated(tags), timing_of(tags, topic.single_valued)
    how_often = rate(sentence, clause, tags)
    is_tally = about.counted and "act" in tags and not how_often  # the judge knows whether "read 12 books" is a total
    if is_tally or not _is_clear(about, tags, topic, has_more):
        return Assertion(key, timing=timing, period=clause.period)
    if "attitude" in tags and key not in ("food", "diet"):
        # Hating a tool or a chore is no reason to think that it is out of use.
        key = key if topic.holds_tastes else "preferences"
        name = f"liking for {name}"
    change = change_of(tags) if timing is Timing.PRESENT else Change.NONE
    if name is None:
        change = Change.ENDING if topic.single_valued and negated and change is not Change.NONE else Change.NONE
    return Assertion(key, name, how_often or about.value, negated, timing, change, clause.period)


def _with_implied(tags: Tags, topic: Topic) -> Tags:
    """What a clause's tags add up to on this topic."""
    if not topic.single_valued:
        is_outburst = "exclaimed" in tags and tags & {"self", "turned"} and not tags & {"done", "plural"}
        return tags | {"vent"} if is_outburst and topic.key in WORK_TOOLS else tags
    if "news" in tags:
        tags |= {"change"}
    if {"until", "earlier"} <= tags and "no" not in tags:
        return tags - {"until", "past"} | {"ends"}  # "I worked there until March"
    if {"no", "since"} <= tags and not tags & {"becomes", "ends"}:
        return tags | {"change", "holds"}  # "I haven't worked there since March"
    return tags


def _is_clear(about: Fill, tags: Tags, topic: Topic, has_more: bool) -> bool:
    """Whether the clause says a plain yes or no to the whole of its object."""
    if "unnamed" in tags or ("strict" in tags and has_more):
        return False
    if {"routine", "some_days"} <= tags:
        return False  # Saturday's alarm says nothing of Monday's
    if topic.single_valued:
        return not tags & {"partial", "besides", "able", "attitude"} and about.object != topic.key.replace("_", " ")
    if is_negated(tags) and (has_more or tags & {"partial", "besides"}):
        return False  # no coffee after noon
    return not has_more or ("loose" in tags and about.named)


def _is_sole_value(reading: Assertion, vocabulary: Vocabulary) -> bool:
    is_held = reading.timing is Timing.PRESENT and reading.object is not None and not reading.negated
    return is_held and vocabulary[reading.topic].single_valued


def without_repeats(vocabulary: Vocabulary, readings: list[Assertion]) -> list[Assertion]:
    """One reading for each thing and time. "I quit and now work at Globex" is one change, and no ending as well."""
    if len(readings) < 2:
        return readings
    kept = {(reading.topic, reading.object, reading.timing): reading for reading in readings}
    for ending in [reading for reading in kept.values() if reading.change is Change.ENDING and not reading.object]:
        for key, reading in list(kept.items()):
            if key[::2] == (ending.topic, Timing.PRESENT) and reading.object:
                change = Change.ENDING if reading.negated else Change.CHANGE
                period = reading.period or (ending.period if reading.negated else None)
                kept[key] = replace(reading, change=change, period=period)
                kept.pop((ending.topic, None, ending.timing), None)
    denials = {r.topic: key for key, r in kept.items() if r.negated and r.object and r.timing is Timing.PRESENT}
    for key, reading in list(kept.items()):  # "I don't live in Leeds, I live in York"
        if reading.topic in denials and _is_sole_value(reading, vocabulary):
            kept.pop(denials[reading.topic], None)
            kept[key] = replace(reading, change=Change.CHANGE) if reading.change is Change.NONE else reading
    latest = {r.topic: r for r in kept.values() if _is_sole_value(r, vocabulary)}
    kept = {key: r for key, r in kept.items() if not _is_sole_value(r, vocabulary) or latest[r.topic] is r}
    named = {reading.topic for reading in kept.values() if reading.object}
    return [r for r in kept.values() if r.object or r.change is Change.ENDING or r.topic not in named]
