"""What a question asks: its terms, whom and which days it names, and how its answer would have been said."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from memory_pipeline import dates
from memory_pipeline.read.recall.index import OWNER_VOICE
from memory_pipeline.stages.passages import sentences
from memory_pipeline.text import languages
from memory_pipeline.text.kinds import Kind, asked_kinds
from memory_pipeline.text.terms import any_of, fold, is_unspaced, listed, pattern, terms

_LEAD_UP = 0.5
_EPOCH = date(1970, 1, 1)
_CAPITALISED = re.compile(r"(?<=[^\s.!?:\"“] )[A-Z][a-z]+")
_NAME_PART = re.compile(r"[^\W\d_]{2,}")


class Mention(NamedTuple):
    start: int
    name: str  # as the question writes it
    voice: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    terms: dict[str, float]  # with how much each counts
    kinds: list[Kind]  # of things that it asks for
    proper_terms: list[str]  # of capitalised words that are no speaker's name
    as_said: str  # with the speaker it asks about turned into "I"
    language: str
    names: list[str]  # of the speakers that it names
    voices: list[int]  # whom it asks about, in its order
    periods: list[tuple[int, int]]  # days from 1970; the end is exclusive
    names_a_date: bool  # one that doesn't depend on when it is asked
    speculates: bool
    asks_when: bool
    asks_name: bool
    asks_assistant: bool
    asks_past: bool


def read_question(text: str, speakers: Iterable[tuple[str, int]], asked_at: datetime) -> Question:
    mentions = sorted(_mentions(text, speakers), key=lambda mention: (mention.start, -len(mention.name)))
    periods = dates.resolve(text, asked_at)
    subject = list(text)
    for period in periods:
        # "2026-03-09" may also stand in a message as it is, but "last" and "week" say nothing of the subject.
        if period.relative or not re.fullmatch(r"[\d\W]+", text[period.text_start : period.text_end]):
            subject[period.text_start : period.text_end] = " " * (period.text_end - period.text_start)
    names = list(dict.fromkeys(mention.name for mention in mentions))
    words = "".join(subject)
    for name in sorted(names, key=len, reverse=True):
        words = name_pattern(name).sub(" ", words)
    about = [(mention.start, mention.voice) for mention in mentions]
    if myself := pattern("question", "about_owner").search(text):
        about.append((myself.start(), OWNER_VOICE))
    about.sort(key=lambda named: named[0])
    speaks_first = mentions and mentions[0].start == about[0][0]
    return Question(
        terms=_weighted_terms(words) or dict.fromkeys([] if periods else terms(text), 1.0),
        kinds=asked_kinds(terms(words)),
        proper_terms=terms(" ".join(_CAPITALISED.findall(words))),
        as_said=_as_said(text, mentions[0].name) if speaks_first else text,
        language=languages.detect(words),
        names=names,
        voices=list(dict.fromkeys(voice for _, voice in about)),
        periods=[((period.start - _EPOCH).days, (period.end - _EPOCH).days) for period in periods],
        names_a_date=not all(period.relative for period in periods),
        speculates=bool(pattern("question", "speculates").search(text)),
        asks_when=bool(pattern("question", "asks_when").search(text)),
        asks_name=bool(pattern("question", "asks_name").search(text)),
        asks_assistant=bool(pattern("question", "asks_assistant").search(text)),
        asks_past=bool(pattern("question", "asks_past").search(text)),
    )


def name_pattern(name: str, suffix: str = "") -> re.Pattern[str]:
    whole = re.escape(name) if is_unspaced(name) else rf"(?<![A-Za-zÀ-ɏ0-9]){re.escape(name)}(?![A-Za-zÀ-ɏ0-9])"
    return re.compile(whole + suffix, re.IGNORECASE)


def _mentions(text: str, speakers: Iterable[tuple[str, int]]) -> list[Mention]:
    """The longest name at each spot. "Ana" names every Ana, and "Ana Ruiz" only one."""
    folded, found = text.casefold(), []
    owner = [
        (name, OWNER_VOICE)
        for code in languages.LANGUAGES
        for name in languages.load(code, "search")["question"]["owner"]
    ]
    for speaker, voice in [*speakers, *owner]:
        for name in _short_forms(speaker):
            if name.casefold() in folded:
                spots = (spot for spot in name_pattern(name).finditer(text) if _is_a_name(spot, name))
                found += [Mention(spot.start(), spot[0], voice) for spot in spots][:1]
    longest = {mention.start: mention.name for mention in sorted(found, key=lambda mention: len(mention.name))}
    return [mention for mention in found if mention.name == longest[mention.start]]


def _short_forms(speaker: str) -> list[str]:
    if is_unspaced(speaker):  # A name of three characters is a surname and a given name.
        return [speaker, speaker[1:]] if len(speaker) == 3 else [speaker] if len(speaker) > 1 else []
    first = _NAME_PART.match(speaker)
    return [speaker, first[0]] if first and first[0] != speaker else [speaker]


def _is_a_name(spot: re.Match[str], name: str) -> bool:
    """Tells Bill from a bill, and Will from "Will it rain?"."""
    if not terms(name):
        return spot.start() > 0 and spot[0] == name and name.istitle() and len(name) > 1
    return spot[0] == name or not spot[0].islower() or spot.string[1:].islower()


def _weighted_terms(words: str) -> dict[str, float]:
    """What leads up to a question counts for less than the question."""
    unspaced, stems = _framing()
    weights: dict[str, float] = {}
    for sentence, asks in sorted(sentences(words), key=itemgetter(1)):
        subject = (term for term in terms(unspaced.sub(" ", fold(sentence))) if term not in stems)
        weights |= dict.fromkeys(subject, 1 if asks else _LEAD_UP)
    heaviest = max(weights.values(), default=1)
    return {term: weight / heaviest for term, weight in weights.items()}


@cache
def _framing() -> tuple[re.Pattern[str], frozenset[str]]:
    words = listed("question", "framing")
    stems = frozenset(term for word in words if not is_unspaced(word) for term in terms(word))
    return any_of([*filter(is_unspaced, words)]), stems


def _as_said(text: str, name: str) -> str:
    """The answer was said in the first person, so it is far nearer to a question that is."""
    spoken = languages.detect(text.replace(name, " "))
    for suffix, pronoun in languages.load(spoken, "search")["question"]["as_speaker"]:
        text = name_pattern(name, suffix).sub(pronoun, text)
    return text
