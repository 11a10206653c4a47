"""Ranked messages as hits, with their facts, and the entries that a prompt needs for both."""

from memory_pipeline.read.facts.lookup import MessageStatus
from memory_pipeline.read.recall.fact_statuses import MessageStatuses
from memory_pipeline.read.recall.prompt import PromptLine, word_message, word_reply
from memory_pipeline.read.recall.ranking import Ranked, Ranking
from memory_pipeline.read.recall.signals import Signals
from memory_pipeline.schema.answers import Hit
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.facts import Fact, FactVersion
from memory_pipeline.text.terms import terms

_REPLY_BYTES = 60  # A message this short may mean nothing without the question before it.
_REPLY_SECONDS = 600  # where no conversation says that the two belong together


class Memories:
    def __init__(self, statuses: MessageStatuses, spoken: str) -> None:
        self.hits: list[Hit] = []
        self.facts: list[Fact] = []
        self.entries: list[PromptLine] = []
        self._statuses, self._view, self._spoken = statuses, statuses.view, spoken
        self._worded: set[str] = set()

    def gather(self, ranking: Ranking, count: int) -> None:
        for ranked in ranking.hits(self._statuses, count):
            self._add(ranking, ranked)

    def _add(self, ranking: Ranking, ranked: Ranked) -> None:
        view, signals, corpus = self._view, ranking.signals, ranking.signals.corpus
        message = corpus.message(ranked.place)
        start, end = corpus.best_passage(ranked.place, signals.shares, signals.passage_cosines)
        excerpt = message.text[start:end]
        backed = view.lookup.backed_by(message.id)
        nearby = [version for version in backed if _touches(version.quote, message.text, start, end)]
        on_subject = [version for version in nearby if signals.shares.keys() & terms(version.quote)]
        # By its meaning, or by its context, a message may answer with none of the question's words.
        chosen = on_subject or nearby
        if signals.other_speaker[ranked.place] == 1:  # What one speaker said of themselves is no fact about another.
            names = [name.casefold() for name in signals.question.names]
            chosen = [version for version in chosen if any(name in version.subject.casefold() for name in names)]
        # An excerpt shows these words in any case, and so must say what came after them.
        chosen = [*chosen, *(version for version in nearby if version not in chosen and view.lookup.doubter(version))]
        if not corpus.in_project[ranked.place]:
            self._add_facts(signals, chosen, None)
            return
        status = self._statuses[message.id]
        consolidated = corpus.is_stored(ranked.place)
        self.hits.append(_hit(message, excerpt, status, consolidated, ranked.score, ranking.parts(ranked)))
        answered = self._answered(signals, ranked, message)
        self._add_facts(signals, chosen, answered)
        if _says_more(excerpt, chosen):
            unconsolidated = not consolidated and not message.private
            marks = {"superseded": status.superseded, "retracted": status.retracted}
            marks |= {"unconsolidated": unconsolidated, "private": message.private}
            shown = [mark for mark, applies in marks.items() if applies]
            wording = word_reply(word_message(message, (start, end), shown, self._spoken), answered, self._spoken)
            self.entries.append(
                PromptLine(message.id, wording, needs=self._worded & {version.id for version in chosen})
            )

    def _add_facts(self, signals: Signals, versions: list[FactVersion], answered: Message | None) -> None:
        lookup = self._view.lookup
        for version in versions:
            if version.retracted or version.id in self._worded:
                continue
            self._worded.add(version.id)
            if later := lookup.doubter(version):
                self._add_facts(signals, [later], None)
            fact = lookup.fact(version)
            wording = word_reply(fact.wording, None if fact.proposal else answered, self._spoken)
            self.entries.append(PromptLine(fact.id, wording))
            if signals.question.asks_past or lookup.holds(version):
                self.facts.append(fact)

    def _answered(self, signals: Signals, ranked: Ranked, message: Message) -> Message | None:
        """The question that a short message replies to."""
        corpus, traits, place = signals.corpus, signals.traits, ranked.place
        before = place - 1
        if not place or len(message.text.encode()) > _REPLY_BYTES or traits.voice[before] == traits.voice[place]:
            return None
        follows = corpus.conversation[before] == corpus.conversation[place] and (
            message.conversation or traits.second[place] - traits.second[before] <= _REPLY_SECONDS
        )
        return corpus.message(before) if follows and traits.asks[before] and corpus.in_project[before] else None


def _hit(
    message: Message, excerpt: str, status: MessageStatus, consolidated: bool, score: float, parts: dict[str, float]
) -> Hit:
    return Hit(
        evidence_id=message.id,
        text=message.text,
        excerpt=excerpt.strip(),
        role=message.role,
        speaker=message.speaker,
        observed_at=message.observed_at,
        conversation=message.conversation,
        project=message.project,
        superseded=status.superseded,
        retracted=status.retracted,
        consolidated=consolidated,
        private=message.private,
        tags=message.tags,
        metadata=message.metadata,
        score=score,
        signals=parts,
    )


def _touches(quote: str, text: str, start: int, end: int) -> bool:
    """A fact that was said several times may quote another message. Then it goes with any passage."""
    return quote not in text or text.find(quote, max(0, start - len(quote) + 1), end + len(quote) - 1) >= 0


def _says_more(excerpt: str, versions: list[FactVersion]) -> bool:
    """Whether the passage has words that these facts don't quote."""
    quotes = [version.quote for version in versions if not version.retracted]
    return not quotes or bool(set(terms(excerpt)).difference(*map(terms, quotes)))
