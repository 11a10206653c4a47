"""Follows the snapshot pointer and the log's head, and keeps the spaces that were read lately."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from memory_pipeline import progress
from memory_pipeline.errors import BadInput, Damaged
from memory_pipeline.read.facts.fresh_corrections import early_rows, is_own_wording
from memory_pipeline.read.overlay import Latest
from memory_pipeline.read.scope import Scope
from memory_pipeline.read.stored_space import OpenSnapshot, Stored
from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.labels import Filter
from memory_pipeline.schema.times import EPOCH
from memory_pipeline.stages.vocabulary import Vocabulary, load_vocabulary
from memory_pipeline.store.home import Home, file_stamp
from memory_pipeline.store.log import WHOLE_SPACE
from memory_pipeline.store.snapshots import Snapshots

Answer = TypeVar("Answer")
_SPACE_BYTES = 50_000  # what even an empty space costs
_SPACES_WARMED = 4
_RESTATING = (Action.OWNER, Action.FORGET)  # These change what was read before them.
_CLOCK_SLACK = timedelta(days=1)  # A clock that is further behind is taken at its word.


class Reader:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._snapshots = Snapshots(home.derived)
        self._open: OpenSnapshot | None = None
        self._stamp: object = None
        self._spaces: OrderedDict[tuple[str, Filter | None], Latest] = OrderedDict()
        self._is_held = False
        self._lock = threading.RLock()

    def view(
        self,
        space: str,
        project: str | None = None,
        known_at: datetime | None = None,
        valid_at: datetime | None = None,
        *,
        filter: Filter | None = None,
    ) -> View:
        latest = self._latest(space) if filter is None else self._filtered(space, filter)
        known_at = known_at or self._present(latest)
        scope = Scope(space=space, project=project, known_at=known_at, valid_at=valid_at or known_at, filter=filter)
        return View(self.home, latest, scope, self._vocabulary())

    def retrying(self, read: Callable[[], Answer]) -> Answer:
        """Readers hold no lease, so a run may delete a snapshot under them. Then the pointer names a newer one."""
        stamp = self._stamp if self._is_held else file_stamp(self._snapshots.pointer)
        try:
            return read()
        except Damaged:
            if file_stamp(self._snapshots.pointer) == stamp:
                raise
            self._is_held = False
            return read()

    @contextmanager
    def during_run(self, warm: Callable[[View], object]) -> Iterator[None]:
        """Reads stay on their snapshot, with the log's tail, until the run's new one is as warm.

        A space that the run has not changed keeps all that was computed from it. `warm` makes a search.
        """
        with self._lock:
            self._is_held = self._open is not None and file_stamp(self._snapshots.pointer) == self._stamp
        try:
            yield
            if self._open and file_stamp(self._snapshots.pointer) != self._stamp:
                self._move_on(self._open, warm)
        finally:
            self._is_held = False

    def _move_on(self, old: OpenSnapshot, warm: Callable[[View], object]) -> None:
        successor = Reader(self.home)
        successor.retrying(successor._follow_pointer)
        if (new := successor._open) is None:
            return
        unchanged = {space for space, version in new.versions.items() if old.versions.get(space) == version}
        with self._lock:
            searched = [key for key, latest in self._spaces.items() if "search" in latest.stored.cache]
        changed = [(space, filter) for space, filter in searched if space not in unchanged]
        for space, filter in changed[-_SPACES_WARMED:]:
            warm(successor.view(space, filter=filter))
        with self._lock:
            if self._open is old and successor._open is new:
                kept = OrderedDict((key, latest) for key, latest in self._spaces.items() if key[0] in unchanged)
                for latest in kept.values():
                    latest.stored.move_to(new)
                self._open, self._stamp, self._spaces = new, successor._stamp, kept | successor._spaces

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open.close()
            self.release()

    def release(self) -> None:
        """Drop all that is kept. Reads under way finish on what they have."""
        with self._lock:
            self._open = self._stamp = None
            self._is_held = False
            self._spaces.clear()

    def _present(self, latest: Latest) -> datetime:
        """A clock that is set back a little must not undo what was just said or ruled."""
        now, last = self.home.now(), max(latest.stamped_at, latest.stored.stamped_at)
        return last if timedelta(0) < last - now <= _CLOCK_SLACK else now

    def _vocabulary(self) -> Vocabulary:
        try:
            return load_vocabulary(self.home.topics_file)
        except BadInput as error:
            progress.notice(f"{error} Until that is mended, every topic counts as sensitive.")
            return Vocabulary(replace(topic, sensitive=True) for topic in load_vocabulary().values())

    def _latest(self, space: str) -> Latest:
        self.home.log.check_present()
        with self._lock:
            self.retrying(self._follow_pointer)
            latest = self._spaces.get((space, None))
            if latest is None or latest.head != self.home.log.head():
                latest = self._spaces[space, None] = self._catch_up(space, latest)
                self._evict(keep=(space, None))
            self._spaces.move_to_end((space, None))
            return latest

    def _filtered(self, space: str, filter: Filter) -> Latest:
        """The space as if it held only these messages."""
        whole, before = self._latest(space), self._spaces.get((space, filter))
        stored = before.stored if before and before.stored.whole is whole.stored else whole.stored.within(filter)
        latest = replace(whole, stored=stored, tail=[message for message in whole.tail if filter.takes(message)])
        with self._lock:
            if stored.source is self._open:
                self._spaces[space, filter] = latest
                self._spaces.move_to_end((space, filter))
                self._evict(keep=(space, None))
        return latest

    def _follow_pointer(self) -> None:
        stamp = file_stamp(self._snapshots.pointer)
        if stamp != self._stamp and not self._is_held:
            snapshot = self._snapshots.current()
            # The old file closes when its last reader lets go.
            self._open = OpenSnapshot(self._snapshots, snapshot, self.home.log) if snapshot else None
            self._stamp = stamp
            self._spaces.clear()

    def _catch_up(self, space: str, before: Latest | None) -> Latest:
        log = self.home.log
        with log.transaction(write=False):
            head = log.head()
            reached = {partition.month: mark.position for partition, mark in log.partitions(space).items()}
            added = self._added_rulings(space, before, reached.get(WHOLE_SPACE))
            if before and not any(ruling.action in _RESTATING for ruling in added):
                stored, tail, held, stamped_at = before.stored, before.tail, before.reached, before.stamped_at
                rulings, names = before.rulings + added if added else before.rulings, before.name_rulings
            else:
                added = rulings = log.rulings(space)
                purged_to = self._open.snapshot.purged_to if self._open else 0
                forgets = [r for r in rulings if r.action is Action.FORGET and r.position > purged_to]
                forgotten = frozenset(span.evidence_id for ruling in forgets for span in ruling.spans)
                same_rows = before and before.stored.forgotten == forgotten and not before.stored.early
                stored = before.stored if before and same_rows else Stored(self._open, space, forgotten)
                tail, held, stamped_at, names = [], stored.positions, EPOCH, []
            newer = [
                message
                for month, position in reached.items()
                if month != WHOLE_SPACE and position > held.get(month, 0)
                for message in log.messages(space, month=month, after=held.get(month, 0))
            ]
        if own := list(filter(is_own_wording, newer)):
            stored = stored.with_early(early_rows(own, self._vocabulary()))
            newer = [message for message in newer if not is_own_wording(message)]
        if newer:
            tail = sorted([*tail, *newer], key=lambda m: (m.observed_at, m.conversation or "", m.position))
        stamps = [message.observed_at for message in newer if message.observed_at == message.recorded_at]
        stamps += [ruling.observed_at for ruling in added if ruling.action not in _RESTATING]
        last = max([stamped_at, *stamps])
        names = names + [ruling for ruling in added if ruling.action is Action.NAME]
        return Latest(
            stored=stored, tail=tail, rulings=rulings, name_rulings=names, reached=reached, head=head, stamped_at=last
        )

    def _added_rulings(self, space: str, before: Latest | None, reached: int | None) -> list[Ruling]:
        if before is None or before.reached.get(WHOLE_SPACE) == reached:
            return []
        return self.home.log.rulings(space, after=before.reached.get(WHOLE_SPACE, 0))

    def _evict(self, keep: object) -> None:
        sizes = {name: latest.nbytes + _SPACE_BYTES for name, latest in self._spaces.items() if name != keep}
        excess = sum(sizes.values()) - self.home.config.cache_megabytes * 2**20
        for name, size in sizes.items():
            if excess <= 0:
                return
            del self._spaces[name]
            excess -= size
