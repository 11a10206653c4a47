"""What the judges see of a text. Training and judging share this file, so a change here needs `make train`."""

import re
from collections.abc import Sequence
from itertools import pairwise

from memory_pipeline.text.terms import fold, terms, tokens

SENTENCE_TOKENS = 64  # of the encoder's, for each sentence; the rest is not read
TOKEN_ROLES = 5  # in a sentence alone; in the earlier or the later of a pair, and in the other one or not
LATER_ROLE = 3
POSITIONS = 2 * SENTENCE_TOKENS + 4
_START, _END = 0, 2
_NAME = re.compile(r"[a-z,] [A-Z][a-z]")
_CODE = re.compile(r"\w[./_]\w")
_NUMBER = re.compile(r"\d+")


def sentence_features(sentence: str) -> set[str]:
    """Words, pairs of words, stems and a little of the sentence's shape."""
    words = _plain_words(sentence)
    found = {*words, *map(" ".join, pairwise(["^", *words, "$"])), *(f"~{term}" for term in terms(sentence))}
    found |= {f"^ {' '.join(words[:2])}", f"length {len(words).bit_length()}"}
    shapes = {"name": _NAME.search(sentence), "code": _CODE.search(sentence), "asks": sentence.endswith(("?", "？"))}
    return found | {f"shape {shape}" for shape, shown in shapes.items() if shown}


def pair_features(earlier: str, later: str, same_topic: bool) -> set[str]:
    """How much two sentences share, and the words that the later one adds or sets around what they share."""
    before, after = set(terms(earlier)), set(terms(later))
    shared = len(before & after)
    closeness = f"{round(3 * shared / max(1, min(len(before), len(after))))}{same_topic:d}"
    numbers = [set(_NUMBER.findall(text)) for text in (earlier, later)]
    old, new = _plain_words(earlier), _plain_words(later)
    masked = ["^", *("=" if before.intersection(terms(word)) else word for word in new), "$"]
    return {
        f"close {closeness} {min(shared, 4)}",
        f"left {closeness} {min(len(before - after), 4)} {min(len(after - before), 5)}",
        f"numbers {closeness} {bool(numbers[0] - numbers[1]):d}{bool(numbers[1] - numbers[0]):d}",
        *(f"new {word} {bool(shared):d}" for word in set(new) - set(old)),
        *(f"gone {word}" for word in set(old) - set(new)),
        *(f"both {word}" for word in set(old) & set(new)),
        *(f"beside {left} {right}" for left, right in pairwise(masked) if "=" in (left, right)),
    }


def sentence_input(ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """The encoder's token ids, and each one's role. `ids` come from the tokenizer, with its start and end."""
    body = list(ids[1:-1][:SENTENCE_TOKENS])
    return [_START, *body, _END], [0] * (len(body) + 2)


def pair_input(earlier: Sequence[int], later: Sequence[int]) -> tuple[list[int], list[int]]:
    """A token's role says whether the other sentence has it too, which a small model is slow to learn by itself."""
    first, second = sentence_input(earlier)[0], sentence_input(later)[0][1:]
    in_first, in_second = set(first[1:-1]), set(second[:-1])
    return first + second, [1 + (id in in_second) for id in first] + [LATER_ROLE + (id in in_first) for id in second]


def _plain_words(text: str) -> list[str]:
    """People leave apostrophes out, and one number is like another."""
    return [_NUMBER.sub("0", word) for word in tokens(fold(text).replace("'", ""))]
