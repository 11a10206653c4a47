"""Changes to settings files: worked out in full before any is written, and written with a backup."""

import copy
import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memory_pipeline.connect.json_text import read_json5, rewrite_json, surplus
from memory_pipeline.errors import BadInput

Settings = dict[str, Any]
Syntax = Literal["JSON", "JSON5", "TOML"]
Part = TypeVar("Part", dict[str, Any], list[Any])
_REMEDY = "Nothing was changed. Mend the file, or change it by hand: `connect` without --write prints the settings."


class WrongShape(Exception):
    """A setting that we add to is not the table or list that it should be."""


def part(settings: Settings, path: str, empty: Part) -> Part:
    """The table or list at a dotted path, which is made if it is missing."""
    found: Any = settings
    keys = path.split(".")
    for depth, key in enumerate(keys, 1):
        default = empty if depth == len(keys) else {}
        if found.get(key) is None:
            found[key] = default
        if not isinstance(found := found[key], type(default)):
            raise WrongShape(f"`{'.'.join(keys[:depth])}` is not a {'list' if default == [] else 'table'}")
    result: Part = found
    return result


def find(settings: Any, path: str) -> Any:
    """None if nothing is at the dotted path."""
    for key in path.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def drop(settings: Settings, path: str) -> None:
    """Remove what is at a dotted path, and the tables that this leaves empty."""
    key, _, rest = path.partition(".")
    if rest and find(settings, path) is not None:
        drop(settings[key], rest)
        if not settings[key]:
            del settings[key]
    elif not rest:
        settings.pop(key, None)


def drop_items(settings: Settings, path: str, is_ours: Callable[[Any], bool]) -> None:
    if isinstance(items := find(settings, path), list) and any(map(is_ours, items)):
        items[:] = [item for item in items if not is_ours(item)]
        if not items:
            drop(settings, path)


class Change(NamedTuple):
    """One thing of ours in a file's plain data."""

    add: Callable[[Settings], object]
    remove: Callable[[Settings], object] = lambda _: None


def listed(path: str, item: str) -> Change:
    def add(settings: Settings) -> None:
        items: list[Any] = part(settings, path, [])
        items += [item] * (item not in items)

    return Change(add, lambda settings: drop_items(settings, path, lambda each: each == item))


def unless_set(key: str, value: object) -> Change:
    """Another value is the person's own, and stays."""
    return Change(
        lambda settings: settings.setdefault(key, value),
        lambda settings: settings.get(key) == value and settings.pop(key),
    )


@dataclass(frozen=True, slots=True)
class Merge:
    """Settings of ours in a file that is someone else's."""

    path: Path
    syntax: Syntax
    changes: Sequence[Change]

    def shown(self) -> str:
        return self.applied("")

    def applied(self, text: str) -> str:
        blank = "" if self.syntax == "TOML" else "{}\n"
        return self._changed(text if text.strip() else blank, [change.add for change in self.changes])

    def reverted(self, text: str) -> str:
        return self._changed(text, [change.remove for change in self.changes]) if text.strip() else text

    def _changed(self, text: str, steps: Sequence[Callable[[Settings], object]]) -> str:
        before = self.read(text)
        wanted = copy.deepcopy(before)
        try:
            for step in steps:
                step(wanted)
            if wanted == before:
                return text
            result = _rewrite_toml(text, before, wanted) if self.syntax == "TOML" else rewrite_json(text, wanted)
        except (WrongShape, TOMLKitError) as error:
            raise BadInput(f"{self.path}: {error}. {_REMEDY}") from None
        if self.read(result) != wanted:
            raise BadInput(f"{self.path}: its layout can't be edited without changing other settings. {_REMEDY}")
        return result

    def current(self) -> Settings:
        return self.read(text) if (text := current_text(self.path)).strip() else {}

    def read(self, text: str) -> Settings:
        try:
            if self.syntax == "JSON":  # The agent itself would not read comments here.
                json.loads(text.removeprefix("\ufeff"))
            settings = _read_toml(text) if self.syntax == "TOML" else read_json5(text)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{self.path} is not valid {self.syntax}: {error}. {_REMEDY}") from None
        if not isinstance(settings, dict):
            raise BadInput(f"{self.path} does not hold an object of settings. {_REMEDY}")
        return settings


@dataclass(frozen=True, slots=True)
class OwnFile:
    """A file that is ours alone."""

    path: Path
    text: str

    def shown(self) -> str:
        return self.text

    def applied(self, text: str) -> str:
        return self.text

    def reverted(self, text: str) -> str:
        return ""


Edit = Merge | OwnFile


def current_text(path: Path) -> str:
    """Empty for a file that is not there yet."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: byte {error.start} is not UTF-8. {_REMEDY}") from None
    except OSError as error:
        raise BadInput(f"{path} can't be read: {error.strerror}. {_REMEDY}") from None


def new_text(edit: Edit, *, reverted: bool = False) -> str | None:
    """None if the file is as it should be. Raises BadInput if it can't take the change."""
    before = current_text(edit.path)
    if (after := edit.reverted(before) if reverted else edit.applied(before)) == before:
        return None
    target = edit.path.resolve()
    folder = next(parent for parent in target.parents if parent.exists())
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise BadInput(f"{edit.path} is read-only. {_REMEDY}")
    return after


def replace_file(path: Path, text: str) -> Path | None:
    """Write it whole or not at all, keeping its permissions and any link to it. Returns the backup, if it existed."""
    target, backup = path.resolve(), None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".memory-pipeline-") as folder:
            draft = Path(folder, target.name)
            draft.touch(mode=0o600)
            draft.write_bytes(text.encode())
            if target.exists():
                names = (path.with_name(f"{path.name}.memory-pipeline-{number}.bak") for number in count(1))
                backup = next(name for name in names if not name.exists())
                backup.touch(mode=0o600)  # An agent's settings may hold keys.
                shutil.copyfile(target, backup)
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise BadInput(f"{path} can't be written: {error.strerror}. Mend that, and try again.") from None
    return backup


def _rewrite_toml(text: str, before: Settings, wanted: Settings) -> str:
    """Among dotted keys, a new `[section]` would swallow the keys below it. There it is written inline."""
    for inline in False, True:
        document = tomlkit.parse(text)
        _update_toml(document, before, wanted, inline=inline)
        result = tomlkit.dumps(document)
        with suppress(tomllib.TOMLDecodeError):
            if _read_toml(result) == wanted:
                break
    return result


def _read_toml(text: str) -> Settings:
    return tomllib.loads(text, parse_float=str)  # As a float, `nan` would differ from itself.


def _update_toml(container: Any, before: Any, wanted: Any, *, inline: bool) -> None:
    """Touches only what differs, because tomlkit keeps the comments of what it is not handed anew."""
    before = copy.copy(before)
    while (gone := surplus(before, wanted)) is not None:
        del container[gone], before[gone]
    old, new = (dict(enumerate(each)) if isinstance(each, list) else each for each in (before, wanted))
    for key, value in new.items():
        if key not in old and isinstance(wanted, list):
            container.append(value)
        elif key not in old:
            container[key] = _toml_item(value, inline=inline)
        elif old[key] == value:
            continue
        elif isinstance(value, dict | list) and type(old[key]) is type(value):
            _update_toml(container[key], old[key], value, inline=inline)
        else:
            container[key] = value


def _toml_item(value: Any, *, inline: bool) -> Any:
    if isinstance(value, list):  # tomlkit would make `[[sections]]`, to which a person can't add a plain string
        array = tomlkit.array()
        array.extend(value)
        return array
    if isinstance(value, dict):
        table: Any = tomlkit.inline_table() if inline else {}
        table.update({key: _toml_item(each, inline=inline) for key, each in value.items()})
        return table
    return value
