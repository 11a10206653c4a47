"""Whether a statement is sensitive, or words that back no fact, such as an agent's note."""

from collections.abc import Callable

from memory_pipeline.judges.labels import Trait
from memory_pipeline.schema.claims import Assignment, Statement
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text.sentences import sentence_spans


def is_sensitive(text: str, vocabulary: Vocabulary) -> bool:
    from memory_pipeline.stages.topics import file_under_topics  # few reads need the grammar

    filed = file_under_topics((text[start:end] for start, end in sentence_spans(text)), vocabulary)
    return any(says_something_sensitive(each, vocabulary) for each in filed)


def sensitive_word_finder(vocabulary: Vocabulary) -> Callable[[str], bool]:
    """Tells whether a sentence has a word of a sensitive topic, whatever the judges make of it."""
    from memory_pipeline.stages.topics.filing import Filer

    return Filer(vocabulary).has_sensitive_word


def says_something_sensitive(said: Assignment | Statement, vocabulary: Vocabulary) -> bool:
    """By its meaning, whatever it is filed under, or by its topic."""
    return Trait.SENSITIVE in said.traits or vocabulary.topic(said.topic).sensitive
