"""What an export for reading may show. A sensitive fact is left out, and so are its words wherever they recur."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, TypeVar

from memory_pipeline.judges.labels import Trait
from memory_pipeline.read.facts.lookup import FactLookup
from memory_pipeline.read.view import Quote, View
from memory_pipeline.schema.evidence import Message, Span, local_time
from memory_pipeline.schema.facts import Fact, FactVersion
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.schema.reflection import Reflection
from memory_pipeline.stages.sensitivity import is_sensitive, sensitive_word_finder
from memory_pipeline.text.sentences import sentence_spans

Row = TypeVar("Row", bound=Reflection)
LEFT_OUT = "[left out]"
_PROPOSAL_CHARACTERS = 400  # more than a wording or a page shows of one
_REACH = 2_000  # characters beyond an excerpt, in a pasted log that is all one sentence


class Doubt(NamedTuple):
    """What was said later, and may replace a fact."""

    day: str
    quote: str


class Redactor:
    def __init__(self, view: View, *, sensitive: bool) -> None:
        self.view = view
        self.omitted = 0  # of the facts and rows that were offered
        self._shows_all = sensitive
        self._has_word = cache(sensitive_word_finder(view.vocabulary))
        self._is_sensitive = cache(lambda text: self._has_word(text) or is_sensitive(text, view.vocabulary))
        self._sentences = lru_cache(maxsize=64)(sentence_spans)
        self._quotes = {quote.claim_id: quote for quote in view.quotes()}
        self._claims_in: defaultdict[str, list[str]] = defaultdict(list)
        for id, quote in self._quotes.items():
            self._claims_in[quote.message.id].append(id)

        pinned = {version.claim_id for version in view.versions() if version.pinned}
        hidden = [] if sensitive else [(id, about) for id, about in self._sensitive_claims() if id not in pinned]
        self._hidden_claims = frozenset(id for id, _ in hidden)
        self._hidden_objects = sorted({about for _, about in hidden if about})

    @cached_property
    def messages(self) -> dict[str, Message]:
        """By id, in the order said."""
        return {m.id: m for m in from_frame(Message, self.view.consolidated())}

    def shows(self, version: FactVersion) -> bool:
        if version.claim_id in self._hidden_claims:
            return False
        # A yes has no words of its own: it is about whatever was proposed.
        return version.pinned or not (proposal := self.proposal(version)) or self.redacted(proposal) == proposal

    def shown(self, versions: Iterable[FactVersion]) -> list[FactVersion]:
        offered = list(versions)
        shown = [version for version in offered if self.shows(version)]
        self.omitted += len(offered) - len(shown)
        return shown

    def shown_rows(self, rows: Iterable[Row]) -> list[Row]:
        offered = list(rows)
        shown = [row for row in offered if self._shows_all or not (row.sensitive or self._quotes_hidden(row))]
        self.omitted += len(offered) - len(shown)
        return shown

    def wording(self, fact: Fact) -> str:
        """A wording also quotes the facts that replace, doubt or dispute its own, or replace part of its sentence."""
        wording, lookup = fact.wording, self.view.lookup
        halves = [half.superseded_by for id in fact.evidence_ids for half in lookup.backed_by(id)]
        for other in map(lookup.by_id, (fact.maybe_superseded_by, fact.disputed_with, fact.challenged_by, *halves)):
            if other and not self.shows(other) and other.quote not in fact.quote:
                wording = wording.replace(other.quote, LEFT_OUT)
        return wording

    def doubt(self, version: FactVersion, lookup: FactLookup | None = None) -> Doubt | None:
        """Wherever the fact is shown, this goes with it. A `lookup` gives it as known on another day."""
        if not (later := (lookup or self.view.lookup).doubter(version)):
            return None
        day = local_time(later.evidence_known_from[0], version.utc_offset_minutes).date().isoformat()
        return Doubt(day, later.quote if self.shows(later) else LEFT_OUT)

    def proposal(self, version: FactVersion) -> str | None:
        """The end of the assistant's turn that a yes answered."""
        text = self.view.lookup.proposal(version)
        return " ".join(text.split())[-_PROPOSAL_CHARACTERS:] if text else None

    def quotes(self, version: FactVersion) -> list[Quote]:
        """Each time that it was said, in that order."""
        joined = zip(version.claim_ids, version.evidence_known_from, strict=True)
        ids = dict.fromkeys(id for id, since in joined if since <= self.view.known_at)
        quotes = [self._quotes[id] for id in ids if id not in self._hidden_claims]
        return sorted(quotes, key=lambda quote: quote.message.observed_at)

    def hides_some_of(self, message: Message) -> bool:
        return not self._hidden_claims.isdisjoint(self._claims_in.get(message.id, ()))

    def excerpt(self, message: Message, start: int, end: int) -> str:
        """A stretch of a message, without its sensitive sentences. A cut sentence is judged whole."""
        claims = [(self._quotes[id].span, id in self._hidden_claims) for id in self._claims_in.get(message.id, ())]
        return self._redact(message.text, start, end, claims)

    def redacted(self, text: str) -> str:
        return self._redact(text, 0, len(text), [])

    def _redact(self, text: str, start: int, end: int, claims: list[tuple[Span, bool]]) -> str:
        if self._shows_all or start >= end:
            return text[start:end]
        pieces, at, was_hidden = [], start, False
        sentences = self._sentences(text)
        for first, last in sentences[bisect_left(sentences, start + 1, key=lambda span: span[1]) :]:
            if first >= end:
                break
            is_hidden = self._hides(text, max(first, start - _REACH), min(last, end + _REACH), claims)
            if is_hidden:
                pieces += [] if was_hidden else [text[at:first], LEFT_OUT]
                at = last
            was_hidden = is_hidden
        return "".join([*pieces, text[at:end]])

    def _hides(self, text: str, first: int, last: int, claims: list[tuple[Span, bool]]) -> bool:
        if any(is_hidden and span.start < last and first < span.end for span, is_hidden in claims):
            return True
        if any(span.start <= first and last <= span.end for span, _ in claims):
            return False
        sentence = text[first:last]
        return bool(self._hidden_names.search(sentence)) or self._is_sensitive(sentence)

    def _quotes_hidden(self, row: Reflection) -> bool:
        """A row's own flag doesn't cover the counter-examples and earlier plans that its wording may quote."""
        cited = (*row.evidence_ids, *getattr(row, "counter_evidence_ids", ()))
        hidden = (id for message in cited for id in self._claims_in.get(message, ()) if id in self._hidden_claims)
        return any(" ".join(self._quotes[id].text.split())[:40] in row.wording for id in hidden)

    @cached_property
    def _hidden_names(self) -> re.Pattern[str]:
        """What the hidden facts are about, such as a drug that no word list knows."""
        names = "|".join(map(re.escape, self._hidden_objects))
        return re.compile(rf"(?<![a-z0-9])(?:{names or '(?!)'})(?:e?s)?(?![a-z0-9])", re.IGNORECASE)

    def _sensitive_claims(self) -> Iterator[tuple[str, str | None]]:
        """Each with its object, if that is what is sensitive. A correction takes its topic from what it corrects.

        An export may be shared, so in a personal matter one word of a sensitive topic is enough.
        """
        for said in self.view.across_projects.statements:
            topic, quote = self.view.vocabulary.topic(said.topic), self._quotes.get(said.claim_id)
            if topic.sensitive:
                yield said.claim_id, said.object
            elif Trait.SENSITIVE in said.traits or (topic.personal and quote and self._has_word(quote.text)):
                yield said.claim_id, None
