"""The tokeniser of everything that reads grammar. Search and the judges use the looser `terms`.

A Chinese character counts as a word, so one grammar reads both languages, and any mix of them.
"""

import re
import unicodedata
from collections.abc import Iterable

from memory_pipeline.text.languages import HAN

_LETTERS = rf"[^\W{HAN}]+"
WORD = re.compile(rf"{_LETTERS}(?:(?:[-.'/@&]|(?<=\d)[,:](?=\d)){_LETTERS})*(?:\+\+|[+#](?![A-Za-z0-9]))?|\S")
_SPACE_BY_HAN = re.compile(f" (?=[{HAN}])|(?<=[{HAN}]) ")
# People type a space for a comma in Chinese. After a word that needs an object, it is only a space.
_PAUSE = re.compile(f"(?<=[{HAN}]{{2}})(?<![在到是去用叫于的吃喝住]) +(?=[{HAN}]{{3}})")


def split_words(text: str) -> list[str]:
    """Each word, Chinese character and mark. "c++", "don't", "node.js", "1,000" and "9:30" are one word each."""
    return WORD.findall(text)


def join_words(words: Iterable[str]) -> str:
    return _SPACE_BY_HAN.sub("", " ".join(words))


def normalise(text: str) -> str:
    """With plain forms for full-width characters and curly apostrophes, and a comma for a pause in Chinese."""
    if text.isascii():
        return text
    return _PAUSE.sub(",", unicodedata.normalize("NFKC", text).replace("’", "'").replace("‘", "'"))
