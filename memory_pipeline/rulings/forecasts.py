"""Writing to the forecast ledger: a forecast that was shown, one's own, and how one turned out."""

from collections.abc import Callable, Sequence
from datetime import datetime

from memory_pipeline import progress
from memory_pipeline.errors import BadInput, HomeError, NotFound
from memory_pipeline.read.forecast_ledger import ledger, ledger_entry
from memory_pipeline.read.view import View
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.ledger import LedgerEntry
from memory_pipeline.schema.reflection import Forecast
from memory_pipeline.store import ledger as stored
from memory_pipeline.store.home import Home
from memory_pipeline.store.ledger import Mark, Record

MOST_CITED = 1000


def record_shown(home: Home, space: str, forecasts: Sequence[Forecast], *, seen: bool) -> None:
    """An entry is known from now on, whatever time it was made for, so no read of the past changes."""
    now = home.now()
    records = [
        Record(f.id, now, f.predicted_at, f.due_at, f.loop_id, f.probability, f.comparable, f.slipped, f.evidence_ids)
        for f in forecasts
    ]
    try:
        stored.append(home.log, space, records, seen=seen)
    except HomeError as error:
        progress.notice(f"These forecasts are not in the ledger. {error}")


def log_forecast(
    home: Home,
    view: View,
    remember: Callable[[], str],
    probability: float | None = None,
    *,
    due: datetime | None = None,
    evidence_ids: Sequence[str] = (),
    seen: bool = True,
) -> LedgerEntry:
    """`remember` logs the forecast's words as a message, so that `forget` covers them."""
    if probability is not None and not 0 <= probability <= 1:
        raise BadInput(f"probability: {probability!r} is not a number from 0 to 1. Write 70% as 0.7.")
    if len(evidence_ids) > MOST_CITED:
        raise BadInput(f"evidence_ids: give a list of at most {MOST_CITED} message ids.")
    for id in evidence_ids:
        if view.across_projects.message(id) is None:
            raise NotFound(f"Space {view.space!r} has no message {id!r} that is known now, so no forecast can cite it.")
    log = home.log
    with log.transaction():
        message_id = remember()
        message, now = log.messages_by_id(view.space, [message_id])[message_id], home.now()
        cited = tuple(dict.fromkeys([message_id, *evidence_ids]))
        id = derive_id("fc", view.space, message_id)
        record = Record(id, now, max(now, message.observed_at), due, None, probability, None, None, cited)
        stored.append(log, view.space, [record], seen=seen)
    return ledger_entry(view.space, record, message.text, [(Mark.SEEN, now)] if seen else [], None)


def settle_forecast(home: Home, view: View, forecast_id: str, came_true: bool) -> LedgerEntry:
    """A person's word outranks what the messages say, and a later word an earlier one."""
    if not any(record.id == forecast_id for record in view.ledger_records()):
        raise NotFound(f"Space {view.space!r} has no forecast {forecast_id!r}. `memory-pipeline ledger` lists them.")
    stored.mark(home.log, view.space, forecast_id, Mark.CAME_TRUE if came_true else Mark.DID_NOT, view.known_at)
    return next(entry for entry in ledger(view).entries if entry.id == forecast_id)
