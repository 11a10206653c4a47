"""Reads each file in a path with the format that recognises it."""

from pathlib import Path

from memory_pipeline import progress
from memory_pipeline.errors import BadInput, MemoryPipelineError
from memory_pipeline.importers.entries import OWN_OUTPUT
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.files.companions import is_companion
from memory_pipeline.importers.files.walking import files_in, paths_under
from memory_pipeline.importers.filters.own_output import is_own_export
from memory_pipeline.importers.formats import GENERAL, check_name, formats, known_formats, recognise
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.parsing.times import AmbiguousDates
from memory_pipeline.importers.report import Problem
from memory_pipeline.importers.storing.intake import Intake
from memory_pipeline.importers.storing.messages import storable

_TINY = 10_000


class FileImporter:
    def __init__(self, intake: Intake, options: Options, format: str | None = None) -> None:
        if format:
            check_name(format)
        self.waiting = False  # the unfinished end of a growing file was left unread
        self._intake, self._options, self._format = intake, options, format
        self._failures: list[Problem] = []
        self._unknown = 0

    def path(self, path: Path) -> None:
        """A file that fails is reported and the others are read. If none could be read, that is an error."""
        path = _existing(path)
        paths = list(paths_under(path)) if path.is_dir() else [path]
        for number, each in enumerate(paths, 1):
            self.file(each, is_named=each == path)
            if len(paths) > 1:
                progress.advance("Files", number, len(paths))
        if failure := self.conclude(path):
            raise BadInput(f"{failure}.")

    def file(self, path: Path, *, is_named: bool = False, growing: bool = False) -> None:
        try:
            for file in files_in(path, self._options):
                if file.path == path:  # and not a member of a zip
                    file.is_named, file.growing = is_named, growing
                self._read(file)
        except BadInput as error:
            self._fail(path, str(error))

    def conclude(self, path: Path) -> Problem | None:
        """Why nothing could be read, or else None, with the files that failed in the report."""
        if not self._intake.formats and self._unknown and not self._failures:
            self._fail(path, f"no known format. {known_formats()}. A table or JSON of your own needs a `text` field")
        if not self._intake.formats and self._failures:
            return self._failures[0]
        for failure in self._failures:
            self._intake.reject(failure.file, None, failure.reason)
        return None

    def _read(self, file: SourceFile) -> None:
        taken = self._intake.taken
        name = None
        try:
            if name := self._format_of(file):
                self._intake.take(formats()[name].read(file), str(file.path))
        except BadInput as error:
            self._fail(file.path, str(error))
            name = name if self._intake.taken > taken and not isinstance(error, AmbiguousDates) else None
        except MemoryPipelineError:
            raise
        except Exception as error:  # a fault in one reader, which may be a plugin, must not hold up the other files
            self._fail(file.path, f"its reader failed with {type(error).__name__}. Please report that as a bug")
            name = None
        if name:
            self._intake.formats[name] += 1
        if file.damaged and not file.growing:
            self._fail(file.path, "the compressed data is damaged or cut short. Export or download it again")
        self.waiting |= file.waiting or (file.damaged and file.growing)

    def _format_of(self, file: SourceFile) -> str | None:
        """None for a file that is not to be read, which is then counted."""
        if file.encoding and len(file.head) < _TINY and "".join(file.head.split()).strip("\ufeff") in ("", "[]"):
            self._intake.skip("empty file")
            return None
        if file.encoding and is_own_export(file.head):
            self._intake.skip(OWN_OUTPUT.reason)
            return None
        name = recognise(file, self._format)
        if name in (None, *GENERAL) and not self._format and is_companion(file, name):
            self._intake.skip("other file of an app's export")
        elif name:
            return name
        elif file.growing and file.encoding and file.head.startswith(("{", "[")) and not file.head.endswith("\n"):
            file.waiting = True  # too little is there to tell
        else:
            self._unknown += 1
            self._intake.skip("file of no known format")
        return None

    def _fail(self, path: object, reason: str) -> None:
        self._failures.append(Problem(storable(str(path)), None, storable(reason)))


def _existing(path: Path) -> Path:
    try:
        found = path.expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        problem = getattr(error, "strerror", None) or "this is no path"
        raise BadInput(storable(f"{str(path)[:500]}: {problem}. Name a file, a zip or a folder.")) from None
    if not (found.is_file() or found.is_dir()):
        raise BadInput(f"{path} is not a regular file. Save its content to one, and import that.")
    return found
