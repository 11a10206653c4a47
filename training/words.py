"""Trains the linear judges, which read words alone."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from memory_pipeline.config import Embedding
from memory_pipeline.judges import adapter
from memory_pipeline.judges.answers import MEANING_SIZE, judgements
from memory_pipeline.judges.features import pair_features, sentence_features
from memory_pipeline.judges.labels import KEPT_USES, Bearing, Trait, Use
from memory_pipeline.stages.topics.filing import traits_of
from memory_pipeline.text import languages
from memory_pipeline.text.phrases import listed
from training import losses
from training.corpus import TOPICS, Pair, Sentence, retyped
from training.examples import Examples

STEP = 1 / 24  # of a stored weight
_BIAS = ""
_SURE = 0.6
_ROUNDS = 100


def fit(examples: Examples, chance: random.Random) -> dict[str, np.ndarray]:
    sentences = [*examples.sentences, *_taught_by_the_encoder(examples.written), *_lexicon()]
    seen = [sentence_features(retyped(sentence.text, chance)) for sentence in sentences]
    outputs = len(Use) + len(TOPICS) + len(Trait)
    names, weights = _linear(seen, outputs, losses.sentence_loss, losses.sentence_targets(sentences), 0.4)
    rows = {name: row for row, name in enumerate(names)}

    def topic(text: str) -> int:
        known = [rows[name] for name in (_BIAS, *sentence_features(text)) if name in rows]
        return int(weights[known, len(Use) : len(Use) + len(TOPICS)].sum(axis=0, dtype=np.int32).argmax())

    pairs = [*examples.written, *examples.derived]
    seen = [pair_features(earlier, later, topic(earlier) == topic(later)) for earlier, later, _ in pairs]
    pair_names, pair_weights = _linear(seen, len(Bearing), losses.pair_loss, losses.pair_targets(pairs), 0.6)
    return {
        "topics": _joined(TOPICS),
        "step": np.array(STEP),
        "sentence.features": _joined(names),
        "sentence": weights,
        "pair.features": _joined(pair_names),
        "pair": pair_weights,
    }


def _taught_by_the_encoder(pairs: Sequence[Pair]) -> list[Sentence]:
    """The pairs' statements hold many words that the sentences lack. The trained encoder labels them."""
    replaceable = {pair.earlier for pair in pairs}
    texts = list(dict.fromkeys(text for pair in pairs for text in pair[:2]))
    outputs = adapter.encoder_judge(Embedding()).sentences(texts)
    taught = []
    for text, judged in zip(texts, judgements(outputs[:, :-MEANING_SIZE], None, TOPICS), strict=True):
        use, topic = judged.likeliest(KEPT_USES if text in replaceable else Use), judged.likeliest_topics()[0]
        if text in replaceable or judged.use(use) > _SURE:
            topics = (topic,) if judged.topic(topic) > _SURE and use in KEPT_USES else ()
            taught.append(Sentence(text, (use,), topics, frozenset(traits_of(judged))))
    return taught


def _lexicon() -> list[Sentence]:
    """The parser's lists of things, each word as a sentence that says only what it is about."""
    tables = [languages.load(code, "topic_words")[name] for code in languages.LANGUAGES for name in ("cues", "objects")]
    listings = [(topic, words) for table in tables for topic, words in table.items() if topic in TOPICS]
    return [Sentence(word, tuple(Use), (topic,)) for topic, words in listings for word in listed(words)]


def _linear(
    seen: Sequence[set[str]], outputs: int, loss: Callable[[Tensor, Tensor], Tensor], targets: Tensor, decay: float
) -> tuple[list[str], np.ndarray]:
    counts = Counter(name for features in seen for name in features)
    names = [_BIAS, *sorted(name for name, count in counts.items() if count > 1 or name.startswith("~"))]
    rows = {name: row for row, name in enumerate(names)}
    known = [[0, *sorted(rows[name] for name in features if name in rows)] for features in seen]
    flat = torch.tensor([row for each in known for row in each])
    starts = torch.tensor([0, *accumulate(map(len, known[:-1]))])
    weights = torch.zeros(len(names), outputs, requires_grad=True)
    optimizer = torch.optim.Adam([weights], lr=0.08, fused=True)
    for _ in range(_ROUNDS):
        logits = functional.embedding_bag(flat, weights, starts, mode="sum")
        (loss(logits, targets) + decay * weights[1:].square().sum() / len(seen)).backward()
        optimizer.step()
        optimizer.zero_grad()
    return names, np.rint(weights.detach().numpy() / STEP).clip(-127, 127).astype(np.int8)


def _joined(names: Sequence[str]) -> np.ndarray:
    return np.frombuffer("\n".join(names).encode(), np.uint8)
