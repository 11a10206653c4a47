"""A warm recall here and in another checkout, side by side: recall_beside.py CHECKOUT HOMES [--messages N]

Each checkout builds a home of its own in HOMES, as `recall_speed.py` does, and answers the same questions. They take
turns, so that a busy machine slows both. Times are medians of CPU time.
"""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

import workload

HERE = Path(__file__).resolve().parent
# It runs in both checkouts, so it uses only what every release has.
MEASURE = """
import sys, time
from pathlib import Path
from unittest.mock import patch
import numpy as np
import workload
from memory_pipeline import Memory
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import encode_question

home, count = Path(sys.argv[1]), int(sys.argv[2])
chance, size = np.random.default_rng(0), len(encode_question(Embedding(), "size"))
vectors = lambda _, texts: chance.integers(-127, 128, (len(texts), size), np.int8)
with Memory(home) as memory:
    if memory.ingest(workload.messages(count)).added:
        with patch("memory_pipeline.build.derive.embedding.encode_passages", vectors):
            memory.consolidate()
    for question in sys.stdin:
        start = time.process_time()
        verdict = memory.recall(question.strip()).verdict
        print(time.process_time() - start, verdict, flush=True)
"""
QUESTIONS, WARM_UP = 110, 10


def started(checkout: Path, home: Path, messages: int) -> "subprocess.Popen[str]":
    command = [sys.executable, "-P", "-c", MEASURE, str(home), str(messages)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(HERE)])}
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def asked(process: "subprocess.Popen[str]", question: str) -> tuple[float, bool]:
    """The seconds that it took, and whether it was answered."""
    assert process.stdin and process.stdout
    print(question, file=process.stdin, flush=True)
    if not (reply := process.stdout.readline()):
        sys.exit("One of the checkouts failed.")
    seconds, verdict = reply.split()
    return float(seconds), verdict != "none"


def compare(checkout: Path, homes: Path, messages: int) -> None:
    with (
        started(HERE.parent, homes / f"this{messages}", messages) as this,
        started(checkout.resolve(), homes / f"other{messages}", messages) as other,
    ):
        pairs = [(asked(this, question), asked(other, question)) for question in workload.questions(QUESTIONS)]
    # Random vectors cause refusals, which are quicker.
    answered = [(here[0], there[0]) for here, there in pairs[WARM_UP:] if here[1] and there[1]]
    here, there = (1000 * statistics.median(times) for times in zip(*answered, strict=True))
    print(f"warm recall at {messages:,}, {len(answered)} questions: {here / there:.2f} ({here:.1f} / {there:.1f} ms)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("homes", type=Path, metavar="HOMES")
    parser.add_argument("--messages", type=int, default=10_000)
    compare(**vars(parser.parse_args()))
