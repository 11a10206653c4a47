"""Finds the frame that fits a clause best."""

from typing import NamedTuple

from memory_pipeline.stages.topics.grammar import Frame, FrameNode, Tags
from memory_pipeline.stages.topics.slots import SLOTS, Fill
from memory_pipeline.stages.topics.tagged_clauses import Clause, Sentence

_LONGEST_SLOT = 14
_MOST_SKIPS = 4
_FIGURES = frozenset({"number", "value"})

Fills = tuple[tuple[str, Fill], ...]


class Match(NamedTuple):
    fit: tuple[int, int, int]  # the words that markers and the frame account for, how early it starts, its rank
    frame: Frame
    fills: Fills
    tags: Tags
    end: int


class _Path(NamedTuple):
    """How a walk through the trie of frames has gone so far."""

    start: int
    covered: int
    tags: Tags
    fills: Fills
    skips: int


def best_match(sentence: Sentence, clause: Clause, frames: FrameNode) -> Match | None:
    """A frame may start at any leading marker, since "have" and "quit" are markers and verbs alike."""
    search = _Search(sentence, clause)
    for at, tags in clause.openings:
        if at < clause.end and sentence.lemmas[at] in frames.words:
            search.follow_word(frames, at, _Path(at, at - clause.start, tags, (), 0))
    if at < clause.end:
        search.fill_slots(frames, at, _Path(at, at - clause.start, tags, (), 0))
    return search.best


class _Search:
    def __init__(self, sentence: Sentence, clause: Clause) -> None:
        self.sentence, self.clause = sentence, clause
        self.best: Match | None = None
        self._tags = clause.lead.union(
            sentence.tags, [word.form for word in sentence.words[clause.body : clause.body + 1]]
        )
        self._present = {*sentence.lemmas[clause.start : clause.end], *sentence.languages}

    def follow_word(self, step: FrameNode, at: int, path: _Path) -> None:
        word = self.sentence.words[at]
        following = step.words[word.lemma]
        if not following.signs.isdisjoint(self._present):
            tags = path.tags | {word.form} if word.form else path.tags
            self._walk(following, at + 1, _Path(path.start, path.covered + 1, tags, path.fills, path.skips))

    def fill_slots(self, step: FrameNode, at: int, path: _Path) -> None:
        sentence = self.sentence
        if at < self.clause.body and sentence.words[at].form:
            return  # the verb of "I am thinking of" is no noun
        present, last = self._present, self._boundary(at)
        for name, following in step.slots.items():
            if following.signs.isdisjoint(present):
                continue
            for end in self._ends(name, following, at, last):
                if self._may_go_on(following, end) and (fill := SLOTS[name][0](sentence, at, end)):
                    tags = path.tags | {sentence.words[at].form} if name == "activity" else path.tags  # it is a verb
                    fills = (*path.fills, (name, fill))
                    self._walk(following, end, _Path(path.start, path.covered, tags, fills, path.skips))

    def _may_go_on(self, step: FrameNode, at: int) -> bool:
        """A quick look ahead, which spares most slots their reading."""
        sentence = self.sentence
        if at < self.clause.end and (step.slots or sentence.lemmas[at] in step.words):
            return True
        if step.frames and (at >= self.clause.end or at in sentence.stops):
            return any(not frame.needs or frame.needs & self._tags for frame in step.frames)
        return bool(step.words and at < self.clause.end and self._marker(at))

    def _ends(self, slot: str, following: FrameNode, at: int, last: int) -> list[int]:
        """Where the slot may end: with its phrase, or inside it if the frame goes on from there."""
        if slot == "birthday":  # the one slot that a marker fills
            return [self.sentence.marks[at]] if at in self.sentence.marks else []
        if last == at and slot in _FIGURES:  # "about 20" starts with a preposition
            last = self._boundary(at + 1)
        if last == at or last > at + _LONGEST_SLOT:
            return []
        if not (following.words or following.slots):
            return [last]
        lemmas, inner = self.sentence.lemmas, self.sentence.grammar.inner
        ends = [
            end
            for end in range(at + 1, last)
            if following.slots or lemmas[end] in following.words or lemmas[end] in inner
        ]
        return [*ends, last]

    def _boundary(self, start: int) -> int:
        """Where the noun phrase that starts here must end: at a marker, a preposition or the clause's end."""
        stops, end = self.sentence.stops, min(self.clause.end, start + _LONGEST_SLOT + 1)
        while start < end and start not in stops:
            start += 1
        return start

    def _marker(self, at: int) -> tuple[int, Tags] | None:
        if at in self.sentence.marks:
            return self.sentence.marks[at], frozenset()
        return self.sentence.grammar.inner.at(self.sentence.lemmas, at, self.clause.end)

    def _walk(self, step: FrameNode, at: int, path: _Path, may_end: bool = True) -> None:
        if may_end and step.frames and (at >= self.clause.end or at in self.sentence.stops):
            self._consider(step, at, path)
        if at >= self.clause.end or not (step.words or step.slots):
            return
        if self.sentence.lemmas[at] in step.words:
            self.follow_word(step, at, path)
        if step.slots:
            self.fill_slots(step, at, path)
        if path.skips < _MOST_SKIPS and (marker := self._marker(at)):
            skipped = _Path(path.start, path.covered, path.tags | marker[1], path.fills, path.skips + 1)
            self._walk(step, marker[0], skipped, may_end=False)

    def _consider(self, step: FrameNode, end: int, path: _Path) -> None:
        sentence = self.sentence
        if sentence.grammar.finite.at(sentence.lemmas, end, self.clause.end):
            return
        tags = path.tags.union(self.clause.tags, sentence.tags)
        topics = {fill.topic for name, fill in path.fills if name in ("known", "activity") and not fill.added}
        for frame in step.frames:
            fit = (path.covered, -path.start, -frame.rank)
            if (frame.needs and not frame.needs & tags) or (frame.only and not topics <= frame.only):
                continue
            if frame.unless.isdisjoint(tags) and (not self.best or fit > self.best.fit):
                self.best = Match(fit, frame, path.fills, tags | frame.tags, end)
