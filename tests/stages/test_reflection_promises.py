"""Promise 3 on histories so dense with episodes and plans that every feature has something to leak."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from conftest import WORDS_ONLY

from memory_pipeline import Memory

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
FEATURES = ("patterns", "associations", "loops", "forecasts", "reconcile")
THINGS = ["coupon cache", "invoice export", "search page", "refund flow", "login form", "upload queue"]
LINES = [
    "The deploy failed today.",
    "The deploy went well today.",
    "The {thing} design is a mess.",
    "I need to finish the {thing} by {due:%B} {due.day}.",
    "I need to finish the {thing} by {due:%B} {due.day}.",
    "I finished the {thing} today.",
    "The {thing} is on hold.",
    "I gave up on the {thing}.",
    "The payment gateway crashed today.",
    "Sorry, I meant yesterday.",
    "I always run the tests before I push.",
    "I skipped the tests today.",
]


def history(space):
    chance, moment = random.Random(space), START
    for number in range(50):
        moment += chance.choice([timedelta(0), timedelta(minutes=1), timedelta(days=2), timedelta(days=9)])
        due = moment + timedelta(days=chance.randint(5, 40))
        text = chance.choice(LINES).format(thing=chance.choice(THINGS), due=due)
        project = chance.choice([None, None, "shop", "blog"])
        yield {"space": space, "id": str(number), "time": moment, "text": text, "project": project}


@pytest.mark.slow
def test_every_feature_reads_as_in_a_home_that_never_heard_more(memory, tmp_path, clock, consolidate):
    histories = {space: list(history(space)) for space in map(str, range(8))}
    cuts = {space: rows[30 + int(space)]["time"] + timedelta(days=int(space) % 3) for space, rows in histories.items()}
    (tmp_path / "then").mkdir()
    (tmp_path / "then" / "config.toml").write_text(WORDS_ONLY)
    answered = set()

    with Memory(tmp_path / "then", clock=clock) as then:
        memory.ingest(row for rows in histories.values() for row in rows)
        then.ingest(row for space, rows in histories.items() for row in rows if row["time"] <= cuts[space])
        consolidate(memory)
        consolidate(then)
        for space, cut in cuts.items():
            memory.close_loop(memory.loops(space=space)[0].id, space=space)  # years after the cut
            for feature in FEATURES:
                for project in (None, "shop"):
                    scope = {"space": space, "known_at": cut, "project": project}
                    found = getattr(memory, feature)(**scope)
                    assert found == getattr(then, feature)(**scope)
                    answered |= {feature} if found else set()

    assert answered == set(FEATURES)
