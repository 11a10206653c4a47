"""Generated histories for the property tests: several spaces, late arrivals, equal times, retractions and forgets."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import strategies as st

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine
from memory_pipeline.read.tables import ROW_TYPES

START = datetime(2026, 1, 2, 12, tzinfo=UTC)
END = START + timedelta(days=200)
SPACES = ("ana", "ben")
QUESTIONS = (
    "Where do I live?",
    "Do I eat cilantro?",
    "How did the deploy go?",
    "我住在哪里？",
    "What is my shoe size?",
)

# Few subjects, so that statements meet often.
LINES = [
    ("user", "I live in Lyon."),
    ("user", "I live in Berlin."),
    ("user", "I moved to Oslo."),
    ("user", "I moved to Berlin last month."),
    ("user", "I used to live in Paris."),
    ("user", "Sorry, I meant York."),
    ("user", "我住在北京。"),
    ("user", "I work at Acme."),
    ("user", "I quit my job last month."),
    ("user", "I don't eat cilantro."),
    ("user", "I've started eating cilantro."),
    ("user", "The deploy failed today."),
    ("user", "The deploy went well today."),
    ("user", "I will send the report by Friday."),
    ("user", "I sent the report."),
    ("user", "I need to renew my passport by next week."),
    ("user", "I always run the tests before I push."),
    ("user", "I pushed without running the tests today."),
    ("user", "Our API's p95 latency is 120 ms."),
    ("user", "OK, do that."),
    ("assistant", "Shall we move the deploy to Monday?"),
    ("assistant", "You probably live in Rome."),
    ("tool", "The deploy failed with exit code 1."),
]


@dataclass(frozen=True)
class History:
    conversations: list[list[dict]]
    retractions: list[tuple[datetime, str, str]]  # when, the space, and the message whose facts go
    forgotten: list[tuple[str, str]]

    def up_to(self, moment):
        said = [[row for row in rows if row["time"] <= moment] for rows in self.conversations]
        ids = {(row["space"], row["id"]) for rows in said for row in rows}
        return History(said, [r for r in self.retractions if r[0] <= moment], [f for f in self.forgotten if f in ids])

    def only(self, space):
        said = [rows for rows in self.conversations if rows[0]["space"] == space]
        return History(
            said, [r for r in self.retractions if r[1] == space], [f for f in self.forgotten if f[0] == space]
        )

    def in_order(self, conversations):
        return replace(self, conversations=conversations)

    @property
    def times(self):
        return sorted({row["time"] for rows in self.conversations for row in rows} | {r[0] for r in self.retractions})


@st.composite
def histories(draw):
    # Hypothesis favours small and repeated values, which here would mean dull histories.
    random = draw(st.randoms(use_true_random=True))
    conversations, counts = [], dict.fromkeys(SPACES, 0)
    for number in range(draw(st.integers(16, 30))):
        space, moment, rows = random.choice(SPACES), START + timedelta(days=7 * random.randrange(20)), []
        project = random.choice([None, None, "shop"])
        for role, text in random.choices(LINES, k=random.randint(1, 4)):
            moment += timedelta(minutes=random.choice([0, 1]))
            counts[space] += 1  # so both spaces use the same ids
            row = {"id": f"m{counts[space]}", "space": space, "conversation": f"c{number}", "project": project}
            rows.append(row | {"role": role, "text": text, "time": moment})
        conversations.append(rows)
    said = [row for rows in conversations for row in rows]
    retractions = [
        (row["time"] + timedelta(days=random.randint(1, 40)), row["space"], row["id"]) for row in random.sample(said, 3)
    ]
    forgotten = [(row["space"], row["id"]) for row in random.sample(said, random.choice([0, 0, 2]))]
    return History(conversations, sorted(retractions), forgotten)


@contextmanager
def home_with(history, run_after=()):
    """A home that was given the history, with a run after each conversation whose index is listed."""
    now = [END]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.toml").write_text('[embedding]\nmodel = "none"\n')
        with Memory(folder, clock=lambda: now[0]) as memory:
            for index, rows in enumerate(history.conversations):
                memory.ingest(rows)
                if index in run_after:
                    run_engine(memory._home)
            run_engine(memory._home)
            for now[0], space, id in history.retractions:
                for fact in memory.facts(history=True, space=space):
                    if id in fact.evidence_ids and fact.status != "retracted":
                        memory.retract(fact.id, "wrong", space=space)
            now[0] = END
            for space, id in history.forgotten:
                memory.forget(id, space=space)
            yield memory


def rows_of(table):
    """But for the order of arrival, which differs between homes."""
    return table.drop("position", strict=False).rows()


def answers(memory, space, known_at=END, project=None):
    scope = {"space": space, "known_at": known_at, "project": project}
    recalled = [memory.recall(question, **scope) for question in QUESTIONS]
    return {
        "facts": memory.facts(**scope),
        "facts a month earlier": memory.facts(**scope, valid_at=known_at - timedelta(days=30)),
        "history": memory.history(**scope),
        "quarantine": memory.quarantine(**scope),
        "patterns": memory.patterns(**scope),
        "associations": memory.associations(**scope),
        "loops": memory.loops(**scope),
        "forecasts": memory.forecasts(**scope),
        "reconcile": memory.reconcile(**scope),
        "tables": {name: rows_of(memory.table(name, **scope)) for name in ROW_TYPES},
        "recall": [(r.verdict, [(hit.evidence_id, hit.superseded) for hit in r.hits], r.prompt) for r in recalled],
    }
