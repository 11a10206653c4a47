"""Words with their contractions and inflection undone."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from memory_pipeline.text.phrases import listed
from memory_pipeline.text.verbs import irregular_forms
from memory_pipeline.text.words import normalise, split_words

# Private-use characters stand in the text for a date and for the name of the claim's subject.
DATE, SUBJECT = "\ue000", "\ue001"
_SHORTEST_STEM = 3


class Word(NamedTuple):
    text: str  # in lower case
    lemma: str  # a verb's base form, or else the noun
    noun: str  # in the singular
    cue: str  # the noun, or the wildcard that stands for it
    form: str  # the tag that its inflection gives, if any
    capital: bool


class Morphology:
    """Undoes contractions and inflection. `nouns` are the words that are known as they stand, such as "kubernetes"."""

    def __init__(self, rules: dict[str, Any], nouns: set[str], wildcards: Sequence[str]) -> None:
        self._spelling = rules["spelling"]
        self._rewrites = [(sign, re.compile(pattern), to) for sign, pattern, to in self._spelling["rewrites"]]
        self._verbs = set(listed(rules["verbs"]))
        self._irregular = {word: (verb, "done") for word, verb in irregular_forms().items()} | {
            word: (lemma, form) for form, words in rules["verb_forms"].items() for word, lemma in words.items()
        }
        self._nouns = nouns
        self._wildcards = tuple(wildcards)
        self._analyse = lru_cache(maxsize=50_000)(self._words_of)

    def words(self, text: str) -> list[Word]:
        text = normalise(text)
        for sign, pattern, replacement in self._rewrites:
            if sign in text:
                text = pattern.sub(replacement, text)
        return list(chain.from_iterable(map(self._analyse, split_words(text))))

    def is_verb(self, text: str) -> bool:
        return text in self._verbs or text in self._irregular or self._verb(text) is not None

    def inflections(self, verb: str) -> Iterator[tuple[str, str]]:
        """The forms that a regular verb may have, each with its tag."""
        for ending, replacement, form in self._spelling["verb_endings"]:
            if form and verb.endswith(replacement):
                yield verb.removesuffix(replacement) + ending, form

    def _words_of(self, token: str) -> tuple[Word, ...]:
        text = token.lower()
        parts = self._spelling["words"].get(text, text).split()
        for clitic, full in self._spelling["clitics"].items():
            if parts == [text] and text.endswith(clitic) and text != clitic:
                parts = [text.removesuffix(clitic), full]
        return tuple(self._word(part, capital=token != text and not index) for index, part in enumerate(parts))

    def _word(self, text: str, capital: bool) -> Word:
        noun = self._singular(text)
        lemma, form = self._irregular.get(text) or self._verb(text) or (noun, self._other_form(noun))
        cue = noun
        if noun not in self._nouns and noun.endswith(self._wildcards):
            cue = "*" + next(ending for ending in self._wildcards if noun.endswith(ending))
        return Word(text, lemma, noun, cue, form, capital)

    def _verb(self, text: str) -> tuple[str, str] | None:
        for ending, replacement, form in self._spelling["verb_endings"]:
            if text.endswith(ending) and (base := text.removesuffix(ending) + replacement) in self._verbs:
                return base, form
        return None

    def _other_form(self, word: str) -> str:
        endings: dict[str, str] = {} if word in self._nouns else self._spelling["other_endings"]
        return next((form for ending, form in endings.items() if word.endswith(ending)), "")

    def _singular(self, text: str) -> str:
        if text in self._nouns or len(text) <= _SHORTEST_STEM or not text.isalpha():
            return text
        candidates = [
            text.removesuffix(ending) + replacement
            for ending, replacement in self._spelling["plural_endings"]
            if text.endswith(ending)
        ]
        return str(next((noun for noun in candidates if noun in self._nouns), candidates[0] if candidates else text))
