"""Every test gets a home, a key file and a clock of its own, and searches by words unless it asks for a model."""

import shutil
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from memory_pipeline import Memory

WORDS_ONLY = '[embedding]\nmodel = "none"\n'


class Clock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now


@pytest.fixture(autouse=True)
def _apart_from_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORY_PIPELINE_KEY_FILE", str(tmp_path / "keys" / "private.key"))
    monkeypatch.setenv("MEMORY_PIPELINE_HOME", str(tmp_path / "home"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "DAGSTER_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session", autouse=True)
def _dagster_keeps_its_engines():
    """Its storage makes an engine, and so compiles its SQL again, for each statement: a third of a small run.

    They pool nothing, so each statement still gets a connection of its own.
    """
    from dagster._core.storage.event_log.sqlite import sqlite_event_log

    create, kept = sqlite_event_log.create_engine, {}

    def engine_for(url, **options):
        kept[url] = kept.get(url) or create(url, **options)
        return kept[url]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite_event_log, "create_engine", engine_for)
        yield


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def home_path(tmp_path):
    path = tmp_path / "home"
    path.mkdir()
    (path / "config.toml").write_text(WORDS_ONLY)
    return path


@pytest.fixture
def memory(home_path, clock):
    with Memory(home_path, clock=clock) as opened:
        yield opened


@pytest.fixture(scope="session")
def consolidate():
    """A run of the engine without Dagster, which is several times quicker."""
    from memory_pipeline.build.run import run_engine

    return lambda memory: run_engine(memory._home)


@pytest.fixture
def tell(memory, consolidate):
    """Say lines such as "03-01 I live in Lyon.", in 2026, and run."""

    def say(*lines, **fields):
        ids = [memory.remember(line[6:], time=f"2026-{line[:5]}T12:00Z", **fields) for line in lines]
        consolidate(memory)
        return ids

    return say


@pytest.fixture
def home(memory):
    return memory._home


@pytest.fixture(scope="session")
def _filled_homes():
    return {}


@pytest.fixture
def filled_by(_filled_homes, home_path, clock, consolidate, tmp_path_factory):
    """Opens the test's own copy of a home that `fill(memory)` and a run have made, once for all tests."""
    with ExitStack() as opened:

        def copy(fill):
            if fill not in _filled_homes:
                path = shutil.copytree(home_path, tmp_path_factory.mktemp("filled"), dirs_exist_ok=True)
                with Memory(path, clock=clock) as memory:
                    fill(memory)
                    consolidate(memory)
                _filled_homes[fill] = path
            shutil.copytree(_filled_homes[fill], home_path, dirs_exist_ok=True)
            return opened.enter_context(Memory(home_path, clock=clock))

        yield copy


@pytest.fixture
def restored(home_path, clock, consolidate, tmp_path):
    """The facts of another home, which has imported this one's export."""

    def facts(memory, **filters):
        memory.export("jsonl", tmp_path / "log.jsonl")
        (tmp_path / "other").mkdir()
        shutil.copy(home_path / "config.toml", tmp_path / "other")
        with Memory(tmp_path / "other", clock=clock) as other:
            other.ingest(tmp_path / "log.jsonl")
            consolidate(other)
            return other.facts(**filters)

    return facts


@pytest.fixture
def cli(home_path):
    from memory_pipeline.cli import main

    def call(*arguments, input=None):
        return CliRunner().invoke(
            main, ["--home", str(home_path), *map(str, arguments)], input=input, catch_exceptions=False
        )

    return call


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def user_folder(tmp_path, monkeypatch):
    """An empty `~`, where agents keep their settings."""
    folder = tmp_path / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    openclaws = "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", *openclaws):
        monkeypatch.delenv(name, raising=False)
    return folder
