"""Vectors from a model on this machine: int8 on CTranslate2, one batch a core."""

import json
import os
import shutil
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from memory_pipeline.config import Embedding
from memory_pipeline.embedding.cache import Adaptation, converted
from memory_pipeline.embedding.encoder import ModelUnavailable

BATCH_TOKENS = 512
_BULK_NICENESS = 10
# From a batch's last states and its positions to a vector for each row.
Pooling = Callable[[NDArray[np.float32], list[list[int]]], NDArray[np.float32]]


class LocalEncoder:
    def __init__(self, config: Embedding, adaptation: Adaptation | None = None) -> None:
        self._cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        for _ in range(2):  # A damaged copy in the cache is converted again.
            folder = converted(config, adaptation)
            try:
                self._load(folder)
                return
            except Exception as error:  # Both libraries raise plain exceptions for a bad file.
                problem = type(error).__name__
                shutil.rmtree(folder, ignore_errors=True)
        raise ModelUnavailable(
            f"The embedding model {config.model} can't be loaded ({problem}). Name another in `embedding.model`."
        )

    def _load(self, folder: Path) -> None:
        pooling = json.loads((folder / "pooling.json").read_text())
        self._first_token = pooling["first_token"]
        self._truncation = Truncation(pooling["max_tokens"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._folder = folder
        self._model = self._new_model()

    def _new_model(self) -> ctranslate2.Encoder:
        # Threads that share one batch wait for each other, which is ruinous on a busy machine.
        return ctranslate2.Encoder(str(self._folder), compute_type="int8", inter_threads=self._cores, intra_threads=1)

    @cached_property
    def _bulk_model(self) -> ctranslate2.Encoder:
        """Has threads of its own, which inherit a low priority, so that no question waits behind a run's batches."""
        with ThreadPoolExecutor(1, initializer=_give_way) as pool:
            return pool.submit(self._new_model).result()

    def encode(self, texts: Sequence[str], *, patient: bool = True) -> NDArray[np.float32]:
        ids = self.token_ids(texts)
        return self.pool(ids, [list(range(len(each))) for each in ids], self._pooled)

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._tokenizer.encode_batch(list(texts), padding=None, truncation=self._truncation)
        return [np.asarray(text.ids).tolist() or [0] for text in encoded]

    def pool(self, ids: list[list[int]], positions: list[list[int]], pooling: Pooling) -> NDArray[np.float32]:
        """One vector for each row of tokens."""
        if len(ids) == 1:
            return _forward(self._model, ids, positions, pooling)
        model, batches = self._bulk_model, _equal_lengths(ids)

        def forward(rows: list[int]) -> NDArray[np.float32]:
            return _forward(model, [ids[row] for row in rows], [positions[row] for row in rows], pooling)

        with ThreadPoolExecutor(self._cores) as pool:
            vectors = np.concatenate(list(pool.map(forward, batches)))
        return vectors[np.argsort(np.concatenate(batches))]

    def _pooled(self, states: NDArray[np.float32], _positions: list[list[int]]) -> NDArray[np.float32]:
        pooled: NDArray[np.float32] = states[:, 0] if self._first_token else states.mean(axis=1)
        return pooled


def _forward(
    model: ctranslate2.Encoder, ids: list[list[int]], positions: list[list[int]], pooling: Pooling
) -> NDArray[np.float32]:
    return pooling(np.array(model.forward_batch(ids, token_type_ids=positions).last_hidden_state), positions)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere a priority is the whole process's
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BULK_NICENESS)


def _equal_lengths(ids: list[list[int]]) -> list[list[int]]:
    """Batches of rows that need no padding, so that a text's vector doesn't depend on its neighbours."""
    by_length = defaultdict(list)
    for row, tokens in enumerate(ids):
        by_length[len(tokens)].append(row)
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        size = max(1, BATCH_TOKENS // length)
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches
