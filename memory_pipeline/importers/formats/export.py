"""What `export jsonl` wrote: one space's log, restored as it was."""

import re
from collections.abc import Iterator
from datetime import UTC, timedelta
from functools import partial

from pydantic import BaseModel, ValidationError

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Parsed, Rejected, Restored, Write
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.log_export.lines import END, HEADER, KINDS, VERSION, MessageLine
from memory_pipeline.importers.log_export.restore import Restoration
from memory_pipeline.importers.options import Options
from memory_pipeline.importers.parsing.json_stream import json_lines
from memory_pipeline.importers.storing.messages import UNDECODED
from memory_pipeline.schema.evidence import Message

_FIRST_LINE = re.compile(rf'[\ufeff\s]*+\{{\s*+"{HEADER}"')
_REMEDY = "Mend the line, or export again"
_LINES_A_TRANSACTION = 500


def recognises(file: SourceFile) -> bool:
    return bool(_FIRST_LINE.match(file.head))


def read(file: SourceFile) -> Iterator[Parsed]:
    restoration = Restoration()
    waiting: list[tuple[str, BaseModel]] = []
    ended = False
    for record in json_lines(file):
        if isinstance(record, Rejected):
            yield record
            continue
        place, value = record
        if isinstance(value, dict) and (HEADER in value or value.keys() == {END}):
            if value.get(HEADER, VERSION) != VERSION:
                raise BadInput(f"{place}: a newer memory-pipeline wrote this export. Upgrade memory-pipeline")
            ended = END in value
        elif isinstance(line := _checked(place, value), Rejected):
            yield line
        elif isinstance(line, MessageLine):
            restoration.expect(line)
            yield Restored(_message(line, file.options), place)
        else:
            waiting.append((place, line))
    # These name messages, so they follow all of them, in whatever order the file has its lines.
    for start in range(0, len(waiting), _LINES_A_TRANSACTION):
        yield Write(partial(restoration.restore, waiting[start : start + _LINES_A_TRANSACTION]))
    yield from restoration.report()
    if not ended and file.growing:
        file.waiting = True
    elif not ended:
        yield Rejected(None, "the export is cut short, so messages and retractions may be missing. Export it again")


def _checked(place: str, value: object) -> BaseModel | Rejected:
    model: type[BaseModel] = MessageLine
    if isinstance(value, dict) and len(value) == 1 and (kind := next(iter(value))) in KINDS:
        model, value = KINDS[kind], value[kind]
    elif not isinstance(value, dict) or "text" not in value:
        return Rejected(place, f"it is neither a message nor one of {', '.join(KINDS)}. {_REMEDY}")
    elif UNDECODED in str(value["text"]):
        return Rejected(place, f"it has bytes that the file's encoding doesn't allow. {_REMEDY}")
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        whose = f"its `{first['loc'][0]}`" if first["loc"] else "it"
        return Rejected(place, f"{whose} can't be used ({first['msg'].removeprefix('Value error, ')}). {_REMEDY}")


def _message(line: MessageLine, options: Options) -> Message:
    """The text is neither cleaned nor masked again, because rulings count its characters."""
    return Message(
        **line.model_dump(exclude={"time", "project"}),
        observed_at=line.time.astimezone(UTC),
        utc_offset_minutes=(line.time.utcoffset() or timedelta()) // timedelta(minutes=1),
        project=line.project or options.project,
        private=options.private,
    )
