"""A user's own code in a run, and what keeps a bad deploy of it from readers."""

import shutil

import duckdb
import pytest
from conftest import WORDS_ONLY
from homes import consolidated_home

from memory_pipeline import BadInput, GateFailed, RunFailed
from memory_pipeline.store.snapshots import Snapshots

FOODS = ["cilantro", "olives", "tofu", "lamb", "oysters", "beets", "mango", "kimchi", "lentils", "figs"]
OWN_CODE = """
import polars as pl

def no_lamb(tables):
    return tables["facts"].filter(pl.col("quote").str.contains("lamb"))["id"]

def gives_words(tables):
    return tables["facts"]["quote"].head(1)

def forgets_to_return(tables): ...

def stumbles(given):
    raise ValueError("I don't eat lamb.")

def nothing(messages):
    return []

def first_half(messages):
    return [{"evidence_id": m.id, "quote": m.text, "kind": "preference"} for m in messages if m.id < "m5"]

def careless(messages):
    for message in messages:
        yield {"evidence_id": message.id, "quote": message.text.replace("I don't ", "")}
        yield {"evidence_id": message.id, "quote": "I am a millionaire."}
"""


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    rows = [
        {"id": f"m{n}", "text": f"I don't eat {food}.", "time": f"2026-03-{n + 1:02}T09:00Z"}
        for n, food in enumerate(FOODS)
    ]
    return consolidated_home(tmp_path_factory.mktemp("own"), rows)


@pytest.fixture
def home_path(shared_home, tmp_path):
    path = shutil.copytree(shared_home, tmp_path / "home")
    (path / "mine.py").write_text(OWN_CODE)
    return path


@pytest.fixture
def use(home_path):
    def configure(*, extractor="local", gate=None):
        gates = f'[gates]\nextra = ["{gate}"]\n' if gate else ""
        (home_path / "config.toml").write_text(f'{WORDS_ONLY}[extraction]\nextractor = "{extractor}"\n{gates}')

    return configure


def test_an_own_gate_blocks_publishing_until_its_row_is_retracted(memory, consolidate, use, cli):
    use(gate="mine:no_lamb")
    memory.remember("I live in Oslo.")
    with pytest.raises(GateFailed) as failure:
        consolidate(memory)

    (offence,) = failure.value.offences
    assert (offence.gate, offence.table, offence.space) == ("no_lamb", "facts", "default")
    assert memory.facts("residence") == []
    assert cli("status", "--check").exit_code == 1

    memory.retract(offence.id, "against our rules")
    consolidate(memory)
    assert memory.facts("residence") and memory.status().problems == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"gate": "mine:gives_words"}, "not an id"),
        ({"gate": "mine:forgets_to_return"}, "returned NoneType"),
        ({"gate": "mine:stumbles"}, r"ValueError at home/mine\.py:13"),
        ({"gate": "mine:absent"}, "no function `absent`"),
        ({"extractor": "mine:stumbles"}, r"ValueError at home/mine\.py:13"),
        ({"extractor": "absent:extract"}, "can't be loaded"),
    ],
)
def test_own_code_that_fails_publishes_nothing_and_quotes_nobody(memory, consolidate, use, setting, message):
    use(**setting)
    with pytest.raises((RunFailed, BadInput), match=message) as failure:
        consolidate(memory)

    assert "I don't eat" not in f"{failure.value} {memory.status().problems}"
    assert len(memory.facts()) == len(FOODS)


def test_an_extractor_that_cannot_be_loaded_never_stops_forget(memory, use):
    use(extractor="absent:extract")

    assert memory.forget("m3").purged


@pytest.mark.parametrize("named", ["no_colon", "a:provenance", "a b:c"])
def test_a_gate_that_is_badly_named_is_refused(cli, use, named):
    use(gate=named)

    assert "`gates" in cli("status").output


def test_an_own_extractors_claims_pass_admission(memory, consolidate, use):
    before = [fact.quote for fact in memory.facts()]
    use(extractor="mine:careless")
    consolidate(memory)

    assert [fact.quote for fact in memory.facts()] == before  # widened over the negation that it left out
    assert set(memory.table("claims")["extractor"]) == {"mine:careless"}
    assert [row.reason for row in memory.quarantine()] == ["quote_not_found"] * len(FOODS)


def test_the_built_in_extractor_can_be_named_like_any_other(memory, consolidate, use):
    before = memory.facts()
    use(extractor="memory_pipeline.stages.claims:extract_claims")
    consolidate(memory)

    assert memory.facts() == before


def test_an_emptying_deploy_is_previewed_and_blocked(memory, consolidate, use, cli):
    use(extractor="mine:nothing")
    preview = cli("backfill", "claims", "--preview").output
    assert "10 removed" in preview and "10 facts would fall to 0" in preview
    assert memory.status().problems == []

    with pytest.raises(GateFailed, match="--accept-volume"):
        consolidate(memory)
    assert len(memory.facts()) == len(FOODS) and "volume" in memory.status().problems[0]

    use()
    consolidate(memory)
    assert len(memory.facts()) == len(FOODS) and memory.status().problems == []


@pytest.mark.slow
def test_a_blocked_fall_is_published_once_it_is_accepted(memory, use, cli):
    use(extractor="mine:nothing")
    assert cli("run").exit_code == 1
    assert memory.status().last_run.gates["volume"] == 1

    assert "fall from 10 to 0" in cli("run", "--accept-volume").output
    assert memory.facts() == [] and cli("status", "--check").exit_code == 0


def test_many_small_spaces_cannot_be_emptied_either(memory, consolidate, use):
    memory.forget(everything=True)
    memory.ingest({"text": "I live in Oslo.", "space": f"s{number}"} for number in range(6))
    consolidate(memory)  # `forget` explained that fall
    use(extractor="mine:nothing")

    with pytest.raises(GateFailed, match="6 facts would fall to 0"):
        consolidate(memory)


def test_a_large_fall_warns_and_is_rolled_back_with_the_later_retractions(memory, consolidate, use, cli, caplog):
    use(extractor="mine:first_half")
    consolidate(memory)
    assert "fall from 10 to 5" in caplog.text
    memory.retract(memory.facts()[0].id, "wrong")

    assert "10 facts" in cli("rollback").output
    assert len(memory.facts()) == len(FOODS) - 1 and memory.status().published.rolled_back
    assert "no earlier snapshot" in cli("rollback").output

    use()
    consolidate(memory)
    assert len(memory.facts()) == len(FOODS) - 1 and not memory.status().published.rolled_back


def test_a_rollback_never_brings_back_what_was_forgotten(memory, consolidate):
    memory.remember("I live in Oslo.")
    consolidate(memory)
    memory.forget("m3")
    with pytest.raises(RunFailed, match="no earlier snapshot"):
        memory.rollback()

    memory.remember("I keep bees.")
    consolidate(memory)
    memory.rollback()
    assert memory.facts("residence") and not [fact for fact in memory.facts() if "lamb" in fact.quote]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_snapshot_that_the_program_has_open_in_duckdb_is_read_as_ever(memory, read_only):
    snapshots = Snapshots(memory.home / "derived")
    with duckdb.connect(snapshots.path(snapshots.current().name), read_only):
        assert memory.status().problems == [] and len(memory.facts()) == len(FOODS)
