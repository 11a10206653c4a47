"""A few months of invented conversation, and the questions that show what the pipeline makes of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memory_pipeline.memory import Memory
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.facts import Fact

CONVERSATION = Path(__file__).parent / "conversation.jsonl"
_TODAY = datetime(2026, 4, 3, 9, tzinfo=UTC)
_EARLIER = "2026-02-01"
_QUESTION = "Do I eat cilantro?"
_OLD_SET_UP = "our ci runs on jenkins"
_GUESS = "window seats"


@dataclass(frozen=True, slots=True)
class Scene:
    title: str
    lines: list[str]


def tell_story(home: Path) -> list[Scene]:
    with Memory(home, clock=lambda: _TODAY) as memory:
        memory.ingest(CONVERSATION)
        run = memory.consolidate()
        messages, facts = list(memory.evidence()), memory.facts(history=True)
        gates = [f"{gate} {'failed' if offences else 'passed'}" for gate, offences in sorted(run.gates.items())]
        conditions = [f'"{fact.quote}" → {each}' for fact in facts for each in fact.conditions if each in fact.quote]
        held = [f'"{claim.quote}" → {claim.reason.replace("_", " ")}' for claim in memory.quarantine()]
        return [
            Scene(f"{len(messages)} messages became {len(facts)} facts, behind three gates", [", ".join(gates)]),
            Scene(f'A change of taste: "{_QUESTION}"', _answer(memory, None, 2)),
            Scene(f"The same question, as known on {_EARLIER}", _answer(memory, _EARLIER, 1)),
            Scene("A change told in everyday words", [fact.wording for fact in facts if fact.quote == _OLD_SET_UP]),
            Scene("An assistant's guess stays a guess", _guesses(messages, facts)),
            Scene("A condition stays with its claim", conditions),
            Scene("A number is held back", held),
            Scene("Reflection counts episodes, and stops there", list(_reflections(memory))),
        ]


def _guesses(messages: list[Message], facts: list[Fact]) -> list[str]:
    return [
        f'{message.said_at:%Y-%m-%d} "{message.text}" → backs {sum(message.id in f.evidence_ids for f in facts)} facts'
        for message in messages
        if message.role == "assistant" and _GUESS in message.text
    ]


def _reflections(memory: Memory) -> Iterator[str]:
    waits = [loop for loop in memory.loops() if loop.state == "waiting"]
    for name, rows in (("Recurs", memory.patterns()), ("Pair", memory.associations()), ("Loop", waits)):
        yield from (f"{name}: {row.wording}" for row in rows[:1])
    for forecast in memory.forecasts()[:1]:
        yield f"Forecast: {forecast.wording}"
        for id, quote in zip(forecast.comparable_loop_ids, forecast.comparable_quotes, strict=True):
            yield f"  {'slipped' if id in forecast.slipped_loop_ids else 'on time'}  “{quote}”"


def _answer(memory: Memory, known_at: str | None, k: int) -> list[str]:
    return [
        f'{hit.observed_at:%Y-%m-%d} "{hit.text}"' + " [superseded]" * hit.superseded
        for hit in memory.recall(_QUESTION, k, known_at=known_at).hits
    ]
