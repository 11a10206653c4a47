"""Numbers and rates, in digits or in words."""

import re

from memory_pipeline.stages.topics.grammar import Tags
from memory_pipeline.stages.topics.tagged_clauses import Clause, Sentence

NUMERAL = re.compile(r"v?(\d[\d.,:]*k?)(?:[ap]m)?")


def figure(sentence: Sentence, start: int, end: int) -> tuple[int, str] | None:
    """The end and the value of the number that starts here. "About 1,200" and 一千二百 are both 1200."""
    grammar = sentence.grammar
    if hedge := grammar.roughly.at(sentence.lemmas, start, end):
        start = hedge[0]
    if start < end and (numeral := NUMERAL.fullmatch(sentence.words[start].text)):
        return start + 1, numeral[1].replace(",", "").removesuffix(":00")
    total = last = 0
    at = start
    while at < end and grammar.number_words.issuperset(parts := sentence.nouns[at].split("-")):
        for part in parts:
            if part in grammar.multipliers:
                total, last = total + (last or 1) * grammar.multipliers[part], 0
            else:
                last += grammar.digits[part]
        at += 1
    return (at, str(total + last)) if at > start else None


def rate(sentence: Sentence, clause: Clause, tags: Tags) -> str | None:
    """How often or how much: "twice a week" is 2/week, and so is "two beers a week"."""
    settings = dict(tag.split("=") for tag in sorted(tags) if "=" in tag)
    if "per" not in settings:
        return None
    after_verb = figure(sentence, clause.body + 1, clause.end)
    times = settings.get("times") or (after_verb and after_verb[1])
    return f"{times}/{settings['per']}" if times else None
