"""Sentences that mean less apart by their form: an apology and its correction, a heading and its list."""

import re

from memory_pipeline.stages.extraction.authorship import Utterance
from memory_pipeline.stages.extraction.cues import Cue
from memory_pipeline.stages.extraction.mood import Part

_CORRECTIONS = Cue("claims", "corrections")

_LIST = re.compile(
    r"(?<=[:：])(?:\s{1,8}(?<=\n)[ \t]{0,3}(?:[-*•] |\d{1,2}[.)、])[^\n?？]{1,160}$){1,12}", re.MULTILINE
)
_BULLET = re.compile(r"[-*•] +")


def join_related(utterance: Utterance, parts: list[Part]) -> list[Part]:
    """The same parts, with each apology or heading joined to what it introduces."""
    joined: list[Part] = []
    list_end = 0
    for part in parts:
        touches = joined and not utterance.text[joined[-1].end : part.start].strip()
        if touches and part.end <= list_end:
            joined[-1] = joined[-1]._replace(end=part.end)
        elif touches and part.asserts and _is_apology(utterance, joined[-1]):
            joined[-1] = part._replace(start=joined[-1].start)
        elif items := _LIST.match(utterance.text, part.end):
            joined.append(part)
            list_end = items.end()
        else:
            bullet = _BULLET.match(utterance.text, part.start, part.body)
            joined.append(part._replace(start=bullet.end()) if bullet else part)
    return joined


def _is_apology(utterance: Utterance, part: Part) -> bool:
    """Whether the part only says that a correction follows, as "Sorry, I misspoke." does."""
    return part.body == part.end and bool(_CORRECTIONS.match(utterance.masked[part.start : part.end]))
