"""The run lock. The operating system holds it, so a killed run leaves none."""

from filelock import FileLock, Timeout

from memory_pipeline import progress
from memory_pipeline.errors import HomeError
from memory_pipeline.store import forks
from memory_pipeline.store.home import Home


class RunLock:
    def __init__(self, home: Home) -> None:
        self._lock = FileLock(home.path / "run.lock", thread_local=False, mode=0o600)
        self._home = home

    def try_acquire(self) -> bool:
        forks.use_engines()
        self._home.log.check_present()  # a run on a lost log would delete the last copy of the messages
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise HomeError.from_os_error(self._home.path, error) from None
        return True

    def is_held(self) -> bool:
        """Whether another process or thread has it."""
        try:
            self._lock.acquire(blocking=False)
        except OSError as error:
            return isinstance(error, Timeout)
        self._lock.release()
        return False

    def acquire(self) -> None:
        if not self.try_acquire():
            progress.notice("Another run is writing to this home. Waiting for it to finish.")
            self._lock.acquire(poll_interval=0.1)

    def release(self) -> None:
        self._lock.release()
