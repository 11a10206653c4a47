"""The words that a home adds to the vocabulary. They outrank the built-in ones."""

from collections.abc import Iterator
from dataclasses import replace

from memory_pipeline.stages.topics.grammar import FrameNode, Grammar
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text.phrases import Phrases
from memory_pipeline.text.words import join_words


class Additions:
    def __init__(self, grammar: Grammar, vocabulary: Vocabulary) -> None:
        self._grammar = grammar
        words = [(grammar.nouns(word), topic.key) for topic in vocabulary.values() for word in topic.words]
        self.topics = Phrases(words)
        self._forms = Phrases(self._inflected(words))
        self._frames: dict[tuple[str, str, str], FrameNode] = {}

    def _inflected(self, words: list[tuple[list[str], str]]) -> Iterator[tuple[list[str], tuple[str, str]]]:
        """Any word may be a verb, so "brew" also catches "brewing" and "brewed"."""
        yield from ((nouns, (key, "")) for nouns, key in words)
        for (first, *rest), key in words:
            yield from (([text, *rest], (key, form)) for text, form in self._grammar.morphology.inflections(first))

    def found_in(self, text: str) -> dict[str, FrameNode]:
        """The topics whose words the text holds, each with the frames around its first such word."""
        if not self._forms:
            return {}
        nouns = self._grammar.nouns(text)
        found: dict[str, FrameNode] = {}
        for start, end, (key, form) in self._forms.scan(nouns):
            found.setdefault(key, self._frames_around(join_words(nouns[start:end]), key, form))
        return found

    def _frames_around(self, word: str, key: str, form: str) -> FrameNode:
        if (word, key, form) not in self._frames:
            frames = [
                (template, replace(frame, topic=key, tags=frame.tags | {form}, object=frame.object and word))
                for template, frame in self._grammar.added_frames
            ]
            self._frames[word, key, form] = self._grammar.compile(frames, word)
        return self._frames[word, key, form]
