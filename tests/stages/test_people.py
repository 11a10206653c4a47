"""Whom a claim is about, and which names are one person."""

import json
import shutil

import pytest
from homes import consolidated_home

from memory_pipeline import BadInput, Memory, NotFound
from memory_pipeline.stages.extraction.authorship import Utterance
from memory_pipeline.stages.extraction.subjects import other_subject

SAID = [
    ("01-05", "Ines Duarte lives in Lisbon."),
    ("01-05", "Anna Berg works at Norvik Bank."),
    ("01-06", "Anna lives in Oslo."),
    ("01-06", "I live in Bern."),
    ("01-07", "Robert lives in Leeds."),
    ("06-05", "Ines moved to Porto."),
    ("06-05", "Anna Novak works at Halden Labs."),
    ("06-06", "Anna moved to Rome."),
    ("06-07", "Bob moved to York."),
]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    rows = [{"id": text, "time": f"2026-{day}T09:00Z", "text": text, "origin": "relayed"} for day, text in SAID]
    return consolidated_home(tmp_path_factory.mktemp("people"), rows)  # relayed words are kept whatever a judge says


@pytest.fixture
def home_path(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "home")


def homes(memory, **scope):
    return {(fact.subject, fact.object) for fact in memory.facts("residence", **scope)}


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Ines Duarte lives in Lisbon.", "Ines Duarte"),
        ("José de la Cruz lives in Madrid.", "José de la Cruz"),
        ("Mary-Jane O'Neil lives in Cork.", "Mary-Jane O'Neil"),
        ("Yesterday Tom told me he prefers Go.", "Tom"),
        ("My daughter Mia is 7.", "Mia"),
        ("Mia, my daughter, is 7.", "Mia"),
        ("我同事小李说他搬到上海了。", "小李"),
        ("According to my sister, Berlin is dear.", "my sister"),
        ("My daughter Mia and I went hiking.", None),
        ("Team Standup moved to Friday.", None),
        ("I met Tom today. He prefers Go.", "Tom"),
        ("小李喜欢爬山。他住在上海。", "小李"),
        ("Tom met my sister. She lives in Oslo.", None),
        ("He prefers Go.", None),
        ("She said she prefers Go.", "someone"),
        ("The guy who said he would fix it never came.", "The guy"),
    ],
)
def test_a_subject_is_a_whole_name_and_never_a_pronoun(text, subject):
    utterance = Utterance(text)
    assert other_subject(utterance, *utterance.sentences[-1]) == subject


def test_a_first_name_is_the_one_person_known_by_it_then(memory):
    assert homes(memory) == {
        ("Ines Duarte", "porto"),
        ("Anna Berg", "oslo"),
        ("Anna", "rome"),  # by then there were two
        ("user", "bern"),
        ("Robert", "leeds"),
        ("Bob", "york"),
    }
    assert {fact.subject for fact in memory.facts() if "works" in fact.quote} == {"Anna Berg", "Anna Novak"}
    assert homes(memory, subject="ines") == {("Ines Duarte", "porto")}


def test_a_merge_and_a_split_show_at_once_last_and_leave_the_past_alone(memory, consolidate, clock):
    before = memory.facts(history=True)

    memory.merge_person("bob", "Robert")
    memory.split_person("Ines")

    ruled = memory.facts(history=True)
    assert {("Robert", "york"), ("Ines Duarte", "lisbon"), ("Ines", "porto")} <= homes(memory)
    assert ("Robert", "leeds") not in homes(memory)
    assert [person.other_names for person in memory.people() if person.name == "Robert"] == [["Bob"]]
    shutil.rmtree(memory.home / "derived")
    with Memory(memory.home, clock=clock) as rebuilt:
        consolidate(rebuilt)
        assert rebuilt.facts(history=True) == ruled
        assert [(f.subject, f.quote, f.status) for f in rebuilt.facts(history=True, known_at="2029-01-01")] == [
            (f.subject, f.quote, f.status) for f in before
        ]
        rebuilt.merge_person("Robert", "Bob")
        assert ("Bob", "york") in homes(rebuilt)


def test_a_ruling_holds_no_name(memory, tmp_path):
    memory.merge_person("Bob", "Robert")
    memory.export("jsonl", tmp_path / "log.jsonl")
    (ruling,) = (line for line in (tmp_path / "log.jsonl").read_text().splitlines() if '"same_as"' in line)
    assert "bob" not in ruling.lower() and "robert" not in ruling.lower()


def test_names_that_cant_be_merged(memory):
    with pytest.raises(NotFound, match="Did you mean 'Robert'"):
        memory.merge_person("Robrt", "Bob")
    with pytest.raises(BadInput, match="one name"):
        memory.merge_person("Bob", "bob")


def test_the_command(cli):
    listed = json.loads(cli("people", "--merge", "Anna", "Anna Novak", "--json").output)
    assert {"name": "Anna Novak", "other_names": ["Anna"], "facts": 2} in listed
    assert "Ines Duarte" in cli("people").output
