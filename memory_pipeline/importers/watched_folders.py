"""Imports what is new in the inbox and the watched folders. It only ever reads people's files."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memory_pipeline import progress
from memory_pipeline.config import Watched
from memory_pipeline.importers.file_importer import FileImporter
from memory_pipeline.importers.files.folders_and_zips import paths_under
from memory_pipeline.importers.options import options_for
from memory_pipeline.importers.report import Problem
from memory_pipeline.importers.storing.intake import Intake
from memory_pipeline.importers.storing.messages import digest
from memory_pipeline.schema.storable import storable
from memory_pipeline.store.home import Home
from memory_pipeline.store.watched_files import Seen, Watch, drop_seen, mark_seen, seen_files

SETTLE_SECONDS = 60  # a file that has been still for this long is finished, however it ends
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", ".swp", ".lock", "~", "-wal", "-shm")
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".heic", ".mp3", ".m4a", ".opus", ".ogg", ".mp4", ".mov")
_READERS_VERSION = 2  # raise it to have every watched file read again
_WAITING = " waiting"


@dataclass(frozen=True, slots=True)
class ScanReport:
    """It holds counts, file names and fixed reasons, and never a message's words."""

    added: int = 0
    files: int = 0  # the new and changed ones
    problems: list[Problem] = field(default_factory=list)  # one for each file with trouble not reported before


def import_watched(home: Home) -> None:
    """A scan whose problems become notices."""
    for problem in scan(home).problems:
        progress.notice(str(problem))


def scan(home: Home) -> ScanReport:
    """A changed file is read again from its start, and stable ids keep out what the log has. So two scans may race."""
    seen, root, is_strict = seen_files(home.log), home.path.resolve(), home.config.require_space
    settings = digest(_READERS_VERSION, *home.config.importing.exclude).hex()[:8]
    added, files, problems = 0, 0, []
    present = set()
    for path, space in _watched_files(home):
        watch = Watch(storable(str(path.relative_to(root) if path.is_relative_to(root) else path)), space or "")
        if watch in present:
            continue
        present.add(watch)
        stamp, growing = _state(path)
        stamp = f"{stamp} {is_strict} {settings}"  # what a setting kept out is tried again when it changes
        if watch in seen and seen[watch].stamp in (stamp, stamp + _WAITING * growing):
            continue
        count, found, waiting = _import(home, path, space, growing)
        told = mark_seen(home.log, watch, Seen(stamp + _WAITING * waiting, frozenset(map(_name_of, found))))
        added, files = added + count, files + 1
        problems += _summed_up([problem for problem in found if _name_of(problem) not in told])
    if gone := [watch for watch in seen if watch not in present]:
        drop_seen(home.log, gone)
    return ScanReport(added, files, problems)


def _watched_files(home: Home) -> Iterator[tuple[Path, str | None]]:
    """Each file with its space, and each watched path that is missing. A folder inside another keeps its own space."""
    inbox = home.inbox.resolve()
    folders: dict[Path, str | None] = {inbox: None} if inbox.is_dir() else {}
    for entry in home.config.importing.watch:
        name, space = (entry.path, entry.space) if isinstance(entry, Watched) else (entry, None)
        folders[(home.path / Path(name).expanduser()).resolve()] = space
    for folder, space in list(folders.items()):  # Codex moves a session there when it is archived
        if folder.name == "sessions" and (archive := folder.with_name("archived_sessions")).is_dir():
            folders.setdefault(archive, space)
    for folder, space in folders.items():
        inner = [other for other in folders if other != folder and other.is_relative_to(folder)]
        for path in paths_under(folder) if folder.is_dir() else [folder]:
            if not path.name.lower().endswith(_UNFINISHED + _MEDIA) and not any(map(path.is_relative_to, inner)):
                yield path, space


def _state(path: Path) -> tuple[str, bool]:
    """A stamp that changes with the file or its permissions, and whether the file changed just now."""
    try:
        stat = path.stat()
    except OSError:
        return "missing", False
    with suppress(OSError):  # a database in use grows in this file, and a reader alone leaves it empty
        if (journal := Path(f"{path}-wal").stat()).st_size and journal.st_mtime_ns >= stat.st_mtime_ns:
            stat = journal
    # The file system sets the time of a change, so this needs the machine's clock and not the home's.
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_mode}", abs(time.time() - stat.st_mtime) < SETTLE_SECONDS


def _import(home: Home, path: Path, space: str | None, growing: bool) -> tuple[int, list[Problem], bool]:
    options = options_for(home, space=space)
    intake = Intake(home, options)
    importer = FileImporter(intake, options)
    importer.file(path, growing=growing)
    failure = importer.conclude(path)
    report = intake.finish()
    return report.added, [failure] if failure else report.problems, importer.waiting


def _name_of(problem: Problem) -> str:
    return digest(Path(problem.file or "").name, problem.place, problem.reason).hex()[:12]


def _summed_up(problems: list[Problem]) -> list[Problem]:
    if len(problems) < 2:
        return problems
    first, more = problems[0], f"{len(problems) - 1:,} more are listed by `memory-pipeline ingest FILE --dry-run`"
    return [Problem(first.file, first.place, f"{first.reason}. {more}")]
