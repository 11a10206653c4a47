"""The one clause splitter. `clauses.toml` lists the marks and conjunctions, and a reader names the kinds to cut at."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from memory_pipeline.text.languages import HAN, LANGUAGES, load
from memory_pipeline.text.phrases import Phrases, listed
from memory_pipeline.text.words import WORD, split_words

# Between Chinese characters a space stands for a comma. The marks in "http://", ".env" and "--force" end nothing.
_TOKEN = re.compile(rf"(?<=[{HAN}]) (?=[{HAN}])|\n|:(?=\S)/*|\.\w+|-+\w+|{WORD.pattern}")
_STANDS_FOR = {" ": ",", "\n": "."}


class Joint(StrEnum):
    """The kinds of what joins two clauses. The English `clauses.toml` explains them."""

    COMMA = auto()
    PAUSE = auto()
    STOP = auto()
    OPENING_BRACKET = auto()
    CLOSING_BRACKET = auto()
    QUOTATION = auto()
    AND = auto()
    OR = auto()
    LIST = auto()
    CONJUNCTION = auto()
    LOOSE_CONJUNCTION = auto()
    RELATIVE = auto()
    EMBEDDED = auto()
    WHEN = auto()
    TIME_FOLLOWS = auto()
    TIME_PRECEDES = auto()
    SPEAKER = auto()
    SPEAKER_AS_RESULT = auto()
    SPEAKER_BEFORE = auto()
    SPEAKER_SINCE = auto()
    SPEAKER_ONCE = auto()


PAUSES = (Joint.COMMA, Joint.PAUSE)
MARKS = (*PAUSES, Joint.STOP, Joint.OPENING_BRACKET, Joint.CLOSING_BRACKET)


class Clause(NamedTuple):
    """What joins it to the clause before lies from `joint_start` to `start`. The first clause has no joint."""

    joint: Joint | None
    joint_start: int
    start: int
    end: int


class Splitter:
    """Cuts the words of a reader's own tokeniser. It never cuts inside a phrase of `whole`, such as "so far"."""

    def __init__(
        self, joints: Iterable[Joint], tokenise: Callable[[str], Sequence[str]], whole: Iterable[Sequence[str]] = ()
    ) -> None:
        cuts = [(tokenise(phrase), joint) for joint in joints for phrase in phrases_of(joint)]
        self._phrases: Phrases[Joint | None] = Phrases([*cuts, *((phrase, None) for phrase in whole)])

    def split(self, words: Sequence[str]) -> list[Clause]:
        """In order, as ranges of words. A clause between two joints may be empty."""
        clauses = []
        joint, joint_start, start = None, 0, 0
        for cut_start, cut_end, found in self._phrases.scan(words):
            if found:
                clauses.append(Clause(joint, joint_start, start, cut_start))
                joint, joint_start, start = found, cut_start, cut_end
        return [*clauses, Clause(joint, joint_start, start, len(words))]


def split_clauses(text: str, start: int = 0, end: int | None = None, at: tuple[Joint, ...] = PAUSES) -> list[Clause]:
    """The clauses of `text[start:end]` that hold something, as ranges of characters without the space around them."""
    tokens = [*_TOKEN.finditer(text, start, len(text) if end is None else end)]
    words = [_STANDS_FOR.get(token[0], token[0].lower()) for token in tokens]
    return [
        Clause(joint, tokens[joint_start].start(), tokens[first].start(), tokens[stop - 1].end())
        for joint, joint_start, first, stop in _splitter(at).split(words)
        if first < stop
    ]


def phrases_of(joint: Joint) -> list[str]:
    return [phrase for language in LANGUAGES for phrase in listed(load(language, "clauses").get(joint, ""))]


@cache
def _splitter(joints: tuple[Joint, ...]) -> Splitter:
    return Splitter(joints, split_words)
