"""A home: one folder that can be moved or copied, so nothing in it names its own path."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from memory_pipeline import progress
from memory_pipeline.config import Config, load_config
from memory_pipeline.errors import BadInput, HomeError
from memory_pipeline.store.log import Log
from memory_pipeline.store.permissions import restrict

Clock = Callable[[], datetime]
HOME_VARIABLE = "MEMORY_PIPELINE_HOME"
_NEW_CONFIG = """\
# Every setting is optional. They are listed in docs/configuration.md.

# timezone = "UTC"

# [schedule]
# cron = "0 3 * * *"
"""


def default_home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or "~/.memory-pipeline").expanduser()


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None, clock: Clock | None = None) -> None:
        self.path = (default_home() if path is None else Path(path).expanduser()).absolute()
        self.config_file = self.path / "config.toml"
        self.topics_file = self.path / "topics.toml"
        self.inbox = self.path / "inbox"
        self.derived = self.path / "derived"
        self.work_file = self.derived / "work.duckdb"
        self.dagster = self.path / "dagster"
        self._clock = clock or (lambda: datetime.now(UTC))
        self._loaded: tuple[object, Config] | None = None
        self.log_file = self.path / "log.sqlite"
        self.config  # noqa: B018  (a bad setting is reported at once)
        self.log = self._open_log()
        self._keep_private()

    @property
    def config(self) -> Config:
        """The settings as the file has them now, so that a long-lived process follows an edit."""
        stamp = file_stamp(self.config_file)
        if self._loaded is None or self._loaded[0] != stamp:
            self._loaded = stamp, load_config(self.config_file)
        return self._loaded[1]

    def now(self) -> datetime:
        moment = self._clock()
        if not isinstance(moment, datetime) or moment.tzinfo is None:
            raise BadInput("The clock gave no datetime with a zone. Use one like `lambda: datetime.now(UTC)`.")
        return moment

    def close(self) -> None:
        self.log.close()

    def replace_lost_log(self) -> None:
        """Begin an empty log. The WAL of a file that is gone can't be read."""
        if not _size(self.log_file):
            for suffix in ("wal", "shm"):
                (self.path / f"{self.log_file.name}-{suffix}").unlink(missing_ok=True)
        self._create()
        self.log = Log(self.log_file)

    def reopen_log(self) -> None:
        self.log.close()
        self.log = self._open_log()

    def _open_log(self) -> Log:
        """A blank log is a new home's, unless other files show that the home has held messages."""
        has_wal = _size(self.path / f"{self.log_file.name}-wal")
        if not _size(self.log_file):
            if has_wal or self._derived_messages() - {False}:
                return self._lost_log()
            self._create()
            return Log(self.log_file)
        log = Log(self.log_file)
        # Asked twice, because another process may log and derive the home's first message meanwhile.
        if not log.has_messages() and True in self._derived_messages() and not log.has_messages():
            log.close()
            return self._lost_log()
        return log

    def _lost_log(self) -> Log:
        return Log(
            self.log_file,
            lost=f"{self.log_file} is missing or empty, but this home has held messages, so nothing is written. Put "
            "the log back from a backup, or use `memory-pipeline recover` to copy the messages out of the last "
            "snapshot. To start anew, name another home.",
        )

    def _derived_messages(self) -> set[bool | None]:
        if not (files := self.derived_files()):
            return set()
        from memory_pipeline.store.tables import holds_messages  # DuckDB is slow to import

        return set(map(holds_messages, files))

    def derived_files(self) -> list[Path]:
        """The snapshots and the work database."""
        return [*self.derived.glob("snapshots/*.duckdb"), *self.derived.glob(self.work_file.name)]

    def _keep_private(self) -> None:
        """Copying a home, or restoring it from an archive, may have opened it to other users."""
        folders = self.path, self.inbox, self.derived, self.dagster
        restrict(*folders, *self.path.glob(f"{self.log_file.name}*"), self.topics_file, *self.derived_files())

    def _create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
            if self.path.stat().st_mode & 0o077 and any(each.suffix != ".toml" for each in self.path.iterdir()):
                progress.notice(f"{self.path} holds other files. As a home, it is now readable by its owner alone.")
            self.path.chmod(0o700)
            self.inbox.mkdir(exist_ok=True)
            if not self.config_file.exists():
                self.config_file.write_text(_NEW_CONFIG, "utf-8")
            self.log_file.touch(mode=0o600)
        except OSError as error:
            raise HomeError(f"{self.path} can't be made a home: {error.strerror}. Name another with --home.") from None


def _size(path: Path) -> int:
    stamp = file_stamp(path)
    return stamp[2] if stamp else 0


def file_stamp(path: Path) -> tuple[int, int, int] | None:
    """Changes when the file is edited or replaced."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size
