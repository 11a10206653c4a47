"""Converted models, kept outside any home and shared by all of a user's processes."""

import os
import shutil
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memory_pipeline import progress
from memory_pipeline.config import Embedding
from memory_pipeline.embedding.encoder import ModelUnavailable

CACHE_VARIABLE = "MEMORY_PIPELINE_CACHE"
FORMAT = 1


class Adaptation(NamedTuple):
    """A change to a model's weights, made as it is converted."""

    name: str
    apply: Callable[[dict[str, np.ndarray]], None]


def model_folder(config: Embedding, adaptation: Adaptation | None = None) -> Path:
    """Where the model's int8 form is, or will be."""
    from platformdirs import user_cache_path

    root = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("memory-pipeline")).expanduser()
    digest = blake2b(repr((FORMAT, config.model, config.revision)).encode(), digest_size=6).hexdigest()
    return root / "models" / f"{adaptation.name if adaptation else Path(config.model).name[:64]}-{digest}"


def converted(config: Embedding, adaptation: Adaptation | None = None) -> Path:
    """The model's folder. Only the first call fetches and converts it; a folder that exists is complete."""
    folder = model_folder(config, adaptation)
    if folder.is_dir():
        return folder
    from filelock import FileLock

    from memory_pipeline.embedding.conversion import convert

    unfinished = folder.with_name(folder.name + ".unfinished")
    task = f"Preparing the {'judges' if adaptation else 'embedding model'}, once"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(folder.name + ".lock")):
            if not folder.is_dir():
                progress.advance(task, 0, 1)
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                convert(config, unfinished, adaptation.apply if adaptation else None)
                unfinished.rename(folder)
                progress.advance(task, 1, 1)
    except OSError as error:
        raise ModelUnavailable(
            f"The embedding model can't be saved in {folder.parent}: {error.strerror}. "
            f"Make room there, or name another folder in {CACHE_VARIABLE}."
        ) from None
    return folder
