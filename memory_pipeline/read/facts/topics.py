"""The vocabulary in use: how many facts each topic holds, and which keys it lacks."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.read.view import View
from memory_pipeline.schema.claims import OTHER_TOPIC
from memory_pipeline.stages.topics.keywords import keywords
from memory_pipeline.stages.vocabulary import load_vocabulary

_FEWEST_FACTS = 3
_A_GUESS = 0.6  # a fact whose topic scored less is as good as unfiled
_MOST_SUGGESTIONS = 10
_MOST_WORDS = 5
_EXAMPLES = 3
_SHARE_IN_OTHER = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicCount:
    """A topic, and the number of its facts that hold. `words` are those that the home added."""

    key: str
    facts: int
    description: str
    single_valued: bool
    personal: bool
    sensitive: bool
    stale_after_days: int | None
    words: tuple[str, ...]
    examples: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicSuggestion:
    """Words that `facts` facts in `other` share. `key` and `words` can be given to `add_topic` as they are."""

    key: str
    words: list[str]
    facts: int
    examples: list[str]


def topic_counts(view: View) -> list[TopicCount]:
    """Every topic, the fullest first."""
    counts = Counter(view.vocabulary.topic(v.topic).key for v in view.versions() if view.lookup.holds(v))
    found = [TopicCount(facts=counts[key], **asdict(topic)) for key, topic in view.vocabulary.items()]
    return sorted(found, key=lambda topic: -topic.facts)


def mention_if_unknown(topics_file: Path, topic: str | None) -> None:
    """No error, because a key that has left the vocabulary stays in the snapshot until the next run."""
    with suppress(BadInput):  # the read itself reports a faulty file
        if topic and topic not in (keys := list(load_vocabulary(topics_file))):
            guess = "".join(f"Did you mean {key}? " for key in get_close_matches(topic.lower(), keys, 1))
            progress.notice(f"The vocabulary has no such topic. {guess}`memory-pipeline topics` lists the keys.")


def suggest_topics(view: View) -> list[TopicSuggestion]:
    """The words that the most unfiled facts share, leaving out those that are as much at home in other topics."""
    unfiled: dict[str, set[str]] = defaultdict(set)
    filed: Counter[str] = Counter()
    guessed = set(
        view.stored_rows("topics").filter(pl.col("topic_score") < _A_GUESS, pl.col("object").is_null())["claim_id"]
    )
    own = {topic.key for topic in view.vocabulary.values() if topic.words or topic.examples}
    held = (v for v in view.versions() if view.lookup.holds(v))
    for is_unfiled, quote in {
        (v.topic == OTHER_TOPIC or (v.claim_id in guessed and v.topic not in own), v.quote) for v in held
    }:
        for word in keywords(quote):
            if is_unfiled:
                unfiled[word].add(quote)
            else:
                filed[word] += 1
    taken = {*view.vocabulary, *(word for topic in view.vocabulary.values() for word in topic.words)}
    candidates = {
        word: quotes
        for word, quotes in unfiled.items()
        if word not in taken and len(quotes) > _SHARE_IN_OTHER * (len(quotes) + filed[word]) and len(quotes) > 1
    }

    suggestions: list[TopicSuggestion] = []
    covered: set[str] = set()
    while candidates and len(suggestions) < _MOST_SUGGESTIONS:
        key = min(candidates, key=lambda word: (-len(candidates[word] - covered), -len(word), word))
        quotes = candidates.pop(key)
        if len(quotes - covered) < _FEWEST_FACTS:
            break
        words = [key, *_companions(key, quotes, candidates)]
        quotes = quotes.union(*(candidates[word] for word in words[1:]))
        examples = sorted(quotes, key=lambda quote: (len(quote), quote))[:_EXAMPLES]
        suggestions.append(TopicSuggestion(key=key, words=words, facts=len(quotes), examples=examples))
        covered |= quotes
    return suggestions


def _companions(key: str, quotes: set[str], candidates: dict[str, set[str]]) -> list[str]:
    """Words that mostly come with the key, and catch something that it doesn't."""
    together = {word: len(theirs & quotes) for word, theirs in candidates.items() if not theirs <= quotes}
    close = [word for word, count in together.items() if count > 1 and 2 * count > len(candidates[word])]
    return sorted((word for word in close if word not in key), key=lambda w: (-together[w], w))[: _MOST_WORDS - 1]
