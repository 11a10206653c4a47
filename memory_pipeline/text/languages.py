"""What the engine knows about English and Chinese. It lives in data files: `en/` and `zh/`, one file a subject."""

import re
import tomllib
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "zh")
HAN = "\u3400-\u9fff\uf900-\ufaff"  # Chinese characters, as ranges for a pattern
_FOLDER = Path(__file__).parent
_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")


@cache
def load(language: str, subject: str) -> dict[str, Any]:
    """The data file `language/subject.toml`."""
    return tomllib.loads((_FOLDER / language / f"{subject}.toml").read_text("utf-8"))


@cache
def fingerprint(*subjects: str) -> str:
    """Changes with what these files say in any language, and not with their comments."""
    said = repr([load(language, subject) for subject in subjects for language in LANGUAGES])
    return blake2b(said.encode(), digest_size=8).hexdigest()


@cache
def given_names() -> frozenset[str]:
    return frozenset(name for code in LANGUAGES for name in load(code, "grammar")["given_names"].split())


def is_han(word: str) -> bool:
    """Whether it starts with a Chinese character."""
    return word >= HAN[0] and _HAN.match(word) is not None


def detect(text: str) -> str:
    """`zh` if Chinese carries the text, however many English terms it borrows; otherwise `en`."""
    if text.isascii():
        return "en"
    han = len(_HAN.findall(text))
    return "zh" if han and han >= 0.75 * len(_LATIN_WORD.findall(text)) else "en"
