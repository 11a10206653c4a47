"""The calls of `Memory` that travel over HTTP. The server's routes and the client's requests both follow this table."""

import inspect
import pkgutil
import re
from dataclasses import dataclass
from typing import Any

from memory_pipeline.memory import Memory
from memory_pipeline.store.tokens import Scope

SPACES = "/v1/spaces"
NOTICES_HEADER = "Memory-Notices"  # a JSON array of what `progress.notice` was told
BODY_BYTES = 8_000_000
BATCH_MESSAGES = 1_000
PAGE_ITEMS = 1_000
MOST_HITS = 100


@dataclass(frozen=True, slots=True)
class Call:
    name: str  # the method of `Memory`
    verb: str
    path: str  # under a space; {braces} hold parameters of the method
    scope: Scope = Scope.READ
    result: str | None = None  # a class in this package, loaded when it is needed. Without one, an id or nothing
    order: tuple[str, ...] = ()  # a list is paged: the fields that it is sorted by, or else one that names an item

    @property
    def signature(self) -> inspect.Signature:
        return inspect.signature(getattr(Memory, self.name))

    @property
    def path_parameters(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    @property
    def result_type(self) -> Any:
        return pkgutil.resolve_name(f"memory_pipeline.{self.result}") if self.result else None


_FACT = "schema.facts:Fact"
CALLS = {
    call.name: call
    for call in (
        Call("remember", "POST", "messages", Scope.WRITE),
        Call("ingest", "POST", "ingest", Scope.WRITE, "importers.report:IngestReport"),
        Call("recall", "POST", "recall", result="schema.answers:Recall"),
        Call("brief", "GET", "brief", result="schema.answers:Brief"),
        Call("why", "GET", "why/{id}", result="read.why:Why"),
        Call("diff", "GET", "diff", result="read.facts.history:Diff"),
        Call(
            "evidence",
            "GET",
            "messages",
            result="schema.evidence:Message",
            order=("observed_at", "conversation", "position"),
        ),
        Call("facts", "GET", "facts", result=_FACT, order=("observed_at", "id")),
        Call("history", "GET", "history", result=_FACT, order=("subject", "topic", "known_from", "observed_at", "id")),
        Call("quarantine", "GET", "quarantine", result="schema.claims:Quarantined", order=("known_from", "id")),
        Call("loops", "GET", "loops", result="schema.reflection:Loop", order=("id",)),
        Call("patterns", "GET", "patterns", result="schema.reflection:Pattern", order=("id",)),
        Call("topics", "GET", "topics", result="read.facts.topics:TopicCount", order=("key",)),
        Call("review", "GET", "review", result="read.review_queue:ReviewItem", order=("id",)),
        Call("confirm", "POST", "facts/{id}/confirm", Scope.OWNER),
        Call("retract", "POST", "facts/{fact_id}/retract", Scope.OWNER),
        Call("correct", "POST", "facts/{fact_id}/correct", Scope.OWNER, _FACT),
        Call("dismiss", "POST", "review/{id}/dismiss", Scope.OWNER),
        Call("close_loop", "POST", "loops/{loop_id}/close", Scope.OWNER, "schema.reflection:Loop"),
        Call("forget", "POST", "forget", Scope.OWNER, "build.forget.erase:Forgotten"),
    )
}
