"""`recover`: copy what derived data still holds back into a log that has lost it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from memory_pipeline import progress
from memory_pipeline.errors import Damaged
from memory_pipeline.schema.claims import Claim
from memory_pipeline.schema.enums import Action, Source
from memory_pipeline.schema.evidence import OWNER, Message, Ruling, Span
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.frames import from_frame
from memory_pipeline.schema.times import EPOCH
from memory_pipeline.stages.facts.sentence_parts import aspect
from memory_pipeline.store.home import Home
from memory_pipeline.store.lock import RunLock
from memory_pipeline.store.log import Log, Mark, Outcome
from memory_pipeline.store.tables import Tables


@dataclass(frozen=True, slots=True, kw_only=True)
class Recovery:
    messages: int
    rulings: int  # retractions and confirmations


def recover(home: Home) -> Recovery:
    """All or nothing, so a log that was lost stays so until every message is back."""
    if home.log.lost:
        home.replace_lost_log()
    lock, messages, rulings = RunLock(home), 0, 0
    lock.acquire()
    try:
        with home.log.transaction():
            for path in sorted(home.derived_files(), key=lambda path: -path.stat().st_mtime_ns):
                with suppress(Damaged), Tables(path, read_only=True) as tables:
                    spaces = _spaces_ahead(home.log, tables)
                    for done, space in enumerate(spaces, 1):
                        messages += _recover_messages(home, tables, space)
                        rulings += _recover_rulings(home.log, tables, space)
                        progress.advance("Recovering", done, len(spaces))
    except BaseException:
        home.reopen_log()
        raise
    finally:
        lock.release()
    return Recovery(messages=messages, rulings=rulings)


def _spaces_ahead(log: Log, tables: Tables) -> list[str]:
    """The spaces of which the file may know more than the log."""
    reached, marks = tables.progress().get("evidence", {}), log.partitions()
    try:
        tables.check_derived_from(log)
        spaces = {part.space for part, done in reached.items() if done.position > marks.get(part, Mark(0, 0)).position}
    except Damaged:
        spaces = {part.space for part in reached}
    if spaces:  # Skip every position that the file has seen, so that the next run derives all that is recovered.
        log.reserve(max(1, max(done.position for done in reached.values()) - log.head()))
    return sorted(spaces)


def _recover_messages(home: Home, tables: Tables, space: str) -> int:
    messages = from_frame(Message, tables.read("evidence", Message, [space]).sort("position"))
    logged = home.log.ids_in_use(space, [message.id for message in messages])
    missing = [message for message in messages if message.id not in logged]
    added = home.log.append(missing).count(Outcome.ADDED)
    owners = {each.speaker for each in missing if each.speaker and each.role is Source.USER and each.author == OWNER}
    for name in sorted(owners):
        home.log.name_owner(space, name, home.now())
    return added


def _recover_rulings(log: Log, tables: Tables, space: str) -> int:
    last = max((each.observed_at for each in log.rulings(space) if each.action is not Action.OWNER), default=EPOCH)
    missing = [ruling for ruling in _rulings_shown_by_facts(tables, space) if ruling.observed_at > last]
    for ruling in sorted(missing, key=lambda ruling: ruling.observed_at):
        log.add_ruling(ruling)
    return len(missing)


def _rulings_shown_by_facts(tables: Tables, space: str) -> Iterator[Ruling]:
    facts = from_frame(FactVersion, tables.read("facts", FactVersion, [space]).filter(pl.col("known_to").is_null()))
    claims = tables.read("claims", Claim, [space]).select("id", "evidence_id", "start", "end")
    spans = {id: Span(*span) for id, *span in claims.iter_rows()}
    sharing = defaultdict(list)
    for fact in facts:
        for id in fact.claim_ids:
            sharing[id].append(fact)
    for fact in facts:
        if when := fact.known_from if fact.retracted else fact.verified_at:
            others = {aspect(each.topic, each.object) for id in fact.claim_ids for each in sharing[id] if each != fact}
            yield Ruling(
                space=space,
                action=Action.RETRACT if fact.retracted else Action.CONFIRM,
                observed_at=when,
                spans=tuple(spans[id] for id in dict.fromkeys(fact.claim_ids)),
                note=fact.retraction_reason,
                details={"spared": sorted(others)} | ({} if fact.retracted else {"pin": fact.pinned}),
            )
