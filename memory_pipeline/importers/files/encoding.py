"""Tells a file's encoding from its bytes."""

import codecs
import re
from typing import IO

_SAMPLE_BYTES = 1 << 16
_SAMPLES_SEARCHED = 512
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LEGACY = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"]


def detect_encoding(stream: IO[bytes]) -> str | None:
    """None if the bytes are not text."""
    sample = stream.read(_SAMPLE_BYTES)
    for mark, encoding in _MARKS.items():
        if sample.startswith(mark):
            return encoding
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(len(sample) / 40, 8 * min(even, odd), 2):
        return "utf-16-le" if odd > even else "utf-16-be"
    if len(_CONTROL.findall(sample)) > 2 + len(sample) / 50 or sample.startswith(b"%PDF-"):
        return None
    for _ in range(_SAMPLES_SEARCHED):
        if not sample.isascii():
            return _beyond_ascii(sample + stream.read(_SAMPLE_BYTES))
        if not (sample := stream.read(_SAMPLE_BYTES)):
            break
    return "utf-8"


def _beyond_ascii(sample: bytes) -> str:
    good, bad = _fit(sample, "utf-8")
    if good >= 2 * bad:  # other encodings rarely make valid UTF-8, so this is UTF-8 with some damage
        return "utf-8"
    # Western accents stand alone between plain letters; the other encodings put their high bytes side by side.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(len(run) == 1 for run in runs) > len(runs) / 2 or sum(map(len, runs)) < 4:
        return "utf-8" if good else "cp1252"
    good, bad = _fit(sample, "gb2312")
    if good >= 10 * bad:  # the common characters of GBK
        return "gb18030"
    from charset_normalizer import from_bytes

    best = from_bytes(sample[: sample.rfind(b"\n") + 1] or sample, cp_isolation=_LEGACY).best()
    return best.encoding if best else "gb18030"


def _fit(sample: bytes, encoding: str) -> tuple[int, int]:
    """How many characters beyond ASCII the encoding reads, and at how many places it fails."""
    text = codecs.getincrementaldecoder(encoding)("replace").decode(sample)
    bad = text.count("\ufffd")
    return len(_NOT_ASCII.findall(text)) - bad, bad
