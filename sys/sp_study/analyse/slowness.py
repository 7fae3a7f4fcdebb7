"""Whether one host's times are longer than the others' by more than chance would make them."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import median

import numpy as np
from scipy.stats import combine_pvalues, mannwhitneyu

FALSE_ALARMS = 0.01
LEAST_SUSPECT_RATIO, GROSS_RATIO, ERRATIC_RATIO = 1.1, 1.2, 2
WITHIN_NOISE, ERRATIC = "within the noise", "erratic"
WHY_ERRATIC = "several runs take over twice the usual time"
# The exact rank test is limited to these sizes, since its cost grows with the square of each.
MOST_EXACT_RUNS, MOST_USUAL_RUNS = 20, 200


def typical_of_others(medians: Sequence[float]) -> list[float]:
    """Returns, for each median, the median of all the others."""
    ordered = sorted(medians)
    places = (bisect_left(ordered, own) for own in medians)
    return [median(ordered[:place] + ordered[place + 1 :]) for place in places]


def chance_of(times: Sequence[float], usual: Sequence[float]) -> float:
    """Returns the chance that the times would rank this high among the usual ones, if all came from
    one distribution."""
    if len(usual) > MOST_USUAL_RUNS:
        shares = np.linspace(0, 1, MOST_USUAL_RUNS + 1)[1:] - 0.5 / MOST_USUAL_RUNS
        usual = list(np.quantile(usual, shares))
    exact = len(times) <= MOST_EXACT_RUNS
    test = mannwhitneyu(
        times, usual, alternative="greater", method="exact" if exact else "asymptotic"
    )
    return float(test.pvalue)


def chance_of_all(chances: Sequence[float]) -> float:
    """Combines the p-values of several independent cases by Fisher's method."""
    return float(combine_pvalues(np.maximum(chances, np.finfo(float).tiny)).pvalue)


def is_suspect(times: Sequence[float], usual: Sequence[float], limit: float) -> bool:
    """Whether the times are too long to pass as noise, even if chance is not ruled out.

    A single fast run keeps a rank test or an interval from proving any slowdown, however large.
    """
    limit = max(limit, LEAST_SUSPECT_RATIO)
    most_are_slow = np.quantile(times, 0.25) > limit * np.quantile(usual, 0.75)
    return bool(most_are_slow) or median(times) > GROSS_RATIO * limit * median(usual)


def is_erratic(times: Sequence[float], usual: Sequence[float], limit: float) -> bool:
    """Whether a quarter of the runs, and at least two, are far too slow. A median hides that."""
    too_slow = max(limit, ERRATIC_RATIO) * np.quantile(usual, 0.75)
    return sum(bool(time > too_slow) for time in times) >= max(len(times) // 4, 2)
