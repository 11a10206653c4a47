"""`memory-pipeline ui`, with the real webserver and daemon. The tests share one server, and the last one stops it."""

import json
import os
import shutil
import signal
import socket
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from urllib.parse import quote

import dagster as dg
import duckdb
import pytest
from conftest import WORDS_ONLY
from servers import PATIENCE_SECONDS, eventually, free_port, is_listening, running, survivors

from memory_pipeline import GateFailed, Memory
from memory_pipeline.build.run import Run
from memory_pipeline.store.tables import DUCKDB_CONFIG

MARKER = "zanzibarite"


@dataclass
class Ui:
    process: Popen
    port: int
    home: Path
    memory: Memory
    records: dg.DagsterInstance
    first_run: str


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ui")
    (home := folder / "home").mkdir()
    (home / "config.toml").write_text(WORDS_ONLY + "[schedule]\nenabled = false\n")
    with pytest.MonkeyPatch.context() as patch, Memory(home) as memory:
        patch.setenv("MEMORY_PIPELINE_KEY_FILE", str(folder / "private.key"))
        memory.remember(f"I collect {MARKER}.", time="2024-01-01T09:00Z")
        memory.remember("I don't eat cilantro.", time="2024-02-01T09:00Z")
        first_run, port = memory.consolidate().run_id, free_port()
        command = [sys.executable, "-m", "memory_pipeline", "ui", "--home", home, "--port", port]
        with (
            running(command, folder / "ui.log") as process,
            dg.DagsterInstance.from_config(f"{home}/dagster") as records,
        ):
            eventually(lambda: is_listening(port), unless_ended=process)
            yield Ui(process, port, home, memory, records, first_run)


@pytest.fixture
def page(ui):
    from playwright.sync_api import expect, sync_playwright

    url = f"http://127.0.0.1:{ui.port}"
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=shutil.which("chromium"))) as browser,
    ):
        page = browser.new_page(base_url=url, viewport={"width": 2400, "height": 1400}, reduced_motion="reduce")
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        yield page


def photograph_graph(page, path):
    page.set_viewport_size({"width": 2400, "height": 2900})
    page.goto("/asset-groups")
    page.get_by_role("button", name="Materialize all").wait_for()
    page.keyboard.press("Alt+e")  # expands the groups
    page.locator("foreignObject").get_by_text("published", exact=True).first.wait_for()
    page.wait_for_timeout(15_000)  # the assets' states arrive a few at a time
    page.screenshot(path=path)


def test_a_port_in_use_is_named_before_any_server_starts(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("ui", "--port", taken.getsockname()[1])

    assert result.exit_code
    assert "Choose another --port" in result.output


@pytest.mark.slow
def test_a_file_dropped_in_the_inbox_becomes_a_fact(ui):
    message = {"text": "I live in Oslo.", "time": "2023-11-01T09:00:00Z"}  # a month that has no partition yet
    (ui.home / "inbox" / "notes.jsonl").write_text(json.dumps(message) + "\n")

    eventually(lambda: ui.memory.facts(topic="residence"), unless_ended=ui.process)

    assert [fact.quote for fact in ui.memory.facts(topic="residence")] == ["I live in Oslo."]
    by_the_sensor = dg.RunsFilter(tags={"dagster/sensor_name": "inbox"}, statuses=[dg.DagsterRunStatus.SUCCESS])
    (run,) = eventually(lambda: ui.records.get_runs(by_the_sensor), unless_ended=ui.process)
    assert run.tags["dagster/partition"] == "2023-11"


@pytest.mark.browser
def test_a_person_browses_the_graph_reads_a_check_and_launches_a_backfill(ui, page):
    from playwright.sync_api import expect

    page.goto("/runs")
    expect(page.get_by_role("link", name=ui.first_run[:8])).to_be_visible()

    page.goto("/assets/patterns?view=checks")
    expect(page.get_by_text("Passed", exact=True).first).to_be_visible()
    expect(page.get_by_role("row", name="offending_count 0")).to_be_visible()

    if screenshot := os.environ.get("GRAPH_SCREENSHOT"):  # for the README
        photograph_graph(page, screenshot)
        pytest.skip("only the picture was asked for")

    page.goto(f"/asset-groups~{quote('key:topics+')}")
    backfill_button = page.get_by_role("button", name="Materialize all")
    expect(backfill_button).to_be_visible()
    page.keyboard.press("Alt+e")  # expands the groups
    for asset in ("topics", "facts", "published"):
        expect(page.locator("foreignObject").get_by_text(asset, exact=True).first).to_be_visible()

    facts, months = ui.memory.facts(), {f"{message.observed_at:%Y-%m}" for message in ui.memory.evidence()}
    backfill_button.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="All", exact=True).click()
    dialog.get_by_role("button", name="Launch backfill").click()
    (backfill,) = eventually(ui.records.get_backfills)
    page.close()

    def finished():
        runs = ui.records.get_runs(dg.RunsFilter.for_backfill(backfill.backfill_id))
        assert not any(run.is_failure for run in runs)
        return runs if [run.is_success for run in runs] == [True, True] else None

    the_rest, topics = eventually(finished, unless_ended=ui.process)
    assert topics.asset_selection == {dg.AssetKey("topics")}
    assert dg.AssetKey("published") in the_rest.asset_selection
    restated = ui.records.fetch_materializations(dg.AssetKey("topics"), len(months)).records
    redone = {each.partition_key: each.asset_materialization.metadata["parts_redone"].value for each in restated}
    assert redone == dict.fromkeys(months, 1)
    assert ui.memory.status().last_run.gates == {"provenance": 0, "numeric_conditions": 0, "look_ahead_leakage": 0}
    assert ui.memory.facts() == facts


@pytest.mark.browser
def test_a_bad_claim_turns_claims_red_and_no_asset_after_it(ui, page):
    from playwright.sync_api import expect

    with Run(ui.memory._home) as run:  # for its lock, since the sensor may start a run at any moment
        run.derive("evidence")
        with duckdb.connect(ui.memory._home.work_file, config=DUCKDB_CONFIG) as work:
            work.execute("UPDATE claims SET start = start + 1 WHERE quote LIKE '%cilantro%'")
    with pytest.raises(GateFailed) as failure:
        ui.memory.consolidate()

    page.goto("/assets/claims?view=checks&checkDetail=provenance")
    expect(page.get_by_text(failure.value.offences[0].id).first).to_be_visible()
    expect(page.get_by_text("Failed", exact=True).first).to_be_visible()
    page.goto("/assets/patterns?view=checks&checkDetail=provenance")
    expect(page.get_by_text("Latest execution")).to_be_visible()  # which never began, so it names no row
    expect(page.get_by_role("row", name="offending_count 1")).to_have_count(0)
    events = ui.records.all_logs(ui.memory.status().last_run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = [event.dagster_event.event_specific_data for event in events]
    assert [each.asset_check_key.to_user_string() for each in results if not each.passed] == ["claims:provenance"]


@pytest.mark.slow
def test_ctrl_c_stops_the_webserver_and_the_daemon(ui):
    eventually(ui.records.get_daemon_heartbeats, unless_ended=ui.process)

    os.killpg(ui.process.pid, signal.SIGINT)  # as a terminal does

    assert ui.process.wait(PATIENCE_SECONDS) == 0
    assert not is_listening(ui.port)
    eventually(lambda: not survivors(ui.process))
    printed = ui.process.log.read_text()
    assert "Traceback" not in printed
    assert MARKER not in printed
