"""A forked child loses no write, and its reads work or say what to do."""

import json
import os
import subprocess
import sys
import textwrap
from urllib.request import urlopen

import pytest
from servers import eventually, free_port, is_listening, running

from memory_pipeline import Memory

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

START = """
import multiprocessing, sys, threading
from memory_pipeline import HomeError, Memory
home, forking = sys.argv[1], multiprocessing.get_context("fork")
def finish(*children):
    for child in children:
        child.join(120)
        child.kill()  # one that hangs must fail the test, not hold it up
        assert child.exitcode == 0, child.exitcode
"""


def program(home, body):
    """In a process of its own, since this one has used Polars."""
    done = subprocess.run([sys.executable, "-c", START + textwrap.dedent(body), home], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def stored(home):
    with Memory(home) as memory:
        return {message.id for message in memory.evidence()}


def test_a_child_writes_after_the_parent_has_closed_and_its_own_close_harms_nobody(home_path):
    program(
        home_path,
        """
        closed, written, other_wrote = forking.Event(), forking.Event(), forking.Event()
        def work():
            closed.wait()
            for n in range(20):
                memory.remember(f"Note {n}.", id=f"child{n}")
            written.set()
            other_wrote.wait()
            memory.close()
        with Memory(home) as memory:
            memory.remember("First.", id="parent")
            (child := forking.Process(target=work)).start()
        closed.set()
        written.wait()
        with Memory(home) as other:
            other.remember("Before the child closes.", id="before")
            other_wrote.set()
            finish(child)
            other.remember("After it.", id="after")
        """,
    )

    assert stored(home_path) == {"parent", "before", "after", *(f"child{n}" for n in range(20))}


def test_a_fork_beside_writing_threads_loses_nothing(home_path):
    program(
        home_path,
        """
        def write(name, count):
            for n in range(count):
                memory.remember(f"Note {n}.", id=f"{name}-{n}")
        with Memory(home) as memory:
            write("first", 1)
            threads = [threading.Thread(target=write, args=(f"thread{n}", 40)) for n in range(3)]
            children = [forking.Process(target=write, args=(f"child{n}", 10)) for n in range(4)]
            for each in threads + children:
                each.start()
            finish(*children)
            for thread in threads:
                thread.join()
        """,
    )

    assert len(stored(home_path)) == 1 + 3 * 40 + 4 * 10


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "answer"),
    [
        ("import polars", "1"),
        ("memory.recall('Lyon')", "spawn"),
        pytest.param(
            "import polars; polars.LazyFrame({'n': range(99_999)}).group_by('n').len().collect()",
            "spawn",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux names threads"),
        ),
    ],
)
def test_a_childs_read_works_or_fails_at_once_with_the_remedy(memory, consolidate, before, answer):
    memory.remember("I live in Lyon.", time="2026-03-01")
    consolidate(memory)

    printed = program(
        memory.home,
        f"""
        def work():
            for each in memory, Memory(home):
                try:
                    print(len(each.recall("Lyon").hits), flush=True)
                except HomeError as error:
                    print(error, flush=True)
                each.remember("Still here.", id="child")
                each.close()
        with Memory(home) as memory:
            {before}
            (child := forking.Process(target=work, daemon=True)).start()
            finish(child)
            assert memory.recall("Lyon").hits
        """,
    )

    assert [answer in line for line in printed.splitlines()] == [True, True]
    assert "child" in stored(memory.home)


APP = """
import json, os, uuid
from memory_pipeline import HomeError, Memory
memory = Memory()
memory.remember("The service started.", id="start")
if os.environ["READS_FIRST"]:
    memory.recall("Lyon")

def app(environ, respond):
    said = memory.remember("A request came.", id=uuid.uuid4().hex)
    try:
        answer = memory.recall("Lyon").hits[0].text
    except HomeError as error:
        answer = str(error)
    respond("200 OK", [])
    return [json.dumps([said, answer]).encode()]
"""


@pytest.mark.slow
@pytest.mark.parametrize(("reads_first", "answer"), [("", "I live in Lyon."), ("yes", "without --preload")])
def test_gunicorn_with_preload(memory, consolidate, tmp_path, reads_first, answer):
    memory.remember("I live in Lyon.", time="2026-03-01")
    consolidate(memory)
    memory.close()
    (tmp_path / "service.py").write_text(APP)
    port = free_port()
    command = [sys.executable, "-m", "gunicorn", "--preload", "--workers", 2, "--timeout", 200, "--max-requests", 8]
    command += ["--chdir", tmp_path, "--bind", f"127.0.0.1:{port}", "service:app"]
    environment = os.environ | {"READS_FIRST": reads_first, "HOME": str(tmp_path)}

    with running(command, tmp_path / "gunicorn.log", env=environment) as server:
        eventually(lambda: is_listening(port), server)
        replies = [json.load(urlopen(f"http://127.0.0.1:{port}", timeout=200)) for _ in range(20)]
        server.terminate()
        assert server.wait(120) == 0

    assert all(answer in text for _, text in replies)
    assert stored(memory.home) >= {"start", *(said for said, _ in replies)}
    assert "[ERROR]" not in server.log.read_text()  # no worker crashed or hung on its way out
