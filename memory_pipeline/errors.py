"""The errors that a caller is meant to read: each message names the cause and the remedy."""

import errno
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

VOLUME = "volume"  # the gate whose offences are spaces, not rows
_FRAMES_SHOWN = 4


class MemoryPipelineError(Exception):
    """The base of every error that the product raises on purpose."""


class BadInput(MemoryPipelineError, ValueError):
    """An argument, a file or a setting can't be used as given."""


class BadArgument(BadInput):
    """The call itself is malformed, whatever the home holds. On the command line this is bad usage."""


class NotFound(MemoryPipelineError, LookupError):
    """No visible row has the given id."""


class Denied(MemoryPipelineError):
    """A server refused the token: it is unknown, is for another space, lacks the scope, or is over its rate."""


class Unreachable(MemoryPipelineError, ConnectionError):
    """No server answered. A write may or may not have been stored."""


class HomeError(MemoryPipelineError):
    """The home can't be read or written: it is damaged, read-only, full or from a newer version."""

    @classmethod
    def from_os_error(cls, path: object, error: OSError) -> "HomeError":
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return cls(f"{path}: the disk is full. Free some space and try again; nothing acknowledged is lost.")
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            return cls(f"{path}: it is read-only, or not yours. Make it writable, or use a folder that is.")
        if error.errno in (errno.ENOTDIR, errno.EEXIST):
            return cls(f"{path}: a file stands where a folder belongs. Move that file away.")
        return cls(f"{path}: {error.strerror or error}. Check the disk and try again.")


class Damaged(HomeError):
    """Derived data can't be read. A run rebuilds it from the log."""


class LogLost(HomeError):
    """The log is missing or empty, though the home has held messages."""


class RunFailed(MemoryPipelineError):
    """A run published nothing. Readers keep the last good snapshot."""

    @classmethod
    def from_unexpected(cls, name: str, error: BaseException) -> "RunFailed":
        """What failed and where, without the error's text: Polars, DuckDB and pandera quote the values they meet."""
        frames = reversed(traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:])
        places = ", from ".join(f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames)
        return cls(
            f"`{name}` failed with {type(error).__name__} at {places}. Readers keep the last good snapshot. The "
            "error's text may quote a message, so it is not stored: Memory.consolidate() raises it as `__cause__`."
        )


@dataclass(frozen=True, slots=True, order=True)
class Offence:
    """One stored row that a gate refuses. It holds ids and a fixed reason, never anyone's words."""

    gate: str
    table: str
    space: str
    id: str
    reason: str

    def __str__(self) -> str:
        where = " ".join(filter(None, (self.table, self.id, self.space and f"in space {self.space!r}")))
        return f"{self.gate}: {where}: {self.reason}"


class GateFailed(RunFailed):
    """A gate found rows that break a promise."""

    SHOWN = 20

    def __init__(self, offences: Sequence[Offence]) -> None:
        super().__init__(list(offences))
        self.offences = list(offences)

    def __str__(self) -> str:
        lines = ["A gate failed, so nothing was published. Readers keep the last good snapshot."]
        lines += [f"  {offence}" for offence in self.offences[: self.SHOWN]]
        if len(self.offences) > self.SHOWN:
            lines.append(f"  and {len(self.offences) - self.SHOWN} more")
        gates = {offence.gate for offence in self.offences}
        if VOLUME in gates:
            lines.append(
                "`memory-pipeline backfill claims --preview` lists the facts that would go. If that is intended, "
                "publish with `memory-pipeline run --accept-volume`."
            )
        if gates - {VOLUME}:
            lines.append(
                "Rebuild the table with `memory-pipeline backfill TABLE`. If a claim or fact fails again, set it aside "
                "with `memory-pipeline retract ID --reason TEXT` and run again."
            )
        return "\n".join(lines)


def explain(name: str, error: BaseException) -> MemoryPipelineError:
    """Any error of the step `name`, as one whose text can be stored."""
    if isinstance(error, MemoryPipelineError):
        return error
    explained: MemoryPipelineError
    if isinstance(error, OSError) and error.strerror:
        explained = HomeError.from_os_error(name, error)
    else:
        explained = RunFailed.from_unexpected(name, error)
    explained.__cause__ = error
    return explained
