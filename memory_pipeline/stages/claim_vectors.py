"""A short vector for each claim, by which its links are sought: what the judges make of it, and its own words."""

from zlib import crc32

import numpy as np

from memory_pipeline.judges import Judgement
from memory_pipeline.judges.answers import MEANING_SIZE
from memory_pipeline.text.terms import is_unspaced, terms

_WORD_SLOTS = 128
MEANING_BYTES = MEANING_SIZE + _WORD_SLOTS
UNIT = 127  # the length of a stored vector
_WORDS_SHARE = 0.3  # of a cosine


def meaning_of(quote: str, judgement: Judgement) -> bytes:
    """Each term is hashed to two slots, so that a name that no model knows still finds its other mentions."""
    words = np.zeros(_WORD_SLOTS, np.float32)
    for term in set(terms(quote)):
        code = crc32(term.encode(errors="replace"))
        weight = 0.5 if len(term) == 1 and is_unspaced(term) else 1.0
        for bits in (code, code >> 16):
            words[bits % _WORD_SLOTS] += weight if bits & _WORD_SLOTS else -weight
    words /= max(1.0, float(np.linalg.norm(words)))
    joined = np.concatenate([judgement.meaning * (1 - _WORDS_SHARE) ** 0.5, words * _WORDS_SHARE**0.5])
    return bytes(np.rint(joined * UNIT).astype(np.int8))
