"""Follows the snapshot pointer and the log's head, and keeps the spaces that were read lately."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from memory_pipeline.errors import Damaged
from memory_pipeline.read.scope import Scope
from memory_pipeline.read.stored import OpenSnapshot, Stored
from memory_pipeline.read.view import Latest, View
from memory_pipeline.schema.enums import Action
from memory_pipeline.store.home import Home, file_stamp
from memory_pipeline.store.log import WHOLE_SPACE
from memory_pipeline.store.snapshots import Snapshots

Answer = TypeVar("Answer")
_SPACE_BYTES = 50_000  # what even an empty space costs


class Reader:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._snapshots = Snapshots(home.derived)
        self._open: OpenSnapshot | None = None
        self._stamp: object = None
        self._spaces: OrderedDict[str, Latest] = OrderedDict()
        self._lock = threading.RLock()

    def view(
        self, space: str, project: str | None = None, known_at: datetime | None = None, valid_at: datetime | None = None
    ) -> View:
        latest = self._latest(space)
        known_at = known_at or self.home.now()
        return View(
            self.home, latest, Scope(space=space, project=project, known_at=known_at, valid_at=valid_at or known_at)
        )

    def retrying(self, read: Callable[[], Answer]) -> Answer:
        """Readers hold no lease, so a run may delete a snapshot under them. Then the pointer names a newer one."""
        stamp = file_stamp(self._snapshots.pointer)
        try:
            return read()
        except Damaged:
            if file_stamp(self._snapshots.pointer) == stamp:
                raise
            return read()

    def close(self) -> None:
        with self._lock:
            if self._open:
                self._open.close()
            self.release()

    def release(self) -> None:
        """Drop all that is kept. Reads under way finish on what they have."""
        with self._lock:
            self._open = self._stamp = None
            self._spaces.clear()

    def _latest(self, space: str) -> Latest:
        with self._lock:
            self.retrying(self._follow_pointer)
            latest = self._spaces.get(space)
            if latest is None or latest.head != self.home.log.head():
                latest = self._spaces[space] = self._catch_up(space, latest)
                self._evict(keep=space)
            self._spaces.move_to_end(space)
            return latest

    def _follow_pointer(self) -> None:
        stamp = file_stamp(self._snapshots.pointer)
        if stamp != self._stamp:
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
            if before and before.reached.get(WHOLE_SPACE) == reached.get(WHOLE_SPACE):
                stored, rulings, tail, held = before.stored, before.rulings, before.tail, before.reached
            else:
                rulings = log.rulings(space)
                purged_to = self._open.snapshot.purged_to if self._open else 0
                forgets = [r for r in rulings if r.action is Action.FORGET and r.position > purged_to]
                forgotten = frozenset(span.evidence_id for ruling in forgets for span in ruling.spans)
                same_rows = before and before.stored.forgotten == forgotten
                stored = before.stored if before and same_rows else Stored(self._open, space, forgotten)
                tail, held = [], stored.positions
            newer = [
                message
                for month, position in reached.items()
                if month != WHOLE_SPACE and position > held.get(month, 0)
                for message in log.messages(space, month=month, after=held.get(month, 0))
            ]
        if newer:
            tail = sorted([*tail, *newer], key=lambda m: (m.observed_at, m.conversation or "", m.position))
        return Latest(stored=stored, tail=tail, rulings=rulings, reached=reached, head=head)

    def _evict(self, keep: str) -> None:
        sizes = {name: latest.nbytes + _SPACE_BYTES for name, latest in self._spaces.items() if name != keep}
        excess = sum(sizes.values()) - self.home.config.cache_megabytes * 2**20
        for name, size in sizes.items():
            if excess <= 0:
                return
            del self._spaces[name]
            excess -= size
