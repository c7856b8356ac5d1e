"""Durations in bins that each reach 10% further, so that histograms add up and a quantile is within 5%."""

import math
from collections.abc import Mapping

_SHORTEST_SECONDS = 0.01
_GROWTH = 1.1


def bin_of(seconds: float) -> int:
    return 0 if seconds < _SHORTEST_SECONDS else 1 + int(math.log(seconds / _SHORTEST_SECONDS, _GROWTH))


def quantile(bins: Mapping[int, int], share: float) -> float:
    """The seconds that `share` of the durations do not exceed."""
    left = math.ceil(share * sum(bins.values()))
    for number in sorted(bins):
        if (left := left - bins[number]) <= 0:
            return _SHORTEST_SECONDS * math.pow(_GROWTH, number - 0.5) if number else 0.0
    return 0.0
