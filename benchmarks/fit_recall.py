"""Refit recall's weights and check them: fit_recall.py HOMES [FOLDER...]

Each FOLDER is a set as `convert.py` writes it, and `own_sets/` are always added. A set is built once, in HOMES/NAME.
It starts from the present weights and stays near them, so that a set that is left out keeps its say.
It prints the weights for `signals.py` and `verdict.py`, and what they score on spaces that they were not fitted on.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from convert import convert

from memory_pipeline import Memory
from memory_pipeline.build.run import run_engine
from memory_pipeline.read.recall import rank, vector_scan
from memory_pipeline.read.recall.corpus import Corpus, visible_corpus
from memory_pipeline.read.recall.signals import WEIGHTS
from memory_pipeline.read.recall.verdict import MAYBE, SURELY, Case, weigh

K, CANDIDATES, FOLDS = 10, 100, 5
SMALL_SIZES = 3, 3, 10, 30
ASKED_OF_A_SET = 400  # Smaller sets are asked again, of other spaces and other few messages.
FALSE_PREMISE_SHARE = 0.6
OWN_SHARE, SMALL_SHARE = 0.6, 0.5  # how much they count beside a public set, and beside whole spaces
# What a wrong `found` costs beside a missed one, and a wrong `none` beside a missed one: among a few messages, in a
# usual space and in a large one. These choose the trade between the figures.
WRONG_FOUND, WRONG_NONE = (3, 1.45, 3.2), (3, 10, 9)
FOUND_BUT_MISSED = 3  # beside `found` for a question without an answer
LARGE_VOLUME = 1.5


class Asked(NamedTuple):
    set: str
    space: str
    kind: str  # answerable, never-discussed or false-premise
    signals: np.ndarray  # of the candidates, by candidate and signal
    right: np.ndarray
    labels: int
    baselines: list[bool]  # whether BM25 alone has a hit, and whether vectors alone do
    case: Case | None


def ask(name: str, view: Any, corpus: Corpus, question: dict[str, Any]) -> Asked:
    ranking, labelled = rank(view, corpus, question["question"]), set(question["evidence"])
    places = [each.place for each in ranking.best(CANDIDATES)]
    signals, right = np.full((CANDIDATES, len(WEIGHTS)), np.nan, np.float32), np.zeros(CANDIDATES, bool)
    signals[: len(places)] = np.transpose([ranking.values[signal][places] for signal in WEIGHTS])
    right[: len(places)] = [corpus.id(place) in labelled for place in places]
    alone = ranking.signals.own_words, ranking.signals.cosines
    baselines = [any(corpus.id(at) in labelled and by[at] > 0 for at in np.argsort(-by)[:K]) for by in alone]
    kind = "answerable" if labelled else question["kind"]
    return Asked(name, view.space, kind, signals, right, len(labelled), baselines, weigh(ranking, lambda id: False))


def ask_set(name: str, memory: Memory, questions: list[dict[str, Any]], *, borrow: bool) -> Iterator[Asked]:
    """Each question in its space; answerable ones also in another space, and in a few messages of their own."""
    chance, answerable = random.Random(0), [question for question in questions if question["evidence"]]

    @cache
    def seen(space: str, known_at: str | None) -> tuple[Any, Corpus]:
        view = memory._read(lambda view: view, space, known_at=known_at)
        return view, visible_corpus(view, private=False)

    for question in questions:
        yield ask(name, *seen(question["space"], question.get("known_at")), question)
    for question in chance.choices(answerable, k=ASKED_OF_A_SET):
        view, corpus = seen(question["space"], question.get("known_at"))
        unanswerable = question | {"evidence": [], "kind": "never-discussed"}
        labelled = np.isin(corpus.stored.ids, question["evidence"])
        others = np.zeros_like(labelled)
        others[chance.sample(corpus.rows.tolist(), min(chance.choice(SMALL_SIZES), len(corpus) // 6 + 1))] = True
        for mask, asked in (others | labelled, question), (others & ~labelled, unanswerable):
            if mask.any():
                yield ask(f"{name}, small", view, Corpus(corpus.stored, mask, mask, None), asked)
        if borrow:
            host = chance.choice([other for other in questions if other["space"] != question["space"]])
            host_view, host_corpus = seen(host["space"], host.get("known_at"))
            for (own, _), (other, _) in zip(corpus.speakers, host_corpus.speakers, strict=False):
                unanswerable["question"] = unanswerable["question"].replace(own, other)
            yield ask(name, host_view, host_corpus, unanswerable)


def gather(homes: Path, folders: list[Path]) -> list[Asked]:
    vector_scan.encode_question = cache(vector_scan.encode_question)
    asked = []
    with tempfile.TemporaryDirectory() as scratch:
        for path in Path(__file__).with_name("own_sets").glob("*.toml"):
            convert(path, Path(scratch, path.stem))
        drawn = sorted(Path(scratch).glob("people-*"))
        written = sorted(set(Path(scratch).iterdir()) - set(drawn))
        sets = {folder.name: [folder] for folder in folders} | {"own": written, "people": drawn}
        for name, parts in sets.items():
            with Memory(homes / name) as memory:
                for part in parts:
                    memory.ingest(part / "evidence.jsonl.gz")
                run_engine(memory._home)
                lines = [line for part in parts for line in (part / "questions.jsonl").read_bytes().splitlines()]
                asked += ask_set(name, memory, [*map(json.loads, lines)], borrow=name not in ("own", "people"))
    return asked


def newton(
    start: np.ndarray, slopes: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], decay: float
) -> np.ndarray:
    weights = start.copy()
    for _ in range(8):
        gradient, hessian = slopes(weights)
        step = np.linalg.solve(hessian + decay * np.eye(len(start)), gradient + decay * (weights - start))
        weights -= step / max(1, np.abs(step).max() / 2)
    return weights


def fit_ranking(start: np.ndarray, signals: np.ndarray, right: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A softmax over each question's candidates."""
    present, values = ~np.isnan(signals[..., 0]), np.nan_to_num(signals)
    wanted = np.einsum("qc,qcs->qs", right / np.maximum(right.sum(1, keepdims=True), 1), values)
    counts, flat = counts * right.any(1), values.reshape(-1, values.shape[2])

    def slopes(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = np.exp(values @ weights.astype(np.float32)) * present + 1e-12
        chances /= chances.sum(1, keepdims=True)
        means = (chances[:, None] @ values)[:, 0]
        spread = (flat.T * (chances * counts[:, None]).ravel().astype(np.float32)) @ flat
        return counts @ (means - wanted), spread - (means.T * counts) @ means

    return newton(start, slopes, 0.004)


def fit_line(start: np.ndarray, cases: np.ndarray, wanted: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A logistic regression."""
    counts = counts / counts.sum()

    def slopes(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = 1 / (1 + np.exp(-cases @ weights))
        return cases.T @ (counts * (chances - wanted)), (cases.T * counts * chances * (1 - chances)) @ cases

    return newton(start, slopes, 0.0003)


def held_out(asked: list[Asked], values: np.ndarray, fit: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Each question's scores under weights fitted without a fifth of the spaces, its own among them."""
    spaces = sorted({(each.set.removesuffix(", small"), each.space) for each in asked})
    fold_of = {space: number % FOLDS for number, (_, space) in enumerate(spaces)}
    folds, scores = np.array([fold_of[each.space] for each in asked]), np.zeros(values.shape[:-1])
    for fold in range(FOLDS):
        scores[folds == fold] = values[folds == fold] @ fit(folds != fold)
    return scores


def balanced(asked: list[Asked]) -> np.ndarray:
    """How much each question counts, so that no set or kind counts for more by its size."""
    groups = np.array([f"{each.set} {each.kind}" for each in asked])
    shares = {"own": OWN_SHARE, "people": OWN_SHARE, "small": SMALL_SHARE, "false-premise": FALSE_PREMISE_SHARE}
    counts = np.zeros(len(asked))
    for group in set(groups):
        share = np.prod([share for word, share in shares.items() if word in group.replace(",", "").split()])
        counts[groups == group] = share / max((groups == group).sum(), 50)
    return counts / counts.sum()


def report(asked: list[Asked], figures: dict[str, tuple[np.ndarray, np.ndarray | bool]]) -> None:
    """Each figure is a flag for every question, and the questions to count it among."""
    sets = np.array([each.set for each in asked])
    for name in dict.fromkeys(sets):
        chosen = {figure: flags[(sets == name) & among] for figure, (flags, among) in figures.items()}
        print(f"  {name}:", ", ".join(f"{key} {100 * flags.mean():.1f}" for key, flags in chosen.items() if len(flags)))


def show(title: str, names: Any, weights: np.ndarray) -> None:
    print(title, "=", json.dumps(dict(zip(names, weights.round(2).tolist(), strict=True))))


def check_ranking(everything: list[Asked]) -> None:
    asked = [each for each in everything if each.labels and "small" not in each.set]
    signals, right = np.array([each.signals for each in asked]), np.array([each.right for each in asked])
    counts, labels = balanced(asked), np.array([each.labels for each in asked])

    present = np.array([*WEIGHTS.values()])

    def figures(start: np.ndarray, kept: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray | bool]]:
        scores = held_out(asked, kept, lambda chosen: fit_ranking(start, kept[chosen], right[chosen], counts[chosen]))
        found = np.take_along_axis(right, np.argsort(-scores)[:, :K], 1).sum(1)
        return {f"hit@{K}": (found > 0, True), f"all@{K}": (found == labels, True)}

    show("WEIGHTS", WEIGHTS, fit_ranking(present, signals, right, counts))
    words, vectors = np.array([each.baselines for each in asked]).T
    report(asked, figures(present, signals) | {"BM25 alone": (words, True), "vectors alone": (vectors, True)})
    for column, name in enumerate(WEIGHTS):
        print(f"Without {name}")
        report(asked, figures(np.delete(present, column), np.delete(signals, column, axis=2)))


def check_verdict(asked: list[Asked]) -> None:
    kinds, hit = np.array([each.kind for each in asked]), np.array([each.right[:K].any() for each in asked])
    answerable, weighed = kinds == "answerable", np.array([each.case is not None for each in asked])
    counts = balanced(asked) * weighed

    def passes(title: str, names: Any, wanted: np.ndarray, costs: np.ndarray) -> np.ndarray:
        cases = np.array([[getattr(each.case, name, 0) for name in names] for each in asked], float)
        start = np.array([*names.values()], float)
        show(title, names, fit_line(start, cases, wanted, counts * costs))
        return weighed & (
            held_out(asked, cases, lambda chosen: fit_line(start, cases, wanted, counts * costs * chosen)) >= 0
        )

    sizes = [0 if "small" in each.set else 1 + bool(each.case and each.case.volume > LARGE_VOLUME) for each in asked]
    refused = ~passes("MAYBE", MAYBE, answerable, np.where(answerable, np.take(WRONG_NONE, sizes), 1))
    wrong_found = np.take(WRONG_FOUND, sizes) * np.where(answerable, FOUND_BUT_MISSED, 1)
    found = passes("SURELY", SURELY, hit, np.where(hit, 1, wrong_found)) & ~refused
    for verdict, flags in ("refused", refused), ("found", found):
        report(asked, {f"{verdict}:{kind}": (flags, kinds == kind) for kind in sorted(set(kinds))})
    report(asked, {f"found_hit@{K}": (hit, found & answerable)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path, metavar="HOMES")
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    gathered = gather(**vars(parser.parse_args()))
    check_ranking(gathered)
    check_verdict(gathered)
