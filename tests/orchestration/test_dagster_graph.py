"""The definitions as a person sees them in the UI, and as a team loads them."""

from importlib import import_module

import dagster as dg
import pytest
import yaml
from paths import ROOT

from memory_pipeline.build.graph import STAGES
from memory_pipeline.errors import BadInput
from memory_pipeline.gates import CHECKED_TABLES, GATES
from memory_pipeline.orchestration.definitions import JOB, build_definitions

GRAPH = """\
associations (memory) <- claims, evidence, facts, links, topics; look_ahead_leakage, provenance
claims (extraction, by month) <- evidence, receipts; look_ahead_leakage, numeric_conditions, provenance
evidence (sources, by month) <- log
facts (memory) <- claims, evidence, links, topics; look_ahead_leakage, numeric_conditions, provenance, volume
forecasts (memory) <- claims, evidence, facts, links, topics; look_ahead_leakage, provenance
links (memory) <- claims, evidence, receipts, topics; look_ahead_leakage, provenance
log (sources) <- nothing
loops (memory) <- claims, evidence, facts, links, topics; look_ahead_leakage, provenance
patterns (memory) <- claims, evidence, facts, links, topics; look_ahead_leakage, provenance
published (serving) <- every stage; not_overdue (a warning)
quarantine (memory, by month) <- claims, evidence; look_ahead_leakage, provenance
receipts (sources) <- log
search_index (memory, by month) <- evidence; provenance
topics (extraction, by month) <- claims; provenance
"""


@pytest.fixture
def graph(home_path):
    return build_definitions(home_path).resolve_asset_graph()


def test_the_graph_is_wired_as_reviewed(graph):
    def describe(node):
        names = {key.path[-1] for key in node.parent_keys}
        parents = "every stage" if names == set(STAGES) else ", ".join(sorted(names)) or "nothing"
        specs = [graph.get_check_spec(key) for key in sorted(node.check_keys)]
        checks = ", ".join(spec.name + " (a warning)" * (not spec.blocking) for spec in specs)
        head = f"{node.key.path[-1]} ({node.group_name}{', by month' * node.is_partitioned})"
        return f"{head} <- {parents}{checks and '; '}{checks}\n"

    assert "".join(sorted(map(describe, graph.asset_nodes))) == GRAPH


def test_dagster_dev_finds_the_graph_in_the_checkouts_workspace(home_path):
    (location,) = yaml.safe_load((ROOT / "workspace.yaml").read_text())["load_from"]
    defs = import_module(location["python_module"]["module_name"]).defs()

    assert len(defs.resolve_all_asset_specs()) == len(GRAPH.splitlines())


def test_every_check_is_on_an_asset_that_can_be_materialized(graph):
    """A misspelt key would switch a gate off without a word."""
    assert {key.name for key in graph.asset_check_keys} == {*GATES, "volume", "not_overdue"}
    for key in graph.asset_check_keys:
        reads = {key.asset_key, *(dep.asset_key for dep in graph.get_check_spec(key).additional_deps)}
        assert reads <= graph.materializable_asset_keys


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_says_what_its_rows_are_and_where_they_come_from(graph, name):
    node = graph.get(dg.AssetKey(name))
    ancestors = dg.AssetSelection.assets(name).upstream().resolve(graph) | {dg.AssetKey("log")}

    assert node.description.startswith("One row per")
    assert node.kinds
    assert {dg.AssetKey(table) for table in STAGES[name].upstream} <= ancestors
    assert all(column.description for column in node.metadata["dagster/column_schema"].columns)
    sources = [dep for deps in node.metadata["dagster/column_lineage"].deps_by_column.values() for dep in deps]
    assert sources
    for source in sources:
        assert source.asset_key in ancestors
        columns = graph.get(source.asset_key).metadata["dagster/column_schema"].columns
        assert source.column_name in [column.name for column in columns]


def test_a_new_topic_changes_the_code_version_of_topics_and_nothing_upstream(memory, home_path):
    def versions():
        return {spec.key.path[-1]: spec.code_version for spec in build_definitions(home_path).resolve_all_asset_specs()}

    before = versions()
    memory.add_topic("bees", words=["hive"])

    changed = {name for name, version in versions().items() if version != before[name]}
    assert changed == {"topics", "links", "facts", "patterns", "associations", "loops", "forecasts", "published"}


@pytest.mark.slow
def test_a_team_runs_it_beside_its_own_assets_under_a_key_prefix(memory, home_path):
    @dg.asset(deps=[["agents", "memory", "published"]])
    def facts():
        """The team's own, with a name that the pipeline uses too."""

    memory.remember("I live in Oslo.", time="2026-03-01T09:00Z")
    defs = dg.Definitions.merge(build_definitions(home_path, key_prefix="agents/memory"), dg.Definitions([facts]))
    dg.Definitions.validate_loadable(defs)
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions("agents_memory_memory_months", ["2026-03"])
        result = defs.resolve_job_def(JOB).execute_in_process(instance=instance, partition_key="2026-03")

    assert [fact.quote for fact in memory.facts()] == ["I live in Oslo."]
    assert defs.resolve_asset_graph().get(facts.key).parent_keys <= {
        event.asset_key for event in result.get_asset_materialization_events()
    }
    materialized = {e.asset_key.path[-1]: e.materialization for e in result.get_asset_materialization_events()}
    lineage = materialized["claims"].metadata["dagster/column_lineage"].value
    assert lineage.deps_by_column["quote"] == [dg.TableColumnDep(["agents", "memory", "evidence"], "text")]


@pytest.mark.parametrize("prefix", [None, "agents"])
def test_a_tables_gates_run_after_it_and_before_all_that_reads_it(home_path, prefix):
    job = build_definitions(home_path, key_prefix=prefix).resolve_job_def(JOB)

    def waits_for(step):
        (name,) = (node.name for node in job.nodes if node.name.removeprefix("agents__") == step)
        outputs = job.dependency_structure.all_upstream_outputs_from_node(name)
        return {output.node_name.removeprefix("agents__") for output in outputs}

    assert waits_for("claims_gates") == {"claims"}
    assert "claims_gates" in waits_for("topics")
    assert {f"{table}_gates" for table in CHECKED_TABLES} <= waits_for("published")


def test_the_schedule_follows_the_settings(home_path):
    def schedule(settings):
        (home_path / "config.toml").write_text(settings)
        found = build_definitions(home_path).resolve_schedule_def("nightly_consolidation")
        return found.cron_schedule, found.execution_timezone, found.default_status.value

    assert schedule("") == ("0 3 * * *", "UTC", "RUNNING")
    assert schedule('timezone = "Asia/Shanghai"\n[schedule]\ncron = "30 1 * * 1"\nenabled = false') == (
        "30 1 * * 1",
        "Asia/Shanghai",
        "STOPPED",
    )
    with pytest.raises(BadInput, match=r"schedule\.cron"):
        schedule('[schedule]\ncron = "61 25 * * *"')
