"""What is left of a sentence without its lead-in and its empty words."""

import re
from collections.abc import Iterator
from functools import cache

from memory_pipeline.stages.extraction.cues import Cue
from memory_pipeline.text.languages import HAN, LANGUAGES, load

_LEAD_INS = Cue("grammar", "lead_ins")
_MARKS = re.compile(r"(?:\d{1,2}[.)、] ?(?!\d)|\[[ x]\]|[^\w\"$])*")
_WORD = re.compile(rf"([^\W{HAN}]+)(?:'[a-z]+)?|([{HAN}]+)")
_HAN_RUN = re.compile(f"[{HAN}]")
_MOST_LEAD_INS = 6


def skip_lead_in(sentence: str, start: int = 0) -> int:
    """Where a sentence gets to its point, after any bullet and any "oh, and by the way"."""
    for _ in range(_MOST_LEAD_INS):
        marks = _MARKS.match(sentence, start)
        start = marks.end() if marks else start
        if not (lead_in := _LEAD_INS.match(sentence, start)):
            break
        start = lead_in.end()
    return start


@cache
def given_names() -> frozenset[str]:
    return frozenset(name for code in LANGUAGES for name in load(code, "grammar")["given_names"].split())


def has_content(folded: str) -> bool:
    return any(content_words(folded))


def content_words(folded: str) -> Iterator[str]:
    """The words that are neither grammar nor small talk. What is left of Chinese is cut into pairs of characters."""
    empty, empty_inside_a_run = _empty_words()
    for match in _WORD.finditer(folded):
        if han := match[2]:
            yield from (run[at : at + 2] for run in empty_inside_a_run.split(han) for at in range(0, len(run), 2))
        elif match[1] not in empty:
            yield match[1]


@cache
def _empty_words() -> tuple[frozenset[str], re.Pattern[str]]:
    words = frozenset(word for code in LANGUAGES for word in load(code, "grammar")["empty_words"].split())
    unspaced = sorted(filter(_HAN_RUN.match, words), key=lambda word: (-len(word), word))
    return words, re.compile("|".join(unspaced))
