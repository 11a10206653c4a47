"""The handoff that an agent reads at its start. It is a function of what is known, and uses no search."""

from memory_pipeline.read.brief.page import Page
from memory_pipeline.read.brief.sections import Gatherer
from memory_pipeline.read.view import View
from memory_pipeline.schema.answers import Brief, BriefLine, Section

__all__ = ["Brief", "BriefLine", "Section", "brief"]


def brief(view: View, budget: int | None, *, sensitive: bool) -> Brief:
    gatherer = Gatherer(view)
    everything = gatherer.entries()
    entries = [entry for entry in everything if sensitive or not entry.sensitive]
    withheld = len(everything) - len(entries)
    page = Page(gatherer.spoken, entries, {"sensitive": withheld, "unconsolidated": len(view.tail)})
    kept = page.fit(budget)
    return Brief(
        prompt=page.write(kept),
        lines=[entry.line for entry in kept],
        omitted=len(entries) - len(kept),
        sensitive_omitted=withheld,
        unconsolidated=len(view.tail),
    )
