"""Whether one host's times are longer than the others' by more than chance would make them."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import median

import numpy as np
from scipy.stats import combine_pvalues, mannwhitneyu

FALSE_ALARMS = 0.01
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
