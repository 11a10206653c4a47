"""What the first hits add to a question. Its other answers often share a rare word with them, and one that names
someone by a trait has its answer in another message about that person."""

import numpy as np

from memory_pipeline.read.recall.corpus import rarity
from memory_pipeline.read.recall.index import Rows, Scores
from memory_pipeline.read.recall.signals import Signals
from memory_pipeline.text.terms import terms

SEEDS = 4
_SEED_CHARACTERS = 300
_MOST_HOLDERS = 30  # of a term that still points at one matter
_SCORE_SPREAD = 2.0  # A seed that scores this much less than the first counts 1/e as much.


def follow(signals: Signals, scores: Scores, seeds: Rows) -> dict[str, Scores]:
    """`seeds` are the answers with the highest `scores`, in order."""
    trust = np.exp((scores[seeds] - scores[seeds[:1]]) / _SCORE_SPREAD)
    return {"rare_word": _rare_words(signals, seeds, trust), "same_person": _same_person(signals, scores)}


def _rare_words(signals: Signals, seeds: Rows, trust: Scores) -> Scores:
    """Shares with a first hit a rare term that the question lacks."""
    corpus = signals.corpus
    echoes, rarest = np.zeros(len(corpus), np.float32), rarity(1, len(corpus))
    for seed, weight in zip(seeds.tolist(), trust.tolist(), strict=True):
        for term in sorted(set(terms(corpus.text(seed)[:_SEED_CHARACTERS])) - signals.matches.keys()):
            holders = corpus.holders(term)
            if 1 < len(holders) <= _MOST_HOLDERS:
                echoes[holders[holders != seed]] += weight * rarity(len(holders), len(corpus)) / rarest
    saturated: Scores = np.tanh(echoes) * signals.answers
    return saturated


def _same_person(signals: Signals, scores: Scores) -> Scores:
    """Is about the person whom the question describes. The message that best fits the description says who that is."""
    fit = np.zeros(len(signals.corpus), np.float32)
    for term in signals.matches.keys() & signals.question.description:
        match = signals.matches[term]
        fit += np.float32(round(match.rarity**2)) * (match.strengths > 0) * signals.answers
    if not fit.any():
        return fit
    seed = int(np.where(fit == fit.max(), scores, -np.inf).argmax())
    person = signals.subjects.spoken_of(seed)
    about = signals.subjects.about(person) if person else np.zeros(len(fit), np.bool_)
    about[seed] = True
    return (about & signals.answers).astype(np.float32)
