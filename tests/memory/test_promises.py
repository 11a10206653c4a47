"""Promises 3, 4 and 9, as properties of seeded histories over the real stages.

Each history has a space of its own, so that a hundred of them share a few runs.
"""

import os

import pytest
from histories import END, answers, history, home_with

from memory_pipeline.build.run import run_engine

EXAMPLES = int(os.environ.get("PROPERTY_EXAMPLES", 100))  # Raise it for a longer search.


@pytest.fixture(scope="module", params=[3, pytest.param(EXAMPLES, marks=pytest.mark.slow)])
def histories(request):
    return [history(seed) for seed in range(request.param)]


@pytest.fixture(scope="module")
def whole(histories, tmp_path_factory):
    """It has had a last run, so its rulings are stored rows. Those of the other homes are laid over a snapshot."""
    with home_with(tmp_path_factory.mktemp("whole"), histories) as memory:
        run_engine(memory._home)
        yield memory


@pytest.fixture(scope="module")
def final_answers(histories, whole):
    return {each.space: answers(whole, each.space) for each in histories}


def test_the_histories_reach_every_stage(histories, final_answers):
    found = final_answers.values()
    for table in ("claims", "quarantine", "links", "facts"):
        assert any(each["tables"][table] for each in found), table
    assert any(each["loops"] for each in found)
    assert {fact.status for each in found for fact in each["history"]} >= {"active", "superseded", "retracted"}


def test_a_read_as_of_a_time_equals_a_home_that_never_heard_more(histories, whole, tmp_path):
    with home_with(tmp_path, [each.up_to_cut() for each in histories]) as then:
        for each in histories:
            scope = each.space, each.cut, each.project
            assert answers(whole, *scope) == answers(then, *scope), each.space


@pytest.mark.slow
def test_any_order_and_any_cut_into_runs_give_the_same_answers(histories, final_answers, tmp_path):
    with home_with(tmp_path, histories, runs=3) as piecemeal:
        run_engine(piecemeal._home)
        assert piecemeal.verify().ok
        for each in histories:
            assert answers(piecemeal, each.space) == final_answers[each.space], each.space


@pytest.mark.slow
def test_a_space_answers_the_same_whatever_other_spaces_there_are(histories, whole, final_answers, tmp_path):
    for number, group in enumerate([histories[:1], histories[1::2], histories[2::2]]):
        with home_with(tmp_path / str(number), group) as apart:
            for each in group:
                assert answers(apart, each.space) == final_answers[each.space], each.space
    assert whole.facts(known_at=END) == []
