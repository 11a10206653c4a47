"""Edits JSON and JSON5 as text, so that comments, order and layout outside the change stay as they were.

The well-kept JSON5 libraries drop comments, and OpenClaw's settings are usually full of them.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_STRING = r""""(?:[^"\\\r\n]+|\\\r\n|\\.)*+"|'(?:[^'\\\r\n]+|\\\r\n|\\.)*+'"""
_NUMBER = r"[+-]?(?:Infinity|NaN|0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"
_KEY = re.compile(rf"{_STRING}|(?!\d)[\w$]+", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|true|false|null|{_NUMBER}", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": "", "\r": "", "\r\n": ""}
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r"^[ \t]+(?=[\"'\w])", re.MULTILINE)


@dataclass(slots=True)
class _Node:
    value: Any
    start: int
    end: int
    children: dict[str | int, "_Node"] = field(default_factory=dict)
    member_start: int = 0  # in a container, where its key starts, or else itself


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def read_json5(text: str) -> Any:
    """Raises json.JSONDecodeError, which names the line. A number that JSON lacks, such as 0xFF, stays a string."""
    return _parse(text).value


def rewrite_json(text: str, wanted: Any) -> str:
    """The text, changed as little as possible to hold `wanted`."""
    while shorter := _without_one(text, _parse(text), wanted):
        text = shorter
    indented = _FIRST_INDENT.search(text)
    layout = _Formatting(text, unit=indented[0] if indented else "  ", newline="\r\n" if "\r\n" in text else "\n")
    splices = sorted(layout.splices(_parse(text), wanted), key=lambda splice: splice.start)
    for splice in reversed(splices):
        text = text[: splice.start] + splice.text + text[splice.end :]
    return text


@dataclass(frozen=True, slots=True)
class _Formatting:
    text: str
    unit: str
    newline: str

    def splices(self, node: _Node, wanted: Any) -> Iterator[_Splice]:
        if node.value == wanted:
            return
        members = dict(enumerate(wanted)) if isinstance(wanted, list) else wanted
        same_kind = isinstance(wanted, dict | list) and type(wanted) is type(node.value)
        if not same_kind:
            yield _Splice(node.start, node.end, self._written(wanted, self._indent_at(node.start)))
            return
        for key, child in node.children.items():
            yield from self.splices(child, members[key])
        if added := {key: value for key, value in members.items() if key not in node.children}:
            yield from self._appended(node, added)

    def _appended(self, node: _Node, added: dict[str | int, Any]) -> Iterator[_Splice]:
        if node.children:
            last_end = max(child.end for child in node.children.values())
            if self.text[_skip(self.text, last_end)] != ",":
                yield _Splice(last_end, last_end, ",")
        outer = self._indent_at(node.start)
        inner = outer + self.unit
        lines = [
            self.newline + inner + (f"{json.dumps(key)}: " if isinstance(key, str) else "") + self._written(new, inner)
            for key, new in added.items()
        ]
        closing = node.end - 1
        yield _Splice(len(self.text[:closing].rstrip()), closing, ",".join(lines) + self.newline + outer)

    def _written(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self.unit, ensure_ascii=False).replace("\n", self.newline + indent)

    def _indent_at(self, position: int) -> str:
        found = _INDENT.match(self.text, self.text.rfind("\n", 0, position) + 1)
        return found[0] if found else ""


def _without_one(text: str, node: _Node, wanted: Any) -> str | None:
    """The text less one member that `wanted` has no room for, or None if there is no such member."""
    if not node.children or type(wanted) is not type(node.value) or node.value == wanted:
        return None
    if (key := surplus(node.value, wanted)) is not None:
        return _cut(text, node, node.children[key])
    shorter = (_without_one(text, child, wanted[key]) for key, child in node.children.items())
    return next(filter(None, shorter), None)


def surplus(old: Any, new: Any) -> Any:
    """A key or an index whose removal brings one table or list closer to another."""
    if isinstance(old, dict):
        return next((key for key in old if key not in new), None)
    differing = (place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, len(new)) if len(old) > len(new) else None


def _cut(text: str, parent: _Node, member: _Node) -> str:
    """Comments around the member stay."""
    before, after = text[: member.member_start], text[member.end :]
    if text[following := _skip(text, member.end)] == ",":
        after = text[member.end : following] + text[following + 1 :]
    elif ends := [child.end for child in parent.children.values() if child.end <= member.member_start]:
        comma = _skip(text, max(ends))
        before = before[:comma] + before[comma + 1 :]
    if len(before.rstrip()) == parent.start + 1 and after.lstrip().startswith(("}", "]")):
        return before.rstrip() + after.lstrip()
    return (before.rstrip() if after.lstrip(" \t").startswith(("\r", "\n")) else before) + after.lstrip(" \t")


def _parse(text: str) -> _Node:
    root = _value(text, _skip(text, 0))
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
    return root


def _value(text: str, start: int) -> _Node:
    if text.startswith(("{", "["), start):
        return _container(text, start)
    if not (token := _SCALAR.match(text, start)):
        raise json.JSONDecodeError("Expecting value", text, start)
    try:
        return _Node(json.loads(token[0], parse_constant=str), start, token.end())
    except ValueError:
        return _Node(_unquoted(token[0]), start, token.end())


def _container(text: str, start: int) -> _Node:
    is_object = text[start] == "{"
    closing = "}" if is_object else "]"
    children: dict[str | int, _Node] = {}
    position = _skip(text, start + 1)
    while not text.startswith(closing, position):
        key: str | int = len(children)
        member_start = position
        if is_object:
            if not (name := _KEY.match(text, position)):
                raise json.JSONDecodeError("Expecting a name or '}'", text, position)
            key, position = _unquoted(name[0]), _past(":", text, _skip(text, name.end()))
        children[key] = _value(text, position)
        children[key].member_start = member_start
        position = _skip(text, children[key].end)
        if not text.startswith(closing, position):
            position = _past(",", text, position)
    values = {key: child.value for key, child in children.items()}
    return _Node(values if is_object else list(values.values()), start, position + 1, children)


def _past(mark: str, text: str, position: int) -> int:
    if not text.startswith(mark, position):
        raise json.JSONDecodeError(f"Expecting {mark!r}", text, position)
    return _skip(text, position + 1)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _unquoted(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 2 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(character, token[1:-1]) if token[0] in "\"'" else token
