"""The text that every store can hold."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """NULs and halves of surrogate pairs become U+FFFD: SQLite, Arrow and tokenizers each refuse one or the other."""
    try:
        return text if b"\x00" not in text.encode() else text.replace("\x00", "\ufffd")
    except UnicodeEncodeError:
        return _UNSTORABLE.sub("\ufffd", text)


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)
