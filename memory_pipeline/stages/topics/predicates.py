"""A plain yes or no that no frame fits. Its object is its own words, so it meets only what repeats or denies them."""

from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.stages.topics.amounts import rate
from memory_pipeline.stages.topics.clauses import Clause, Sentence
from memory_pipeline.stages.topics.figures import figure
from memory_pipeline.stages.topics.grammar import SOFTWARE, Tags
from memory_pipeline.stages.topics.slots import Fill, noun_phrase
from memory_pipeline.stages.topics.timing import is_negated
from memory_pipeline.text.languages import is_han
from memory_pipeline.text.words import join_words

_MOST_WORDS = 5
_MOST_CHARACTERS = 8
_LONGEST_CLAUSE = 12
_LONGEST_SENTENCE = 16
_CONSUMED = ("food", "diet")


def read_predicate(sentence: Sentence, clause: Clause) -> tuple[Fill, Tags] | None:
    """Both "I bike to work" and "I stopped biking to work" are about `biking to work`."""
    if not 0 < clause.end - clause.body <= _LONGEST_CLAUSE:
        return None
    tags = clause.lead.union(sentence.tags, [sentence.words[clause.body].form, "act"])
    if len(sentence.words) > _LONGEST_SENTENCE and not tags & {"habit", "ends"}:
        return None
    if "correction" in tags or sentence.grammar.people.occurs_in(sentence.lemmas[clause.body : clause.end]):
        return None
    return _of_a_food(sentence, clause, tags) or _in_its_own_words(sentence, clause, tags)


def _in_its_own_words(sentence: Sentence, clause: Clause, tags: Tags) -> tuple[Fill, Tags] | None:
    grammar = sentence.grammar
    if not tags & {"self", "ends"} or not _starts_with_a_verb(sentence, clause):
        return None
    lemmas = sentence.unmarked(clause.body, clause.end)
    how_often = rate(sentence, clause, tags)
    if grammar.mental.at(lemmas, 0, len(lemmas)) and not how_often:
        return None
    if grammar.unclear.occurs_in(lemmas) or grammar.finite.occurs_in(lemmas):
        return None
    number = figure(sentence, clause.body + 1, clause.end) if how_often else None
    rest = sentence.unmarked(number[0] if number else clause.body + 1, clause.end, sentence.nouns)
    rest = [noun for noun in rest if not grammar.articles.occurs_in([noun])]
    while rest and grammar.closers.occurs_in(rest[-1:]):
        rest.pop()
    first = sentence.words[clause.body].text
    if len(rest) >= (_MOST_CHARACTERS if is_han(first) else _MOST_WORDS) or not (rest or tags & {"habit", "ends"}):
        return None
    verb = grammar.morphology.gerund(first)
    forms = [verb, *grammar.morphology.bases(verb)]
    cues = sorted(cue for form in forms for cue in grammar.cues.scan([form, *rest]) if cue[2] != SOFTWARE)
    is_ongoing = verb == first and not is_han(first)
    return Fill(join_words([verb, *rest]), cues[0][2] if cues else OTHER_TOPIC), tags | (
        {"ongoing"} if is_ongoing else set()
    )


def _starts_with_a_verb(sentence: Sentence, clause: Clause) -> bool:
    """After "I" or "I don't" comes a verb. After "I am" or "I have", only a gerund is one."""
    grammar, first = sentence.grammar, sentence.words[clause.body]
    if first.capital or not first.text.isalpha() or first.form in ("done", "participle"):
        return False
    if any(words.at(sentence.lemmas, clause.body, clause.end) for words in (grammar.closers, grammar.determiners)):
        return False
    follows_an_auxiliary = grammar.copulas.occurs_in(sentence.lemmas[clause.start : clause.body])
    return not follows_an_auxiliary or (first.text.isascii() and grammar.morphology.gerund(first.text) == first.text)


def _of_a_food(sentence: Sentence, clause: Clause, tags: Tags) -> tuple[Fill, Tags] | None:
    """Whatever the verb, a habit with one food in it is a habit of having it: "My mornings always begin with tea"."""
    grammar = sentence.grammar
    body = sentence.unmarked(clause.body, clause.end)
    tags = tags.union(*(more for _, _, more in grammar.inner.scan(body) if "no" in more))
    if {"no", "future"} <= tags and not tags & {"later", "current", "again"}:
        tags = tags - {"future"} | {"habit"}  # "I won't go near it"
    is_habit = tags & {"habit", "ends", "becomes"} or ("change" in tags and tags & {"able", "no"})
    is_own = tags & {"self", "no", "ends", "becomes"} or grammar.first_person.occurs_in(sentence.lemmas)
    if not is_habit or not is_own or grammar.lacking.occurs_in(sentence.lemmas[clause.body : clause.end]):
        return None
    has_verb = "self" in tags and clause.end - clause.body > 1 and not is_han(body[0])  # "I snack on"
    found = [
        (start, end)
        for start, end, topic in sentence.cues
        if clause.body + has_verb <= start < clause.end
        and topic in _CONSUMED
        and not grammar.meals.at(sentence.lemmas, start, end)
    ]
    if len(found) != 1 or (is_negated(tags) and grammar.narrowing.occurs_in(body)):
        return None
    start, end = found[0]
    if not is_han(sentence.nouns[start]):  # its whole phrase: "green tea", "spicy food"
        start = max(at + 1 for at in range(clause.body - 1, start) if at <= clause.body or at in sentence.stops)
        end = next((at for at in range(end, clause.end) if at in sentence.stops), clause.end)
    is_one_serving = grammar.articles.at(sentence.lemmas, start, end) and not tags & {"habit", "ends"}
    if is_one_serving or grammar.oblique.ending(sentence.lemmas[clause.start : start]):
        return None  # "I can't find the coffee", "I stopped for coffee"
    food = noun_phrase(sentence, start, end) or noun_phrase(sentence, found[0][0], end)
    return (food, tags) if food and food.topic in _CONSUMED else None
