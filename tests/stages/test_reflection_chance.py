"""In generated two-year histories, a planted weekday effect is found, and chance is seldom taken for one."""

import random
from datetime import date, timedelta

import pytest

DAYS = [date(2024, 1, 1) + timedelta(days=number) for number in range(731)]
WORKDAYS = [day for day in DAYS if day.weekday() < 5]
FRIDAY, USUAL_RATE = 4, 0.2
# What is done, on which days, and how it is told when it goes well and badly.
ACTIVITIES = [
    (WORKDAYS, ["The deploy went well today.", "I deployed today."], ["My deploy failed today.", "今天部署失败了。"]),
    (WORKDAYS, ["The migration went fine today."], ["The migration crashed today."]),
    (DAYS, ["I went running today.", "我今天去跑步了。"], ["My run went badly today."]),
    (DAYS, ["I cooked today."], ["I cooked today and it was a disaster."]),
]


def history(seed, deploys, friday_rate=USUAL_RATE):
    chance = random.Random(seed)
    for number, (days, well, badly) in enumerate(ACTIVITIES):
        for day in chance.sample(days, chance.randint(3, 40) if number else deploys):
            rate = friday_rate if number == 0 and day.weekday() == FRIDAY else USUAL_RATE
            text = chance.choice(badly if chance.random() < rate else well)
            yield {"space": f"s{seed}", "time": f"{day}T18:0{number}Z", "text": text}


def weekday_effects(memory, consolidate, histories):
    memory.ingest(row for each in histories for row in each)
    consolidate(memory)
    found = (memory.patterns(space=f"s{seed}") for seed in range(len(histories)))
    return [[p for p in patterns if p.circumstance == "weekday"] for patterns in found]


def test_a_planted_effect_is_found_with_its_base_rate(memory, consolidate):
    ((effect,),) = weekday_effects(memory, consolidate, [history(0, 100, friday_rate=0.7)])

    assert (effect.value, effect.went_wrong, effect.out_of + effect.out_of_elsewhere) == ("Friday", True, 100)


@pytest.mark.slow
def test_most_planted_effects_are_found(memory, consolidate):
    found = weekday_effects(memory, consolidate, [history(seed, 100, friday_rate=0.7) for seed in range(50)])

    hits = sum(any(p.value == "Friday" and p.went_wrong for p in patterns) for patterns in found)
    print(f"found in {hits} of {len(found)}")
    assert hits >= 0.8 * len(found)


@pytest.mark.slow
def test_under_five_in_a_hundred_histories_without_an_effect_report_one(memory, consolidate):
    found = weekday_effects(memory, consolidate, [history(seed, 8 + seed % 10 * 12) for seed in range(200)])

    print(f"reported in {sum(map(bool, found))} of {len(found)}")
    assert sum(map(bool, found)) < 0.05 * len(found)
