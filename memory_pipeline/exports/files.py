"""Writes an export: each file whole or not at all, for its owner alone, and never over a file of someone else's."""

import gzip
import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.schema.columns import derive_id

STAMP = "generated-by: memory-pipeline"  # a line of front matter, which `write_folder` completes
_STAMPED = re.compile(rf"^( *{STAMP}) (\w+) (\w+)$", re.MULTILINE)
_UNSTAMPED = re.compile(rf"^ *{STAMP}$", re.MULTILINE)
_HEAD_BYTES = 4096


class Tidied(NamedTuple):
    removed: list[str]
    kept: list[str]


@contextmanager
def writing_to(given: str | os.PathLike[str], home: Path) -> Iterator[Path]:
    """The real path, with the system's errors put in plain words."""
    if not (isinstance(given, str | os.PathLike) and os.fspath(given)) or "\x00" in str(given):
        raise BadInput("The export needs a path. Name a file or a folder to write.")
    try:
        path = Path(given).expanduser().resolve()
    except (OSError, RuntimeError) as error:
        raise BadInput(f"{given} is no usable path: {error}. Name another.") from None
    if path.is_relative_to(home.resolve()):
        raise BadInput(f"{given} is inside the home, where `forget` promises to leave no copy. Name a path outside it.")
    try:
        yield path
    except OSError as error:
        raise BadInput(f"{path} can't be written: {error.strerror or error}. Name another path.") from None


def write_file(path: Path, pieces: Iterable[str], is_own: Callable[[str], bool]) -> None:
    """Write one file, gzipped if its name says so. `is_own` tells an earlier export by its first characters."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_own(_head(path)))):
        raise BadInput(f"{path} exists, and is no earlier export of this format. Name another file, or remove it.")
    with replacing(path) as plain, gzip.GzipFile("", "wb", 6, plain, mtime=0) if _is_packed(path) else plain as file:
        file.writelines(piece.encode() for piece in pieces)


def write_folder(folder: Path, files: Mapping[str, str], *, owner: str, patterns: Sequence[str]) -> Tidied:
    """Make the folder hold these files, and none that an earlier export for `owner` left among `patterns`.

    A file's stamp names its owner and path, and digests its text. So a copy, another space's export and an edit are
    each told from our own work, with no list of files that could be lost or forged.
    """
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and this format writes a folder. Name a folder.")
    present = (path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern))
    earlier = {name: text for name in sorted(present) if (text := _own_text(folder, name, owner))}
    for name in files.keys() - earlier.keys():
        if os.path.lexists(folder / name) or not _is_inside(folder, name):
            raise BadInput(f"{folder / name} is in the way, and this export didn't write it. Name another folder.")
    kept = {name for name, text in earlier.items() if _stamped(_STAMPED.sub(r"\1", text, 1), name, owner) != text}
    _make_folder(folder)
    for done, (name, text) in enumerate(files.items(), 1):
        if name not in kept and (stamped := _stamped(text, name, owner)) != earlier.get(name):
            with replacing(folder / name) as file:
                file.write(stamped.encode())
        progress.advance("Writing", done, len(files))
    removed = [name for name in earlier if name not in files and name not in kept]
    for name in removed:
        (folder / name).unlink()
    for parent in {(folder / name).parent for name in removed} - {folder}:
        if not any(parent.iterdir()):
            parent.rmdir()
    return Tidied(removed, sorted(kept))


def _stamped(text: str, name: str, owner: str) -> str:
    return _UNSTAMPED.sub(rf"\g<0> {derive_id('', owner, name)} {derive_id('', text)}", text, 1)


def _own_text(folder: Path, name: str, owner: str) -> str | None:
    path = folder / name
    if not (path.is_file() and os.access(path, os.R_OK) and _is_inside(folder, name)):
        return None
    stamp = _STAMPED.search(_head(path))
    return path.read_text("utf-8", "replace") if stamp and stamp[2] == derive_id("", owner, name) else None


def _is_inside(folder: Path, name: str) -> bool:
    """False if a link would lead the write elsewhere."""
    return not any((folder / part).is_symlink() for part in (Path(name), *Path(name).parents[:-1]))


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _head(path: Path) -> str:
    try:
        with gzip.open(path) if _is_packed(path) else path.open("rb") as file:
            return file.read(_HEAD_BYTES).decode(errors="replace").replace("\r\n", "\n")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return ""


def _make_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    _make_folder(path.parent)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
