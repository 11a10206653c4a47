"""Admission's word lists, compiled for the gates."""

import re
from collections.abc import Iterator
from functools import cache

import polars as pl

from memory_pipeline.text import languages

_PATTERN_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]])*\]|\(\?<?[=!]|.", re.DOTALL)
_SPACED = "en"  # the language whose entries are whole words


class Words:
    """One list, in all languages. Polars finds the few rows that may hold an entry, and Python decides."""

    def __init__(self, name: str) -> None:
        entries = {code: "|".join(languages.load(code, "admission")[name]) for code in languages.LANGUAGES}
        self._loose = _without_lookarounds("|".join(entries.values()))
        entries[_SPACED] = f"(?<![a-z0-9])(?:{entries[_SPACED]})(?![a-z0-9])"
        self._exact = re.compile("|".join(entries.values()))

    def may_be_in(self, folded: pl.Expr) -> pl.Expr:
        return folded.str.contains(self._loose)

    def found_in(self, folded: str) -> list[str]:
        return [match[0] for match in self._exact.finditer(folded)]

    def is_in(self, folded: str) -> bool:
        return self._exact.search(folded) is not None

    def spans(self, folded: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Matches from `start` to `end` that hold both there alone and in the whole text.

        Admission's sentences may be longer than the gates', and an entry may look at its neighbours.
        """
        for match in self._exact.finditer(folded[start:end]):
            if self._exact.match(folded, start + match.start()):
                yield start + match.start(), start + match.end()

    def first(self, folded: str, start: int) -> int:
        """Where the first match from `start` on begins, or else the text's length."""
        matches = (self._exact.search(folded, start), self._exact.search(" " * start + folded[start:]))
        return min((match.start() for match in matches if match), default=len(folded))


@cache
def words(name: str) -> Words:
    return Words(name)


def fold(text: pl.Expr) -> pl.Expr:
    """Lower case with straight apostrophes, at the same offsets: only İ would grow."""
    return text.str.replace_many({"’": "'", "İ": "i"}).str.to_lowercase()


def _without_lookarounds(pattern: str) -> str:
    """A pattern that Polars can run, and that matches at least as much."""
    kept, depth = [], 0
    for piece in _PATTERN_PIECE.findall(pattern):
        if depth or piece.startswith("(?"):
            depth += piece.startswith("(") - (piece == ")")
        else:
            kept.append(piece)
    return "".join(kept)
