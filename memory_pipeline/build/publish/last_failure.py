"""Why the last attempt to publish failed. Only publishing clears it, whatever other runs succeed meanwhile."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memory_pipeline.errors import GateFailed, MemoryPipelineError
from memory_pipeline.store.home import Home


def record_failure(home: Home, error: MemoryPipelineError) -> None:
    if isinstance(error, GateFailed):
        gates = _listed(offence.gate for offence in error.offences)
        _write(home, f"The last run failed the gate {gates}. `memory-pipeline run` names the rows.")
    else:
        _write(home, f"The last run failed: {error}")


def clear_failure(home: Home) -> None:
    _file(home).unlink(missing_ok=True)


def standing_failure(home: Home) -> str | None:
    try:
        return _file(home).read_text("utf-8", "replace") or "The last run failed."
    except OSError:
        return None


def _write(home: Home, text: str) -> None:
    with suppress(OSError):  # the caller is about to raise the better error
        _file(home).write_text(text, "utf-8", "replace")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))


def _file(home: Home) -> Path:
    return home.derived / "failure.txt"
