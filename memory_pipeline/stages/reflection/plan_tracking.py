"""Opens plans, and follows each through what was said later."""

from collections import defaultdict, deque
from collections.abc import Set
from datetime import timedelta
from heapq import merge
from operator import attrgetter

from memory_pipeline.judges.labels import Trait
from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Action
from memory_pipeline.schema.evidence import Ruling
from memory_pipeline.schema.reflection import LoopState
from memory_pipeline.stages.reflection.clause_meaning import CLOSING, OPENING, Update
from memory_pipeline.stages.reflection.clause_words import Clause
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.goals import Goal
from memory_pipeline.stages.reflection.input_sentences import Remark, once_per_known, read_remarks
from memory_pipeline.stages.reflection.lexicon import load_lexicon
from memory_pipeline.stages.reflection.named_dates import DAY, happened_on, named_deadline
from memory_pipeline.stages.reflection.plan_openings import clauses_of, is_firm
from memory_pipeline.stages.reflection.plans import OPENS, Plan, has_faded
from memory_pipeline.stages.reflection_input import Known

_REMEMBERED_FOR = timedelta(days=365)  # so long after its last mention, a plan can still be closed
_PLANS_A_TERM = 6  # the newest, which keeps the work linear
_BY_OTHERS_TOO = frozenset({Update.ARRIVE, Update.POSTPONE})
_SETBACKS = frozenset({Update.BLOCK, Update.POSTPONE})
_REPORTED_ENDS = frozenset({Update.DROP, Update.FINISH})
_ENDS = CLOSING | {Update.HAPPEN}
_MAY_END = frozenset({Update.ARRIVE, Update.HAPPEN, Update.PROGRESS, None})
_LONG_BEFORE = timedelta(days=31)
_SETS_A_DATE = OPENING | {Update.POSTPONE}
_DECISIVE = CLOSING | _SETBACKS
_LEAST_SHARE = 0.3  # of a plan's words, which a clause must name. Unless it is decisive or news, it takes over half.


@once_per_known
def follow_plans(known: Known) -> list[Plan]:
    """In the order opened."""
    follower = _Follower(known.space)
    closings = sorted((r for r in known.rulings if r.action is Action.CLOSE_LOOP), key=attrgetter("observed_at"))
    for entry in merge(read_remarks(known), closings, key=attrgetter("observed_at")):
        if isinstance(entry, Remark):
            follower.read(entry)
        elif isinstance(entry, Ruling):
            follower.close(entry)
    return [plan for plan in follower.plans if plan.firm]


class _Follower:
    def __init__(self, space: str) -> None:
        self.space = space
        self.plans: list[Plan] = []
        self._open_by_term: dict[str, dict[str, deque[Plan]]] = defaultdict(dict)  # by subject first
        self._stated_in: dict[str, list[tuple[Remark, Plan]]] = defaultdict(list)

    def read(self, remark: Remark) -> None:
        opened: Plan | None = None
        for clause in clauses_of(remark):
            sense = clause.sense
            # What others owe the speaker is the speaker's own wait: "They haven't replied".
            if (
                (sense.theirs or remark.reported)
                and clause.update not in _BY_OTHERS_TOO
                and Cue.REPLIED not in sense.cues
            ):
                continue
            if giving_up := self._find_given_up(remark, clause):
                self._advance(giving_up, remark, clause._replace(update=Update.DROP))
            elif plan := self._find(remark, clause) or (opened if clause.update is Update.BLOCK else None):
                self._advance(plan, remark, clause)
            elif clause.update in OPENS and not opened:
                opened = self._open(remark, clause)

    def close(self, ruling: Ruling) -> None:
        for span in ruling.spans:
            for remark, plan in self._stated_in.get(span.evidence_id, ()):
                if remark.span.overlaps(span):
                    plan.ruling, plan.firm = ruling, True
                    self._end(plan, LoopState(ruling.details["state"]))

    def _open(self, remark: Remark, clause: Clause) -> Plan | None:
        deadline, waits = named_deadline(remark, clause), clause.update is Update.WAIT
        goal = Goal.of_wait(clause, remark.parsed.clauses) if waits else Goal.of(clause)
        if remark.correction and (meant := remark.correction.parsed.clauses):
            goal = Goal.of(meant[0]._replace(verb=clause.verb))
        if not (goal.telling or len(clause.words) > 1 or (clause.phrases and (deadline or waits))):
            return None
        id = derive_id("l", self.space, remark.evidence_id, remark.start)
        plan = Plan(id, goal, clause.sense, waits, is_firm(remark, clause, deadline))
        plan.add_mention(remark, clause.update, deadline)
        self.plans.append(plan)
        self._stated_in[remark.evidence_id].append((remark, plan))
        for term in goal.keys:
            self._open_by_term[remark.subject].setdefault(term, deque(maxlen=_PLANS_A_TERM)).append(plan)
        return plan

    def _find(self, remark: Remark, clause: Clause) -> Plan | None:
        """The open plan that the clause names most of; of equals, the one mentioned last."""
        by_term = self._open_by_term[remark.subject]
        terms = {word.term for word in clause.words}
        if not (keys := by_term.keys() & terms):
            return None
        ranked = [
            (share, plan.mentions[-1].remark.observed_at, plan.id, plan)
            for plan in set().union(*[by_term[key] for key in keys])
            if (share := plan.goal.share_named(terms)) >= _LEAST_SHARE and _is_within_reach(plan, remark, clause.update)
        ]
        for share, _, _, plan in sorted(ranked, reverse=True):
            if _fits(plan, remark, clause, share, terms) and plan.goal.is_subject_of(clause, terms):
                return plan
        return None

    def _find_given_up(self, remark: Remark, clause: Clause) -> Plan | None:
        """ "I've decided to give up the guitar" ends a plan to learn it, and otherwise is a plan itself."""
        if clause.update is not Update.PLAN or Cue.DROPPED not in clause.sense.cues:
            return None
        plan = self._find(remark, clause._replace(update=Update.DROP))
        return plan if plan and Cue.DROPPED not in plan.sense.cues else None

    def _advance(self, plan: Plan, remark: Remark, clause: Clause) -> None:
        update = clause.update
        if plan.mentions[-1].remark.evidence_id == remark.evidence_id and update not in _SETBACKS:
            return
        deadline = named_deadline(remark, clause) if update in _SETS_A_DATE else None
        plan.add_mention(remark, update, deadline)
        if update in OPENS:
            plan.firm = plan.firm or is_firm(remark, clause, deadline)
            self._stated_in[remark.evidence_id].append((remark, plan))
        elif ending := _ending(plan, remark, clause):
            plan.firm |= update in _REPORTED_ENDS and not plan.sense.impersonal
            self._end(plan, ending)

    def _end(self, plan: Plan, ending: LoopState) -> None:
        plan.ending = ending
        for term in plan.goal.keys:
            if plan in (listed := self._open_by_term[plan.opener.subject][term]):
                listed.remove(plan)


def _is_within_reach(plan: Plan, remark: Remark, update: Update | None) -> bool:
    last = plan.mentions[-1]
    if remark.project and plan.opener.project not in (None, remark.project):
        return False
    if not has_faded(remark.observed_at, last.remark.observed_at, last.due_at):
        return True
    # A faded plan can be closed or taken up again. But once its date is long past, the same words are a new plan.
    revives = update in _ENDS or (update is not None and last.due_at is None)
    return revives and remark.observed_at - last.remark.observed_at <= _REMEMBERED_FOR


def _fits(plan: Plan, remark: Remark, clause: Clause, share: float, terms: Set[str]) -> bool:
    goal, update = plan.goal, clause.update
    other_verb = clause.verb if goal.verb and goal.verb not in terms else None
    if update in OPENING:
        restated = Goal.of(clause).things
        return share >= 0.5 and not other_verb and 2 * len(restated & goal.things) >= len(restated)
    if update is Update.FINISH:
        return not (other_verb and other_verb.participle)  # reading it is not writing it
    if clause.sense.only_declines:
        return not clause.verb or clause.verb.term in (goal.verb, *goal.things)
    is_news = remark.shows(Trait.CLOSES_LOOP) or (plan.waits and not clause.sense.cues.isdisjoint((Cue.FINE, Cue.NEWS)))
    return update in _DECISIVE or share > 0.5 or (is_news and update is Update.HAPPEN)


def _ending(plan: Plan, remark: Remark, clause: Clause) -> LoopState | None:
    update, sense = clause.update, clause.sense
    if update is Update.DROP:
        was_the_plan = Cue.DROPPED in plan.sense.cues & sense.cues  # "I plan to quit smoking"
        return LoopState.RESOLVED if was_the_plan else LoopState.ABANDONED
    if update is Update.FINISH:
        return LoopState.RESOLVED
    if update not in _MAY_END or sense.hedged or (update is not Update.ARRIVE and _happened_before(plan, remark)):
        return None
    is_met = _is_answered(remark, clause) if plan.waits else _is_carried_out(plan, clause)
    # "The images are all in S3 now"
    is_changed = remark.shows(Trait.CHANGE) and len(plan.goal.phrases) > 1 and not (update or sense.went_wrong)
    return LoopState.RESOLVED if is_met or is_changed or remark.shows(Trait.CLOSES_LOOP) else None


def _is_answered(remark: Remark, clause: Clause) -> bool:
    """To a wait, any news is an answer: "Our loan went through", "I have an offer from Globex!"."""
    if Cue.CHASED in clause.sense.cues and not clause.sense.impersonal:
        return False
    is_news = Cue.NEWS in remark.parsed.cues or remark.quote.endswith(("!", "！"))
    return clause.update in _ENDS or (is_news and not clause.update and not clause.verb)


def _is_carried_out(plan: Plan, clause: Clause) -> bool:
    update, verb = clause.update, plan.goal.verb
    has_begun = update is Update.PROGRESS and Cue.BEGIN in plan.sense.cues & clause.sense.cues
    is_passive = update is None and clause.words[-1].past  # "The bill is paid"
    if not (update in _ENDS or has_begun or is_passive):
        return False
    is_obtained = update is Update.ARRIVE and verb in load_lexicon().obtaining  # "I got a bike"
    return any(word.term == verb for word in clause.words) or (not clause.verb and (is_obtained or not verb))


def _happened_before(plan: Plan, remark: Remark) -> bool:
    days, opened = happened_on(remark), plan.opener.day
    if days is None:
        return Cue.LONG_AGO in remark.parsed.cues and remark.day - opened <= DAY  # "I recently…"
    return days.end <= opened or opened - days.start > _LONG_BEFORE
