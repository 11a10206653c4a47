"""A fact in words that claim no more than its evidence: the quote, who said it, how often and when."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from memory_pipeline.schema.enums import Freshness, Kind, Precision, Source, Stance, Status, Timing
from memory_pipeline.schema.evidence import OWNER, local_time
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.text import languages

_PROPOSAL_CHARACTERS = 300


class Said(NamedTuple):
    at: datetime
    day: date  # on the speaker's clock
    dated: bool


class Others(NamedTuple):
    """The facts that a wording quotes beside its own."""

    successor: FactVersion | None
    rival: FactVersion | None
    challenger: FactVersion | None
    doubter: FactVersion | None
    successor_of_half: FactVersion | None


class Note(NamedTuple):
    """One of the remarks that follow a quote."""

    key: str  # in `wording.toml`
    text: str


def word_fact(fact: FactVersion, notes: list[Note]) -> str:
    words = _words(fact)
    remarks = words["separator"].join(note.text for note in notes)
    return str(words["fact"].format(speaker=word_speaker(fact), quote=fact.quote, notes=remarks))


def word_speaker(fact: FactVersion) -> str:
    source = str(_words(fact)["speakers"][fact.source])
    if not fact.speaker:
        return source
    return fact.speaker if fact.source is Source.USER else f"{fact.speaker} ({source})"


def notes_on(
    fact: FactVersion,
    status: Status,
    freshness: Freshness,
    said: Sequence[Said],
    proposal: str | None,
    others: Others,
) -> list[Note]:
    """`said` has each message that backs the fact, the latest last."""
    successor, rival, challenger, doubter, successor_of_half = others
    words, notes = _words(fact), []

    def note(key: str, **values: object) -> None:
        notes.append(Note(key, words[key].format(**values)))

    def day(moment: datetime) -> str:
        return local_time(moment, fact.utc_offset_minutes).date().isoformat()

    days, last = len({each.day for each in said}), said[-1]
    on_one_day = "undated" if not last.dated else "said_in_one_day" if len(said) > 1 else "said_once"
    how_often = "said_often" if days > 1 else on_one_day
    confirmed = words["confirmed"].format(day=day(fact.verified_at)) if fact.verified_at else words["unconfirmed"]
    notes.append(Note(how_often, words[how_often].format(days=days, times=len(said), day=last.day) + confirmed))
    if fact.subject not in (fact.speaker, fact.source, OWNER):
        note("about", subject=fact.subject)
    if fact.relayed:
        note("relayed")
    if fact.pinned:
        note("pinned")
    if fact.stance is Stance.DRAFT:
        note("draft")
    elif fact.kind is Kind.PLAN:
        note("plan")
    if fact.statement != fact.quote or fact.inferred:
        note("inferred" if fact.inferred else "read_as", statement=fact.statement)
    if proposal:
        note("answer" if fact.stance is Stance.ANSWER else "proposal", proposal=_last_words(proposal))
    for condition in fact.conditions:
        note("condition", condition=condition)
    if fact.valid_from and fact.precision not in (None, Precision.INSTANT):
        note("since" if fact.timing is Timing.PRESENT else "period", period=_period(fact, fact.valid_from))

    if status is Status.RETRACTED:
        note("retracted")
    elif status is Status.DISPUTED and rival:
        note("disputed", quote=rival.quote)
    elif status is Status.SUPERSEDED and not successor:
        note("past")
    elif successor and fact.valid_to:
        note("superseded" if status is Status.SUPERSEDED else "later", day=day(fact.valid_to), quote=successor.quote)
    elif rival:
        note("once_disputed", quote=rival.quote)
    for key, later in (("doubted", doubter), ("half_superseded", successor_of_half)):
        if later:
            note(key, day=day(later.evidence_known_from[0]), quote=later.quote)
    if challenger:
        note("challenged", quote=challenger.quote)
    if freshness is not Freshness.FRESH and status in (Status.ACTIVE, Status.DISPUTED):
        note(freshness)
    return notes


def _words(fact: FactVersion) -> dict[str, Any]:
    return languages.load(fact.language if fact.language in languages.LANGUAGES else "en", "wording")


def _period(fact: FactVersion, start: datetime) -> str:
    first = local_time(start, fact.utc_offset_minutes).date()
    digits = {Precision.YEAR: 4, Precision.SEASON: 7, Precision.MONTH: 7}.get(fact.precision or Precision.DAY, 10)
    ends = [first]
    if fact.valid_to and fact.timing is not Timing.PRESENT:
        ends.append(max(first, local_time(fact.valid_to - timedelta(microseconds=1), fact.utc_offset_minutes).date()))
    return " – ".join(dict.fromkeys(each.isoformat()[:digits] for each in ends))


def _last_words(proposal: str) -> str:
    """A long turn makes its proposal at the end."""
    text = " ".join(proposal.split())
    return text if len(text) <= _PROPOSAL_CHARACTERS else "…" + text[-_PROPOSAL_CHARACTERS:]
