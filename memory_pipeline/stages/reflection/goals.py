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
        return cls._of(clause.verb, clause.phrases[:_PHRASES], clause.words)

    @classmethod
    def of_wait(cls, clause: Clause, sentence: Sequence[Clause]) -> "Goal":
        """Who is to answer may be named anywhere: "I interviewed at Acme and am waiting for an offer"."""
        own = cls.of(clause)
        if not own.telling:
            own = next((goal for goal in map(cls.of, sentence) if goal.telling), own)
        names = [p for each in sentence for p in each.phrases if p not in own.phrases and any(w.name for w in p)]
        goal = cls._of(clause.verb, (*own.phrases, names[0]), ()) if names else own
        return goal._replace(things=goal.telling or goal.things)  # an answer seldom calls itself "the answer"

    @classmethod
    def _of(cls, verb: Word | None, phrases: tuple[Phrase, ...], otherwise: Sequence[Word]) -> "Goal":
        words = [word for phrase in phrases for word in phrase] or [*otherwise]
        telling = frozenset([word.term for word in words if not word.broad])
        while telling and not verb and words[0].broad and is_han(words[0].surface) and words[1].broad:
            del words[0]  # 自学吉他
        if telling and not verb and words[0].broad and is_han(words[0].surface):
            verb = words.pop(0)  # 学吉他
        characters = frozenset("".join([term for term in telling if is_han(term)]))
        return cls(verb.term if verb else None, frozenset([word.term for word in words]), telling, characters, phrases)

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
        # The Globex offer is not the Initech offer, nor is ticket 41 ticket 42.
        ours = {kind for phrase in self.phrases for kind in _differences(phrase, terms)}
        return not any(kind in ours for phrase in clause.phrases for kind in _differences(phrase, self.things))

    def _only_leads_on(self, word: Word, clause: Clause) -> bool:
        """ "I got the job at Globex" is about Globex."""
        is_answer = clause.update is Update.ARRIVE and not clause.sense.theirs and word.term not in self.things
        return word.participle or word.term == self.verb or (is_answer and word.broad)


def _differences(phrase: Phrase, known: Set[str]) -> Iterator[tuple[bool, bool]]:
    """For each unknown word beside a known one: whether it comes first, and whether it is a name."""
    first = next((index for index, word in enumerate(phrase) if word.term in known), None)
    for index, word in enumerate(phrase):
        if first is None or word.term in known or (word.broad and not word.name):
            continue
        # Pairs of Chinese characters straddle words, so there only what leads a phrase is a word for sure.
        if index < first or not is_han(word.surface):
            yield index < first, word.name
