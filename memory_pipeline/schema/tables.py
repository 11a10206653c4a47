"""Every derived table, and the row that declares it."""

from dataclasses import fields

from memory_pipeline.schema.claims import Assignment, Claim, ClaimLink, Quarantined
from memory_pipeline.schema.evidence import Message
from memory_pipeline.schema.facts import FactVersion
from memory_pipeline.schema.reflection import Association, Forecast, Loop, Pattern
from memory_pipeline.schema.search import Passage

MONTHLY_TABLES: dict[str, type] = {
    "evidence": Message,
    "claims": Claim,
    "quarantine": Quarantined,
    "topics": Assignment,
    "search_index": Passage,
}
TABLES: dict[str, type] = MONTHLY_TABLES | {
    "links": ClaimLink,
    "facts": FactVersion,
    "patterns": Pattern,
    "associations": Association,
    "loops": Loop,
    "forecasts": Forecast,
}


def message_column(monthly_table: str) -> str:
    """The column that names a row's message."""
    return "id" if monthly_table == "evidence" else "evidence_id"


def id_column(table: str) -> str:
    """The column by which a row is named in a report."""
    return "id" if "id" in {field.name for field in fields(TABLES[table])} else "claim_id"


def references(table: str) -> dict[str, str]:
    """The columns that name a message or a claim, each with that table. A row is seen only if they are."""
    return {
        field.name: source.removesuffix(".id")
        for field in fields(TABLES[table])
        for source in field.metadata.get("sources", ())[:1]
        if field.name.endswith("_id") and source in ("evidence.id", "claims.id")
    }
