"""About how many more runs would decide a comparison, if its medians stayed where they are."""

from math import ceil, floor, inf, log10

from sp_study.analyse.bootstrap import Comparison
from sp_study.analyse.stats import FEWEST_FOR_INTERVAL, UNDECIDED, Estimate, order_of_bound, verdict

# A larger estimate is given as infinite, since the difference is then too small to matter.
MOST_MORE_RUNS = 1000


class Advice(str):
    """A sentence for the one who runs the study, which a paper's table leaves out."""


def runs_to_part(one: Estimate, other: Estimate) -> float:
    """Estimates how many more runs each case needs before the two intervals stop overlapping."""
    if verdict(one, other) != UNDECIDED:
        return 0
    fast, slow = sorted([one, other], key=lambda time: time.median)
    reach = (fast.high - fast.median) + (slow.median - slow.low)
    runs = min(fast.n, slow.n)
    more = _more_runs(runs, reach, slow.median - fast.median)
    # A median's interval shrinks only once there are enough runs to drop one more from each end.
    while more < inf and order_of_bound(runs + int(more)) == order_of_bound(runs):
        more += 1
    return more


def runs_to_leave_zero(net: Comparison, runs: int) -> float:
    """Estimates how many more runs a case and its control need for the interval to exclude zero."""
    low, high = net.interval or (net.value, net.value)
    return _more_runs(runs, net.value - low if net.value > 0 else high - net.value, abs(net.value))


def _more_runs(runs: int, reach: float, gap: float) -> float:
    """Estimates how many more runs would make `reach` smaller than `gap`.

    `reach` is how far the intervals extend into the gap. It falls with the square root of the runs.
    """
    if runs < FEWEST_FOR_INTERVAL:
        return FEWEST_FOR_INTERVAL - runs
    if reach >= gap * (1 + MOST_MORE_RUNS / runs) ** 0.5:
        return inf
    more = max(ceil(runs * (reach / gap) ** 2) - runs, 1)
    # The estimate is rough, so it is rounded up to one significant digit.
    unit: int = 10 ** floor(log10(more))
    return ceil(more / unit) * unit


def would_decide(more: float, noun: str, what: str = "it") -> str:
    if more == inf:
        return f"even {MOST_MORE_RUNS} more {noun}s might not decide {what}"
    return f"about {more:.0f} more {noun}{'s' if more > 1 else ''} would decide {what}"
