"""Text to search terms: stems for words between spaces; characters and their pairs for scripts without spaces.

A compound is split, so that "postgres" finds "postgres-16". Stored indexes and the judges' weights rest on this output.
"""

import re
import threading
import unicodedata
from functools import cache, lru_cache

import Stemmer

from memory_pipeline.text.languages import LANGUAGES, load
from memory_pipeline.text.verbs import irregular_forms

LONGEST_WORD = 64

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"[^\W_]+(?:'t\b|\+\+|#)?")
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'t\b|\+\+|#)?")
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:\+\+|#)?|[,，:：!！]")
_MEASURE = re.compile(r"(\d+)[a-z]{1,3}")
_ACCENT = re.compile("[\u0300-\u036f]")
_stemmer, _stemming = Stemmer.Stemmer("english", 0), threading.Lock()


def terms(text: str) -> list[str]:
    if text.isascii():
        return [*filter(None, map(_term, _ASCII_WORD.findall(text.lower())))]
    folded = fold(text)
    found = [*filter(None, map(_term, _WORD.findall(_UNSPACED_RUN.sub(" ", folded))))]
    for run in _UNSPACED_RUN.findall(_unspaced_stop_words().sub(" ", folded)):
        found += [*run, *map(str.__add__, run, run[1:])]
    return found


def search_terms(text: str) -> list[str]:
    """Also a number apart from its unit, so that "160cm" and "160 centimetres" meet."""
    found = terms(text)
    return found + [number[1] for term in found if term[0].isdigit() and (number := _MEASURE.fullmatch(term))]


def tokens(folded: str) -> list[str]:
    """Every word, each character of a script without spaces, and the marks that shape a sentence."""
    return _TOKEN.findall(folded)


def fold(text: str) -> str:
    """Without case, accents, full-width forms and curly apostrophes."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().replace("’", "'")


def is_unspaced(text: str) -> bool:
    return _UNSPACED_RUN.match(text) is not None


def listed(section: str, key: str) -> list[str]:
    """The words under a key of `search.toml`, in all languages."""
    return [word for language in LANGUAGES for word in load(language, "search")[section][key].split()]


@cache
def pattern(section: str, key: str) -> re.Pattern[str]:
    """The pattern under a key of `search.toml`, in any language. An English word may touch a Chinese character."""
    either = "|".join(load(language, "search")[section][key] for language in LANGUAGES)
    return re.compile(either, re.IGNORECASE | re.ASCII)


def any_of(words: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))


@lru_cache(maxsize=1 << 16)
def _term(word: str) -> str | None:
    if word in _stop_words() or word.endswith("'t"):
        return None
    with _stemming:
        stem: str = _stemmer.stemWord(_base_forms().get(word, word[:LONGEST_WORD]))
    return stem


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(listed("terms", "stop_words"))


@cache
def _unspaced_stop_words() -> re.Pattern[str]:
    return any_of([*filter(is_unspaced, _stop_words())])


@cache
def _base_forms() -> dict[str, str]:
    groups = [group.split() for group in " ".join(listed("terms", "variants")).split(",")]
    return {form: group[0] for group in groups for form in group[1:]} | irregular_forms(in_terms_only=True)
