"""Sentences and pairs to judge, in a shared folder. The home writes them and caches the answers; workers only judge."""

import json
import secrets
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from memory_pipeline import judges
from memory_pipeline.build.derive.link_candidates import spaces_to_link
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.maintenance.preview import in_a_copy
from memory_pipeline.build.maintenance.run_lock import holding_run_lock
from memory_pipeline.build.staleness import unpublished
from memory_pipeline.config import Embedding
from memory_pipeline.embedding import ModelUnavailable
from memory_pipeline.judges import Deferred, Judges, adapter, shipped
from memory_pipeline.llm.pairs import judges_pairs
from memory_pipeline.stages.claims import texts_to_judge
from memory_pipeline.store.home import Home
from memory_pipeline.store.judge_cache import JudgementCache, Key

QUESTIONS_A_STEP = 2048
_MESSAGES_A_STEP = 4096
# A question's space, its hash in the cache, and the ids of its first and last message.
Label = tuple[str, str, str, str]


def write_sentences(home: Home, folder: Path) -> list[str]:
    """Write the sentences that the encoder has not read, and return the names of their batches."""
    judges.prepare(home.config)
    deferred: Deferred = {}
    noting, config = Judges.of(home, deferred), home.config
    for part in unpublished(home, "claims") if noting.has_encoder and config.extraction.is_built_in else ():
        if part.stage == "claims":
            messages = home.log.messages(part.space, month=part.month, after=part.after, up_to=part.up_to)
            while step := list(islice(messages, _MESSAGES_A_STEP)):
                noting.sentences(texts_to_judge(step, config.importing.trusted_origins))
    return _write(home, folder, deferred)


def write_pairs(home: Home, folder: Path) -> list[str]:
    """The same for pairs. They follow from the claims, which are derived in a copy and left to the run proper."""
    deferred: Deferred = {}
    noting = Judges.of(home, deferred)
    if noting.has_encoder and not judges_pairs(home.config):
        with in_a_copy(home) as deriver:
            for name in STAGES["links"].upstream:
                deriver.derive(name, marks=home.log.partitions())
            for space, afresh in spaces_to_link(deriver):
                space.find_links(noting, afresh=afresh)
    return _write(home, folder, deferred)


def judge_batch(folder: Path, batch: str) -> dict[str, int | str]:
    """On a worker. What it can't judge is left to the home."""
    try:
        asked = json.loads((folder / f"{batch}.questions").read_bytes())
    except FileNotFoundError:  # the broker gave this step to two workers
        return {"judged": 0}
    if asked["weights"] != shipped.digest(shipped.ADAPTER_FILE):
        return {"judged": 0, "problem": "This worker has other judges than the home. Install the same version."}
    try:
        judge, questions = adapter.encoder_judge(Embedding.model_validate(asked["base"])), asked["questions"]
        answers = judge.sentences(questions) if isinstance(questions[0], str) else judge.pairs(questions)
    except ModelUnavailable as error:
        return {"judged": 0, "problem": str(error)}
    draft = folder / f"{secrets.token_hex(8)}.draft"
    with draft.open("wb") as file:
        np.savez(file, labels=asked["labels"], answers=answers.astype(np.float16))
    draft.replace(folder / f"{batch}.npz")
    (folder / f"{batch}.questions").unlink(missing_ok=True)
    return {"judged": len(questions)}


def keep_answers(home: Home, folder: Path) -> dict[str, int]:
    """Cache the answers, but for those about a message that was forgotten meanwhile."""
    stored = 0
    for path in folder.glob("*.npz"):
        with np.load(path) as result, holding_run_lock(home):  # so that a purge comes after
            answers = dict(zip(map(tuple, result["labels"].tolist()), result["answers"], strict=True))
            rows = [
                (Key(space, bytes.fromhex(digest)), first, last, answers[space, digest, first, last].tobytes())
                for space, digest, first, last in _still_logged(home, answers)
            ]
            JudgementCache(home.derived).add(rows)
        stored += len(rows)
    return {"stored": stored}


def _write(home: Home, folder: Path, deferred: Deferred) -> list[str]:
    questions = {
        (key.space, key.hash.hex(), first.evidence_id, last.evidence_id): question
        for key, (question, first, last) in deferred.items()
    }
    base, labels, names = adapter.base_model(home.config), _still_logged(home, questions), list[str]()
    while base and (step := list(islice(labels, QUESTIONS_A_STEP))):
        names.append(f"{len(names):04}")
        asked = {
            "base": base.model_dump(mode="json", exclude_unset=True),
            "weights": shipped.digest(shipped.ADAPTER_FILE),
            "labels": step,
            "questions": [questions[label] for label in step],
        }
        folder.mkdir(exist_ok=True)
        (folder / f"{names[-1]}.questions").write_text(json.dumps(asked), "utf-8")
    return names


def _still_logged(home: Home, labels: Iterable[Label]) -> Iterator[Label]:
    by_space: dict[str, list[Label]] = {}
    for label in labels:
        by_space.setdefault(label[0], []).append(label)
    for space, own in by_space.items():
        logged = home.log.messages_by_id(space, {id for label in own for id in label[2:]}).keys()
        yield from (label for label in own if logged >= set(label[2:]))
