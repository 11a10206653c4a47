"""`make train`: trains the judges from the labelled text, writes their weights, and scores them."""

import json
import random
from pathlib import Path

import numpy as np
import torch

from memory_pipeline.judges import shipped
from training import corpus, encoder, examples, scores, words
from training.network import Network

SEED = 1
SCORES_FILE = Path(__file__).with_name("scores.json")


def first_round() -> Network:
    chance = _seeded(SEED)
    writers = [each for each in corpus.writers(held_out=False) if not each.name.startswith(corpus.SECOND_ROUND)]
    network = encoder.new_network()
    encoder.fit(network, examples.passes(writers, 3, chance), chance)
    return network


def second_round(network: Network) -> None:
    chance = _seeded(SEED + 1)
    writers = corpus.writers(held_out=False)
    added = [each for each in writers if each.name.startswith(corpus.SECOND_ROUND)]
    passes = [*examples.passes(added, 1, chance), *examples.passes(writers, 2, chance)]
    encoder.fit(network, [examples.with_run_ons(each, chance) for each in passes], chance, pace=0.7)


def train_words() -> dict[str, np.ndarray]:
    chance = _seeded(SEED + 2)
    (everything,) = examples.passes(corpus.writers(held_out=False), 1, chance)
    return words.fit(examples.with_run_ons(everything, chance), chance)


def _seeded(seed: int) -> random.Random:
    torch.set_num_threads(1)  # more threads would add in another order, and so give other weights
    torch.manual_seed(seed)
    return random.Random(seed)


if __name__ == "__main__":
    trained = first_round()
    second_round(trained)
    np.savez_compressed(shipped.ADAPTER_FILE, **trained.export())
    np.savez_compressed(shipped.WORDS_FILE, **train_words())
    SCORES_FILE.write_text(json.dumps(scores.score_all(), indent=1) + "\n")
