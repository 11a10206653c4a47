"""Runs of messages that belong together, and how one message's match passes to those around it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memory_pipeline.read.recall.index import Flags, Rows, Scores

MONOLOGUE_BOND = 0.6  # One person's notes change the subject more often than a dialogue does.
_OPENING_MESSAGES = 3


class Sessions:
    """Arrays are by place. A session's messages have neighbouring places."""

    def __init__(self, opens: Flags, voices: NDArray[np.uint64]) -> None:
        self.continues: Flags = ~opens
        self.number: Rows = np.cumsum(opens) - 1
        self._starts = np.flatnonzero(opens)
        self._sizes = np.diff(self._starts, append=len(opens))
        self.replies: Flags = self.continues & (voices != np.roll(voices, 1))
        is_dialogue = np.logical_or.reduceat(self.replies, self._starts)
        bonds = np.where(is_dialogue, 1, MONOLOGUE_BOND * (self._sizes > 1)).astype(np.float32)
        self._bond: Scores = np.repeat(bonds, self._sizes)
        self._links: dict[int, Scores] = {}

    @cached_property
    def opening(self) -> Scores:
        """1 at the start of a dialogue, where people bring their news, and soon 0. Other messages are in between."""
        position = np.arange(len(self.number)) - np.repeat(self._starts, self._sizes)
        fading = np.exp(position.astype(np.float32) / -_OPENING_MESSAGES)
        return np.where(self._bond == 1, fading, np.float32(1 / 3))

    def has_one(self, voices: NDArray[np.uint64], among: Flags) -> Flags:
        """Whether these messages of each one's session all have the same voice."""
        highest = np.maximum.reduceat(voices * among, self._starts)[self.number]
        alike: Flags = np.logical_and.reduceat((voices == highest) | ~among, self._starts)[self.number]
        return alike

    def span(self, place: int) -> tuple[int, int]:
        """The places at which its session starts and ends."""
        start = int(self._starts[self.number[place]])
        return start, start + int(self._sizes[self.number[place]])

    def best(self, values: Scores) -> Scores:
        """The best value in each message's session."""
        best = np.zeros(len(self._starts), np.float32)
        np.maximum.at(best, self.number, values)
        return self.or_own(best[self.number] * self._bond, values)

    def reaching(self, values: Scores, reach: Mapping[int, float]) -> Scores:
        """The most that reaches each message from another. `reach` gives the share that goes so many places on."""
        reached = np.zeros_like(values)
        for step, share in reach.items():
            source, target = (slice(-step), slice(step, None)) if step > 0 else (slice(-step, None), slice(step))
            passed = values[source] * self._link(abs(step))
            passed *= np.float32(share)
            np.maximum(reached[target], passed, out=reached[target])
        return reached

    def or_own(self, from_others: Scores, own: Scores) -> Scores:
        """As far as a message stands alone, it is its own context, so that it isn't outranked for lack of one."""
        return from_others + (1 - self._bond) * own

    def _link(self, distance: int) -> Scores:
        if distance not in self._links:
            self._links[distance] = self._bond[distance:] * (self.number[distance:] == self.number[:-distance])
        return self._links[distance]
