"""Holds what people and agents say they always or never do against what was told and what tools printed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from memory_pipeline.schema.columns import derive_id
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.evidence import OWNER
from memory_pipeline.schema.reflection import Bearing, Circumstance, Reconciliation
from memory_pipeline.schema.times import from_micros
from memory_pipeline.stages.reflection.agent_notes import AGENT, find_contradictions, read_notes
from memory_pipeline.stages.reflection.clause_meaning import OPENING
from memory_pipeline.stages.reflection.clause_words import Clause
from memory_pipeline.stages.reflection.cues import Cue
from memory_pipeline.stages.reflection.episodes import TIMES_OF_DAY, Telling, read_tellings, tell
from memory_pipeline.stages.reflection.input_sentences import WHERE_AND_WHEN, Remark, read_standing_claims
from memory_pipeline.stages.reflection.lexicon import Word
from memory_pipeline.stages.reflection.parsing import LONGEST_SENTENCE, parse_sentence
from memory_pipeline.stages.reflection.shared_columns import evidence_ids, shorten, templates
from memory_pipeline.stages.reflection_input import Known
from memory_pipeline.text.languages import is_han

MOST_TOOL_LINES = 20_000  # the latest that hold a word of some self-description
_TOOL = "tool"
_ROOT = 4  # letters that a word's forms share


class _Habit(NamedTuple):
    remark: Remark
    words: list[Word]
    setting: frozenset[str]  # "…before I push"
    negated: bool

    @property
    def key(self) -> Word:
        """A word that every telling of it has. A Chinese verb is often parted from its object: 喝了咖啡."""
        return self.words[-1 if is_han(self.words[0].term) else 0]

    def is_named_by(self, clause: Clause) -> bool:
        terms = {word.term for word in clause.words}
        characters = set("".join(terms))
        return all(w.term in terms or (is_han(w.term) and characters >= set(w.term)) for w in self.words)


def reconcile(known: Known) -> list[Reconciliation]:
    """What is contradicted comes first."""
    notes = read_notes(known)
    habits = [habit for remark in (*read_standing_claims(known), *notes) if (habit := _habit(remark))]
    by_term: dict[str, list[tuple[Telling, Clause]]] = defaultdict(list)
    for telling in (*read_tellings(known), *_tool_lines(known, habits)):
        for clause in telling.remark.parsed.clauses:
            for term in {word.term for word in clause.words}:
                by_term[term].append((telling, clause))
    rows = [_hold_against(known, habit, by_term[habit.key.term]) for habit in habits]
    rows += [_contradiction(known, note, others) for note, others in find_contradictions(known, notes)]
    order = [Bearing.CONTRADICTED, Bearing.MIXED, Bearing.SUPPORTED, Bearing.NOTHING]
    return sorted(rows, key=lambda row: order.index(row.bearing))


def _habit(remark: Remark) -> _Habit | None:
    parsed = remark.parsed
    if Cue.STANDING not in parsed.cues or (Cue.SELF not in parsed.cues and remark.subject != AGENT):
        return None
    main = next((clause for clause in parsed.clauses if Cue.STANDING in clause.sense.cues), None)
    if main is None or main.sense.theirs or Cue.PAST in main.sense.cues or Cue.WEAK_PROMISE in main.sense.cues:
        return None
    negated = main.sense.not_done
    unless = (clause for clause in parsed.clauses if clause is not main and clause.sense.not_done)
    if negated and (required := next(unless, None)):  # "I never push without running the tests"
        main, negated = required, False
    words = [*([main.verb] if main.verb else ()), *(main.phrases[0] if main.phrases else ())]
    setting = frozenset(word.term for c in parsed.clauses if Cue.SETTING in c.sense.cues for word in c.words)
    return _Habit(remark, [word for word in words if not word.broad] or words, setting, negated)


def _tool_lines(known: Known, habits: Sequence[_Habit]) -> Iterator[Telling]:
    roots = sorted({habit.key.surface[:_ROOT] for habit in habits})
    if not roots:
        return
    mentions = pl.col("text").str.contains_any(roots, ascii_case_insensitive=True)
    lines = (
        known.messages.filter(pl.col("role") == Source.TOOL.value, mentions)
        .select("id", pl.col("text").str.split("\n"), *WHERE_AND_WHEN)
        .explode("text")
        .filter(mentions, pl.col("text").str.len_chars() <= LONGEST_SENTENCE)
        .tail(MOST_TOOL_LINES)
    )
    for id, line, project, micros, offset, dated in lines.iter_rows():
        parsed, said_at = parse_sentence(line), from_micros(micros)
        # A tool that prints the agent's own notes is no witness.
        if Cue.HABIT not in parsed.cues:
            yield tell(Remark(id, 0, len(line), line, parsed, _TOOL, project, said_at, said_at, offset, dated))


def _bears_on(habit: _Habit, telling: Telling, clause: Clause) -> bool:
    said, told = habit.remark, telling.remark
    if len({said.project, told.project} - {None}) > 1 or told.evidence_id == said.evidence_id:
        return False
    if clause.update in OPENING or clause.sense.hedged or not _is_by(said.subject, told, clause):
        return False
    if not habit.is_named_by(clause):
        return False
    if said.parsed.weekday is not None and telling.circumstances.get(Circumstance.WEEKDAY) != str(said.parsed.weekday):
        return False
    times = said.parsed.cues.intersection(TIMES_OF_DAY)
    if times and telling.circumstances.get(Circumstance.TIME_OF_DAY) not in times:
        return False
    in_setting = any(word.term in habit.setting for each in told.parsed.clauses for word in each.words)
    # That someone "worked" or "read" says nothing of a habit, unless it was in the same setting.
    needs_setting = (habit.setting and habit.negated) or all(word.broad for word in habit.words)
    return in_setting or not needs_setting


def _is_by(subject: str, told: Remark, clause: Clause) -> bool:
    if told.subject == _TOOL:
        return subject in (AGENT, OWNER)
    addressed = Cue.YOU in told.parsed.cues and Cue.SELF not in told.parsed.cues
    return addressed if subject == AGENT else told.subject == subject and not addressed and not clause.sense.theirs


def _hold_against(known: Known, habit: _Habit, candidates: list[tuple[Telling, Clause]]) -> Reconciliation:
    bearing = [(telling, clause) for telling, clause in candidates if _bears_on(habit, telling, clause)]
    against = [telling for telling, clause in bearing if clause.sense.not_done != habit.negated]
    contradicting = evidence_ids(telling.remark for telling in against)
    refuted = set(contradicting)
    in_favour = [telling for telling, _ in bearing if telling.remark.evidence_id not in refuted]
    words = templates(habit.remark.quote)
    record = words["occasions" if bearing else "nothing_either_way"].format(
        supporting=len({telling.days.start for telling in in_favour}),
        contradicting=len({telling.days.start for telling in against}),
    )
    if against:
        latest = max(against, key=lambda telling: telling.remark.observed_at).remark
        record = words["latest_against"].format(record=record, quote=shorten(latest.quote), said=latest.day)
    return _row(known, habit.remark, "habit", record, evidence_ids(t.remark for t in in_favour), contradicting)


def _contradiction(known: Known, note: Remark, others: list[Remark]) -> Reconciliation:
    other = next((remark for remark in others if remark.statements), others[-1])
    template = templates(note.quote)["contradicts_fact" if other.statements else "contradicts_note"]
    return _row(known, note, "note", template.format(other=shorten(other.quote)), (), evidence_ids(others))


def _row(
    known: Known, remark: Remark, check: str, record: str, supporting: tuple[str, ...], contradicting: tuple[str, ...]
) -> Reconciliation:
    if contradicting:
        bearing = Bearing.MIXED if supporting else Bearing.CONTRADICTED
    else:
        bearing = Bearing.SUPPORTED if supporting else Bearing.NOTHING
    return Reconciliation(
        space=known.space,
        id=derive_id("r", known.space, *remark.span, check),
        subject=remark.subject,
        evidence_id=remark.evidence_id,
        quote=remark.quote,
        bearing=bearing,
        supporting_ids=supporting,
        contradicting_ids=contradicting,
        wording=templates(remark.quote)["reconciled"].format(
            quote=shorten(remark.quote), said=remark.day, record=record
        ),
    )
