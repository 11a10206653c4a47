"""A view's tables as Parquet, one file a table. Like `jsonl`, it leaves out nothing but private messages."""

from pathlib import Path

import polars as pl

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.exports import Export
from memory_pipeline.exports.files import replacing
from memory_pipeline.read.tables import ROW_TYPES, table
from memory_pipeline.read.view import View
from memory_pipeline.schema.columns import derive_id

_STAMP = "memory_pipeline.export"


def export_tables(view: View, folder: Path) -> Export:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and this format writes a folder. Name a folder.")
    paths, owner = {name: folder / f"{name}.parquet" for name in ROW_TYPES}, derive_id("", view.space)
    for path in paths.values():
        if path.is_symlink() or (path.exists() and _owner_of(path) != owner):
            raise BadInput(f"{path} is in the way, and is no earlier export of this space. Name another folder.")
    for done, (name, path) in enumerate(paths.items(), 1):
        with replacing(path) as file:
            table(view, name).write_parquet(file, metadata={_STAMP: owner})
        progress.advance("Writing", done, len(paths))
    return Export(
        format="parquet",
        path=str(folder),
        files=len(paths),
        facts=len(view.versions()),
        messages=view.consolidated().height,
        private_omitted=view.count_private(),
        unconsolidated=len(view.tail),
    )


def _owner_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return pl.read_parquet_metadata(file).get(_STAMP)
    except (pl.exceptions.PolarsError, IsADirectoryError):
        return None
