"""Episodes: what happened on one occasion, however often it was told."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from memory_pipeline.judges.labels import Trait, Use
from memory_pipeline.judges.words import judge_by_words
from memory_pipeline.schema.enums import Kind, Timing
from memory_pipeline.schema.evidence import local_time
from memory_pipeline.schema.reflection import Circumstance
from memory_pipeline.stages.reflection.clause_meaning import OPENING, Update
from memory_pipeline.stages.reflection.clause_words import Clause, Phrase
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.input_sentences import Remark, once_per_known, read_remarks
from memory_pipeline.stages.reflection.lexicon import Word
from memory_pipeline.stages.reflection.named_dates import DAY, Days, happened_on
from memory_pipeline.stages.reflection.parsing import LONGEST_SENTENCE
from memory_pipeline.stages.reflection_input import Known
from memory_pipeline.text.languages import is_han

TIMES_OF_DAY = (Cue.MORNING, Cue.AFTERNOON, Cue.EVENING)
_ECHO = timedelta(days=2)  # for so long, a telling without a date is taken for the same occasion
_LATELY = timedelta(days=30)
_LOOK_BACK = 50  # episodes of one activity
_NOTABLE = frozenset({Cue.TODAY, Cue.AGAIN, Cue.OMITTED})  # whatever such a sentence names may be what recurs
_WHEN = frozenset({Cue.TIME, Cue.JUST, *TIMES_OF_DAY})
_CALLED_OFF = frozenset({Update.BLOCK, Update.POSTPONE, Update.DROP})


class Activity(NamedTuple):
    subject: str
    term: str
    omitted: bool  # skipping the gym is not going to the gym


@dataclass(slots=True)
class Telling:
    remark: Remark
    days: Days  # when it happened, as far as is told
    named: bool  # whether the remark names those days
    circumstances: dict[Circumstance, str]


@dataclass(slots=True)
class Episode:
    days: Days
    word: Word
    phrase: Phrase
    remarks: list[Remark]
    went_wrong: bool
    circumstances: dict[Circumstance, str]


@once_per_known
def read_tellings(known: Known) -> list[Telling]:
    """The remarks that tell of an occasion, in the order said."""
    return [tell(remark) for remark in read_remarks(known) if _tells_of_an_occasion(remark)]


@once_per_known
def find_episodes(known: Known) -> dict[Activity, list[Episode]]:
    """Each activity's episodes, in the order first told."""
    episodes: dict[Activity, list[Episode]] = defaultdict(list)
    told_until: dict[Activity, date] = {}
    for telling in read_tellings(known):
        remark = telling.remark
        for word, phrase, omitted in _activities(remark):
            activity = Activity(remark.subject, word.term, omitted)
            sought = _could_retell(telling)
            until = told_until.get(activity, date.min)
            if same := sought.start < until and _retold(episodes[activity], sought, remark.project):
                _add_telling(same, telling)
            else:
                went_wrong = remark.went_wrong and not omitted
                episodes[activity].append(
                    Episode(telling.days, word, phrase, [remark], went_wrong, telling.circumstances)
                )
                told_until[activity] = max(until, telling.days.end)
    return episodes


def _tells_of_an_occasion(remark: Remark) -> bool:
    cues = remark.parsed.cues
    if Cue.HABIT in cues or remark.reported:
        return False
    if any(s.timing is Timing.OCCASION or s.kind is Kind.EVENT for s in remark.statements):
        return True
    # Without the extractor's word for it, it takes two signs, of which the judges may be one.
    mishap = remark.went_wrong or Cue.OMITTED in cues
    signs = (Cue.PAST in cues) + (not cues.isdisjoint(_WHEN)) + (Cue.AGAIN in cues) + mishap
    if signs == 1 and not cues.isdisjoint(_NOTABLE):
        return _sounds_like_an_occasion(remark.quote)
    return signs >= 2


@lru_cache(maxsize=1 << 15)
def _sounds_like_an_occasion(quote: str) -> bool:
    return judge_by_words(quote[:LONGEST_SENTENCE]).use(Use.EVENT, Use.MOMENTARY) > 0.5


def tell(remark: Remark) -> Telling:
    cues, today = remark.parsed.cues, remark.day
    named = happened_on(remark)
    days = named or Days(_before(today, _LATELY) if Cue.LONG_AGO in cues else today, today + DAY)
    circumstances = {}
    if days.end - days.start == DAY and (remark.dated or named):
        circumstances[Circumstance.WEEKDAY] = str(days.start.weekday())
    if time_of_day := _time_of_day(remark):
        circumstances[Circumstance.TIME_OF_DAY] = time_of_day
    if remark.project:
        circumstances[Circumstance.PROJECT] = remark.project
    return Telling(remark, days, named is not None, circumstances)


def _time_of_day(remark: Remark) -> str | None:
    """The clock tells when something was said. Only after "just" is that also when it happened."""
    cues = remark.parsed.cues
    for cue in TIMES_OF_DAY:
        if cue in cues:
            return cue.value
    if Cue.JUST in cues and remark.dated:
        hour = local_time(remark.observed_at, remark.utc_offset_minutes).hour
        return (Cue.MORNING if 5 <= hour < 12 else Cue.AFTERNOON if 12 <= hour < 18 else Cue.EVENING).value
    return None


def _activities(remark: Remark) -> Iterator[tuple[Word, Phrase, bool]]:
    parsed = remark.parsed
    seen: set[str] = set()
    is_notable = remark.went_wrong or not parsed.cues.isdisjoint(_NOTABLE)
    is_anchored = is_notable or not parsed.cues.isdisjoint(_WHEN) or remark.shows(Trait.WENT_WELL)
    for clause in parsed.clauses:
        sense = clause.sense
        if clause.update in OPENING or sense.hedged:
            return
        happened = Cue.PAST in sense.cues or is_notable or (is_anchored and clause is parsed.clauses[0])
        if not happened or sense.theirs or Cue.NOT_YET in sense.cues:
            continue
        is_called_off = clause.update in _CALLED_OFF and not sense.impersonal
        nouns = len(clause.phrases) if is_notable else int(is_anchored and not seen)
        for word, phrase in _heads(clause, nouns):
            if not word.broad and not word.name and word.term not in seen:
                seen.add(word.term)
                yield word, phrase, (sense.not_done and not sense.misfired) or is_called_off


def _heads(clause: Clause, nouns: int) -> Iterator[tuple[Word, Phrase]]:
    """The verb, any word that is known as an activity, and the heads of the first so many phrases."""
    if clause.verb:
        yield clause.verb, (clause.verb,)
    for index, phrase in enumerate(clause.phrases):
        head = next((word for word in reversed(phrase) if not word.broad), None)
        for word in phrase:
            if word.listed:
                yield word, (word,)
            elif nouns and (any(is_han(each.surface) for each in phrase) or (index < nouns and word is head)):
                yield word, phrase


def _could_retell(telling: Telling) -> Days:
    """The days of the episodes that this may be another telling of."""
    cues, days = telling.remark.parsed.cues, telling.days
    if telling.named or (Cue.RETOLD not in cues and not cues.isdisjoint((Cue.AGAIN, Cue.JUST))):
        return days
    return Days(date.min if Cue.RETOLD in cues else _before(days.start, _ECHO), days.end)


def _retold(episodes: list[Episode], sought: Days, project: str | None) -> Episode | None:
    for episode in reversed(episodes[-_LOOK_BACK:]):
        if episode.days.overlaps(sought) and project in (
            None,
            episode.circumstances.get(Circumstance.PROJECT, project),
        ):
            return episode
    return None


def _add_telling(episode: Episode, telling: Telling) -> None:
    episode.remarks.append(telling.remark)
    episode.went_wrong |= telling.remark.went_wrong
    if telling.named:
        episode.days = Days(max(episode.days.start, telling.days.start), min(episode.days.end, telling.days.end))
        episode.circumstances = telling.circumstances | episode.circumstances


def _before(day: date, length: timedelta) -> date:
    return day - min(length, day - date.min)
