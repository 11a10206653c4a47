"""What may fill each slot of a frame, and its normal form. A reader gives None where the words don't clearly fit."""

from collections.abc import Callable
from typing import NamedTuple

from memory_pipeline.schema.enums import Precision
from memory_pipeline.stages.topics.figures import NUMERAL, figure
from memory_pipeline.stages.topics.places import regions_of
from memory_pipeline.stages.topics.tagged_clauses import Sentence
from memory_pipeline.text.languages import is_han
from memory_pipeline.text.phrases import Phrases
from memory_pipeline.text.words import join_words

WORK_TOOLS = frozenset({"stack", "editor"})
_VERSIONED = WORK_TOOLS | {"devices"}
_MOST_WORDS = 4
_MOST_CHARACTERS = 10
_SHORT_SENTENCE = 12
_AGES = range(5, 111)


class Fill(NamedTuple):
    object: str | None = None
    topic: str | None = None  # that the words themselves lead to
    value: str | None = None
    named: bool = True  # a known word or a proper name
    added: bool = False  # one of the home's own words
    counted: bool = False  # its value is how many, and no version


Reader = Callable[[Sentence, int, int], Fill | None]


def _holds(words: Phrases[bool], sentence: Sentence, start: int, end: int) -> bool:
    return words.occurs_in(sentence.lemmas[start:end])


def _trimmed(sentence: Sentence, start: int, end: int) -> tuple[int, int]:
    grammar = sentence.grammar
    while (found := grammar.determiners.at(sentence.lemmas, start, end)) and found[0] < end:
        start = found[0]
    while (found := grammar.trailing.ending(sentence.lemmas[start:end])) and found[0]:
        end = start + found[0]
    return start, end


def _is_short(words: list[str]) -> bool:
    return len(words) <= _MOST_CHARACTERS and sum(not is_han(word) for word in words) <= _MOST_WORDS


def noun_phrase(sentence: Sentence, start: int, end: int) -> Fill | None:
    """Any short and definite noun phrase: "three green bikes" is `green bike` at 3, "Python 3.12" `python` at 3.12."""
    grammar = sentence.grammar
    start, end = _trimmed(sentence, start, end)
    if (count := _count(sentence, start, end)) and not _is_one_word(sentence, start, end):
        thing = noun_phrase(sentence, count[0], end)
        return thing and thing._replace(value=count[1], counted=True)
    nouns = sentence.nouns[start:end]
    if not _is_short(nouns) or not nouns[0][0].isalnum():
        return None
    if _holds(grammar.unclear, sentence, start, end) and not _is_one_word(sentence, start, end):
        return None
    if sentence.words[start].form == "done" and not sentence.words[start].capital and len(nouns) > 1:
        return None  # the verb of "I have tried ham"
    if len(nouns) > 1 and (numeral := NUMERAL.fullmatch(nouns[-1])):
        tool = noun_phrase(sentence, start, end - 1)
        if tool and (tool.topic in _VERSIONED or sentence.words[end - 2].capital):
            return tool._replace(value=numeral[1])
    name = grammar.aliases.get(tuple(nouns))
    if own := sentence.added.ending(nouns):
        return Fill(name or join_words(nouns), own[1], added=True)
    head = grammar.object_topics.ending(grammar.nouns(name) if name else nouns)
    if not head and (grammar.vague.ending(sentence.lemmas[start:end]) or NUMERAL.fullmatch(nouns[0])):
        return None
    return Fill(name or join_words(nouns), head and head[1], named=bool(head) or sentence.words[end - 1].capital)


def _is_one_word(sentence: Sentence, start: int, end: int) -> bool:
    """Whether these characters are one known word: there is no 他 in 吉他."""
    return end - start > 1 and any(cue[:2] == (start, end) for cue in sentence.cues)


def _known(sentence: Sentence, start: int, end: int) -> Fill | None:
    nouns, grammar = sentence.nouns[start:end], sentence.grammar
    if not (
        grammar.object_topics.occurs_in(nouns) or sentence.added.occurs_in(nouns) or tuple(nouns) in grammar.aliases
    ):
        return None
    fill = noun_phrase(sentence, start, end)
    return fill if fill and fill.topic else None


def _sort(sentence: Sentence, start: int, end: int) -> Fill | None:
    """A known thing in general: one picks up coffee as a habit, and "a coffee" on the way."""
    return None if sentence.grammar.articles.at(sentence.lemmas, start, end) else _known(sentence, start, end)


def _thing(sentence: Sentence, start: int, end: int) -> Fill | None:
    fill = None if _holds(sentence.grammar.people, sentence, start, end) else noun_phrase(sentence, start, end)
    return fill and Fill(fill.object)


def _attribute(sentence: Sentence, start: int, end: int) -> Fill | None:
    """Something that has one value at a time: "my favourite colour", but not "my idea"."""
    grammar = sentence.grammar
    if not _holds(grammar.attributes, sentence, start, end) or _holds(grammar.unclear, sentence, start, end):
        return None
    start, end = _trimmed(sentence, start, end)
    nouns = sentence.nouns[start:end]
    if not (
        grammar.attributes.ending(sentence.lemmas[start:end]) or _holds(grammar.superlatives, sentence, start, end)
    ):
        return None
    topics = [topic for _, _, topic in grammar.object_topics.scan(nouns)]
    name = join_words(grammar.aliases.get((noun,), noun) for noun in nouns)
    return Fill(name, topics[-1] if topics else None) if _is_short(nouns) else None


def _activity(sentence: Sentence, start: int, end: int) -> Fill | None:
    found = sentence.grammar.activities.at(sentence.lemmas, start, end)
    return _known(sentence, start, end) if found and found[0] == end else None


def _place(sentence: Sentence, start: int, end: int) -> Fill | None:
    """A place of the gazetteer, by its first name: "downtown Lyon, France" is `lyon`."""
    grammar, words = sentence.grammar, sentence.words
    found = grammar.places.scan(sentence.nouns[start:end])
    if not found or _holds(grammar.people, sentence, start, end):
        return None
    first, last = start + found[0][0], start + found[-1][1]
    if any(word.capital for word in (*words[start:first], *words[last:end])):
        return None  # "New Mexico" is not Mexico
    return Fill(max((name for _, _, name in found), key=lambda name: len(regions_of(name))))


def _name(sentence: Sentence, start: int, end: int) -> Fill | None:
    """A proper name. Without capitals to go by, it is whatever is no common word."""
    grammar = sentence.grammar
    if sentence.words[start].capital and (start or end - start > 1):
        first, last = start, _trimmed(sentence, start, end)[1]
    elif grammar.indefinite.at(sentence.lemmas, start, end):
        return None
    else:
        first, last = _trimmed(sentence, start, end)
    words = sentence.words[first:last]
    texts = [word.text for word in words]
    if not _is_short(texts) or not texts[0][0].isalnum() or texts[0].isdigit():
        return None
    is_numbered = len(texts) > 1 and texts[-1].isascii() and (texts[-1].isdigit() or len(texts[-1]) == 1)
    lemmas = sentence.lemmas[first:last]
    if is_numbered or (grammar.locatives.ending(lemmas) and not grammar.classes["employer"].ending(lemmas)):
        return None  # "Gate B", 网上
    if not (first and words[0].capital):
        if _holds(grammar.unclear, sentence, first, last) or _holds(grammar.people, sentence, first, last):
            return None
        if _is_common(sentence, first, last):
            return None
    if not (words[0].capital or is_han(texts[0])):
        is_casual = len(sentence.words) <= _SHORT_SENTENCE or not any(word.capital for word in sentence.words)
        if first > start or len(words) > 2 or not is_casual:
            return None
    head = grammar.object_topics.ending(sentence.nouns[first:last])
    if head and head[0] and is_han(texts[-1]) and head[0] == len(texts) - 1:
        head = None  # 小红书 is no book
    return Fill(join_words(texts), head and head[1], named=words[0].capital)


def _is_common(sentence: Sentence, start: int, end: int) -> bool:
    """Whether it holds a common word. One Chinese character inside a name, as in 联想, is no word."""
    lemmas = sentence.lemmas[start:end]
    found = [*sentence.grammar.common.scan(lemmas), *sentence.grammar.vague.scan(lemmas)]
    return any(last - first > 1 or not is_han(lemmas[first]) or len(lemmas) == 1 for first, last, _ in found)


def _locality(sentence: Sentence, start: int, end: int) -> Fill | None:
    if place := _place(sentence, start, end):
        return place
    name = _name(sentence, start, end)
    return name._replace(named=False) if name and not name.topic and not _firm(sentence, start, end) else None


def _town(sentence: Sentence, start: int, end: int) -> Fill | None:
    """A locality after a verb that doesn't speak of places by itself, as one is also in love."""
    return _place(sentence, start, end) or (_locality(sentence, start, end) if sentence.words[start].capital else None)


def _employer(sentence: Sentence, start: int, end: int) -> Fill | None:
    grammar = sentence.grammar
    place = grammar.places.at(sentence.nouns, start, end)
    if place and place[0] >= _trimmed(sentence, start, end)[1]:
        return None
    for at in range(start + 1, end - 1):
        if grammar.linking.at(sentence.lemmas, at, end):  # 北京的美团, 美团的数据部门
            return _employer(sentence, start, at) or _employer(sentence, at + 1, end)
    name = _name(sentence, start, end)
    if name and name.object in grammar.given_names:
        return None  # "I work for Maria" names a boss
    if not name or name.named or name.topic in (None, "stack", "shopping", "food", "business"):
        return name
    return name if grammar.classes["employer"].ending(sentence.nouns[start:end]) else None


def _company(sentence: Sentence, start: int, end: int) -> Fill | None:
    """An employer after a verb that doesn't speak of work by itself, as one also joins clubs and leaves parties."""
    if _holds(sentence.grammar.not_employers, sentence, start, end):
        return None
    name = _employer(sentence, start, end)
    if name and name.topic in _VERSIONED:
        return _firm(sentence, start, end)  # "I switched to Linux"
    return name if name and (name.named or name.topic in (None, "shopping")) else None


def _firm(sentence: Sentence, start: int, end: int) -> Fill | None:
    """A name that is an employer's by itself: a well-known one, or one that ends in "Ltd" or 银行."""
    return (
        _employer(sentence, start, end)
        if sentence.grammar.classes["employer"].ending(sentence.nouns[start:end])
        else None
    )


def _occupation(sentence: Sentence, start: int, end: int) -> Fill | None:
    """The head comes first, so that `engineer` agrees with `engineer software`."""
    grammar = sentence.grammar
    if not grammar.classes["occupation"].ending(sentence.nouns[start:end]):
        return None
    start, end = _trimmed(sentence, start, end)
    nouns = sentence.nouns[start:end]
    if not _is_short(nouns):
        return None
    if any(_holds(each, sentence, start, end) for each in (grammar.unclear, grammar.not_occupations, grammar.articles)):
        return None
    words = [grammar.aliases.get((noun,), noun) for noun in nouns]
    return Fill(join_words(words if is_han(nouns[-1]) else reversed(words)))


def _member(topic: str) -> Reader:
    """A phrase that starts with a word of the topic's class, as "Honda Civic" does."""

    def read(sentence: Sentence, start: int, end: int) -> Fill | None:
        if not sentence.grammar.classes[topic].occurs_in(sentence.nouns[start:end]):
            return None
        start, end = _trimmed(sentence, start, end)
        found = sentence.grammar.classes[topic].at(sentence.nouns, start, end)
        if not found or not all(word.capital or not word.text.isalpha() for word in sentence.words[found[0] : end]):
            return None
        nouns = sentence.nouns[start:end]
        return Fill(sentence.grammar.aliases.get(tuple(nouns)) or join_words(nouns))

    return read


def _count(sentence: Sentence, start: int, end: int) -> tuple[int, str] | None:
    """Where the counted thing begins, and how many there are. In Chinese a counter stands between them."""
    if not (number := figure(sentence, start, end)):
        return None
    counter = sentence.grammar.counters.at(sentence.lemmas, number[0], end)
    after = counter[0] if counter else number[0]
    return (after, number[1]) if after < end and (counter or not is_han(sentence.nouns[after])) else None


def _counted(sentence: Sentence, start: int, end: int) -> Fill | None:
    return noun_phrase(sentence, start, end) if _count(sentence, start, end) else None


def _number(sentence: Sentence, start: int, end: int) -> Fill | None:
    """A number with its unit: "about $1,200" and "30 seconds"."""
    number = figure(sentence, start, end)
    if number and end - number[0] <= 2:
        return Fill(value=join_words([number[1], *sentence.nouns[number[0] : end]]))
    amount = _number(sentence, start + 1, end) if not sentence.nouns[start][0].isalnum() and start + 1 < end else None
    return amount and Fill(value=f"{sentence.nouns[start]}{amount.value}")


def _value(sentence: Sentence, start: int, end: int) -> Fill | None:
    if number := _number(sentence, start, end):
        return number
    fill = noun_phrase(sentence, start, end)
    is_plain = fill and (fill.named or (end - start <= 2 and len(sentence.words) <= _SHORT_SENTENCE))
    return Fill(value=" ".join(filter(None, (fill.object, fill.value)))) if fill and is_plain else None


def _instance(sentence: Sentence, start: int, end: int) -> Fill | None:
    """One of a kind, as in "my gym is FitX" or "my phone is a Pixel", but not "my gym is crowded"."""
    fill = noun_phrase(sentence, start, end)
    is_noun = _trimmed(sentence, start, end)[0] > start or not sentence.nouns[start].isascii()
    return Fill(fill.object, value=fill.value) if fill and (fill.named or is_noun or fill.value) else None


def _age(sentence: Sentence, start: int, end: int) -> Fill | None:
    number = figure(sentence, start, end)
    is_age = number and number[0] == end and number[1].isdecimal() and len(number[1]) <= 3 and int(number[1]) in _AGES
    return Fill(number[1]) if number and is_age else None


def _income(sentence: Sentence, start: int, end: int) -> Fill | None:
    amount = _number(sentence, start, end)
    return Fill(amount.value) if amount and _holds(sentence.grammar.currencies, sentence, start, end) else None


def _birthday(sentence: Sentence, start: int, end: int) -> Fill | None:
    period = sentence.dates.get(end - 1)
    return Fill(f"{period.start:%m-%d}" if period.precision is Precision.DAY else None) if period else None


def _corrected(sentence: Sentence, start: int, end: int) -> Fill | None:
    fill = _place(sentence, start, end) or _known(sentence, start, end) or _name(sentence, start, end)
    fill = fill or _age(sentence, start, end)
    return fill and Fill(fill.object, value=fill.value)


def _proper(sentence: Sentence, start: int, end: int) -> Fill | None:
    """What is surely a name or an age, for a correction that is only hinted at."""
    if start and all(word.capital for word in sentence.words[start:end]):
        return _corrected(sentence, start, end)
    place = sentence.grammar.places.at(sentence.nouns, start, end)
    fill = _place(sentence, start, end) if place and place[0] == end else _firm(sentence, start, end)
    return Fill(fill.object) if fill else _age(sentence, start, end)


def _tool(sentence: Sentence, start: int, end: int) -> Fill | None:
    name = _name(sentence, start, end)
    is_tool = name and not name.topic and not is_han(sentence.nouns[end - 1]) and (name.named or end - start == 1)
    return noun_phrase(sentence, start, end) if is_tool else None


def _anything(sentence: Sentence, start: int, end: int) -> Fill | None:
    return Fill()


# A slot's reader, and the topic that the slot itself stands for.
SLOTS: dict[str, tuple[Reader, str | None]] = {
    "any": (_anything, None),
    "object": (noun_phrase, None),
    "old": (noun_phrase, None),
    "known": (_known, None),
    "sort": (_sort, None),
    "thing": (_thing, None),
    "detail": (_thing, None),
    "attribute": (_attribute, None),
    "activity": (_activity, None),
    "counted": (_counted, None),
    "number": (_number, None),
    "value": (_value, None),
    "instance": (_instance, None),
    "role": (_occupation, None),
    "corrected": (_corrected, None),
    "proper": (_proper, None),
    "stack": (_tool, "stack"),
    "firm": (_firm, "employer"),
    "allergies": (_thing, "allergies"),
    "residence": (_locality, "residence"),
    "town": (_town, "residence"),
    "place": (_place, "residence"),
    "birthplace": (_locality, "birthplace"),
    "hometown": (_locality, "hometown"),
    "employer": (_employer, "employer"),
    "company": (_company, "employer"),
    "school": (_name, "school"),
    "name": (_locality, "name"),
    "timezone": (_name, "timezone"),
    "occupation": (_occupation, "occupation"),
    "relationship_status": (_member("relationship_status"), "relationship_status"),
    "vehicle": (_member("vehicle"), "vehicle"),
    "age": (_age, "age"),
    "income": (_income, "income"),
    "birthday": (_birthday, "birthday"),
}
