"""The language files' phrases, as one table for all languages, since a sentence may mix them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import Stemmer

from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.text import languages
from memory_pipeline.text.clauses import MARKS, Joint, Splitter, phrases_of
from memory_pipeline.text.languages import is_han
from memory_pipeline.text.phrases import Phrases, listed
from memory_pipeline.text.verbs import irregular_forms
from memory_pipeline.text.words import normalise, split_words

SUBJECT = "reflection"
_JOINTS = (*MARKS, Joint.AND, Joint.CONJUNCTION, Joint.LOOSE_CONJUNCTION, Joint.TIME_FOLLOWS, Joint.TIME_PRECEDES)
_JOINING = frozenset(normalise(phrase) for joint in _JOINTS for phrase in phrases_of(joint))
_CLITIC = re.compile(r"(?='(?:s|d|ll|ve|re|m)$)", re.IGNORECASE)
_CAPTION = re.compile(r"\[[^\[\]]*\]")  # square brackets hold what an app added, such as a photo's caption
_LONGEST_OBJECT = 4  # words between a verb and its particle
_BEFORE_A_VERB = {Cue.SELF, Cue.OTHER, Cue.PLAN, Cue.DUTY, Cue.WEAK_PROMISE, Cue.MUSING, Cue.BEGIN, Cue.VERB_NEXT}
_BEFORE_AN_OBJECT = {Cue.ANSWERED, Cue.REPLIED, Cue.FINISHED, Cue.DROPPED, Cue.TROUBLE, Cue.WAIT}
_ONLY_FRAME = {Cue.VERB_NEXT, Cue.NOUN_NEXT, Cue.STATE_NEXT, Cue.JOINER, Cue.FILLER}


class Word(NamedTuple):
    """A word that names a thing or an action. Words with the same `term` mean the same."""

    term: str
    surface: str
    broad: bool = False  # it tells plans apart, but is too broad to be what recurs
    listed: bool = False  # the language files know it as an activity or a thing
    participle: bool = False
    past: bool = False
    name: bool = False


@dataclass(frozen=True, slots=True)
class Definition:
    """What one phrase does in a sentence."""

    cues: tuple[Cue, ...] = ()
    word: Word | None = None
    light: bool = False  # a verb that names nothing
    inflected: bool = False  # its form shows that it is a verb
    person: bool = False
    weekday: int | None = None
    joint: Joint | None = None  # if it starts a clause
    joins: bool = False
    noun_next: bool = False
    state_next: bool = False
    verb_next: bool | None = None


_SKIPPED, _DATE = Definition(), Definition((Cue.TIME,))


class Lexicon:
    def __init__(self) -> None:
        self._verb_of = irregular_forms()
        self._adverb_endings = tuple(_listed("adverb_endings"))
        self._past_endings = tuple(_listed("past_endings"))
        self._participle_endings = tuple(_listed("participle_endings"))
        self._not_adverbs = set(_listed("not_adverbs"))
        self._not_past = set(_listed("not_past"))
        self._light, self._vague = self._forms("light"), self._forms("vague")
        self._synonyms = {phrase: key for key, phrase in _section("synonyms")}
        self._term_of = {self._stem(phrase): key for phrase, key in self._synonyms.items()}
        self._broad = set(map(self._term, _listed("broad")))
        self.obtaining = frozenset(map(self._term, _listed("obtaining")))
        self._particles: dict[str, set[str]] = defaultdict(set)
        for verb, particle in map(str.split, _listed("separable")):
            self._particles[verb].add(particle)
        self._object_starts = set(_listed("object_starts"))
        self._unlisted = lru_cache(maxsize=1 << 16)(self._define_word)
        defined = [(_phrase_tokens(phrase), definition) for phrase, definition in reversed(self._definitions().items())]
        self._phrases = Phrases(defined)
        self._splitter = Splitter(_JOINTS, _phrase_tokens, whole=(tokens for tokens, _ in defined))

    def read(self, sentence: str) -> list[tuple[str, Definition | None]]:
        """Each longest phrase: its first token and its definition. An unlisted Chinese character has none."""
        tokens = _tokens(sentence)
        lowered = [*map(str.lower, tokens), ""]
        tokens[:1] = lowered[:1] if tokens else []  # a capital there makes no name
        if not self._particles.keys().isdisjoint(lowered):
            self._rejoin_particles(tokens, lowered)
        joints = {clause.joint_start: clause.joint for clause in self._splitter.split(lowered[:-1]) if clause.joint}
        definitions = []
        start, count = 0, len(tokens)
        while start < count:
            token = lowered[start]
            end, definition = self._phrases.at(lowered, start, count) or (start + 1, None)
            if definition is None and token[0].isdigit():
                definition = self._number(token, lowered[end])
            elif definition is None and not is_han(token):
                definition = self._unlisted(token)
            if definition and start in joints:
                definition = _joining(definition, joints[start])
            definitions.append((tokens[start], definition))
            start = end
        return definitions

    def pair(self, first: str, second: str) -> Word:
        """Two Chinese characters as a word, in either order, because an object often moves before its verb: 书还了."""
        if (both := first + second) in self._synonyms:  # it was split: 上完线
            return Word(self._synonyms[both], both, listed=True)
        return Word(min(both, second + first), both)

    def _rejoin_particles(self, tokens: list[str], lowered: list[str]) -> None:
        """ "Gave the guitar up" reads as "gave up the guitar"."""
        for verb_at, verb in enumerate(lowered):
            if verb in self._particles and lowered[verb_at + 1] in self._object_starts:
                for at in range(verb_at + 2, min(verb_at + 2 + _LONGEST_OBJECT, len(tokens))):
                    if lowered[at] in self._particles[verb] and lowered[at + 1] not in self._object_starts:
                        tokens.insert(verb_at + 1, tokens.pop(at))
                        lowered.insert(verb_at + 1, lowered.pop(at))
                        break
                    if lowered[at] in _JOINING:
                        break

    def _number(self, token: str, following: str) -> Definition:
        _, unit = self._phrases.at([following], 0, 1) or (0, _SKIPPED)
        if not (token := token.replace(",", "")).isdigit() or Cue.TIME in unit.cues:
            return _DATE
        return Definition(word=Word(token, token, broad=True, name=True))

    def _definitions(self) -> dict[str, Definition]:
        compounds = (phrase for _, phrase in _section("words") if " " in phrase or is_han(phrase))
        definitions = {phrase: self._define_word(phrase) for phrase in (*self._synonyms, *compounds)}
        cues: dict[str, list[Cue]] = defaultdict(list, {phrase: [] for phrase in _JOINING})
        for key, phrase in _section("cues"):
            cues[phrase].append(Cue(key))
        definitions |= {phrase: self._define_cue(phrase, own) for phrase, own in cues.items()}
        for name in languages.LANGUAGES:
            for weekday, names in enumerate(languages.load(name, SUBJECT)["wording"]["weekday_words"]):
                definitions |= dict.fromkeys(listed(names), replace(_DATE, weekday=weekday))
        return definitions

    def _define_cue(self, phrase: str, cues: Sequence[Cue]) -> Definition:
        # A cue is no word, unless the files list it as one too: "fixed", "my mother".
        word = self._define_word(phrase.rpartition(" ")[2] if Cue.OTHER in cues else phrase).word
        past = self._is_past(phrase.partition(" ")[0])
        # An English word in a Chinese clause is a noun.
        verb_next = not is_han(phrase) and not _BEFORE_A_VERB.isdisjoint(cues)
        return Definition(
            cues=(*(cue for cue in cues if cue not in _ONLY_FRAME), *([Cue.PAST] if past else ())),
            word=word if word and (word.broad or word.listed) else None,
            inflected=past,
            person=Cue.OTHER in cues,
            joins=Cue.JOINER in cues,
            noun_next=Cue.NOUN_NEXT in cues,
            state_next=Cue.STATE_NEXT in cues,
            verb_next=verb_next or (None if _BEFORE_AN_OBJECT.isdisjoint(cues) else False),
        )

    def _define_word(self, phrase: str) -> Definition:
        """What a lower-case word does when it is no cue."""
        first, stem, base = phrase.partition(" ")[0], self._stem(phrase), self._verb_of.get(phrase, phrase)
        is_adverb = phrase == first and phrase.endswith(self._adverb_endings) and phrase not in self._not_adverbs
        if is_adverb:
            return _SKIPPED
        if (stem, base) in self._vague and phrase not in self._synonyms:
            return Definition(joins=True)
        cues = (Cue.PAST,) if self._is_past(first) else ()
        participle = first.endswith(self._participle_endings)
        term, light = self._term(phrase), (stem, base) in self._light
        is_listed = stem in self._term_of
        word = None if light else Word(term, phrase, term in self._broad, is_listed, participle, past=bool(cues))
        return Definition(cues, word, light, inflected=bool(cues) or participle)

    def _forms(self, key: str) -> set[tuple[str, str]]:
        """The listed words' stems and spellings. A stem alone would take "importer" for "important"."""
        endings = ("", *_listed("inflections"))
        return {
            (stem, root + ending)
            for word, stem in ((word, self._stem(word)) for word in _listed(key))
            for root in (word, word[:-1], word + word[-1])
            for ending in endings
        }

    def _term(self, phrase: str) -> str:
        stem = self._stem(phrase)
        return self._term_of.get(stem, stem)

    def _stem(self, phrase: str) -> str:
        # Threads can't share a stemmer, and making one costs less than a lock.
        stemmer = Stemmer.Stemmer("english", 0)
        return phrase if " " in phrase else str(stemmer.stemWord(self._verb_of.get(phrase, phrase)))

    def _is_past(self, token: str) -> bool:
        return (token.endswith(self._past_endings) or token in self._verb_of) and token not in self._not_past


@cache
def load_lexicon() -> Lexicon:
    return Lexicon()


@cache
def any_of(cues: tuple[Cue, ...]) -> str:
    """A regular expression, for Polars, that finds the phrases of these cues."""
    phrases = sorted({phrase for key, phrase in _section("cues") if key in cues})
    spaced = "|".join(phrase.rstrip(".!").replace("'", "['’]") for phrase in phrases if not is_han(phrase))
    return "|".join([rf"(?-u:\b)(?i:{spaced})(?-u:\b)", *filter(is_han, phrases)])


def in_first_person(note: str) -> str:
    """A note on the user, begun as the user would begin it. That is how the topic rules read."""
    for them, me in _section("first_person"):
        rest = note[len(them) :]
        if note[: len(them)].lower() == them and (rest.startswith(" ") or is_han(them)):
            return me + rest
    return note


@cache
def _joining(definition: Definition, joint: Joint) -> Definition:
    setting = (Cue.SETTING,) if joint is Joint.TIME_FOLLOWS else ()
    return replace(definition, cues=(*setting, *definition.cues), joint=joint)


def _tokens(text: str) -> list[str]:
    """Words, with "'ll" and the like apart, and the marks that end a clause."""
    text = normalise(_CAPTION.sub(" ", text)).replace("\n", ";").lstrip("- ")
    words = [word for word in split_words(text) if word[0].isalnum() or word in _JOINING]
    return [part for word in words for part in _CLITIC.split(word)] if "'" in text else words


def _phrase_tokens(phrase: str) -> list[str]:
    """A listed phrase may be a mark, or start with "'ll"."""
    return _tokens(f"x{phrase}")[1:] if phrase[0] == "'" else _tokens(phrase) or [phrase]


def _section(section: str) -> Iterator[tuple[str, str]]:
    for name in languages.LANGUAGES:
        for key, phrases in languages.load(name, SUBJECT)[section].items():
            for phrase in listed(phrases):
                yield key, phrase


def _listed(key: str) -> list[str]:
    return [phrase for found, phrase in _section("words") if found == key]
