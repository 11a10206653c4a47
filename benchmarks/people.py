"""Diaries about many similar people, drawn from the sentences in `own_sets/people-*.toml`. `convert.py` calls this."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

Row = dict[str, Any]
SIZES = 4, 5, 6, 8, 12, 14  # people in a space
WAYS = ("name",), ("name", "both"), ("name", "relation", "both", "pronoun")  # in which a diary refers to them
ASKED_OF_A_KIND = 5
START = datetime(2025, 4, 1, 8, tzinfo=UTC)


class Person(NamedTuple):
    name: str
    relation: str
    values: dict[str, str]  # by trait


def diaries(written: Row, seed: int = 0) -> Iterator[tuple[list[Row], list[Row]]]:
    """Each space's messages and questions."""
    chance = random.Random(seed)
    for size in SIZES:
        for ways in WAYS:
            people = _people(written, size, chance)
            yield _messages(written, people, ways, chance), list(_questions(written, people, chance))


def _people(written: Row, size: int, chance: random.Random) -> list[Person]:
    def drawn(listed: str) -> list[str]:
        values = listed.split()
        return chance.sample(values, size) if len(values) >= size else chance.choices(values, k=size)

    names = [chance.choice(written["surnames"].split()) + given for given in drawn(written["given"])]
    values = {key: drawn(trait["values"]) for key, trait in written["traits"].items()}
    return [
        Person(name, relation, {key: each[number] for key, each in values.items()})
        for number, (name, relation) in enumerate(zip(names, drawn(written["relations"]), strict=True))
    ]


def _messages(written: Row, people: list[Person], ways: tuple[str, ...], chance: random.Random) -> list[Row]:
    """A person is introduced, and then comes up in three runs of a few sentences."""
    runs, lines = [], []
    for person in people:
        lines.append((f"{person.name}/name", chance.choice(written["introductions"]).format(**person._asdict())))
        keys = chance.sample(list(person.values), len(person.values))
        runs += [(person, keys[start::3]) for start in range(3)]
    for person, keys in chance.sample(runs, len(runs)):
        for place, key in enumerate(keys):
            way = chance.choice([way for way in ways if place or way != "pronoun"])
            who = chance.choice(written["called"][way]).format(**person._asdict())
            text = chance.choice(written["traits"][key]["said"]).format(who=who, value=person.values[key])
            lines.append((f"{person.name}/{key}", text))
        lines.append((f"aside/{len(lines)}", chance.choice(written["asides"])))
    talks = chance.random() < 0.5  # Half of the diaries have no conversations.
    return [
        {"id": id, "text": text, "role": "user", "time": (START + timedelta(minutes=40 * number)).isoformat()}
        | {"conversation": f"c{number // 24}" if talks else None}
        for number, (id, text) in enumerate(lines)
    ]


def _questions(written: Row, people: list[Person], chance: random.Random) -> Iterator[Row]:
    def wording(use: str, but: str = "") -> tuple[str, str]:
        key = chance.choice([key for key, trait in written["traits"].items() if use in trait and key != but])
        return key, chance.choice(written["traits"][key][use])

    def row(kind: str, question: str, about: list[Person], *keys: str) -> Row:
        return {"kind": kind, "question": question, "evidence": [f"{p.name}/{key}" for p in about for key in keys]}

    for _ in range(ASKED_OF_A_KIND):
        a, b = chance.sample(people, 2)
        key, asked = wording("compared")
        yield row("comparing", asked.format(a=a.name, b=b.name), [a, b], key)

        key, asked = wording("counted")
        named = len(people) > 8 or chance.random() < 0.5
        about = chance.sample(people, chance.choice((3, 4))) if named else people
        among = written["separator"].join(person.name for person in about) + "中，" if named else ""
        yield row("counting", asked.format(among=among), about, key)

        trait, described = wording("described")
        key, asked = wording("asked", but=trait)
        yield row("by-trait", asked.format(who=described.format(value=a.values[trait])), [a], trait, key)
