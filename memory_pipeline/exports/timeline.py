"""The data of the HTML page. The engine decides what each fact was on each day, and the page only looks that up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import cache
from itertools import pairwise
from typing import Any

from memory_pipeline import progress
from memory_pipeline.config import time_zone
from memory_pipeline.exports.escaping import visible
from memory_pipeline.exports.fact_markdown import speaker_of
from memory_pipeline.exports.redaction import LEFT_OUT, Redactor
from memory_pipeline.read import reflection
from memory_pipeline.read.view import Quote
from memory_pipeline.schema.enums import Kind, Source, Stance, Status, Timing
from memory_pipeline.schema.evidence import OWNER, Message, local_time
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.reflection import OPEN_STATES, Forecast, Reflection
from memory_pipeline.stages.reflection import make_forecasts

Json = dict[str, Any]
_CONTEXT_CHARACTERS = 240  # on each side of a quote, and of each neighbouring turn
_SAME_EXCHANGE = timedelta(hours=6)
_MOST_CITED = 12  # the latest messages behind a pattern or a loop
_FIRST_WORD, _LAST_WORD = re.compile(r"^[!-~]{0,20} "), re.compile(r" [!-~]{0,20}$")  # which a cut may have split
_TURNS = (Source.USER, Source.ASSISTANT)


class Timeline:
    """Days that the slider compares are in the home's zone, as `known_at` is. Those shown are the speaker's."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor, self._view = redactor, redactor.view
        self._zone = time_zone(self._view.config.timezone)
        self._lookup_on = cache(lambda day: self._view.at(self._end_of(day)).lookup)
        self._passages: list[Json] = []
        self._passage_numbers: dict[tuple[str, int, int], int] = {}
        self._turns: list[Json] = []
        self._turn_numbers: dict[tuple[str, bool], int] = {}
        self._texts: list[str] = []
        self._text_numbers: dict[str, int] = {}
        self._before, self._after = _neighbours(redactor.messages.values())
        self.forecasts: list[Forecast] = []

    def data(self) -> Json:
        view, shown_rows = self._view, self._redactor.shown_rows
        facts = list(self._facts())
        self.forecasts = shown_rows(make_forecasts(view.known()))
        loops = sorted(
            reflection.loops(view), key=lambda loop: (loop.state in OPEN_STATES, loop.opened_at), reverse=True
        )
        reflected: dict[str, Sequence[Reflection]] = {
            "patterns": shown_rows(reflection.patterns(view)),
            "loops": shown_rows(loops),
            "associations": shown_rows(reflection.associations(view)),
            "forecasts": self.forecasts,
        }
        return {
            "space": visible(view.space),
            "project": view.project and visible(view.project),
            "today": self._day(view.known_at),
            "topics": list(view.vocabulary),
            "facts": facts,
            "reflection": {kind: [self._row(row) for row in rows] for kind, rows in reflected.items()},
            "passages": self._passages,
            "turns": self._turns,
            "texts": self._texts,
            "omitted": self._redactor.omitted,
        }

    def _facts(self) -> Iterator[Json]:
        by_id: defaultdict[str, list[FactVersion]] = defaultdict(list)
        for version in sorted(self._view.versions(past=True), key=lambda version: (version.known_from, version.id)):
            by_id[version.id].append(version)
        current = (versions[-1] for versions in by_id.values() if self._view.lookup.by_id(versions[-1].id))
        self._redactor.shown(current)  # counts those that are left out
        for done, (id, versions) in enumerate(by_id.items(), 1):
            progress.advance("Tracing facts", done, len(by_id))
            if states := list(self._states(versions)):
                yield self._fact(id, versions, states)

    def _fact(self, id: str, versions: list[FactVersion], states: list[tuple[str, Json | None]]) -> Json:
        last = versions[-1]
        fact = {"id": id, "topic": self._view.vocabulary.topic(last.topic).key, "states": states}
        now = self._view.lookup.by_id(id)
        return fact | _filled(
            subject=last.subject != OWNER and visible(last.subject),
            project=last.project and visible(last.project),
            freshness=now and self._view.lookup.fact(now).freshness,
            said=self._said(versions),
        )

    def _states(self, versions: list[FactVersion]) -> Iterator[tuple[str, Json | None]]:
        """Each day on which the fact changed, with what it then was: nothing, if it had merged into another."""
        moments = {m for v in versions for m in (v.known_from, v.known_to, v.valid_to, v.disputed_until) if m}
        previous = None
        for day in sorted({self._day(m) for m in moments if versions[0].known_from <= m <= self._view.known_at}):
            end = self._end_of(day)
            version = next((v for v in versions if v.known_from <= end and (not v.known_to or end < v.known_to)), None)
            state = self._state(version, day) if version and self._redactor.shows(version) else None
            if state != previous:
                yield day, state
            previous = state

    def _state(self, version: FactVersion, day: str) -> Json:
        lookup, redactor = self._lookup_on(day), self._redactor

        def other(id: str | None) -> Json | None:
            if not (found := lookup.by_id(id)):
                return None
            return {"id": id, "quote": visible(found.quote)} if redactor.shows(found) else {"quote": LEFT_OUT}

        def spoken_day(moment: datetime | None) -> str | None:
            return local_time(moment, version.utc_offset_minutes).date().isoformat() if moment else None

        status = lookup.status(version)
        is_period = version.timing in (Timing.OCCASION, Timing.FUTURE) or version.kind is Kind.EVENT
        marks = {
            "pinned": version.pinned,
            "confirmed": version.verified_at,
            "draft": version.stance is Stance.DRAFT,
            "inferred": version.inferred,
            "relayed": version.relayed,
            f"{version.source} source": version.source is not Source.USER,
        }
        proposal, doubt = redactor.proposal(version), redactor.doubt(version, lookup)
        return _filled(
            status=status,
            kind=version.kind,
            quote=visible(version.quote),
            statement=version.statement != version.quote and visible(version.statement),
            occasion=is_period,
            start=spoken_day(version.valid_from),
            end=spoken_day(version.valid_to and version.valid_to - is_period * timedelta.resolution),
            marks=[mark for mark, applies in marks.items() if applies],
            confirmed=spoken_day(version.verified_at),
            conditions=list(map(visible, version.conditions)),
            reason=version.reason and visible(version.reason),
            alternatives=list(map(visible, version.alternatives)),
            proposal=proposal and visible(proposal),
            retraction=version.retraction_reason and visible(redactor.redacted(version.retraction_reason)),
            successor=status is not Status.DISPUTED and other(version.superseded_by),
            rival=other(version.disputed_with),
            challenger=other(version.challenged_by),
            doubter=doubt and (other(version.maybe_superseded_by) or {}) | {"day": doubt.day},
        )

    def _said(self, versions: list[FactVersion]) -> list[list[Any]]:
        """Each passage that backs the fact, with the day from which it does and any on which it ceased to."""
        spans: dict[str, list[Any]] = {}
        for version in versions:
            joined = dict(zip(version.claim_ids, version.evidence_known_from, strict=True))
            ended = (
                [self._day(version.known_to)] if version.known_to and version.known_to <= self._view.known_at else []
            )
            for quote in self._redactor.quotes(version):
                first = spans.get(quote.claim_id) or [self._passage(quote), self._day(joined[quote.claim_id])]
                spans[quote.claim_id] = first[:2] + ended
        return sorted(spans.values(), key=lambda span: self._passages[span[0]]["when"])

    def _row(self, row: Reflection) -> Json:
        def cited(ids: Iterable[str]) -> list[int]:
            messages = [message for id in ids if (message := self._redactor.messages.get(id))]
            return [self._turn(message) for message in messages[-_MOST_CITED:]]

        return _filled(
            id=row.id,
            wording=visible(row.wording),
            known=self._day(row.known_from),
            state=getattr(row, "state", None),
            subject=row.subject != OWNER and visible(row.subject),
            project=row.project and visible(row.project),
            cited=len(row.evidence_ids),
            evidence=cited(row.evidence_ids),
            against=cited(getattr(row, "counter_evidence_ids", ())),
        )

    def _passage(self, quote: Quote) -> int:
        """The number of a quote in its context."""
        message = quote.message
        if (key := (message.id, quote.start, quote.end)) not in self._passage_numbers:
            self._passage_numbers[key] = len(self._passages)
            passage = self._heading(message) | {"id": message.id, "quote": visible(quote.text)}
            if message.id in self._redactor.messages:  # a personal fact brings its quote along, and no more
                is_cut = max(quote.start, len(message.text) - quote.end) > _CONTEXT_CHARACTERS
                earlier, later = self._before.get(message.id), self._after.get(message.id)
                passage |= _filled(
                    before=self._excerpt(message, quote.start - _CONTEXT_CHARACTERS, quote.start, cut_end=False),
                    after=self._excerpt(message, quote.end, quote.end + _CONTEXT_CHARACTERS, cut_start=False),
                    earlier=earlier and [self._turn(earlier, ending=True)],
                    later=later and [self._turn(later)],
                    whole=is_cut and [self._text(message)],
                )
            self._passages.append(passage)
        return self._passage_numbers[key]

    def _text(self, message: Message) -> int:
        """The number of a whole message."""
        if message.id not in self._text_numbers:
            self._text_numbers[message.id] = len(self._texts)
            self._texts.append(self._excerpt(message, 0, len(message.text)))
        return self._text_numbers[message.id]

    def _turn(self, message: Message, *, ending: bool = False) -> int:
        """The number of a message's beginning, or of its ending."""
        start = max(0, len(message.text) - _CONTEXT_CHARACTERS) if ending else 0
        if (key := (message.id, start > 0)) not in self._turn_numbers:
            self._turn_numbers[key] = len(self._turns)
            # A reply to something sensitive is about it too, in words that no list can know.
            answered = self._before.get(message.id)
            is_reply = answered and speaker_of(answered) != speaker_of(message)
            is_hidden = answered and is_reply and self._redactor.hides_some_of(answered)
            text = LEFT_OUT if is_hidden else self._excerpt(message, start, start + _CONTEXT_CHARACTERS)
            self._turns.append(self._heading(message) | {"text": text})
        return self._turn_numbers[key]

    def _excerpt(self, message: Message, start: int, end: int, *, cut_start: bool = True, cut_end: bool = True) -> str:
        text = visible(self._redactor.excerpt(message, max(0, start), min(end, len(message.text))))
        if cut_start and start > 0:
            text = "…" + _FIRST_WORD.sub("", text)
        return _LAST_WORD.sub("", text) + "…" if cut_end and end < len(message.text) else text

    def _heading(self, message: Message) -> Json:
        heading = {"who": visible(speaker_of(message)), "when": f"{message.said_at:%Y-%m-%d %H:%M}"}
        return heading | _filled(known=self._day(message.observed_at), undated=not message.dated)

    def _day(self, moment: datetime) -> str:
        return moment.astimezone(self._zone).date().isoformat()

    def _end_of(self, day: str) -> datetime:
        return min(datetime.combine(datetime.fromisoformat(day), time.max, self._zone), self._view.known_at)


def _neighbours(messages: Iterable[Message]) -> tuple[dict[str, Message], dict[str, Message]]:
    """By id, the turn before and the turn after in the same exchange."""
    conversations = defaultdict(list)
    for message in messages:
        if message.role in _TURNS:
            conversations[message.conversation, message.project].append(message)
    pairs = [
        (first, second)
        for turns in conversations.values()
        for first, second in pairwise(turns)
        if second.observed_at - first.observed_at <= _SAME_EXCHANGE
    ]
    return {second.id: first for first, second in pairs}, {first.id: second for first, second in pairs}


def _filled(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
