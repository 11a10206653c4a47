"""How recall's time grows: recall_speed.py HOMES [--small N] [--large N] [--spaces N]

Homes are built once in HOMES, with random vectors in place of the model's: a scan costs the same, and building takes
minutes less. Questions go through the model. Times are medians of CPU time, which a busy machine disturbs little.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import workload

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import encode_question

QUESTIONS, WARM_UP = workload.questions(110), 10
MESSAGES_A_SPACE, SMALL_CACHE_MEGABYTES = 20, 16


def built(home: Path, messages: Iterable[dict[str, str]], config: str = "") -> Memory:
    chance, size = np.random.default_rng(0), len(encode_question(Embedding(), "size"))
    if not home.exists():
        home.mkdir(parents=True)
        (home / "config.toml").write_text(config)
        random_vectors = lambda _, texts: chance.integers(-127, 128, (len(texts), size), np.int8)  # noqa: E731
        with Memory(home) as memory, patch("memory_pipeline.build.derive.embedding.encode_passages", random_vectors):
            memory.ingest(messages)
            run_engine(memory._home)
    return Memory(home)


def milliseconds(work: Callable[[int, str], object]) -> float:
    spent = []
    for number, question in enumerate(QUESTIONS):
        start = time.process_time()
        answer = work(number, question)
        if getattr(answer, "verdict", None) != "none":  # Random vectors cause refusals, which are quicker.
            spent.append(time.process_time() - start)
    return 1000 * statistics.median(spent[WARM_UP:])


def report(name: str, measured: float, base: float) -> None:
    print(f"{name}: {measured / base:.2f} ({measured:.1f} ms / {base:.1f} ms)", flush=True)


def growth(homes: Path, small: int, large: int) -> None:
    def timings(count: int) -> dict[str, float]:
        moments = [workload.START + workload.SPAN * (0.5 + n / 2 / len(QUESTIONS)) for n in range(len(QUESTIONS))]
        with built(homes / f"n{count}", workload.messages(count)) as memory:
            return {
                "warm recall": milliseconds(lambda _, question: memory.recall(question)),
                "a new known_at each time": milliseconds(lambda n, asked: memory.recall(asked, known_at=moments[n])),
            }

    of_small, of_large = timings(small), timings(large)
    embedding = milliseconds(lambda _, question: encode_question(Embedding(), question))
    report(f"warm recall at {small:,} / embedding its question", of_small["warm recall"], embedding)
    for name in of_small:
        report(f"{name}, {large:,} / {small:,}", of_large[name], of_small[name])


def crowd(homes: Path, spaces: int) -> None:
    def home_of(count: int) -> Memory:
        said = (row for n in range(count) for row in workload.messages(MESSAGES_A_SPACE, space=f"s{n}"))
        return built(homes / f"spaces{count}", said, f"cache_megabytes = {SMALL_CACHE_MEGABYTES}")

    def timings(memory: Memory) -> tuple[float, float]:
        def first(_: int, question: str) -> object:
            memory._reader._spaces.clear()
            return memory.recall(question, space="s0")

        return milliseconds(lambda _, question: memory.recall(question, space="s0")), milliseconds(first)

    with home_of(spaces) as many, home_of(1) as alone:
        for name, *measured in zip(("warm", "first"), timings(many), timings(alone), strict=True):
            report(f"{name} recall in one of {spaces:,} spaces / that space alone", *measured)
        for number in range(0, spaces, 5):
            many.recall(QUESTIONS[0], space=f"s{number}")
        print(
            f"spaces kept in a cache of {SMALL_CACHE_MEGABYTES} MiB, after reading a fifth: {len(many._reader._spaces)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path, metavar="HOMES")
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--spaces", type=int, default=1000)
    options = parser.parse_args()
    crowd(options.homes, options.spaces)
    growth(options.homes, options.small, options.large)
