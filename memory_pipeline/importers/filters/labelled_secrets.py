"""Finds the secrets that only the words around them give away: in settings, on command lines, and in prose."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from memory_pipeline.text import languages

Place = tuple[int, int]

_VERB_DISTANCE = 40  # characters
_LINE = re.compile(r"[^\n]++(?:(?<=[:：])\n[^\n]++)?")  # a label's value may stand on the next one
_SETTING = re.compile(
    r"(?<![A-Za-z0-9_.-])(?P<name>[A-Za-z0-9_.-]{2,80}+)(?:\\?[\"']|\*\*)?(?P<sign> ?(?:=>|:=|=(?!=)|:)\**[ \t]{0,20})"
)
_QUOTED = r"""(?:"(?P<a>[^"\n]{1,200})"|'(?P<b>[^'\n]{1,200})'|[`“‘「](?P<c>[^`”’」\n]{1,200})[`”’」])"""
_VALUE = rf"(?:{_QUOTED}|(?P<bare>[!#-&(-_a-~][!#-_a-~]{{0,499}}+))"
_END_OF_BARE = re.compile(r"(?:[.,;:?)\]}'\\]|\*\*)+$|;[A-Za-z ]+(?:=.*)?$|(?:\\[nr]|</|&\w+=|,\w+[=:]).*")
_ENDS_CLAUSE = re.compile(r"[ \t]*(?:[.,;!\n。，；！]|\Z)")
# A variable, a placeholder, a call, a path or an address stands where a secret would.
_REFERENCE = re.compile(
    r"[<{\[(].*|\$[{(].*|\$[A-Z_]+|\$[a-z_]+|%[\w(]+[%)]?s?|[*x.•_-]+|[~.]{0,2}/.*|[a-z]+://.*|[A-Za-z]:\\.*|--?[a-z-]+"
    r"|[\w.]+[(\[].*|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|\.[a-z]+|[A-Z]+(?:_[A-Z]+)+|[\w.+-]+@[\w-]+\.[a-z.]{2,}"
    r"|(?i:your|my|the|example|dummy|insert)[_ -][A-Za-z_ -]+",
    re.DOTALL,
)
_QUANTITY = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[/.]\d\d?[/.]\d{2,4}|v?\d+(?:\.\d+)+%?|\d+(?:-[a-z]+)+|\d+-\d\d?"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!.*[_:/-][a-z]{3,}(?:[_:/-]|$)).{7,}|(?=.*\d)(?=.*[A-Za-z])[^\s:]{24,}")


def labelled_secrets(text: str) -> Iterator[Place]:
    cues = list(filter(text.lower().__contains__, _cues(text.isascii())))
    for line in _LINE.finditer(text) if cues else ():
        if any(map(line[0].lower().__contains__, cues)):
            for find in (_in_settings, _on_command_lines, _in_prose, _before_their_label, _of_fixed_shape):
                yield from ((line.start() + start, line.start() + end) for start, end in find(line[0]))


def _in_settings(text: str) -> Iterator[Place]:
    """NAME=value and "name": "value". The name's last word says what it holds."""
    reached = 0
    for named in _SETTING.finditer(text):
        if named.end() <= reached:
            continue
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", named["name"]).lower()
        is_password = _pattern("{password_name}$").search(name)
        is_key = _pattern("{key_name}$").search(name) and not _pattern("{public_key_name}$").search(name)
        if not (found := (is_password or is_key) and _pattern(r"\\?{value}").match(text, named.end())):
            continue
        value, place, is_quoted = _value_of(found)
        reached = place[1]
        is_variable = named["name"].isupper() and "_" in name and named["sign"] == "="
        is_literal = (is_quoted or is_variable) and not _is_ordinary(value)
        if _REFERENCE.fullmatch(value) or (name == "pass" and (value.isdigit() or not _is_unusual(value))):
            continue
        if is_password:
            is_alone = named["sign"] == "=" or _is_last_word(text, place)
            is_secret = is_literal or _is_unusual(value) or (is_alone and _may_be_password(value))
        else:
            is_secret = bool(_RANDOM.fullmatch(value) and " " not in value) or (is_literal and name.endswith("secret"))
        if is_secret:
            yield place


def _on_command_lines(text: str) -> Iterator[Place]:
    for found in _pattern("{option}{value}", re.NOFLAG).finditer(text):
        value, place, _ = _value_of(found)
        if not (_REFERENCE.fullmatch(value) or _is_ordinary(value)):
            yield place


def _in_prose(text: str) -> Iterator[Place]:
    """A label, a few words that don't turn to another subject, and a value after a verb or right after the label."""
    reached = 0
    for label in _pattern("(?P<password>{password})|(?P<code>{code})|(?P<key>{key})").finditer(text):
        if label.start() < reached or _pattern("{other_subject}").match(text, label.end()):
            continue
        clause = _pattern("{clause}").match(text, label.end())
        is_set = _pattern("{setting}").search(
            text, max(0, label.start() - _VERB_DISTANCE), label.end() + _VERB_DISTANCE
        )
        links = _pattern("{link}|{link_to_new}" if is_set else "{link}").finditer(
            text, label.end(), clause.end() if clause else label.end()
        )
        for start, is_linked in [(label.end(), False), *((link.end(), True) for link in links)]:
            if found := _pattern(r"[ \t]{0,3}\**+(?![=:]|'s\b|[\"'][:,\]])(?<![A-Za-z0-9](?=[!-~])){value}").match(
                text, start
            ):
                value, place, is_quoted = _value_of(found)
                reached = place[1] if len(value) > _VERB_DISTANCE else reached  # a long run is judged once
                if _fits(str(label.lastgroup), value, text, place, is_quoted=is_quoted, is_linked=is_linked):
                    yield place
                    break


def _fits(kind: str, value: str, text: str, place: Place, *, is_quoted: bool, is_linked: bool) -> bool:
    if _REFERENCE.fullmatch(value) or _pattern("{unit}").match(text, place[1]):
        return False
    if kind == "key":
        return bool(_RANDOM.fullmatch(value)) and " " not in value and (is_linked or len(value) >= 16)
    if kind == "code":
        return bool(re.fullmatch(r"[#*]?(?=(?:[A-Z-]*\d){3})[\dA-Z-]{3,20}[#*]?", value)) and _is_no_quantity(value)
    if _is_unusual(value):
        return True
    if is_quoted:
        return is_linked and not _is_ordinary(value)
    return (
        is_linked
        and text[: place[0]].endswith((" is ", "是", "为"))
        and _may_be_password(value)
        and _is_last_word(text, place)
    )


def _before_their_label(text: str) -> Iterator[Place]:
    for found in _pattern("(?<![!-~]){value}{label_after}|{login}(?=[!-~])").finditer(text):
        has_value = any(found.groupdict().values())
        if candidate := found if has_value else _pattern("{value}").match(text, found.end()):
            value, place, _ = _value_of(candidate)
            if _is_unusual(value) and not _REFERENCE.fullmatch(value):
                yield place


def _of_fixed_shape(text: str) -> Iterator[Place]:
    for shape in _words()["shapes"]:
        yield from (found.span("secret") for found in _pattern(shape).finditer(text))


def _value_of(found: re.Match[str]) -> tuple[str, Place, bool]:
    """The value without its quotation marks or the punctuation after it, its place, and whether it was quoted."""
    group = next(name for name in ("a", "b", "c", "bare") if found[name] is not None)
    value = _END_OF_BARE.sub("", found[group]) if group == "bare" else found[group].removesuffix("\\")
    return value, (found.start(group), found.start(group) + len(value)), group != "bare"


def _is_unusual(value: str) -> bool:
    """Whether it is spelt as no word is: with digits, or with a symbol or a capital inside."""
    is_marked = re.search(r"\d|[!@#$%^&*+=~]\w|\w[@#$%^&*]|[a-z][A-Z].*[a-z][A-Z]", value)
    return (
        len(value) >= 4 and " " not in value and bool(is_marked) and _is_no_quantity(value) and not _is_ordinary(value)
    )


def _is_no_quantity(value: str) -> bool:
    return not _QUANTITY.fullmatch(value)


def _may_be_password(word: str) -> bool:
    return (
        bool(re.fullmatch("[A-Za-z]{6,}", word))
        and not _is_ordinary(word)
        and not _pattern("{word_ending}$").search(word)
    )


def _is_ordinary(value: str) -> bool:
    return len(value) < 3 or not value.isascii() or bool(_pattern("{ordinary}[.!]?").fullmatch(value))


def _is_last_word(text: str, place: Place) -> bool:
    return bool(_ENDS_CLAUSE.match(text, place[1]))


@cache
def _pattern(template: str, flags: re.RegexFlag = re.IGNORECASE) -> re.Pattern[str]:
    """`{name}` stands for any entry of that list in the languages' `credentials.toml`. Only ASCII makes a word, so
    that a word ends where Chinese begins."""

    def expand(name: re.Match[str]) -> str:
        return _VALUE if name[1] == "value" else "(?:{})".format("|".join(_words()[name[1]]))

    return re.compile(re.sub(r"\{([a-z_]+)\}", expand, template), flags | re.ASCII)


@cache
def _cues(only_ascii: bool) -> list[str]:
    return [cue for cue in _words()["cue"] if cue.isascii() or not only_ascii]


@cache
def _words() -> dict[str, Any]:
    tables = [languages.load(code, "credentials") for code in languages.LANGUAGES]
    return {name: [entry for table in tables for entry in table.get(name, ())] for name in tables[0]}
