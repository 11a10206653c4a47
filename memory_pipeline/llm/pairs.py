"""A model's verdicts on pairs of statements: asking for them, and letting their receipts outrank the trained judge."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from memory_pipeline.config import Config, Extraction
from memory_pipeline.judges import Judgement, Judges, PairJudgement, Text
from memory_pipeline.llm.pair_prompt import QUOTE_CHARACTERS, Verdict, parse_verdicts
from memory_pipeline.llm.prompt import estimate_tokens
from memory_pipeline.schema.claims import ClaimLink
from memory_pipeline.schema.evidence import Span
from memory_pipeline.stages import links
from memory_pipeline.store import queue
from memory_pipeline.store.home import Home
from memory_pipeline.store.queue import Batch, Pair, Priority
from memory_pipeline.store.receipts import pair_receipts

NO_LINK = PairJudgement(replaces=0.0, same=0.0, both_hold=1.0)
_TOKENS_A_LINE = 15  # besides its quotes


def judges_pairs(config: Config) -> bool:
    return config.extraction.extractor == "openai" and config.extraction.judge_pairs


class Verdicts(Judges):
    """Judges of one space that answer from the receipts. It makes no call, so a rebuild pays nothing.

    The `trained` judges answer the rest, which is noted in `unanswered`. With `only_note`, they are spared that.
    """

    def __init__(self, home: Home, space: str, claims: pl.DataFrame, trained: Judges, only_note: bool = False) -> None:
        super().__init__()
        self.unanswered: dict[Pair, int] = {}  # each with its size in tokens
        self._home, self._space, self._trained, self._only_note = home, space, trained, only_note
        rows = claims.sort("start", descending=True).select("id", "evidence_id", "quote", "start", "end").rows()
        self._spans = {(message, quote): Span(message, start, end) for _, message, quote, start, end in rows}
        self._claim_spans = {id: self._spans[message, quote] for id, message, quote, _, _ in rows}
        self._verdicts = {
            pair: (verdict, receipt.model)
            for receipt in pair_receipts(home.log, space)
            for pair, verdict in parse_verdicts(receipt.reply, receipt.pairs).items()
        }

    @property
    def has_encoder(self) -> bool:
        return self._trained.has_encoder

    def sentences(self, texts: Sequence[Text]) -> list[Judgement]:
        return self._trained.sentences(texts)

    def pairs(self, pairs: Sequence[tuple[Text, Text]]) -> list[PairJudgement]:
        spans = [(self._span(earlier), self._span(later)) for earlier, later in pairs]
        rest = {pair: texts for pair, texts in zip(spans, pairs, strict=True) if pair not in self._verdicts}
        for pair, texts in rest.items():
            self.unanswered[pair] = _TOKENS_A_LINE + sum(estimate_tokens(t.text[:QUOTE_CHARACTERS]) for t in texts)
        judged = [NO_LINK] * len(rest) if self._only_note else self._trained.pairs(list(rest.values()))
        answers = dict(zip(rest, judged, strict=True))
        return [answers.get(pair) or self._as_judgement(self._verdicts[pair][0]) for pair in spans]

    def signed(self, found: Iterable[ClaimLink]) -> Iterator[ClaimLink]:
        """The links, each with the name of any model that judged it."""
        for link in found:
            verdict = self._verdicts.get((self._claim_spans[link.earlier_id], self._claim_spans[link.later_id]))
            yield replace(link, judged_by=verdict[1]) if verdict else link

    def queue_unanswered(self) -> int:
        """Count the pairs that are new to the queue."""
        log = self._home.log
        with log.transaction():
            queued = {pair for job in queue.jobs(log, self._space) for pair in job.batch.pairs}
            new = {pair: tokens for pair, tokens in self.unanswered.items() if pair not in queued}
            for pairs in _cut(new, self._home.config.extraction):
                queue.enqueue(log, Batch.of_pairs(self._space, pairs), Priority.PAIRS)
        return len(new)

    def _span(self, text: Text) -> Span:
        return self._spans[text.evidence_id, text.text]

    def _as_judgement(self, verdict: Verdict) -> PairJudgement:
        limits = links.WITH_ENCODER if self.has_encoder else links.BY_WORDS
        shares = {Verdict.REPLACES: 1.0, Verdict.MAY_REPLACE: (limits.may_replace + limits.replaces) / 2}
        replaces, same = shares.get(verdict, 0.0), float(verdict is Verdict.SAME)
        return PairJudgement(replaces=replaces, same=same, both_hold=1 - replaces - same, is_final=True)


def _cut(sizes: dict[Pair, int], settings: Extraction) -> Iterator[list[Pair]]:
    pairs: list[Pair] = []
    tokens = 0
    for pair, size in sizes.items():
        if pairs and (len(pairs) == settings.batch_messages or tokens + size > settings.batch_tokens):
            yield pairs
            pairs, tokens = [], 0
        pairs.append(pair)
        tokens += size
    if pairs:
        yield pairs
