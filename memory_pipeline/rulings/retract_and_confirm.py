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
from memory_pipeline.stages.facts.sentence_parts import describe, statements_at, statements_behind
from memory_pipeline.store.home import Home


def retract(home: Home, view: View, id: str, reason: str) -> None:
    if not reason.strip():
        raise BadInput("A retraction needs a reason. It is kept with the tombstone.")
    if not _rule_on_id(home, view, id, Action.RETRACT, reason, ids=[id]):
        log_ruling(home, view, Action.RETRACT, spans_of_unpublished(home, view, id), reason, ids=[id])


def confirm(home: Home, view: View, id: str, pin: bool | None = None) -> None:
    """Verify a fact and settle its dispute. `pin` puts it in the profile or takes it out; None leaves that."""
    version = fact_version(view, id)
    id = version.id  # It may have been shortened, or be an older one.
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
        rule_on(home, view, version, Action.CONFIRM, None, (), **({} if pin is None else {"pin": pin}))


def _is_last_in_dispute(view: View, version: FactVersion) -> bool:
    """Whether only a dispute, open or archived, stands between it and the present. A person can still settle that."""
    return bool(version.disputed_with and view.lookup.current(version).disputed_with)


def assume(home: Home, view: View, fact_ids: Sequence[str], log_message: Callable[[], str]) -> str:
    """Log a message, and that it rests on these facts."""
    if unknown := [id for id in fact_ids if not (view.place_of(id) or view.version(id))]:
        raise _no_fact(view, unknown[0])
    with home.log.transaction():
        evidence_id = log_message()
        for id in fact_ids:
            _rule_on_id(home, view, id, Action.ASSUME, evidence_id=evidence_id)
    return evidence_id


def rate(home: Home, view: View, id: str, right: bool) -> None:
    version = fact_version(view := view.around(id), id)
    rule_on(home, view, version, Action.RATE, fact=version.id, right=right)


def fact_version(view: View, id: str) -> FactVersion:
    if version := view.version(id):
        return version
    raise _no_fact(view, id)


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
    said = [s for s in statements_behind(version, view.statements_in(version.evidence_ids)) if s.claim_id in claim_ids]
    log_ruling(home, view, action, [*dict.fromkeys(s.span for s in said), *also], note, **describe(said), **details)


def _rule_on_id(home: Home, view: View, id: str, action: Action, note: str | None = None, **details: Any) -> bool:
    """Rule on the fact, or on the words that the id stood for if they make none today. False if it is unknown."""
    if said := view.lone_statement(id):
        log_ruling(home, view, action, [said.span], note, **describe([said]), **details)
    elif version := (view := view.around(id)).version(id):
        rule_on(home, view, version, action, note, (), **details)
    elif place := view.place_of(id):
        near = [said for said in view.statements_in([place.claim.evidence_id]) if said.span.overlaps(place.claim)]
        target = describe(statements_at(*place, near), near, place.object)
        log_ruling(home, view, action, [place.claim], note, **target, **details)
    else:
        return False
    return True


def _no_fact(view: View, id: str) -> NotFound:
    return NotFound(f"Space {view.space!r} has no fact {id!r}. `memory-pipeline facts --history` lists the ids.")
