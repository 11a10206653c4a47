"""Ranking, verdicts and scope, by words alone."""

import json
import subprocess
import sys

import pytest

from memory_pipeline.errors import BadInput, HomeError

FILLER = ["The weather was grey all week.", "Lunch ran late again.", "Traffic on the bridge was awful."]


def ids(answer):
    return [hit.evidence_id for hit in answer.hits]


@pytest.fixture
def say(memory, consolidate):
    """Stores texts or rows a day apart, numbered from 1, and runs."""

    def store(*said, **shared):
        rows = [{"text": row} if isinstance(row, str) else row for row in said]
        memory.ingest({"id": str(n), "time": f"2026-03-{n:02}T09:00Z"} | shared | row for n, row in enumerate(rows, 1))
        consolidate(memory)

    return store


def test_an_empty_home_has_no_record(memory):
    answer = memory.recall("Where do I live?")
    assert (answer.verdict, answer.hits, answer.facts, answer.omitted) == ("none", [], [], 0)
    assert "no record" in answer.prompt


def test_words_match_in_any_form(memory, say):
    questions = {
        "I bought a kayak.": "Did I buy any kayaks?",
        "Café Müller is my haunt.": "cafe muller",
        "我周末去爬了青城山。": "青城山",
        "项目里在用Postgres数据库。": "postgres",
        "We write it in C++.": "C++",
        "I've had cello lessons for years.": "Which instrument do I play?",
        "我养了一只仓鼠。": "Which pets do I have?",
    }
    say(*questions, *FILLER)
    assert {memory.recall(question).hits[0].text: question for question in questions.values()} == questions


def test_a_long_message_is_searchable_to_its_end(memory, say):
    say(" ".join(FILLER * 400) + " The spare key is under the geranium.", *FILLER)
    answer = memory.recall("Where is the spare key?")
    assert ids(answer) == ["1"]
    assert answer.hits[0].excerpt.endswith("under the geranium.")
    assert len(answer.prompt) < 2000


def test_the_current_statement_leads_the_one_it_superseded(memory, say):
    say("I live in Lisbon.", "I moved to Oslo.")
    answer = memory.recall("Where do I live?")
    assert [(hit.evidence_id, hit.superseded) for hit in answer.hits] == [("2", False), ("1", True)]
    assert [fact.evidence_ids for fact in answer.facts] == [["2"]]
    earlier = memory.recall("Where do I live?", known_at="2026-03-01T12:00Z")
    assert [(hit.evidence_id, hit.superseded) for hit in earlier.hits] == [("1", False)]
    then = memory.recall("Where do I live?", valid_at="2026-03-01T12:00Z")
    assert [fact.evidence_ids for fact in then.facts] == [["1"]]


def test_a_persons_words_lead_a_guess_unless_the_question_asks_for_it(memory, say):
    say("I always book an aisle seat.", {"role": "assistant", "text": "I guess you prefer a window seat on flights."})
    assert ids(memory.recall("Which seat do I prefer on flights?")) == ["1", "2"]
    assert ids(memory.recall("Which seat did you guess?"))[0] == "2"


def test_a_guess_alone_is_never_found(memory, say):
    say({"role": "assistant", "text": "Your blood type is probably AB."}, *FILLER)
    answer = memory.recall("What is my blood type?")
    assert (answer.verdict, answer.facts) == ("unsure", [])
    assert "not a fact" in answer.prompt


def test_one_speakers_words_are_no_answer_about_another(memory, say):
    say(
        {"speaker": "Ana Ruiz", "text": "I'm allergic to peanuts, Ben!"},
        {"speaker": "Ben", "text": "I play chess."},
        {"speaker": "Ben", "text": "Ana collects stamps."},
    )
    assert memory.recall("What is Ana allergic to?").verdict == "found"
    assert memory.recall("What is Ben allergic to?").verdict == "none"
    assert ids(memory.recall("What does Ana collect?"))[0] == "3"


def test_dates_in_a_question_count_from_known_at(memory, say):
    days = "2026-01-10", "2026-02-10", "2026-03-10"
    say(*({"text": "We cooked a curry.", "time": f"{day}T18:00Z"} for day in days))
    assert ids(memory.recall("What did we cook in January 2026?"))[0] == "1"
    assert ids(memory.recall("What did we cook last month?", known_at="2026-03-20"))[0] == "2"
    assert ids(memory.recall("上个月 curry", known_at="2026-04-20"))[0] == "3"


def test_a_reply_is_found_by_the_question_that_it_answers(memory, say):
    say(
        {"role": "assistant", "text": "Shall we schedule the release?", "time": "2026-03-01T09:00Z"},
        {"text": "yes, Friday", "time": "2026-03-01T09:01Z"},
        conversation="c",
    )
    answer = memory.recall("When is the release scheduled?")
    assert ids(answer)[0] == "2"
    assert any("yes, Friday" in line and "Shall we schedule" in line for line in answer.prompt.splitlines())


def test_one_conversation_does_not_take_every_place(memory, say):
    at_length = [
        {"conversation": "long", "time": f"2026-03-01T09:{n:02}Z", "text": f"Garden bed {n}."} for n in range(25)
    ]
    say(*at_length, {"conversation": "short", "text": "The garden has a pond now."})
    assert "26" in ids(memory.recall("garden"))


def test_a_project_sees_only_personal_facts_of_another(memory, say):
    say(
        {"project": "shop", "text": "We use Postgres for the database."},
        {"project": "blog", "text": "We use SQLite for the database."},
        {"project": "blog", "text": "I'm allergic to peanuts."},
    )
    assert sorted(ids(memory.recall("Which database do we use?"))) == ["1", "2"]
    shop = memory.recall("Which database do we use?", project="shop")
    assert ids(shop) == ["1"]
    assert "SQLite" not in shop.prompt
    assert memory.recall("SQLite", project="shop").verdict == "none"
    personal = memory.recall("What am I allergic to?", project="shop")
    assert (ids(personal), [fact.evidence_ids for fact in personal.facts]) == ([], [["3"]])


def test_a_retracted_statement_is_marked_and_is_no_answer(memory, say):
    say("I live in Lisbon.", *FILLER)
    memory.retract(memory.facts(topic="residence")[0].id, "a joke")
    answer = memory.recall("Do I live in Lisbon?")
    assert (answer.verdict, answer.facts, answer.hits[0].retracted) == ("unsure", [], True)
    assert "retracted" in answer.prompt


def test_a_new_message_is_a_hit_at_once(memory, say):
    say(*FILLER)
    new = memory.remember("The boiler code is 4471.")
    answer = memory.recall("What is the boiler code?")
    assert (answer.verdict, ids(answer), answer.hits[0].consolidated) == ("found", [new], False)
    assert "not yet consolidated" in answer.prompt


def test_private_messages_are_found_only_when_asked_for(memory, say, cli, tmp_path):
    secret = memory.remember("My therapist is Dr Quillfeather.", private=True, time="2026-02-01T09:00Z")
    say(*FILLER)
    answer = memory.recall("Who is my therapist?", private=True)
    assert (ids(answer), answer.hits[0].private, answer.facts) == ([secret], True, [])
    assert memory.recall("Who is my therapist?").verdict == "none"  # nothing stayed in a cache
    assert memory.recall("Who is my therapist?", private=True, known_at="2026-01-01").verdict == "none"
    assert memory.recall("Who is my therapist?", private=True, space="other").verdict == "none"
    assert "Quillfeather" in cli("recall", "therapist", "--private").output
    assert "Quillfeather" not in cli("recall", "therapist").output

    (tmp_path / "keys" / "private.key").unlink()
    with pytest.raises(HomeError, match="is missing"):
        memory.recall("Who is my therapist?", private=True)
    assert ids(memory.recall("traffic")) == ["3"]


def test_the_signals_add_up_to_the_score(memory, say, cli):
    say("I live in Lisbon.", "I moved to Oslo.", "Oslo is cold.", conversation="c")
    hits = memory.recall("Do I live in Lisbon?").hits
    assert [sum(hit.signals.values()) for hit in hits] == pytest.approx([hit.score for hit in hits], abs=0.01)
    assert "words +" in cli("recall", "Oslo", "--explain").output
    assert len(json.loads(cli("recall", "Oslo", "-k", 1, "--json").output)["hits"]) == 1


def test_any_text_is_a_query(memory, say):
    say({"speaker": "(a|b)*", "text": "Lunch ran late."}, "🙂", "...")
    for query in ["?!", "the", "' OR 1=1 --", "(a|b)*\\", "\ud800 x", "🙂", "\0", "word " * 3000]:
        assert memory.recall(query).verdict in ("none", "unsure")


@pytest.mark.parametrize("bad", [{"query": " "}, {"query": 7}, {"query": "x" * 20_001}, {"k": 0}, {"budget": "9"}])
def test_bad_arguments_are_named(memory, bad):
    with pytest.raises(BadInput, match=next(iter(bad))):
        memory.recall(**{"query": "lunch"} | bad)


@pytest.mark.slow
def test_a_cold_recall_loads_neither_dagster_nor_pandera(say, home_path):
    say(*FILLER)
    command = [sys.executable, "-X", "importtime", "-m", "memory_pipeline", "--home", home_path, "recall", "traffic"]
    done = subprocess.run([*command, "--known-at", "2030-01-01"], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bridge" in done.stdout
    assert "polars" in loaded
    assert not loaded & {"dagster", "pandera"}
