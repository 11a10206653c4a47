"""Recall beyond the question's own words: facts, doubts, notes, people and spellings. One home, by words alone."""

from datetime import UTC, datetime, timedelta

import pytest

from memory_pipeline import Memory
from memory_pipeline.judges import Judges, PairJudgement

START = datetime(2026, 3, 1, 9, tzinfo=UTC)
JENKINS, ACTIONS = "Our CI runs on Jenkins.", "We moved everything onto GitHub Actions for CI."
NOTE = "The flaky checkout test is caused by the frozen clock."
CHATTER = [f"My neighbour works on garden bed {number} at weekends." for number in range(12)]
SPACES = {
    "employer": ["My employer is Norvik Bank.", "The weather was grey all week."],
    "doubt": [JENKINS, ACTIONS],
    "note": [
        *({"text": f"The checkout test is flaky on build {number}.", "conversation": "c"} for number in range(25)),
        {"text": NOTE, "role": "assistant", "origin": "relayed"},
    ],
    "trait": ["My colleague Ines plays chess.", *CHATTER, "Ines is a night nurse.", "She was born in Porto."],
    "people": [
        "我表哥叫周浩然。",
        "林雅婷是我的同事。",
        *(f"林雅婷买了第{number}盆花。" for number in range(12)),
        "我表哥身高181厘米。",
        "林雅婷搬家了。",
        "她身高160cm。",
    ],
    "chat": [
        {"speaker": "Yusuf", "text": "I adopted a tortoise last spring."},
        {"speaker": "Katherine", "text": "I restore old harmoniums."},
        {"speaker": "Yusuf", "text": "Your harmonium repairs must take patience."},
        {"speaker": "Katherine", "text": "My friend Kat sells kayaks."},
    ],
}


@pytest.fixture(scope="module")
def memory(tmp_path_factory, consolidate):
    def pairs(_, asked):
        doubted = ((earlier.text, later.text) == (JENKINS, ACTIONS) for earlier, later in asked)
        return [PairJudgement(0.8, 0, 0.2) if each else PairJudgement(0, 0, 1) for each in doubted]

    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    with Memory(home, clock=lambda: START + timedelta(days=20)) as opened, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Judges, "pairs", pairs)
        for space, said in SPACES.items():
            for number, row in enumerate(said):
                fields = {"text": row} if isinstance(row, str) else dict(row)
                time = START + (timedelta(days=9 * number) if space == "doubt" else timedelta(minutes=number))
                opened.remember(relayed=bool(fields.pop("origin", None)), space=space, time=time, **fields)
        consolidate(opened)
        yield opened


def texts(answer):
    return [hit.text for hit in answer.hits]


def test_a_fact_on_the_questions_topic_answers_without_a_word_in_common(memory):
    answer = memory.recall("Where do I work?", space="employer")
    assert texts(answer) == ["My employer is Norvik Bank."]
    assert memory.recall("Where do I work?", space="employer", known_at="2026-02-01").verdict == "none"
    assert memory.recall("Where does my sister work?", space="employer").verdict != "found"


@pytest.mark.parametrize("question", ["Jenkins", "Did we use Jenkins before?"])
@pytest.mark.parametrize("k", [1, 10])
def test_recall_never_shows_a_doubted_fact_without_the_later_one(memory, question, k):
    answer = memory.recall(question, k, space="doubt")
    assert ACTIONS in [fact.quote for fact in answer.facts]
    for budget in range(70, 250, 15):
        prompt = memory.recall(question, k, space="doubt", budget=budget).prompt
        assert JENKINS not in prompt or (ACTIONS in prompt and "2026-03-10" in prompt)


def test_the_later_statement_leads_the_one_that_it_doubts(memory):
    assert texts(memory.recall("Jenkins", space="doubt")) == [ACTIONS, JENKINS]
    assert ACTIONS not in memory.recall("Jenkins", space="doubt", known_at="2026-03-05").prompt


def test_a_brief_never_shows_a_doubted_fact_without_the_later_one(memory):
    prompts = [memory.brief(space="doubt", budget=budget).prompt for budget in range(140, 260, 5)]
    assert JENKINS in prompts[-1]
    assert all(ACTIONS in prompt and "2026-03-10" in prompt for prompt in prompts if JENKINS in prompt)


def test_an_agents_note_leads_for_its_own_words_and_is_labelled(memory):
    answer = memory.recall("What is the flaky checkout test caused by?", space="note")
    assert texts(answer)[0] == NOTE
    assert "an agent's own note, unconfirmed" in answer.prompt
    assert NOTE not in [fact.quote for fact in memory.facts(space="note")]


def test_a_person_is_reached_through_a_trait(memory):
    found = texts(memory.recall("Where does my colleague who plays chess work?", 5, space="trait"))
    assert {"My colleague Ines plays chess.", "Ines is a night nurse."} <= set(found)


def test_a_comparison_has_each_person_by_relation_or_pronoun(memory):
    found = texts(memory.recall("周浩然和林雅婷谁的身高更高？", 4, space="people"))
    assert {"我表哥身高181厘米。", "她身高160cm。"} <= set(found)
    assert texts(memory.recall("160", space="people"))[0] == "她身高160cm。"


def test_a_name_or_a_word_may_be_spelt_another_way(memory):
    answer = memory.recall("What did Yousef adopt?", space="chat")
    assert (answer.verdict, texts(answer)[0]) == ("unsure", "I adopted a tortoise last spring.")
    assert texts(memory.recall("What does Kath restore?", space="chat"))[0] == "I restore old harmoniums."
    assert texts(memory.recall("What does Kat sell?", space="chat"))[0] == "My friend Kat sells kayaks."
    assert "tortoise" in texts(memory.recall("torotise", space="chat"))[0]


def test_what_one_says_of_the_others_experience_is_not_their_own(memory):
    assert memory.recall("Which harmoniums does Katherine restore?", space="chat").verdict == "found"
    assert memory.recall("Which harmoniums does Yusuf repair?", space="chat").verdict != "found"
