"""Closing a loop."""

from memory_pipeline.errors import BadInput, NotFound
from memory_pipeline.read.view import View
from memory_pipeline.rulings.record import log_ruling
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.reflection import Loop, LoopState
from memory_pipeline.stages.reflection.loops import closed_by
from memory_pipeline.stages.reflection.plan_tracking import follow_plans
from memory_pipeline.store.home import Home

ENDINGS = (LoopState.RESOLVED, LoopState.ABANDONED)
LONGEST_NOTE = 2000


def close_loop(home: Home, view: View, loop_id: str, state: str, note: str | None = None) -> Loop:
    """The ruling names the loop's words, not its id, so it survives a rebuild."""
    if state not in ENDINGS:
        raise BadInput(f"state: {state!r} can't close a loop. Use 'resolved' or 'abandoned'.")
    if note and len(note) > LONGEST_NOTE:
        raise BadInput(f"note: give text of at most {LONGEST_NOTE} characters.")
    known = view.known()
    plan = next((plan for plan in follow_plans(known) if plan.id == loop_id), None)
    if plan is None:
        raise NotFound(f"Space {view.space!r} has no loop {loop_id!r}. `memory-pipeline loops` lists them.")
    return closed_by(known, plan, log_ruling(home, view, Action.CLOSE_LOOP, plan.spans, note, state=str(state)))
