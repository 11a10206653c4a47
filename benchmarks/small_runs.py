"""What one new message costs a warm process: small_runs.py [HOME...] [--runs N] [--keep DIR] [--profile]

A HOME is SPACESxMESSAGES (default: 1x10000 1x100000 1000x10). It works by words alone, so the model's time is
left out. The figure is the median CPU time of a run without Dagster, as the server makes.
"""

import argparse
import cProfile
import gc
import pstats
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import workload

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine


def say(memory: Memory) -> str:
    number = memory._home.log.head()
    said_at = workload.START + workload.SPAN + timedelta(seconds=number)
    return memory.remember(f"I don't eat {workload.WORDS['food'].split()[number % 13]}.", space="s0", time=said_at)


def one_run(memory: Memory) -> tuple[float, float]:
    said = say(memory)
    cpu, wall = time.process_time(), time.perf_counter()
    run_engine(memory._home)
    seconds = time.process_time() - cpu, time.perf_counter() - wall
    assert any(said in fact.evidence_ids for fact in memory.facts("food", space="s0"))
    return seconds


def measure(home: Path, spaces: int, messages: int, options: argparse.Namespace) -> None:
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text('[embedding]\nmodel = "none"\n')
    with Memory(home) as memory:
        if not memory._home.log.head():
            memory.ingest(row for n in range(spaces) for row in workload.messages(messages, space=f"s{n}"))
        run_engine(memory._home)
        one_run(memory)
        gc.collect()
        gc.freeze()  # as the server's worker does
        cpu, wall = map(statistics.median, zip(*(one_run(memory) for _ in range(options.runs)), strict=True))
        print(f"{spaces:,} x {messages:,} messages: {cpu:.2f} s of CPU, {wall:.2f} s on the clock", flush=True)
        if options.profile:
            say(memory)
            profile = cProfile.Profile(time.process_time)
            profile.runcall(run_engine, memory._home)
            pstats.Stats(profile).sort_stats("cumtime").print_stats("memory_pipeline|assets", 60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="*", metavar="HOME", default=["1x10000", "1x100000", "1000x10"])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the homes for the next time")
    parser.add_argument("--profile", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.homes:
            measure((options.keep or Path(folder)) / name, *map(int, name.split("x")), options)


if __name__ == "__main__":
    main()
