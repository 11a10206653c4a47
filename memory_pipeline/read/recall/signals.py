"""Why a message might answer a question. Each signal is about 0 to 1, and a score is their weighted sum."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from memory_pipeline.read.facts.backing_messages import Backing
from memory_pipeline.read.recall.corpus import Corpus, TermMatch, rarity
from memory_pipeline.read.recall.index import OWNER_VOICE, Flags, Scores
from memory_pipeline.read.recall.people_mentioned import Subjects
from memory_pipeline.read.recall.question import Question
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.text.terms import terms

# Fitted by benchmarks/fit_recall.py.
WEIGHTS: Mapping[str, float] = {
    "words": 3.3,
    "meaning": 2.6,
    "kind": 2.9,
    "topic": 2.5,
    "person": 1.7,
    "nearby": 0.7,
    "session": 1.7,
    "question_before": 1.5,
    "other_speaker": -2.8,
    "period": 3.5,
    "answer_type": 1.2,
    "opening": 1.1,
    "substance": 0.3,
    "errand": -1.3,
    "source": -3.3,
    "rare_word": 0.3,
    "same_person": 2.1,
}
MOST_TERMS = 48
BARE_REPLY_TERMS = 4
# How much of a match reaches the messages after and before its own. A subject is rarely named twice.
_WORD_REACH = {1: 0.8, 2: 0.7, 3: 0.5, -1: 0.4}
_MEANING_REACH = {1: 1.0, 2: 1.0, -1: 1.0, -2: 1.0}
_DAYS_TO_FADE_AFTER, _DAYS_TO_FADE_BEFORE = 7, 2  # People tell of a day for some time afterwards.
_LONGEST_NAMED_PERIOD_DAYS = 31
_SMALLEST_COSINE_SPREAD = 0.3  # Among a few messages, the nearest must not count as a match by default.
_PARTLY_NAMED = 0.4  # a speaker whom the question names second, or a message that speaks of the first
_ABOUT_ANOTHER = 0.3  # a fact on the topic, about someone whom the question isn't about
_CLEAR_TOPIC = 0.5  # A short question leaves some chance to many topics, so this much is as good as sure.
_LEAST_WORDS = 1 / 3  # The best match of words counts this much if it holds next to nothing of the question.
_TOPIC_IN_TALK = 1 / 3  # People who talk to each other stay on one topic for many messages.
_LESSER_SOURCE = (
    0.4  # a tool's output or an agent's note; or anyone else, when the question asks for the assistant's words
)
_NAME_FOR_A_NAME, _DATE_UNASKED = 0.6, 0.1  # beside a date for a date
_ONLY_ASKING = 3.0  # A message that is all questions tells as little as one that is e to this power times shorter.


class Signals:
    """One question against one corpus. Arrays are by place."""

    def __init__(
        self, corpus: Corpus, question: Question, passage_cosines: Scores | None, backing: Backing, subjects: Subjects
    ) -> None:
        self.corpus, self.question, self.traits, self.sessions = corpus, question, corpus.traits, corpus.sessions
        self.passage_cosines = passage_cosines
        self.cosines, self.subjects, self._backing = corpus.nearest(self.passage_cosines), subjects, backing
        self.about_people: list[Flags] = [subjects.about(person) for person in question.people]
        # Of a very long question, the rarest terms that occur.
        kept = list(question.terms)
        if len(kept) > MOST_TERMS:
            counts = {term: corpus.match(term).occurrences for term in kept}
            kept = sorted(kept, key=lambda term: (not counts[term], counts[term] / question.terms[term]))[:MOST_TERMS]
        self.matches: dict[str, TermMatch] = {term: corpus.match(term) for term in kept}
        for person, about in zip(question.people, self.about_people, strict=True):
            for term in self.matches.keys() & terms(person.word):  # "My cousin" and "he" stand for the name.
                strengths = self.matches[term].strengths
                strengths[about & (strengths == 0)] = 1
        self.term_weights = {term: question.terms[term] * match.rarity for term, match in self.matches.items()}
        self.of_kinds: list[Flags] = [corpus.saying(kind.members) & self.answers for kind in question.kinds]

    def all(self) -> dict[str, Scores]:
        traits, question, sessions = self.traits, self.question, self.sessions
        closeness: Scores = np.maximum(self.meaning, 0) * self.lends
        match = (self.own_words * self.lends + closeness) * np.float32(0.5)
        question_before = self._zeros()
        question_before[1:] = match[:-1] * (traits.asks[:-1] & sessions.replies[1:])
        answer_type = traits.relative_date * np.float32(1 if question.asks_when else _DATE_UNASKED)
        if question.asks_name:
            answer_type += traits.proper_name * np.float32(_NAME_FOR_A_NAME)
        return {
            "words": self.words * np.float32(_LEAST_WORDS + (1 - _LEAST_WORDS) * self.most_held),
            "meaning": self.meaning,
            "kind": self.kind * (1 - np.clip(self.meaning, 0, 1) / 2),  # It is for what the vectors miss.
            "topic": np.sqrt(self.topic) * np.maximum(self.corpus.is_prompt, np.float32(_TOPIC_IN_TALK)),
            "person": self.person,
            "nearby": sessions.or_own(sessions.reaching(closeness, _MEANING_REACH), closeness),
            "session": sessions.best(match),
            "question_before": question_before,
            "other_speaker": self.other_speaker,
            "period": self.period,
            "answer_type": answer_type,
            "opening": sessions.opening * self.answers,
            "substance": self.corpus.relative_length - np.float32(_ONLY_ASKING) * traits.question_share,
            "errand": (1 - self._by_fact(self._backing.worth)) * (self.corpus.is_prompt & traits.has_project),
            "source": self._wrong_source(),
        }

    @cached_property
    def person(self) -> Scores:
        """Is about someone whom the question names, and who is no speaker."""
        return (
            (np.any(self.about_people, axis=0) & self.answers).astype(np.float32)
            if self.about_people
            else self._zeros()
        )

    @cached_property
    def topic(self) -> Scores:
        """Backs a fact on the question's topic; in full if that is also about whom the question is."""
        backing = self._backing
        fits = self._topics_asked[backing.topics]
        if self.about_people:
            return self._by_fact(fits) * np.maximum(self.person, np.float32(_ABOUT_ANOTHER))
        if self.voices:
            fits *= np.maximum(backing.of_author, np.float32(_ABOUT_ANOTHER))
        return self._by_fact(fits)

    def states(self, place: int) -> float:
        """How surely the question asks for a fact of this message that has one value, such as an employer."""
        backing = self._backing
        own = backing.topics[(backing.rows == self.corpus.rows[place]) & backing.of_author].tolist()
        asked = (self._topics_asked.item(topic) for topic in own if backing.vocabulary[topic].single_valued)
        likeliest = max(float(self.question.judgement.topics.max()), _CLEAR_TOPIC)
        return 0 if self.question.people or self.question.description else max(asked, default=0) / likeliest

    @cached_property
    def _topics_asked(self) -> Scores:
        judged = self.question.judgement.topic
        return np.array([judged(each.key) * (each.key != OTHER_TOPIC) for each in self._backing.vocabulary], np.float32)

    @cached_property
    def most_held(self) -> float:
        """The largest share of the question's terms that one message holds."""
        held = self._zeros()
        for term, match in self.matches.items():
            if match.occurrences:
                held += np.float32(self.shares[term]) * (match.strengths > 0)
        return float((held * self.answers).max())

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each term's share of the question, by rarity."""
        total = sum(self.term_weights.values())
        return {term: weight / total for term, weight in self.term_weights.items()}

    @cached_property
    def voices(self) -> list[int]:
        """Whom the question asks about. "I" means nobody in particular where the owner never spoke."""
        return [voice for voice in self.question.voices if voice != OWNER_VOICE or self._spoken_by([voice]).any()]

    @cached_property
    def spoken_by_named(self) -> Flags:
        return self._spoken_by(self.voices)

    @cached_property
    def answers(self) -> Flags:
        """Whose words count as an answer: not an assistant's or a guess, unless the question asks for them."""
        if self.question.asks_assistant:
            return np.ones(len(self.corpus), np.bool_)
        return self.traits.trusted | self.traits.noted | self.spoken_by_named

    @cached_property
    def lends(self) -> Scores:
        """1 for words that give meaning to the messages around them: also an assistant's, if a bare reply follows."""
        traits, lends = self.traits, self.answers.copy()
        lends[:-1] |= traits.asks[:-1] & self.sessions.continues[1:] & (traits.term_count[1:] <= BARE_REPLY_TERMS)
        return lends.astype(np.float32)

    @cached_property
    def own_words(self) -> Scores:
        """BM25, over the best."""
        total = self._zeros()
        for term, match in self.matches.items():
            if match.occurrences:
                total += np.float32(self.term_weights[term]) * match.strengths
        return self._over_best(total)

    @cached_property
    def words(self) -> Scores:
        """BM25 in which a term also counts, for less, from a message close by."""
        total = self._zeros()
        for term, match in self.matches.items():
            if match.occurrences:
                reached = self.sessions.reaching(match.strengths * self.lends, _WORD_REACH)
                total += np.float32(self.term_weights[term]) * np.maximum(match.strengths, reached)
        return self._over_best(total)

    @cached_property
    def meaning(self) -> Scores:
        """The cosine, from the mean (0) to the best (1). Words stand in for a message that has no vector yet."""
        embedded = np.isfinite(self.cosines)
        cosines = self.cosines.compress(embedded & self.answers)
        if not len(cosines) and not len(cosines := self.cosines[embedded]):
            return self.own_words
        mean = np.float32(cosines.mean(dtype=float))
        spread = max(cosines.max() - mean, np.float32(_SMALLEST_COSINE_SPREAD))
        return np.where(embedded, np.minimum((self.cosines - mean) / spread, 1), self.own_words)

    @cached_property
    def kind(self) -> Scores:
        """Names a thing of a kind that the question asks for; for more, the fewer messages do."""
        best, total = self._zeros(), len(self.corpus)
        for naming in self.of_kinds:
            weight = rarity(int(np.count_nonzero(naming)), total) / rarity(1, total)
            np.maximum(best, naming * np.float32(weight), out=best)
        return best

    @cached_property
    def period(self) -> Scores:
        """Said in or near the days that the question names, or about them."""
        traits, nearest = self.traits, self._zeros()
        for start, end in self.question.periods:
            away = np.maximum((start - traits.day) / _DAYS_TO_FADE_BEFORE, (traits.day - end + 1) / _DAYS_TO_FADE_AFTER)
            near = np.flatnonzero(away < 3)
            nearest[near] = np.maximum(nearest[near], np.exp(-np.maximum(away[near], 0)))
            narrow = traits.period_end - traits.period_start <= max(_LONGEST_NAMED_PERIOD_DAYS, end - start)
            nearest[narrow & (traits.period_start < end) & (traits.period_end > start)] = 1
        return nearest

    @cached_property
    def other_speaker(self) -> Scores:
        """1 for a person whom the question isn't about, and who doesn't speak of them."""
        if not self.voices:
            return self._zeros()
        others = self.traits.by_person & ~self._spoken_by(self.voices if self.question.jointly else self.voices[:1])
        partly = self._spoken_by(self.voices[1:])
        for name in self.question.names:
            partly |= self.corpus.speaking_of(name)
        return others * (1 - partly * np.float32(1 - _PARTLY_NAMED))

    def _wrong_source(self) -> Scores:
        if self.question.asks_assistant:
            return self.traits.trusted * np.float32(_LESSER_SOURCE)
        return np.maximum(~self.answers, (self.traits.by_tool | self.traits.noted) * np.float32(_LESSER_SOURCE))

    def _by_fact(self, values: Scores) -> Scores:
        """From a value for each entry of the backing, each message's highest."""
        by_row = np.zeros(len(self.corpus.place_of_row), np.float32)
        np.maximum.at(by_row, self._backing.rows, values)
        return by_row[self.corpus.rows]

    def _spoken_by(self, voices: list[int]) -> Flags:
        spoken = np.zeros(len(self.corpus), np.bool_)
        for voice in voices:
            spoken |= self.traits.voice == np.uint64(voice)
        return spoken

    def _over_best(self, values: Scores) -> Scores:
        best = (values * self.answers).max() or values.max() or 1
        return np.minimum(values / best, 1)

    def _zeros(self) -> Scores:
        return np.zeros(len(self.corpus), np.float32)
