"""One clause: its verb, the phrases that name things, and its cues.

Nothing here parses. A word that the language files don't list is taken for the name of a thing or an action.
"""

from itertools import chain, pairwise, starmap
from typing import NamedTuple

from memory_pipeline.stages.reflection.clause_meaning import Sense, Update, make_sense
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.lexicon import Definition, Word, load_lexicon
from memory_pipeline.text.languages import is_han

Phrase = tuple[Word, ...]
_THING = Cue.THING  # a constant is read faster than an enum's member
_ONLY_PAST = (Cue.PAST,)
_ACTS = frozenset({Cue.CHASED, Cue.IDLE})  # their words name no thing
_BARE = frozenset({Cue.THING})


class Clause(NamedTuple):
    verb: Word | None
    phrases: tuple[Phrase, ...]
    words: tuple[Word, ...]  # all of them
    sense: Sense
    update: Update | None  # its own, or that of a neighbour which names nothing: "…, but I gave up"


class Draft:
    """A clause while it is being read."""

    def __init__(self) -> None:
        self.cues: list[Cue] = []
        self.phrases: list[Phrase] = []
        self.phrase: list[Word] = []
        self.characters = ""  # Chinese characters that no list knows
        self.stray = ""  # a lone one, waiting for a partner
        self.verb: Word | None = None
        self.has_verb = self.verb_next = self.noun_next = self.state_next = False

    def add_cues(self, definition: Definition) -> None:
        if self.phrase and not definition.joins:
            self._end_phrase()
        self.cues += definition.cues
        self.state_next = definition.state_next or (self.state_next and not (definition.cues or definition.noun_next))
        if definition.noun_next:
            self.verb_next, self.noun_next = False, True
        elif definition.verb_next is not None:
            self.verb_next = definition.verb_next and not self.has_verb
            self.noun_next &= not self.verb_next

    def add_word(self, definition: Definition, capitalised: bool) -> None:
        word, is_state, self.state_next = definition.word, self.state_next and definition.cues == _ONLY_PAST, False
        if is_state:
            return
        if word and not (self.phrases or self.phrase or definition.person) and _ACTS.isdisjoint(definition.cues):
            self.cues.append(_THING)
        is_verb = (self.verb_next or (definition.inflected and not self.noun_next)) and not (
            capitalised or definition.person
        )
        if is_verb or definition.cues != _ONLY_PAST:  # "a signed copy" is no past tense
            self.cues += definition.cues
        is_main = is_verb and not self.has_verb
        if word and (not is_main or is_han(word.surface)):
            self.phrase.append(word._replace(name=True) if capitalised else word)
        else:
            self._end_phrase()
            if is_main:
                self.verb, self.has_verb = word, True
        self.verb_next = self.noun_next = False

    def end_characters(self) -> None:
        run, self.characters = self.characters, ""
        if not run:
            return
        if not (self.phrases or self.phrase):
            self.cues.append(_THING)
        if len(run) == 1:
            self.phrase.append(Word(run, run, broad=True))
            run, self.stray = (self.stray + run, "") if self.stray else ("", run)
        self.phrase += starmap(load_lexicon().pair, pairwise(run))
        self.verb_next = False

    def finish(self) -> Clause:
        self._end_phrase()
        sense, phrases = make_sense(tuple(self.cues)), tuple(self.phrases)
        if self.stray and phrases == ((Word(self.stray, self.stray, broad=True),),):
            phrases = ((Word(self.stray, self.stray),),)  # it is all that the clause names
        words = phrases[0] if len(phrases) == 1 else tuple(chain(*phrases))
        if self.verb:
            words = (self.verb, *words)
        elif sense.cues <= _BARE and all(word.name for word in words):
            phrases = words = ()  # "Thanks, Ana"
        return Clause(self.verb, phrases, words, sense, sense.update)

    def _end_phrase(self) -> None:
        if self.phrase:
            self.phrases.append(tuple(self.phrase))
            self.phrase = []


def spell(phrase: Phrase) -> str:
    """A phrase's words as text again. Pairs of Chinese characters overlap."""
    text = ""
    for word in phrase:
        if not text or not is_han(word.surface):
            text = f"{text} {word.surface}".strip()
        else:
            text += word.surface.removeprefix(text[-1])
    return text
