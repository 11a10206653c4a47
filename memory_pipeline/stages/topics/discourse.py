"""What the clauses of a sentence say, read from left to right: each may lean on the one before it."""

from collections.abc import Iterator
from dataclasses import replace

from memory_pipeline.dates import Period
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.schema.enums import Change, Timing
from memory_pipeline.stages.topics.assertions import Assertion, reading_of, without_repeats
from memory_pipeline.stages.topics.corrections import read_contrast
from memory_pipeline.stages.topics.frame_matching import Match, best_match
from memory_pipeline.stages.topics.grammar import FrameNode, Tags
from memory_pipeline.stages.topics.slots import SLOTS, Fill, noun_phrase
from memory_pipeline.stages.topics.tagged_clauses import Clause, Sentence
from memory_pipeline.stages.topics.timing import timing_of
from memory_pipeline.stages.vocabulary import Vocabulary

_TENSE = frozenset({"future", "intent", "past", "if", "current", "later", "passing"})
_OWN_TENSE = frozenset({"self", "change", "done", "turned", "earlier", "current", "later", "perfect"})
_LISTED = frozenset({"object", "known", "stack", "allergies", "activity"})
_GIVEN_UP = frozenset({"food", "diet", "habits", "fitness", "sports", "games", "medication", "stack", "editor"})
_LONGEST_ELLIPSIS = 20


def read_clauses(sentence: Sentence, vocabulary: Vocabulary, added_frames: list[FrameNode]) -> list[Assertion]:
    """What the sentence says of its own subject. What it says of others is left to the judges."""
    if readings := read_contrast(sentence):
        return readings
    for _ in range(2):  # an announcement also bears on the clauses before it: "I'm in Bern now, I moved in May"
        sentence.unread.clear()
        reader = _Reader(sentence, vocabulary, [*added_frames, sentence.grammar.frames])
        readings = [reading for clause in sentence.clauses for reading in reader.read(clause)]
        if not reader.has_announced:
            break
    return without_repeats(vocabulary, readings)


class _Reader:
    def __init__(self, sentence: Sentence, vocabulary: Vocabulary, frames: list[FrameNode]) -> None:
        self.sentence, self.vocabulary, self.frames = sentence, vocabulary, frames
        self.about_subject = True  # whether a clause without a subject is
        self.reported = self.has_announced = False
        self.tense: Tags = frozenset()
        self.period: Period | None = None
        self.previous: Match | None = None
        self.last_object: Fill | None = None

    def read(self, clause: Clause) -> list[Assertion]:
        sentence, grammar = self.sentence, self.sentence.grammar
        lead = clause.lead
        if "joins" in clause.link and "self" not in lead and not clause.period:
            clause.period = self.period  # "In May I packed up and moved"
        self.period = clause.period
        if not lead & _OWN_TENSE:
            clause.tags |= self.tense
            if "shares" in clause.link and self.previous:
                clause.tags |= self.previous.tags & {"no", "ends"}  # "I don't smoke or drink"
        is_owned = grammar.first_person.at(sentence.lemmas, clause.body, clause.end)
        if "self" in lead or (is_owned and not grammar.people.occurs_in(sentence.lemmas[clause.start : clause.body])):
            self.about_subject = not self.reported
        elif "other" in lead or "relative" in clause.link:
            self.about_subject = False

        match = None
        for frames in self.frames if self.about_subject else [grammar.impersonal_frames]:
            match = match or best_match(sentence, clause, frames)
        if not match or "activity" in dict(match.fills):
            match = self._next_in_list(clause) or match
        self.tense = (match.tags - sentence.tags if match else lead) & _TENSE
        if match:
            self.previous = match
            if not match.fills and len(self.frames) > 1:  # A home's own word fills no slot for a list to go on with.
                self.previous = best_match(sentence, clause, grammar.frames) or match
            return list(self._readings(match, clause))
        self.previous = None
        sentence.unread.append(clause)
        self._note_unread(clause, has_subject="self" in lead)
        return []

    def _note_unread(self, clause: Clause, has_subject: bool) -> None:
        """After a clause about someone or something else, one without a subject is no longer the speaker's."""
        grammar, words = self.sentence.grammar, self.sentence.words[clause.body : clause.end]
        lemmas = [word.lemma for word in words]
        has_people = grammar.people.occurs_in(lemmas)
        if not words or (has_subject and not has_people):
            return
        is_named = any(word.capital and not grammar.morphology.is_verb(word.text) for word in words)
        if has_people or is_named or "other" in clause.lead:
            self.reported |= grammar.reporting.occurs_in(lemmas)
        self.about_subject = False

    def _next_in_list(self, clause: Clause) -> Match | None:
        """A bare noun phrase after "I use Postgres and" fills the same slot."""
        previous, lead = self.previous, clause.openings[-1][1]
        if not previous or not previous.fills or not clause.link & {"joins", "comma"} or lead - {"no", ""}:
            return None
        slot = previous.fills[-1][0]
        end = next((at for at in range(clause.body, clause.end) if at in self.sentence.marks), clause.end)
        fill = None
        if end > clause.body and slot in _LISTED:
            fill = noun_phrase(self.sentence, clause.body, end)
        elif end > clause.body and "no" in lead and SLOTS[slot][1]:
            fill = SLOTS[slot][0](self.sentence, clause.body, end)  # "I live in Basel, not Bern"
        is_plain = "joins" in clause.link and end - clause.body <= 2
        if not fill or not (fill.named or is_plain) or self.sentence.has_more(previous.end, clause.start - 1):
            return None
        if previous.frame.only and fill.topic not in previous.frame.only:
            return None
        return previous._replace(fills=((slot, fill),), tags=previous.tags | lead | clause.tags, end=end)

    def _readings(self, match: Match, clause: Clause) -> Iterator[Assertion]:
        tags, fills = match.tags, dict(match.fills)
        if "announces" in tags:
            if timing_of(tags | {"becomes"}, single_valued=True) is Timing.PRESENT:
                self._announce(clause, tags)
            return
        if "undoes" in tags:
            self.has_announced = True
            self.sentence.tags.add("passing")  # "I moved to Paris and came back"
            return
        if "refers" in tags:
            if self.last_object and (not match.frame.topic or self.last_object.topic in _GIVEN_UP):
                fills["object"] = self.last_object
            elif not match.frame.topic:
                return
        self.sentence.tags |= tags & {"new_job", "job"}
        if "elliptical" in tags and (len(self.sentence.words) > _LONGEST_ELLIPSIS or "no" in clause.openings[-1][1]):
            return
        old = fills.pop("old", None)
        about = self._about(match, fills)
        if about.topic and about.object and not self.vocabulary.topic(about.topic).single_valued:
            self.last_object = about
        reading = reading_of(
            self.sentence, self.vocabulary, about, tags, clause, self.sentence.has_more(match.end, clause.end)
        )
        if "group" in tags and self.vocabulary.topic(reading.topic).personal:
            return
        if "ambiguous" in tags and not about.named and ("plural" in tags or "career" in self.sentence.topics):
            return  # "We moved to Fastly" may be a town, a tool or an employer
        if self.vocabulary.topic(reading.topic).single_valued and reading.object:
            self.sentence.explain(clause.start, match.end)
        if old and reading.object and not reading.negated and old.object != reading.object:
            topic = old.topic or match.frame.topic or reading.topic
            change = Change.ENDING if reading.change is Change.CHANGE else reading.change
            yield replace(reading, topic=topic, object=old.object, value=None, negated=True, change=change)
        yield reading

    def _announce(self, clause: Clause, tags: Tags) -> None:
        """After "I changed jobs", the clause that names the new one signals a change, of the same date."""
        self.has_announced = clause is not self.sentence.clauses[0]
        self.sentence.tags |= {"news"} | (tags & {"new_job", "home"})
        for other in self.sentence.clauses:
            if clause.period and not other.period:
                other.period = clause.period

    def _about(self, match: Match, fills: dict[str, Fill]) -> Fill:
        """The topic, object and value that a frame's slots add up to."""
        frame = match.frame
        parts = [fill for slot, fill in fills.items() if fill.object and slot != "role"]
        if len(fills) > 1 and SLOTS[match.fills[-1][0]][1] and parts:
            parts = parts[-1:]  # "I left Acme for Globex"
        name = frame.object or " ".join(filter(None, [*(fill.object for fill in parts), frame.aspect]))
        by_slot = [SLOTS[slot][1] for slot in fills]
        by_word = [fill.topic for fill in parts]
        topic = next(filter(None, [*by_slot, *by_word]), frame.topic)
        if topic == OTHER_TOPIC:
            topic = frame.topic
        value = next((fill.value for fill in reversed(fills.values()) if fill.value), frame.value)
        return Fill(name or None, topic, value, all(f.named for f in parts), counted=any(f.counted for f in parts))
