"""A Parquet file with a text column. Its other columns are read like the fields of evidence as JSON Lines."""

from collections.abc import Iterator

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Parsed, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.files.source_file import check_expansion
from memory_pipeline.importers.parsing.rows import Rows, read_rows

BINARY = True
_MAGIC = b"PAR1"


def recognises(file: SourceFile) -> bool:
    with file.open_bytes() as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def read(file: SourceFile) -> Iterator[Parsed]:
    return read_rows(lambda: _rows(file), file.options)


def _rows(file: SourceFile) -> Rows:
    import pyarrow as pa  # a tenth of a second, which other formats needn't wait
    import pyarrow.parquet as pq

    from memory_pipeline.importers.parsing.frames import ROWS_A_BATCH, batch_rows, columns_to_read

    try:
        with file.open_bytes() as stream:
            parquet = pq.ParquetFile(stream)
            names = [parquet.schema_arrow.names[place] for place in columns_to_read(parquet.schema_arrow, file.options)]
            if not names and file.is_named:
                raise BadInput("it has no `text` column. Add one, or pass --field text=NAME")
            if not names:
                yield "", Skipped("table without a text column")
                return
            unpacked = 0

            def batches() -> Iterator[pa.RecordBatch]:
                nonlocal unpacked
                for batch in parquet.iter_batches(ROWS_A_BATCH // 10, columns=names):
                    check_expansion(file.size, unpacked := unpacked + batch.nbytes)
                    yield batch

            yield from batch_rows(batches(), parquet.metadata.num_rows)
    except (pa.ArrowException, OSError):
        if not file.growing:
            raise BadInput("the Parquet file is damaged or cut short. Write or download it again") from None
        file.waiting = True
