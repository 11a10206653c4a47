"""`RemoteMemory` and `AsyncMemory` give what `Memory` gives, and commands find a running server."""

import asyncio
from datetime import date

import pytest
from conftest import Clock
from served import served

from memory_pipeline import AsyncMemory, BadInput, Denied, NotFound, RemoteMemory, Unreachable
from memory_pipeline.client import remote
from memory_pipeline.client.calls import CALLS
from memory_pipeline.client.discovery import advertised
from memory_pipeline.server.listener import listen

SPACE = "acme/kim ?%2F."
ROWS = [
    {"id": "a/b", "time": "2029-10-01T09:00+08:00", "text": "I live in Lisbon.", "metadata": {"n": [1]}},
    {"id": "..", "time": "2029-12-20", "text": "I moved to Oslo.", "tags": ["move"]},
    {"time": "2029-12-21", "text": "I will finish the report by Friday."},
    {"time": "2029-12-22", "text": "The API's latency is 20 ms."},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("clients"), clock=Clock()) as running:
        running.remote(SPACE).ingest(ROWS)
        running.run()
        yield running


@pytest.mark.parametrize(
    "read",
    [
        lambda m, **s: m.recall("Where do I live?", 3, ids=True, **s),
        lambda m, **s: m.brief(budget=None, **s),
        lambda m, **s: m.facts(None, True, **s),
        lambda m, **s: m.facts(known_at=date(2029, 11, 1), metadata={"n": [1]}, **s),
        lambda m, **s: list(m.evidence(**s)),
        lambda m, **s: list(m.evidence(tags="move", **s)),
        lambda m, **s: [m.why("a/b", **s), m.why("..", **s)],
        lambda m, **s: m.history(**s),
        lambda m, **s: m.diff("2029-11-01", **s),
        lambda m, **s: m.topics(**s)[:7] + m.loops(**s) + m.patterns(**s) + m.quarantine(**s) + m.review(**s),
    ],
)
def test_a_remote_read_equals_the_local_one(server, monkeypatch, read):
    monkeypatch.setattr(remote, "PAGE_ITEMS", 3)

    assert read(server.remote(SPACE)) == read(server.memory, space=SPACE) != []


def test_the_client_has_every_call_that_the_server_has():
    assert [name for name in CALLS if not hasattr(RemoteMemory, name)] == []


def test_a_long_import_is_sent_in_parts_and_reported_whole(server, monkeypatch):
    monkeypatch.setattr(remote, "BATCH_MESSAGES", 2)
    rows = ({"id": n, "text": f"Line {n}."} if n != 3 else {} for n in range(5))

    report = server.remote("long").ingest(rows)

    assert (report.added, report.roles, [each.place for each in report.problems]) == (4, {"user": 4}, ["record 4"])


def test_errors_and_notices_come_through(server, caplog):
    agent = server.remote("errors")
    id = agent.remember("My key is ghp_" + "a1" * 18)

    assert "Credentials masked" in caplog.text
    for error, call in (
        (NotFound, lambda: agent.why("absent")),
        (BadInput, lambda: agent.facts(known_at="soon")),
        (BadInput, lambda: agent.ingest("notes.md")),
        (Denied, lambda: agent.forget(id)),
        (Denied, lambda: agent.evidence(space=SPACE)),
        (BadInput, lambda: RemoteMemory("127.0.0.1:1", "token")),
    ):
        with pytest.raises(error):
            call()
    assert server.remote("errors", "owner").forget(id).evidence_ids == [id]


def test_a_server_that_does_not_answer_is_named():
    with listen("127.0.0.1", 0) as silent:
        client = RemoteMemory(f"http://127.0.0.1:{silent.getsockname()[1]}", "token", timeout=0.05)
        with client, pytest.raises(Unreachable, match=r"127\.0\.0\.1"):
            client.brief()


@pytest.mark.parametrize("where", ["local", "remote"])
def test_async_calls_can_be_gathered(server, home_path, where):
    async def story():
        async with AsyncMemory(home_path if where == "local" else server.remote("async")) as memory:
            ids = await asyncio.gather(*(memory.remember(f"Line {n}.", id=f"m{n}") for n in range(5)))
            assert sorted(message.id for message in await memory.evidence()) == ids
            assert (await memory.recall("Line 3")).hits[0].evidence_id == "m3"
            assert await memory.loops() == []

    asyncio.run(story())


def test_a_command_asks_the_server_only_while_it_runs(server, home_path, cli):
    """The address is left in an empty home, so any answer is the server's."""
    question = ("recall", "--space", SPACE, "--json", "Where do I live?")
    with advertised(home_path, server.url, server.token(None, "read")):
        assert "Oslo" in cli(*question).stdout
        assert "Oslo" not in cli(*question, "--private").stdout
        left_by_a_kill = (home_path / "server.json").read_bytes()
    (home_path / "server.json").write_bytes(left_by_a_kill)

    assert '"none"' in cli(*question).stdout
