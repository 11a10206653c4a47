"""The forecast ledger, and its scores. No score feeds back into a forecast."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from memory_pipeline import progress
from memory_pipeline.read.view import View
from memory_pipeline.schema.ledger import Backtest, Leak, Ledger, LedgerEntry, Score
from memory_pipeline.schema.reflection import Forecast
from memory_pipeline.stages.reflection.forecasts import Result, find_results, make_forecasts
from memory_pipeline.stages.reflection.plan_tracking import follow_plans
from memory_pipeline.store.ledger import Mark, Record

MOST_REPLAYED = 50
_LEAD_TIME = timedelta(days=7)  # how long before its deadline a plan is forecast again


def ledger(view: View) -> Ledger:
    records, marks = view.ledger_records(), view.ledger_marks()
    quotes, results = {}, {}
    if any(record.loop_id for record in records):
        quotes = {plan.id: plan.opener.quote for plan in follow_plans(view.known())}
        results = {(result.plan.id, result.due_at): result for result in find_results(view.known())}
    entries = []
    for record in records:
        first = view.message(record.evidence_ids[0])
        text = quotes.get(record.loop_id or "") or (first.text if first else "")
        result = results.get((record.loop_id, record.due_at)) if record.loop_id and record.due_at else None
        entries.append(ledger_entry(view.space, record, text, marks.get(record.id, []), result))
    # What was asked for in hindsight is listed, but was never a forecast.
    scored = [entry for entry in entries if entry.settled_at and entry.logged_at <= entry.settled_at]
    seen, unseen = (_score((e.probability, e.came_true) for e in scored if e.seen is was) for was in (True, False))
    return Ledger(entries=tuple(entries), seen=seen, unseen=unseen)


def backtest(view: View) -> Backtest:
    """Forecast past deadlines again from what was known then, and check those and the ledger for look-ahead."""
    results = find_results(view.known())
    replayed = list(_replay(view, results[-MOST_REPLAYED:]))
    made: list[Forecast | Record] = [*(forecast for forecast, _ in replayed), *(records := view.ledger_records())]
    leaks = tuple(
        Leak(forecast_id=forecast.id, evidence_id=id)
        for forecast in made
        for id in forecast.evidence_ids
        if view.at(forecast.predicted_at).across_projects.message(id) is None
    )
    return Backtest(
        passed=not leaks,
        deadlines=len(results),
        replayed=len(replayed),
        ledger_entries=len(records),
        score=_score((forecast.probability, slipped) for forecast, slipped in replayed),
        leaks=leaks,
    )


def _replay(view: View, results: Sequence[Result]) -> Iterator[tuple[Forecast, bool]]:
    for done, result in enumerate(results, 1):
        named_at = next(each.remark.known_from for each in result.plan.mentions if each.due_at == result.due_at)
        cut = result.due_at - _LEAD_TIME
        if not named_at <= cut < result.settled_at:
            cut = named_at
        if cut < result.settled_at:
            for forecast in make_forecasts(view.at(cut).known()):
                if (forecast.loop_id, forecast.due_at) == (result.plan.id, result.due_at):
                    yield forecast, result.slipped
        progress.advance("Replaying forecasts", done, len(results))


def ledger_entry(
    space: str, record: Record, text: str, marks: list[tuple[Mark, datetime]], result: Result | None
) -> LedgerEntry:
    verdicts = [(mark is Mark.CAME_TRUE, marked_at) for mark, marked_at in marks if mark is not Mark.SEEN]
    came_true, settled_at = (
        verdicts[-1] if verdicts else (result.slipped, result.settled_at) if result else (None, None)
    )
    return LedgerEntry(
        space=space,
        text=text,
        seen=any(mark is Mark.SEEN and seen_at <= (settled_at or seen_at) for mark, seen_at in marks),
        came_true=came_true,
        settled_at=settled_at,
        settled_by_person=bool(verdicts),
        **record._asdict(),
    )


def _score(forecasts: Iterable[tuple[float | None, bool | None]]) -> Score:
    errors = [(said - outcome) ** 2 for said, outcome in forecasts if said is not None and outcome is not None]
    return Score(forecasts=len(errors), brier=round(sum(errors) / len(errors), 4) if errors else None)
