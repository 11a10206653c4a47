"""`forget`: choose messages, erase them from the log, and purge what was derived from them."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from memory_pipeline import progress
from memory_pipeline.build.forget.echoes import Echo, find_echoes
from memory_pipeline.build.forget.purge import try_purge
from memory_pipeline.errors import BadArgument, HomeError, NotFound
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.labels import Filter
from memory_pipeline.store import erasure
from memory_pipeline.store.home import Home

_SAMPLES = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """A message is chosen if it meets every criterion that is given."""

    ids: Collection[str] = ()
    labels: Filter | None = None
    file: str | None = None
    before: datetime | None = None
    matching: str | None = None
    everything: bool = False

    def __post_init__(self) -> None:
        if self.matching is not None and not self.matching.strip():
            raise BadArgument("matching: it is blank, so nothing was forgotten. Give some text, or leave it out.")
        if not (self.ids or self.labels or self.file or self.before or self.matching or self.everything):
            raise BadArgument(
                "Say what to forget: ids, a conversation, a speaker, tags, metadata, a file, a time before, "
                "matching text, or everything."
            )

    def takes(self, message: Message) -> bool:
        return (
            (not self.ids or message.id in self.ids)
            and (self.labels is None or self.labels.takes(message))
            and (self.file is None or _came_from(message.file, self.file))
            and (self.before is None or message.observed_at < self.before)
            and (self.matching is None or self.matching.casefold() in message.text.casefold())
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Forgotten:
    evidence_ids: list[str]
    files: list[str]  # the user's own files that still hold the words: `forget` never changes those
    samples: list[str]  # in a dry run, the start of a few of the messages
    purged: bool  # False in a dry run, and when the purge must wait for a run under way or for a fault to be mended
    echoes: list[Echo]  # other messages that repeat their words, and stay


def forget(home: Home, space: str, selection: Selection, *, echoes: bool = False, dry_run: bool = False) -> Forgotten:
    chosen = [message for message in _candidates(home, space, selection) if selection.takes(message)]
    chosen += _adopted_from(home, space, {message.id for message in chosen})
    echoing = find_echoes(home.log, space, chosen)
    if echoes:
        chosen, echoing = chosen + echoing, []
    ids, left = [message.id for message in chosen], [*map(Echo.of, echoing)]
    files = sorted({message.file for message in chosen if message.file})
    if unknown := sorted(set(selection.ids) - home.log.ids_in_use(space, selection.ids)):
        raise NotFound(
            f"Space {space!r} has no message {unknown[0]!r}, so nothing was forgotten. "
            "`forget` takes evidence ids: `memory-pipeline why FACT_ID` lists those of a fact."
        )
    if dry_run:
        samples = ["(private)" if message.private else message.text[:200] for message in chosen[:_SAMPLES]]
        return Forgotten(evidence_ids=ids, files=files, samples=samples, purged=False, echoes=left)
    if ids:
        erasure.erase(home.log, space, ids, home.now())
    return Forgotten(evidence_ids=ids, files=files, samples=[], purged=try_purge(home), echoes=left)


def _candidates(home: Home, space: str, selection: Selection) -> Iterator[Message]:
    log = home.log
    yield from log.messages_by_id(space, selection.ids).values() if selection.ids else log.messages(space)
    if selection.matching is not None:
        with suppress(HomeError):
            yield from log.private_messages(space)
            return
        progress.notice("Private messages were not searched, because their key is missing.")
    else:
        yield from log.private_messages(space, decrypt=False)


def _adopted_from(home: Home, space: str, ids: set[str]) -> list[Message]:
    """The copies that `confirm` made of these messages' words."""
    copies = {
        ruling.details["adopted_as"]
        for ruling in home.log.rulings(space, Action.DISMISS)
        if "adopted_as" in ruling.details and ruling.spans[0].evidence_id in ids
    }
    return list(home.log.messages_by_id(space, copies - ids).values())


def _came_from(recorded: str | None, named: str) -> bool:
    """`named` is the file, a folder or zip that held it, or its bare name."""
    if recorded is None:
        return False
    given = Path(named).expanduser()
    return named in (recorded, Path(recorded).name) or any(
        Path(recorded).is_relative_to(path) for path in (given.absolute(), given.resolve())
    )
