"""Files each claim under the vocabulary's topics, and reads what it says about them.

`clauses` cuts a quote up and tags it, and `discourse` takes the clauses in order. `frames` and `slots` find what one is
about; where no frame fits, `amounts` reads a count and `predicates` a plain yes or no. `readings` and `timing` decide
what that says and when it holds. `filing` gives what is left the topic of its cue words, and no object.

`preludes`, `corrections` and `kinds` look beyond the claim, so they are applied when statements are joined.
"""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone
from hashlib import blake2b

from memory_pipeline import dates
from memory_pipeline.schema.claims import Assignment, Claim
from memory_pipeline.stages.topics.filing import Filer
from memory_pipeline.stages.topics.grammar import given_names
from memory_pipeline.stages.topics.places import places
from memory_pipeline.stages.topics.readings import Reading
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text import languages

__all__ = ["assign_topics", "fingerprint"]

_LOGIC_VERSION = 4


def assign_topics(claims: Iterable[Claim], vocabulary: Vocabulary) -> list[Assignment]:
    """At least one assignment for each claim. Each depends on its claim and the vocabulary alone."""
    filer = Filer(vocabulary)
    return [_assignment(claim, part, reading) for claim in claims for part, reading in enumerate(filer.readings(claim))]


def fingerprint(vocabulary: Vocabulary) -> str:
    """Changes whenever `assign_topics` may give another answer."""
    rules = (
        _LOGIC_VERSION,
        languages.fingerprint("topics", "topic_words"),
        places(),
        sorted(given_names()),
        dates.fingerprint(),
    )
    return blake2b(repr((rules, vocabulary.fingerprint)).encode(), digest_size=8).hexdigest()


def _assignment(claim: Claim, part: int, reading: Reading) -> Assignment:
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
    )


def _midnight(day: date, claim: Claim) -> datetime:
    return datetime.combine(day, time.min, timezone(timedelta(minutes=claim.utc_offset_minutes)))
