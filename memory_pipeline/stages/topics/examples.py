"""Topics that a home describes by example sentences."""

import numpy as np

from memory_pipeline.judges import Judges, Text
from memory_pipeline.stages.claim_vectors import UNIT, meaning_of
from memory_pipeline.stages.vocabulary import Vocabulary

_RESEMBLES = 0.5  # the least cosine


class Examples:
    def __init__(self, vocabulary: Vocabulary, judges: Judges) -> None:
        given = [(topic.key, example) for topic in vocabulary.values() for example in topic.examples]
        judged = judges.sentences([Text("", "", example) for _, example in given])
        self._keys = [key for key, _ in given]
        self._meanings = [_vector(meaning_of(text, each)) for (_, text), each in zip(given, judged, strict=True)]

    def topic_of(self, meaning: bytes) -> str | None:
        """The topic of the nearest example, if that is near enough."""
        if not self._keys:
            return None
        cosines = np.stack(self._meanings) @ _vector(meaning)
        return self._keys[cosines.argmax()] if cosines.max() >= _RESEMBLES * UNIT**2 else None


def _vector(meaning: bytes) -> np.ndarray:
    return np.frombuffer(meaning, np.int8).astype(np.int32)
