"""Files each claim under the vocabulary's topics, and reads what it says about them.

The judges give a claim its topic and timing. A parser adds the object where the wording is plain, so that "I live in
Lyon" meets "I moved to Oslo" without a link: `tagged_clauses` tags a quote's clauses, `discourse` takes them in
order, and `frame_matching` and `slots` find what one is about. `filing` weighs the parser against the judges.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from hashlib import blake2b

from memory_pipeline import dates
from memory_pipeline.judges import BY_WORDS, Judgement, Judges, Text
from memory_pipeline.schema.claims import Assignment, Claim
from memory_pipeline.schema.enums import Kind, Source
from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.stages.claim_vectors import meaning_of
from memory_pipeline.stages.topics.examples import Examples
from memory_pipeline.stages.topics.filing import Filer, Filing
from memory_pipeline.stages.topics.places import places
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text import languages

__all__ = ["assign_topics", "file_under_topics", "fingerprint"]

_LOGIC_VERSION = 7
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def assign_topics(claims: Sequence[Claim], vocabulary: Vocabulary, judges: Judges = BY_WORDS) -> list[Assignment]:
    """At least one assignment for each claim. Each depends on its claim, the vocabulary and the judges alone."""
    filer, examples = Filer(vocabulary), Examples(vocabulary, judges)
    judged = judges.sentences([Text(claim.space, claim.evidence_id, claim.quote) for claim in claims])
    assignments = []
    for claim, judgement in zip(claims, judged, strict=True):
        meaning = meaning_of(claim.quote, judgement)
        filing = filer.file(claim, judgement, examples.topic_of(meaning))
        assignments += [_assignment(claim, part, filing, judgement, meaning) for part in range(len(filing.readings))]
    return assignments


def file_under_topics(quotes: Iterable[str], vocabulary: Vocabulary) -> list[Assignment]:
    """The same for sentences that are no claims, by their words. An assignment's `claim_id` is its sentence."""
    claims = [
        Claim(
            space="",
            id=quote,
            evidence_id="",
            source=Source.USER,
            subject=OWNER,
            start=0,
            end=len(quote),
            quote=quote,
            statement=quote,
            language=languages.detect(quote),
            kind=Kind.FACT,
            observed_at=_ANY_TIME,
            known_from=_ANY_TIME,
            dated=False,
        )
        for quote in quotes
    ]
    return assign_topics(claims, vocabulary)


def fingerprint(vocabulary: Vocabulary) -> str:
    """Changes whenever `assign_topics` may give another answer with the same judges."""
    rules = (
        _LOGIC_VERSION,
        languages.fingerprint("topics", "topic_words", "clauses", "verbs"),
        places(),
        sorted(languages.given_names()),
        dates.fingerprint(),
    )
    return blake2b(repr((rules, vocabulary.fingerprint)).encode(), digest_size=8).hexdigest()


def _assignment(claim: Claim, part: int, filing: Filing, judgement: Judgement, meaning: bytes) -> Assignment:
    reading = filing.readings[part]
    period = reading.period if reading.period and (claim.dated or not reading.period.relative) else None
    if period and not date.min.year < period.start.year <= period.end.year < date.max.year:
        period = None  # no room is left for a time zone
    return Assignment(
        space=claim.space,
        claim_id=claim.id,
        evidence_id=claim.evidence_id,
        part=part,
        topic=reading.topic,
        object=reading.object,
        value=reading.value,
        negated=reading.negated,
        timing=reading.timing,
        change=reading.change,
        period_start=_midnight(period.start, claim) if period else None,
        period_end=_midnight(period.end, claim) if period else None,
        precision=period.precision if period else None,
        topic_score=round(judgement.topic(reading.topic), 2),
        traits=tuple(trait.value for trait in filing.traits),
        meaning=meaning,
    )


def _midnight(day: date, claim: Claim) -> datetime:
    return datetime.combine(day, time.min, timezone(timedelta(minutes=claim.utc_offset_minutes)))
