"""What comes before the `links` stage when others judge its pairs: finding them, and taking in the replies."""

from collections.abc import Iterator

from memory_pipeline.build.derive.deriver import Deriver
from memory_pipeline.build.derive.stage_inputs import Space
from memory_pipeline.build.graph import STAGES
from memory_pipeline.build.staleness import cut_of
from memory_pipeline.judges import Judges
from memory_pipeline.llm.pairs import Verdicts
from memory_pipeline.store.log import WHOLE_SPACE, Mark


def spaces_to_link(deriver: Deriver) -> Iterator[tuple[Space, bool]]:
    """The spaces whose links are stale and whose claims are ready, and whether each must be linked afresh."""
    behind = {part.space for part in deriver.stale(STAGES["links"].upstream)}
    afresh = {part.space: not part.after for part in deriver.stale(["links"]) if part.space not in behind}
    for spaces in deriver.spaces(list(afresh)) if afresh else ():
        for space in spaces.each():
            space.bookmarks = deriver.bookmarks.get(("links", space.space), [])
            yield space, afresh[space.space]


def queue_candidates(deriver: Deriver) -> int:
    """Queue the pairs that the model has not judged, and count them."""
    home, trained, queued = deriver.home, Judges.of(deriver.home), 0
    for space, _ in spaces_to_link(deriver):
        verdicts = Verdicts(home, space.space, space.table("claims"), trained, only_note=True)
        space.find_links(verdicts, afresh=True)
        queued += verdicts.queue_unanswered()
    return queued


def take_in_verdicts(deriver: Deriver) -> None:
    """Move the run's cut past the new receipts, unless that would take in a ruling without its messages."""
    log, cut = deriver.home.log, cut_of(deriver.records)
    spaces = {partition.space for partition in cut}
    with log.transaction(write=False):
        marks = {
            partition: mark
            for partition, mark in log.partitions().items()
            if partition.month == WHOLE_SPACE and partition.space in spaces
            if not log.rulings(partition.space, after=cut.get(partition, Mark(0, 0)).position)
        }
    deriver.derive("evidence", [], marks)
