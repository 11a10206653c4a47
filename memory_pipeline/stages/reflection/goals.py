"""What a plan is about, and whether a later clause is about the same."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from memory_pipeline.stages.reflection.clause_meaning import Update
from memory_pipeline.stages.reflection.clause_words import Clause, Phrase
from memory_pipeline.stages.reflection.lexicon import Word
from memory_pipeline.text.languages import is_han

_PHRASES = 2  # further phrases tell where and with whom


class Goal(NamedTuple):
    verb: str | None
    things: frozenset[str]
    telling: frozenset[str]  # the things that are no broad words
    characters: frozenset[str]  # one Chinese character can stand for its word
    phrases: tuple[Phrase, ...]

    @classmethod
    def of(cls, clause: Clause) -> "Goal":
        verb, phrases = clause.verb, clause.phrases[:_PHRASES]
        words = [word for phrase in phrases for word in phrase] or [*clause.words]
        telling = frozenset([word.term for word in words if not word.broad])
        if telling and not verb and words[0].broad and is_han(words[0].surface):
            verb = words.pop(0)  # 学吉他
        characters = frozenset("".join([term for term in telling if is_han(term)]))
        return cls(verb.term if verb else None, frozenset([word.term for word in words]), telling, characters, phrases)

    @classmethod
    def of_wait(cls, clause: Clause, sentence: Sequence[Clause]) -> "Goal":
        """Who is to answer may be named anywhere: "I interviewed at Acme and am waiting for an offer"."""
        own = next((each for each in (clause, *sentence) if cls.of(each).telling), clause)
        named = [phrase for each in sentence if each is not own for phrase in each.phrases if _names((phrase,))]
        goal = cls.of(own._replace(phrases=(*named[:1], *own.phrases)))
        return goal._replace(things=goal.telling or goal.things)  # an answer seldom calls itself "the answer"

    @property
    def keys(self) -> frozenset[str]:
        """A clause about this has one of these terms."""
        return (self.telling or self.things) | self.characters

    def share_named(self, terms: Set[str]) -> float:
        """From 0 to 1. A broad word counts only beside a telling one, or with all the others."""
        shared = self.things & terms or {
            term for term in self.telling if not terms.isdisjoint(self.characters & {*term})
        }
        if len(self.characters) > 2 and self.characters <= set("".join(terms)):
            return 1.0  # in another order: 考驾照, 驾照考了
        enough = len(shared) == len(self.things) or not self.telling.isdisjoint(shared)
        return len(shared) / len(self.things) if enough else 0.0

    def is_subject_of(self, clause: Clause, terms: Set[str]) -> bool:
        """False if the clause names this only by the way ("a book about Japan"), or names another of its kind."""
        objects = (p for p in clause.phrases if not all(self._only_leads_on(word, clause) for word in p))
        foremost = {word.term for word in (*([clause.verb] if clause.verb else ()), *next(objects, clause.words))}
        if foremost.isdisjoint(self.things) and foremost.isdisjoint(self.characters):
            return False
        ours, theirs = (_names(phrases) for phrases in (self.phrases, clause.phrases))
        if ours and theirs and ours.isdisjoint(terms) and theirs.isdisjoint(self.things):
            return False  # a refund from one shop is not that from another
        # The Globex offer is not the Initech offer, nor is ticket 41 ticket 42.
        kinds = {kind for phrase in self.phrases for kind in _differences(phrase, terms)}
        return not any(kind in kinds for phrase in clause.phrases for kind in _differences(phrase, self.things))

    def _only_leads_on(self, word: Word, clause: Clause) -> bool:
        """ "I got the job at Globex" is about Globex."""
        is_answer = clause.update is Update.ARRIVE and not clause.sense.theirs and word.term not in self.things
        return word.term == self.verb or (is_answer and word.broad)


def _names(phrases: tuple[Phrase, ...]) -> set[str]:
    return {word.term for phrase in phrases for word in phrase if word.name}


def _differences(phrase: Phrase, known: Set[str]) -> Iterator[tuple[bool, bool]]:
    """For each unknown word beside a known one: whether it comes first, and whether it is a name."""
    first = next((index for index, word in enumerate(phrase) if word.term in known), None)
    for index, word in enumerate(phrase):
        if first is None or word.term in known or (word.broad and not word.name):
            continue
        # Pairs of Chinese characters straddle words, so there only what leads a phrase is a word for sure.
        if index < first or not is_han(word.surface):
            yield index < first, word.name
