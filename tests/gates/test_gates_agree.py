"""A false alarm blocks a user's run, so the gates must pass whatever admission lets through."""

import random
import tomllib
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import pytest
from paths import DATA

from memory_pipeline.gates import GATES, replay
from memory_pipeline.schema.claims import Claim
from memory_pipeline.schema.enums import Kind, Origin
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.frames import to_frame
from memory_pipeline.schema.tables import TABLES
from memory_pipeline.stages.claims import extract_claims
from memory_pipeline.stages.quarantine import Candidate, admit

NOW = datetime(2026, 1, 1, 23, tzinfo=UTC)
CLAUSES = """
I live in Oslo | I don't eat meat | I have two cats | we use Postgres 16 | my sister said | she thinks | if it rains
unless Ana comes | not sure if | can you check | what do you think | latency is 80 ms | accuracy was 0.93
under 50 users | it is 3x faster | the timeout is 30 s | I never run | I like İzmir | no | yes | apparently
I work at Acme Inc. | e.g. | Dr. Lee | please | we decided to use Redis | because it is fast | I'm vegan
I’m not tired | [photo: a dog, not a cat] | [on staging] | v1.2 | as long as | ``` | > quoted | - item | ΟΔΟΣ | ２０
the latency chart is at g.io/a1%20b | once the bus comes | only when | by Mar. 15 | twice | 一旦 | 每秒 | 翻了一倍
<note>not mine</note> | I paid $1,200.50 | 我住在上海 | 我不吃香菜 | 如果下雨 | 除非他来 | 我有两只猫 | 延迟是80毫秒
在压测环境下 | 同事说 | 据说 | 你能帮我吗 | 只有 | 才 | 除了 | 还 | 的话 | 提升了30% | 我们决定用Redis | 三 | 个 | 超时
"""
JOINTS = [
    *" ,.，。；：！…\n",
    "",
    " ",
    ", ",
    ". ",
    "? ",
    "; ",
    " and ",
    " - ",
    "... ",
    '" ',
    ' "',
    " (",
    ".) ",
    ".” ",
    "\r\n",
]


@dataclass
class Stored:
    rows: dict
    rulings: list = field(default_factory=list)
    trusted_origins: tuple = ()
    checked: tuple = tuple(TABLES)

    def __getitem__(self, name):
        return to_frame(TABLES[name], self.rows.get(name, []))


def jumbled_messages(chance, count):
    clauses = [clause.strip() for line in CLAUSES.strip().splitlines() for clause in line.split("|")]
    sentences = [
        text.rstrip(".。")
        for file in sorted((DATA / "claims_wordings").iterdir())
        for wordings in tomllib.loads(file.read_text("utf-8")).values()
        for text in wordings
    ]
    for number in range(count):
        pieces = [chance.choice(chance.choice([clauses, clauses, sentences])) for _ in range(chance.randint(1, 6))]
        yield Message(
            space="default",
            id=f"m{number}",
            text="".join(piece + chance.choice(JOINTS) for piece in pieces),
            observed_at=NOW,
            recorded_at=NOW,
            utc_offset_minutes=chance.choice([-300, 0, 480]),
            origin=None if number % 20 else Origin.CONFIRMED,
        )


def careless_proposal(chance, text):
    start = chance.randrange(len(text))
    end = min(len(text), start + chance.randint(1, 40))
    statement = chance.choice([None, text[start:end], f"The user: {text[start : end + 20]}"])
    return Candidate(start, end, chance.choice(list(Kind)), statement=statement)


@pytest.mark.parametrize("count", [1000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_the_gates_pass_all_that_admission_does(count):
    chance = random.Random(count)
    messages = list(jumbled_messages(chance, count))
    proposed = [admit(message, careless_proposal(chance, message.text)) for message in messages]
    admitted = [*extract_claims(messages).claims, *(claim for claim in proposed if isinstance(claim, Claim))]
    claims = {str(number): replace(claim, id=str(number)) for number, claim in enumerate(admitted)}
    stored = Stored({"evidence": messages, "claims": claims.values()})
    texts = {message.id: message.text for message in messages}

    offences = GATES["provenance"].find(stored) + GATES["numeric_conditions"].find(stored)

    assert len(claims) > count / 2
    assert [(o.reason, claims[o.id].quote, texts[claims[o.id].evidence_id]) for o in offences] == []


REMARKS = [
    *("I live in Lyon.", "I moved to Bern.", "I used to live in Rome.", "Sorry, I meant York.", "我搬到上海了。"),
    *("I like coffee.", "I don't like coffee.", "Sorry, I meant tea.", "I work at Acme.", "I quit my job last month."),
    *("We use Postgres 15.", "We use Postgres 16 now.", "Yes, let's do that.", "I have two cats."),
]


@pytest.mark.parametrize("groups", [3, *(pytest.param(groups, marks=pytest.mark.slow) for groups in (1, 100))])
def test_a_sampled_replay_finds_all_that_its_groups_depend_on(memory, consolidate, monkeypatch, groups):
    """A correction or a yes takes its meaning from a neighbour, which the sample must bring along."""
    monkeypatch.setattr(replay, "REPLAYED_IN_FULL", 0)
    monkeypatch.setattr(replay, "SAMPLED_GROUPS", groups)
    chance = random.Random(groups)
    proposal = {"role": "assistant", "text": "I suggest we use Redis for the cache. Shall I go ahead?"}
    memory.ingest(
        {
            "space": f"space-{space}",
            "conversation": f"day-{day}",
            "time": NOW + timedelta(days=20 * day, minutes=turn),
            **(proposal if chance.random() < 0.2 else {"text": chance.choice(REMARKS)}),
        }
        for space in range(8)
        for day in range(6)
        for turn in range(4)
    )
    consolidate(memory)
    memory.retract(memory.facts(space="space-0")[0].id, "wrong", space="space-0")
    consolidate(memory)

    assert "retracted" in {fact.status for fact in memory.facts(space="space-0", history=True)}
