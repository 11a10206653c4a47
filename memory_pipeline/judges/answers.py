"""What the judges answer: probabilities, by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory_pipeline.judges.labels import KEPT_USES, Trait, Use

Floats = NDArray[np.float32]
MEANING_SIZE = 64
_USES = {use: index for index, use in enumerate(Use)}
_TRAITS = {trait: index for index, trait in enumerate(Trait)}


@dataclass(frozen=True, slots=True)
class Judgement:
    """Of one sentence."""

    uses: Floats
    topics: Floats
    traits: Floats
    meaning: Floats  # a unit vector, near that of whatever may replace or repeat the sentence
    topic_keys: Sequence[str]

    @property
    def worth(self) -> float:
        return float(self.uses[: len(KEPT_USES)].sum())

    def use(self, *uses: Use) -> float:
        return sum(float(self.uses[_USES[use]]) for use in uses)

    def likeliest(self, uses: Iterable[Use] = Use) -> Use:
        return max(uses, key=self.use)

    def trait(self, trait: Trait) -> float:
        return float(self.traits[_TRAITS[trait]])

    def topic(self, key: str) -> float:
        return float(self.topics[self.topic_keys.index(key)]) if key in self.topic_keys else 0.0

    def likeliest_topics(self) -> list[str]:
        return [self.topic_keys[index] for index in np.argsort(-self.topics, kind="stable").tolist()]


class PairJudgement(NamedTuple):
    """Of a later statement beside an earlier one, in the order of `Bearing`."""

    replaces: float
    same: float
    both_hold: float
    is_final: bool = False  # a language model's verdict, which nothing reweighs


def judgements(logits: Floats, meanings: Floats | None, topic_keys: Sequence[str]) -> list[Judgement]:
    """Without the encoder, a sentence's topics stand in for its meaning."""
    uses, topics, traits = np.split(logits, [len(Use), len(Use) + len(topic_keys)], axis=1)
    topics = _softmax(topics)
    if meanings is None:
        meanings = np.sqrt(topics[:, :MEANING_SIZE])
        meanings[:, : len(topic_keys) - MEANING_SIZE] += np.sqrt(topics[:, MEANING_SIZE:])
    meanings = meanings / np.linalg.norm(meanings, axis=1, keepdims=True)
    rows = zip(_softmax(uses), topics, 1 / (1 + np.exp(-traits.clip(-30, 30))), meanings, strict=True)
    return [Judgement(*row, topic_keys) for row in rows]


def pair_judgements(logits: Floats) -> list[PairJudgement]:
    return [PairJudgement(*row) for row in _softmax(logits).tolist()]


def _softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=1, keepdims=True)
    return shares
