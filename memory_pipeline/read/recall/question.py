"""What a question asks: its terms, whom and which days it names, and how its answer would have been said."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from memory_pipeline import dates
from memory_pipeline.judges.answers import Judgement
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.read.recall.corpus import Corpus
from memory_pipeline.read.recall.index import OWNER_VOICE
from memory_pipeline.read.recall.people_mentioned import Subjects
from memory_pipeline.read.recall.spelling import may_stand_for
from memory_pipeline.stages.passages import sentences
from memory_pipeline.text import languages
from memory_pipeline.text.kinds import Kind, asked_kinds
from memory_pipeline.text.mentions import Mention, are_one, description
from memory_pipeline.text.terms import any_of, fold, is_unspaced, listed, pattern, search_terms, terms

_LEAD_UP = 0.5
_EPOCH = date(1970, 1, 1)
_CAPITALISED = re.compile(r"(?<=[^\s.!?:\"“] )[A-Z][a-z]+")
_TITLE_CASE = re.compile(r"\b[A-Z][a-z]{2,}\b")
_JUDGED_CHARACTERS = 400
_MOST_PEOPLE = 10
_NAME_PART = re.compile(r"[^\W\d_]{2,}")


class Naming(NamedTuple):
    start: int
    name: str  # as the question writes it
    voice: int
    is_guess: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    terms: dict[str, float]  # with how much each counts
    kinds: list[Kind]  # of things that it asks for
    proper_terms: list[str]  # of capitalised words that are no speaker's name
    as_said: str  # with the speaker it asks about turned into "I"
    language: str
    names: list[str]  # of the speakers that it names
    voices: list[int]  # whom it asks about, in its order
    jointly: bool  # as in "Ana and Ben"
    guesses_a_name: bool  # from a nickname or another spelling
    people: list[Mention]  # whom it names who are no speakers
    description: list[str]  # the terms by which it names someone, as in "my colleague who plays chess"
    judgement: Judgement
    periods: list[tuple[int, int]]  # days from 1970; the end is exclusive
    names_a_date: bool  # one that doesn't depend on when it is asked
    speculates: bool
    asks_when: bool
    asks_name: bool
    asks_assistant: bool
    asks_past: bool


def read_question(text: str, corpus: Corpus, subjects: Subjects, asked_at: datetime) -> Question:
    namings = _namings(text, corpus.speakers)
    namings = sorted([*namings, *_guessed(text, corpus, namings)], key=lambda each: (each.start, -len(each.name)))
    names = list(dict.fromkeys(naming.name for naming in namings))
    words = text
    for name in sorted(names, key=len, reverse=True):
        words = name_pattern(name).sub(lambda spot: " " * len(spot[0]), words)
    people = _people(words[:_JUDGED_CHARACTERS], subjects)
    described = (
        "" if any(each.is_name and not each.start for each in people) else description(words[:_JUDGED_CHARACTERS])
    )
    periods = [
        period
        for period in dates.resolve(text, asked_at)
        if text[period.text_start : period.text_end] not in described  # "the one born on 5 May"
        and not any(each.start < period.text_start < each.end for each in people)
    ]
    for period in periods:
        # "2026-03-09" may also stand in a message as it is, but "last" and "week" say nothing of the subject.
        start, end = period.text_start, period.text_end
        if period.relative or not re.fullmatch(r"[\d\W]+", text[start:end]):
            words = words[:start] + " " * (end - start) + words[end:]
    about = [(naming.start, naming.voice) for naming in namings]
    if myself := pattern("question", "about_owner").search(text):
        about.append((myself.start(), OWNER_VOICE))
    about.sort(key=lambda named: named[0])
    speaks_first = namings and namings[0].start == about[0][0]
    as_said = _as_said(text, namings[0].name) if speaks_first else text
    if len(people) > 1 and all(person.is_name for person in people):
        as_said = _without(as_said, people)
    weighted = {corpus.respelt(term): weight for term, weight in _weighted_terms(words).items()}
    return Question(
        terms=weighted or dict.fromkeys([] if periods else terms(text), 1.0),
        kinds=asked_kinds(terms(words)),
        proper_terms=terms(" ".join(_CAPITALISED.findall(words))),
        as_said=as_said,
        language=languages.detect(words),
        names=names,
        voices=list(dict.fromkeys(voice for _, voice in about)),
        jointly=any(_are_joined(text, *pair) for pair in pairwise(namings)),
        guesses_a_name=any(naming.is_guess for naming in namings),
        people=[] if described else people,
        description=[term for term in search_terms(described) if term in weighted],
        judgement=judge_by_words(as_said[-_JUDGED_CHARACTERS:].replace(described, "") or text),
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


def _namings(text: str, speakers: Iterable[tuple[str, int]]) -> list[Naming]:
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
                found += [Naming(spot.start(), spot[0], voice) for spot in spots][:1]
    longest = {naming.start: naming.name for naming in sorted(found, key=lambda naming: len(naming.name))}
    return [naming for naming in found if naming.name == longest[naming.start]]


def _guessed(text: str, corpus: Corpus, namings: list[Naming]) -> list[Naming]:
    """A nickname or another spelling that fits one speaker, unless messages speak of someone who is called so."""
    guessed = []
    for word in list(_TITLE_CASE.finditer(text))[: 2 * _MOST_PEOPLE]:
        voices = {voice for speaker, voice in corpus.speakers if may_stand_for(word[0], speaker)}
        if len(voices) == 1 and not any(0 <= word.start() - each.start < len(each.name) for each in namings):
            holders = [corpus.holders(term) for term in terms(word[0])]
            if holders and (not len(holders[0]) or 2 * corpus.speaking_of(word[0]).sum() < len(holders[0])):
                guessed.append(Naming(word.start(), word[0], voices.pop(), is_guess=True))
    return guessed


def _are_joined(text: str, first: Naming, second: Naming) -> bool:
    return bool(pattern("others", "joined").fullmatch(text, first.start + len(first.name), second.start))


def _people(words: str, subjects: Subjects) -> list[Mention]:
    """Each once: "my cousin Ana" is Ana."""
    found = subjects.mentioned(words)
    own = [each for each in found if each.is_name or not any(are_one(words, each, other) for other in found)]
    joined = pattern("others", "joined")
    listed = [each for pair in pairwise(own) if joined.fullmatch(words, pair[0].end, pair[1].start) for each in pair]
    names = [each for each in own if each in listed or not each.is_name or not listed]  # The rest may be mere words.
    return list({each.word: each for each in names}.values())[:_MOST_PEOPLE]


def _without(text: str, people: list[Mention]) -> str:
    """Several names would drown what is asked of them in a vector."""
    names = "|".join(re.escape(person.word) for person in people)
    joined = pattern("others", "joined").pattern
    they = languages.load(languages.detect(text), "search")["others"]["they"]
    return re.sub(f"(?:{names})(?:(?:{joined})(?:{names}))+", they, text)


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
        subject = (term for term in search_terms(unspaced.sub(" ", fold(sentence))) if term not in stems)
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
