"""Kinds of things, by which "Which instrument do I play?" finds "my cello". The lists are in `kinds.toml`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memory_pipeline.text.languages import LANGUAGES, load
from memory_pipeline.text.terms import is_unspaced, terms

Phrase = frozenset[str]  # the terms that a text must all hold


class Kind(NamedTuple):
    terms: frozenset[str]  # those of the question that name it
    members: list[Phrase]


def asked_kinds(question_terms: Iterable[str]) -> list[Kind]:
    """Without the members that the question names itself, since those match as words."""
    asked = frozenset(question_terms)
    naming: dict[str, frozenset[str]] = defaultdict(frozenset)
    for term in sorted(asked):
        for phrase, kind in _names().get(term, []):
            if phrase <= asked:
                naming[kind] |= phrase.union(*filter(is_unspaced, phrase))
    kinds = (Kind(named, [each for each in _members(kind) if not each <= asked]) for kind, named in naming.items())
    return [kind for kind in kinds if kind.members]


@cache
def _names() -> dict[str, list[tuple[Phrase, str]]]:
    """By one of its terms, each phrase that names a kind."""
    names = defaultdict(list)
    for language in LANGUAGES:
        for kind, listed in load(language, "kinds")["asked"].items():
            for phrase in _phrases(listed):
                names[min(phrase)].append((phrase, kind))
    return dict(names)


@cache
def _members(kind: str) -> list[Phrase]:
    if kind not in ("country", "city"):
        return _phrases(",".join(load(language, "kinds")["said"].get(kind, "") for language in LANGUAGES))
    within = tomllib.loads(Path(__file__).with_name("places.toml").read_text("utf-8"))["within"]
    countries = within.pop("")
    return _phrases(countries if kind == "country" else ",".join(within.values()))


def _phrases(listed: str) -> list[Phrase]:
    each_terms = map(terms, re.split("[,=]", listed))
    # A Chinese word's pairs imply its characters.
    return [frozenset([term for term in found if len(term) > 1] or found) for found in each_terms if found]
