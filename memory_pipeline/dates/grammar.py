"""Compiles the `dates` language files, and finds their forms in a text. `en/dates.toml` explains the notation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple

from memory_pipeline.dates.arithmetic import DAYS, MONTHS, Unit
from memory_pipeline.dates.resolution import Slots
from memory_pipeline.text import languages

_FLAGS = re.ASCII  # so that a digit next to a Han character is at the edge of a word
_MINDS_CASE = "(?-i:"
_TERM = re.compile(r"<([a-z_]+)>")
_SLOT = re.compile(r"\{([a-z_]+)(?:=([a-z_]+))?\}")
_SEPARATORS = re.compile(r"[ .'-]")


def _key(words: str) -> str:
    return _SEPARATORS.sub("", words.lower())


def _slots(said: dict[str, Any]) -> Slots:
    return {slot: Unit[value.upper()] if isinstance(value, str) else value for slot, value in said.items()}


class Lexicon:
    """One language's terms, and what its words are worth."""

    def __init__(self, file: dict[str, Any]) -> None:
        self._terms: dict[str, str] = dict(file["terms"])
        self._values: dict[str, dict[str, Any]] = {}
        for name, table in file["words"].items():
            words = {word: value for spellings, value in table.items() for word in spellings.split("|")}
            self._values[name] = {_key(word): value for word, value in words.items()}
            longest_first = sorted(words, key=len, reverse=True)
            either = "|".join(word.replace(" ", r"\.?[ -]?").replace("'", "'?") for word in longest_first)
            self._terms.setdefault(name, either)

    def expand(self, pattern: str) -> str:
        pattern = _TERM.sub(lambda term: f"(?:{self.expand(self._terms[term[1]])})", pattern)
        return _SLOT.sub(lambda slot: f"(?P<{slot[1]}>{self.expand(self._terms[slot[2] or slot[1]])})", pattern)

    def read(self, match: re.Match[str]) -> Slots:
        slots: Slots = {}
        for slot, words in match.groupdict().items():
            if words is None:
                continue
            words = words.lower()
            value = self._amount(words) if slot == "amount" else self._values.get(slot, {}).get(_key(words))
            if value is None:
                value = self._number(words)
            slots |= _slots(value if isinstance(value, dict) else {slot: value})
        if slots.get("month", 0) > 12 >= slots.get("day", 13):  # 21/04 can only be day, then month
            slots["month"], slots["day"] = slots["day"], slots["month"]
        return slots

    @cached_property
    def _numerals(self) -> re.Pattern[str]:
        return re.compile(self.expand(r"\d+|<ordinal>|<multiplier>|<numeral>"), _FLAGS)

    @cached_property
    def _quantity(self) -> re.Pattern[str]:
        return re.compile(self.expand("<quantity>"), _FLAGS)

    def _number(self, words: str) -> int:
        """Numbers are multiplied out (两百零五), or read off in groups (nineteen twenty-eight, 二零零三)."""
        values, total, group, value = self._values, 0, 0, 0
        for word in map(_key, self._numerals.findall(words)):
            if word in values["multiplier"]:
                total, group = total + (group or 1) * values["multiplier"][word], 0
                continue
            follows_tens = value >= 20 and word.isascii()
            value = int(word) if word.isdigit() else values["numeral"].get(word) or values["ordinal"].get(word, 0)
            group = group + value if follows_tens and value < 10 else group * 10 ** len(str(value)) + value
        return total + group

    def _amount(self, words: str) -> Slots:
        """A length of time, such as "a year and a half", in months and days. `grain` is its finest unit."""
        months = days = 0.0
        grain, slack = Unit.YEAR, 0
        for quantity in self._quantity.finditer(words):
            unit = Unit[self._values["unit"][_key(quantity["unit"])].upper()]
            said = quantity["count"] or ""
            vague = self._values["vague"].get(_key(said))
            count = vague or (float(said) if re.fullmatch(r"\d+\.\d+", said) else self._number(said))
            if said and not count and not said.isdigit():  # "a year"
                count = 1
            if self._terms["half_word"] in quantity[0]:
                count += 0.5
            count = (count if said else count or 1) * self._values["unit_size"].get(_key(quantity["unit"]), 1)
            months, days = months + count * MONTHS.get(unit, 0), days + count * DAYS.get(unit, 0)
            finer = Unit.MONTH if unit > Unit.MONTH else Unit(max(unit - 1, 0))
            grain, slack = min(grain, finer if count % 1 else unit), int(vague is not None)
        return {"months": int(months), "days": round(days + months % 1 * 30), "grain": grain, "slack": slack}


class Text(NamedTuple):
    """With one spelling for each variant character, at the offsets of the original."""

    written: str
    lower: str


@dataclass(frozen=True)
class Form:
    lexicon: Lexicon
    rule: dict[str, Any]

    @cached_property
    def minds_case(self) -> bool:
        return bool(self.pattern.flags & re.IGNORECASE)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        source = self.lexicon.expand(f"<start>(?:{self.rule['match']})<end>")
        return re.compile(source, _FLAGS | (re.IGNORECASE if _MINDS_CASE in source else 0))

    def find(self, text: Text) -> Iterator[re.Match[str]]:
        """Ignoring case is slow, so only the forms that mind it somewhere read the text as written."""
        return self.pattern.finditer(text.written if self.minds_case else text.lower)

    @cached_property
    def after(self) -> re.Pattern[str] | None:
        """What must come just before it, if it has no neighbour."""
        if "after" not in self.rule:
            return None
        return re.compile(self.lexicon.expand(f"<start>(?:{self.rule['after']})\\Z"), _FLAGS)


class Piece(NamedTuple):
    start: int
    end: int
    slots: Slots
    form: Form


class Language:
    def __init__(self, file: dict[str, Any]) -> None:
        self.lexicon = lexicon = Lexicon(file)
        self.contexts: dict[str, str] = file["context"]
        self.in_ascii: bool = file["in_ascii"]
        self.decoys = [
            Form(lexicon, {"match": "|".join(alike)})
            for _, alike in groupby(file["decoys"], key=lambda decoy: _MINDS_CASE in decoy)
        ]
        self.families = [
            (re.compile(lexicon.expand(family["cue"]), _FLAGS), [Form(lexicon, rule) for rule in family["forms"]])
            for family in file["family"]
        ]


class Grammar:
    """All the languages at once, since one sentence may mix them. A pattern is compiled when first needed."""

    def __init__(self, files: list[dict[str, Any]]) -> None:
        self._languages = [Language(file) for file in files]
        self._in_ascii = [each for each in self._languages if each.in_ascii]
        self._folding = {ord(pair[0]): pair[1] for file in files for pair in file["fold"].split()}
        self._folding |= dict.fromkeys(map(ord, "\u00a0\u202f\u3000"), " ")
        self._contexts: dict[str, re.Pattern[str]] = {}

    def fold(self, text: str) -> Text:
        written = text if text.isascii() else text.translate(self._folding)
        return Text(written, written.lower())

    def context(self, name: str) -> re.Pattern[str]:
        if name not in self._contexts:
            either = "|".join(each.lexicon.expand(each.contexts[name]) for each in self._languages)
            self._contexts[name] = re.compile(either, _FLAGS)
        return self._contexts[name]

    def pieces(self, text: Text) -> Iterator[Piece]:
        """Of matches that overlap, the first wins, then the longest, then the form that is listed first."""
        languages = self._in_ascii if text.lower.isascii() else self._languages
        cued = [form for each in languages for cue, forms in each.families if cue.search(text.lower) for form in forms]
        matches = [(match, form) for form in cued for match in form.find(text)]
        if not matches:
            return
        decoys = [(match, None) for each in languages for decoy in each.decoys for match in decoy.find(text)]
        reached = 0
        for match, form in sorted([*decoys, *matches], key=lambda found: (found[0].start(), -found[0].end())):
            if match.start() >= reached:
                reached = match.end()
                if form:
                    yield Piece(*match.span(), form.lexicon.read(match) | _slots(form.rule.get("set", {})), form)


@cache
def load_grammar() -> Grammar:
    return Grammar([languages.load(code, "dates") for code in languages.LANGUAGES])
