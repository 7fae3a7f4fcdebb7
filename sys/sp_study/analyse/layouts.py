"""Which resident layout is faster, judged by the fastest case of each."""

from typing import NamedTuple

from sp_study.analyse.fairness import Duel
from sp_study.analyse.samples import Sample, differences
from sp_study.analyse.stats import FASTER
from sp_study.factors import CONDITION, in_role


class LayoutContest(NamedTuple):
    leader: Sample
    rival: Sample

    @property
    def winner(self) -> str | None:
        return self.leader.layout if Duel(*self).verdict == FASTER else None


def layout_contest(fastest_first: list[Sample], of_fused: bool) -> LayoutContest | None:
    """Returns the fastest pair of cases that differ in layout but ran under the same conditions.

    Both are of fused, or both of the other strategies. Otherwise a layout could win because of its
    solver, its build or its launcher.
    """
    entrants = [s for s in fastest_first if s.layout and s.has_own_solver == of_fused]
    contests = (
        LayoutContest(leader, rival)
        for leader in entrants
        for rival in entrants
        if rival.layout != leader.layout and not differences([leader, rival], in_role(CONDITION))
    )
    return next(contests, None)
