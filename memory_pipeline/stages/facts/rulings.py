"""Which statements a person's decision is about."""

from collections import defaultdict
from collections.abc import Iterable

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Decision, Span

FACT_ACTIONS = frozenset({Action.CONFIRM, Action.OVERRULE, Action.RETRACT, Action.WITHDRAW, Action.REINSTATE})


def aspect(topic: str, object: str | None) -> str:
    """Names one of the things that a compound sentence says, without its words."""
    return derive_id("", topic, object)


class Rulings:
    """A decision covers all that its spans say, but for the aspects that it lists as `spared`.

    So when the rules change, and a sentence is read differently, a retraction errs on the side of holding.
    """

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._by_message: dict[str, list[tuple[Span, Decision]]] = defaultdict(list)
        for decision in decisions:
            if decision.action in FACT_ACTIONS:
                for span in decision.spans:
                    self._by_message[span.evidence_id].append((span, decision))

    def on(self, statement: Statement) -> list[Decision]:
        """The decisions about a statement, in the order made."""
        if statement.evidence_id not in self._by_message:
            return []
        return [
            decision
            for span, decision in self._by_message[statement.evidence_id]
            if span.overlaps(statement.span)
            and aspect(statement.topic, statement.object) not in decision.details.get("spared", ())
        ]
