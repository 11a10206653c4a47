"""Notes in Markdown, as Obsidian keeps them: one message a paragraph."""

import re
from collections.abc import Iterator
from itertools import chain

from memory_pipeline.importers.entries import Parsed, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.notes import Turns, day_of, front_matter, paragraphs, time_after, title_of
from memory_pipeline.importers.parsing.times import DateOrder, time_or_none
from memory_pipeline.schema.enums import Origin, Source
from memory_pipeline.text.languages import HAN

_QUERY = re.compile(r"[>\s]*+[`~]{3,}+ *(?:dataview|dataviewjs|tasks|query|tracker|base|button|compressed-json)\b")
# Embeds, images, a template's code, comments, inline queries, block ids, and a template's empty items.
_NOT_WORDS = re.compile(
    r"!\[\[[^\[\]\n]*+\]\]|!\[[^\[\]\n]*+\]\([^()\n]*+\)|<%(?:(?!<%|%>)(?s:.))*+%>|<!--[^<>]*+>|`\$?= [^`\n]*+`"
    r"|(?<= )\^[a-z0-9]{6}$|^[ \t]*+[-*+](?: \[ \])?$\n?",
    re.MULTILINE,
)
_LINK = re.compile(r"\[\[(?:[^\[\]|\n]*+\|)?([^\[\]\n]*+)\]\]")
_QUOTE_MARKS = re.compile(r"^ *+>[> ]*+", re.MULTILINE)
_SENTENCE = re.compile(rf"\A(?:\S++\s++){{3}}\S|[{HAN}]{{7}}")  # a shorter heading only labels what follows
_CALLOUT = re.compile(r"\[!(?!quote|cite)\w+\][+-]?", re.IGNORECASE)


def recognises(file: SourceFile) -> bool:
    return file.suffix in (".md", ".markdown")


def read(file: SourceFile) -> Iterator[Parsed]:
    properties, lines = front_matter(file.lines())
    headings = (title_of(line) for _, line in file.lines() if line.startswith("#"))
    order = DateOrder(file.options.date_order, lambda: chain([title_of(file.path.stem)], properties.values(), headings))
    written = (time_or_none(properties.get(name), order) for name in ("date", "created", "date created"))
    time = day_of(file.path, order) or next(filter(None, written), None)
    is_dated = time is not None
    is_clipping = properties.get("source", "").startswith("http")
    turns = Turns(file.head)
    for paragraph in paragraphs(lines, markdown=True, turns=turns):
        role, text = turns.read(paragraph.text)
        if paragraph.kind == "heading":
            time, text = time_after(text, time, order, may_change_day=not is_dated), text.lstrip("# ")
            if not _SENTENCE.search(text) or time_or_none(text):
                yield Skipped("heading")
                continue
        if paragraph.kind == "code" and _QUERY.match(text):
            yield Skipped("a note's query")
            continue
        is_own = paragraph.kind in ("prose", "heading")
        if paragraph.kind == "quote":
            text = _QUOTE_MARKS.sub("", text)
            if callout := _CALLOUT.match(text):  # a box around one's own words, and no quotation
                text, is_own = text[callout.end() :], True
        if paragraph.kind != "code":
            text = _LINK.sub(r"\1", _NOT_WORDS.sub("", text)).strip()
        is_quoted = role is Source.USER and (is_clipping or not is_own)
        yield Said(
            text=text,
            place=f"line {paragraph.line}",
            role=Source.EXTERNAL if is_quoted else role,
            origin=Origin.ATTACHMENT if is_quoted else None,
            time=time,
            conversation=file.path.stem,
            identity="note",
        )
