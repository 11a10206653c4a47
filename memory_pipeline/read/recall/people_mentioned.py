"""The people whom messages speak of. One is followed from a name to a relation, and on to the "he" that comes next."""

from functools import cache

import numpy as np

from memory_pipeline.read.recall.corpus import SESSION_GAP_SECONDS, Corpus
from memory_pipeline.read.recall.index import Flags, Rows
from memory_pipeline.text import mentions
from memory_pipeline.text.mentions import Mention
from memory_pipeline.text.terms import is_unspaced, terms

MOST_READ = 40  # of the messages that mention one person
MOST_PRONOUNS = 8  # in a row
_READ_CHARACTERS = 300
_LEAST_VARIETY = 0.6


class Subjects:
    """For one read. It looks at a few texts, and only those that the corpus holds."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._text = cache(lambda place: corpus.text(place)[:_READ_CHARACTERS])
        self._holders = cache(self._find_holders)
        self._mentions = cache(lambda place: self.mentioned(self._text(place)))

    def mentioned(self, text: str) -> list[Mention]:
        """The relations in a text, and the names that the corpus knows, in its order."""
        found = mentions.relations(text)
        for possible in mentions.possible_names(text):
            name = self._confirmed(possible)
            if name and not any(each.start < name.end and name.start < each.end for each in found):
                found.append(name)
        return sorted(found)

    def about(self, person: Mention) -> Flags:
        """The messages that name them in either way, or go on about them."""
        flags = np.zeros(len(self._corpus), np.bool_)
        flags[self._holders(person.word)] = True
        if alias := self._alias(person):
            flags[self._holders(alias.word)] = True
        for place in np.flatnonzero(flags)[-MOST_READ:].tolist():
            for following in range(place + 1, min(place + 1 + MOST_PRONOUNS, len(flags))):
                if flags[following] or not self._goes_on(following):
                    break
                flags[following] = True
        return flags

    def spoken_of(self, place: int) -> Mention | None:
        """Whom a message is about. Of several it is the first, by name if it gives that too."""
        first = max(place - MOST_PRONOUNS, 0)
        while place > first and self._goes_on(place):
            place -= 1
        found = self._mentions(place)
        return found[1] if len(found) > 1 and self._is_name_of(place, *found[:2]) else next(iter(found), None)

    def _is_name_of(self, place: int, relation: Mention, name: Mention) -> bool:
        return name.is_name and mentions.are_one(self._text(place), relation, name)

    def _goes_on(self, place: int) -> bool:
        corpus, traits = self._corpus, self._corpus.traits
        return bool(
            corpus.conversation[place] == corpus.conversation[place - 1]
            and traits.second[place] - traits.second[place - 1] <= SESSION_GAP_SECONDS
            and mentions.opens_with_pronoun(self._text(place))
            and not any(each.start == 0 or not each.is_name for each in self._mentions(place))
        )

    def _alias(self, person: Mention) -> Mention | None:
        """A relation's name or a name's relation, unless one of them has several, as "colleague" may."""
        others = self._paired(person)
        if len(others) != 1:
            return None
        (other,) = others.values()
        return other if other.is_name or len(self._paired(other)) == 1 else None

    def _paired(self, person: Mention) -> dict[str, Mention]:
        paired: dict[str, Mention] = {}
        for place in self._holders(person.word)[:MOST_READ].tolist():
            text = self._text(place)
            if person.is_name and not mentions.relations(text):
                continue
            found = self._mentions(place)
            for own in (each for each in found if each.word == person.word):
                paired |= {other.word: other for other in found if mentions.are_one(text, own, other)}
        return paired

    def _confirmed(self, name: Mention) -> Mention | None:
        """Chinese doesn't mark where a name ends. Its third character belongs to it if that nearly always follows."""
        short = name._replace(word=name.word[:2]) if is_unspaced(name.word) else name
        if len(short.word) == 2 and short.word not in terms(short.word.lower()) and is_unspaced(short.word):
            return None
        if not (count := len(self._holders(short.word))):
            return None
        if (
            short != name
            and name.word[1:] in terms(name.word)
            and len(self._holders(name.word)) > _LEAST_VARIETY * count
        ):
            return name
        return short

    def _find_holders(self, word: str) -> Rows:
        found = terms(word)
        wanted = [term for term in found if len(term) > 1] or found
        holders: Rows = self._corpus.holders(wanted[0]) if wanted else np.zeros(0, np.intp)
        for term in wanted[1:]:
            holders = np.intersect1d(holders, self._corpus.holders(term), assume_unique=True)
        return holders
