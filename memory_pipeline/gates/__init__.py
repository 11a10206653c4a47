"""The three gates: pure functions from the stored tables to the rows that break a promise.

They read admission's language files and none of its code, so that they catch its bugs.
"""

from collections.abc import Callable, Collection
from copy import copy
from typing import NamedTuple

from memory_pipeline.errors import Offence
from memory_pipeline.gates.look_ahead_leakage import look_ahead_leakage
from memory_pipeline.gates.numeric_conditions import numeric_conditions
from memory_pipeline.gates.provenance import provenance
from memory_pipeline.gates.tables import REFLECTIONS, Tables
from memory_pipeline.text import languages

__all__ = ["CHECKED_TABLES", "GATES", "Tables", "fingerprint", "run_gates"]

_LOGIC_VERSION = 2


class Gate(NamedTuple):
    find: Callable[[Tables], list[Offence]]
    tables: tuple[str, ...]  # those whose rows it may refuse


GATES = {
    "provenance": Gate(provenance, ("claims", "quarantine", "topics", "search_index", "links", "facts", *REFLECTIONS)),
    "numeric_conditions": Gate(numeric_conditions, ("claims", "facts")),
    "look_ahead_leakage": Gate(look_ahead_leakage, ("claims", "quarantine", "links", "facts", *REFLECTIONS)),
}
CHECKED_TABLES = frozenset(name for gate in GATES.values() for name in gate.tables)


def run_gates(tables: Tables, checked: Collection[str]) -> list[Offence]:
    """What all the gates refuse in the `checked` tables."""
    tables = copy(tables)
    tables.checked = checked
    return [offence for gate in GATES.values() if set(gate.tables) & set(checked) for offence in gate.find(tables)]


def fingerprint() -> str:
    """Changes whenever rows that passed might no longer."""
    return f"{_LOGIC_VERSION}-{languages.fingerprint('admission')}"
