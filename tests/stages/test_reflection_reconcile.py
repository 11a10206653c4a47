"""`reconcile`: self-descriptions and an agent's notes, held against the record."""

import json

import pytest
from homes import consolidated_home

NOTE = {"role": "assistant", "origin": "agent-note"}
TOOL = {"role": "tool"}
TESTS_FIRST = "I always run the tests before I push."

# A story, and what is found for its first line: the bearing, and the lines for and against.
HABITS = [
    ([TESTS_FIRST], "nothing_either_way", "", ""),
    ([TESTS_FIRST, "I ran the tests today and then pushed."], "supported", "2", ""),
    ([TESTS_FIRST, "I pushed without running the tests today."], "contradicted", "", "2"),
    ([TESTS_FIRST, "I ran the tests this morning.", "I skipped the tests today."], "mixed", "2", "3"),
    ([TESTS_FIRST, "I forgot to run the tests before pushing yesterday."], "contradicted", "", "2"),
    ([TESTS_FIRST, "I'll skip the tests tomorrow.", "Did I skip the tests?"], "nothing_either_way", "", ""),
    ([TESTS_FIRST, "My colleague skipped the tests today."], "nothing_either_way", "", ""),
    ([TESTS_FIRST, ("You skipped the tests today.", {"role": "assistant"})], "nothing_either_way", "", ""),
    ([TESTS_FIRST, ("$ pytest\n42 passed in 3s", TOOL)], "supported", "2", ""),
    ([TESTS_FIRST, ("$ pytest\n40 tests passed, 2 skipped", TOOL)], "supported", "2", ""),
    ([TESTS_FIRST, ("pre-push: tests skipped", TOOL)], "contradicted", "", "2"),
    (["I never push without running the tests.", "I skipped the tests today."], "contradicted", "", "2"),
    (["I never deploy on Fridays.", "I deployed today.", "I deployed last Friday."], "contradicted", "", "3"),
    (["I never drink coffee.", "I drank a coffee this morning."], "contradicted", "", "2"),
    (["I go running every morning.", "I went running this morning."], "supported", "2", ""),
    ([(TESTS_FIRST, NOTE), "You didn't run the tests today."], "contradicted", "", "2"),
    ([(f"- {TESTS_FIRST}", NOTE), ("tests skipped (--no-verify)", TOOL)], "contradicted", "", "2"),
    ([(TESTS_FIRST, NOTE), (TESTS_FIRST, TOOL)], "nothing_either_way", "", ""),
    (["我提交代码前总是先跑测试。", "我今天没跑测试就提交了。"], "contradicted", "", "2"),
    (["我每天都跑步。", "我今天早上跑步了。"], "supported", "2", ""),
    (["我从不喝咖啡。", "我今天喝了咖啡。"], "contradicted", "", "2"),
]
# Two lines, and whether the second is at odds with the first.
NOTES = [
    ("I live in Lyon.", ("The user lives in Berlin.", NOTE), True),
    ("I live in Lyon.", ("The user lives in Lyon.", NOTE), False),
    ("I don't eat meat.", ("User eats meat.", NOTE), True),
    ("我住在北京。", ("用户住在上海。", NOTE), True),
    (("The API listens on port 8080.", NOTE), ("The API listens on port 9090.", NOTE), True),
    (("Use yarn in this repo.", NOTE), ("Don't use yarn in this repo.", NOTE), True),
    (("We use Redis.", NOTE), ("We use Postgres.", NOTE), False),
    (("The port is 80.", NOTE | {"project": "a"}), ("The port is 81.", NOTE | {"project": "b"}), False),
]
STORIES = {
    **{f"habit-{number}": story for number, (story, *_) in enumerate(HABITS)},
    **{f"note-{number}": lines for number, (*lines, _) in enumerate(NOTES)},
}


@pytest.fixture(scope="module")
def home_path(tmp_path_factory):
    rows = (
        {"space": space, "id": str(number), "time": f"2026-03-0{number + 1}T12:00Z", "text": text, **fields}
        for space, story in STORIES.items()
        for number, (text, fields) in enumerate(((s, {}) if isinstance(s, str) else s for s in story), 1)
    )
    return consolidated_home(tmp_path_factory.mktemp("reconcile"), rows)


@pytest.mark.parametrize("number", range(len(HABITS)))
def test_a_self_description_is_held_against_episodes_and_tool_output(memory, number):
    _, bearing, supporting, contradicting = HABITS[number]

    (row,) = memory.reconcile(space=f"habit-{number}")

    assert (row.evidence_id, row.bearing) == ("1", bearing)
    assert (row.supporting_ids, row.contradicting_ids) == (tuple(supporting), tuple(contradicting))


@pytest.mark.parametrize("number", range(len(NOTES)))
def test_a_note_at_odds_with_a_fact_or_another_note_is_listed(memory, number):
    found = [(row.evidence_id, row.contradicting_ids) for row in memory.reconcile(space=f"note-{number}")]

    assert found == [("2", ("1",))] * NOTES[number][-1]


def test_it_obeys_known_at_and_changes_no_fact(memory):
    before = memory.facts(space="habit-2", history=True)

    assert memory.reconcile(space="habit-2")[0].bearing == "contradicted"
    assert memory.reconcile(space="habit-2", known_at="2026-03-02")[0].wording.endswith("nothing either way")
    assert memory.facts(space="habit-2", history=True) == before


def test_the_command_line_quotes_what_contradicts(cli):
    assert "Latest against" in " ".join(cli("reconcile", "--space", "habit-2").stdout.split())
    assert json.loads(cli("reconcile", "--space", "habit-3", "--json").stdout)[0]["bearing"] == "mixed"
