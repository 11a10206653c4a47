"""Recognises what memory-pipeline itself printed. Read back as evidence, it would confirm itself for ever."""

import re

OPENING = re.compile(r"<memory-pipeline(?=[\s>])")
CLOSING = "</memory-pipeline>"
_TOOL_NAME = re.compile(r"memory[-_]pipeline", re.IGNORECASE)
# The program as a word of a command line, and not a folder that happens to share its name.
_COMMAND = re.compile(r"(?<![\w.-])(?<!cd )memory[-_]pipeline(?:\.[a-z]|\\?[\"']?[, ] *\\?[\"']?(?:--)?[a-z])")
# The halves of a block that was cut start a line. Inside a sentence, someone is only naming the tag.
_LONE_OPENING = re.compile(rf"^[ \t>]*+{OPENING.pattern}", re.MULTILINE)
_LONE_CLOSING = re.compile(rf"^[ \t>]*+{CLOSING}", re.MULTILINE)
# How a note, a skill or a page that `export` wrote begins.
_EXPORTED = re.compile(
    r"[\ufeff\s]*+(?:---\r?\n(?:(?!---).*+\n){0,40}? *+generated-by: [\"']?memory-pipeline\b"
    r"|<!doctype html>\s*+<!-- generated-by: memory-pipeline\b)"
)


def is_own_export(text: str) -> bool:
    """Whether a file's text is one of the exports for reading."""
    return bool(_EXPORTED.match(text))


def without_own_output(text: str) -> str:
    """The text without the blocks that wrap recall's prompt and the brief, or what is left of one."""
    if "memory-pipeline" not in text:
        return text
    if is_own_export(text):
        return ""
    *closed, last = text.split(CLOSING)
    kept = []
    for piece in closed:
        if opening := _LONE_OPENING.search(piece) or OPENING.search(piece):
            kept.append(piece[: opening.start()].strip())
        elif not _LONE_CLOSING.search(piece + CLOSING):
            kept.append(piece + CLOSING)
    kept.append(_LONE_OPENING.split(last, maxsplit=1)[0])
    return text if "".join(kept) == text else "\n".join(part.strip() for part in kept if part.strip())


def is_own_call(tool: str, arguments: object) -> bool:
    """Whether a tool call goes to our MCP server or runs our command line."""
    return bool(_TOOL_NAME.search(tool) or _COMMAND.search(str(arguments)))
