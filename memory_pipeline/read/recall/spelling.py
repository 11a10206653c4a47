"""Other spellings of a word or a name, for a question that doesn't write it as the messages do."""

import re
from string import ascii_lowercase

from memory_pipeline.text.terms import fold

_SHORTEST_TERM, _LONGEST_TERM = 6, 20  # A slip in a shorter word too often makes another word.
_SHORTEST_NICKNAME = 3
_SOUNDS = str.maketrans("qczy", "kksi")


def slips(term: str) -> list[str]:
    """The term with a letter more, one less, or two swapped. Its first letter stays."""
    if not (_SHORTEST_TERM <= len(term) <= _LONGEST_TERM and term.isascii() and term.isalpha()):
        return []
    splits = [(term[:place], term[place:]) for place in range(1, len(term))]
    return [
        *(start + rest[1] + rest[0] + rest[2:] for start, rest in splits[:-1]),
        *(start + rest[1:] for start, rest in splits[:-1]),
        *(start + letter + rest for start, rest in splits for letter in ascii_lowercase),
    ]


def may_stand_for(word: str, name: str) -> bool:
    """Whether a word is another part of a speaker's name, is short for one, or sounds like one."""
    word = fold(word)
    return any(
        (len(word) >= _SHORTEST_NICKNAME and part.startswith(word)) or (len(word) > 3 and _sound(word) == _sound(part))
        for part in fold(name).split()
    )


def _sound(word: str) -> str:
    """Its consonants, and any vowel that opens or ends it: Yusuf is Yousef, and Maria is not Mario."""
    plain = word.replace("ph", "f").translate(_SOUNDS)
    return re.sub(r"(.)\1+", r"\1", re.sub(r"(?<=.)[aeiou]+(?=.)", "", plain))
