"""The three gates: pure functions from the stored tables to the rows that break a promise.

They read admission's language files and none of its code, so that they catch its bugs.
"""

from collections.abc import Callable

from memory_pipeline.errors import Offence
from memory_pipeline.gates.look_ahead_leakage import look_ahead_leakage
from memory_pipeline.gates.numeric_conditions import numeric_conditions
from memory_pipeline.gates.provenance import provenance
from memory_pipeline.gates.tables import Tables
from memory_pipeline.text import languages

__all__ = ["GATES", "Tables", "fingerprint"]

_LOGIC_VERSION = 1

GATES: dict[str, Callable[[Tables], list[Offence]]] = {
    "provenance": provenance,
    "numeric_conditions": numeric_conditions,
    "look_ahead_leakage": look_ahead_leakage,
}


def fingerprint() -> str:
    """Changes whenever rows that passed might no longer."""
    return f"{_LOGIC_VERSION}-{languages.fingerprint('admission')}"
