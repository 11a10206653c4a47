"""What the keys of someone's own rows mean: the contract's fields under other names, and keys that say who spoke."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

from memory_pipeline.importers.entries import Said, Skipped
from memory_pipeline.importers.parsing.times import time_or_none
from memory_pipeline.schema.enums import Source
from memory_pipeline.text import languages

SYSTEM = "system"
Mapped = tuple[tuple[str, str], ...]  # a field, and the key that the caller named for it
_UNATTRIBUTED = "unattributed"
_SOMEONE_ELSE = "contact"
_YES, _NO = ("true", "yes", "1", "1.0", "是"), ("false", "no", "0", "0.0", "否")
_LONGEST_VALUE = 100
_KEYS_KEPT = 200


@lru_cache(maxsize=256)
def field_keys(keys: tuple[object, ...], mapped: Mapped = ()) -> dict[str, Any]:
    """Which of these keys or column headings holds each field."""
    taken = {_plain(key) for _, key in mapped}
    spelt = {_plain(key): key for key in reversed(keys)}
    wanted = {name: [word for word in words if word not in taken] for name, words in _words("fields").items()}
    wanted |= {name: [_plain(key)] * bool(key) for name, key in mapped}
    found = {name: next((word for word in words if word in spelt), None) for name, words in wanted.items()}
    return {name: spelt[word] for name, word in found.items() if word}


def role_of(value: object) -> str | None:
    """A source's name, `SYSTEM`, or None if the value is neither. No value means the user."""
    if not isinstance(value, str):
        return Source.USER if value is None else None
    return _roles("roles").get(value) or _roles("roles").get(normalize("NFKC", value).strip(" .\t").lower())


class OtherKeys:
    """Learns from a file's rows which keys outside the contract say who spoke, and which say nothing of use."""

    def __init__(self, mapped: Mapped) -> None:
        self._mapped, self._named = mapped, dict(mapped)
        self._seen: dict[object, bool] = {}  # each key, and whether it was used
        self._roles: defaultdict[object, set[str]] = defaultdict(set)  # the roles among each key's values
        self._first_names: dict[tuple[object, str], str] = {}  # by key and space
        self._of_several_people: set[object] = set()

    def unused(self) -> list[str]:
        return [str(key) for key, is_used in self._seen.items() if not is_used]

    def survey(self, row: Mapping[Any, Any]) -> None:
        for key, hint in _other_keys(tuple(row), self._mapped):
            if len(self._seen) < _KEYS_KEPT:
                self._seen.setdefault(key, False)
            if not (value := _short(row[key])):
                continue
            if role := _role_named(value):
                self._roles[key].add(role)
            elif hint in ("names", "loose_names", "ids"):
                space = str(row.get(field_keys(tuple(row), self._mapped).get("space")))
                if self._first_names.setdefault((key, space), value) != value:
                    self._of_several_people.add(key)

    def apply(self, row: Mapping[Any, Any], said: Said) -> Said | Skipped:
        """The message as the other keys correct it."""
        if not (keys := _other_keys(tuple(row), self._mapped)):
            return said
        fields = field_keys(tuple(row), self._mapped)
        changes: dict[str, Any] = {}
        # One name throughout a file in our own layout is its owner's. Anywhere else it may be anyone's.
        is_contract = all(key == name for name, key in fields.items() if name != "day")
        has_role = "role" in self._named or (bool(row.get(fields["role"])) if "role" in fields else False)
        for key, hint in keys:
            if is_contract and (hint == "loose_names" or (hint == "ids" and has_role)):
                continue
            if not (value := _short(row[key])):
                continue
            found: dict[str, Any] = {}
            if hint == "time" and said.time is None and "time" not in self._named:
                found = {"time": time} if (time := time_or_none(row[key])) and time.year > 1971 else {}
            elif not has_role:
                found = self._role_from(key, hint, value)
            if not found and said.speaker is None and "speaker" not in self._named:
                found = self._speaker_from(key, hint, value, is_contract)
            if found:
                self._seen[key] = True
                changes = found | changes
        role = changes.pop("role", said.role) if said.role is Source.USER else changes.pop("role", None) and said.role
        if role == SYSTEM:
            return Skipped("system message")
        if role and role is not said.role:
            origin = {Source.TOOL: "tool:unknown", Source.EXTERNAL: _UNATTRIBUTED}.get(Source(role))
            changes |= {"role": Source(role), "origin": origin or said.origin}
        if changes.get("role", said.role) is not Source.USER:
            changes.pop("speaker", None)
        return replace(said, **changes, formerly=None if self._mapped else said) if changes else said

    def _role_from(self, key: object, hint: str | None, value: str) -> dict[str, str]:
        role, flag = _role_named(value), value.lower()
        if (hint == "bot_flags" and flag in _YES) or (hint == "person_flags" and flag in _NO):
            return {"role": Source.ASSISTANT}
        if hint in ("bot_flags", "person_flags"):
            return {"role": Source.USER}
        if {Source.USER, Source.ASSISTANT} <= self._roles[key]:  # whatever the key is called, it holds roles
            return {"role": role or Source.EXTERNAL} if role or hint != "names" else {}
        is_plain = role == Source.ASSISTANT or (role and (hint == "names" or Source.USER in self._roles[key]))
        return {"role": role} if role and is_plain and hint in ("kinds", "names") else {}

    def _speaker_from(self, key: object, hint: str | None, value: str, is_contract: bool) -> dict[str, str | None]:
        if hint == "own_flags":
            flag = value.lower()
            return {"speaker": _SOMEONE_ELSE if flag in (*_NO, *_words("hints")["incoming"]) else None}
        is_one_name = hint == "names" and not is_contract
        if not (key in self._of_several_people or is_one_name) or _role_named(value):
            return {}
        return {"speaker": None if value.lower() in _words("hints")["oneself"] else value}


@lru_cache(maxsize=256)
def _other_keys(keys: tuple[object, ...], mapped: Mapped) -> list[tuple[object, str | None]]:
    """Each key that holds no field, with what its name suggests. Names come before ids."""
    used = {key for name, key in field_keys(keys, mapped).items() if name != "type"}
    hints = {word: hint for hint, words in _words("hints").items() for word in words}
    others = [(key, hints.get(_plain(key))) for key in keys if key not in used and key != ""]
    return sorted(others, key=lambda other: other[1] == "ids")


def name_in(person: Mapping[Any, Any]) -> object:
    """What an object that describes a speaker calls them."""
    fields = {_plain(key): value for key, value in person.items()}
    if any(fields.get(flag) is True for flag in _words("hints")["bot_flags"]):
        return Source.ASSISTANT.value
    if role_of(role := fields.get("role") or fields.get("type")) not in (None, Source.USER):
        return role
    return next(filter(None, map(fields.get, ("displayname", "nickname", "name", "username", "id"))), role or person)


def _short(value: object) -> str:
    value = name_in(value) if isinstance(value, Mapping) else value
    is_plain = isinstance(value, str | int | float) and value == value
    return text.strip() if is_plain and len(text := str(value)) <= _LONGEST_VALUE else ""


def _role_named(value: str) -> str | None:
    return role_of(value) or _roles("more_roles").get(_plain(value)) if value != "Ai" else None


def _plain(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


@cache
def _words(table: str) -> dict[str, list[str]]:
    tables = [languages.load(code, "importing").get(table, {}) for code in languages.LANGUAGES]
    return {name: [word for table in tables for word in table.get(name, ())] for name in tables[0]}


@cache
def _roles(table: str) -> dict[str, str]:
    return {"": "user"} | {word: role for role, words in _words(table).items() for word in words}
