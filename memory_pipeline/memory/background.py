"""Keeps a home consolidated: a thread watches the log, and a warm process makes the runs.

It is a process so that a run never holds the interpreter's lock against a read, and its crash costs only a restart.
"""

import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from memory_pipeline import progress
from memory_pipeline.connect.launch_commands import python_module
from memory_pipeline.errors import GateFailed, RunFailed, explain
from memory_pipeline.orchestration.runs.warm_worker import ORDER, OUTCOME, Order, RunOutcome
from memory_pipeline.store.home import Home

TICK_SECONDS = 0.1
SCAN_SECONDS = 15
EXPIRE_SECONDS = 3600
RETRY_SECONDS = 5  # after a failed run, so that a steady writer doesn't keep one failing
MODEL_SECONDS = 10  # between runs with a language model, whose calls cost less for more messages at a time
_STOP_SECONDS = 2


class Background:
    def __init__(self, home: Home, during_run: Callable[[], AbstractContextManager[None]]) -> None:
        self.runs: Counter[str] = Counter()  # by outcome
        self.run_seconds = 0.0
        self.reached = 0  # the log's head before the last good run
        self.trouble: str | None = None
        self._home, self._during_run = home, during_run
        self._process: subprocess.Popen[bytes] | None = None
        self._attempted: tuple[int, RunOutcome] = (
            -1,
            RunOutcome(),
        )  # the last head that a run started from, and its end
        self._finished = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_up, name="background consolidation", daemon=True)
        self._thread.start()

    def wait(self, seconds: float) -> bool:
        """Until all that is logged by now has been published. False if that takes longer. Raises a run's failure."""
        head = self._home.log.head()
        with self._finished:
            if not self._finished.wait_for(lambda: self._attempted[0] >= head, seconds):
                return False
            outcome = self._attempted[1]
        if outcome.error:
            raise GateFailed(outcome.offences) if outcome.offences else RunFailed(outcome.error)
        return True

    def stop(self) -> None:
        """A run may be killed at any moment: the next one finishes its work."""
        self._stopping.set()
        self._thread.join(_STOP_SECONDS)
        while self._thread.is_alive():
            if process := self._process:
                process.kill()
            self._thread.join(TICK_SECONDS)

    def _keep_up(self) -> None:
        scan_at = expire_at = rest_until = 0.0
        while not self._stopping.wait(TICK_SECONDS):
            if (start := time.monotonic()) < rest_until:
                continue
            try:
                head, seen = self._home.log.head(), self._attempted[0]
                scan, expire = start >= scan_at, start >= expire_at
                if head == seen and not scan:
                    continue
                order = Order(now=self._home.now(), changed=0 <= seen < head, scan=scan, expire=expire)
                with self._during_run():
                    outcome = self._ask(order)
                scan_at = start + SCAN_SECONDS if scan else scan_at
                expire_at = start + EXPIRE_SECONDS if expire and not outcome.error else expire_at
                self._record(head, outcome, time.monotonic() - start)
                if outcome.error:
                    rest_until = time.monotonic() + RETRY_SECONDS
                elif outcome.ran:
                    rest_until = start + MODEL_SECONDS * (self._home.config.extraction.extractor == "openai")
            except Exception as error:  # whatever it is, this thread must go on
                self._report(str(explain("run", error)))
                rest_until = time.monotonic() + RETRY_SECONDS
        self._end_process()

    def _ask(self, order: Order) -> RunOutcome:
        if self._process is None:
            # In a group of its own, so that Ctrl-C reaches only the parent.
            command = [*python_module("memory_pipeline.orchestration.runs.warm_worker"), str(self._home.path)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(ORDER.dump_json(order) + b"\n")
            self._process.stdin.flush()
            return OUTCOME.validate_json(self._process.stdout.readline())
        except (OSError, ValueError):
            self._end_process()
            return RunOutcome(ran=True, error="The process that consolidates was ended. Another one takes up its work.")

    def _record(self, head: int, outcome: RunOutcome, seconds: float) -> None:
        for notice in outcome.notices:
            progress.notice(notice)
        self._report(outcome.error)
        if outcome.ran:
            self.runs["failed" if outcome.error else "succeeded"] += 1
            self.run_seconds += seconds
        with self._finished:
            self.reached = self.reached if outcome.error else head
            self._attempted = head, outcome
            self._finished.notify_all()

    def _report(self, trouble: str | None) -> None:
        if trouble and trouble != self.trouble and not self._stopping.is_set():
            progress.notice(trouble)
        self.trouble = trouble

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
