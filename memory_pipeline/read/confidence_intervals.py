"""A proportion with its confidence interval, because the samples of a personal memory are small."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_Z_95 = 1.959964


@dataclass(frozen=True, slots=True, kw_only=True)
class Share:
    """`count` of `total`, with a 95% Wilson interval. Without a sample there is no value."""

    count: int
    total: int
    value: float | None
    low: float | None
    high: float | None


def proportion(flags: Iterable[bool]) -> Share:
    listed = list(flags)
    count, total = sum(listed), len(listed)
    if not total:
        return Share(count=0, total=0, value=None, low=None, high=None)
    centre = (count + _Z_95**2 / 2) / (total + _Z_95**2)
    reach = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4) / (total + _Z_95**2)
    low, value, high = (round(abs(bound), 4) for bound in (centre - reach, count / total, centre + reach))
    return Share(count=count, total=total, value=value, low=low, high=high)
