"""Speed and size as a home grows: scale.py [PART...] [--small N] [--large N] [--spaces N] [--runs N] [--keep DIR]

The parts are growth, spaces, busy and size (default: all). Each timed run is a new process, start-up included, as a
user's `memory-pipeline run` is. Every figure is a ratio of two measurements of this one invocation.
recall_speed.py measures how recall grows.
"""

import argparse
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import workload

from memory_pipeline import Memory

AFTERWARDS = {"seed": 2, "start": workload.START + workload.SPAN, "span": timedelta(days=2)}


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def report(name: str, measured: float, base: float, unit: str = "s") -> None:
    print(f"{name}: {measured / base:.2f} ({measured:.2f} {unit} / {base:.2f} {unit})", flush=True)


def import_and_run(home: Path, count: int, options: dict[str, Any]) -> dict[str, Any]:
    with Memory(home) as memory:
        memory.ingest(workload.messages(count, **options))
        stages = memory.consolidate().stages
    return {
        "embedded": stages["search_index"].counts["embedded"],
        "peak GiB": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2),
        "seconds": {name: round(stage.seconds, 1) for name, stage in stages.items()},
    }


def bare_encoder(count: int) -> float:
    from memory_pipeline.config import Embedding
    from memory_pipeline.embedding import encode_passages
    from memory_pipeline.schema.evidence import Message
    from memory_pipeline.stages.search_index import texts_of

    when = {"observed_at": workload.START, "recorded_at": workload.START}
    said = (Message(space="s", id="", text=row["text"], role=row["role"], **when) for row in workload.messages(count))
    texts = list({text for message in said for text in texts_of(message)})
    return timed(encode_passages, Embedding(), texts)[0]


def backfill_topics(home: Path) -> None:
    with Memory(home) as memory:
        memory.backfill("topics")


def growth(folder: Path, options: argparse.Namespace) -> None:
    small, large = folder / "small", folder / "large"
    apart(import_and_run, folder / "warm-up", 20, {})  # the model is downloaded and converted once
    empty, _ = timed(apart, import_and_run, folder / "empty", 0, {})
    first_small, counts = timed(apart, import_and_run, small, options.small, {})
    report(
        f"first run of {options.small:,} less an empty run / bare encoder",
        first_small - empty,
        apart(bare_encoder, options.small),
    )
    print(
        f"  an empty run: {empty:.2f} s; texts embedded a message: {counts['embedded'] / options.small:.2f}; {counts}"
    )
    first_large, counts = timed(apart, import_and_run, large, options.large, {})
    report(f"first run of {options.large:,} / of {options.small:,}", first_large, first_small)
    print(f"  {counts}")
    on_large, counts = timed(apart, import_and_run, large, 100, AFTERWARDS)
    report(
        "100 new messages there / on an empty home",
        on_large,
        timed(apart, import_and_run, folder / "empty", 100, AFTERWARDS)[0],
    )
    print(f"  {counts}")
    report("backfill from topics on / first run", timed(apart, backfill_topics, large)[0], first_large)


def spaces(folder: Path, options: argparse.Namespace) -> None:
    seconds = {}
    for count in (options.spaces, 1):
        with Memory(folder / f"spaces-{count}") as memory:
            size = 20 * options.spaces // count
            memory.ingest(row for n in range(count) for row in workload.messages(size, space=f"s{n}"))
        seconds[count], counts = timed(apart, import_and_run, memory.home, 0, {})
        print(f"  {counts}")
    report(f"first run of {options.spaces:,} spaces of 20 messages / as many in one space", *seconds.values())


def busy(folder: Path, options: argparse.Namespace) -> None:
    def p95s(memory: Memory, goes_on: Callable[[int], bool]) -> list[float]:
        samples: list[tuple[float, float]] = []
        for question in workload.questions(5000):
            if not goes_on(len(samples)):
                break
            samples.append((timed(memory.remember, question)[0], timed(memory.recall, question)[0]))
            time.sleep(0.05)
        return [1000 * statistics.quantiles(column, n=20)[18] for column in zip(*samples, strict=True)]

    home = folder / "busy"
    apart(import_and_run, home, options.small // 2, {})
    with Memory(home) as memory, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        memory.recall("warm up")
        idle = p95s(memory, lambda done: done < 200)
        memory.ingest(workload.messages(options.small // 2, space="other"))
        run = pool.submit(import_and_run, home, 0, {})
        during = p95s(memory, lambda done: not run.done())
    for name, *measured in zip(("remember", "recall"), during, idle, strict=True):
        report(f"p95 of {name} during a run / idle", *measured, "ms")


def size(folder: Path, options: argparse.Namespace) -> None:
    from memory_pipeline.build.run import run_engine

    def megabytes(home: Path) -> float:
        return sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) / 2**20

    said = list(workload.messages(options.small))
    for name, runs in (("grown", options.runs), ("fresh", 1)):
        with Memory(folder / name) as memory:
            for run in range(runs):
                memory.ingest(said[run * len(said) // runs : (run + 1) * len(said) // runs])
                run_engine(memory._home)  # so Dagster keeps no records
    report(
        f"size after {options.runs} runs / of a fresh build",
        megabytes(folder / "grown"),
        megabytes(folder / "fresh"),
        "MiB",
    )


def main() -> None:
    parts = {part.__name__: part for part in (growth, spaces, busy, size)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--spaces", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the homes")
    options = parser.parse_args()
    folder = options.keep or Path(tempfile.mkdtemp())
    try:
        for name in options.parts or parts:
            parts[name](folder, options)
    finally:
        if not options.keep:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
