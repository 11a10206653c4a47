"""Texts to embed in a shared folder. The home writes them and stores their vectors; workers only encode them."""

import json
import secrets
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from memory_pipeline.build.derive.embedding import (
    MissingText,
    SpacePassages,
    missing_batches,
    store_vectors,
    vector_store,
)
from memory_pipeline.build.staleness import VECTORS, unpublished
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import ModelUnavailable, Vectors, encode_passages
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.stages.search_index import index_messages
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock


def write_texts(home: Home, folder: Path) -> list[str]:
    """Write the texts that have no vector, and return the names of their batches."""
    config, names = home.config.embedding, []
    folder.mkdir()
    (folder / "settings.json").write_text(config.model_dump_json(), "utf-8")
    for number, batch in enumerate(_missing(home, config)):
        names.append(f"{number:04}")
        texts = {_key(missing): missing.text for missing in batch}
        (folder / f"{names[-1]}.texts").write_text(json.dumps(texts), "utf-8")
    return names


def encode_texts(folder: Path, batch: str) -> dict[str, int | str]:
    """On a worker. What it can't encode is left to the home."""
    try:
        texts = json.loads((folder / f"{batch}.texts").read_bytes())
    except FileNotFoundError:  # the broker gave this step to two workers
        return {"embedded": 0}
    try:
        vectors = encode_passages(_settings(folder), list(texts.values()))
    except ModelUnavailable as error:
        return {"embedded": 0, "problem": str(error)}
    draft = folder / f"{secrets.token_hex(8)}.draft"
    with draft.open("wb") as file:
        np.savez(file, keys=list(texts), vectors=vectors)
    draft.replace(folder / f"{batch}.npz")
    (folder / f"{batch}.texts").unlink(missing_ok=True)
    return {"embedded": len(texts)}


def keep_vectors(home: Home, folder: Path) -> dict[str, int]:
    """Store the vectors that are still missing, which leaves out those of a message that was forgotten meanwhile."""
    encoded: dict[str, Vectors] = {}
    for path in folder.glob("*.npz"):
        with np.load(path) as result:
            encoded |= dict(zip(result["keys"].tolist(), result["vectors"], strict=True))
    if not encoded:
        return {"stored": 0}
    config, stored, lock = _settings(folder), 0, RunLock(home)
    lock.acquire()
    try:
        for batch in _missing(home, config):
            if ready := [missing for missing in batch if _key(missing) in encoded]:
                store_vectors(vector_store(home), config, ready, np.stack([encoded[_key(each)] for each in ready]))
                stored += len(ready)
    finally:
        lock.release()
    return {"stored": stored}


def _missing(home: Home, config: Embedding) -> Iterator[list[MissingText]]:
    return missing_batches(vector_store(home), config, _unpublished_passages(home), Counter())


def _unpublished_passages(home: Home) -> Iterator[SpacePassages]:
    for part in unpublished(home):
        if part.stage == VECTORS:
            messages = list(home.log.messages(part.space, month=part.month, after=part.after, up_to=part.up_to))
            yield part.space, index_messages(messages), to_frame(Message, messages)


def _settings(folder: Path) -> Embedding:
    return Embedding.model_validate_json((folder / "settings.json").read_bytes())


def _key(missing: MissingText) -> str:
    return json.dumps([missing.space, missing.text_hash])
