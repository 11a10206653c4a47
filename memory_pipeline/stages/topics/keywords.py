"""The words of a quote that could name a topic."""

from itertools import groupby

from memory_pipeline.stages.topics.grammar import load_grammar
from memory_pipeline.text.languages import is_han
from memory_pipeline.text.terms import terms

_HAN_LENGTHS = (2, 3, 4)
_LETTERS = range(3, 41)


def keywords(quote: str) -> set[str]:
    """Nouns in the singular, and short runs of Chinese characters, that the grammar has no other use for."""
    grammar = load_grammar()
    words = grammar.morphology.words(quote)
    lemmas = [word.lemma for word in words]
    grammatical = (grammar.anywhere, grammar.leading, grammar.closers, grammar.determiners, grammar.unclear)
    used = {at for phrases in grammatical for start, end, _ in phrases.scan(lemmas) for at in range(start, end)}
    free = [word.noun if at not in used and word.noun.isalpha() else " " for at, word in enumerate(words)]

    found = set()
    for is_chinese, group in groupby(free, key=is_han):
        run = list(group)
        if is_chinese:
            found |= {"".join(run[at : at + size]) for size in _HAN_LENGTHS for at in range(len(run) - size + 1)}
        else:
            found |= {noun for noun in run if len(noun) in _LETTERS and not grammar.morphology.is_verb(noun)}
    return {word for word in found if terms(word) and not grammar.vague.ending(grammar.lemmas(word))}
