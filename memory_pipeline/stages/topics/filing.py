"""One claim's readings: what the parser finds in its clauses, held against what the judges make of the whole."""

from dataclasses import replace
from datetime import date
from typing import Literal, NamedTuple

from memory_pipeline.dates import Period, resolve
from memory_pipeline.judges import Judgement
from memory_pipeline.judges.labels import KEPT_USES, Trait, Use
from memory_pipeline.schema.claims import OTHER_TOPIC, Claim
from memory_pipeline.schema.enums import Change, Kind, Timing
from memory_pipeline.stages.topics.additions import Additions
from memory_pipeline.stages.topics.assertions import Assertion
from memory_pipeline.stages.topics.discourse import read_clauses
from memory_pipeline.stages.topics.grammar import load_grammar
from memory_pipeline.stages.topics.proposals import proposed_reading
from memory_pipeline.stages.topics.tagged_clauses import Sentence
from memory_pipeline.stages.vocabulary import Vocabulary

_MOST_READINGS = 8
_ASIDE_WORDS = 3
_LEANS: dict[Kind, Literal["past", "future"]] = {Kind.PLAN: "future", Kind.EVENT: "past"}
_TIMINGS = {Kind.PLAN: Timing.FUTURE, Kind.EVENT: Timing.OCCASION}
_TOPIC_FITS = 0.18  # with less for every topic, a claim is `other`
_TOPIC_IS_POSSIBLE = 0.02  # with less, the parser has misread a word: Celery is no food
_PLAINLY_HARMLESS = 0.1
_SURE = 0.85
_SHOWS_FROM = dict.fromkeys(Trait, 0.3) | {Trait.OPENS_LOOP: 0.5}
_SENSITIVE_WITH_ITS_WORD = 0.005  # better to keep a harmless fact out of a brief than to let a private one in


class Filing(NamedTuple):
    readings: list[Assertion]
    traits: tuple[Trait, ...]


class Filer:
    """Reads claims against one vocabulary. A sentence that is said again is read once."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._additions = Additions(load_grammar(), vocabulary)
        self._read: dict[tuple[object, ...], Filing] = {}

    def file(self, claim: Claim, judgement: Judgement, by_example: str | None) -> Filing:
        """`by_example` is a topic of the home's own whose examples the claim resembles."""
        said_at = claim.said_at
        periods = resolve(claim.quote, said_at, prefer=_LEANS.get(claim.kind))
        today = said_at.date() if periods else date.min
        key = (claim.quote, claim.kind, claim.subject, claim.proposed_topic, claim.proposed_object, today)
        if key not in self._read:
            sentence = Sentence(load_grammar(), self._additions.topics, claim.quote, periods, today, claim.subject)
            timing = _timing(claim, sentence, judgement)
            topic = by_example or likeliest_topic(judgement, self._vocabulary)
            whole = Assertion(topic, timing=timing, period=_main_period(periods, timing, today, judgement))
            readings = self._read_claim(claim, sentence, judgement, whole, by_example)
            self._read[key] = Filing(readings, _traits(sentence, judgement, whole, self._vocabulary))
        return self._read[key]

    def has_sensitive_word(self, text: str) -> bool:
        sentence = Sentence(load_grammar(), self._additions.topics, text, [], date.min, subject="")
        return _has_sensitive_word(sentence, self._vocabulary)

    def _read_claim(
        self, claim: Claim, sentence: Sentence, judgement: Judgement, whole: Assertion, by_example: str | None
    ) -> list[Assertion]:
        vocabulary, added = self._vocabulary, self._additions.found_in(claim.quote)
        is_question = claim.quote.endswith(("?", "？"))
        parsed = [] if is_question else read_clauses(sentence, vocabulary, list(added.values()))[:_MOST_READINGS]
        readings = [
            reading
            for reading in parsed
            if reading.topic in added or _stands(reading, whole, judgement, vocabulary, len(parsed))
        ]
        if not readings and (proposed := proposed_reading(claim, whole, sentence, vocabulary)):
            readings = [proposed]
        if not readings or _miss_the_point(readings, whole, claim.kind, sentence, judgement):
            readings.insert(0, whole)

        own = [*added, *filter(None, [by_example])]
        if own_key := next((key for key in own if not vocabulary[key].single_valued), None):
            readings = [r if _is_specific(r) else replace(r, topic=own_key) for r in readings]
        missing = [key for key in own if all(reading.topic != key for reading in readings)]
        if missing := [key for key in missing if not (vocabulary[key].single_valued and sentence.is_about_others())]:
            readings = [*filter(_is_specific, readings), *(replace(whole, topic=key) for key in missing)]
        return readings


def likeliest_topic(judgement: Judgement, vocabulary: Vocabulary) -> str:
    """Words that are plainly harmless get no sensitive topic, however much they sound of money or health."""
    is_harmless = judgement.trait(Trait.SENSITIVE) < _PLAINLY_HARMLESS
    for key in judgement.likeliest_topics():
        if judgement.topic(key) < _TOPIC_FITS:
            break
        if not (is_harmless and vocabulary[key].sensitive and judgement.topic(key) < _SURE):
            return key
    return OTHER_TOPIC


def traits_of(judgement: Judgement) -> tuple[Trait, ...]:
    return tuple(trait for trait, least in _SHOWS_FROM.items() if judgement.trait(trait) >= least)


def _traits(sentence: Sentence, judgement: Judgement, whole: Assertion, vocabulary: Vocabulary) -> tuple[Trait, ...]:
    """In a personal matter, a word such as "chemotherapy" is sensitive unless the judges all but rule that out."""
    is_personal = vocabulary[whole.topic].personal or whole.topic == OTHER_TOPIC
    has_word = is_personal and _has_sensitive_word(sentence, vocabulary)
    is_hinted = has_word and judgement.trait(Trait.SENSITIVE) >= _SENSITIVE_WITH_ITS_WORD
    return tuple(dict.fromkeys([*traits_of(judgement), *([Trait.SENSITIVE] if is_hinted else [])]))


def _has_sensitive_word(sentence: Sentence, vocabulary: Vocabulary) -> bool:
    return any(key in vocabulary and vocabulary[key].sensitive for key in sentence.topics)


def _is_specific(reading: Assertion) -> bool:
    return reading.object is not None or reading.change is not Change.NONE


def _stands(reading: Assertion, whole: Assertion, judgement: Judgement, vocabulary: Vocabulary, among: int) -> bool:
    """Whether what the parser read is of use, and believable."""
    if not _is_specific(reading):
        return False
    if reading.change is Change.CORRECTION and reading.topic == OTHER_TOPIC:
        return True  # it takes the topic of what it corrects
    is_surely_elsewhere = judgement.topic(reading.topic) < _TOPIC_IS_POSSIBLE and judgement.topic(whole.topic) > 0.5
    crosses_over = vocabulary[reading.topic].personal != vocabulary[whole.topic].personal
    return not (among == 1 and is_surely_elsewhere and crosses_over and reading.topic != OTHER_TOPIC)


def _miss_the_point(
    readings: list[Assertion], whole: Assertion, kind: Kind, sentence: Sentence, judgement: Judgement
) -> bool:
    """Whether the clauses that were read are only an aside to the claim's plan, event, lesson or subject."""
    if not any(clause.period or clause.end - clause.body > _ASIDE_WORDS for clause in sentence.unread):
        return False
    if kind is Kind.LESSON or all(judgement.topic(reading.topic) < _TOPIC_FITS for reading in readings):
        return all(reading.topic not in (OTHER_TOPIC, whole.topic) for reading in readings)
    is_aside = all(reading.timing is Timing.PRESENT and reading.change is Change.NONE for reading in readings)
    return kind in _TIMINGS and is_aside


def _timing(claim: Claim, sentence: Sentence, judgement: Judgement) -> Timing:
    if claim.kind in _TIMINGS:
        return _TIMINGS[claim.kind]
    if "if" in sentence.tags:
        return Timing.CONDITIONAL
    if judgement.use(Use.VENTING, Use.MOMENTARY) > _SURE:
        return Timing.OCCASION
    is_past = judgement.likeliest(KEPT_USES) is Use.PAST and judgement.use(Use.PAST) > 0.6
    return Timing.PAST if is_past and claim.kind is Kind.FACT else Timing.PRESENT


def _main_period(periods: list[Period], timing: Timing, today: date, judgement: Judgement) -> Period | None:
    """A plan's date is one to come, and an event's one that has begun. A state's date needn't be when it began."""
    if timing is Timing.FUTURE:
        return next((period for period in periods if period.end > today), None)
    if timing in (Timing.OCCASION, Timing.PAST):
        return next((period for period in periods if period.start <= today), None)
    is_news = timing is Timing.PRESENT and Trait.CHANGE in traits_of(judgement) and len(periods) == 1
    return periods[0] if is_news and periods[0].end <= today else None
