"""Patterns: what recurs over distinct episodes, with its denominator and its counter-examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.reflection import ENOUGH_EPISODES, Circumstance, Pattern
from memory_pipeline.stages.reflection.clause_words import spell
from memory_pipeline.stages.reflection.effects import FEWEST_EPISODES, Effect, find_effects
from memory_pipeline.stages.reflection.episodes import Activity, Episode, find_episodes, read_tellings
from memory_pipeline.stages.reflection.input_sentences import Remark
from memory_pipeline.stages.reflection.shared_columns import (
    english_templates,
    evidence_ids,
    grounds,
    shorten,
    templates,
)
from memory_pipeline.stages.reflection_input import Known

_SAME_EPISODES = 0.8  # an activity that shares this much with a commoner one is that one, by another word


def find_patterns(known: Known) -> list[Pattern]:
    every = find_episodes(known)
    activities = _distinct(every)
    effects = find_effects(activities, read_tellings(known))
    patterns = [
        pattern
        for activity, episodes in activities.items()
        for pattern in _patterns(known, activity, episodes, _opposite(every, activity), effects[activity])
    ]
    return sorted(patterns, key=most_telling_first)


def most_telling_first(pattern: Pattern) -> tuple[bool, bool, int, str]:
    return pattern.circumstance is None, not pattern.went_wrong, -pattern.episodes, pattern.id


def _distinct(activities: dict[Activity, list[Episode]]) -> dict[Activity, list[Episode]]:
    recurring = [(activity, episodes) for activity, episodes in activities.items() if len(episodes) >= FEWEST_EPISODES]
    kept: dict[Activity, list[Episode]] = {}
    counted_under: dict[int, list[Activity]] = defaultdict(list)
    for activity, episodes in sorted(recurring, key=lambda each: (-len(each[1]), not each[1][0].word.listed)):
        shared = Counter(other for episode in episodes for other in counted_under[id(episode.remarks[0])])
        if max(shared.values(), default=0) < _SAME_EPISODES * len(episodes):
            kept[activity] = episodes
            for remark in _remarks(episodes):
                counted_under[id(remark)].append(activity)
    return kept


def _opposite(every: dict[Activity, list[Episode]], activity: Activity) -> list[Episode]:
    """Each time that the gym was skipped counts against going, and the reverse."""
    return every.get(activity._replace(omitted=not activity.omitted), [])


def _patterns(
    known: Known, activity: Activity, episodes: list[Episode], opposite: list[Episode], effects: list[Effect]
) -> Iterator[Pattern]:
    wrong = [episode for episode in episodes if episode.went_wrong]
    rest = [episode for episode in episodes if not episode.went_wrong]
    if rest or activity.omitted:
        yield _pattern(known, activity, [*episodes, *opposite], episodes, opposite)
    if len(wrong) >= FEWEST_EPISODES and not activity.omitted:
        yield _pattern(known, activity, episodes, wrong, rest, went_wrong=True)
    for effect in effects:
        yield _pattern(known, activity, episodes, effect.fitting, effect.against, effect, went_wrong=effect.went_wrong)


def _pattern(
    known: Known,
    activity: Activity,
    episodes: list[Episode],
    fitting: list[Episode],
    against: list[Episode],
    effect: Effect | None = None,
    *,
    went_wrong: bool = False,
) -> Pattern:
    latest = max(fitting, key=lambda episode: episode.days.start)
    quote = latest.remarks[0].quote
    words, name, count = templates(quote), _name(fitting), len(fitting)
    finding = words["omitted" if activity.omitted else "activity"].format(activity=name)
    counts = {"activity": finding, "count": count, "out_of": count + len(against)}
    if effect:
        finding = _word_effect(words, effect, counts)
    elif went_wrong:
        finding = words["went_wrong"].format(**counts)
    else:
        finding = words["recurs"].format(against=len(against), **counts)
    wording = words["established" if count >= ENOUGH_EPISODES else "noticed"].format(
        count=count,
        finding=finding,
        first=min(episode.days for episode in fitting).spell(),
        last=latest.days.spell(),
        quote=shorten(quote),
    )
    return Pattern(
        id=derive_id("p", known.space, *activity, went_wrong, *(effect[:2] if effect else ())),
        activity=name,
        went_wrong=went_wrong,
        circumstance=effect.circumstance if effect else None,
        value=_value(english_templates(), effect) if effect else None,
        episodes=count,
        out_of=count + len(against),
        episodes_elsewhere=effect.elsewhere.hits if effect else None,
        out_of_elsewhere=effect.elsewhere.out_of if effect else None,
        established=count >= ENOUGH_EPISODES,
        counter_evidence_ids=evidence_ids(_remarks(against)),
        **grounds(known, wording, _remarks(fitting), beside=_remarks(episodes)),
    )


def _word_effect(words: dict[str, Any], effect: Effect, counts: dict[str, Any]) -> str:
    template: str = words[
        "went_wrong_in" if effect.went_wrong else "clusters_in" if effect.elsewhere.out_of else "only_in"
    ]
    return template.format(
        where=words["where"][effect.circumstance].format(value=_value(words, effect)),
        elsewhere=words["elsewhere"][effect.circumstance],
        count_elsewhere=effect.elsewhere.hits,
        out_of_elsewhere=effect.elsewhere.out_of,
        **counts,
    )


def _value(words: dict[str, Any], effect: Effect) -> str:
    match effect.circumstance:
        case Circumstance.WEEKDAY:
            return str(words["weekdays"][int(effect.value)])
        case Circumstance.TIME_OF_DAY:
            return str(words[effect.value])
    return effect.value


def _name(episodes: list[Episode]) -> str:
    """The phrase that most of the episodes use, or else the commonest form of the word that all do."""
    ((phrase, count),) = Counter(episode.phrase for episode in episodes).most_common(1)
    if 2 * count > len(episodes):
        return spell(phrase)
    return Counter(episode.word.surface for episode in episodes).most_common(1)[0][0]


def _remarks(episodes: list[Episode]) -> list[Remark]:
    return [remark for episode in episodes for remark in episode.remarks]
