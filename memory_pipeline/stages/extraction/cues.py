"""The lists of the language files, compiled. A cue matches in every language at once, as people mix them."""

import re
from collections.abc import Iterator
from functools import cached_property

from memory_pipeline.text.languages import LANGUAGES, load
from memory_pipeline.text.verbs import irregular_pasts

_WORD_CLASS = re.compile(r"\{([a-z_]+)\}")
_NEVER = "(?!)"
# People leave these apostrophes out, and the word that remains is no other word. A look-behind can't vary in width.
_APOSTROPHE = re.compile(r"(\(\?<[=!][^)]*\))|(?<=[a-z:)]n)'(?=t)|(?<=i)'(?=m|ve)|(?<=let|hat|ere)'(?=s)")


def fold(text: str) -> str:
    """The text as cues expect it. Every character keeps its place."""
    return text.replace("’", "'").replace("İ", "i").lower()


class Cue:
    """One list of a language file, as a pattern over folded text. It is compiled when first used."""

    def __init__(self, subject: str, key: str) -> None:
        self._subject = subject
        self._key = key

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        return (self._english if text.isascii() else self._mixed).search(text, start)

    def match(self, text: str, start: int = 0) -> re.Match[str] | None:
        return (self._english if text.isascii() else self._mixed).match(text, start)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return (self._english if text.isascii() else self._mixed).finditer(text)

    def remove(self, text: str) -> str:
        return (self._english if text.isascii() else self._mixed).sub(" ", text)

    @cached_property
    def _english(self) -> re.Pattern[str]:
        return re.compile(self._source("en"))

    @cached_property
    def _mixed(self) -> re.Pattern[str]:
        return re.compile("|".join(map(self._source, LANGUAGES)))

    def _source(self, language: str) -> str:
        entries = load(language, self._subject)[self._key]
        # A search tries every branch at every word, so those that hold only at the start share one test.
        anchored = "|".join(entry for entry in entries if entry.startswith("^"))
        others = [entry for entry in entries if not entry.startswith("^")]
        source = "|".join([f"^(?:{anchored})", *others] if anchored else others) or _NEVER
        classes = load(language, "grammar")["words"] | {"irregular_past": " ".join(irregular_pasts())}
        while _WORD_CLASS.search(source):
            source = _WORD_CLASS.sub(lambda name: f"(?:{'|'.join(classes[name[1]].split())})", source)
        if self._subject != "admission":  # the gates read those lists too, and must find the same
            source = _APOSTROPHE.sub(lambda found: found[1] or "'?", source)
        return f"(?<![a-z0-9])(?:{source})(?!(?<=[a-z0-9])[a-z0-9])" if language == "en" else source


def captured(match: re.Match[str]) -> tuple[int, int]:
    """The span of the one group that a cue's entry captures, or of the whole match if it has none."""
    return match.span(match.lastindex or 0)
