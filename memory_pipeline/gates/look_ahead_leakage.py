"""Nothing is known before it was said."""

from collections.abc import Iterator

import polars as pl

from memory_pipeline.errors import Offence
from memory_pipeline.gates.citations import citations, link_ends, reflected_evidence
from memory_pipeline.gates.history import history_keeps_to_its_time
from memory_pipeline.gates.offences import Breach, breaches, report
from memory_pipeline.gates.replay import replay
from memory_pipeline.gates.tables import Tables, rows_of, with_claim, with_message


def look_ahead_leakage(tables: Tables) -> list[Offence]:
    """No row is known before its evidence, and a replay up to a cut gives what was stored for it."""
    checks = (
        _rows_follow_their_evidence,
        _links_follow_their_claims,
        _facts_follow_their_claims,
        _forecasts_cite_the_past,
        replay,
        history_keeps_to_its_time,
    )
    return report("look_ahead_leakage", tables, (breach for check in checks for breach in check(tables)))


def _rows_follow_their_evidence(tables: Tables) -> Iterator[Breach]:
    timed = citations(tables).drop_nulls("known_from")
    return breaches(timed, {"known_before_evidence": pl.col("known_from") < pl.col("observed_at")})


def _links_follow_their_claims(tables: Tables) -> Iterator[Breach]:
    ends = with_claim(link_ends(tables), tables, "known_from")
    return breaches(ends, {"known_before_evidence": pl.col("known_from") < pl.col("known_from_of_claim")})


def _facts_follow_their_claims(tables: Tables) -> Iterator[Breach]:
    """More evidence may join a version later, but the claim that it quotes was there from its start."""
    facts = with_claim(rows_of(tables, "facts"), tables, "evidence_id", "known_from")
    return breaches(
        with_message(facts.rename({"evidence_id_of_claim": "evidence_id"}), tables, "observed_at"),
        {"known_before_evidence": pl.col("known_from") < pl.max_horizontal("known_from_of_claim", "observed_at")},
    )


def _forecasts_cite_the_past(tables: Tables) -> Iterator[Breach]:
    cited = with_message(reflected_evidence(tables, "forecasts"), tables, "observed_at")
    return breaches(cited, {"cites_after_prediction": pl.col("observed_at") > pl.col("predicted_at")})
