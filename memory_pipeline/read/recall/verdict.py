"""Whether the best messages answer the question. A score is relative to the best, so this looks at absolutes.

A message's support is its cosine plus half the share of the question's terms that it holds. Two weighted sums over the
same `Case` say whether the answer is surely there, and whether it may be.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from memory_pipeline.read.recall.index import Rows
from memory_pipeline.read.recall.ranking import Ranking
from memory_pipeline.read.recall.signals import WEIGHTS, Signals
from memory_pipeline.read.recall.term_coverage import Cover
from memory_pipeline.read.recall.whose_experience import held
from memory_pipeline.schema.answers import Verdict
from memory_pipeline.text import languages

# Fitted by benchmarks/fit_recall.py. Each sum must reach 0.
SURELY: Mapping[str, float] = {
    "support": 4.47,
    "circumstances": 0.17,
    "held_terms": 1.47,
    "on_topic": 0.88,
    "unheard_terms": -0.34,
    "unknown_name": -1.53,
    "missed_date": -2.04,
    "rival": -3.11,
    "own_of_self": 0.48,
    "own_of_listener": -2.59,
    "rival_of_self": -1.65,
    "rival_of_listener": 1.61,
    "other_language": 1.63,
    "volume": -5.13,
    "base": 1.36,
}
MAYBE: Mapping[str, float] = {
    "support": 3.52,
    "circumstances": 0.21,
    "salience": 2.21,
    "held_terms": 1.05,
    "on_topic": 0.8,
    "unheard_terms": -0.7,
    "unknown_name": -0.3,
    "missed_date": -2.52,
    "rival": -2.3,
    "theirs": -2.32,
    "guess": 1.17,
    "speculates": 2.19,
    "other_language": 1.67,
    "volume": -5.42,
    "base": 4.6,
}

CANDIDATES, JUDGED, RIVALS = 12, 5, 3
# Between messages that have both measures, about this line relates them. It fills in the one that is missing.
_COSINE_WITHOUT_TERMS, _COSINE_OF_ALL_TERMS = 0.25, 0.4
_CHANCE_COSINE = 0.1
_LEAST_TERMS, _MOST_TERMS = 100, 80_000  # The lines don't move beyond the sizes that they were fitted on.
# Some message is always the nearest. Without a word in common it needs this much support; more among a few messages,
# where a question is far more often without an answer.
_FAINT, _FAINT_AMONG_FEW, _FEW = 0.25, 0.33, 20
_LEAST_SUPPORT, _PLAIN_SUPPORT = 0.5, 1.15  # `found` needs the first, and the second suffices in a space of any size
_MAYBE_STATED, _SURELY_STATED = 0.35, 0.8  # A fact that is the very thing asked for needs no likeness of words.
_MOST_THEIRS = 0.75
_MOST_UNHEARD_TERMS = 3
_A_WORD_IN_COMMON = 0.15
_SAMPLE_CHARACTERS = 400
_CIRCUMSTANCES = "kind", "nearby", "session", "question_before", "period", "opening", "substance", "answer_type"


class Case(NamedTuple):
    """What speaks for an answer, and against one."""

    support: float  # of the best message that may answer
    circumstances: float  # the part of the first message's score that is neither its words nor its meaning
    salience: float  # the best cosine, plus its lead over the others
    held_terms: float  # grows with the number of rare terms that one message holds
    unheard_terms: float
    unknown_name: bool
    missed_date: float  # 0 to 1
    rival: float  # by how much more another speaker's message resembles the question
    guess: float  # the same for an assistant's or a retracted one
    on_topic: float  # the chance that a fact of one of them is on the question's topic
    stated: float  # likewise for a topic that has one value, beside the likeliest topic
    # The share of the question's terms in what the person asked about, and the others, said of themselves or to "you"
    own_of_self: float
    own_of_listener: float
    rival_of_self: float
    rival_of_listener: float
    guessed_name: bool
    speculates: bool
    other_language: bool
    volume: float  # More text holds more near misses.
    base: float = 1

    @property
    def theirs(self) -> float:
        """How much more of the question was said of another speaker."""
        return max(max(self.rival_of_self, self.own_of_listener) - self.own_of_self, 0)


def judge(case: Case | None) -> Verdict:
    if case is None:
        return Verdict.NONE
    against = case.rival + case.theirs + case.missed_date + case.unknown_name
    if total(MAYBE, case) < 0 and case.stated - against < _MAYBE_STATED:
        return Verdict.NONE
    is_plain = case.support - against >= _PLAIN_SUPPORT or case.stated - against >= _SURELY_STATED
    is_sure = case.support >= _LEAST_SUPPORT and case.theirs <= _MOST_THEIRS and total(SURELY, case) >= 0
    return Verdict.FOUND if (is_plain or is_sure) and not case.guessed_name else Verdict.UNSURE


def total(weights: Mapping[str, float], case: Case) -> float:
    return round(sum(weight * float(getattr(case, name)) for name, weight in weights.items()), 3)


def weigh(ranking: Ranking, is_void: Callable[[str], bool]) -> Case | None:
    """None if nothing bears on the question, or only what another speaker said of themselves."""
    signals, corpus, question = ranking.signals, ranking.signals.corpus, ranking.signals.question
    is_other = signals.other_speaker == 1
    # "I" may be any speaker of a chat that was imported without its owner, so only a name rules the others out.
    best = ranking.best(CANDIDATES, ~is_other if question.names else None)
    if not best:
        return None
    answering = [signals.answers[each.place] and not is_other[each.place] and not is_void(each.id) for each in best]
    rivals = _most_alike(signals, np.flatnonzero(is_other))
    places = np.append([each.place for each in best], rivals)
    judged = np.flatnonzero(answering)[:JUDGED]

    cover = Cover(signals, places)
    foreign = np.array([languages.detect(corpus.text(at)[:_SAMPLE_CHARACTERS]) != question.language for at in places])
    shares, cosines = cover.shares(), signals.cosines[places]
    cosines = np.where(np.isfinite(cosines), cosines, _COSINE_WITHOUT_TERMS + _COSINE_OF_ALL_TERMS * shares)
    cosines = np.maximum(cosines, _COSINE_OF_ALL_TERMS * shares)  # A model may not know the words, such as a code.
    implied = np.clip((cosines - _COSINE_WITHOUT_TERMS) / _COSINE_OF_ALL_TERMS, 0, 1)
    shares = np.where(foreign, np.maximum(shares, implied), shares)
    support, alone = cosines + shares / 2, cosines + cover.own_shares() / 2
    faint = _FAINT_AMONG_FEW if len(corpus) <= _FEW else _FAINT
    stated = max(map(signals.states, places[judged].tolist()), default=0)
    is_faint = shares[: len(best)].max() < _A_WORD_IN_COMMON and support[: len(best)].max() < faint
    if is_faint and stated < _MAYBE_STATED:
        return None
    first = judged[0] if len(judged) else 0
    best_support, best_share = support[judged].max(initial=0), shares[judged].max(initial=0)
    own, rival = (held(signals, each.tolist() if len(rivals) else []) for each in (places[judged], rivals))
    return Case(
        support=best_support,
        circumstances=sum(WEIGHTS[name] * ranking.values[name].item(places[first]) for name in _CIRCUMSTANCES),
        salience=_salience(signals, cosines[judged if len(judged) else [first]].max()),
        held_terms=math.log1p(cover.weight * best_share),
        unheard_terms=0 if foreign[first] else min(cover.unheard_terms(), _MOST_UNHEARD_TERMS),
        unknown_name=not foreign[first] and cover.lacks_a_name(),
        missed_date=1 - signals.period[places].max() if question.names_a_date else 0,
        rival=max(alone[len(best) :].max(initial=0) - alone[judged].max(initial=0), 0),
        guess=max(support[: len(best)][np.logical_not(answering)].max(initial=0) - best_support, 0),
        on_topic=signals.topic[places[judged]].max(initial=0),
        stated=stated,
        own_of_self=own.of_speaker,
        own_of_listener=own.of_listener,
        rival_of_self=rival.of_speaker,
        rival_of_listener=rival.of_listener,
        guessed_name=question.guesses_a_name,
        speculates=question.speculates,
        other_language=foreign[first],
        volume=math.log(math.log10(min(corpus.term_count + _LEAST_TERMS, _MOST_TERMS))),
    )


def _most_alike(signals: Signals, places: Rows) -> Rows:
    likeness = signals.own_words[places] + signals.meaning[places]
    if len(places) <= RIVALS:
        return places
    close = likeness >= np.partition(likeness, -RIVALS)[-RIVALS]
    places, likeness = places[close], likeness[close]
    most_alike: Rows = places[np.lexsort((-signals.traits.second[places], -likeness))[:RIVALS]]
    return most_alike


def _salience(signals: Signals, best: float) -> float:
    cosines = signals.cosines.compress(np.isfinite(signals.cosines) & signals.answers)
    others = float(cosines.sum(dtype=float)) - float(cosines.max(initial=0))
    return 2 * best - (others + _CHANCE_COSINE) / max(len(cosines), 1)
