"""Writes a view in the format asked for. `jsonl` is apart, since it needs no snapshot."""

from dataclasses import replace
from pathlib import Path

from memory_pipeline.exports import Export
from memory_pipeline.exports.html import export_page
from memory_pipeline.exports.markdown import export_notes
from memory_pipeline.exports.parquet import export_tables
from memory_pipeline.exports.redaction import Redactor
from memory_pipeline.exports.skills import export_skills
from memory_pipeline.read.view import View
from memory_pipeline.store.home import Home


def export_view(home: Home, view: View, format: str, path: Path, *, sensitive: bool) -> Export:
    if format == "parquet":
        return export_tables(view, path)
    redactor = Redactor(view, sensitive=sensitive)
    if format == "html":
        written = export_page(home, redactor, path)
    else:
        written = (export_notes if format == "markdown" else export_skills)(redactor, path)
    return replace(
        written,
        sensitive_omitted=redactor.omitted,
        private_omitted=view.count_private(),
        unconsolidated=len(view.tail),
    )
