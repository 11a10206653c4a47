"""Short versions of the fault benchmarks."""

import subprocess
import sys

import pytest
from paths import ROOT

pytestmark = pytest.mark.slow


def benchmark(script, *arguments):
    path = ROOT / "benchmarks" / script
    done = subprocess.run([sys.executable, path, *arguments], capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_kill_at_any_point_loses_nothing():
    assert "12 kills, 0 failures" in benchmark("crashes.py", "--kills", "12")


def test_writers_readers_and_runs_share_a_home():
    assert "0 lost, equal to a rebuild: True" in benchmark("crowd.py", "--seconds", "45")


def test_a_server_under_load_is_killed_and_loses_nothing():
    small = ("--words-only", "--messages", "200", "--spaces", "4", "--seconds", "30", "--kills", "1", "--rounds", "1")
    assert " 0 lost, 1 kills" in benchmark("serving.py", "fresh", "overhead", "load", *small)
