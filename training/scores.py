"""Scores the shipped judges, as the product runs them, on the writers whom they never learnt from."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memory_pipeline.config import Embedding
from memory_pipeline.judges import BY_WORDS, Judges, Text
from memory_pipeline.judges.labels import KEPT_USES, Bearing, Trait
from memory_pipeline.stages import links
from memory_pipeline.stages.extraction.worth_keeping import WORTH_KEEPING
from memory_pipeline.stages.topics.filing import traits_of
from training import corpus
from training.corpus import Pair
from training.examples import crossed

Scores = dict[str, float | None]


def score_all() -> dict[str, dict[str, Scores]]:
    judges = {"encoder": (Judges(Embedding()), links.WITH_ENCODER), "words": (BY_WORDS, links.BY_WORDS)}
    return {
        mode: {
            writer.name: _of_sentences(each, writer) | _of_pairs(each, writer, limits)
            for writer in corpus.writers(held_out=True)
        }
        for mode, (each, limits) in judges.items()
    }


def _of_sentences(judges: Judges, writer: Path) -> Scores:
    if not (sentences := list(corpus.sentences(writer))):
        return {}
    rows = list(zip(sentences, judges.sentences([_text(each.text) for each in sentences]), strict=True))
    kept = [(said, judged) for said, judged in rows if said.is_kept]
    scores = {
        "sentences": len(rows),
        "worth_precision": _percent([said.is_kept for said, judged in rows if judged.worth >= WORTH_KEEPING]),
        "worth_recall": _percent([judged.worth >= WORTH_KEEPING for _, judged in kept]),
        "kind": _percent([judged.likeliest(KEPT_USES) in said.uses for said, judged in kept]),
        "topic": _percent([judged.likeliest_topics()[0] in said.topics for said, judged in kept]),
    }
    for trait in Trait if len(rows) > 500 else ():
        marks = [(trait in (said.traits or ()), trait in traits_of(judged)) for said, judged in kept]
        scores[f"{trait}_precision"] = _percent([labelled for labelled, found in marks if found])
        scores[f"{trait}_recall"] = _percent([found for labelled, found in marks if labelled])
    return scores


def _of_pairs(judges: Judges, writer: Path, limits: links.Thresholds) -> Scores:
    if not (pairs := list(corpus.pairs(writer))):
        return {}

    def judged(some: Sequence[Pair]) -> np.ndarray:
        return np.array([answer[:3] for answer in judges.pairs([(_text(p.earlier), _text(p.later)) for p in some])])

    replaces, same, _ = judged(pairs).T
    is_change, is_repeat = (
        np.array([pair.bearing is each for pair in pairs]) for each in (Bearing.REPLACES, Bearing.SAME)
    )
    of_crossed = judged(crossed(pairs, random.Random(0)))[:, 0]
    later_alone = [each.trait(Trait.CHANGE) for each in judges.sentences([_text(pair.later) for pair in pairs])]
    return {
        "pairs": len(pairs),
        "auc": _auc(replaces, is_change),
        "auc_of_later_alone": _auc(np.array(later_alone), is_change),
        "replaced": _percent(replaces[is_change] >= limits.replaces),
        "wrongly_replaced": _percent(replaces[~is_change] >= limits.replaces),
        "flagged": _percent(replaces[is_change] >= limits.may_replace),
        "wrongly_flagged": _percent(replaces[~is_change] >= limits.may_replace),
        "crossed_replaced": _percent(of_crossed >= limits.replaces),
        "crossed_flagged": _percent(of_crossed >= limits.may_replace),
        "merged": _percent(same[is_repeat] >= limits.same),
        "wrongly_merged": _percent(same[~is_repeat] >= limits.same),
    }


def _text(words: str) -> Text:
    return Text("", "", words)


def _percent(flags: Sequence[bool] | np.ndarray) -> float | None:
    return round(100 * float(np.mean(flags)), 1) if len(flags) else None


def _auc(scores: np.ndarray, is_positive: np.ndarray) -> float:
    return round(float((scores[is_positive, None] > scores[~is_positive]).mean()), 3)
