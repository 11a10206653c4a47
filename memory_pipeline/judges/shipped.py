"""The weights that `make train` writes, and the wheel ships."""

from functools import cache
from hashlib import blake2b
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).with_name("weights")
WORDS_FILE, ADAPTER_FILE = FOLDER / "words.npz", FOLDER / "adapter.npz"


def load(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as arrays:
        return dict(arrays)


@cache
def digest(file: Path) -> str:
    return blake2b(file.read_bytes(), digest_size=6).hexdigest()
