"""Weak models find a claim in every line. These are the lines that the word judge is sure hold none."""

import re
from collections.abc import Collection

from memory_pipeline.judges.labels import Use
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.stages.extraction.cues import fold
from memory_pipeline.stages.extraction.words import has_content
from memory_pipeline.text.sentences import sentence_spans

_SURELY_CHATTER = 0.98  # words of a language that it never learnt get less


def is_small_talk(quote: str, listeners: Collection[str]) -> bool:
    """Whether every sentence only greets, thanks or reacts."""
    for name in listeners:
        quote = _address(name).sub("", quote)
    sentences = (quote[start:end] for start, end in sentence_spans(quote))
    return all(
        not has_content(fold(each)) or judge_by_words(each).use(Use.CHATTER) > _SURELY_CHATTER for each in sentences
    )


def is_addressed(name: str, text: str) -> bool:
    """Whether the text has a listener's name only as in "Thanks, Ana!", which says nothing about her."""
    rest = _address(name).sub("", text)
    return rest != text and name not in rest


def _address(name: str) -> re.Pattern[str]:
    return re.compile(rf",? ?(?<![A-Za-z]){re.escape(name)}(?=[,.!，。！]|$)")
