"""Notes in the log where each fact id stands, because people and agents hold ids for longer than rules last."""

import polars as pl

from memory_pipeline.schema.evidence import Span
from memory_pipeline.stages.facts.sentence_parts import object_span
from memory_pipeline.store import fact_ids
from memory_pipeline.store.fact_ids import Place
from memory_pipeline.store.log import Log
from memory_pipeline.store.tables import Tables

_NEW = """
SELECT DISTINCT ON (f.space, f.id) f.space, f.id, c.evidence_id, c.start, c."end", c.quote, f.object, f.topic
FROM (SELECT * FROM facts ANTI JOIN recorded USING (space, id)) f
JOIN claims c ON c.space = f.space AND c.id = f.claim_id
ORDER BY f.known_from
"""


def record_fact_ids(log: Log, tables: Tables) -> None:
    if "facts" not in tables.names():
        return
    recorded = pl.DataFrame(fact_ids.recorded(log), {"space": pl.String, "id": pl.String}, orient="row")
    places = []
    for space, id, message, start, end, quote, object, topic in tables.query(_NEW, recorded=recorded).iter_rows():
        claim = Span(message, start, end)
        places.append((space, id, Place(claim, object_span(claim, quote, object), topic)))
    fact_ids.record(log, places)
