"""People's words as text that no terminal, Markdown reader or file system obeys."""

import json
import re
import unicodedata
from typing import Any

# Escapes, line separators that only some programs know, and the marks that reorder text on screen.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# CommonMark's marks, and those of Obsidian and its plugins: tags, block ids, maths, comments, highlights and fields.
_MARKUP = re.compile(
    r"[\\`*\[\]#^$~|]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(|(?<=%)%|%(?=%)|(?<==)=|=(?==)|:(?=:|//)|(?<=:):|(?<=\.\.)/"
)
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[-+=>:]))")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_NAME_BYTES = 80


def visible(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def json_text(value: object, *, ensure_ascii: bool = False, **options: Any) -> str:
    """JSON that holds no control character. Without `indent` it is one line, however lines are counted."""
    text = json.dumps(value, ensure_ascii=ensure_ascii, **options)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def shortened(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def inline(text: str) -> str:
    """Markdown that shows the text, on one line."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))
    return _BLOCK_START.sub(r"\g<0>\\", _ENTITY_START.sub("&amp;", escaped).replace("<", "&lt;"))


def quotation(text: str) -> str:
    """A block quote that keeps the text's lines."""
    return "  \n".join(f"> {inline(line)}" for line in visible(text).split("\n") if line.strip())


def slug(text: str) -> str:
    """Letters and digits between hyphens: safe in a file's name on any system, and in a link as it stands."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return "-".join(words).encode()[:_NAME_BYTES].decode(errors="ignore").strip("-")
