"""Finds what a memory plugin has put before a person's message. It repeats old words as if they were said today."""

import re

_SUBJECT = r"memor(?:y|ies)|recall|记忆"
_TAGGED = re.compile(
    rf"<((?=[\w-]*(?:{_SUBJECT}|profile|knowledge|facts))[\w-]+)(?:\s[^<>]{{0,500}})?>.*?</\1>", re.I | re.S
)
_BRACKETED = re.compile(
    rf"\[(?=[^\[\]\n]{{0,60}}(?:{_SUBJECT}))([^\[\]\n]{{1,80}})\]\n.*?\n\[(?:/|end )[^\[\]\n]{{1,80}}\]", re.I | re.S
)
# A caption, and a list under it.
_LISTED = re.compile(r"(?P<caption>[^\n]{1,200})\n\n?(?:[ \t]*+(?:[-*•]|\d+[.)]|\[[^\n\]]{1,40}\])[^\n]*+(?:\n|\Z))++")
_KEPT = rf"{_SUBJECT}|context|notes|facts|profile|preferences|knowledge|history|信息|上下文"
_FETCHED = (
    r"fetched|recalled|retrieved|relevant|related|injected|loaded|stored|known|plugin|auto-?|long-term|\buser\b"
    r"|(?:previous|past|earlier|prior) (?:conversation|session|chat)|相关|召回|检索|长期|插件|用户"
)
_OF_A_MACHINE = re.compile(
    rf"{_SUBJECT}|plugin|fetched|recalled|retrieved|injected|the user\b|^\W*user\b|插件|召回", re.I
)
_OF_A_PERSON = re.compile(r"\b(?:I|my|me|we|our|please|save|store|add|remember|put|update)\b|我|请|记住|保存", re.I)


def split_recall(turn: str) -> tuple[str, str]:
    """The recalled blocks that open a turn, and the rest."""
    end = 0
    while block := _block_at(turn, end):
        end = len(turn) - len(turn[block.end() :].lstrip())
    return turn[:end].strip(), turn[end:]


def _block_at(turn: str, start: int) -> re.Match[str] | None:
    if block := _TAGGED.match(turn, start) or _BRACKETED.match(turn, start):
        return block
    block = _LISTED.match(turn, start)
    if not block or not turn[block.end() :].strip():  # a plugin's block comes before a message, never alone
        return None
    caption = block["caption"]
    is_titled = caption.startswith(("#", "[", "*")) and re.search(_SUBJECT, caption, re.I)
    is_recall = re.search(_KEPT, caption, re.I) and re.search(_FETCHED, caption, re.I) and _OF_A_MACHINE.search(caption)
    return block if (is_titled or is_recall) and not _OF_A_PERSON.search(caption) else None
