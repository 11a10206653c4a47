"""Recall: the messages and facts that bear on a question, whether they answer it, and a prompt that quotes them.

`index` and `meanings` hold a space's words and vectors, and `corpus` is the part that a read may see. `question`,
`spelling` and `subjects` read what is asked, and of whom. `signals`, `second_step` and `ranking` order the messages,
`cover`, `whose` and `verdict` judge the best, and `memories` and `prompt` put them into words.
"""

from memory_pipeline.config import time_zone
from memory_pipeline.errors import BadInput
from memory_pipeline.read.recall.corpus import Corpus, visible_corpus
from memory_pipeline.read.recall.fact_statuses import MessageStatuses
from memory_pipeline.read.recall.hits import Memories
from memory_pipeline.read.recall.people_mentioned import Subjects
from memory_pipeline.read.recall.prompt import write_prompt
from memory_pipeline.read.recall.question import read_question
from memory_pipeline.read.recall.ranking import Ranking
from memory_pipeline.read.recall.signals import Signals
from memory_pipeline.read.recall.vector_scan import stored_cosines
from memory_pipeline.read.recall.verdict import judge, weigh
from memory_pipeline.read.view import View
from memory_pipeline.schema.answers import Hit, Recall, Verdict
from memory_pipeline.text import languages

__all__ = ["Hit", "Recall", "Verdict", "recall"]

LONGEST_QUERY = 20_000


def recall(
    view: View, query: str, *, k: int = 10, budget: int | None = None, private: bool = False, ids: bool = False
) -> Recall:
    _check(query, k, budget)
    spoken = languages.detect(query)
    statuses = MessageStatuses(view)
    verdict, memories = Verdict.NONE, Memories(statuses, spoken)
    if len(corpus := visible_corpus(view, private)):
        ranking = rank(view, corpus, query)
        verdict = judge(weigh(ranking, statuses.is_void))
        if verdict is not Verdict.NONE:
            memories.gather(ranking, k)
    if not memories.entries:  # All that matched belongs to another project.
        verdict = Verdict.NONE
    prompt = write_prompt(verdict, memories.entries, spoken, budget, ids)
    return Recall(verdict=verdict, facts=memories.facts, hits=memories.hits, prompt=prompt.text, omitted=prompt.omitted)


def rank(view: View, corpus: Corpus, query: str) -> Ranking:
    text = query.encode("utf-8", "replace").decode()
    subjects = Subjects(corpus)
    question = read_question(text, corpus, subjects, view.known_at.astimezone(time_zone(view.config.timezone)))
    return Ranking(
        Signals(corpus, question, stored_cosines(view, corpus.stored, question.as_said), view.backing(), subjects)
    )


def _check(query: str, k: int, budget: int | None) -> None:
    if not query.strip():
        raise BadInput("The query is empty. Ask a question, or give a few words.")
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"The query has {len(query):,} characters. Shorten it to {LONGEST_QUERY:,}.")
    for name, count in ("k", k), ("budget", budget):
        if count is not None and count < 1:
            raise BadInput(f"{name}: {count!r} is no count. Give a whole number, 1 or more.")
