"""Where sentences and quotations begin and end, in English, Chinese or a mix of both."""

import re
from collections.abc import Iterator

from memory_pipeline.text.languages import HAN, LANGUAGES, load

QUOTATION = re.compile(
    r"(?=[\"“「『《`'‘])(?:"
    r'(?<!\d)"[^"\n]{1,600}"|“[^“”]{1,600}”|「[^「」]{1,600}」|『[^『』]{1,600}』|《[^《》\n]{1,80}》|`[^`\n]{1,200}`'
    r"|(?<![A-Za-z0-9])['‘](?=[^\W\d])(?:[^'‘’\n]|(?<=[A-Za-z])['’](?=[a-z])){1,300}['’](?![A-Za-z0-9]))"
)

_CLOSERS = "\"'”’」』)）"
_STOP = re.compile(
    rf"(?=[\n.!?。！？\"“「『《`'‘])(?:(?P<quotation>{QUOTATION.pattern})|\n"
    rf"|[.!?]{{0,8}}[。！？][。！？!?]*[{_CLOSERS}]*|[.!?]{{1,8}}[{_CLOSERS}]{{0,3}}(?=[\s{HAN}]|$))"
)
_ABBREVIATIONS = [re.escape(word) for code in LANGUAGES for word in load(code, "sentences")["abbreviations"]]
_ABBREVIATED = re.compile(rf"(?<![\w.])(?:{'|'.join(_ABBREVIATIONS)})$|(?:^|[A-Z][a-z]+ |[A-Z]\. ?)[A-HJ-Z]$")
_BEFORE_NUMBERS = [word for code in LANGUAGES for word in load(code, "sentences")["before_numbers"]]
_NUMBERED = re.compile(rf"(?<!\w)(?:{'|'.join(_BEFORE_NUMBERS)})\. \d$", re.IGNORECASE)
_FRESH_START = re.compile(rf"\s+[A-Z]|\s*[{HAN}]")
_WRAPPED_LINE_CHARACTERS = 60


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """The sentences of `text[start:end]`, with their closing marks and without the space around them."""
    end = len(text) if end is None else end
    spans = []
    for stop in (*_stops(text, start, end), end):
        sentence = text[start:stop]
        if stripped := sentence.strip():
            first = start + len(sentence) - len(sentence.lstrip())
            spans.append((first, first + len(stripped)))
        start = stop
    return spans


def _stops(text: str, start: int, end: int) -> Iterator[int]:
    for mark in _STOP.finditer(text, start, end):
        before, after = mark.span()
        if mark["quotation"]:
            ends = text[after - 2] in ".!?。！？" and text[before] != "`" and bool(_FRESH_START.match(text, after))
        elif mark[0] == "\n":
            ends = not _is_wrapped(text, before)
        elif mark[0] == ".":
            word = max(0, before - 12)
            ends = not (_ABBREVIATED.search(text, word, before) or _NUMBERED.search(text, word, after + 2))
        else:
            ends = not mark[0].endswith("..") or bool(_FRESH_START.match(text, after))
        if ends:
            yield after


def _is_wrapped(text: str, newline: int) -> bool:
    """Whether an editor broke a long line here, in the middle of a sentence."""
    line = text[max(0, newline - _WRAPPED_LINE_CHARACTERS) : newline]
    is_long = len(line) == _WRAPPED_LINE_CHARACTERS and "\n" not in line
    return is_long and (line[-1].isalpha() or line[-1] == ",") and text[newline + 1 : newline + 2].islower()
