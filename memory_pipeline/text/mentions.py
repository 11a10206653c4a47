"""Words that point at someone who is not speaking: a name, a relation ("my cousin"), or "he" and "she"."""

import re
from functools import cache
from typing import NamedTuple

from memory_pipeline.text.languages import HAN, given_names, load
from memory_pipeline.text.terms import is_unspaced, listed, pattern


class Mention(NamedTuple):
    start: int
    word: str
    is_name: bool

    @property
    def end(self) -> int:
        return self.start + len(self.word)


def relations(text: str) -> list[Mention]:
    return [Mention(found.start(), found[0].lower(), is_name=False) for found in _relation().finditer(text)]


def possible_names(text: str) -> list[Mention]:
    """Capitalised given names, and each Chinese surname with the two characters after it, which may be one too many."""
    given = (found for found in re.finditer(r"\b[A-Z][a-z]+\b", text) if found[0].lower() in given_names())
    names = [Mention(found.start(), found[0], is_name=True) for found in given]
    if not text.isascii():
        names += [Mention(found.start(), found[1], is_name=True) for found in _surname().finditer(text)]
    return names


def are_one(text: str, first: Mention, second: Mention) -> bool:
    """Whether a relation and a name are the same person: "my cousin Ana", "Ana is my cousin"."""
    first, second = sorted((first, second))
    between = pattern("others", "apposition").fullmatch(text, first.end, second.start)
    return first.is_name != second.is_name and first.end <= second.start and between is not None


def opens_with_pronoun(text: str) -> bool:
    return pattern("others", "pronoun").search(text) is not None


def description(question: str) -> str:
    """The words that name someone by a trait, as "colleague who plays chess"; or none."""
    found = _described().search(question)
    return found[0] if found and not pattern("others", "counts_people").search(question) else ""


@cache
def _relation() -> re.Pattern[str]:
    words = sorted(listed("others", "relations"), key=len, reverse=True)
    spaced = "|".join(word for word in words if not is_unspaced(word))
    return re.compile("|".join([rf"\b(?:{spaced})\b", *filter(is_unspaced, words)]), re.IGNORECASE | re.ASCII)


@cache
def _described() -> re.Pattern[str]:
    either = pattern("others", "described")
    return re.compile(either.pattern.replace("{relation}", _relation().pattern), either.flags)


@cache
def _surname() -> re.Pattern[str]:
    return re.compile(f"(?=([{load('zh', 'search')['others']['surnames'].strip()}][{HAN}]{{1,2}}))")
