"""The topic and object that a language model proposed, for a claim in which the rules found no object."""

from dataclasses import replace

from memory_pipeline.schema.claims import OTHER_TOPIC, Claim
from memory_pipeline.schema.enums import Timing
from memory_pipeline.stages.topics.assertions import Assertion
from memory_pipeline.stages.topics.tagged_clauses import Sentence
from memory_pipeline.stages.topics.timing import change_of, is_negated, timing_of
from memory_pipeline.stages.vocabulary import Vocabulary
from memory_pipeline.text.words import join_words

_LONGEST_OBJECT = 60


def proposed_reading(claim: Claim, whole: Assertion, sentence: Sentence, vocabulary: Vocabulary) -> Assertion | None:
    """The model names the topic and the object. Whether and when it holds is still read from the quote."""
    key = (claim.proposed_topic or "").strip().lower()
    if key not in vocabulary or key == OTHER_TOPIC:
        return None
    grammar, single_valued = sentence.grammar, vocabulary[key].single_valued
    if single_valued and sentence.is_about_others():
        return None
    nouns = grammar.nouns((claim.proposed_object or "")[: _LONGEST_OBJECT + 1])
    if determiner := grammar.determiners.at(nouns, 0, len(nouns) - 1):
        nouns = nouns[determiner[0] :]
    if not nouns or len(claim.proposed_object or "") > _LONGEST_OBJECT:
        return replace(whole, topic=key)

    place = grammar.places.at(nouns, 0, len(nouns)) if key in ("residence", "birthplace", "hometown") else None
    name = place[1] if place else grammar.aliases.get(tuple(nouns)) or join_words(nouns)
    if single_valued and not place:
        name = join_words(word.text for word in grammar.morphology.words(claim.proposed_object or "")[-len(nouns) :])
    clause = next((c for c in sentence.clauses if nouns[-1] in sentence.nouns[c.start : c.end]), None)
    tags = frozenset(sentence.tags).union(clause.tags, clause.openings[-1][1]) if clause else frozenset(sentence.tags)
    reading = replace(whole, topic=key, object=name, negated=is_negated(tags))
    if whole.timing is not Timing.PRESENT:
        return reading
    if single_valued and tags & {"partial", "besides"}:
        return replace(whole, topic=key)
    return replace(reading, timing=timing_of(tags, single_valued), change=change_of(tags))
