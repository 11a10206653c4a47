"""Which statements a person's ruling is about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action, Stance
from memory_pipeline.schema.evidence import Ruling, Span

FACT_ACTIONS = frozenset(
    {Action.CONFIRM, Action.OVERRULE, Action.RETRACT, Action.LINK, Action.WITHDRAW, Action.REINSTATE}
)
_KEEPING = frozenset({Action.CONFIRM, Action.RETRACT, Action.LINK})


def aspect(topic: str, object: str | None) -> str:
    """Names one of the things that a compound sentence says, without its words."""
    return derive_id("", topic, object)


class Rulings:
    """A ruling covers all that its spans say, but for the aspects that it lists as `spared`.

    So when the rules change, and a sentence is read differently, a retraction errs on the side of holding.
    """

    def __init__(self, decisions: Iterable[Ruling]) -> None:
        self._by_message: dict[str, list[tuple[Span, Ruling]]] = defaultdict(list)
        for ruling in decisions:
            if ruling.action in FACT_ACTIONS:
                for span in ruling.spans:
                    self._by_message[span.evidence_id].append((span, ruling))

    def kept(self, statement: Statement) -> Statement | None:
        """A person's word outranks a judge: a slight statement stands from when someone ruled on it."""
        if statement.stance is not Stance.SLIGHT:
            return statement
        ruled_at = min((r.observed_at for r in self.on(statement) if r.action in _KEEPING), default=None)
        return ruled_at and replace(statement, stance=Stance.ASSERTED, known_from=max(ruled_at, statement.known_from))

    def on(self, statement: Statement) -> list[Ruling]:
        """The decisions about a statement, in the order made."""
        if statement.evidence_id not in self._by_message:
            return []
        return [
            ruling
            for span, ruling in self._by_message[statement.evidence_id]
            if span.overlaps(statement.span)
            and aspect(statement.topic, statement.object) not in ruling.details.get("spared", ())
        ]
