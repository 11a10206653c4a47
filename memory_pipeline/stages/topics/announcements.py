"""What the words just before a claim announce: "That was a mistake. I live in York.\""""

from datetime import date

from memory_pipeline.schema.enums import Change, Timing
from memory_pipeline.stages.topics.assertions import Assertion
from memory_pipeline.stages.topics.clauses import Sentence
from memory_pipeline.stages.topics.discourse import read_clauses
from memory_pipeline.stages.topics.grammar import load_grammar
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text.phrases import Phrases

LONGEST_ANNOUNCEMENT = 60  # characters
LONGEST_SEQUEL = 40
_NEWS_OF = {"employer": "new_job", "occupation": "new_job", "residence": "home"}


def announced_change(announcement: str, topic: str, vocabulary: Vocabulary) -> Change:
    """The change that a message's opening signals for a value of this topic that follows it."""
    sentence = Sentence(load_grammar(), Phrases([]), announcement, (), date.min, subject="")
    if "correction" in sentence.tags:
        return Change.CORRECTION
    read_clauses(sentence, vocabulary, [])
    is_news = _NEWS_OF.get(topic) in sentence.tags and "news" in sentence.tags
    return Change.CHANGE if is_news else Change.NONE


def announced_value(announcement: str, quote: str, vocabulary: Vocabulary) -> Assertion | None:
    """The home or job that a sentence names only in the light of the news before it: "We moved! We're in Bern now.\""""
    grammar = load_grammar()
    opening = Sentence(grammar, Phrases([]), announcement, (), date.min, subject="")
    if len(opening.clauses) != 1 or opening.is_about_others():
        return None
    read_clauses(opening, vocabulary, [])
    if "news" not in opening.tags or opening.clauses[0].lead & {"future", "intent", "if", "past", "no"}:
        return None
    sentence = Sentence(grammar, Phrases([]), quote, (), date.min, subject="")
    sentence.tags |= opening.tags
    if not all(clause.lead >= {"change"} for clause in sentence.clauses[:1]):
        return None  # without a "now", it may only say where the speaker is
    for reading in read_clauses(sentence, vocabulary, []):
        if _NEWS_OF.get(reading.topic) in opening.tags and reading.object and not reading.negated:
            return reading if reading.timing is Timing.PRESENT else None
    return None
