"""The log: messages and people's rulings, append-only. Everything else in a home is derived from it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from memory_pipeline.errors import HomeError
from memory_pipeline.schema.enums import Action, Origin, Source
from memory_pipeline.schema.evidence import OWNER, Message, Ruling, Span
from memory_pipeline.schema.times import from_micros, to_micros
from memory_pipeline.store.database import Database
from memory_pipeline.store.encryption import Seal

WHOLE_SPACE = "*"  # in place of a month
_PAGE = 2000
_SOURCES = {source.value: source for source in Source}
_COLUMNS = (
    "position, space, id, month, observed_at, recorded_at, utc_offset_minutes, dated, role, speaker, project, "
    "conversation, origin, file, place, tags, metadata, text, sealed"
)


class Outcome(StrEnum):
    ADDED = "added"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"  # the id is taken by other text
    FORGOTTEN = "forgotten"  # a tombstone blocks the id


class Partition(NamedTuple):
    space: str
    month: str


class Mark(NamedTuple):
    position: int
    restated_at: int


class Log(Database):
    def head(self) -> int:
        """The position of the newest entry."""
        with self.connection() as connection:
            return int(connection.execute("SELECT position FROM head").fetchone()[0])

    def has_messages(self) -> bool:
        """Tombstones count too."""
        with self.connection() as connection:
            return bool(connection.execute("SELECT 1 FROM messages LIMIT 1").fetchone())

    def reserve(self, count: int = 1) -> int:
        """The first of `count` new positions. Call it inside a transaction."""
        with self.transaction() as connection:
            (last,) = connection.execute(
                "UPDATE head SET position = position + ? RETURNING position", (count,)
            ).fetchone()
        return int(last) - count + 1

    def touch(self, partitions: Iterable[Partition], position: int, *, restate: bool = False) -> None:
        """Mark partitions as changed at `position`. With `restate`, a run redoes their older messages too."""
        with self.transaction() as connection:
            connection.executemany(
                "INSERT INTO partitions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET position = excluded.position, restated_at = max(restated_at, excluded.restated_at)",
                [(*partition, position, position if restate else 0) for partition in partitions],
            )

    def partitions(self, space: str | None = None) -> dict[Partition, Mark]:
        where, arguments = ("", ()) if space is None else ("WHERE space = ?", (space,))
        with self.connection() as connection:
            rows = connection.execute(f"SELECT space, month, position, restated_at FROM partitions {where}", arguments)
            return {Partition(*row[:2]): Mark(*row[2:]) for row in rows}

    def append(self, messages: Sequence[Message], *, dry_run: bool = False) -> list[Outcome]:
        """Log the messages whose ids are new, in one transaction, and say what became of each.

        The log sets `position` and `author`. A private message is sealed before it is written.
        """
        seal = self.seal() if any(message.private for message in messages) else None
        with self.transaction(write=not dry_run) as connection:
            stored = self._texts_by_id(connection, messages)
            outcomes, new = [], []
            for message in messages:
                key = (message.space, message.id)
                if key not in stored:
                    stored[key] = message.text
                    new.append(message)
                    outcomes.append(Outcome.ADDED)
                    continue
                text = stored[key]
                if isinstance(text, bytes):
                    text = (seal or self.seal()).open(*key, text)
                same = Outcome.DUPLICATE if text == message.text else Outcome.CONFLICT
                outcomes.append(Outcome.FORGOTTEN if text is None else same)
            if new and not dry_run:
                first = self.reserve(len(new))
                rows = [_to_row(message, position, seal) for position, message in enumerate(new, first)]
                connection.executemany(
                    f"INSERT INTO messages ({_COLUMNS}) VALUES ({', '.join('?' * len(rows[0]))})", rows
                )
                self.touch({Partition(row[1], row[3]) for row in rows if row[-1] is None}, first + len(new) - 1)
        return outcomes

    def seal(self) -> Seal:
        """The key is made on first use, but never in place of one that this home has used."""
        try:
            return Seal(create=False)
        except HomeError:
            with self.connection() as connection:
                if connection.execute("SELECT 1 FROM messages WHERE sealed IS NOT NULL LIMIT 1").fetchone():
                    raise
            return Seal(create=True)

    def messages(
        self, space: str, *, month: str | None = None, after: int = 0, up_to: int | None = None
    ) -> Iterator[Message]:
        """A space's messages in order of arrival, without the private and the forgotten."""
        owners = self.owners(space)
        months = [month] if month else [partition.month for partition in self.partitions(space)]
        pages = iter(sorted(position for name in months for position in self.positions(space, name, after, up_to)))
        while page := list(islice(pages, _PAGE)):
            where = "position IN (SELECT value FROM json_each(?)) AND text IS NOT NULL ORDER BY position"
            yield from [_to_message(row, owners) for row in self._select(where, json.dumps(page))]

    def positions(self, space: str, month: str, after: int = 0, up_to: int | None = None) -> list[int]:
        with self.connection() as connection:
            rows = connection.execute(
                "SELECT position FROM messages WHERE space = ? AND month = ? AND position > ? AND position <= ? "
                "ORDER BY position",
                (space, month, after, 2**62 if up_to is None else up_to),
            )
            return [position for (position,) in rows]

    def messages_by_id(self, space: str, ids: Collection[str]) -> dict[str, Message]:
        where = "space = ? AND id IN (SELECT value FROM json_each(?)) AND text IS NOT NULL"
        owners = self.owners(space)
        return {row[2]: _to_message(row, owners) for row in self._select(where, space, json.dumps(list(ids)))}

    def ids_in_use(self, space: str, ids: Collection[str]) -> set[str]:
        """Private and forgotten messages count too."""
        where = "space = ? AND id IN (SELECT value FROM json_each(?))"
        return {row[2] for row in self._select(where, space, json.dumps(list(ids)))}

    def has_at(self, position: int, space: str, id: str) -> bool:
        """Whether that message, or its tombstone, is the entry at that position."""
        with self.connection() as connection:
            query = "SELECT 1 FROM messages WHERE position = ? AND space = ? AND id = ?"
            return bool(connection.execute(query, (position, space, id)).fetchone())

    def private_messages(self, space: str, *, decrypt: bool = True) -> list[Message]:
        """Without `decrypt` their text is empty, and no key is needed."""
        rows = self._select("space = ? AND sealed IS NOT NULL ORDER BY position", space)
        seal, owners = Seal(create=False) if rows and decrypt else None, self.owners(space)
        return [
            replace(_to_message(row, owners), text=seal.open(space, row[2], row[-1]) if seal else "") for row in rows
        ]

    def add_ruling(self, ruling: Ruling) -> None:
        with self.transaction() as connection:
            position = self.reserve()
            connection.execute(
                "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    position,
                    ruling.space,
                    ruling.action,
                    to_micros(ruling.observed_at),
                    json.dumps(ruling.spans, ensure_ascii=False),
                    ruling.note,
                    json.dumps(ruling.details, ensure_ascii=False),
                ),
            )
            if ruling.action is Action.OWNER:
                self.touch(self.partitions(ruling.space), position, restate=True)
            self.touch([Partition(ruling.space, WHOLE_SPACE)], position)

    def rulings(self, space: str | None, action: Action | None = None, *, after: int = 0) -> list[Ruling]:
        """Of one space, or of all."""
        where, arguments = ("", ()) if space is None else ("space = ? AND ", (space,))
        with self.connection() as connection:
            rows = connection.execute(
                "SELECT space, position, action, observed_at, spans, note, details FROM decisions "
                f"WHERE {where}position > ? AND action = coalesce(?, action) ORDER BY position",
                (*arguments, after, action),
            ).fetchall()
        return [
            Ruling(
                space=space,
                position=position,
                action=Action(name),
                observed_at=from_micros(observed_at),
                spans=tuple(Span(*span) for span in json.loads(spans)),
                note=note,
                details=json.loads(details),
            )
            for space, position, name, observed_at, spans, note, details in rows
        ]

    def owners(self, space: str) -> frozenset[str]:
        """The names that the space's owner goes by, case-folded."""
        named = self.rulings(space, Action.OWNER)
        return frozenset(name.casefold() for name in named[-1].details.get("names", ())) if named else frozenset()

    def name_owner(self, space: str, name: str, now: datetime) -> None:
        """One person has a name in each app, so a new name joins the earlier ones, but for those that it talked to."""
        with self.transaction() as connection:
            earlier, name = self.owners(space), name.casefold()
            if name in earlier:
                return
            speakers = defaultdict(set)
            for conversation, speaker in connection.execute(
                "SELECT DISTINCT conversation, speaker FROM messages WHERE space = ? AND speaker IS NOT NULL", (space,)
            ):
                speakers[conversation].add(speaker.casefold())
            others = {speaker for present in speakers.values() if name in present for speaker in present}
            names = sorted((earlier - others) | {name})
            self.add_ruling(Ruling(space=space, action=Action.OWNER, observed_at=now, details={"names": names}))

    def _select(self, where: str, *arguments: object) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(f"SELECT {_COLUMNS} FROM messages WHERE {where}", arguments).fetchall()

    @staticmethod
    def _texts_by_id(
        connection: sqlite3.Connection, messages: Sequence[Message]
    ) -> dict[tuple[str, str], str | bytes | None]:
        ids = defaultdict(list)
        for message in messages:
            ids[message.space].append(message.id)
        query = (
            "SELECT id, coalesce(text, sealed) FROM messages WHERE space = ? AND id IN (SELECT value FROM json_each(?))"
        )
        return {
            (space, id): text
            for space in ids
            for id, text in connection.execute(query, (space, json.dumps(ids[space])))
        }


def month_of(message: Message) -> str:
    """The message's partition: its month in UTC."""
    moment = message.observed_at.astimezone(UTC)
    return f"{moment.year:04}-{moment.month:02}"


def _to_row(m: Message, position: int, seal: Seal | None) -> tuple[Any, ...]:
    times = (month_of(m), to_micros(m.observed_at), to_micros(m.recorded_at), m.utc_offset_minutes, m.dated)
    words = (None, seal.seal(m.space, m.id, m.text)) if seal and m.private else (m.text, None)
    whence = (m.role.value, m.speaker, m.project, m.conversation, m.origin, m.file, m.place)
    labels = (json.dumps(each, ensure_ascii=False) if each else None for each in (m.tags, m.metadata))
    return (position, m.space, m.id, *times, *whence, *labels, *words)


def _to_message(row: Any, owners: frozenset[str]) -> Message:
    position, space, id, _, observed, recorded, offset, dated, role, speaker, project, conversation, *rest = row
    origin, file, place, tags, metadata, text, sealed = rest
    if role == Source.USER or origin == Origin.SCRIPTED:
        author = speaker if speaker and speaker.casefold() not in owners else OWNER
    else:
        author = speaker if speaker and speaker.casefold() not in {OWNER, *owners} else role
    return Message(
        space=space,
        id=id,
        text=text,
        observed_at=from_micros(observed),
        recorded_at=from_micros(recorded),
        role=_SOURCES[role],
        speaker=speaker,
        author=author,
        project=project,
        conversation=conversation,
        utc_offset_minutes=offset,
        dated=bool(dated),
        origin=origin,
        file=file,
        place=place,
        position=position,
        private=sealed is not None,
        tags=tuple(json.loads(tags)) if tags else (),
        metadata=json.loads(metadata) if metadata else {},
    )
