"""An extractor of the user's own. It only proposes quotes, and admission decides what becomes of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from memory_pipeline.errors import RunFailed
from memory_pipeline.schema.claims import Claim, Extraction, Quarantined
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Kind, Origin, Stance
from memory_pipeline.schema.evidence import Message
from memory_pipeline.stages.quarantine import Candidate, admit, can_back_a_fact

Extractor = Callable[[Sequence[Message]], Iterable[Any]]


class Proposal(BaseModel):
    """What is read of each dict or object that an extractor gives. A built-in extractor's `Claim` is one."""

    model_config = ConfigDict(from_attributes=True)

    evidence_id: str
    quote: str
    start: int | None = None  # where the message holds the quote more than once
    kind: Kind = Kind.FACT
    stance: Stance = Stance.ASSERTED
    topic: str | None = None
    object: str | None = None


def extract_with(
    extractor: Extractor, name: str, messages: Sequence[Message], trusted_origins: Sequence[str]
) -> Extraction:
    """For some messages of one space. It isn't shown what can't back a fact, nor what a person has confirmed."""
    shown = {m.id: m for m in messages if can_back_a_fact(m, trusted_origins) and m.origin != Origin.CONFIRMED}
    rows: dict[str, Claim | Quarantined] = {}
    proposed = extractor(list(shown.values())) if shown else []
    for given in proposed.claims if isinstance(proposed, Extraction) else proposed:
        proposal = _read(given, name, shown)
        row = _judge(proposal, shown[proposal.evidence_id], name, trusted_origins)
        rows.setdefault(row.id, row)
    return Extraction(
        [row for row in rows.values() if isinstance(row, Claim)],
        [row for row in rows.values() if isinstance(row, Quarantined)],
    )


def _read(given: object, name: str, shown: Mapping[str, Message]) -> Proposal:
    try:
        proposal = Proposal.model_validate(given)
    except ValidationError as invalid:  # its text would quote the values
        fields = ", ".join(sorted({f"`{error['loc'][0]}`" for error in invalid.errors() if error["loc"]}))
        problem = f"a claim whose {fields} is missing or wrong" if fields else f"a {type(given).__name__}"
    else:
        if proposal.evidence_id in shown:
            return proposal
        problem = "an `evidence_id` of no message that it was shown"
    raise RunFailed(
        f"The extractor `{name}` gave {problem}, so nothing was published. "
        'Have it give dicts like {"evidence_id": message.id, "quote": "..."}.'
    )


def _judge(proposal: Proposal, message: Message, name: str, trusted_origins: Sequence[str]) -> Claim | Quarantined:
    is_placed = proposal.start is not None and proposal.start >= 0
    start = message.text.find(proposal.quote, proposal.start if is_placed else 0)
    if start < 0 or not proposal.quote.strip():
        # The words are left out: they may be another message's, which `forget` would not find here.
        return Quarantined(
            space=message.space,
            id=derive_id("q", message.space, message.id, "quote_not_found"),
            evidence_id=message.id,
            reason="quote_not_found",
            quote="",
            known_from=message.observed_at,
            extractor=name,
        )
    is_said = proposal.object is not None and proposal.object.casefold() in message.text.casefold()
    candidate = Candidate(
        start,
        start + len(proposal.quote),
        proposal.kind,
        stance=proposal.stance,
        topic=proposal.topic,
        object=proposal.object if is_said else None,
        extractor=name,
    )
    return admit(message, candidate, trusted_origins)
