"""Reads each file in a path with the format that recognises it."""

from contextlib import suppress
from pathlib import Path

from memory_pipeline import progress
from memory_pipeline.errors import BadInput, MemoryPipelineError
from memory_pipeline.importers import limits
from memory_pipeline.importers.entries import OWN_OUTPUT
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.files.export_extras import is_companion
from memory_pipeline.importers.files.folders_and_zips import files_in, paths_under
from memory_pipeline.importers.files.unreadable import how_to_export, is_claude_manifest, refuse_chat
from memory_pipeline.importers.filters.own_output import is_own_export
from memory_pipeline.importers.formats import GENERAL, NOTES, check_name, formats, known_formats, recognise
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.parsing.times import AmbiguousDates
from memory_pipeline.importers.report import Problem
from memory_pipeline.importers.storing.intake import EXCLUDED, Intake
from memory_pipeline.schema.storable import storable

_TINY = 10_000
_CLAUDE_PARTS = ("conversations-*.zip", "memories-*.zip", "frames-*.zip")
_GUESSES_SHOWN = 5


class FileImporter:
    def __init__(self, intake: Intake, options: Options, format: str | None = None) -> None:
        if format:
            check_name(format)
        self.waiting = False  # the unfinished end of a growing file was left unread
        self._intake, self._options, self._format = intake, options, format
        self._failures: list[Problem] = []
        self._unknown = 0
        self._guessed: list[str] = []  # files that are in no Unicode encoding

    def path(self, path: Path) -> None:
        """A file that fails is reported and the others are read. If none could be read, that is an error."""
        path = _existing(path)
        paths = list(paths_under(path, self._skip_ignored)) if path.is_dir() else [path, *_listed_by(path)]
        for number, each in enumerate(paths, 1):
            self.file(each, is_named=each == path)
            if len(paths) > 1:
                progress.advance("Files", number, len(paths))
        if failure := self.conclude(path):
            raise BadInput(f"{failure}.")

    def file(self, path: Path, *, is_named: bool = False, growing: bool = False) -> None:
        if self._options.exclusions.has_path(path):
            self._intake.skip(EXCLUDED)
            return
        try:
            for file in files_in(path, self._options, self._skip_ignored):
                if file.path == path:  # and not a member of a zip
                    file.is_named, file.growing = is_named, growing
                self._read(file)
        except BadInput as error:
            self._fail(path, str(error))

    def conclude(self, path: Path) -> Problem | None:
        """Why nothing could be read, or else None, with the files that failed in the report."""
        if not self._intake.formats and self._unknown and not self._failures:
            self._fail(
                path,
                f"no known format. {known_formats()}. Your own rows need a `text` field, or --field text=NAME",
            )
        if not self._intake.formats and self._failures:
            return self._failures[0]
        if guessed := self._guessed:
            listed = ", ".join(guessed[:_GUESSES_SHOWN]) + f" and {len(guessed) - _GUESSES_SHOWN:,} more" * (
                len(guessed) > _GUESSES_SHOWN
            )
            self._intake.note(f"The encoding was guessed: {listed}. If letters look wrong, name it with --encoding.")
        for failure in self._failures:
            self._intake.reject(failure.file, None, failure.reason)
        return None

    def _read(self, file: SourceFile) -> None:
        taken = self._intake.taken
        name = None
        try:
            if name := self._format_of(file):
                self._take(file, name)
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

    def _take(self, file: SourceFile, name: str) -> None:
        if name in NOTES and not self._format:
            refuse_chat(file)
        if not (self._options.encoding or (file.encoding or "utf").startswith("utf")):
            self._guessed.append(f"{file.path.name} as {file.encoding}")
        if name in NOTES and file.size <= limits.FOLLOWED_NOTE_BYTES:
            self._intake.take_note(
                formats()[name].read(file), str(file.path), lambda: not (file.waiting or file.damaged)
            )
        else:
            self._intake.take(formats()[name].read(file), str(file.path))

    def _skip_ignored(self) -> None:
        self._intake.skip("file or folder in a .gitignore")

    def _format_of(self, file: SourceFile) -> str | None:
        """None for a file that is not to be read, which is then counted."""
        if self._options.exclusions.has_path(file.path):
            self._intake.skip(EXCLUDED)
            return None
        if file.encoding and len(file.head) < _TINY and "".join(file.head.split()).strip("\ufeff") in ("", "[]"):
            self._intake.skip("empty file")
            if file.suffix in (".md", ".markdown", ".txt"):
                file.waiting = file.growing  # an editor may empty a note before it writes it again
                self._intake.take_note((), str(file.path), lambda: not file.waiting)
            return None
        if file.encoding and is_own_export(file.head):
            self._intake.skip(OWN_OUTPUT.reason)
            return None
        name = recognise(file, self._format)
        has_its_parts = is_claude_manifest(file) and any(any(file.siblings(zips)) for zips in _CLAUDE_PARTS)
        if has_its_parts or (name in (None, *GENERAL) and not self._format and is_companion(file, name)):
            self._intake.skip("other file of an app's export")
        elif name in (None, *GENERAL) and not self._format and (advice := how_to_export(file)):
            raise BadInput(advice)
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


def _listed_by(path: Path) -> list[Path]:
    """Claude's export is a manifest, whose zips are downloaded one by one."""
    with suppress(OSError), path.open("rb") as stream:
        if path.suffix == ".json" and all(key in stream.peek(1 << 16) for key in (b'"data_files"', b'"export_url"')):
            return sorted(part for zips in _CLAUDE_PARTS for part in path.parent.glob(zips))
    return []


def _existing(path: Path) -> Path:
    try:
        found = path.expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        problem = getattr(error, "strerror", None) or "this is no path"
        raise BadInput(storable(f"{str(path)[:500]}: {problem}. Name a file, a zip or a folder.")) from None
    if not (found.is_file() or found.is_dir()):
        raise BadInput(f"{path} is not a regular file. Save its content to one, and import that.")
    return found
