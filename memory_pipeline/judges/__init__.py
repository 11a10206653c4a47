"""Small trained models that answer questions about a sentence, or about a pair. docs/judges.md describes them.

An answer depends on its text alone. With the encoder, the words have a say too; without it, they decide.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from memory_pipeline import progress
from memory_pipeline.config import Config, Embedding
from memory_pipeline.embedding import ModelUnavailable
from memory_pipeline.judges import adapter, shipped
from memory_pipeline.judges.answers import MEANING_SIZE, Floats, Judgement, PairJudgement, judgements, pair_judgements
from memory_pipeline.judges.labels import KEPT_USES
from memory_pipeline.judges.words import word_judge
from memory_pipeline.store.home import Home
from memory_pipeline.store.judge_cache import JudgementCache, Key

__all__ = ["BY_WORDS", "Deferred", "Judgement", "Judges", "PairJudgement", "Text", "fingerprint", "prepare", "warm_up"]

Question = TypeVar("Question", str, tuple[str, str])
_WORDS_SHARE, _WORDS_SHARE_OF_PAIR = 0.3, 0.15
_WORDS_LENIENCE = 0.3  # added to the logits of the kept uses: a weaker judge should err towards keeping
_ENCODER_CAUTION = 1.2  # taken from them: far less of real chat is worth keeping than of the training text
_SURELY_SLIGHT = 0.01  # a sentence that its words give less worth is spared the encoder
_TEXTS_A_STEP = 2048  # also the most work that a kill can lose


class Text(NamedTuple):
    """Words to judge, and their message, which `forget` needs to find the cached answer."""

    space: str
    evidence_id: str
    text: str


# By its key in the cache, a sentence or a pair that the encoder has yet to read, and its first and last text.
Deferred = dict[Key, tuple[str | tuple[str, str], Text, Text]]


class Judges:
    def __init__(
        self, base: Embedding | None = None, cache: JudgementCache | None = None, deferred: Deferred | None = None
    ) -> None:
        self._base, self._cache, self._deferred = base, cache, deferred

    @classmethod
    def of(cls, home: Home, deferred: Deferred | None = None) -> "Judges":
        """With `deferred`, what the encoder would have to read is only noted there, and the words answer."""
        base = _ready_base(home.config)
        return cls(base, JudgementCache(home.derived), deferred) if base else BY_WORDS

    @property
    def has_encoder(self) -> bool:
        return self._base is not None

    def sentences(self, texts: Sequence[Text]) -> list[Judgement]:
        words = word_judge()
        logits = words.sentence_logits([each.text for each in texts])
        is_kept = (np.arange(logits.shape[1]) < len(KEPT_USES)).astype(np.float32)
        found = judgements(logits + _WORDS_LENIENCE * is_kept, None, words.topic_keys)
        open_rows = [row for row, judgement in enumerate(found) if judgement.worth >= _SURELY_SLIGHT]
        if (base := self._base) and open_rows:
            asked = [(texts[row].text, texts[row], texts[row]) for row in open_rows]
            outputs = self._cached("sentences", asked, lambda batch: adapter.encoder_judge(base).sentences(batch))
            if outputs is None:
                return found
            mixed = (1 - _WORDS_SHARE) * outputs[:, :-MEANING_SIZE] + _WORDS_SHARE * logits[open_rows]
            better = judgements(mixed - _ENCODER_CAUTION * is_kept, outputs[:, -MEANING_SIZE:], words.topic_keys)
            for row, judgement in zip(open_rows, better, strict=True):
                found[row] = judgement
        return found

    def pairs(self, pairs: Sequence[tuple[Text, Text]]) -> list[PairJudgement]:
        """Each pair is the earlier statement, then the later one."""
        asked = [((earlier.text, later.text), earlier, later) for earlier, later in pairs]
        logits = word_judge().pair_logits([question for question, _, _ in asked])
        if (base := self._base) and pairs:
            outputs = self._cached("pairs", asked, lambda batch: adapter.encoder_judge(base).pairs(batch))
            if outputs is not None:
                logits = (1 - _WORDS_SHARE_OF_PAIR) * outputs + _WORDS_SHARE_OF_PAIR * logits
        return pair_judgements(logits)

    def _cached(
        self, what: str, asked: Sequence[tuple[Question, Text, Text]], answer: Callable[[list[Question]], Floats]
    ) -> Floats | None:
        judge = shipped.digest(shipped.ADAPTER_FILE)
        keys = [Key.of(first.space, judge, question) for question, first, _ in asked]
        known = self._cache.get(keys) if self._cache else {}
        missing = list({key: each for key, each in zip(keys, asked, strict=True) if key not in known}.items())
        if missing and self._deferred is not None:
            self._deferred.update(missing)
            return None
        for start in range(0, len(missing), _TEXTS_A_STEP):
            progress.advance(f"Judging {what}", start, len(missing))
            step = missing[start : start + _TEXTS_A_STEP]
            outputs = answer([question for _, (question, _, _) in step]).astype(np.float16)
            rows = [
                (key, first.evidence_id, last.evidence_id, output.tobytes())
                for (key, (_, first, last)), output in zip(step, outputs, strict=True)
            ]
            known.update((key, stored) for key, _, _, stored in rows)
            if self._cache:
                self._cache.add(rows)
            progress.advance(f"Judging {what}", start + len(step), len(missing))
        stored = np.frombuffer(b"".join(known[key] for key in keys), np.float16)
        return stored.reshape(len(keys), -1).astype(np.float32)


BY_WORDS = Judges()


def prepare(config: Config) -> None:
    """Get the encoder ready, if the home wants it and it can be had."""
    if base := adapter.base_model(config):
        try:
            adapter.prepare(base)
        except ModelUnavailable as error:
            progress.notice(f"{error} Facts are judged by words alone until a later run catches up.")


def warm_up(config: Config) -> None:
    """Load the judges that are ready, for a process that stays up."""
    word_judge()
    if base := _ready_base(config):
        with suppress(ModelUnavailable):  # The run that needs it is told.
            adapter.encoder_judge(base)


def fingerprint(config: Config) -> str:
    """Changes when the same text may get another answer, as it does when the encoder arrives."""
    files = [shipped.WORDS_FILE, *([shipped.ADAPTER_FILE] if _ready_base(config) else [])]
    return "-".join(map(shipped.digest, files))


def _ready_base(config: Config) -> Embedding | None:
    base = adapter.base_model(config)
    return base if base and adapter.is_ready(base) else None
