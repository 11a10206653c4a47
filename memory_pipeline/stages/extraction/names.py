"""A person's name, as far as it reaches in a sentence."""

import re
from unicodedata import normalize

from memory_pipeline.stages.extraction.cues import Cue, fold
from memory_pipeline.stages.extraction.words import has_content
from memory_pipeline.text.languages import given_names

_RELATIVES = Cue("voice", "relatives")
_PRONOUNS = Cue("voice", "pronouns")
_NO_NAMES = Cue("voice", "no_names")
_UNSPACED_NAMES = Cue("voice", "unspaced_names")
_LETTERS = "[A-Za-zÀ-ÖØ-öø-ž]"
_WORD = rf"(?:[OD]['’])?{_LETTERS}{{2,20}}(?:-{_LETTERS}{{2,20}})?"
_PARTICLES = "(?:(?:d[aeiou]|d[ao]s|de[lnr]|v[ao]n|l[ae]|bin|ibn|[ae]l) ){0,2}"
_WORD_AFTER = re.compile(rf" {_PARTICLES}({_WORD})")
_WORD_BEFORE = re.compile(rf"(?<![\w'’-])({_WORD}) {_PARTICLES}$")
_JOINED_BEFORE = re.compile(rf"{_LETTERS}+['’-]$")
_WORD_HERE = re.compile(rf"(?:, | )?({_WORD})")
_ACCENTED = re.compile("[à-öø-ž]")
_MORE_WORDS = 2
_LONGEST_WORD = 50


def unaccented(folded: str) -> str:
    """As the cues know letters. Every character keeps its place."""
    return _ACCENTED.sub(lambda letter: normalize("NFD", letter[0])[0], folded)


def is_name_word(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    if (folded := unaccented(fold(word))) in given_names():
        return word[0].isupper()
    if word[0].isupper() and not word.isupper():
        other = _NO_NAMES.match(folded)
        return has_content(folded) and not (other and other.end() == len(folded))
    return bool(_UNSPACED_NAMES.match(word))


def last_word_of_name(text: str, start: int) -> int:
    """Where the last run of letters begins in the name that begins at `start`. Without a name there, `start`."""
    word = _WORD_HERE.match(text, start)
    if not (word and is_name_word(text, *word.span(1))):
        return start
    first, last = _reach(text, *word.span(1))
    return max(first, *(text.rfind(mark, first, last) + 1 for mark in "'’-"))


def name_at(text: str, start: int, end: int) -> str | None:
    """Whom these words mean: the whole name, and the name alone after "my daughter". None for "he" or "who"."""
    words = fold(text[start:end].strip())
    start = end - len(text[start:end].lstrip())
    end = start + len(words)
    if relative := _RELATIVES.match(words):
        after = start + relative.end()
        name = _UNSPACED_NAMES.match(text[after : after + _LONGEST_WORD]) if not words.isascii() else None
        if name:
            return name[0]
        word = _WORD_HERE.match(text, after)
        if not (word and (is_name_word(text, *word.span(1)) or word[1] in given_names())):
            return text[start:end]
        if word[0].startswith(",") and not text.startswith(",", _reach(text, *word.span(1))[1]):
            return text[start:end]  # "According to my sister, Berlin is dear"
        return text[word.start(1) : _reach(text, *word.span(1))[1]]
    pronoun = _PRONOUNS.match(words)
    if (pronoun and pronoun.end() == len(words)) or not (has_content(words) or words in given_names()):
        return None
    if " " in words:
        return _without_loose_end(text[start:end])
    if joined := _JOINED_BEFORE.search(text, max(0, start - _LONGEST_WORD), start):
        start = joined.start()
    if not is_name_word(text, start, end):
        return text[start:end]
    for _ in range(_MORE_WORDS):
        before = _WORD_BEFORE.search(text, max(0, start - _LONGEST_WORD), start)
        if not (before and is_name_word(text, *before.span(1))):
            break
        start = before.start()
    return text[start : _reach(text, start, end)[1]]


def _without_loose_end(words: str) -> str:
    """Of "the guy who", "the guy"."""
    rest, _, last = words.rpartition(" ")
    return words if has_content(fold(last)) or not last.islower() or " " not in rest else _without_loose_end(rest)


def _reach(text: str, start: int, end: int) -> tuple[int, int]:
    """The last word of the name that goes on after these words."""
    for _ in range(_MORE_WORDS):
        after = _WORD_AFTER.match(text, end)
        if not (after and after[1][0].isupper() and not after[1].isupper()):
            break
        start, end = after.span(1)
    return start, end
