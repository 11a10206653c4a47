"""`ingest` and `remember`: the two ways to write to the log."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from typing import Any

from memory_pipeline import progress
from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Parsed, Said
from memory_pipeline.importers.options import Options, options_for
from memory_pipeline.importers.parsing.rows import read_row, read_rows
from memory_pipeline.importers.parsing.times import AmbiguousDates, DateOrder
from memory_pipeline.importers.report import IngestReport
from memory_pipeline.importers.storing.intake import CONFLICT, Intake
from memory_pipeline.importers.storing.messages import MessageMaker
from memory_pipeline.schema.enums import Source
from memory_pipeline.schema.frame_source import Frame
from memory_pipeline.schema.labels import read_metadata, read_tags
from memory_pipeline.schema.times import Time
from memory_pipeline.store.home import Home
from memory_pipeline.store.log import Outcome

_ROWS_A_STEP = 5_000


def ingest(
    home: Home,
    source: str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Frame,
    options: Options,
    *,
    owner: str | None,
    format: str | None,
    dry_run: bool,
) -> IngestReport:
    """Import a file, a zip, a folder, dicts or a frame. A bad record is reported, and the rest is kept."""
    intake = Intake(home, options, dry_run=dry_run)
    if isinstance(source, str | os.PathLike):
        from memory_pipeline.importers.file_importer import FileImporter  # `remember` needs none of the file readers

        FileImporter(intake, options, format).path(Path(source))
    elif isinstance(source, Iterable | Frame) and not isinstance(source, str | bytes):
        try:
            intake.take(_read_in_memory(source, options))
        except AmbiguousDates as error:
            raise BadInput(f"{error}.") from None
    else:
        raise BadInput(f"Can't import from {type(source).__name__}. Pass a path, or dicts like {{'text': '...'}}.")
    return intake.finish(owner and owner.strip())


def remember(
    home: Home,
    text: str,
    *,
    space: str,
    id: str | None = None,
    project: str | None = None,
    conversation: str | None = None,
    role: str = "user",
    speaker: str | None = None,
    time: Time | None = None,
    private: bool = False,
    origin: str | None = None,
    tags: Iterable[str] = (),
    metadata: Mapping[str, Any] | None = None,
) -> str:
    """Log one message, said now unless `time` says otherwise, and return its id."""
    options = options_for(home, space=space, private=private)
    maker = MessageMaker(home.log, options)
    names = {"id": id, "project": project, "conversation": conversation, "speaker": speaker, "origin": origin}
    try:
        said = read_row({"text": text, "role": role, "time": time, **names}, None, DateOrder())
        if not isinstance(said, Said):
            raise ValueError(f"its `role` is no source. Use one of {', '.join(Source)}")
        if (tags := read_tags(list(tags))) or metadata:
            metadata = read_metadata(metadata or {})
            # The same words under other labels are another message.
            identity = json.dumps([conversation or project, speaker, sorted(tags), metadata], sort_keys=True)
            said = replace(said, tags=tags, metadata=metadata, identity=identity)
        if said.time is None:
            said = replace(said, time=options.now.astimezone(UTC))
        while True:
            if (made := maker.make(said)) is None:
                raise ValueError("it is empty, or only memory-pipeline's own output. Give it some words")
            message, masked = made.message, made.masked
            if made.former and home.log.append([made.former], dry_run=True) == [Outcome.DUPLICATE]:
                return made.former.id
            (outcome,) = home.log.append([message])
            # Words said anew are a new message, even if the clock has not moved since they were forgotten.
            if outcome is not Outcome.FORGOTTEN or id or time:
                break
        if outcome is Outcome.CONFLICT:
            raise ValueError(CONFLICT)
        if outcome is Outcome.FORGOTTEN:
            raise ValueError("a message with its id was forgotten, and stays so. Give it a new id")
    except ValueError as error:
        raise BadInput(f"The message was not stored: {error}.") from None
    if masked:
        progress.notice(f"Credentials masked: {masked}.")
    if message.observed_at > options.now:
        progress.notice("The message is dated in the future. It is kept, and unseen until then.")
    return message.id


def _read_in_memory(source: Iterable[Mapping[str, Any]] | Frame, options: Options) -> Iterator[Parsed]:
    if isinstance(source, Frame):
        from memory_pipeline.importers.parsing.frames import read_frame

        return read_frame(source, options)
    rows = [source] if isinstance(source, Mapping) else source
    return read_rows(lambda: _numbered(rows), options, rereadable=isinstance(rows, list | tuple))


def _numbered(rows: Iterable[object]) -> Iterator[tuple[str, object]]:
    for number, row in enumerate(rows, 1):
        if number % _ROWS_A_STEP == 0:
            progress.advance("Reading", number)
        yield f"record {number}", row
