"""Sends the transcripts of the agents that are connected to a server on another machine.

They pass through a temporary home, so they are read, masked and excluded as in any import. Ids make a repeat harmless.
"""

import hashlib
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from filelock import FileLock

from memory_pipeline import progress
from memory_pipeline.client.discovery import connected_server
from memory_pipeline.client.remote import RemoteMemory
from memory_pipeline.connect.background import log_to_home
from memory_pipeline.connect.launch_commands import Launcher
from memory_pipeline.connect.settings import agents_of
from memory_pipeline.errors import MemoryPipelineError
from memory_pipeline.importers.file_importer import FileImporter
from memory_pipeline.importers.files.folders_and_zips import paths_under
from memory_pipeline.importers.options import options_for
from memory_pipeline.importers.storing.intake import Intake
from memory_pipeline.memory import Memory
from memory_pipeline.schema.evidence import Message
from memory_pipeline.store.home import Home

_FIELDS = ("id", "text", "role", "speaker", "conversation", "project", "origin")
_OUTBOX = ".outbox-"
_CLOCK_SLACK_SECONDS = 2  # Some file systems keep coarse times.


def send_transcripts(home: Home, url: str, space: str) -> None:
    """Those that changed since the last time that it succeeded."""
    with FileLock(home.path / "sending.lock", mode=0o600):
        for folder in (each for setup in agents_of(Launcher(home, space, url)) for each in setup.transcripts):
            mark = home.path / "sent" / hashlib.sha256(f"{url} {space} {folder}".encode()).hexdigest()[:24]
            since, now = float(mark.read_text() or 0) if mark.exists() else 0, time.time()
            paths = paths_under(folder) if folder.is_dir() else [folder]
            if changed := [path for path in paths if _changed_at(path) > since]:
                with connected_server(home.path, url, space) as remote:
                    _send(home, changed, remote)
                mark.parent.mkdir(exist_ok=True)
                mark.write_text(str(now - _CLOCK_SLACK_SECONDS))


def _changed_at(path: Path) -> float:
    """A database in use grows in its journal."""
    return max((each.stat().st_mtime for each in (path, Path(f"{path}-wal")) if each.exists()), default=0)


def _send(home: Home, paths: list[Path], remote: RemoteMemory) -> None:
    for left in home.path.glob(f"{_OUTBOX}*"):  # by a process that was killed
        shutil.rmtree(left)
    with tempfile.TemporaryDirectory(dir=home.path, prefix=_OUTBOX) as folder:
        if home.config_file.exists():
            shutil.copy(home.config_file, folder)
        with Memory(folder) as outbox:
            options = options_for(outbox._home, space=remote.space)
            intake = Intake(outbox._home, options)
            importer = FileImporter(intake, options)
            for path in paths:
                importer.file(path)
            unread = [*filter(None, [importer.conclude(paths[0])]), *intake.finish().problems]
            refused = remote.ingest(map(_row, outbox.evidence(space=remote.space))).problems
    if problems := unread + refused:
        progress.notice(f"Records that were not sent: {len(problems):,}. The first: {problems[0]}.")


def _row(message: Message) -> dict[str, Any]:
    return {name: getattr(message, name) for name in _FIELDS} | {"time": message.said_at if message.dated else None}


def _main(folder: str, url: str, space: str) -> None:
    log_to_home(Path(folder))
    try:
        send_transcripts(Home(folder), url, space)
    except (MemoryPipelineError, OSError) as error:
        progress.notice(f"The transcripts were not sent, and will be when the next conversation ends. {error}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
