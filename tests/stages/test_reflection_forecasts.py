"""Forecasts, the ledger that keeps them, and the backtest."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest
from homes import consolidated_home

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.rulings.forecasts import MOST_CITED

NOW = datetime(2026, 9, 2, 12, tzinfo=UTC)
OPEN = (date(2026, 9, 1), "I need to finish the atlas by September 10.")
THINGS = ["parser", "importer", "brochure", "gazebo", "ledger", "quilt", "sonnet", "mural", "kayak", "trellis", "robot"]


def plan(number, *, late, notice=10):
    """Announced some days before its deadline, and done a day early or three days late."""
    due, thing = date(2026, 1, 20) + timedelta(days=15 * number), THINGS[number]
    return [
        (due - timedelta(days=notice), f"I need to finish the {thing} by {due:%B} {due.day}."),
        (due + timedelta(days=3 if late else -1), f"I finished the {thing} today."),
    ]


STORIES = {
    "default": [*(line for n in range(4) for line in plan(n, late=n > 0)), OPEN],
    "many": [*(line for n in range(11) for line in plan(n, late=n % 2 == 0)), OPEN],
    "alone": [(date(2026, 1, 5), "I need to finish the parser by January 20."), OPEN],
    "short-notice": [*plan(0, late=True), *plan(1, late=True, notice=3), OPEN],
    "put-off": [
        *plan(0, late=False),
        (date(2026, 3, 1), "I need to finish the mural by March 12."),
        (date(2026, 3, 8), "The mural is postponed to April 2."),
        OPEN,
    ],
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rows = (
        {"space": space, "id": str(number), "time": f"{day}T12:00Z", "text": text}
        for space, story in STORIES.items()
        for number, (day, text) in enumerate(story, 1)
    )
    return consolidated_home(tmp_path_factory.mktemp("forecasts"), rows)


@pytest.fixture
def home_path(built, tmp_path, clock):
    clock.now = NOW
    return shutil.copytree(built, tmp_path / "home")


def test_a_few_comparable_plans_are_named_and_give_no_probability(memory):
    (forecast,) = memory.forecasts()
    quotes = dict(zip(forecast.comparable_loop_ids, forecast.comparable_quotes, strict=True))

    assert "3 of 4 comparable plans slipped" in forecast.wording
    assert forecast.probability is None
    assert [quotes[id].split()[5] for id in forecast.slipped_loop_ids] == THINGS[1:4]
    assert set(forecast.evidence_ids) == {message.id for message in memory.evidence()}


def test_ten_comparable_plans_give_a_probability(memory):
    (forecast,) = memory.forecasts(space="many")

    assert (forecast.slipped, forecast.comparable, forecast.probability) == (6, 11, round(7 / 13, 3))


def test_a_plan_that_faded_has_no_outcome_to_compare(memory):
    assert "no comparable plan" in memory.forecasts(space="alone")[0].wording


def test_plans_are_compared_at_the_same_distance_from_their_deadlines(memory):
    assert memory.forecasts(space="short-notice")[0].comparable == 1
    assert memory.forecasts(space="short-notice", known_at="2026-09-09")[0].comparable == 2


def test_a_plan_that_was_put_off_has_slipped(memory):
    (forecast,) = memory.forecasts(space="put-off")

    assert (forecast.slipped, forecast.comparable) == (1, 2)


def test_a_forecast_of_the_past_knows_only_the_past(memory):
    (forecast,) = memory.forecasts(known_at="2026-02-10")

    assert (forecast.slipped, forecast.comparable, set(forecast.evidence_ids)) == (1, 2, set("12345"))


def test_a_shown_forecast_enters_the_ledger_once_and_remembers_being_seen(memory):
    memory.forecasts(seen=False)
    memory.forecasts(seen=False)
    assert [entry.seen for entry in memory.ledger().entries] == [False]

    (forecast,) = memory.forecasts()
    (entry,) = memory.ledger().entries
    assert (entry.seen, entry.predicted_at, entry.evidence_ids) == (True, NOW, forecast.evidence_ids)
    assert memory.ledger(known_at="2026-09-01").entries == memory.ledger(space="many").entries == ()


@pytest.mark.slow
def test_later_evidence_settles_a_forecast_and_the_score_changes_no_other(memory, consolidate, clock):
    (forecast,) = memory.forecasts(space="many")
    clock.now = datetime(2026, 9, 14, tzinfo=UTC)
    memory.remember("I finished the atlas today.", space="many")
    consolidate(memory)

    ledger = memory.ledger(space="many")
    assert [(entry.came_true, entry.settled_by_person) for entry in ledger.entries] == [(True, False)]
    assert (ledger.seen.forecasts, ledger.unseen.forecasts) == (1, 0)
    assert ledger.seen.brier == pytest.approx((1 - forecast.probability) ** 2, abs=1e-4)
    assert memory.forecasts(space="many", known_at=NOW) == [forecast]


def test_own_forecasts_are_scored_apart_if_seen_and_never_become_facts(memory, consolidate, clock):
    warning = memory.log_forecast("I will move to Rome.", 0.9, evidence_ids=["9"], due="2026-12-01")
    silent = memory.log_forecast("The atlas will be late.", 0.8, seen=False)
    clock.now += timedelta(days=1)
    memory.settle_forecast(warning.id, True)
    memory.settle_forecast(warning.id, False)  # the later word counts
    memory.settle_forecast(silent.id, True)
    consolidate(memory)

    ledger = memory.ledger()
    assert (ledger.seen.brier, ledger.unseen.brier) == (0.81, 0.04)
    assert [entry.came_true for entry in memory.ledger(known_at=NOW).entries] == [None, None]
    assert not any("Rome" in row.quote for row in (*memory.facts(history=True), *memory.loops()))


@pytest.mark.slow
def test_a_forgotten_message_takes_its_ledger_entries_along(memory):
    memory.forecasts()
    own = memory.log_forecast("The atlas will be late.")

    memory.forget(own.evidence_ids[0])
    memory.forget("1")

    assert memory.ledger().entries == ()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"probability": 70}, BadInput, "0.7"),
        ({"probability": float("nan")}, BadInput, "from 0 to 1"),
        ({"due": "whenever"}, BadInput, "due"),
        ({"evidence_ids": list(map(str, range(MOST_CITED + 1)))}, BadInput, "at most"),
        ({"evidence_ids": ["nowhere"]}, NotFound, "nowhere"),
    ],
)
def test_a_bad_forecast_leaves_nothing_behind(memory, arguments, error, words):
    with pytest.raises(error, match=words):
        memory.log_forecast("It will rain.", **arguments)

    assert memory.ledger().entries == ()
    assert all(message.role == "user" for message in memory.evidence())


def test_the_backtest_replays_each_deadline_and_scores_those_with_a_probability(memory):
    result = memory.backtest(space="many")

    assert (result.passed, result.deadlines, result.replayed, result.score.forecasts) == (True, 11, 11, 1)
    assert memory.ledger(space="many").entries == ()


def test_the_backtest_fails_on_a_forecast_that_cites_a_later_message(memory, cli, home_path):
    (forecast,) = memory.forecasts(known_at="2026-02-10")
    with closing(sqlite3.connect(home_path / "log.sqlite")) as log, log:
        log.execute("""UPDATE ledger SET evidence_ids = '["5", "9"]'""")

    assert [(leak.forecast_id, leak.evidence_id) for leak in memory.backtest().leaks] == [(forecast.id, "9")]
    failed = cli("backtest", "--known-at", "2026-09-03")
    assert (failed.exit_code, "The backtest failed." in failed.stdout) == (1, True)


def test_the_command_line_shows_logs_and_settles(cli):
    shown = " ".join(cli("forecasts", "--known-at", "2026-09-02").stdout.split())
    assert "3 of 4 comparable plans slipped" in shown
    assert all(thing in shown for thing in THINGS[:4])

    id = cli("log-forecast", "It will rain.", "--probability", "0.25", "--unseen").stdout.strip()
    assert "did not come true" in cli("settle-forecast", id, "no").stdout
    assert json.loads(cli("ledger", "--json").stdout)["unseen"] == {"forecasts": 1, "brier": 0.0625}
    assert "Brier score 0.062 (n = 1)" in cli("ledger").stdout
    assert cli("settle-forecast", "nothing", "yes").exit_code == 1
    assert cli("backtest").exit_code == 0
