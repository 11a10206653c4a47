"""Trains the encoder's adapter on sentences and on pairs at once."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from memory_pipeline.config import Embedding
from memory_pipeline.judges.features import pair_input, sentence_input
from memory_pipeline.judges.labels import KEPT_USES, Bearing
from training import losses
from training.corpus import Pair, Sentence, retyped
from training.examples import Examples
from training.network import Network

Item = TypeVar("Item")
_BATCH = 32
_ADAPTER_RATE, _HEAD_RATE, _OTHER_RATE = 5e-4, 1e-3, 2e-4


def new_network() -> Network:
    return Network(load_file(hf_hub_download(Embedding().model, "model.safetensors")))


def token_ids(text: str) -> list[int]:
    return np.asarray(_tokenizer().encode_batch([text], padding=None, truncation=None)[0].ids).tolist()


def fit(network: Network, passes: Sequence[Examples], chance: random.Random, pace: float = 1.0) -> None:
    """One schedule of learning rates over all the passes."""
    steps = [step for examples in passes for step in _steps(network, examples, chance)]
    groups = {rate: [] for rate in (_ADAPTER_RATE, _HEAD_RATE, _OTHER_RATE)}
    for name, parameter in network.named_parameters():
        is_head = name.startswith(("sentence", "meaning", "compare", "pair", "roles"))
        groups[_HEAD_RATE if is_head else _ADAPTER_RATE if name.endswith(("up", "down")) else _OTHER_RATE].append(
            parameter
        )
    optimizer = torch.optim.AdamW([{"params": each, "lr": pace * rate} for rate, each in groups.items()], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min((at + 1) / 60, 1 - at / len(steps)))
    recent, began = {}, time.monotonic()
    for number, step in enumerate(steps, 1):
        loss = step()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        recent.setdefault(step.func.__name__, []).append(loss.item())
        if number % 200 == 0:
            means = ", ".join(f"{name.strip('_')} {np.mean(values):.3f}" for name, values in sorted(recent.items()))
            print(f"step {number} of {len(steps)}, {time.monotonic() - began:.0f} s: {means}", flush=True)
            recent = {}


def _steps(network: Network, examples: Examples, chance: random.Random) -> list[partial[Tensor]]:
    def retype(pair: Pair) -> Pair:
        return Pair(retyped(pair.earlier, chance), retyped(pair.later, chance), pair.bearing)

    sentences = [sentence._replace(text=retyped(sentence.text, chance)) for sentence in examples.sentences]
    pairs = [retype(pair) for pair in (*examples.written, *examples.derived)]
    related = [pair for pair in examples.written if pair.bearing is not Bearing.BOTH_HOLD]
    related = list({pair.earlier: retype(pair) for pair in chance.sample(related, len(related))}.values())
    steps = [
        *(partial(_sentences, network, batch) for batch in _batches(sentences, lambda s: s.text, chance)),
        *(partial(_pairs, network, batch) for batch in _batches(pairs, lambda p: f"{p.earlier} {p.later}", chance)),
        *(partial(_meanings, network, batch) for batch in _batches(related, lambda p: p.later, chance)),
    ]
    chance.shuffle(steps)
    return steps


def _sentences(network: Network, batch: list[Sentence]) -> Tensor:
    pooled = network([sentence_input(token_ids(sentence.text)) for sentence in batch])[:, 0]
    return 0.5 * losses.sentence_loss(network.sentence(pooled), losses.sentence_targets(batch))


def _pairs(network: Network, batch: list[Pair]) -> Tensor:
    logits = network.bearing([pair_input(token_ids(pair.earlier), token_ids(pair.later)) for pair in batch])
    return 2 * losses.pair_loss(logits, losses.pair_targets(batch))


def _meanings(network: Network, batch: list[Pair]) -> Tensor:
    earlier, later = (network([sentence_input(token_ids(pair[side])) for pair in batch])[:, 0] for side in (0, 1))
    # What can be replaced is worth keeping, and what replaces or repeats it mostly is.
    kept = losses.sentence_targets([Sentence(pair.earlier, KEPT_USES) for pair in batch])
    of_worth = losses.sentence_loss(network.sentence(earlier), kept) + 0.3 * losses.sentence_loss(
        network.sentence(later), kept
    )
    return 0.5 * losses.meaning_loss(network.meaning(earlier), network.meaning(later)) + 0.3 * of_worth


def _batches(items: list[Item], text_of: Callable[[Item], str], chance: random.Random) -> Iterator[list[Item]]:
    """Of nearly equal lengths, so that little time goes on padding."""
    ordered = sorted(items, key=lambda item: len(token_ids(text_of(item))) + 3 * chance.random())
    return (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(Embedding().model, "tokenizer.json")).compile()
