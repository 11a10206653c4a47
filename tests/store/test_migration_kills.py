"""A home of format 1 migrates whole or not at all, wherever the process is killed."""

import itertools
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from paths import DATA

from memory_pipeline import Memory

pytestmark = pytest.mark.slow

DYING = """
import os, signal, sqlite3, sys
from memory_pipeline import Memory

connect, changes = sqlite3.connect, []

def trace(sql):
    changes.extend(word for word in ("ALTER ", "CREATE ", "user_version =", "COMMIT") if word in sql)
    if len(changes) > int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(trace)
    return connection

sqlite3.connect = traced
Memory(sys.argv[1]).close()
"""


def dump(home):
    with closing(sqlite3.connect(home / "log.sqlite")) as log:
        return log.execute("PRAGMA user_version").fetchone(), list(log.iterdump())


def test_a_kill_at_each_step_leaves_format_1_and_the_next_opening_migrates(tmp_path, clock):
    shutil.unpack_archive(DATA / "format_1" / "home.zip", tmp_path)
    home, unharmed = tmp_path / "home", shutil.copytree(tmp_path / "home", tmp_path / "unharmed")
    before = dump(home)

    for step in itertools.count():
        if (status := subprocess.run([sys.executable, "-c", DYING, home, str(step)]).returncode) == 0:
            break
        assert (status, dump(home)) == (-signal.SIGKILL, before)

    assert step > 3
    with Memory(home, clock) as migrated, Memory(unharmed, clock) as expected:
        assert list(migrated.evidence()) == list(expected.evidence()) != []
        migrated.remember("Labelled.", tags=["new"])
        assert [message.text for message in migrated.evidence(tags="new")] == ["Labelled."]
