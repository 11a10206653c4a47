"""How many of something a person has, or has got through so far. A later count of the same thing replaces it."""

from typing import NamedTuple

from memory_pipeline.stages.topics.clauses import Clause, Sentence
from memory_pipeline.stages.topics.figures import figure
from memory_pipeline.stages.topics.grammar import Tags
from memory_pipeline.stages.topics.slots import Fill, noun_phrase
from memory_pipeline.text.languages import is_han
from memory_pipeline.text.words import join_words

RUNNING_TOTAL = "+"  # ends the value of a count that can only grow
_FURTHEST = 6  # words from a clause's verb to its number
_LONGEST_NAME = 3
_TITLE_MARKS = ("《", "》")


class Amount(NamedTuple):
    about: Fill
    tags: Tags


class _Counted(NamedTuple):
    thing: Fill
    end: int
    is_unit: bool  # pages and hours are those of something


def read_amount(sentence: Sentence, clause: Clause) -> Amount | None:
    """For example, "I have three bikes" is `bike` at 3, and "I've read 12 novels" `total novel` at 12+."""
    grammar = sentence.grammar
    for at in range(clause.body, min(clause.end, clause.body + _FURTHEST)):
        word = sentence.words[at].text
        if not (word[0].isdigit() or word.partition("-")[0] in grammar.number_words or word in grammar.ordinals):
            continue
        tags = clause.lead.union(sentence.tags, [sentence.words[clause.body].form])
        if "no" in tags or any(tag.startswith("per=") for tag in tags):
            return None
        if word in grammar.ordinals:  # "I finished my fourth course"
            return _amount(sentence, clause, at, (at + 1, str(grammar.ordinals[word])), tags | {"total", "nth"})
        number = figure(sentence, at, clause.end)
        return number and _amount(sentence, clause, at, number, tags)
    return None


def rate(sentence: Sentence, clause: Clause, tags: Tags) -> str | None:
    """How often or how much: "twice a week" is 2/week, and so is "two beers a week"."""
    settings = dict(tag.split("=") for tag in sorted(tags) if "=" in tag)
    if "per" not in settings:
        return None
    after_verb = figure(sentence, clause.body + 1, clause.end)
    times = settings.get("times") or (after_verb and after_verb[1])
    return f"{times}/{settings['per']}" if times else None


def _amount(sentence: Sentence, clause: Clause, at: int, number: tuple[int, str], tags: Tags) -> Amount | None:
    grammar = sentence.grammar
    before = sentence.unmarked(clause.start, at)
    if grammar.positions.ending(before):  # "I'm on page 120"
        page = _Counted(Fill(sentence.nouns[at - 1]), number[0], is_unit=True)
        return _total(sentence, "", page, number[1], tags)
    counted = _counted(sentence, number, clause.end, is_plural=number[1] != "1" and "nth" not in tags)
    if not counted:
        return None
    first_verb = len(sentence.unmarked(clause.start, clause.body))
    while not grammar.counting.ending(before) and (
        hedge := grammar.roughly.ending(before) or grammar.articles.ending(before)
    ):
        before = before[: hedge[0]]
    start, role = grammar.counting.ending(before) or (len(before) - 1, None)
    if start > first_verb:
        return _repeats(sentence, clause, at, counted, number[1], tags)
    if "anterior" in tags:
        return None
    if role == "held" and {"done", "perfect"} <= tags:
        role = "done"  # "I've had five lessons"
    if "nth" in tags and role != "done":
        return None
    if role in ("held", "kept", "reached"):
        return _holding(sentence, counted, number[1], tags, role)
    is_total = "total" in tags or {"perfect", "since"} <= tags or (role == "done" and "perfect" in tags)
    if not before or not is_total or "ongoing" in tags or not tags & {"done", "participle", "turned", "perfect"}:
        return None
    return _total(sentence, "" if role else before[-1], counted, number[1], tags)


def _counted(sentence: Sentence, number: tuple[int, str], end: int, is_plural: bool) -> _Counted | None:
    """The noun phrase after a number. In English its plural ends it, and in Chinese a counter comes first."""
    grammar, words, start = sentence.grammar, sentence.words, number[0]
    if unit := grammar.units.at(sentence.lemmas, start, end):
        return _Counted(Fill(join_words(sentence.nouns[start : unit[0]])), unit[0], is_unit=True)
    counter = grammar.counters.at(sentence.lemmas, start, end)
    start = counter[0] if counter else start
    stop = next((at for at in range(start, end) if at in sentence.stops), end)
    if start == stop or grammar.increments.occurs_in(sentence.lemmas[start:stop]):
        return None
    if is_plural and not (counter and is_han(sentence.nouns[start - 1])):
        plurals = [
            at for at in range(start, stop) if words[at].text != words[at].noun or words[at].text in grammar.plurals
        ]
        if not plurals:
            return None
        stop = plurals[0] + 1
    thing = noun_phrase(sentence, start, stop)
    is_unit = grammar.units.ending(sentence.lemmas[start:stop]) is not None
    return thing and _Counted(thing, stop, is_unit)


def _holding(sentence: Sentence, counted: _Counted, count: str, tags: Tags, role: str) -> Amount | None:
    if counted.is_unit and not (role == "reached" and _name_after(sentence, counted.end)):
        return None
    if any("relative" in clause.link and clause.start == counted.end + 1 for clause in sentence.clauses):
        return None  # "two watches that need repair" are some of them
    which = _name_after(sentence, counted.end) or _thing_after(sentence, counted.end)
    name = " ".join(filter(None, (counted.thing.object, which)))
    if role == "reached" and "ongoing" not in tags:
        tags |= {"becomes"}
    elif role == "kept":
        tags |= {"holds"}
    return Amount(Fill(name, counted.thing.topic or "possessions", count), tags)


def _total(sentence: Sentence, verb: str, counted: _Counted, count: str, tags: Tags) -> Amount | None:
    """Without a verb of its own, it is of things got through: read, watched, attended."""
    of_what = _name_after(sentence, counted.end)
    if counted.is_unit and not of_what:
        of_what = _thing_after(sentence, counted.end) or _only_name(sentence)
        if not of_what and not (verb and sentence.grammar.gains.occurs_in([verb])):
            return None
    if count == "1" and "total" not in tags:
        return None
    name = " ".join(
        filter(None, ("total", counted.thing.object, verb and sentence.grammar.morphology.gerund(verb), of_what))
    )
    topic = counted.thing.topic or sentence.grammar.unit_topics.get(counted.thing.object or "", "habits")
    return Amount(Fill(name, topic, count + RUNNING_TOTAL), tags | {"tally", "holds"})


def _repeats(sentence: Sentence, clause: Clause, at: int, counted: _Counted, count: str, tags: Tags) -> Amount | None:
    """How often something was done: "I've visited Rome three times"."""
    if (
        not sentence.grammar.occasions.occurs_in([counted.thing.object or ""])
        or "perfect" not in tags
        or "ongoing" in tags
    ):
        return None
    start = clause.body + 1 + (clause.body + 1 in sentence.stops)
    thing = noun_phrase(sentence, start, at) if start < at else None
    if not thing:
        return None
    name = f"total times {sentence.grammar.morphology.gerund(sentence.lemmas[clause.body])} {thing.object}"
    return Amount(Fill(name, thing.topic or "habits", count + RUNNING_TOTAL), tags | {"tally", "holds"})


def _name_after(sentence: Sentence, at: int) -> str | None:
    """The proper name that says which ones are counted: "followers on Instagram", "episodes of 'Lost'"."""
    link = sentence.grammar.whose.at(sentence.lemmas, at, len(sentence.lemmas))
    names = [name for start, name in _names(sentence) if link and link[0] <= start <= link[0] + 2]
    return names[0] if names else None


def _thing_after(sentence: Sentence, at: int) -> str | None:
    end = len(sentence.lemmas)
    link = sentence.grammar.whose.at(sentence.lemmas, at, end)
    if not link:
        return None
    stop = next((i for i in range(link[0], end) if i in sentence.stops or not sentence.nouns[i][0].isalnum()), end)
    thing = noun_phrase(sentence, link[0], stop) if stop > link[0] else None
    return thing.object if thing and not sentence.grammar.wholes.ending(sentence.lemmas[link[0] : stop]) else None


def _only_name(sentence: Sentence) -> str | None:
    names = {name for _, name in _names(sentence)}
    return names.pop() if len(names) == 1 else None


def _names(sentence: Sentence) -> list[tuple[int, str]]:
    """The start and the first words of each title or run of capitals."""
    nouns, grammar = sentence.nouns, sentence.grammar
    opening, closing = _TITLE_MARKS
    if opening in nouns and closing in nouns[nouns.index(opening) :]:
        start = nouns.index(opening)
        return [(start, join_words(nouns[start + 1 : nouns.index(closing, start)]))]
    runs: list[list[int]] = []
    for at, word in enumerate(sentence.words):
        if (
            at
            and word.capital
            and not any(word.lemma in each for each in (grammar.leading, grammar.determiners, grammar.units))
        ):
            if runs and all(n in grammar.closers or n in grammar.determiners for n in nouns[runs[-1][-1] + 1 : at]):
                runs[-1].append(at)
            else:
                runs.append([at])
    return [(run[0], join_words(sentence.words[at].text for at in run[:_LONGEST_NAME])) for run in runs]
