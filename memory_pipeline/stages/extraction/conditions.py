"""What a statement depends on: its qualifiers, the setting of a measurement, and the date of any other number."""

import re
from collections.abc import Iterable

from memory_pipeline.stages.extraction.cues import Cue, fold
from memory_pipeline.stages.extraction.words import has_content
from memory_pipeline.text.clauses import PAUSES, Joint, split_clauses

QUALIFIERS = Cue("admission", "qualifiers")
_CLOSING_QUALIFIERS = Cue("admission", "closing_qualifiers")
_NUMBER_WORDS = Cue("admission", "number_words")
_QUANTITIES = Cue("admission", "quantities")
_RESULTS = Cue("admission", "results")
_METRICS = Cue("admission", "metrics")
_METRIC_VALUES = Cue("admission", "metric_values")
_NOT_MEASUREMENTS = Cue("admission", "not_measurements")
_SETTINGS = Cue("admission", "settings")
_LOOSE_SETTINGS = Cue("admission", "loose_settings")
_PERIODS = Cue("admission", "periods")

_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_CLAUSE_ENDS = (*PAUSES, Joint.STOP, Joint.CLOSING_BRACKET)
_EDGES = " ,.，。"


def numbers(text: str) -> set[str]:
    folded = fold(text)
    return {*_DIGITS.findall(folded), *(word[0] for word in _NUMBER_WORDS.finditer(folded))}


def qualifiers(quote: str) -> list[str]:
    """Each qualifier with the clause that it opens or closes."""
    found: list[str] = []
    covered = 0
    markers = [*QUALIFIERS.finditer(fold(quote))]
    clauses = split_clauses(quote, at=_CLAUSE_ENDS) if markers else []
    for marker in markers:
        if marker.start() < covered:
            continue
        if _CLOSING_QUALIFIERS.match(marker[0]):
            start = max([covered, *(clause.start for clause in clauses if clause.start <= marker.start())])
            end = marker.end()
        else:
            start = marker.start()
            end = next((clause.end for clause in clauses if clause.end >= marker.end()), len(quote))
        found.append(quote[start:end].strip(_EDGES))
        covered = end
    return found


def is_measurement(quote: str) -> bool:
    folded = fold(quote)
    if not _QUANTITIES.search(folded):
        return False
    measured = _RESULTS.search(folded) or (_METRICS.search(folded) and _METRIC_VALUES.search(folded))
    return bool(measured) and not _NOT_MEASUREMENTS.search(folded)


def settings(measurement: str) -> list[str]:
    """The phrases of a measurement's own sentence that say how it was taken."""
    folded = fold(measurement)
    # In "happy with the 94% accuracy" the phrase holds only the measurement itself.
    loose = (m for m in _LOOSE_SETTINGS.finditer(folded) if has_content(_METRIC_VALUES.remove(_METRICS.remove(m[0]))))
    is_change = "%" in folded and not _METRICS.search(folded)
    return _phrases(measurement, [*_SETTINGS.finditer(folded), *loose, *_PERIODS.finditer(folded if is_change else "")])


def stated_settings(neighbour: str) -> list[str]:
    """The phrases that are a setting beyond doubt, and so count in the sentence next to a measurement."""
    return _phrases(neighbour, _SETTINGS.finditer(fold(neighbour)))


def _phrases(text: str, matches: Iterable[re.Match[str]]) -> list[str]:
    """The words matched, in order. Matches that overlap or touch are one phrase."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(match.span() for match in matches):
        if spans and not text[spans[-1][1] : start].strip():
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return [phrase for start, end in spans if (phrase := text[start:end].strip(_EDGES))]
