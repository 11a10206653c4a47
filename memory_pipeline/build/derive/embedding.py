"""Giving passages their vectors: find the texts that lack one, encode them, store them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from memory_pipeline import progress
from memory_pipeline.build.derive.early_embedding import EarlyEmbedding
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import ModelUnavailable, Vectors, encode_passages
from memory_pipeline.stages.search_index import embedded_texts
from memory_pipeline.store.home import Home
from memory_pipeline.store.vectors import VectorStore, model_key

BATCH_TEXTS = 2048  # also the most work that a kill can lose
SPACES_A_LOOKUP = 16

Item = TypeVar("Item")
SpacePassages = tuple[str, pl.DataFrame, pl.DataFrame]  # a space, passages of it, and their evidence rows


class MissingText(NamedTuple):
    space: str
    text_hash: int
    text: str


def vector_store(home: Home) -> VectorStore:
    return VectorStore(home.derived / "vectors")


def embed_missing(home: Home, space_passages: Iterable[SpacePassages], early: EarlyEmbedding | None) -> dict[str, int]:
    """Counts the texts `embedded` now, `reused` from the store, and `waiting` because the model can't be had."""
    config, store = home.config.embedding, vector_store(home)
    counts = Counter(embedded=0, reused=0, waiting=0)
    for batch in missing_batches(store, config, space_passages, counts):
        if not counts["waiting"]:
            try:
                progress.advance("Embedding", counts["embedded"], counts["missing"])
                store_vectors(store, config, batch, _encode(config, [missing.text for missing in batch], early))
                counts["embedded"] += len(batch)
                continue
            except ModelUnavailable as error:
                progress.notice(f"{error} Search uses words alone until a later run catches up.")
        counts["waiting"] += len(batch)
    if total := counts.pop("missing", 0):
        progress.advance("Embedding", total, total)
    return dict(counts)


def missing_batches(
    store: VectorStore, config: Embedding, space_passages: Iterable[SpacePassages], counts: Counter[str]
) -> Iterator[list[MissingText]]:
    """The texts without a vector, each once a space. Adds to `missing` and `reused` in `counts` as it goes."""
    if model_key(config):
        yield from _batched(_missing_texts(store, config, space_passages, counts), BATCH_TEXTS)


def store_vectors(store: VectorStore, config: Embedding, batch: list[MissingText], vectors: Vectors) -> None:
    store.add(config, [missing.space for missing in batch], [missing.text_hash for missing in batch], vectors)


def _encode(config: Embedding, texts: list[str], early: EarlyEmbedding | None) -> Vectors:
    vectors = early.done(config, texts) if early else {}
    if left := [text for text in texts if text not in vectors]:
        vectors.update(zip(left, encode_passages(config, left), strict=True))
    return np.stack([vectors[text] for text in texts])


def _missing_texts(
    store: VectorStore, config: Embedding, space_passages: Iterable[SpacePassages], counts: Counter[str]
) -> Iterator[MissingText]:
    present: dict[str, set[int]] = {}
    for group in _batched(space_passages, SPACES_A_LOOKUP):
        # A space that comes in several parts keeps its set, which also holds what is on its way to the store.
        spaces = {space for space, _, _ in group}
        present = {space: present[space] for space in spaces & present.keys()} | store.hashes(
            config, spaces - present.keys()
        )
        lacking = [(space, _lacking(passages, present[space], counts), evidence) for space, passages, evidence in group]
        for space, wanted, evidence in lacking:
            texts = wanted.join(evidence.select("text", evidence_id="id"), on="evidence_id", maintain_order="left")
            for text_hash, bounds, place, text in texts.select("text_hash", "text_bounds", "place", "text").iter_rows():
                yield MissingText(space, text_hash, embedded_texts(text, bounds)[place])


def _lacking(passages: pl.DataFrame, present: set[int], counts: Counter[str]) -> pl.DataFrame:
    """One row for each text that isn't present, which it then is."""
    texts = (
        passages.filter(pl.col("text_hashes").list.len() > 0)
        .select(
            "evidence_id", "text_bounds", text_hash="text_hashes", place=pl.int_ranges(pl.col("text_hashes").list.len())
        )
        .explode("text_hash", "place")
        .unique("text_hash", keep="first", maintain_order=True)
    )
    lacking = texts.filter(pl.Series([text_hash not in present for text_hash in texts["text_hash"]], dtype=pl.Boolean))
    present.update(lacking["text_hash"])
    counts.update(missing=lacking.height, reused=texts.height - lacking.height)
    return lacking


def _batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
