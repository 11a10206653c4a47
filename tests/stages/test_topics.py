"""The vocabulary: where statements are filed, and the `topics` command that lists and extends it."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_pipeline import Memory
from memory_pipeline.errors import BadInput

BEES = [
    "My hives swarmed in April.",
    "Both hives survived the frost.",
    "I inspect the hives on Sundays.",
    "The hives stand behind the shed.",
]


def tell(memory, consolidate, *texts, month=1):
    memory.ingest({"text": text, "time": f"2026-{month:02}-{day:02}T09:00Z"} for day, text in enumerate(texts, 1))
    consolidate(memory)


def test_a_statement_is_filed_under_a_topic_and_an_object(memory, consolidate):
    filed = {
        "I live in downtown Lyon, France.": ("residence", "lyon"),
        "I don't eat coriander.": ("food", "cilantro"),
        "We use PostgreSQL.": ("stack", "postgres"),
        "I have three bikes.": ("transport", "bike"),
        "我对花生过敏。": ("allergies", "花生"),
        "The spare key is under the blue pot.": ("other", None),
    }
    tell(memory, consolidate, *filed)

    assert {fact.quote: (fact.topic, fact.object) for fact in memory.facts()} == filed


def test_a_place_agrees_with_its_region_and_its_chinese_name(memory, consolidate):
    tell(memory, consolidate, "I live in France.", "I live in Lyon.", "我住在里昂。")

    (fact,) = memory.facts(topic="residence")
    assert (fact.object, fact.status, len(fact.evidence_ids)) == ("lyon", "active", 3)


def test_private_matters_are_sensitive_and_their_words_at_work_are_not(memory, consolidate):
    private = ["I was diagnosed with diabetes.", "My rent is $1,200.", "I owe the bank a lot.", "我在吃舍曲林。"]
    plain = [
        "We decided to rent the office on Rue Neuve.",
        "I fixed the health check of the payment service.",
        "I bought a lamp for $40 yesterday.",
    ]
    tell(memory, consolidate, *private, *plain)

    assert {fact.quote for fact in memory.facts() if fact.sensitive} == set(private)
    assert {fact.quote for fact in memory.facts() if not fact.sensitive} == set(plain)


def test_topics_counts_the_facts_that_hold(memory, consolidate, cli):
    tell(memory, consolidate, "I live in Lyon.", "I moved to Oslo.", "I don't eat olives.", "I drink tea daily.")

    listed = json.loads(cli("topics", "--json", "--known-at", "2026-02-01").output)
    assert [(topic["key"], topic["facts"]) for topic in listed[:3]] == [("food", 2), ("residence", 1), ("name", 0)]
    assert "Where they live." in cli("topics").output
    assert not any(topic.facts for topic in memory.topics(space="someone else"))


def test_a_suggested_key_can_be_added_and_takes_its_facts_out_of_other(memory, consolidate, cli):
    tell(memory, consolidate, *BEES, "I live in Lyon.")

    (suggestion,) = memory.suggest_topics()
    assert (suggestion.key, suggestion.facts) == ("hive", 4)
    assert "topics --add hive --words hive" in cli("topics", "--suggest", "--known-at", "2026-02-01").output

    assert cli("topics", "--add", "bees", "--words", "hive,honeycomb", "--stale-after-days", 30).exit_code == 0
    consolidate(memory)
    assert {(fact.quote, fact.freshness) for fact in memory.facts(topic="bees")} == {(text, "stale") for text in BEES}
    assert memory.facts(topic="other") == memory.suggest_topics() == []


def test_a_single_valued_key_of_ones_own_keeps_one_value(memory, consolidate):
    memory.add_topic("barber", single_valued=True, personal=True)
    tell(memory, consolidate, "My barber is Enzo.")
    tell(memory, consolidate, "My barber is Marek.", month=6)

    history = memory.facts(topic="barber", history=True)
    assert {fact.object: fact.status for fact in history} == {"enzo": "superseded", "marek": "active"}


def test_adding_keeps_the_files_comments_and_earlier_words(memory, home_path):
    (home_path / "topics.toml").write_text('# mine\n[bees]\nwords = ["hive"]\n')

    assert memory.add_topic("bees", words=["蜂箱"]).words == ("hive", "蜂箱")
    assert (home_path / "topics.toml").read_text("utf-8").startswith("# mine\n")


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--add", "Bee Keeping"], "lower-case"),
        (["--add", "other"], "Choose another key"),
        (["--add", "food", "--single-valued"], "Add a key of your own"),
        (["--add", "bees", "--stale-after-days", "0"], "whole number"),
        (["--words", "hive"], "--add KEY"),
        (["--add", "bees", "--suggest"], "either"),
    ],
)
def test_a_bad_topic_is_refused_with_its_remedy(cli, home_path, arguments, remedy):
    result = cli("topics", *arguments)

    assert result.exit_code != 0
    assert remedy in result.output
    assert not (home_path / "topics.toml").exists()


def test_adding_to_a_file_with_curly_quotes_names_the_line(memory, home_path):
    (home_path / "topics.toml").write_text("[bees]\nwords = [“hive”]\n", "utf-8")
    with pytest.raises(BadInput, match=r"line 2.*straight quotation marks"):
        memory.add_topic("barber")


def test_a_topic_that_ages_too_fast_for_a_taste_gives_its_likings_up(memory, consolidate):
    tell(memory, consolidate, "I love jazz.")
    assert [fact.topic for fact in memory.facts()] == ["music"]
    memory.add_topic("music", stale_after_days=90)
    consolidate(memory)
    assert [fact.topic for fact in memory.facts()] == ["preferences"]


def test_a_mistake_in_the_file_names_the_topic(memory, home_path):
    (home_path / "topics.toml").write_text('[bees]\nword = ["hive"]\n')

    with pytest.raises(BadInput, match=r"topics\.toml, topic 'bees': unknown setting 'word'"):
        memory.topics()


PIECES = (
    "I|I've|my|we|have|had|not|no longer|moved to|live in|quit|stopped|read|hit|on page|of|3|two|fourth|times|"
    "a day|so far|coffee|books|Lyon|Acme|mother|in March|since|until|and|that|,|!|'s|\"|\ue000|²|"
    "《|》|我|不|了|吃|香菜|搬到|已经|本|戒"
)


@pytest.mark.slow
@settings(max_examples=5, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=True))
def test_any_jumble_of_the_grammars_words_is_filed(tmp_path_factory, consolidate, chance):
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    jumbles = [f"I {' '.join(chance.choices(PIECES.split('|'), k=chance.randint(1, 9)))}." for _ in range(400)]
    with Memory(home) as memory:
        memory.ingest({"text": text, "time": "2026-06-01T09:00Z"} for text in jumbles)
        consolidate(memory)

        filed = {fact.topic for fact in memory.facts(history=True)}
        assert filed and filed <= {topic.key for topic in memory.topics()}
