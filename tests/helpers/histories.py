"""Seeded histories for the property tests: late arrivals, equal times, links, rulings and forgets."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from memory_pipeline import Memory
from memory_pipeline.build.run import Run, run_engine
from memory_pipeline.gates.tables import REFLECTIONS
from memory_pipeline.read.tables import ROW_TYPES

START = datetime(2026, 1, 2, 12, tzinfo=UTC)
END = START + timedelta(days=200)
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
    ("user", "I like jazz and opera."),
    ("user", "I drive a Honda Civic."),
    ("user", "I sold the Civic and drive a Tesla now."),
    ("user", "Our standup is at 9 every morning."),
    ("user", "The standup has moved to 10 from now on."),
    ("user", "OK, do that."),
    ("assistant", "Shall we move the deploy to Monday?"),
    ("assistant", "You probably live in Rome."),
    ("tool", "The deploy failed with exit code 1."),
]


@dataclass(frozen=True)
class History:
    """All that happens in one space."""

    space: str
    conversations: list[list[dict]]
    rulings: list[tuple[datetime, str, str]]  # when, retract or pin, and the message whose first fact is meant
    forgotten: list[str]
    cut: datetime  # a time to read at
    project: str | None  # and a project to read in

    def up_to_cut(self):
        said = [[row for row in rows if row["time"] <= self.cut] for rows in self.conversations]
        ids = {row["id"] for rows in said for row in rows}
        return replace(
            self,
            conversations=said,
            rulings=[ruling for ruling in self.rulings if ruling[0] <= self.cut],
            forgotten=[id for id in self.forgotten if id in ids],
        )


def history(seed):
    random, space = Random(seed), f"seed {seed}"
    conversations, numbers = [], count()  # so that all spaces use the same ids
    for number in range(random.randint(8, 15)):
        moment, rows = START + timedelta(days=7 * random.randrange(20)), []
        labels = {"space": space, "conversation": f"c{number}", "project": random.choice([None, None, "shop"])}
        for role, text in random.choices(LINES, k=random.randint(1, 4)):
            moment += timedelta(minutes=random.choice([0, 1]))
            rows.append(labels | {"id": f"m{next(numbers)}", "role": role, "text": text, "time": moment})
        conversations.append(rows)
    said = [row for rows in conversations for row in rows]
    rulings = sorted(
        (row["time"] + timedelta(days=random.randint(1, 40)), random.choice(["retract", "retract", "pin"]), row["id"])
        for row in random.sample(said, 3)
    )
    times = sorted({row["time"] for row in said} | {ruling[0] for ruling in rulings})
    return History(
        space,
        conversations,
        rulings,
        forgotten=[row["id"] for row in random.sample(said, random.choice([0, 0, 2]))],
        cut=random.choice(times[len(times) // 2 :]) + timedelta(days=random.choice([0, 3])),
        project=random.choice([None, "shop"]),
    )


def home_with(folder, histories, *, runs=1):
    """A home that was given the histories. With several runs, their conversations arrive in any order between them."""
    now = [END]
    folder.mkdir(exist_ok=True)
    (folder / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    memory = Memory(folder, clock=lambda: now[0])
    conversations = [rows for each in histories for rows in each.conversations]
    if runs > 1:
        Random(0).shuffle(conversations)
    for first in range(runs):
        memory.ingest([row for rows in conversations[first::runs] for row in rows])
        run_engine(memory._home)
    for each in histories:
        for now[0], action, id in each.rulings:
            for fact in memory.why(id, space=each.space).facts[:1]:
                if action == "retract":
                    memory.retract(fact.id, "wrong", space=each.space)
                else:
                    memory.confirm(fact.id, pin=fact.status == "active", space=each.space)
    now[0] = END
    with Run(memory._home) as run:  # While a run holds the home, `forget` leaves it one purge to make for all.
        run.derive("evidence")
        for each in histories:
            if each.forgotten:
                memory.forget(each.forgotten, space=each.space)
    return memory


def rows_of(table):
    """But for the order of arrival, which differs between homes."""
    return table.drop("position", "place", strict=False).rows()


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
        "tables": {name: rows_of(memory.table(name, **scope)) for name in ROW_TYPES if name not in REFLECTIONS},
        "recall": [(r.verdict, [(hit.evidence_id, hit.superseded) for hit in r.hits], r.prompt) for r in recalled],
    }
