"""Reflection: pure functions of what one space knew at one time. They count episodes, and stop at depth 1.

`input_sentences` chooses the sentences, and `parsing` reads each with the `lexicon`. Episodes and plans are built on
those, and the features on them in turn. No feature reads another's rows.
"""

from memory_pipeline import dates
from memory_pipeline.judges import shipped
from memory_pipeline.stages.reflection.associations import find_associations
from memory_pipeline.stages.reflection.forecasts import make_forecasts
from memory_pipeline.stages.reflection.lexicon import SUBJECT
from memory_pipeline.stages.reflection.loops import find_loops
from memory_pipeline.stages.reflection.patterns import find_patterns
from memory_pipeline.stages.reflection.reconciling import reconcile
from memory_pipeline.text import languages

__all__ = ["find_associations", "find_loops", "find_patterns", "fingerprint", "make_forecasts", "reconcile"]

_LOGIC_VERSION = 6


def fingerprint() -> str:
    """Changes whenever the same input may give other rows."""
    judges = shipped.digest(shipped.WORDS_FILE)
    return f"{_LOGIC_VERSION}-{languages.fingerprint(SUBJECT, 'clauses', 'verbs')}-{dates.fingerprint()}-{judges}"
