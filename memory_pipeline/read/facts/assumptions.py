"""The facts that decisions were said to rest on, as they stand now."""

from collections import defaultdict

from memory_pipeline.read.view import View
from memory_pipeline.schema.enums import Action, Status
from memory_pipeline.schema.evidence import Ruling, Span
from memory_pipeline.schema.facts import Fact, FactVersion
from memory_pipeline.stages.facts.sentence_parts import Cover, covers, statements_behind


def assumptions(view: View) -> dict[str, list[Fact | None]]:
    """By the message of each decision. None stands for a fact that is gone, as after a `forget`.

    A decision may rest on another project's fact, so show a fact's words only if `view.fact` finds it.
    """
    assumed = defaultdict(list)
    for ruling in view.rulings:
        if ruling.action is Action.ASSUME:
            facts = _facts_meant_by(view.across_projects, ruling)
            active = [fact for fact in facts if fact.status is Status.ACTIVE]
            assumed[ruling.details["evidence_id"]].append(next(iter(active or facts), None))
    return dict(assumed)


def _facts_meant_by(view: View, ruling: Ruling) -> list[Fact]:
    """Whatever today's rules read in the spans that it names."""
    quotes, meant = view.quotes(messages={span.evidence_id for span in ruling.spans}), {}
    for span in ruling.spans:
        claim_ids = {quote.claim_id for quote in quotes if quote.span.overlaps(span)}
        for version in view.lookup.backed_by(span.evidence_id):
            if claim_ids.intersection(version.claim_ids) and not _is_spared(view, ruling, span, version):
                meant[version.id] = version
    return [view.lookup.fact(version) for version in meant.values()]


def _is_spared(view: View, ruling: Ruling, span: Span, version: FactVersion) -> bool:
    if not ruling.details.get("spared"):
        return False
    behind = statements_behind(version, view.statements_in([span.evidence_id]))
    return all(covers(ruling, said)[said.part] is Cover.SPARED for said in behind)
