"""Kills ingest, run, backfill and forget with SIGKILL at seeded points: crashes.py [--kills N] [--seed N]

Each kill hits a copy of one prepared home, at a random share of the time that the operation takes undisturbed.
Afterwards every acknowledged message must be there, a reader must see the old snapshot or the new one, and the next
run must equal a clean build. Vectors come from the default model, so LanceDB is hit too.
"""

import argparse
import multiprocessing
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import workload

from memory_pipeline import Memory

MARKER = "Quokkaville"
SAID = list(workload.messages(240, span=workload.SPAN / 8))
SECRET = SAID[0] | {"id": "secret", "text": f"I moved to {MARKER}."}
PUBLISHED, WAITING, ARRIVING = [SECRET, *SAID[:120]], SAID[120:160], SAID[160:]
# Only imported, never used, by the process that the victims are forked from.
PRELOADED = ["dagster", "dagster_duckdb", "pandera.polars", "memory_pipeline.build.run", "ctranslate2"]


def ingest(memory: Memory, acknowledge: Connection) -> None:
    for start in range(0, len(ARRIVING), 4):
        memory.ingest(ARRIVING[start : start + 4])
        acknowledge.send([row["id"] for row in ARRIVING[start : start + 4]])


def run(memory: Memory, acknowledge: Connection) -> None:
    memory.consolidate()


def backfill(memory: Memory, acknowledge: Connection) -> None:
    memory.add_topic("outings", words=["museum", "market", "lake"])
    memory.backfill("topics")


def forget(memory: Memory, acknowledge: Connection) -> None:
    memory.forget(SECRET["id"])


OPERATIONS = {operation.__name__: operation for operation in (ingest, run, backfill, forget)}


def victim(home: Path, name: str, acknowledge: Connection) -> None:
    import lancedb  # noqa: F401  (so that kills land in the work, and not in an import)

    with Memory(home) as memory:
        acknowledge.send([])
        OPERATIONS[name](memory, acknowledge)
        acknowledge.send(None)


def attempt(home: Path, name: str, kill_after: float | None) -> tuple[float, set[str], bool]:
    """The seconds that it ran, the ids that it acknowledged, and whether it finished."""
    context = multiprocessing.get_context("forkserver")
    acknowledged, sender = context.Pipe(duplex=False)
    process = context.Process(target=victim, args=(home, name, sender))
    process.start()
    sender.close()
    replies, start = [acknowledged.recv()], time.perf_counter()
    if kill_after is not None:
        process.join(kill_after)
        process.kill()
    with suppress(EOFError):
        while replies[-1] is not None:
            replies.append(acknowledged.recv())
    seconds = time.perf_counter() - start
    process.join()
    check(process.exitcode in (0, -signal.SIGKILL), "it failed before it was killed")
    return seconds, {id for ids in replies for id in ids or ()}, replies[-1] is None


def seen(home: Path) -> list[tuple[object, ...]]:
    with Memory(home) as memory:
        return [(fact.id, fact.topic, fact.status, fact.evidence_ids) for fact in memory.facts(history=True)]


def finish(home: Path, name: str) -> list[tuple[object, ...]]:
    """Do what a user would after a crash: give the command again, and run."""
    with Memory(home) as memory:
        if name == "ingest":
            memory.ingest(ARRIVING)
        elif name == "backfill":
            memory.add_topic("outings", words=["museum", "market", "lake"])
        elif name == "forget":
            memory.forget(SECRET["id"])
        report = memory.consolidate()
        check(not report.stages["search_index"].counts["waiting"], "some texts have no vector")
        check(memory.verify().ok, "the published rows differ from a rebuild")
        check(bool(memory.recall(workload.questions(1)[0]).hits), "recall finds nothing")
    return seen(home)


def check(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def check_after_kill(home: Path, name: str, acknowledged: set[str], snapshots: list[object], clean: object) -> None:
    with Memory(home) as memory:
        logged = {message.id for message in memory.evidence()}
    check(acknowledged | {row["id"] for row in SAID[:160]} <= logged, "an acknowledged message is lost")
    check(seen(home) in snapshots, "a reader sees neither the old snapshot nor the new one")
    if SECRET["id"] not in logged:
        traces = [path.name for path in home.rglob("*") if path.is_file() and MARKER.encode() in path.read_bytes()]
        check(name == "forget" and not traces, f"the forgotten words are still in {traces}")
    check(finish(home, name) == clean, "the next run differs from a clean build")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    multiprocessing.set_forkserver_preload(PRELOADED)
    chance, tally = random.Random(options.seed), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        prepared, home = Path(scratch, "prepared"), Path(scratch, "home")
        with Memory(prepared) as memory:
            memory.ingest(PUBLISHED)
            memory.consolidate()
            memory.ingest(WAITING)

        def fresh_copy() -> Path:
            shutil.rmtree(home, ignore_errors=True)
            return shutil.copytree(prepared, home)

        undisturbed = {}
        for name in OPERATIONS:
            seconds, _, _ = attempt(fresh_copy(), name, None)
            undisturbed[name] = seconds, [seen(prepared), seen(home)], finish(home, name)
        while tally["killed"] < options.kills:
            name = list(OPERATIONS)[tally["killed"] % len(OPERATIONS)]
            seconds, snapshots, clean = undisturbed[name]
            share = chance.random()
            try:
                took, acknowledged, finished = attempt(fresh_copy(), name, share * seconds)
                if finished:
                    undisturbed[name] = (seconds + took) / 2, snapshots, clean  # the first time included a cold start
                else:
                    check_after_kill(home, name, acknowledged, snapshots, clean)
                tally["finished first" if finished else "killed"] += 1
            except Exception as error:
                tally.update(["killed", "failed"])
                print(f"FAILED {name} at {share:.0%}: {error!r}", flush=True)
            print(dict(tally), end="\r", file=sys.stderr)
    print(f"\n{tally['killed']} kills, {tally['failed']} failures")
    return int(bool(tally["failed"]))


if __name__ == "__main__":
    sys.exit(main())
