"""Each gate against a stored table that is damaged in just one way."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import duckdb
import pytest

from memory_pipeline import Memory
from memory_pipeline.build.run import Run
from memory_pipeline.errors import GateFailed, Offence
from memory_pipeline.gates import GATES, replay
from memory_pipeline.stages import fact_history
from memory_pipeline.stages.facts import groups

NOW = datetime(2030, 1, 1, tzinfo=UTC)
HISTORY = [
    ("lisbon", "2026-01-05", "I live in Lisbon."),
    ("cats", "2026-01-06", "I have 2 cats."),
    ("meat", "2026-01-07", "I don't eat meat."),
    ("meat-again", "2026-02-07", "I don't eat meat."),
    ("sister", "2026-01-08", "My sister said she works at Acme."),
    ("review", "2026-01-09", "I work from home if the trains are late."),
    ("latency", "2026-01-10", "Our API latency is 80 ms under 50 concurrent users."),
    ("rain", "2026-01-11", "如果下雨，我就在家办公。"),
    ("deploy-1", "2026-01-16", "I deployed the shop today and it failed."),
    ("deploy-2", "2026-01-23", "I deployed the shop today and it failed again."),
    ("deploy-3", "2026-01-30", "I deployed the shop today and it broke checkout."),
    ("oslo", "2026-03-01", "I moved to Oslo."),
    ("taxes", "2026-03-02", "I need to file my taxes by April 15."),
    ("guess", "2026-03-03", "You live in Lisbon.", {"role": "assistant"}),
    ("outlook", "2026-03-03", "The user will move to Rome.", {"role": "forecast"}),
    ("note", "2026-03-03", "I live in Lisbon.", {"origin": "agent-note"}),
    ("page", "2026-03-03", "I live in Lisbon.", {"role": "tool", "origin": "tool:browser"}),
    ("thanks", "2026-03-04", "Thanks!"),
    ("foreign", "2026-01-05", "I live in Lisbon.", {"space": "neighbour"}),
]

# Which row to damage: its table, and the condition that finds it.
claim = {name: ("claims", f"evidence_id = '{name}'") for name, *_ in HISTORY}
fact = {name: ("facts", f"evidence_ids[1] = '{name}'") for name, *_ in HISTORY}
PATTERN, LOOP, FORECAST = (("patterns", "true"), ("loops", "quote LIKE '%taxes%'"), ("forecasts", "true"))


def requote(words):
    """Make a claim a faithful copy of only some of its sentence."""
    start = f"start + instr(quote, $${words}$$) - 1"
    return f'quote = $${words}$$, statement = $${words}$$, start = {start}, "end" = {start} + {len(words)}'


DAMAGE = {
    "provenance": [
        ("no_evidence", fact["cats"], "evidence_ids = [], claim_ids = [], evidence_known_from = []"),
        ("no_evidence", PATTERN, "evidence_ids = []"),
        ("missing_evidence", claim["cats"], "evidence_id = 'nowhere'"),
        ("missing_evidence", claim["lisbon"], "evidence_id = 'foreign'"),
        ("missing_evidence", fact["cats"], "evidence_ids = ['foreign']"),
        ("missing_evidence", LOOP, "evidence_ids = ['nowhere']"),
        ("missing_evidence", PATTERN, "counter_evidence_ids = ['nowhere']"),
        ("missing_claim", fact["cats"], "claim_id = 'nowhere', claim_ids = ['nowhere']"),
        ("evidence_mismatch", fact["cats"], "evidence_ids = ['lisbon']"),
        ("evidence_mismatch", fact["cats"], "evidence_ids = ['cats', 'lisbon']"),
        ("quote_not_at_span", claim["lisbon"], "quote = 'I live in Madrid.', statement = 'I live in Madrid.'"),
        ("quote_not_at_span", claim["lisbon"], "start = start + 1"),
        ("quote_not_at_span", fact["cats"], "quote = 'I have 2 dogs.'"),
        ("statement_differs_from_claim", fact["lisbon"], "statement = 'I live in Madrid.'"),
        ("drops_negation", claim["meat"], requote("eat meat.")),
        ("drops_negation", claim["meat"], "statement = 'The user eats meat.'"),
        ("adds_negation", claim["lisbon"], "statement = 'The user does not live in Lisbon.'"),
        ("drops_attribution", claim["sister"], requote("she works at Acme.")),
        ("drops_attribution", claim["sister"], "statement = 'She works at Acme.'"),
        ("untrusted_source", claim["lisbon"], "evidence_id = 'guess'"),
        ("untrusted_source", claim["lisbon"], "evidence_id = 'note'"),
        ("untrusted_source", claim["lisbon"], "evidence_id = 'page', source = 'tool'"),
        ("untrusted_source", fact["cats"], "evidence_ids = ['outlook']"),
        ("untrusted_source", PATTERN, "evidence_ids = list_append(evidence_ids, 'guess')"),
        ("wrong_source", fact["cats"], "source = 'tool'"),
        ("too_deep", PATTERN, "depth = 2"),
        ("too_deep", PATTERN, "evidence_ids = list_append(evidence_ids, id)"),
        ("too_deep", fact["cats"], "evidence_ids = [(SELECT min(id) FROM forecasts)]"),
    ],
    "numeric_conditions": [
        ("number_not_in_quote", claim["cats"], "statement = 'The user has 3 cats.'"),
        ("number_not_in_quote", claim["cats"], "statement = 'The user has twelve cats.'"),
        ("number_not_in_quote", claim["latency"], "statement = replace(quote, '80', '8')"),
        ("number_not_in_quote", fact["cats"], "statement = 'I have 3 cats.'"),
        ("drops_qualifier", claim["review"], requote("I work from home")),
        ("drops_qualifier", claim["review"], "statement = 'The user works from home.'"),
        ("drops_qualifier", claim["rain"], requote("我就在家办公。")),
        ("number_without_conditions", claim["cats"], "conditions = []"),
        ("number_without_conditions", fact["cats"], "conditions = []"),
        ("measurement_without_setting", claim["latency"], "conditions = ['as of 2026-01-10']"),
        ("condition_not_in_evidence", claim["latency"], "conditions = ['on staging']"),
        ("condition_not_in_evidence", claim["cats"], "conditions = ['as of 2029-01-01']"),
        ("conditions_differ_from_claim", fact["review"], "conditions = []"),
    ],
    "look_ahead_leakage": [
        ("known_before_evidence", claim["oslo"], "known_from = known_from - INTERVAL 1 SECOND"),
        ("known_before_evidence", fact["oslo"], "known_from = known_from - INTERVAL 1 DAY"),
        ("known_before_evidence", fact["meat"], "evidence_known_from = [known_from, known_from]"),
        ("known_before_evidence", PATTERN, "known_from = '2026-01-20'"),
        ("known_before_evidence", LOOP, "known_from = '2026-01-20'"),
        ("cites_after_prediction", FORECAST, "predicted_at = known_from, evidence_ids = ['taxes', 'thanks']"),
        ("replay_differs", fact["lisbon"], "valid_to = '2026-03-01 09:00:00+00'"),
        ("replay_differs", fact["lisbon"], "known_to = known_to - INTERVAL 1 DAY"),
    ],
}
CASES = {
    f"{reason}-{row[0]}-{number}": (gate, reason, row, change)
    for gate, cases in DAMAGE.items()
    for number, (reason, row, change) in enumerate(cases)
}
ONE_A_REASON = {case[1]: case for case in reversed(CASES.values())}
ONE_A_GATE = [
    ("provenance", "drops_negation", claim["meat"], requote("eat meat.")),
    ("numeric_conditions", "number_without_conditions", claim["cats"], "conditions = []"),
    ("look_ahead_leakage", "known_before_evidence", fact["oslo"], "known_from = known_from - INTERVAL 1 DAY"),
]


@pytest.fixture(scope="module")
def sound_home(tmp_path_factory, consolidate):
    path = tmp_path_factory.mktemp("gates")
    (path / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    with Memory(path, clock=lambda: NOW) as memory:
        for id, day, text, *fields in HISTORY:
            memory.ingest([{"id": id, "time": f"{day}T09:00Z", "text": text, **dict(*fields)}])
        consolidate(memory)
    return path


@pytest.fixture
def memory(sound_home, tmp_path):
    with Memory(shutil.copytree(sound_home, tmp_path / "copy"), clock=lambda: NOW) as opened:
        yield opened


def execute(memory, sql):
    with duckdb.connect(memory._home.work_file) as work:
        return work.execute(sql).fetchall()


def damage(memory, row, change):
    """Change one row, in all its versions, and return its id."""
    table, which = row
    ((id,),) = execute(memory, f"SELECT min(id) FROM {table} WHERE space = 'default' AND {which}")
    assert id, "the history has no such row"
    execute(memory, f"UPDATE {table} SET {change} WHERE id = '{id}'")
    return id


def refusal(run):
    with pytest.raises(GateFailed) as failure:
        run()
    return {(offence.gate, offence.table, offence.id, offence.reason) for offence in failure.value.offences}


def publish(memory):
    with Run(memory._home) as run:
        run.publish()


def snapshots(memory):
    return {path for path in memory._home.derived.rglob("*.duckdb") if path != memory._home.work_file}


def test_sound_tables_pass(memory):
    with Run(memory._home) as run:
        assert run.check() == []


@pytest.mark.parametrize(("gate", "reason", "row", "change"), ONE_A_REASON.values(), ids=ONE_A_REASON)
def test_a_gate_names_the_damaged_row(memory, gate, reason, row, change):
    id = damage(memory, row, change)

    with Run(memory._home) as run:
        assert Offence(gate, row[0], "default", id, reason) in run.check([row[0]])


@pytest.mark.parametrize(
    ("gate", "reason", "row", "change"),
    [
        pytest.param(*case, id=name, marks=() if case in ONE_A_GATE else pytest.mark.slow)
        for name, case in CASES.items()
    ],
)
def test_readers_keep_the_last_snapshot_until_the_row_is_retracted(memory, consolidate, gate, reason, row, change):
    published, facts = snapshots(memory), memory.facts(history=True)
    id = damage(memory, row, change)

    assert (gate, row[0], id, reason) in refusal(lambda: publish(memory))
    assert (snapshots(memory), memory.facts(history=True)) == (published, facts)

    memory.retract(id, "failed a gate")
    consolidate(memory)
    assert snapshots(memory) - published


@pytest.mark.slow
@pytest.mark.parametrize(("gate", "reason", "row", "change"), ONE_A_GATE, ids=GATES)
def test_a_dagster_run_publishes_nothing_until_the_row_is_retracted(memory, gate, reason, row, change):
    facts = memory.facts()
    id = damage(memory, row, change)
    memory.remember("I play the cello.", time="2026-03-05T09:00Z")

    assert (gate, row[0], id, reason) in refusal(memory.consolidate)
    assert memory.facts() == facts

    memory.retract(id, "failed a gate")
    memory.consolidate()
    assert "I play the cello." in [fact.quote for fact in memory.facts()]


def test_retracting_one_row_excuses_no_other(memory, consolidate):
    cats = damage(memory, claim["cats"], "conditions = []")
    latency = damage(memory, claim["latency"], "conditions = []")
    memory.retract(cats, "failed a gate")

    offenders = {id for _, table, id, _ in refusal(lambda: consolidate(memory)) if table == "claims"}
    assert offenders == {latency}


def test_a_row_that_strays_into_another_space_has_no_evidence_there(memory):
    id = damage(memory, claim["cats"], "space = 'neighbour'")

    with Run(memory._home) as run:
        assert Offence("provenance", "claims", "neighbour", id, "missing_evidence") in run.check(["claims"])


def test_the_replay_notices_a_fact_that_was_dropped(memory):
    ((id,),) = execute(memory, "DELETE FROM facts WHERE evidence_ids = ['cats'] RETURNING id")

    assert refusal(lambda: publish(memory)) == {("look_ahead_leakage", "facts", id, "replay_differs")}


def test_the_replay_of_a_large_space_looks_at_what_has_changed_first(memory, monkeypatch):
    monkeypatch.setattr(replay, "REPLAYED_IN_FULL", 0)
    monkeypatch.setattr(replay, "SAMPLED_GROUPS", 1)
    id = damage(memory, fact["lisbon"], "valid_to = '2026-03-01 09:00:00+00'")

    assert refusal(lambda: publish(memory)) == {("look_ahead_leakage", "facts", id, "replay_differs")}


def test_the_look_ahead_gate_covers_fact_history(memory, monkeypatch):
    monkeypatch.setattr(fact_history, "evidence_known_at", lambda version, _: list(version.evidence_ids))
    execute(memory, "DELETE FROM checked")
    (meat,) = [fact.id for fact in memory.facts() if "meat" in fact.quote]

    assert ("look_ahead_leakage", "facts", meat, "history_looks_ahead") in refusal(lambda: publish(memory))


def test_the_replay_catches_a_fact_engine_that_peeks_ahead(memory, consolidate, monkeypatch):
    """The stored rows and a full replay agree here, so only a cut can tell."""

    def with_hindsight(members, digest, rulings, honest=groups.derive_versions):
        versions = honest(members, digest, rulings)
        ends = {version.id: version.valid_to for version in versions}
        return [replace(version, valid_to=ends[version.id]) for version in versions]

    monkeypatch.setattr(groups, "derive_versions", with_hindsight)
    memory.remember("I live in Lyon.", time="2026-01-01T09:00Z", space="new")
    memory.remember("I moved to Bern.", time="2026-06-01T09:00Z", space="new")

    assert {reason for *_, reason in refusal(lambda: consolidate(memory))} == {"replay_differs"}
