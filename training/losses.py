"""How wrong an answer is. The word judge and the encoder learn from the same losses."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from memory_pipeline.judges.labels import KEPT_USES, Bearing, Trait, Use
from training.corpus import TOPICS, Pair, Sentence


def sentence_targets(sentences: Sequence[Sentence]) -> Tensor:
    """A row for each: its right uses, its right topics, its traits, and whether those were labelled."""
    return torch.tensor(
        [
            [use in s.uses for use in Use]
            + [topic in s.topics for topic in TOPICS]
            + [trait in (s.traits or ()) for trait in Trait]
            + [s.traits is not None and bool(s.topics or not s.is_kept)]
            for s in sentences
        ]
    )


def sentence_loss(logits: Tensor, targets: Tensor) -> Tensor:
    uses, topics, traits = logits.split([len(Use), len(TOPICS), len(Trait)], dim=1)
    right_uses, right_topics, has_traits, labelled = targets.split([len(Use), len(TOPICS), len(Trait), 1], dim=1)
    is_kept = torch.tensor([use in KEPT_USES for use in Use])
    right_side = torch.where(
        right_uses.all(1, keepdim=True), True, is_kept == (right_uses & is_kept).any(1, keepdim=True)
    )
    of_traits = functional.binary_cross_entropy_with_logits(traits, has_traits.float(), reduction="none") * labelled
    of_topics = _missing(topics, right_topics | ~right_topics.any(1, keepdim=True))
    return (_missing(uses, right_uses) + _missing(uses, right_side) + 1.5 * of_topics + 0.5 * of_traits.sum(1)).mean()


def pair_targets(pairs: Sequence[Pair]) -> Tensor:
    return torch.tensor([list(Bearing).index(pair.bearing) for pair in pairs])


def pair_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits, targets, label_smoothing=0.02)


def meaning_loss(earlier: Tensor, later: Tensor) -> Tensor:
    """A statement should lie nearer to what replaces or repeats it than to anything else."""
    cosines = functional.normalize(later) @ functional.normalize(earlier).T
    return functional.cross_entropy(12 * cosines, torch.arange(len(earlier)))


def _missing(logits: Tensor, right: Tensor) -> Tensor:
    """Minus the log of the probability given to the right answers together."""
    return logits.logsumexp(1) - logits.masked_fill(~right, -1e9).logsumexp(1)
