"""Which statements a person's ruling is about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from memory_pipeline.schema.claims import Statement
from memory_pipeline.schema.enums import Action, Stance
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.stages.facts.sentence_parts import Cover, covers

FACT_ACTIONS = frozenset(
    {Action.CONFIRM, Action.OVERRULE, Action.RETRACT, Action.LINK, Action.WITHDRAW, Action.REINSTATE}
)
_DISMISSING = frozenset({Action.RETRACT, Action.OVERRULE})
_KEEPING = frozenset({Action.CONFIRM, Action.RETRACT, Action.LINK})


class Rulings:
    """A ruling covers all that its spans say, but for the parts of a compound sentence that it spares."""

    def __init__(self, rulings: Iterable[Ruling]) -> None:
        self._by_message: dict[str, list[Ruling]] = defaultdict(list)
        for ruling in rulings:
            if ruling.action in FACT_ACTIONS:
                for id in {span.evidence_id for span in ruling.spans}:
                    self._by_message[id].append(ruling)

    def kept(self, statement: Statement) -> Statement | None:
        """A person's word outranks a judge: a slight statement stands from when someone ruled on it."""
        if statement.stance is not Stance.SLIGHT:
            return statement
        ruled_at = min((r.observed_at for r in self.on(statement) if r.action in _KEEPING), default=None)
        if ruled_at is None:
            return None
        return replace(statement, stance=Stance.ASSERTED, known_from=max(ruled_at, statement.known_from))

    def on(self, statement: Statement) -> list[Ruling]:
        """The rulings about a statement, in the order made.

        Where other rules have blurred the parts of a sentence, a retraction errs on the side of holding. Any other
        ruling then needs to have no other part to go to, and never lifts the retraction of other words.
        """
        found = []
        unclear_dismissals: set[tuple[str, ...]] = set()  # each by the parts that it spares
        for ruling in self._by_message.get(statement.evidence_id, ()):
            if not any(span.overlaps(statement.span) for span in ruling.spans):
                continue
            others = covers(ruling, statement)
            cover, target = others.pop(statement.part), tuple(ruling.details.get("spared", ()))
            if cover is Cover.MEANT:
                found.append(ruling)
                if ruling.action is Action.CONFIRM:
                    unclear_dismissals.clear()
            elif cover is Cover.UNCLEAR and ruling.action in _DISMISSING:
                found.append(ruling)
                unclear_dismissals.add(target)
            elif cover is Cover.UNCLEAR:
                undoes = ruling.action is Action.CONFIRM and target in unclear_dismissals
                unclear_dismissals -= {target} if undoes else set()
                if unclear_dismissals:
                    continue
                if set(others.values()) <= {Cover.SPARED}:
                    found.append(ruling)
                elif undoes:
                    found.append(replace(ruling, details={**ruling.details, "pin": False}))
        return found
