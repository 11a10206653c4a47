"""Times a first run over one evidence file, in this checkout and in another, turn about.

    python benchmarks/first_run.py locomo.jsonl.gz ../older-checkout

Both use this Python's libraries. Models are converted before the clock starts.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent.parent
RUN = """
import sys
from memory_pipeline import Memory

with Memory(sys.argv[1]) as memory:
    memory.ingest(sys.argv[2]) if sys.argv[2] else memory.remember("I live in Lyon.")
    memory.consolidate()
"""


def first_run(checkout: Path, evidence: Path | str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    with tempfile.TemporaryDirectory() as home:
        used, began = _cpu_seconds(), time.perf_counter()
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        subprocess.run([sys.executable, "-c", RUN, home, str(evidence)], cwd=checkout, env=environment, check=True)
        return time.perf_counter() - began, _cpu_seconds() - used


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evidence", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    checkouts = {"this": HERE, "other": arguments.other.resolve()}
    for checkout in checkouts.values():
        first_run(checkout, "")
    rounds = [
        {name: first_run(checkout, arguments.evidence.resolve()) for name, checkout in checkouts.items()}
        for _ in range(arguments.rounds)
    ]
    best = {name: min(each[name] for each in rounds) for name in checkouts}
    for name, (clock, cpu) in best.items():
        print(f"{name}: {clock:.1f} s, {cpu:.1f} CPU s")
    print(f"this / other: {best['this'][0] / best['other'][0]:.2f}")


if __name__ == "__main__":
    main()
