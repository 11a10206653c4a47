"""What is left of a sentence without its lead-in and its empty words."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from memory_pipeline.stages.extraction.cues import Cue
from memory_pipeline.text.languages import LANGUAGES, is_han, load
from memory_pipeline.text.words import split_words

_LEAD_INS = Cue("grammar", "lead_ins")
_MARKS = re.compile(r"(?:\d{1,2}[.)、] ?(?!\d)|\[[ x]\]|[^\w\"$])*")
_JOINERS = str.maketrans(dict.fromkeys("-./@&,: ", " | "))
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


def has_content(folded: str) -> bool:
    return any(content_words(folded))


def content_words(folded: str) -> Iterator[str]:
    """The words that are neither grammar nor small talk. What is left of Chinese is cut into pairs of characters."""
    empty, empty_inside_a_run = _empty_words()
    # A compound's parts count apart, and so do runs of Chinese with a space between them.
    for is_chinese, group in groupby(split_words(folded.translate(_JOINERS)), key=is_han):
        if is_chinese:
            runs = empty_inside_a_run.split("".join(group))
            yield from (run[at : at + 2] for run in runs for at in range(0, len(run), 2))
        else:
            stems = (word.partition("'")[0] for word in group)
            yield from (stem for stem in stems if any(map(str.isalnum, stem)) and stem not in empty)


@cache
def _empty_words() -> tuple[frozenset[str], re.Pattern[str]]:
    words = frozenset(word for code in LANGUAGES for word in load(code, "grammar")["empty_words"].split())
    unspaced = sorted(filter(is_han, words), key=lambda word: (-len(word), word))
    return words, re.compile("|".join(unspaced))
