"""What every reflected row derives from its evidence, and its wording."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, TypedDict

from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.stages.reflection.input_sentences import Remark
from memory_pipeline.stages.reflection.lexicon import SUBJECT
from memory_pipeline.stages.reflection_input import Known
from memory_pipeline.stages.sensitivity import is_sensitive, says_something_sensitive
from memory_pipeline.text import languages

_LONGEST_QUOTE = 200
_QUOTABLE = 3


class Grounds(TypedDict):
    space: str
    subject: str
    project: str | None
    wording: str
    evidence_ids: tuple[str, ...]
    known_from: datetime
    sensitive: bool


def grounds(
    known: Known,
    wording: str,
    remarks: Sequence[Remark],
    *,
    beside: Sequence[Remark] = (),
    since: datetime | None = None,
) -> Grounds:
    """The shared columns of a row about `remarks`. It also depends on what is `beside` them, from `since` on."""
    first = remarks[0]
    latest = max(remark.known_from for remark in (*remarks, *beside))
    return Grounds(
        space=known.space,
        subject=first.subject,
        project=first.project if all(remark.project == first.project for remark in remarks) else None,
        wording=about(first.subject, wording),
        evidence_ids=evidence_ids(remarks),
        known_from=max(latest, since or latest),
        sensitive=_is_sensitive(known, _with_corrections(remarks)),
    )


def about(subject: str, wording: str) -> str:
    """Name the speaker, unless it is the owner."""
    return wording if subject == OWNER else str(templates(wording)["about"].format(subject=subject, wording=wording))


def evidence_ids(remarks: Iterable[Remark]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(remark.evidence_id for remark in _with_corrections(remarks)))


def templates(quote: str) -> dict[str, Any]:
    """The wordings of the quote's language."""
    return _templates(languages.detect(quote))


def english_templates() -> dict[str, Any]:
    """For a column that programs compare, which must not vary with the language."""
    return _templates("en")


def shorten(quote: str) -> str:
    """One line. A long quote is shown cut, so that a wording stays readable."""
    line = " ".join(quote.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…"


def _templates(code: str) -> dict[str, Any]:
    wordings: dict[str, Any] = languages.load(code, SUBJECT)["wording"]
    return wordings


def _with_corrections(remarks: Iterable[Remark]) -> list[Remark]:
    return [each for remark in remarks for each in (remark, remark.correction) if each]


def _is_sensitive(known: Known, remarks: Sequence[Remark]) -> bool:
    if any(says_something_sensitive(said, known.vocabulary) for remark in remarks for said in remark.statements):
        return True
    # What is no claim has no topic yet. Filing is slow, so it is done for the remarks that a row may quote.
    unclaimed = {remark.quote for remark in (*remarks[:_QUOTABLE], *remarks[-_QUOTABLE:]) if not remark.statements}
    return any(is_sensitive(quote, known.vocabulary) for quote in unclaimed)
