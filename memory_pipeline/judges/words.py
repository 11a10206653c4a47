"""The judges on word features alone: linear models that need no download, and read a sentence in microseconds."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from memory_pipeline.judges import shipped
from memory_pipeline.judges.answers import Floats, Judgement, judgements
from memory_pipeline.judges.features import pair_features, sentence_features
from memory_pipeline.judges.labels import Use


class WordJudge:
    def __init__(self) -> None:
        arrays = shipped.load(shipped.WORDS_FILE)
        self.topic_keys = _names(arrays["topics"])
        self._sentence, self._pair = (_Linear(arrays, name) for name in ("sentence", "pair"))

    def sentence_logits(self, texts: Sequence[str]) -> Floats:
        return self._sentence.logits([sentence_features(text) for text in texts])

    def pair_logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        texts = list({text for pair in pairs for text in pair})
        likeliest = self.sentence_logits(texts)[:, len(Use) : len(Use) + len(self.topic_keys)].argmax(axis=1)
        topics = dict(zip(texts, likeliest.tolist(), strict=True))
        return self._pair.logits([pair_features(one, other, topics[one] == topics[other]) for one, other in pairs])


@cache
def word_judge() -> WordJudge:
    return WordJudge()


def judge_by_words(text: str) -> Judgement:
    """For a read, which must never wait for the encoder, and for whatever must not depend on having it."""
    judge = word_judge()
    return judgements(judge.sentence_logits([text]), None, judge.topic_keys)[0]


class _Linear:
    def __init__(self, arrays: dict[str, np.ndarray], name: str) -> None:
        self._weights, self._step = arrays[name], np.float32(arrays["step"])
        self._rows = {feature: row for row, feature in enumerate(_names(arrays[f"{name}.features"]))}

    def logits(self, inputs: Sequence[Iterable[str]]) -> Floats:
        """Whole numbers are added, so the order of the features can't change a result. Row 0 is the bias."""
        sums = np.empty((len(inputs), self._weights.shape[1]), np.float32)
        for index, features in enumerate(inputs):
            rows = [0, *filter(None, map(self._rows.get, features))]
            sums[index] = self._weights[rows].sum(axis=0, dtype=np.int32)
        return sums * self._step


def _names(joined: np.ndarray) -> list[str]:
    return joined.tobytes().decode().split("\n")
