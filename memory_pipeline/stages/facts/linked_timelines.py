"""The timelines of linked groups, and what a link between two of their statements does to them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from memory_pipeline.stages.facts.timeline import Belief, Testimony, Timeline, is_protected


class Authority(IntEnum):
    """Who says that one statement replaces another. Each outranks the one before."""

    DOUBT = 0  # a judge who isn't sure
    JUDGE = 1
    AGENT = 2
    PERSON = 3


class Replacement(NamedTuple):
    earlier: Testimony
    later: Testimony
    authority: Authority
    known_from: datetime
    holds: bool = True  # a person may also say that both stand


class Timelines:
    def __init__(self) -> None:
        self._by_group: dict[str, Timeline] = defaultdict(Timeline)
        self._replacements: dict[Testimony, dict[tuple[Testimony, Testimony], Replacement]] = defaultdict(dict)

    @property
    def beliefs(self) -> list[Belief]:
        return [belief for timeline in self._by_group.values() for belief in timeline.beliefs]

    def follows_on(self, entry: Testimony) -> bool:
        """Whether it can be added without going back over its group."""
        last = self._by_group[entry.group].last_rank
        return not (entry.competes and last) or entry.rank > last

    def learn(self, replacement: Replacement) -> None:
        pair = replacement.earlier, replacement.later
        known = self._replacements[replacement.later].get(pair)
        if not known or replacement.authority >= known.authority:
            self._replacements[replacement.earlier][pair] = self._replacements[replacement.later][pair] = replacement
            if replacement.authority >= Authority.AGENT:
                displaces = replacement.later.displaces
                (displaces.add if replacement.holds else displaces.discard)(replacement.earlier)

    def add(self, entry: Testimony) -> list[Belief]:
        """Returns the beliefs that may have changed."""
        changed = self._by_group[entry.group].add(entry)
        for replacement in sorted(self._replacements.get(entry, {}).values(), key=lambda each: -each.authority):
            changed += self._apply(replacement)
        return changed

    def start_over(self, entries: Iterable[Testimony]) -> None:
        self._by_group.clear()
        ordered = sorted(entries, key=lambda entry: entry.rank)
        for entry in ordered:
            entry.belief = None
        for entry in ordered:
            self.add(entry)

    def _apply(self, replacement: Replacement) -> list[Belief]:
        earlier, later, authority, known_from, holds = replacement
        old, new = earlier.belief, later.belief
        if not (holds and old and new) or earlier.dismissal or later.dismissal or old is new:
            return []
        is_open = not old.successor or (authority >= Authority.AGENT and old.disputed_until)
        if not is_open or new.successor is old or self._is_denied(old, new):
            return []
        if authority <= Authority.JUDGE and earlier.group == later.group and earlier.competes and later.competes:
            return []  # the timeline has weighed these two already
        if authority is Authority.DOUBT or is_protected(old, later):
            if (not old.confirmed_at or old.confirmed_at <= known_from) and old.challenger is not new:
                old.doubter = new
            return [old]
        began = later.statement.period_start
        since = began if began and began <= later.statement.observed_at else later.statement.observed_at
        old.valid_to = max(since, *(entry.at for entry in old.entries))
        old.successor, old.doubter = new, None
        self._by_group[earlier.group].close(old)
        settled = [each for each in (old.rival, old.challenger) if each and each.rival is old]
        for belief in (old, *settled):
            belief.rival = belief.disputed_until = belief.challenger = None
        return [old, *settled]

    def _is_denied(self, old: Belief, new: Belief) -> bool:
        """Whether a person said that these two both stand, of whichever of their statements."""
        said = self._replacements.get(old.first, {}).values()
        return any(not each.holds and each.earlier.belief is old and each.later.belief is new for each in said)
