"""Every row rests on stored messages that can back it, and every quote says what its sentence says."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

import polars as pl

from memory_pipeline.errors import Offence
from memory_pipeline.gates.citations import citations, fact_evidence, is_ragged, link_ends
from memory_pipeline.gates.offences import ROW, Breach, breaches, report
from memory_pipeline.gates.quotes import cut_off, differs_from_claim, is_at_its_span, quotes
from memory_pipeline.gates.tables import REFLECTIONS, Tables, rows_of, with_claim
from memory_pipeline.gates.words import fold, words
from memory_pipeline.schema.enums import TRUSTED_SOURCES, Origin

_MAX_DEPTH = 1
_FIRST_HAND = [Origin.RELAYED.value, Origin.CONFIRMED.value]
_SECOND_HAND = [Origin.AGENT_NOTE.value, Origin.IMPORTED_MEMORY.value]


def provenance(tables: Tables) -> list[Offence]:
    """Every row rests on stored evidence that can back it, at depth 1."""
    checks = (_rows_have_evidence, _messages_can_back, _claims_exist, _quotes_are_faithful)
    return report("provenance", tables, (breach for check in checks for breach in check(tables)))


def _rows_have_evidence(tables: Tables) -> Iterator[Breach]:
    unfounded = {"no_evidence": pl.col("evidence_ids").list.len().fill_null(0) == 0}
    unlisted = is_ragged() | ~pl.col("claim_ids").list.contains(pl.col("claim_id"))
    yield from breaches(rows_of(tables, "facts"), unfounded | {"evidence_mismatch": unlisted})
    reflected = pl.concat(rows_of(tables, name).select(*ROW, "evidence_ids", "depth") for name in REFLECTIONS)
    yield from breaches(reflected, unfounded | {"too_deep": pl.col("depth") > _MAX_DEPTH})


def _messages_can_back(tables: Tables) -> Iterator[Breach]:
    cited = citations(tables).collect()
    derived = [id for name in ("facts", *REFLECTIONS) for id in tables[name]["id"]] if cited["role"].has_nulls() else []
    missing = pl.col("role").is_null()
    trusted = pl.col("role").is_in([source.value for source in TRUSTED_SOURCES])
    second_hand = pl.col("origin").is_in(_untrusted_origins(tables)).fill_null(False)
    return breaches(
        cited.lazy(),
        {
            "too_deep": missing & pl.col("evidence_id").is_in(derived),
            "missing_evidence": missing,
            "untrusted_source": pl.col("backs") & (~trusted | second_hand),
        },
    )


def _untrusted_origins(tables: Tables) -> list[str]:
    """What came indirectly backs nothing unless the settings trust its origin, and an agent's notes never do."""
    return _SECOND_HAND + [
        origin
        for origin in tables["evidence"]["origin"].unique().to_list()
        if origin not in (None, *_FIRST_HAND) and not any(fnmatchcase(origin, glob) for glob in tables.trusted_origins)
    ]


def _claims_exist(tables: Tables) -> Iterator[Breach]:
    citing = (fact_evidence(tables), link_ends(tables), rows_of(tables, "topics").with_columns(id="claim_id"))
    cited = pl.concat(rows.select(*ROW, "claim_id", "evidence_id") for rows in citing)
    return breaches(
        with_claim(cited, tables, "evidence_id"),
        {
            "missing_claim": pl.col("evidence_id_of_claim").is_null(),
            "evidence_mismatch": differs_from_claim("evidence_id"),
        },
    )


def _quotes_are_faithful(tables: Tables) -> Iterator[Breach]:
    rows = quotes(tables)
    yield from breaches(
        rows.lazy(),
        {
            "quote_not_at_span": ~is_at_its_span(),
            "wrong_source": pl.col("source").ne_missing(pl.col("role")),
            "statement_differs_from_claim": (pl.col("table") == "facts") & differs_from_claim("statement"),
        },
    )
    yield from cut_off(rows, {"negations": "drops_negation", "attributions": "drops_attribution"})

    negations, attributions = words("negations"), words("attributions")
    reworded = rows.filter(pl.col("statement") != pl.col("quote")).select(*ROW, fold(pl.col("quote", "statement")))
    for table, space, id, quote, statement in reworded.iter_rows():
        if (negated := negations.is_in(quote)) != negations.is_in(statement):
            yield Breach(table, space, id, "drops_negation" if negated else "adds_negation")
        if attributions.is_in(quote) and not attributions.is_in(statement):
            yield Breach(table, space, id, "drops_attribution")
