"""From the labelled text to what the judges learn from, with the pairs that nobody had to write."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memory_pipeline.config import Embedding
from memory_pipeline.embedding import encode_passages
from memory_pipeline.judges.labels import Bearing, Use
from memory_pipeline.stages.vocabulary import load_vocabulary
from training import corpus
from training.corpus import Pair, Sentence

_NEIGHBOURS = 24
_TOO_ALIKE = 0.62  # a cosine above which two statements may well be about the same thing
_CROSSED_SHARE = 0.4
_UNRELATED_SHARE = 0.25
_RUN_ON_SHARE = 0.15
_ASIDE_BYTES = 45
_SAYS_NOTHING = [(Use.CHATTER,)]


class Examples(NamedTuple):
    sentences: list[Sentence]
    written: list[Pair]
    derived: list[Pair]


def passes(writers: Sequence[Path], count: int, chance: random.Random) -> list[Examples]:
    """The writers' text for each pass over it, with other derived pairs each time."""
    sentences = [sentence for writer in writers for sentence in corpus.sentences(writer)]
    written = [pair for writer in writers for pair in corpus.pairs(writer)]
    return [
        Examples(sentences, written, crossed(written, chance) + _unrelated(sentences, chance)) for _ in range(count)
    ]


def with_run_ons(examples: Examples, chance: random.Random) -> Examples:
    """Some sentences run on into chatter, as typed ones do. That changes no label, and a judge must learn so."""
    chatter = [s.text for s in examples.sentences if s.uses in _SAYS_NOTHING and len(s.text.encode()) <= _ASIDE_BYTES]
    asides = {is_latin: [text for text in chatter if text.isascii() == is_latin] for is_latin in (True, False)}

    def run_on(sentence: Sentence) -> Sentence:
        if chance.random() > _RUN_ON_SHARE or not (own := asides[sentence.text.isascii()]):
            return sentence
        first, second = chance.sample([sentence.text, chance.choice(own)], 2)
        return sentence._replace(text=first.rstrip(".!。！") + chance.choice([", ", " "]) + second)

    return examples._replace(sentences=[run_on(sentence) for sentence in examples.sentences])


def crossed(pairs: Sequence[Pair], chance: random.Random) -> list[Pair]:
    """A change set against a similar statement that it doesn't touch, so that its own words don't give the label."""
    earlier = tuple(dict.fromkeys(pair.earlier for pair in pairs))
    near = _neighbours(earlier)
    changes = [pair for pair in pairs if pair.bearing is not Bearing.BOTH_HOLD and near[pair.earlier]]
    chosen = chance.sample(changes, int(_CROSSED_SHARE * len(changes)))
    return [Pair(chance.choice(near[pair.earlier]), pair.later, Bearing.BOTH_HOLD) for pair in chosen]


def _unrelated(sentences: Sequence[Sentence], chance: random.Random) -> list[Pair]:
    """Statements on like subjects, as a search for candidates finds them. Nearly all such pairs both hold."""
    vocabulary = load_vocabulary()
    kept = [
        s.text for s in sentences if s.is_kept and s.topics and not any(vocabulary[t].single_valued for t in s.topics)
    ]
    near = _neighbours(tuple(kept))
    chosen = chance.sample(kept, int(_UNRELATED_SHARE * len(kept)))
    return [Pair(chance.choice(near[text][:4]), text, Bearing.BOTH_HOLD) for text in chosen if near[text]]


@cache
def _neighbours(texts: tuple[str, ...]) -> dict[str, list[str]]:
    if not texts:
        return {}
    vectors = encode_passages(Embedding(), texts).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = {}
    for text, cosines in zip(texts, vectors @ vectors.T, strict=True):
        found[text] = [
            texts[row] for row in np.argsort(-cosines, kind="stable")[:_NEIGHBOURS] if cosines[row] < _TOO_ALIKE
        ]
    return found
