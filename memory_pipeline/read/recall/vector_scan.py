"""How near each stored passage is to a question, by an exact scan of its space's vectors."""

from functools import cache

import numkong
import numpy as np

from memory_pipeline import progress
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import ModelUnavailable, Vectors, encode_passages, encode_question, warm_up
from memory_pipeline.read.recall.index import Index, Scores
from memory_pipeline.read.view import View
from memory_pipeline.store.vectors import DamagedVectors, StoredVectors, model_key, squared_norms
from memory_pipeline.text import languages

# What the default model makes of the probes in `search.toml`. The verdict's lines were drawn on its scale.
UNRELATED_COSINE = 0.06
RELATED_COSINE = 0.34
_SMALLEST_PROBE_GAP = 0.02


class Meanings:
    """A passage is as near as the nearer of its halves, or as their sum, which stands for the whole at no cost."""

    def __init__(self, index: Index, stored: StoredVectors) -> None:
        self._vectors, order = stored.vectors, np.argsort(stored.hashes)
        self._inverse_norms = (1 / np.sqrt(np.maximum(stored.squared_norms, 1))).astype(np.float32)
        # By half and passage, the row of its vector. One past the last stands for none.
        halves = np.full((2, index.passages.height), len(order))
        if len(order):
            hashes, wanted = stored.hashes[order], index.text_hashes
            nearest = np.minimum(np.searchsorted(hashes, wanted), len(order) - 1)
            halves = np.where((hashes[nearest] == wanted).all(axis=0), order[nearest], halves)
        self._first, self._halved = halves[0], np.flatnonzero(halves[0] != halves[1])
        self._halves = halves[:, self._halved]
        dots = np.einsum("ij,ij->i", *self._vectors[self._halves], dtype=np.int32)
        between = dots * np.prod(self._inverse_norms[self._halves], axis=0)
        self._inverse_sum_norms = (1 / np.sqrt(np.maximum(2 + 2 * between, 1e-6))).astype(np.float32)
        self.nbytes = self._vectors.nbytes + 40 * len(order)

    def __bool__(self) -> bool:
        return bool((self._first < len(self._vectors)).any())

    def cosines(self, question: Vectors) -> Scores:
        """By passage of the index; minus infinity for one without a vector."""
        if len(question) != self._vectors.shape[1]:
            raise ModelUnavailable("The embedding model has changed. Set `embedding.revision` anew, and run again.")
        by_vector = np.full(len(self._vectors) + 1, -np.inf, np.float32)
        by_vector[:-1] = np.asarray(numkong.cdist(question[None], self._vectors, metric="dot"))[0]
        by_vector[:-1] *= self._inverse_norms
        by_vector /= np.float32(np.sqrt(max(squared_norms(question[None])[0], 1)))
        cosines: Scores = by_vector.take(self._first)
        first, second = by_vector.take(self._halves)
        cosines[self._halved] = np.maximum(np.maximum(first, second), (first + second) * self._inverse_sum_norms)
        return cosines


def stored_cosines(view: View, index: Index, question: str) -> Scores | None:
    """On the default model's scale. None where words have to do alone."""
    pin, config = view.vector_pin, _question_model(view)
    if not pin or not config or not len(index):
        return None

    def load() -> Meanings | None:
        warm_up(config)
        try:
            return Meanings(index, view.vectors(pin))
        except DamagedVectors as error:
            progress.notice(f"{error} Until then, search uses words alone.")
            return None

    if not (meanings := view.cache.get("meanings", load)):
        return None
    try:
        unrelated, stretch = _scale(config)
        cosines = meanings.cosines(encode_question(config, question))
        cosines *= stretch
        cosines += UNRELATED_COSINE - unrelated * stretch
        return cosines
    except ModelUnavailable as error:
        progress.notice(f"{error} Search uses words alone.")
        return None


def _question_model(view: View) -> Embedding | None:
    """The model of the stored vectors, even while a run moves to another; but never an endpoint that was given up."""
    configured = view.config.embedding
    if not view.vector_pin or not model_key(configured):
        return None
    pinned = Embedding.model_validate(view.vector_pin["embedding"])
    if model_key(pinned) == model_key(configured):
        return configured
    return pinned if pinned.base_url in (None, configured.base_url) else None


@cache
def _scale(config: Embedding) -> tuple[float, float]:
    """This model's cosine for unrelated texts, and the factor that spreads its cosines like the default's."""
    if config.model == Embedding().model:
        return UNRELATED_COSINE, 1.0
    unrelated, related = probe(config)
    if related - unrelated < _SMALLEST_PROBE_GAP:
        return UNRELATED_COSINE, 1.0
    return unrelated, (RELATED_COSINE - UNRELATED_COSINE) / (related - unrelated)


def probe(config: Embedding) -> tuple[float, float]:
    """The mean cosine of a few fixed questions with the wrong answers, and with the right ones."""
    questions, answers = zip(*languages.load("en", "search")["probes"].items(), strict=True)
    asked = np.array([encode_question(config, question) for question in questions], np.float64)
    said = encode_passages(config, answers).astype(np.float64)
    cosines = asked @ said.T / np.maximum(np.outer(np.linalg.norm(asked, axis=1), np.linalg.norm(said, axis=1)), 1)
    right = np.eye(len(cosines), dtype=bool)
    return float(cosines[~right].mean()), float(cosines[right].mean())
