"""The judges on the default encoder: its weights with the shipped adapter merged in, run by CTranslate2."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from memory_pipeline.config import Config, Embedding
from memory_pipeline.embedding.cache import Adaptation, converted, model_folder
from memory_pipeline.judges import shipped
from memory_pipeline.judges.answers import Floats
from memory_pipeline.judges.features import LATER_ROLE, POSITIONS, pair_input, sentence_input

_LAST_LAYER = "encoder.layer.11.output.dense.weight"
_HEADS = ("sentence", "meaning", "compare", "pair")
_loading = threading.Lock()


def base_model(config: Config) -> Embedding | None:
    """Where the encoder is to come from. A home that downloads no embedding model gets none unless it asks."""
    named, embedding = config.judges.model, config.embedding
    if named != "auto":
        return None if named == "none" else Embedding(model=named)
    source = Path(embedding.model).expanduser()
    downloads = not (embedding.base_url or embedding.model == "none" or source.is_absolute() or source.is_dir())
    return Embedding() if downloads else None


def is_ready(base: Embedding) -> bool:
    return model_folder(base, _adaptation()).is_dir()


def prepare(base: Embedding) -> None:
    """Fetch and convert the encoder, unless that was done before."""
    converted(base, _adaptation())


def encoder_judge(base: Embedding) -> "EncoderJudge":
    with _loading:
        return _encoder_judge(base, os.getpid())


class EncoderJudge:
    def __init__(self, base: Embedding) -> None:
        from memory_pipeline.embedding.local import LocalEncoder

        self._encoder = LocalEncoder(base, _adaptation())
        with np.load(shipped.ADAPTER_FILE) as arrays:
            # In float64, so that how a batch is summed can't show in a rounded result.
            self._heads = {name: arrays[f"head.{name}"].astype(np.float64) for name in _HEADS}

    def sentences(self, texts: Sequence[str]) -> Floats:
        """A row of logits for each, and then its meaning."""
        pooled = self._encode([sentence_input(ids) for ids in self._encoder.token_ids(texts)])[:, 0]
        return np.hstack([self._head("sentence", pooled), self._head("meaning", pooled)]).astype(np.float32)

    def pairs(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        sides = (self._encoder.token_ids([pair[side] for pair in pairs]) for side in (0, 1))
        earlier, later = self._encode(list(map(pair_input, *sides))).transpose(1, 0, 2)
        compared = self._head("compare", np.hstack([earlier, later, 4 * earlier * later, np.abs(earlier - later)]))
        return self._head("pair", np.maximum(compared, 0)).astype(np.float32)

    def _encode(self, inputs: list[tuple[list[int], list[int]]]) -> Floats:
        places = [[role * POSITIONS + at for at, role in enumerate(roles)] for _, roles in inputs]
        return self._encoder.pool([ids for ids, _ in inputs], places, _mean_of_each_sentence)

    def _head(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs: np.ndarray = inputs @ self._heads[name][:-1] + self._heads[name][-1]
        return outputs


def _mean_of_each_sentence(states: Floats, places: list[list[int]]) -> Floats:
    is_later = np.array(places)[..., None] >= LATER_ROLE * POSITIONS
    means = [(states * side).sum(axis=1) / np.maximum(1, side.sum(axis=1)) for side in (~is_later, is_later)]
    return np.stack(means, axis=1).astype(np.float32)


@lru_cache(maxsize=1)
def _encoder_judge(base: Embedding, _process: int) -> EncoderJudge:
    """Keyed by the process too, because an encoder's threads don't survive a fork."""
    return EncoderJudge(base)


def _adaptation() -> Adaptation:
    return Adaptation(f"judges-{shipped.digest(shipped.ADAPTER_FILE)}", partial(_merge, shipped.ADAPTER_FILE))


def _merge(file: Path, weights: dict[str, np.ndarray]) -> None:
    adapter = shipped.load(file)
    if not np.array_equal(weights[_LAST_LAYER][0], adapter["base"]):
        raise ValueError(f"the judges need the weights of {Embedding().model}; check `judges.model`")
    for name, array in adapter.items():
        if name in weights:
            weights[name] = array.astype(np.float32)
        elif name.endswith(".down"):
            layers = name.removesuffix(".down")
            down, up = (adapter[f"{layers}.{part}"] * adapter[f"{layers}.{part}.scale"] for part in ("down", "up"))
            names = layers.split("+")
            change = (up.T.astype(np.float64) @ down).astype(np.float32)
            for layer, part in zip(names, np.split(change, len(names)), strict=True):
                weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + part
    # The encoder takes one number beside each token, so there is a run of positions for each role.
    positions = weights["embeddings.position_embeddings.weight"][:POSITIONS]
    weights["embeddings.position_embeddings.weight"] = np.concatenate([positions + role for role in adapter["roles"]])
