"""Logs a person's word about a fact. It names the evidence spans, so it survives a rebuild with other rules."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.importers.filters.credentials import mask_credentials
from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Action, Status
from memory_pipeline.schema.evidence import Decision, Span
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.tables import MONTHLY_TABLES, TABLES
from memory_pipeline.stages.facts import group_of
from memory_pipeline.stages.facts.rulings import aspect
from memory_pipeline.store.lock import RunLock
from memory_pipeline.store.tables import Tables


def retract(view: View, id: str, reason: str) -> None:
    if not reason.strip():
        raise BadInput("A retraction needs a reason. It is kept with the tombstone.")
    if version := view.reading.by_id(id):
        decide_on(view, version, Action.RETRACT, reason, ids=[id])
    else:
        log_decision(view, Action.RETRACT, _spans_of_unpublished(view, id), reason, ids=[id])


def confirm(view: View, id: str, pin: bool | None = None) -> None:
    """Verify a fact and settle its dispute. `pin` puts it in the profile or takes it out; None leaves that."""
    version = fact_version(view, id)
    if pin and view.reading.status(version) is Status.SUPERSEDED and not _is_last_in_dispute(view, version):
        raise BadInput(
            f"{id} no longer holds, so it can't join the profile. Say it anew with `remember`, or `retract` what "
            "replaced it."
        )
    # An earlier rival simply ends where the confirmed fact begins. A later one, or a challenger, never held.
    is_open = view.reading.status(version) is Status.DISPUTED or _is_last_in_dispute(view, version)
    rivals = [
        other
        for other in view.versions(version.topic, version.subject)
        if other.group_id == version.group_id and other.id != id
        if view.reading.status(other) is Status.DISPUTED or (is_open and other.disputed_with and not other.retracted)
    ]
    overruled = [other for other in rivals if other.disputed_with == id and other.disputed_until is None]
    following = version
    while following.disputed_until and (later := view.reading.by_id(following.superseded_by)) and later in rivals:
        if (later.object, later.negated) != (version.object, version.negated) or following is version:
            overruled.append(later)
        following = later
    challenged = view.reading.by_id(version.disputed_with)
    if pin is None and challenged and challenged.challenged_by:
        pin = challenged.pinned  # it takes the pinned fact's place
    with view.home.log.transaction():
        for other in overruled:
            decide_on(view, other, Action.OVERRULE)
        decide_on(view, version, Action.CONFIRM, None, **({} if pin is None else {"pin": pin}))


def _is_last_in_dispute(view: View, version: FactVersion) -> bool:
    """Whether only a dispute, open or archived, stands between it and the present. A person can still settle that."""
    return bool(version.disputed_with and view.reading.current(version).disputed_with)


def assume(view: View, fact_ids: Sequence[str], log_message: Callable[[], str]) -> str:
    """Log a message, and that it rests on these facts."""
    versions = [fact_version(view, id) for id in fact_ids]
    with view.home.log.transaction():
        evidence_id = log_message()
        for version in versions:
            decide_on(view, version, Action.ASSUME, evidence_id=evidence_id)
    return evidence_id


def fact_version(view: View, id: str) -> FactVersion:
    if version := view.reading.by_id(id):
        return version
    raise NotFound(f"Space {view.space!r} has no fact {id!r}. `memory-pipeline facts --history` lists the ids.")


def decide_on(view: View, version: FactVersion, action: Action, note: str | None = None, **details: Any) -> None:
    """The decision spares whatever else the fact's sentences say."""
    joined = zip(version.claim_ids, version.evidence_known_from, strict=True)
    claim_ids = {id for id, since in joined if since <= view.known_at}
    said = [statement for statement in view.statements if statement.claim_id in claim_ids]
    aspects = {aspect(s.topic, s.object): group_of(s, view.vocabulary) == version.group_id for s in said}
    spared = sorted(name for name, is_meant in aspects.items() if not is_meant) if any(aspects.values()) else []
    log_decision(view, action, list(dict.fromkeys(s.span for s in said)), note, spared=spared, **details)


def log_decision(view: View, action: Action, spans: Sequence[Span], note: str | None = None, **details: Any) -> None:
    now, note = view.home.now(), masked_note(view, note)
    view.home.log.decide(
        Decision(space=view.space, action=action, observed_at=now, spans=tuple(spans), note=note, details=details)
    )


def masked_note(view: View, note: str | None) -> str | None:
    """A credential stays out of the log in a note, as it does in a message."""
    return mask_credentials(note)[0] if note and view.config.importing.mask_credentials else note


def _spans_of_unpublished(view: View, id: str) -> list[Span]:
    """A row that failed a gate is in the work database alone."""
    if view.home.work_file.exists():
        lock = RunLock(view.home)
        if not lock.try_acquire():
            raise NotFound(
                f"Space {view.space!r} has no published fact {id!r}. If a gate refused that row, try again when the "
                "run under way has ended."
            )
        try:
            with Tables(view.home.work_file) as work:
                claims = work.read("claims", TABLES["claims"], [view.space])
                for table in ("claims", *(name for name in TABLES if name not in MONTHLY_TABLES)):
                    rows = work.read(table, TABLES[table], [view.space]).filter(pl.col("id") == id)
                    if rows.height and table not in ("claims", "facts"):
                        return _spans_of_reflection(view, work, table, rows)
                    if rows.height:
                        cited = rows["claim_ids"].explode().drop_nulls().to_list() if table == "facts" else [id]
                        found = claims.filter(pl.col("id").is_in(cited)).select("evidence_id", "start", "end")
                        return [Span(*span) for span in found.iter_rows()]
        finally:
            lock.release()
    raise NotFound(f"Space {view.space!r} has no fact {id!r}. `memory-pipeline facts` lists the ids.")


def _spans_of_reflection(view: View, work: Tables, table: str, rows: pl.DataFrame) -> list[Span]:
    """Empty spans: they retract no fact, and let `forget` find the reason."""
    published = view.stored.source
    if published and published.digest(view.space) == work.digests(TABLES).get(view.space):
        raise BadInput(
            f"{rows['id'][0]} is one of the {table}, which follow from their messages, and no gate refuses it. "
            "Retract a fact that it rests on, or end a loop with `memory-pipeline close-loop`."
        )
    return [Span(id, 0, 0) for id in rows["evidence_ids"].explode().drop_nulls()]
