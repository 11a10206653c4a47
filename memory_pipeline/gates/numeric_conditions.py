"""A number or a qualifier is never separated from what it depends on."""

import re
from collections.abc import Iterator

import polars as pl

from memory_pipeline.errors import Offence
from memory_pipeline.gates.offences import ROW, Breach, breaches, report
from memory_pipeline.gates.quotes import cut_off, differs_from_claim, quotes
from memory_pipeline.gates.tables import Tables
from memory_pipeline.gates.words import fold, words

_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_SENTENCE_END = re.compile(r"[\n\r。！？!?…]|\.(?![a-z0-9])")
_DATE_SAID = "as of "


def numeric_conditions(tables: Tables) -> list[Offence]:
    """No row has a number that its quote lacks, or has lost what a number or a qualifier depends on."""
    rows = quotes(tables).with_columns(fold(pl.col("quote", "statement")).name.prefix("folded_"))
    checks = (_statements_keep_to_their_quotes, _numbers_have_conditions, _conditions_are_quoted, _qualifiers_are_kept)
    return report("numeric_conditions", tables, (breach for check in checks for breach in check(rows)))


def _qualifiers_are_kept(rows: pl.DataFrame) -> Iterator[Breach]:
    return cut_off(rows, {"qualifiers": "drops_qualifier"})


def _statements_keep_to_their_quotes(rows: pl.DataFrame) -> Iterator[Breach]:
    reworded = rows.filter(pl.col("statement") != pl.col("quote"))
    for table, space, id, quote, statement in reworded.select(*ROW, "folded_quote", "folded_statement").iter_rows():
        new_figures = set(_DIGITS.findall(statement)) - set(_DIGITS.findall(quote))
        if new_figures or any(number not in quote for number in words("number_words").found_in(statement)):
            yield Breach(table, space, id, "number_not_in_quote")
        if any(qualifier not in statement for qualifier in words("qualifiers").found_in(quote)):
            yield Breach(table, space, id, "drops_qualifier")


def _numbers_have_conditions(rows: pl.DataFrame) -> Iterator[Breach]:
    statement, numbers = pl.col("folded_statement"), words("number_words")
    bare = pl.col("conditions").list.len().fill_null(0) == 0
    suspects = rows.filter(bare & (statement.str.contains(r"\d") | numbers.may_be_in(statement)))
    for table, space, id, said in suspects.select(*ROW, "folded_statement").iter_rows():
        if _DIGITS.search(said) or numbers.is_in(said):
            yield Breach(table, space, id, "number_without_conditions")


def _conditions_are_quoted(rows: pl.DataFrame) -> Iterator[Breach]:
    """A condition is the date said or the message's own words, and only words will do for a measurement."""
    condition = pl.col("conditions")
    is_date = condition == _DATE_SAID + pl.col("said_on").cast(pl.String)
    is_quoted = (condition != "") & pl.col("text").str.contains(condition, literal=True)
    rows = rows.with_row_index()
    conditions = rows.filter(condition.list.len() > 0).explode("conditions").with_columns(quoted=is_quoted)
    invented = ~(is_date | pl.col("quoted")).fill_null(False)
    yield from breaches(conditions.lazy(), {"condition_not_in_evidence": invented})
    changed = (pl.col("table") == "facts") & differs_from_claim("conditions")
    yield from breaches(rows.lazy(), {"conditions_differ_from_claim": changed})

    quote = pl.col("folded_quote")
    unset = ~pl.col("index").is_in(conditions.filter("quoted")["index"].implode())
    suspects = rows.filter(unset & (words("results").may_be_in(quote) | words("metrics").may_be_in(quote)))
    for table, space, id, said in suspects.select(*ROW, "folded_quote").iter_rows():
        if _is_measurement(said):
            yield Breach(table, space, id, "measurement_without_setting")


def _is_measurement(quote: str) -> bool:
    if words("not_measurements").is_in(quote) or not words("quantities").is_in(quote):
        return False
    start = 0
    for sentence in _SENTENCE_END.split(quote):
        end = start + len(sentence)
        found = {name for name in ("results", "metrics", "metric_values") if any(words(name).spans(quote, start, end))}
        if "results" in found or found == {"metrics", "metric_values"}:
            return True
        start = end + 1
    return False
