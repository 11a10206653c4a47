"""How much of a question a few messages hold, term by term. A named period counts as a term."""

import math

import numpy as np
from numpy.typing import NDArray

from memory_pipeline.read.recall.index import Flags, Rows
from memory_pipeline.read.recall.signals import Signals
from memory_pipeline.text.terms import is_unspaced

_NEAR = np.arange(-2, 3)  # messages on either side
_PERIOD_WEIGHT = 0.5
_OF_ITS_KIND = 0.5  # how far "cello" holds the term "instrument"


class Cover:
    """Its tables are by term and message."""

    def __init__(self, signals: Signals, places: Rows) -> None:
        self._signals, self._places, self._terms = signals, places, list(signals.matches)
        session, size = signals.sessions.number, (len(self._terms), len(places))
        around = np.clip(places[:, None] + _NEAR, 0, len(session) - 1)
        lends = signals.lends > 0
        lending = lends[around] & (session[around] == session[places, None])
        spans = [slice(*signals.sessions.span(place)) for place in places]

        self._own, self._near, self._in_session = np.zeros(size), np.zeros(size), np.zeros(size)
        self._anywhere = np.zeros(len(self._terms))

        def hold(rows: list[int], holders: Flags, degree: float) -> None:
            lent = holders & lends
            in_session = np.array([lent[span].any() for span in spans])
            held = holders[places], (holders[around] & lending).any(axis=1), in_session
            for table, flags in zip((self._own, self._near, self._in_session), held, strict=True):
                table[rows] = np.maximum(table[rows], degree * (flags | held[0]))
            self._anywhere[rows] = np.maximum(self._anywhere[rows], degree * lent.any())

        for row, match in enumerate(signals.matches.values()):
            if match.occurrences:
                hold([row], match.strengths > 0, 1)
        for kind, holders in zip(signals.question.kinds, signals.of_kinds, strict=True):
            hold([row for row, term in enumerate(self._terms) if term in kind.terms], holders, _OF_ITS_KIND)
        rarest = math.log(2 * len(session) + 2)
        self._weights = np.array(
            [
                signals.question.terms[term] * _weight(term, match.occurrences) * min(match.rarity / rarest, 1)
                for term, match in signals.matches.items()
            ]
        )
        self.weight = float(self._weights.sum())

    def shares(self) -> NDArray[np.float64]:
        """For each message. A term that only a message close by holds counts half."""
        period = _PERIOD_WEIGHT * bool(self._signals.question.periods)
        held = self._weights @ (self._own / 2 + self._near / 2) + period * self._signals.period[self._places]
        shares: NDArray[np.float64] = held / (self.weight + period or 1)
        return shares

    def unheard_terms(self) -> float:
        """How many terms nobody who could answer ever said."""
        return float(self._weights @ (1 - self._anywhere))

    def own_shares(self) -> NDArray[np.float64]:
        """For each message, by its own words alone."""
        shares: NDArray[np.float64] = self._weights @ self._own / (self.weight or 1)
        return shares

    def lacks_a_name(self) -> bool:
        """Whether the question names someone or something that none of their sessions does."""
        proper = self._signals.question.proper_terms
        return any(term in proper and not row.any() for term, row in zip(self._terms, self._in_session, strict=True))


def _weight(term: str, occurrences: int) -> float:
    """A Chinese word is three terms; and a pair that occurs nowhere most likely spans two words."""
    if not is_unspaced(term):
        return 1
    return 0.5 if len(term) == 1 or occurrences else 0
