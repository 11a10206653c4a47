"""Scoring recall on a person's own questions, with intervals, because such samples are small."""

import gzip
import json
import os
import statistics
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memory_pipeline import progress
from memory_pipeline.config import time_zone
from memory_pipeline.errors import BadInput
from memory_pipeline.read.confidence_intervals import Share, proportion
from memory_pipeline.read.prompt_blocks import count_tokens
from memory_pipeline.read.reader import Reader
from memory_pipeline.read.recall import LONGEST_QUERY, Verdict, recall
from memory_pipeline.schema.times import read_time

_LAYOUT = 'A line looks like {"question": "Where do I live?", "evidence": ["m1"]}; no answer is "evidence": [].'


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation:
    """A refusal of an answerable question counts as a miss."""

    k: int
    questions: int
    hit_at_k: Share  # answerable questions with any of their evidence among the hits
    all_at_k: Share  # with all of it
    mrr: float | None  # the mean reciprocal rank of their first right hit
    false_refusals: Share  # answerable questions with the verdict `none`
    caught_unanswerables: Share  # the other questions with that verdict
    found_answerables: Share
    found_unanswerables: Share
    project_leaks: Share  # questions with a project that got a hit or a fact of another
    prompt_tokens_median: int
    prompt_tokens_max: int
    hit_at_k_by_kind: dict[str, Share]
    missed_lines: list[int]  # of the answerable questions without a hit
    unknown_evidence: list[str]  # ids that their question's space, project and time don't show


class _Labelled(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str = Field(pattern=r"\S", max_length=LONGEST_QUERY)
    evidence: list[str]
    kind: str | None = None
    space: str | None = None
    project: str | None = None
    known_at: str | None = None
    valid_at: str | None = None


class _Asked(NamedTuple):
    line: int
    labelled: _Labelled
    times: list[datetime | None]


class _Scored(NamedTuple):
    asked: _Asked
    verdict: Verdict
    ranks: list[int]  # of the right hits, from 1
    leaked: bool
    tokens: int
    unknown: list[str]


def evaluate(reader: Reader, questions_path: str | os.PathLike[str], *, space: str, k: int = 10) -> Evaluation:
    # Space by space, so that each is loaded once.
    questions = sorted(_read_questions(Path(questions_path), reader), key=lambda asked: asked.labelled.space or space)
    outcomes = []
    for done, asked in enumerate(questions, 1):
        outcomes.append(_ask(reader, asked, space, k))
        progress.advance("Asking", done, len(questions))
    answerable = [outcome for outcome in outcomes if outcome.asked.labelled.evidence]
    unanswerable = [outcome for outcome in outcomes if not outcome.asked.labelled.evidence]
    kinds = sorted({kind for outcome in answerable if (kind := outcome.asked.labelled.kind)})
    return Evaluation(
        k=k,
        questions=len(outcomes),
        hit_at_k=proportion(bool(outcome.ranks) for outcome in answerable),
        all_at_k=proportion(len(outcome.ranks) == len(set(outcome.asked.labelled.evidence)) for outcome in answerable),
        mrr=_mean([1 / outcome.ranks[0] if outcome.ranks else 0 for outcome in answerable]),
        false_refusals=proportion(outcome.verdict is Verdict.NONE for outcome in answerable),
        caught_unanswerables=proportion(outcome.verdict is Verdict.NONE for outcome in unanswerable),
        found_answerables=proportion(outcome.verdict is Verdict.FOUND for outcome in answerable),
        found_unanswerables=proportion(outcome.verdict is Verdict.FOUND for outcome in unanswerable),
        project_leaks=proportion(outcome.leaked for outcome in outcomes if outcome.asked.labelled.project is not None),
        prompt_tokens_median=statistics.median_high(outcome.tokens for outcome in outcomes),
        prompt_tokens_max=max(outcome.tokens for outcome in outcomes),
        hit_at_k_by_kind={
            kind: proportion(bool(outcome.ranks) for outcome in answerable if outcome.asked.labelled.kind == kind)
            for kind in kinds
        },
        missed_lines=sorted(outcome.asked.line for outcome in answerable if not outcome.ranks),
        unknown_evidence=sorted({id for outcome in outcomes for id in outcome.unknown}),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(statistics.fmean(values), 4) if values else None


def _ask(reader: Reader, asked: _Asked, space: str, k: int) -> _Scored:
    labelled = asked.labelled

    def outcome() -> _Scored:
        view = reader.view(labelled.space or space, labelled.project, *asked.times)
        answer = recall(view, labelled.question, k=k)
        projects = {hit.project for hit in answer.hits} | {fact.project for fact in answer.facts}
        return _Scored(
            asked,
            answer.verdict,
            ranks=[rank for rank, hit in enumerate(answer.hits, 1) if hit.evidence_id in labelled.evidence],
            leaked=bool(projects - {None, labelled.project}),
            tokens=count_tokens(answer.prompt),
            unknown=[id for id in labelled.evidence if view.message(id) is None],
        )

    return reader.retrying(outcome)


def _read_questions(path: Path, reader: Reader) -> list[_Asked]:
    """All are checked before any is asked: a score over some of them would mislead."""
    zone, questions = time_zone(reader.home.config.timezone), []
    for number, line in enumerate(_read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            labelled = _Labelled.model_validate_json(line)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            where = "".join(f"`{key}`: " for key in error["loc"][:1])
            raise BadInput(f"{path}, line {number}: {where}{error['msg']}. {_LAYOUT}") from None
        given = {"known_at": labelled.known_at, "valid_at": labelled.valid_at}
        times = [read_time(f"{path}, line {number}: {name}", at, zone) if at else None for name, at in given.items()]
        questions.append(_Asked(number, labelled, times))
    if not questions:
        raise BadInput(f"{path} holds no question. {_LAYOUT}")
    return questions


def _read_text(path: Path) -> str:
    try:
        raw = path.expanduser().read_bytes()
        raw = gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: byte {error.start} is not UTF-8. Save the file as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput(f"{path} can't be read: {reason}. Name a JSON Lines file of questions.") from None
