"""Finds the files in a path: the file itself, a zip's members, or everything under a folder."""

import fnmatch
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from glob import glob
from pathlib import Path, PurePath, PurePosixPath
from posixpath import normpath
from typing import IO

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.files.export_extras import is_companion
from memory_pipeline.importers.files.gitignore import GITIGNORE, Ignored
from memory_pipeline.importers.files.source_file import SourceFile, check_expansion
from memory_pipeline.importers.options import Options

_CLUTTER = {"__MACOSX", "node_modules", "__pycache__"}
_DOCUMENTS = {"[Content_Types].xml", "mimetype"}  # what marks a zip as an office document or a book
_UTF8_NAME = 0x800


def paths_under(folder: Path, on_ignored: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """Regular files in a fixed order, without hidden or git-ignored ones, linked folders, or a home inside."""
    unreadable: list[Path] = []
    ignored = Ignored()

    def is_wanted(path: Path, *, is_folder: bool = False) -> bool:
        if _is_clutter(path.name):
            return False
        if is_ignored := ignored.has(path, is_folder=is_folder):
            on_ignored()
        return not is_ignored

    for parent, folders, names in os.walk(folder, onerror=lambda error: unreadable.append(Path(error.filename))):
        if "log.sqlite" in names and "config.toml" in names:
            folders.clear()
            continue
        if GITIGNORE in names and _is_file(Path(parent, GITIGNORE)):
            ignored.learn(Path(parent), partial(_open, Path(parent, GITIGNORE)))
        folders[:] = sorted(name for name in folders if is_wanted(Path(parent, name), is_folder=True))
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if is_wanted(path) and _is_file(path))
    yield from unreadable  # so that they are reported


def files_in(path: Path, options: Options, on_ignored: Callable[[], None]) -> Iterator[SourceFile]:
    """A zip's members, or else the file itself. A member can be read only until the next one is asked for."""
    try:
        with path.open("rb") as stream:
            is_zip = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        size = path.stat().st_size
        archive = zipfile.ZipFile(path) if is_zip else None
    except OSError as error:
        raise BadInput(f"it can't be read: {error.strerror}. Check the path and its permissions") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise BadInput("the zip is damaged or cut short. Export or download it again") from None
    if archive is None or _DOCUMENTS.intersection(archive.namelist()):
        yield _on_disk(path, size, options)
        return
    with archive:
        unpacked = _unpacked_size(archive)
        check_expansion(size, unpacked)
        for file in _members(archive, path, options, on_ignored):
            if file.suffix != ".zip" or is_companion(file):
                yield file
                continue
            # Privacy portals wrap an app's own export in a zip of theirs. Deeper than that, nothing is opened.
            with tempfile.TemporaryFile() as copy:
                inner = _inner_zip(file, copy)
                check_expansion(size, unpacked := unpacked + (_unpacked_size(inner) if inner else 0))
                yield from _members(inner, file.path, options, on_ignored) if inner else [file]


def _on_disk(path: Path, size: int, options: Options) -> SourceFile:
    def siblings(pattern: str) -> Iterator[SourceFile]:
        for name in sorted(glob(pattern, root_dir=path.parent)):  # noqa: PTH207  (it may start with ..)
            if _is_file(found := Path(os.path.normpath(path.parent / name))):
                yield _on_disk(found, found.stat().st_size, options)

    return SourceFile(
        path, size, partial(_open, path), lambda name: os.path.lexists(path.parent / name), siblings, options
    )


def _members(
    archive: zipfile.ZipFile, path: PurePath, options: Options, on_ignored: Callable[[], None]
) -> Iterator[SourceFile]:
    members = {_name_of(member): member for member in archive.infolist() if not member.filename.endswith("/")}

    def parts(name: str) -> list[str]:
        return [part for part in PurePosixPath(name).parts if part not in ("/", "..")]

    def siblings(name: str, pattern: str) -> Iterator[SourceFile]:
        wanted = normpath(f"{name}/../{pattern}")
        return map(opened, fnmatch.filter(members, wanted) if "*" in pattern else members.keys() & {wanted})

    def opened(name: str) -> SourceFile:
        member, has_sibling = members[name], partial(_has_sibling, members, name)
        open_bytes = partial(_open_member, archive, member)
        return SourceFile(
            PurePath(path, *parts(name)), member.file_size, open_bytes, has_sibling, partial(siblings, name), options
        )

    ignored = Ignored()
    for file in (opened(name) for name in members if parts(name)[-1:] == [GITIGNORE]):
        ignored.learn(file.path.parent, file.open_bytes)
    for file in (opened(name) for name in sorted(members) if parts(name) and not any(map(_is_clutter, parts(name)))):
        if ignored.has(file.path):
            on_ignored()
        else:
            yield file


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (it never raises)


def _unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def _inner_zip(file: SourceFile, copy: IO[bytes]) -> zipfile.ZipFile | None:
    """Read from a copy, since going back in a packed stream starts it again. None if it is damaged or no zip."""
    try:
        with file.open_bytes() as stream:
            shutil.copyfileobj(stream, copy)
        return zipfile.ZipFile(copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        return None
    except OSError as error:
        raise BadInput(f"a zip inside it can't be unpacked: {error.strerror}. Unpack it yourself") from None


def _has_sibling(members: dict[str, zipfile.ZipInfo], name: str, sibling: str) -> bool:
    return normpath(f"{name}/../{sibling}") in members


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (RuntimeError, ValueError):
        raise BadInput("it has a password or an unusual compression. Unpack the zip, and import the folder") from None


def _name_of(member: zipfile.ZipInfo) -> str:
    """Many programs write names in UTF-8 or GBK without saying so."""
    name = member.filename.replace("\\", "/")
    for encoding in () if member.flag_bits & _UTF8_NAME else ("utf-8", "gb18030"):
        try:
            return name.encode("cp437").decode(encoding)
        except UnicodeError:
            continue
    return name


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _CLUTTER
