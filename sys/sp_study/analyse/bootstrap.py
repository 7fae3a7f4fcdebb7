"""Bootstrap 95% intervals for a speed-up or a net gain between two cases."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap, norm, t

from sp_study.analyse.stats import FEWEST_FOR_INTERVAL

RESAMPLES = 1999
MOST_VALUES_AT_ONCE = 2_000_000

Array = NDArray[np.float64]


class Interval(NamedTuple):
    low: float
    high: float


class Comparison(NamedTuple):
    value: float
    interval: Interval | None


def speed_up(baseline: Sequence[float], subject: Sequence[float]) -> Comparison:
    return _compare(baseline, [(time,) for time in subject], lambda before, after: before / after)


def net_gain(control: Sequence[float], runs: Sequence[tuple[float, float]]) -> Comparison:
    """Returns the solve time saved against the control, less the cost of the transposes.

    Each run is a pair of solve time and transpose time, and is resampled as a pair.
    """
    return _compare(control, runs, lambda before, solve, cost: before - solve - cost)


def _compare(
    first: Sequence[float], second: Sequence[tuple[float, ...]], formula: Callable[..., Array]
) -> Comparison:
    """Applies the formula to the medians. Sorting and a fixed seed make the interval repeatable."""
    before, columns = np.sort(first), np.array(sorted(second)).T

    def statistic(resampled: Array, runs: Array, axis: int = -1) -> Array:
        """Ignores `axis`, since SciPy always passes the last one."""
        return formula(_medians(resampled), *_medians(columns[:, runs.astype(int)]))

    every_run = np.arange(len(second), dtype=float)
    value = float(statistic(before, every_run))
    fewest, most = sorted([len(first), len(second)])
    if fewest < FEWEST_FOR_INTERVAL:
        return Comparison(value, None)
    low, high = bootstrap(
        (before, every_run),
        statistic,
        n_resamples=RESAMPLES,
        batch=MOST_VALUES_AT_ONCE // most + 1,
        confidence_level=_widened_level(fewest),
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Comparison(value, Interval(float(low), float(high)))


def _medians(rows: Array) -> Array:
    """Returns each row's median. For many short rows this is several times as fast as np.median."""
    ordered, n = np.sort(rows), rows.shape[-1]
    return (ordered[..., (n - 1) // 2] + ordered[..., n // 2]) / 2


@cache
def _widened_level(n: int) -> float:
    """Returns the confidence level to ask of the bootstrap for a true 95% interval from n runs.

    Few runs understate their spread: with seven, a nominal 95% can cover as little as 90%. So the
    level is widened by as much as Student's t is wider than the normal distribution.
    """
    return float(2 * norm.cdf(t.ppf(0.975, n - 1)) - 1)
