"""Patterns, associations and loops, and how late information reaches them. Each story has a space of its own."""

import json
import shutil
from datetime import UTC, date, datetime, timedelta

import pytest
from homes import consolidated_home

from memory_pipeline.errors import BadInput, NotFound

FRIDAY = date(2026, 1, 2)
FAILED, WENT_WELL = "The deploy failed today.", "The deploy went well today."


def week(number, weekday=4):
    return FRIDAY + timedelta(weeks=number, days=weekday - 4)


STORIES = {
    "fridays": [
        *((week(n), FAILED) for n in range(3)),
        (week(3), WENT_WELL),
        (week(1, 1), FAILED),
        *((week(n, n % 4), WENT_WELL) for n in range(2, 10)),
    ],
    "projects": [
        *((week(n, n % 5), FAILED, {"project": "shop"}) for n in range(5)),
        *((week(n, n % 5), WENT_WELL, {"project": "blog"}) for n in range(5, 12)),
    ],
    "evenings": [
        *((week(n, n % 5), "I deployed tonight. It broke checkout.") for n in range(5)),
        *((week(n, n % 5), "The deploy went well this morning.") for n in range(5, 12)),
    ],
    "gym": [
        *((week(n, n % 7), "I went to the gym today.") for n in range(10)),
        (week(10, 0), "I skipped the gym today."),
    ],
    "trips": [
        ("2026-03-01", "I took a trip to Peru last year."),
        ("2026-04-10", "I took a trip to Ghent yesterday."),
        ("2026-06-10", "I took a trip to Graz last month."),
    ],
    "speakers": [(week(n), FAILED, {"speaker": name}) for n, name in enumerate(["Ana", "Ana", "Ben"])],
    "guesses": [(week(n), FAILED, {"role": "assistant"}) for n in range(3)],
    "design": [
        ("2026-03-02", "The coupon cache design is a mess."),
        ("2026-03-09", "The search index crashed today."),
        ("2026-03-16", "The search index timed out today."),
        ("2026-05-05", "I went hiking with Ana yesterday."),
        ("2026-07-06", "We found a bug in the coupon cache today."),
    ],
    "design-zh": [("2026-03-02", "优惠券缓存的设计太乱了。"), ("2026-07-06", "今天优惠券缓存出了故障。")],
    "retold": [
        ("2026-03-02", "I went to a pottery class today."),
        ("2026-07-06", "I went to a pottery class on March 2."),
    ],
    "loops": [
        ("2026-03-01", "I need to file my taxes by March 15."),
        ("2026-03-02", "I plan to renovate the kitchen."),
        ("2026-03-03", "I'm waiting for my biopsy results."),
        ("2026-03-08", "The kitchen renovation is on hold."),
        ("2026-03-20", "I started renovating the kitchen."),
    ],
    "corrected": [
        ("2026-03-01", "I plan to move to Berlin."),
        ("2026-03-01", "Sorry, I meant Munich."),
        ("2026-03-02", "I need to file my taxes by March 15."),
        ("2026-03-02", "Oops, I meant April 15."),
        ("2026-03-03", "我得在3月20日前交论文。"),
        ("2026-03-03", "说错了，是3月25日。"),
        ("2026-03-10", "I moved to Munich yesterday."),
    ],
    "misdated": [
        ("2026-03-02", FAILED),
        ("2026-03-10", FAILED),
        ("2026-03-11", FAILED),
        ("2026-03-11", "Sorry, I meant yesterday."),
    ],
}


def messages(space, story):
    for number, (day, text, *fields) in enumerate(story, 1):
        yield {"space": space, "id": str(number), "time": f"{day}T12:{number:02}Z", "text": text, **dict(*fields)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rows = (row for space, story in STORIES.items() for row in messages(space, story))
    return consolidated_home(tmp_path_factory.mktemp("reflection"), rows)


@pytest.fixture
def home_path(built, tmp_path):
    return shutil.copytree(built, tmp_path / "home")


def test_a_weekday_comes_with_its_denominator_and_counter_examples(memory):
    first = memory.patterns(space="fridays")[0]

    assert first.wording.startswith("noticed 3 times: “deploy” on a Friday went wrong (3 of 4; other days 1 of 9)")
    assert (first.evidence_ids, first.counter_evidence_ids) == (("1", "2", "3"), ("4",))
    assert (first.established, first.depth) == (False, 1)


@pytest.mark.parametrize(
    ("space", "found"), [("projects", ("project", "shop")), ("evenings", ("time_of_day", "evening"))]
)
def test_a_project_or_a_time_of_day_can_stand_out(memory, space, found):
    assert [(p.circumstance, p.value) for p in memory.patterns(space=space) if p.circumstance] == [found]


def test_a_project_counts_only_its_own_episodes(memory):
    assert [(p.episodes, p.went_wrong) for p in memory.patterns(space="projects", project="blog")] == [(7, False)]
    assert [(p.episodes, p.went_wrong) for p in memory.patterns(space="projects", project="shop")] == [(5, True)]


def test_it_takes_ten_episodes_to_be_called_a_pattern(memory):
    (nine,) = memory.patterns(space="gym", known_at=str(week(8, 6)))
    (ten,) = memory.patterns(space="gym")

    assert nine.wording.startswith("noticed 9 times") and "pattern" not in nine.wording
    assert ten.wording.startswith("a pattern over 10 episodes")
    assert (ten.established, ten.out_of, ten.counter_evidence_ids) == (True, 11, ("11",))


def test_a_date_is_given_no_more_exactly_than_it_was_told(memory):
    assert ", 2025 to 2026-05." in memory.patterns(space="trips")[0].wording


@pytest.mark.parametrize("space", ["speakers", "guesses"])
def test_episodes_are_one_persons_own_words(memory, space):
    assert memory.patterns(space=space) == []


def test_why_leads_from_a_pattern_to_its_messages(memory):
    first = memory.patterns(space="fridays")[0]

    assert {link.message.id for link in memory.why(first.id, space="fridays").chain} >= {"1", "2", "3"}


def test_a_complaint_and_a_later_bug_may_be_related(memory):
    (pair,) = memory.associations(space="design")

    assert (pair.evidence_ids, pair.shared_words, pair.days_apart) == (("1", "5"), ("coupon cache",), 126)
    assert pair.wording.startswith(f"may be related: “{STORIES['design'][0][1]}” (2026-03-02) and “We found")
    assert memory.associations(space="design", known_at="2026-07-05") == []
    assert memory.associations(space="design-zh")[0].wording.startswith("可能有关")


def test_one_episode_told_twice_is_no_association(memory):
    assert memory.associations(space="retold") == []


@pytest.mark.slow
def test_associations_are_never_a_flood(memory, consolidate):
    parts = [f"{first}{second}ix" for first in "bcdfg" for second in "aeiou"]
    story = [("2026-01-05", f"The {part} design is a mess.") for part in parts]
    memory.ingest(messages("flood", [*story, *(("2026-06-05", f"The {part} crashed today.") for part in parts)]))
    consolidate(memory)

    assert len(memory.associations(space="flood")) == 10


@pytest.mark.parametrize(
    ("known_at", "states"),
    [
        ("2026-03-04", ["waiting", "waiting", "waiting"]),
        ("2026-03-16", ["due", "blocked", "waiting"]),
        ("2026-03-21", ["due", "waiting", "waiting"]),
        ("2026-05-01", ["faded", "waiting", "waiting"]),
        ("2026-12-01", ["faded", "faded", "faded"]),
    ],
)
def test_a_loop_stands_where_it_stood_at_the_time_of_the_read(memory, known_at, states):
    memory.loops(space="loops", known_at="2026-04-30")  # what this leaves in a cache must not matter

    assert [loop.state for loop in memory.loops(space="loops", known_at=known_at)] == states


def test_a_loop_on_health_is_marked_sensitive(memory):
    _, kitchen, biopsy = memory.loops(space="loops")

    assert (kitchen.sensitive, biopsy.sensitive) == (False, True)


@pytest.mark.slow
def test_a_person_closes_a_loop_at_once_and_for_good(memory, consolidate, clock):
    clock.now = datetime(2026, 3, 25, tzinfo=UTC)
    taxes = memory.loops(space="loops")[0]

    closed = memory.close_loop(taxes.id, "abandoned", "My accountant does it.", space="loops")

    assert (closed.state, closed.note, closed.closed_at) == ("abandoned", "My accountant does it.", clock.now)
    assert memory.loops(space="loops")[0] == closed
    assert memory.loops(space="loops", known_at="2026-03-24")[0].state == "due"
    consolidate(memory)
    assert memory.loops(space="loops")[0] == closed


def test_closing_needs_a_loop_of_that_space_and_an_ending(memory):
    taxes = memory.loops(space="loops")[0]

    with pytest.raises(NotFound, match="has no loop"):
        memory.close_loop(taxes.id, space="gym")
    with pytest.raises(BadInput, match="'resolved' or 'abandoned'"):
        memory.close_loop(taxes.id, "faded", space="loops")


def test_a_late_import_reaches_loops_and_patterns_in_one_run(memory, consolidate):
    memory.remember("I filed my taxes.", time="2026-03-10T09:00Z", space="loops")
    memory.remember(FAILED, time="2025-12-01T09:00Z", speaker="Ana", space="speakers")
    consolidate(memory)

    assert memory.loops(space="loops")[0].state == "resolved"
    assert memory.loops(space="loops", known_at="2026-03-09")[0].state == "waiting"
    assert [(p.subject, p.episodes) for p in memory.patterns(space="speakers")] == [("Ana", 3)]


def test_a_correction_reaches_the_plan_and_its_deadline(memory):
    move, taxes, thesis = memory.loops(space="corrected", known_at="2026-03-16")

    assert (move.state, move.evidence_ids, move.correction) == ("resolved", ("1", "2", "7"), "Sorry, I meant Munich.")
    assert (taxes.state, taxes.due_at.date(), thesis.due_at.date()) == ("waiting", date(2026, 4, 16), date(2026, 3, 26))
    assert memory.loops(space="corrected", known_at="2026-03-02T12:03:30Z")[1].due_at.date() == date(2026, 3, 16)


def test_a_corrected_date_can_make_two_episodes_one(memory):
    assert [p.episodes for p in memory.patterns(space="misdated", known_at="2026-03-11T12:03:30Z")] == [3]
    assert memory.patterns(space="misdated") == []


@pytest.mark.slow
def test_what_is_retracted_or_forgotten_stops_counting_at_once(memory, consolidate):
    (taxes,) = (fact for fact in memory.facts(space="loops", history=True) if "1" in fact.evidence_ids)
    assert memory.patterns(space="trips") and len(memory.loops(space="loops")) == 3

    memory.retract(taxes.id, "never mine to file", space="loops")
    memory.forget("2", space="trips")

    for _ in ("over the snapshot", "after a run"):
        assert [loop.evidence_ids[0] for loop in memory.loops(space="loops")] == ["2", "3"]
        assert memory.patterns(space="trips") == []
        consolidate(memory)


@pytest.mark.slow
def test_the_command_line_lists_and_closes(cli):
    scope = ("--space", "loops", "--known-at", "2026-03-16")

    assert "(3 of 4; other days 1 of 9)" in " ".join(cli("patterns", "--space", "fridays").stdout.split())
    assert "may be related" in cli("associations", "--space", "design").stdout
    assert cli("patterns").stdout == "Nothing has recurred three times.\n"
    assert len(json.loads(cli("loops", *scope, "--state", "open", "--json").stdout)) == 3
    (due,) = json.loads(cli("loops", *scope, "--state", "due", "--json").stdout)
    assert "marked resolved" in cli("close-loop", due["id"], "--space", "loops").stdout
    assert cli("close-loop", "nothing").exit_code == 1
