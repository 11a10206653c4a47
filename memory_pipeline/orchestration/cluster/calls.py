"""Model calls in a shared folder. The home leases them and records their outcomes; workers only send them.

A call is leased before any worker sees it, with its longest reply set aside, so the budgets hold for all workers.
Its file is named for its state, ID.waiting, then ID.sent, then ID.outcome, so no call is sent twice.
"""

import json
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout

from memory_pipeline.config import Extraction
from memory_pipeline.errors import RunFailed
from memory_pipeline.llm.batches import queue_new
from memory_pipeline.llm.extractor import Extractor, configured_extractor
from memory_pipeline.llm.leases import abandon, lease
from memory_pipeline.llm.outcomes import record
from memory_pipeline.llm.provider import perform
from memory_pipeline.store import queue
from memory_pipeline.store.home import Home
from memory_pipeline.store.provider_calls import Result, calls_in_flight

CALLS_A_STEP = 10
MOST_CALLS = 2000  # in one run's steps; the home makes the rest
_QUEUEING = timedelta(hours=2)  # what a lease allows for waiting in the broker, and for one redelivery
_STOP = "stop"


def lease_calls(home: Home, run: str, folder: Path) -> list[str]:
    """Write as many calls as the pause and the budgets allow, and return the names of their batches."""
    extractor = configured_extractor(home)
    if extractor is None:
        return []
    queue_new(home)
    if not _provider_answers(home, extractor, run):
        return []
    settings, count = extractor.settings, min(len(queue.jobs(home.log)), MOST_CALLS)
    lasting = _QUEUEING + timedelta(seconds=settings.timeout_seconds * math.ceil(count / settings.concurrency))
    step_size = min(CALLS_A_STEP, math.ceil(count / settings.concurrency))
    folder.mkdir()
    (folder / "settings.json").write_text(settings.model_dump_json(), "utf-8")
    for number in range(count):
        if not (request := lease(home, extractor, run, lasting, at_once=MOST_CALLS)):
            break
        batch = folder / f"{number // step_size:04}"
        batch.mkdir(exist_ok=True)
        (batch / f"{request['call']}.waiting").write_text(json.dumps(request), "utf-8")
    return sorted(batch.name for batch in folder.iterdir() if batch.is_dir())


def send_calls(folder: Path, batch: str) -> dict[str, int]:
    """On a worker. The first sign that the provider is in trouble stops every worker."""
    settings = Extraction.model_validate_json((folder / "settings.json").read_bytes())
    results: Counter[str] = Counter()
    for waiting in sorted((folder / batch).glob("*.waiting"), key=lambda path: int(path.stem)):
        with _one_of(settings.concurrency, folder):
            if (folder / _STOP).exists():
                break
            try:
                sent = waiting.rename(waiting.with_suffix(".sent"))
            except FileNotFoundError:  # the broker gave this step to two workers
                continue
            outcome = perform(json.loads(sent.read_bytes()), settings)
            if outcome["result"] not in (Result.ANSWERED, Result.UNUSABLE):
                (folder / _STOP).touch()
        sent.write_text(json.dumps(outcome), "utf-8")
        sent.rename(sent.with_suffix(".outcome"))
        results[str(outcome["result"])] += 1
    return dict(results)


def settle_calls(home: Home, run: str, folder: Path) -> dict[str, int]:
    """End each of the run's leases. A call without an outcome stays in the queue."""
    files = {int(path.stem): path for path in folder.glob("*/*")}
    states: Counter[str] = Counter()
    for call in calls_in_flight(home.log):
        if call.id is not None and call.run == run:
            state = files[call.id].suffix[1:] if call.id in files else "waiting"
            if state == "outcome":
                record(home, json.loads(files[call.id].read_bytes()))
            else:
                abandon(home, call.id, sent=state == "sent")
            states[state] += 1
    return {"recorded": states["outcome"], "lost": states["sent"], "not_sent": states["waiting"]}


def _provider_answers(home: Home, extractor: Extractor, run: str) -> bool:
    """One call at a time from here until one succeeds, so that a wrong key costs one call and not one a worker."""
    lasting = timedelta(seconds=2 * extractor.settings.timeout_seconds)
    while request := lease(home, extractor, run, lasting):
        outcome = perform(request, extractor.settings)
        record(home, outcome)
        if outcome.get("key_missing"):
            break
        if outcome["result"] == Result.MISCONFIGURED:
            raise RunFailed(outcome["problem"])
        if outcome["result"] == Result.ANSWERED:
            return True
    return False


@contextmanager
def _one_of(slots: int, folder: Path) -> Iterator[None]:
    """Holds `extraction.concurrency` across workers. A file lock, unlike a Dagster pool's slot, is freed by a kill."""
    while True:
        for slot in range(slots):
            try:
                held = FileLock(folder / f"slot-{slot}.lock").acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield
            return
        time.sleep(0.2)
