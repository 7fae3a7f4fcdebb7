"""The median with a distribution-free 95% interval, and the verdict from two such intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from scipy.stats import binom

FEWEST_FOR_INTERVAL = 6
FASTER, SLOWER, UNDECIDED = "faster", "slower", "undecided"


@dataclass(frozen=True)
class Estimate:
    """Low and high are the 95% interval of the median, or the range where n is too small."""

    n: int
    median: float
    low: float
    high: float

    @property
    def has_interval(self) -> bool:
        return self.n >= FEWEST_FOR_INTERVAL

    @property
    def with_ends(self) -> tuple[float, float, float]:
        return self.median, self.low, self.high

    @property
    def spread_name(self) -> str:
        return "95% interval" if self.has_interval else "range"


def estimate(values: Sequence[float]) -> Estimate:
    ordered = sorted(values)
    trim = max(order_of_bound(len(ordered)) - 1, 0)
    return Estimate(len(ordered), median(ordered), ordered[trim], ordered[-1 - trim])


def median_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


@cache
def order_of_bound(n: int) -> int:
    """The largest k for which the k-th value from each end holds the median with 95% or more.

    The number of values below the true median is binomial(n, 1/2), whatever their
    distribution. Zero means that no k will do.
    """
    return int(binom.ppf(0.025, n, 0.5))


def verdict(subject: Estimate, baseline: Estimate) -> str:
    if subject.has_interval and baseline.has_interval:
        if subject.high < baseline.low:
            return FASTER
        if subject.low > baseline.high:
            return SLOWER
    return UNDECIDED
