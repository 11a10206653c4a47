"""`recall` and `eval`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from memory_pipeline.cli.base import READ, SPACE, command
from memory_pipeline.cli.labels import filters
from memory_pipeline.cli.output import Output
from memory_pipeline.memory import Memory

if TYPE_CHECKING:
    from memory_pipeline.read.confidence_intervals import Share
    from memory_pipeline.read.recall import Hit, Recall
    from memory_pipeline.read.recall.evaluation import Evaluation

_VERDICTS = {
    "found": ("Found.", "bold green"),
    "unsure": ("Unsure: these may not answer the question.", "bold yellow"),
    "none": ("None: the memory has no record of this.", "bold"),
}
_SHOWN_IDS = 10

k_option = click.option("-k", "--k", type=click.IntRange(min=1), default=10, show_default=True, help="The most hits.")


@command("recall", scope=READ, served=True)
@click.argument("query", nargs=-1, required=True)
@k_option
@click.option("--valid-at", metavar="TIME", help="What held then. Default: --known-at.")
@click.option("--prompt", "as_prompt", is_flag=True, help="Print the prompt for a model instead of a table.")
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="Print a prompt of at most this size.")
@click.option("--ids", is_flag=True, help="Start each entry of the prompt with its id.")
@click.option("--private", is_flag=True, help="Search private messages too.")
@click.option("--explain", is_flag=True, help="Show each signal's part of a hit's score.")
@filters
def recall(memory: Memory, out: Output, query: tuple[str, ...], as_prompt: bool, explain: bool, **flags: Any) -> None:
    """Find the messages and facts that bear on a question, and say whether they answer it."""
    answer = memory.recall(" ".join(query), **flags)

    def show() -> None:
        if as_prompt or flags["budget"]:
            out.line(answer.prompt)
        else:
            _show_recall(out, answer)
        if explain and answer.hits:
            _show_signals(out, answer.hits)

    out.result(answer, show)


@command("eval", scope=SPACE)
@click.argument("questions", metavar="QUESTIONS.jsonl")
@k_option
def evaluate(memory: Memory, out: Output, questions: str, **flags: Any) -> None:
    """Score recall on your own questions: lines like {"question": "Where do I live?", "evidence": ["m1"]}."""
    evaluation = memory.evaluate(questions, **flags)
    out.result(evaluation, lambda: _show_evaluation(out, evaluation))


def _show_recall(out: Output, answer: Recall) -> None:
    out.line(*_VERDICTS[answer.verdict])
    if answer.facts:
        out.line()
        out.table(["Fact", "Wording"], [(fact.id, fact.wording) for fact in answer.facts])
    if answer.hits:
        out.line()
        rows = [(hit.evidence_id, hit.observed_at, _who(hit), _text(hit)) for hit in answer.hits]
        out.table(["Message", "Said (UTC)", "By", "Text"], rows)


def _who(hit: Hit) -> str:
    return f"{hit.speaker} ({hit.role})" if hit.speaker and hit.role != "user" else hit.speaker or hit.role


def _text(hit: Hit) -> str:
    marks = {
        "superseded": hit.superseded,
        "retracted": hit.retracted,
        "private": hit.private,
        "not yet consolidated": not (hit.consolidated or hit.private),
        "excerpt": hit.excerpt != hit.text.strip(),
    }
    return " ".join([*(f"[{mark}]" for mark, applies in marks.items() if applies), *hit.excerpt.split()])


def _show_signals(out: Output, hits: list[Hit]) -> None:
    out.line()
    rows = [
        (hit.evidence_id, f"{hit.score:.2f}", ", ".join(f"{name} {part:+.2f}" for name, part in hit.signals.items()))
        for hit in hits
    ]
    out.table(["Message", "Score", "Signals"], rows)


def _show_evaluation(out: Output, scores: Evaluation) -> None:
    shares = {
        f"hit@{scores.k}": scores.hit_at_k,
        **{f"  {kind}": share for kind, share in scores.hit_at_k_by_kind.items()},
        f"all@{scores.k}": scores.all_at_k,
        "false refusals": scores.false_refusals,
        "caught unanswerables": scores.caught_unanswerables,
        "answerables called found": scores.found_answerables,
        "unanswerables called found": scores.found_unanswerables,
        "leaks across projects": scores.project_leaks,
    }
    out.table(["Figure", "Share", "95% interval", "Sample"], [(name, *_cells(share)) for name, share in shares.items()])
    out.line()
    if scores.mrr is not None:
        out.line(f"MRR: {scores.mrr:.3f} over {scores.hit_at_k.total} answerable questions")
    out.line(f"Prompt size: median {scores.prompt_tokens_median} tokens, largest {scores.prompt_tokens_max}")
    if scores.missed_lines:
        out.line(f"Missed, by line: {_some([*map(str, scores.missed_lines)])}")
    if scores.unknown_evidence:
        out.line(
            f"Evidence that its question can't see (check the id and space): {_some(scores.unknown_evidence)}", "yellow"
        )


def _cells(share: Share) -> tuple[str, str, str]:
    if not share.total:
        return "-", "-", "none"
    return f"{share.value:.1%}", f"{share.low:.1%} to {share.high:.1%}", f"{share.count} of {share.total}"


def _some(items: list[str]) -> str:
    return ", ".join(items[:_SHOWN_IDS]) + (f" and {len(items) - _SHOWN_IDS} more" if len(items) > _SHOWN_IDS else "")
