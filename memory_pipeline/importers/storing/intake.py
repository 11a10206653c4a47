"""Takes a reader's entries to the log in short transactions, and counts what becomes of each."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memory_pipeline.importers.entries import OWN_OUTPUT, Note, Owner, Parsed, Rejected, Restored, Said, Skipped
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.report import IngestReport, Problem
from memory_pipeline.importers.storing.messages import KEY_LENGTH, MessageMaker, Repeats, plain_name, storable
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import Outcome

CONFLICT = "its id is already in this space with other text. Give it a new id; a message is never overwritten"
_FORGOTTEN = "forgotten earlier"
_BATCH_MESSAGES = 2_000
_BATCH_CHARACTERS = 2_000_000
_PROBLEMS_KEPT = 1_000
_SAMPLES = 5
_NAMES_SHOWN = 12


class _Pending(NamedTuple):
    message: Message
    masked: int
    keyed: bool
    read_at: tuple[str | None, str] | None = None  # a restored message's own file and place name its first source


class Intake:
    def __init__(self, home: Home, options: Options, *, dry_run: bool = False) -> None:
        self.formats: Counter[str] = Counter()
        self.taken = 0  # the messages that have been offered to the log
        self._home, self._options, self._dry_run = home, options, dry_run
        self._counts: Counter[str] = Counter()
        self._added: Counter[tuple[str, str]] = Counter()  # by space and role
        self._skipped: Counter[str] = Counter()
        self._speakers: defaultdict[str, Counter[str | None]] = defaultdict(Counter)  # by space
        self._owners: list[str] = []  # those that the files name
        self._notes: dict[str, None] = {}
        self._problems: list[Problem] = []
        self._samples: list[Message] = []
        self._pending: list[_Pending] = []
        self._abandoned: list[Message] = []
        self._characters = 0
        self._would_add = Repeats()  # in a dry run, the log can't tell what an earlier batch had

    def take(self, entries: Iterable[Parsed], file: str | None = None) -> None:
        maker = MessageMaker(self._home.log, self._options, file)
        speakers: set[str] = set()
        owners: dict[str, None] = {}
        try:
            for entry in entries:
                if isinstance(entry, Said):
                    speakers.add(entry.speaker if isinstance(entry.speaker, str) else "")
                    self._queue(entry, maker, file)
                elif isinstance(entry, Restored):
                    self._pending.append(_Pending(entry.message, 0, False, (file, entry.place)))
                    self._flush_if_full(entry.message)
                elif isinstance(entry, Skipped):
                    self.skip(entry.reason)
                elif isinstance(entry, Rejected):
                    self.reject(file, entry.place, entry.reason)
                elif isinstance(entry, Note):
                    self._notes[entry.text] = None
                elif isinstance(entry, Owner):
                    owners[plain_name(entry.name)] = None
                elif not self._dry_run:
                    self._flush()
                    entry.apply(self._home)
        finally:
            self._flush()
        # A person's word on who they are in a chat outranks the file's.
        if owners and self._home.log.owners(self._options.space or "").isdisjoint(map(str.casefold, speakers)):
            self._owners += owners

    def skip(self, reason: str) -> None:
        self._skipped[reason] += 1

    def reject(self, file: str | None, place: str | None, reason: str) -> None:
        self._counts["rejected"] += 1
        if len(self._problems) < _PROBLEMS_KEPT:
            self._problems.append(Problem(file and storable(file), place and storable(place), storable(reason)))

    def finish(self, owner: str | None = None) -> IngestReport:
        """Log who the owner is, now that the log shows whom they talked to, and sum up."""
        owners = [plain_name(owner)] if owner else list(dict.fromkeys(self._owners))
        for space in () if self._dry_run else filter(None, [*self._speakers] or [self._options.space or ""]):
            for name in owners if owner or space == self._options.space else ():
                self._home.log.name_owner(space, name, self._options.now)
        roles: Counter[str] = Counter()
        spaces: Counter[str] = Counter()
        for (space, role), count in self._added.items():
            roles[str(role)] += count
            spaces[space] += count
        counted = ("duplicates", "rejected", "masked", "edited", "rewound", "undated", "future")
        duplicates, rejected, masked, edited, rewound, undated, future = (self._counts[name] for name in counted)
        return IngestReport(
            added=self._added.total(),
            duplicates=duplicates,
            skipped=self._skipped.total(),
            rejected=rejected,
            masked=masked,
            edited=edited,
            rewound=rewound,
            undated=undated,
            future=future,
            dry_run=self._dry_run,
            formats=dict(self.formats),
            roles=dict(roles),
            spaces=dict(spaces),
            skipped_because=dict(self._skipped.most_common()),
            problems=self._problems,
            notes=[*self._notes, *self._notes_on_counts(), *self._note_on_speakers(owners)],
            samples=self._samples,
        )

    def _queue(self, said: Said, maker: MessageMaker, file: str | None) -> None:
        try:
            message, masked = maker.make(said)
        except ValueError as error:
            self.reject(file, said.place, str(error))
            return
        if message is None:
            self.skip(OWN_OUTPUT.reason if said.text.strip() else "empty message")
            return
        if said.unlabelled_because:
            self._notes[f"Some messages were kept without a label: {said.unlabelled_because}."] = None
        if said.abandoned:
            self.skip("abandoned branch")
            self._abandoned.append(message)
        else:
            self._pending.append(_Pending(message, masked, said.key is not None))
        self._flush_if_full(message)

    def _flush_if_full(self, latest: Message) -> None:
        self._characters += len(latest.text)
        if len(self._pending) + len(self._abandoned) >= _BATCH_MESSAGES or self._characters >= _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        pending, abandoned = self._pending, self._abandoned
        self._pending, self._abandoned, self._characters = [], [], 0
        log, now = self._home.log, self._options.now
        if abandoned:
            self._counts["rewound"] += log.append(abandoned, dry_run=True).count(Outcome.DUPLICATE)
        if not pending:
            return
        edits = self._edits([entry.message for entry in pending if entry.keyed])
        outcomes = log.append([entry.message for entry in pending], dry_run=self._dry_run)
        counts = self._counts
        self.taken += len(pending)
        for (message, masked, _, read_at), outcome in zip(pending, outcomes, strict=True):
            if self._dry_run and outcome is Outcome.ADDED and self._would_add.count(hash((message.space, message.id))):
                outcome = Outcome.DUPLICATE
            self._speakers[message.space][message.speaker if message.role is Source.USER else None] += 1
            if outcome is Outcome.ADDED:
                self._added[message.space, message.role] += 1
                counts["masked"] += masked
                counts["edited"] += message.id in edits
                counts["undated"] += not message.dated
                counts["future"] += message.observed_at > now
                if self._dry_run and len(self._samples) < _SAMPLES and not message.private:
                    self._samples.append(message)
            elif outcome is Outcome.DUPLICATE:
                counts["duplicates"] += 1
            elif outcome is Outcome.FORGOTTEN:
                self.skip(_FORGOTTEN)
            else:
                self.reject(*(read_at or (message.file, message.place)), CONFLICT)

    def _edits(self, messages: list[Message]) -> set[str]:
        """The ids of those whose key the log already has."""
        query = "SELECT 1 FROM messages WHERE space = ?1 AND id > ?2 AND id < ?2 || 'g' LIMIT 1"
        with self._home.log.transaction(write=False) as connection:
            return {m.id for m in messages if connection.execute(query, (m.space, m.id[:KEY_LENGTH])).fetchone()}

    def _notes_on_counts(self) -> list[str]:
        counts = self._counts
        notes = {
            "Credentials masked: {:,}.": counts["masked"],
            "Edited since an earlier import: {:,}. The earlier wording stays too.": counts["edited"],
            "Abandoned since an earlier import: {:,}. They stay; `forget` erases a message.": counts["rewound"],
            "Without a time: {:,}. They count as said now, and their relative dates stay open.": counts["undated"],
            "Dated in the future: {:,}. They are kept, and unseen until then.": counts["future"],
            "Forgotten earlier: {:,}. They are not imported again.": self._skipped[_FORGOTTEN],
        }
        return [note.format(count) for note, count in notes.items() if count]

    def _note_on_speakers(self, owners: list[str]) -> list[str]:
        named = {name.casefold() for name in owners}
        unowned: Counter[str] = Counter()
        for space, speakers in self._speakers.items():
            names = {name: count for name, count in speakers.items() if name}
            if (named or self._home.log.owners(space)).isdisjoint(name.casefold() for name in names):
                unowned.update(names)
        if not unowned:
            return []
        listed = ", ".join(name for name, _ in unowned.most_common(_NAMES_SHOWN))
        more = f" and {len(unowned) - _NAMES_SHOWN:,} more" if len(unowned) > _NAMES_SHOWN else ""
        return [
            f"No speaker is known to be the owner, so everyone keeps their name: {listed}{more}. "
            "If you are one of them, import again with --owner NAME."
        ]
