"""The same few stories in many wordings, in English and Chinese, scored against floors that leave room for retraining.

`pytest -s` prints each score.
"""

import tomllib
from collections import defaultdict
from typing import NamedTuple

import pytest
from homes import consolidated_home
from paths import DATA

from memory_pipeline import Memory

WORDINGS = {
    kind: [[story] if isinstance(story, str) else story for story in stories]
    for name in ("reflection_wordings.toml", "reflection_casual.toml")
    for kind, stories in tomllib.loads((DATA / name).read_text("utf-8")).items()
}
SOON, LATER, THRICE = ["03-01", "03-12"], ["03-01", "04-12"], ["03-06", "03-20", "04-10"]


class LoopSet(NamedTuple):
    days: list[str]
    states: dict[str, str]  # on each day, the states that the first message's loop may have; "none" for no loop
    floor: float


LOOP_SETS = {
    "waits": LoopSet(SOON, {"2026-03-05": "waiting", "2026-03-13": "resolved"}, 0.88),
    "deadlines": LoopSet(SOON, {"2026-03-02": "waiting", "2026-03-17": "due"}, 0.93),
    "given_up": LoopSet(LATER, {"2026-04-13": "abandoned"}, 0.92),
    "done": LoopSet(LATER, {"2026-04-13": "resolved"}, 0.92),
    "still_open": LoopSet(LATER, {"2026-04-13": "waiting"}, 0.88),
    "blocked": LoopSet(LATER, {"2026-04-13": "blocked"}, 0.75),
    "faded": LoopSet(LATER, {"2027-03-01": "faded"}, 0.85),
    "figures_of_speech": LoopSet(LATER, {"2026-03-02": "none"}, 0.9),
    "opens": LoopSet(SOON, {"2026-03-02": "waiting due blocked"}, 0.45),
    "no_loop": LoopSet(SOON, {"2026-03-02": "none"}, 0.76),
    "closed": LoopSet(SOON, {"2026-03-13": "resolved abandoned"}, 0.4),
    "left_open": LoopSet(SOON, {"2026-03-13": "waiting due blocked none"}, 0.8),
}
# The days, what must hold of the story's patterns, and the floor.
EPISODE_SETS = {
    "three_episodes": (THRICE, lambda found: {pattern.episodes for pattern in found} == {3}, 0.9),
    "one_episode": (["03-06", "03-06", "03-07"], lambda found: not found, 0.92),
    "no_episode": (THRICE, lambda found: not found, 0.84),
    "went_well": (THRICE, lambda found: found and not any(pattern.went_wrong for pattern in found), 0.35),
    "went_badly": (THRICE, lambda found: any(pattern.went_wrong for pattern in found), 0.35),
    "no_outcome": (THRICE, lambda found: not any(pattern.went_wrong for pattern in found), 0.86),
}


def messages():
    """Each set has a space, and each of its stories a speaker."""
    for kind, (days, *_) in (LOOP_SETS | EPISODE_SETS).items():
        for number, story in enumerate(WORDINGS[kind]):
            lines = story * 3 if kind in EPISODE_SETS and len(story) == 1 else story
            for line, (text, day) in enumerate(zip(lines, days, strict=False)):
                whose = {"space": kind, "speaker": f"S{number}", "conversation": str(number)}
                yield {**whose, "id": f"{number}/{line}", "text": text, "time": f"2026-{day}T12:0{line}Z"}


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    with Memory(consolidated_home(tmp_path_factory.mktemp("wordings"), messages())) as memory:
        yield memory


def assert_reaches(floor, kind, missed):
    stories = WORDINGS[kind]
    print(f"{kind}: {len(stories) - len(missed)} of {len(stories)}")
    assert 1 - len(missed) / len(stories) >= floor, [stories[number] for number in sorted(missed)]


@pytest.mark.parametrize("kind", LOOP_SETS)
def test_most_loops_stand_where_they_should(told, kind):
    missed = set()
    for known_at, allowed in LOOP_SETS[kind].states.items():
        states = {id: loop.state for loop in told.loops(space=kind, known_at=known_at) for id in loop.evidence_ids}
        missed |= {n for n in range(len(WORDINGS[kind])) if states.get(f"{n}/0", "none") not in allowed.split()}

    assert_reaches(LOOP_SETS[kind].floor, kind, missed)


@pytest.mark.parametrize("kind", EPISODE_SETS)
def test_most_episodes_are_counted_rightly(told, kind):
    _, holds, floor = EPISODE_SETS[kind]
    found = defaultdict(list)
    for pattern in told.patterns(space=kind, known_at="2026-05-01"):
        found[pattern.subject].append(pattern)

    assert_reaches(floor, kind, {n for n in range(len(WORDINGS[kind])) if not holds(found[f"S{n}"])})


def test_no_pattern_is_known_before_its_third_episode(told):
    assert told.patterns(space="three_episodes", known_at="2026-04-09") == []


def test_a_taste_is_no_loop(told):
    assert "I love warm weather and going to the beach" in (story[0] for story in WORDINGS["no_loop"])
    assert not [loop for loop in told.loops(space="no_loop") if "beach" in loop.quote]
