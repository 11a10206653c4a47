"""Tells a file's encoding from its bytes."""

import re
from typing import IO

_SAMPLE_BYTES = 1 << 16
_SAMPLES_SEARCHED = 512
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp932", "cp949"),
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
)
_CELL_BREAK = re.compile(rb'[\r\n\t",;]')


def detect_encoding(stream: IO[bytes]) -> str | None:
    """None if the bytes are not text. UTF-8 is checked for, and any other encoding is chardet's answer."""
    sample = stream.read(_SAMPLE_BYTES)
    if sample.startswith((b"%PDF-", b"PAR1\x15")):  # PDF and Parquet can be mostly text
        return None
    if sample.count(0) < 3 + len(sample) / 100 and not sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        for _ in range(_SAMPLES_SEARCHED):
            if not sample.isascii() or not (sample := stream.read(_SAMPLE_BYTES)):
                break
        sample += stream.read(_SAMPLE_BYTES)
        if _is_utf8(sample):
            return "utf-8-sig"
        # An export is mostly ids, times and keys, which would drown the few words that tell.
        sample = b"\n".join(cell for cell in _CELL_BREAK.split(sample) if not cell.isascii()) + b"\n"
    import chardet

    return chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)["encoding"]


def _is_utf8(sample: bytes) -> bool:
    """Also with some damage: other encodings rarely make valid UTF-8."""
    text = sample.decode("utf-8", "replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 3 * (text.count("\ufffd") - text.endswith("\ufffd"))
