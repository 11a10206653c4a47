"""Remembered text for a model's prompt: marked as data, in a block that the text cannot close."""

import re
import unicodedata

TAG = "memory-pipeline"

_TOKEN = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,3}|\n|\s{2,4}|\S")
_OPENING_BRACKET = re.compile("[<＜﹤]")
_NOT_A_LETTER = re.compile("[^a-z]")
_TAG_REACH = 80
_CONTROL = re.compile("[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count_tokens(text: str) -> int:
    """An estimate that needs no tokenizer and errs high for prose. A text's lines add up to its count."""
    return len(_TOKEN.findall(text))


def as_data(text: str) -> str:
    """The text, unable to open or close a block. Its later lines are indented, so none passes for a new entry."""
    return "\n  ".join(_disarm(text).splitlines())


def block(kind: str, body: str) -> str:
    """Wrap lines whose remembered text went through `as_data`."""
    return f'<{TAG} kind="{kind}">\n{_disarm(body)}\n</{TAG}>'


def _disarm(text: str) -> str:
    def bracket(found: re.Match[str]) -> str:
        # A model reads past case, spaces, invisible characters and full-width letters, so this does too.
        following = unicodedata.normalize("NFKC", found.string[found.end() : found.end() + _TAG_REACH]).lower()
        return "&lt;" if _NOT_A_LETTER.sub("", following).startswith(TAG.replace("-", "")) else found[0]

    return _OPENING_BRACKET.sub(bracket, _CONTROL.sub("\ufffd", text))
