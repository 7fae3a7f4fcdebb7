"""Whether one host's times are longer than the others' by more than chance would make them."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import median

import numpy as np
from scipy.stats import combine_pvalues, mannwhitneyu

FALSE_ALARMS = 0.01
# The exact test's cost grows with the square of both sizes.
MOST_EXACT_RUNS, MOST_USUAL_RUNS = 20, 200


def typical_of_others(medians: Sequence[float]) -> list[float]:
    """For each, the median of the rest."""
    ordered = sorted(medians)
    places = (bisect_left(ordered, own) for own in medians)
    return [median(ordered[:place] + ordered[place + 1 :]) for place in places]


def chance_of(times: Sequence[float], usual: Sequence[float]) -> float:
    """That of runs which rank so high among the usual ones, if all were alike."""
    if len(usual) > MOST_USUAL_RUNS:
        shares = np.linspace(0, 1, MOST_USUAL_RUNS + 1)[1:] - 0.5 / MOST_USUAL_RUNS
        usual = list(np.quantile(usual, shares))
    exact = len(times) <= MOST_EXACT_RUNS
    test = mannwhitneyu(
        times, usual, alternative="greater", method="exact" if exact else "asymptotic"
    )
    return float(test.pvalue)


def chance_of_all(chances: Sequence[float]) -> float:
    """That of several cases together, whose runs are independent, by Fisher's method."""
    return float(combine_pvalues(np.maximum(chances, np.finfo(float).tiny)).pvalue)
