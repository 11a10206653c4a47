"""Giving up a whole kind of food or drink also ends the habits that fall under it."""

from dataclasses import replace
from functools import cache
from zlib import crc32

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Change, Timing
from memory_pipeline.stages.topics.phrases import listed
from memory_pipeline.text import languages


def spread_endings(statements: list[Statement]) -> list[Statement]:
    """After "I have a latte every day", "I quit coffee" also says no to the latte."""
    kinds = _kinds()
    members = frozenset().union(*kinds.values())
    habits: dict[tuple[str, str], Statement] = {}
    spread = []
    for said in statements:
        spread.append(said)
        if said.object is None or said.timing is not Timing.PRESENT:
            continue
        if said.object in members:
            habits[said.subject, said.object] = said
        if said.change is Change.ENDING and said.negated:
            held = (habits.get((said.subject, member)) for member in kinds.get(said.object, ()))
            spread += [_ending(habit, said) for habit in held if habit and not habit.negated]
    return spread


def _ending(habit: Statement, said: Statement) -> Statement:
    return replace(
        said,
        topic=habit.topic,
        object=habit.object,
        value=None,
        part=-crc32(f"{said.part} {habit.object}".encode()),  # gives its fact an id of its own
        known_from=max(said.known_from, habit.known_from),
        digest=said.digest ^ habit.digest,
    )


@cache
def _kinds() -> dict[str, tuple[str, ...]]:
    tables = [languages.load(code, "topic_words")["kinds"] for code in languages.LANGUAGES]
    return {kind: tuple(listed(members)) for table in tables for kind, members in table.items()}
