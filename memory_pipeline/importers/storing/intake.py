"""Takes a reader's entries to the log in short transactions, and counts what becomes of each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

from memory_pipeline.importers.entries import (
    OWN_OUTPUT,
    Note,
    Owner,
    Parsed,
    Rejected,
    Restored,
    Reverted,
    Said,
    Skipped,
)
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.report import IngestReport, Problem
from memory_pipeline.importers.storing.copied_turns import without_original
from memory_pipeline.importers.storing.edits import follow_note, follow_wordings
from memory_pipeline.importers.storing.messages import Made, MessageMaker, Repeats, plain_name
from memory_pipeline.importers.storing.withdrawals import Reason, Withdrawals
from memory_pipeline.schema.enums import Origin, Source
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.storable import storable
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import Outcome

CONFLICT = "its id is already in this space with other text. Give it a new id; a message is never overwritten"
EXCLUDED = "left out by `importing.exclude`"
_FORGOTTEN = "forgotten earlier"
_BATCH_MESSAGES = 2_000
_BATCH_CHARACTERS = 2_000_000
_PROBLEMS_KEPT = 1_000
_SAMPLES = 5
_NAMES_SHOWN = 12


class _Pending(NamedTuple):
    made: Made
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
        self._copies: list[Made] = []
        self._paragraphs: list[Message] | None = None  # the user's, while a note is read
        self._withdrawals = Withdrawals(home.log, options)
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
                elif isinstance(entry, Reverted):
                    self._queue(entry.said, maker, file, reverted=True)
                elif isinstance(entry, Restored):
                    self._pending.append(_Pending(Made(entry.message, 0, None), False, (file, entry.place)))
                    self._flush_if_full(entry.message)
                elif isinstance(entry, Skipped):
                    self.skip(entry.reason)
                elif isinstance(entry, Rejected):
                    self.reject(file, entry.place, entry.reason)
                elif isinstance(entry, Note):
                    self.note(entry.text)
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

    def take_note(self, entries: Iterable[Parsed], file: str, is_whole: Callable[[], bool]) -> None:
        """A note is all that its writer stands behind, so what it has lost is withdrawn, if all of it was read."""
        options, rejected = self._options, self._counts["rejected"] + self._skipped[EXCLUDED]
        held: list[Message] = []
        self._paragraphs = held
        try:
            self.take(entries, file)
        finally:
            self._paragraphs = None
        if is_whole() and rejected == self._counts["rejected"] + self._skipped[EXCLUDED] and not options.private:
            space = storable(options.space or "")
            follow_note(self._home.log, self._withdrawals, space, storable(file), held, dry_run=self._dry_run)

    def note(self, text: str) -> None:
        self._notes[storable(text)] = None

    def skip(self, reason: str) -> None:
        self._skipped[reason] += 1

    def reject(self, file: str | None, place: str | None, reason: str) -> None:
        self._counts["rejected"] += 1
        if len(self._problems) < _PROBLEMS_KEPT:
            self._problems.append(Problem(file and storable(file), place and storable(place), storable(reason)))

    def finish(self, owner: str | None = None) -> IngestReport:
        """Log who the owner is, now that the log shows whom they talked to, and sum up."""
        self._take_copies()
        self._counts["withdrawn"], self._counts["reinstated"] = self._withdrawals.settle(dry_run=self._dry_run)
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
            withdrawn=self._counts["withdrawn"],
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

    def _queue(self, said: Said, maker: MessageMaker, file: str | None, *, reverted: bool = False) -> None:
        exclusions = self._options.exclusions
        if exclusions.has_path(said.folder) or exclusions.has_name(said.project, said.conversation, said.title):
            self.skip(EXCLUDED)
            return
        try:
            made = maker.make(said)
        except ValueError as error:
            self.reject(file, said.place, str(error))
            return
        if made is None:
            self.skip(OWN_OUTPUT.reason if said.text.strip() else "empty message")
            return
        if said.unlabelled_because:
            self._notes[f"Some messages were kept without a label: {said.unlabelled_because}."] = None
        if reverted:
            for message in filter(None, (made.message, made.former)):
                if message is made.message or self._home.log.ids_in_use(message.space, [message.id]):
                    self._withdrawals.withdraw(message, Reason.REVERTED)
        elif said.abandoned:
            self.skip("abandoned branch")
            self._abandoned += {m.id: m for m in (made.former, made.message) if m}.values()
        elif said.copied:
            self._copies.append(made)
        else:
            self._pending.append(_Pending(made, said.key is not None))
        self._flush_if_full(made.message)

    def _flush_if_full(self, latest: Message) -> None:
        self._characters += len(latest.text)
        if len(self._pending) + len(self._abandoned) >= _BATCH_MESSAGES or self._characters >= _BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        pending, abandoned = self._pending, self._abandoned
        self._pending, self._abandoned, self._characters = [], [], 0
        log = self._home.log
        for message, outcome in zip(abandoned, self._look_up(abandoned), strict=True):
            if outcome is Outcome.DUPLICATE:
                self._counts["rewound"] += 1
                self._withdrawals.withdraw(message, Reason.REWOUND)
        if not pending:
            return
        pending = self._as_logged(pending)
        outcomes = log.append([entry.made.message for entry in pending], dry_run=self._dry_run)
        self.taken += len(pending)
        added = {
            entry.made.message.id
            for entry, outcome in zip(pending, outcomes, strict=True)
            if self._count(entry, outcome)
        }
        if keyed := [entry.made.message for entry in pending if entry.keyed]:
            self._counts["edited"] += follow_wordings(log, self._withdrawals, keyed, added)

    def _look_up(self, messages: list[Message]) -> list[Outcome]:
        return self._home.log.append(messages, dry_run=True) if messages else []

    def _as_logged(self, pending: list[_Pending]) -> list[_Pending]:
        """Where release 1 logged a message, that one stands for it. If it was misread, its facts end instead."""
        outcomes = iter(self._look_up([entry.made.former for entry in pending if entry.made.former]))
        found = []
        for entry in pending:
            former = entry.made.former
            outcome = former and next(outcomes)
            if former and (outcome is Outcome.FORGOTTEN or (outcome is Outcome.DUPLICATE and self._stands(entry.made))):
                entry = entry._replace(made=Made(former, 0, None))
            found.append(entry)
        return found

    def _stands(self, made: Made) -> bool:
        message, former = made.message, made.former or made.message
        logged = self._home.log.messages_by_id(former.space, [former.id]).get(former.id)
        if logged is None:  # it is private, and backs nothing
            return True
        is_alike = (logged.role, logged.speaker, logged.origin) == (message.role, message.speaker, message.origin)
        if is_alike and not made.reworded and former.dated == message.dated:
            return True
        if not logged.dated and PurePath(logged.file or "").name != PurePath(message.file or "").name:
            return False  # the same words, with no time to tell, in another file
        if is_alike and not made.reworded:
            return True
        if message.origin == Origin.SCRIPTED and self._withdrawals.counts(message):
            self._withdrawals.reinstate(logged.space, logged.id)
            return True
        self._withdrawals.withdraw(logged, Reason.MISREAD)
        return former.id == message.id

    def _take_copies(self) -> None:
        """Last of all, since the original may be in any file of the import."""
        copies, self._copies = self._copies, []
        formers = [copy.former or copy.message for copy in copies]
        wanted = []
        for copy, former, outcome in zip(copies, formers, self._look_up(formers), strict=True):
            if outcome is Outcome.DUPLICATE and former.id != copy.message.id:
                self._withdrawals.withdraw(former, Reason.COPY)
            if outcome is not Outcome.FORGOTTEN and copy.message.role is Source.USER and copy.message.dated:
                wanted.append(copy)
        alone = [] if self._options.private else list(without_original(self._home.log, wanted))
        self._skipped += Counter({"copy of an earlier turn": len(copies) - len(alone)})
        for copy in alone:
            self._pending.append(_Pending(copy._replace(former=None), False))
            self._flush_if_full(copy.message)
        self._flush()

    def _count(self, entry: _Pending, outcome: Outcome) -> bool:
        """Whether it was added."""
        message, counts = entry.made.message, self._counts
        if self._dry_run and outcome is Outcome.ADDED and self._would_add.count(hash((message.space, message.id))):
            outcome = Outcome.DUPLICATE
        self._speakers[message.space][message.speaker if message.role is Source.USER else None] += 1
        if self._paragraphs is not None and message.role is Source.USER:
            self._paragraphs.append(message)
        if outcome is Outcome.ADDED:
            self._added[message.space, message.role] += 1
            counts["masked"] += entry.made.masked
            counts["undated"] += not message.dated
            counts["future"] += message.observed_at > self._options.now
            counts["scripted"] += message.origin == Origin.SCRIPTED and not self._withdrawals.counts(message)
            if self._dry_run and len(self._samples) < _SAMPLES and not message.private:
                self._samples.append(message)
        elif outcome is Outcome.DUPLICATE:
            counts["duplicates"] += 1
        elif outcome is Outcome.FORGOTTEN:
            self.skip(_FORGOTTEN)
        else:
            self.reject(*(entry.read_at or (message.file, message.place)), CONFLICT)
        return outcome is Outcome.ADDED

    def _notes_on_counts(self) -> list[str]:
        counts = self._counts
        notes = {
            "Credentials masked: {:,}.": counts["masked"],
            "Edited since an earlier import: {:,}. The earlier wording stays too.": counts["edited"],
            "Abandoned since an earlier import: {:,}. They stay; `forget` erases a message.": counts["rewound"],
            "Messages whose words were edited away, rewound, copied or misread: {:,}. The facts of those words end "
            "now.": counts["withdrawn"],
            "Messages whose words are back: {:,}. Their facts stand again.": counts["reinstated"],
            'Prompts that a program sent: {:,}. They back no fact. If they are yours, add "scripted" to '
            "`importing.trusted_origins`.": counts["scripted"],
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
