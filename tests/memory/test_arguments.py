"""A wrong argument is named, and never reaches the log."""

import inspect
import subprocess
import sys
from datetime import date

import pytest

from memory_pipeline import BadInput, Memory


@pytest.fixture
def lyon(memory, consolidate):
    memory.remember("I live in Lyon.", time="2026-03-01", conversation="c")
    consolidate(memory)
    return memory.facts()[0]


def test_every_parameter_of_every_method_refuses_a_value_of_no_use(memory):
    for name, method in inspect.getmembers(memory, inspect.ismethod):
        parameters = {} if name.startswith("_") else inspect.signature(method).parameters
        needed = {key: 1 if key in ("size", "right", "came_true") else "x" for key in parameters}
        needed = {key: value for key, value in needed.items() if parameters[key].default is inspect.Parameter.empty}
        for key in parameters:
            with pytest.raises(BadInput, match="not stored" if key == "text" else f"^{key}: .* Give "):
                method(**needed | {key: object()})


def test_a_refused_call_leaves_the_home_as_it_was(memory, lyon):
    for call in (
        lambda: memory.confirm(lyon.id, pin="yes"),
        lambda: memory.rate(lyon.id, "wrong"),
        lambda: memory.forget(everything="no"),
        lambda: memory.forget([lyon]),
        lambda: memory.remember("I live in Oslo.", space="a\0b"),
    ):
        with pytest.raises(BadInput):
            call()

    assert (memory.facts(), memory.status().log.decisions) == ([lyon], 0)


def test_none_stands_for_the_default(memory, lyon):
    assert memory.recall("Lyon", k=None, ids=None) == memory.recall("Lyon")
    assert memory.forget(None, conversation="c").evidence_ids == lyon.evidence_ids


def test_a_name_that_the_log_had_to_mend_still_finds_its_messages(memory):
    said = memory.remember("I live in Lyon.", project="a\0b\ud800")

    assert [message.id for message in memory.evidence(project="a\0b\ud800")] == [said]


@pytest.mark.parametrize("home", ["", 5, "a\0b", "~no-such-user-at-all/memory"])
def test_a_home_that_is_no_path_is_refused(home):
    with pytest.raises(BadInput, match=r"^home: "):
        Memory(home)


def test_a_clock_must_give_aware_datetimes(home_path):
    with Memory(home_path, clock=date.today) as memory, pytest.raises(BadInput, match="clock"):
        memory.facts()


def test_the_date_resolver_is_reached_from_the_package_alone():
    subprocess.run([sys.executable, "-c", "import memory_pipeline; memory_pipeline.dates.resolve"], check=True)
