"""Rulings on facts. Each names the evidence spans, so it survives a rebuild with other rules."""

from collections.abc import Callable, Sequence
from typing import Any

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.read.view import View
from memory_pipeline.rulings.record import log_ruling
from memory_pipeline.rulings.refused_rows import spans_of_unpublished
from memory_pipeline.schema.enums import Action, Status
from memory_pipeline.schema.evidence import Span
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.stages.facts import group_of
from memory_pipeline.stages.facts.rulings import aspect
from memory_pipeline.store.home import Home


def retract(home: Home, view: View, id: str, reason: str) -> None:
    if not reason.strip():
        raise BadInput("A retraction needs a reason. It is kept with the tombstone.")
    if version := view.lookup.by_id(id):
        rule_on(home, view, version, Action.RETRACT, reason, ids=[version.id])
    else:
        log_ruling(home, view, Action.RETRACT, spans_of_unpublished(home, view, id), reason, ids=[id])


def confirm(home: Home, view: View, id: str, pin: bool | None = None) -> None:
    """Verify a fact and settle its dispute. `pin` puts it in the profile or takes it out; None leaves that."""
    version = fact_version(view, id)
    id = version.id  # It may have been shortened.
    if pin and view.lookup.status(version) is Status.SUPERSEDED and not _is_last_in_dispute(view, version):
        raise BadInput(
            f"{id} no longer holds, so it can't join the profile. Say it anew with `remember`, or `retract` what "
            "replaced it."
        )
    # An earlier rival simply ends where the confirmed fact begins. A later one, or a challenger, never held.
    is_open = view.lookup.status(version) is Status.DISPUTED or _is_last_in_dispute(view, version)
    rivals = [
        other
        for other in view.versions(version.topic, version.subject)
        if other.group_id == version.group_id and other.id != id
        if view.lookup.status(other) is Status.DISPUTED or (is_open and other.disputed_with and not other.retracted)
    ]
    overruled = [other for other in rivals if other.disputed_with == id and other.disputed_until is None]
    following = version
    while following.disputed_until and (later := view.lookup.by_id(following.superseded_by)) and later in rivals:
        if (later.object, later.negated) != (version.object, version.negated) or following is version:
            overruled.append(later)
        following = later
    challenged = view.lookup.by_id(version.disputed_with)
    if pin is None and challenged and challenged.challenged_by:
        pin = challenged.pinned  # it takes the pinned fact's place
    with home.log.transaction():
        for other in overruled:
            rule_on(home, view, other, Action.OVERRULE)
        rule_on(home, view, version, Action.CONFIRM, None, **({} if pin is None else {"pin": pin}))


def _is_last_in_dispute(view: View, version: FactVersion) -> bool:
    """Whether only a dispute, open or archived, stands between it and the present. A person can still settle that."""
    return bool(version.disputed_with and view.lookup.current(version).disputed_with)


def assume(home: Home, view: View, fact_ids: Sequence[str], log_message: Callable[[], str]) -> str:
    """Log a message, and that it rests on these facts."""
    versions = [fact_version(view, id) for id in fact_ids]
    with home.log.transaction():
        evidence_id = log_message()
        for version in versions:
            rule_on(home, view, version, Action.ASSUME, evidence_id=evidence_id)
    return evidence_id


def rate(home: Home, view: View, id: str, right: bool) -> None:
    version = fact_version(view, id)
    rule_on(home, view, version, Action.RATE, fact=version.id, right=right)


def fact_version(view: View, id: str) -> FactVersion:
    if version := view.lookup.by_id(id):
        return version
    raise NotFound(f"Space {view.space!r} has no fact {id!r}. `memory-pipeline facts --history` lists the ids.")


def rule_on(
    home: Home,
    view: View,
    version: FactVersion,
    action: Action,
    note: str | None = None,
    also: Sequence[Span] = (),
    **details: Any,
) -> None:
    """The ruling spares whatever else the fact's sentences say. `also` is a link's later end."""
    joined = zip(version.claim_ids, version.evidence_known_from, strict=True)
    claim_ids = {id for id, since in joined if since <= view.known_at}
    said = [statement for statement in view.statements if statement.claim_id in claim_ids]
    aspects = {aspect(s.topic, s.object): group_of(s, view.vocabulary) == version.group_id for s in said}
    spared = sorted(name for name, is_meant in aspects.items() if not is_meant) if any(aspects.values()) else []
    log_ruling(home, view, action, [*dict.fromkeys(s.span for s in said), *also], note, spared=spared, **details)
