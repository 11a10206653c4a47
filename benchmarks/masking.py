"""Counts the secrets that masking misses, and the ordinary texts that it damages: masking.py [--show]"""

import sys
import tomllib
from pathlib import Path

from memory_pipeline.importers.filters.credentials import mask_as_release_1, mask_credentials

WORDINGS = tomllib.loads(Path(__file__).with_name("secret_wordings.toml").read_text("utf-8").replace("¦", ""))


def leaks(wording, mask):
    """Whether any four characters of the secret are left, or all of a shorter one."""
    before, secret, after = wording.replace("⟧", "⟦").split("⟦")
    masked, around = mask(before + secret + after), f"{before}[credential]{after}"
    pieces = {secret[start : start + 4] for start in range(max(1, len(secret) - 3))}
    return any(masked.count(piece) > around.count(piece) for piece in pieces)


def score(name, mask):
    for language, texts in WORDINGS.items():
        missed = [wording for wording in texts["secrets"] if leaks(wording, mask)]
        damaged = [text for text in texts["innocent"] if mask(text) != text]
        print(f"{name}, {language}: missed {len(missed)} of {len(texts['secrets'])} secrets, ", end="")
        print(f"damaged {len(damaged)} of {len(texts['innocent'])} ordinary texts")
        for text in missed + damaged if "--show" in sys.argv else ():
            print("   ", text)


if __name__ == "__main__":
    score("release 1", mask_as_release_1)
    score("now", lambda text: mask_credentials(text)[0])
