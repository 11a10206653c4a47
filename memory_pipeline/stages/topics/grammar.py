"""The language files, compiled. `topics.toml` holds markers and frames, and `topic_words.toml` the words of each topic.

A **marker** is a phrase that gives its clause tags: "no longer" gives `no` and `change`. A **frame** is a verb with
slots, such as `live in <residence>`, and has tags of its own. Frames are written with base forms, and markers may stand
between their words. `DATE` is any date, and `SUBJECT` the name of whom the claim is about. The tags:

    who      self, plural, group (a team or a project), other, impersonal (the frame names its own subject), supposes
    yes/no   no, against (hate, avoid), never
    form     done, participle, ongoing, perfect, anterior (had done), turned (了), underway (在), able
    when     past, future, intent, if, since, until, habit, some_days, moment, brief, passing, trip, vent, exclaimed,
             settled (for good), nowadays, background (since I…), recalled (I remember…),
             holds (whatever the tense); from a date: earlier, current, later; of a rate: times=N, per=UNIT
    change   change, becomes, ends, again, lately, correction, amends (a weak correction),
             announces (for other clauses), undoes (the clause before it)
    extent   partial (at certain times), besides (not only), loose (more words may follow the object),
             strict (none may)
    frames   act, attitude, routine, refers (to the last object), unnamed (no object), elliptical, ambiguous
    context  job, new_job, home (what the sentence is about), news (it announces a change of that)
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from memory_pipeline.stages.topics.morphology import DATE, SUBJECT, Morphology
from memory_pipeline.stages.topics.places import places
from memory_pipeline.text import languages
from memory_pipeline.text.clauses import MARKS, Joint, Splitter
from memory_pipeline.text.phrases import Phrases, listed
from memory_pipeline.text.words import normalise, split_words

Tags = frozenset[str]
SOFTWARE = "software"  # in place of a topic, for a word that only shows what a sentence is about
# Where a sentence is cut, and the tags that this gives the clause after the cut.
JOINT_TAGS = {
    **dict.fromkeys((*MARKS, Joint.QUOTATION, Joint.CONJUNCTION, Joint.EMBEDDED), ""),
    Joint.COMMA: "comma",
    Joint.AND: "joins",
    Joint.LIST: "joins",
    Joint.OR: "joins shares",
    Joint.RELATIVE: "relative",
    Joint.WHEN: "when",
    Joint.SPEAKER: "opens",
    Joint.SPEAKER_AS_RESULT: "self",
    Joint.SPEAKER_BEFORE: "self past",
    Joint.SPEAKER_SINCE: "self background",
    Joint.SPEAKER_ONCE: "self future",
}
_SLOT = re.compile(r"<(\w+)>")


@dataclass(frozen=True, slots=True)
class Frame:
    language: str
    rank: int  # its place in the file: of two that fit equally well, the earlier wins
    tags: Tags
    needs: Tags  # the clause must have one of these
    unless: Tags  # and none of these
    only: Tags  # the topics that a known object may have
    topic: str | None  # for an object whose word has none
    object: str | None
    value: str | None
    aspect: str | None  # what the value is of the object, such as its port


@dataclass(slots=True)
class FrameNode:
    """A node in the trie of frames."""

    words: dict[str, "FrameNode"] = field(default_factory=dict)
    slots: dict[str, "FrameNode"] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)  # for each frame below, a word that it needs, or else its language


class Grammar:
    def __init__(self) -> None:
        self._rules = [languages.load(code, "topics") for code in languages.LANGUAGES]
        lexicons = [languages.load(code, "topic_words") for code in languages.LANGUAGES]
        cues = [(phrase, SOFTWARE) for lexicon in lexicons for phrase in listed(lexicon["software"])]
        cues += _entries(lexicons, "cues")
        objects = list(_entries(lexicons, "objects"))
        self.morphology = Morphology(
            next(rules for rules in self._rules if "spelling" in rules),
            nouns={token for phrase, _ in cues + objects for token in split_words(normalise(phrase))},
            wildcards=[phrase[1:] for phrase, _ in cues if phrase.startswith("*")],
        )

        self.cues = Phrases(([p] if p.startswith("*") else self.nouns(p), topic) for p, topic in cues)
        self.classes = {
            topic: Phrases((self.nouns(phrase), phrase) for phrase, its in objects if its == topic)
            for topic in ("occupation", "relationship_status", "vehicle", "employer")
        }
        named = [(phrase, topic) for phrase, topic in objects if topic not in self.classes] + cues
        self.object_topics = Phrases((self.nouns(phrase), topic) for phrase, topic in named if topic != SOFTWARE)
        self.aliases = {tuple(self.nouns(phrase)): name for phrase, name in _entries(self._rules, "aliases")}
        self.places = Phrases((self.nouns(name), key) for key, place in places().items() for name in place.names)

        self.leading = Phrases([*self._markers("inner"), *self._markers("leading")])
        self.inner = Phrases(self._markers("inner"))
        anywhere = [*self._markers("sentence", "sentence"), *self._markers("anywhere")]
        self.anywhere = Phrases(anywhere)
        self.splitter = Splitter(JOINT_TAGS, self.lemmas, whole=(lemmas for lemmas, _ in anywhere))
        self.contexts = Phrases(self._markers("contexts"))
        frames = list(self._frames("frames"))
        self.frames = self.compile(frames)
        self.impersonal_frames = self.compile(each for each in frames if "impersonal" in each[1].tags)
        self.added_frames = list(self._frames("added_frames"))

        self.determiners, self.indefinite = self._list("determiners"), self._list("indefinite")
        self.closers, self.finite, self.particles = self._list("closers"), self._list("finite"), self._list("particles")
        self.trailing, self.linking = self._list("trailing"), self._list("linking")
        self.unclear, self.vague, self.common = self._list("unclear"), self._list("vague"), self._list("common")
        self.people, self.first_person = self._list("people"), self._list("first_person")
        self.reporting, self.not_employers = self._list("reporting"), self._list("not_employers")
        self.activities, self.attributes = self._list("activities"), self._list("lasting_attributes")
        self.superlatives, self.not_occupations = self._list("superlatives"), self._list("not_occupations")
        self.currencies = self._list("currencies")
        self.articles = self._list("articles")

        self.roughly, self.counters = self._list("roughly"), self._list("counters")
        self.locatives = self._list("locatives")
        self.given_names = languages.given_names()
        self.digits: dict[str, int] = {k: n for rules in self._rules for k, n in rules["digits"].items()}
        self.multipliers: dict[str, int] = {k: n for rules in self._rules for k, n in rules["multipliers"].items()}
        self.number_words = frozenset({*self.digits, *self.multipliers})

    def nouns(self, phrase: str) -> list[str]:
        return [word.noun for word in self.morphology.words(phrase)]

    def lemmas(self, phrase: str) -> list[str]:
        phrase = phrase.replace("DATE", f" {DATE} ").replace("SUBJECT", f" {SUBJECT} ")
        return [word.lemma for word in self.morphology.words(phrase)]

    def _list(self, name: str) -> Phrases[bool]:
        return Phrases((self.lemmas(phrase), True) for rules in self._rules for phrase in listed(rules[name]))

    def _markers(self, table: str, *more: str) -> Iterator[tuple[list[str], Tags]]:
        for phrase, tags in _entries([rules["markers"] for rules in self._rules], table):
            yield self.lemmas(phrase), frozenset([*tags.split(), *more])

    def _frames(self, table: str) -> Iterator[tuple[str, Frame]]:
        entries = [(code, entry) for code in languages.LANGUAGES for entry in languages.load(code, "topics")[table]]
        for rank, (code, entry) in enumerate(entries):
            tags, needs, unless = (frozenset(entry.get(name, "").split()) for name in ("tags", "needs", "unless"))
            named = (entry.get(name) for name in ("topic", "object", "value", "aspect"))
            frame = Frame(code, rank, tags, needs, unless, frozenset(listed(entry.get("only", ""))), *named)
            yield from ((template, frame) for template in listed(entry["say"]))

    def compile(self, frames: Iterable[tuple[str, Frame]], word: str = "") -> FrameNode:
        """The trie of these templates, with `word` in place of WORD."""
        root = FrameNode()
        for template, frame in frames:
            path, words = [root], []
            for index, piece in enumerate(_SLOT.split(template)):
                if index % 2:
                    path.append(path[-1].slots.setdefault(piece, FrameNode()))
                    continue
                for lemma in self.lemmas(piece.replace("WORD", f" {word} ")):
                    path.append(path[-1].words.setdefault(lemma, FrameNode()))
                    words.append(lemma)
            if frame not in path[-1].frames:
                path[-1].frames.append(frame)
            # The longest word is likely the rarest. Of Chinese characters it is the last, since 在 and 我 come first.
            signs = {max(reversed(words), key=len)} if words else {frame.language}
            for step in path:
                step.signs |= signs
        return root


def _entries(files: list[dict[str, Any]], table: str) -> Iterator[tuple[str, str]]:
    """Each phrase of a table of lists, with its list's key."""
    return ((phrase, key) for file in files for key, text in file[table].items() for phrase in listed(text))


@cache
def load_grammar() -> Grammar:
    return Grammar()
