"""Finds the files in a path: the file itself, a zip's members, or everything under a folder."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from posixpath import normpath
from typing import IO

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.files.companions import is_companion
from memory_pipeline.importers.files.source_file import SourceFile, check_expansion
from memory_pipeline.importers.options import Options

_CLUTTER = {"__MACOSX", "node_modules", "__pycache__"}
_DOCUMENTS = {"[Content_Types].xml", "mimetype"}  # what marks a zip as an office document or a book
_UTF8_NAME = 0x800


def paths_under(folder: Path) -> Iterator[Path]:
    """Regular files in a fixed order, without hidden ones, linked folders, or a home that lies inside."""
    unreadable: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=lambda error: unreadable.append(Path(error.filename))):
        if "log.sqlite" in names and "config.toml" in names:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_clutter(name))
        yield from (path for path in paths if os.path.isfile(path))  # noqa: PTH113  (it never raises)
    yield from unreadable  # so that they are reported


def files_in(path: Path, options: Options) -> Iterator[SourceFile]:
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
        yield SourceFile(path, size, lambda: path.open("rb"), lambda name: os.path.lexists(path.parent / name), options)
        return
    with archive:
        unpacked = _unpacked_size(archive)
        check_expansion(size, unpacked)
        for file in _members(archive, path, options):
            if file.suffix != ".zip" or is_companion(file):
                yield file
                continue
            # Privacy portals wrap an app's own export in a zip of theirs. Deeper than that, nothing is opened.
            with tempfile.TemporaryFile() as copy:
                inner = _inner_zip(file, copy)
                check_expansion(size, unpacked := unpacked + (_unpacked_size(inner) if inner else 0))
                yield from _members(inner, file.path, options) if inner else [file]


def _members(archive: zipfile.ZipFile, path: PurePath, options: Options) -> Iterator[SourceFile]:
    members = {_name_of(member): member for member in archive.infolist() if not member.filename.endswith("/")}
    for name, member in sorted(members.items(), key=lambda named: named[0]):
        parts = [part for part in PurePosixPath(name).parts if part not in ("/", "..")]
        if parts and not any(map(_is_clutter, parts)):
            yield SourceFile(
                PurePath(path, *parts),
                member.file_size,
                partial(_open_member, archive, member),
                partial(_has_sibling, members, name),
                options,
            )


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
