"""Finds the numbers of payment cards and identity cards by their shape and their check digit."""

import re
from collections.abc import Iterator

_DIGITS = re.compile(r"[0-9][0-9][0-9 -]{4}")
_ALONE = r"(?<![\w/=+-])(?<!\d[.,])(?P<secret>{})(?![\w/-]|[.,]\d)"
_CARD = re.compile(
    _ALONE.format(r"[2-6]\d{3}(?:\d{9,15}|([ -])\d{4}\2\d{4}\2\d{4}(?:\2\d{3})??|([ -])\d{6}\3\d{4,5})"), re.ASCII
)
_LONG_CARD = re.compile(_ALONE.format(r"62\d\d(?:[ -]\d{4}){3}[ -]\d{3}"), re.ASCII)
# Visa, Mastercard, American Express, Diners, JCB, Discover and UnionPay, each at its own lengths.
_ISSUERS = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}|62\d{15,17}")
_CHINESE_ID = re.compile(_ALONE.format(r"[1-8]\d{5} ?(?:19|20)\d\d[01]\d[0-3]\d ?\d{3}[\dXx]"), re.ASCII)
_SOCIAL_SECURITY = re.compile(_ALONE.format(r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}"), re.ASCII)
_NATIONAL_INSURANCE = re.compile(_ALONE.format(r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"), re.ASCII)
# One number in ten passes a check by chance.
_OTHER_NUMBER = re.compile(
    r"(?:\b(?:order|tracking|invoice|serial|imei|ticket|part|sku|build|phone)\b|订单|单号|流水号|编号)[^\d\n.。,，]{0,16}$",
    re.IGNORECASE | re.ASCII,
)


def personal_numbers(text: str) -> Iterator[tuple[int, int]]:
    if not _DIGITS.search(text):
        return
    found = [match for shape in (_CARD, _LONG_CARD) for match in shape.finditer(text) if _is_card(_plain(match))]
    found += [match for match in _CHINESE_ID.finditer(text) if _is_chinese_id(_plain(match))]
    found += [*_SOCIAL_SECURITY.finditer(text), *_NATIONAL_INSURANCE.finditer(text)]
    for match in found:
        if not _OTHER_NUMBER.search(text, max(0, match.start() - 40), match.start()):
            yield match.span("secret")


def _plain(match: re.Match[str]) -> str:
    return re.sub("[ -]", "", match["secret"]).upper()


def _is_card(number: str) -> bool:
    """Luhn's check."""
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(number)))
    return bool(_ISSUERS.fullmatch(number)) and sum(each // 10 + each % 10 for each in doubled) % 10 == 0


def _is_chinese_id(number: str) -> bool:
    """ISO 7064, MOD 11-2."""
    return sum("0123456789X".index(digit) * 2**place for place, digit in enumerate(reversed(number))) % 11 == 1
