"""Which resident layout is faster, judged by the fastest case of each."""

from typing import NamedTuple

from sp_study.analyse.samples import Sample, differences
from sp_study.analyse.stats import FASTER, verdict
from sp_study.factors import CONDITION, in_role


class LayoutContest(NamedTuple):
    leader: Sample
    rival: Sample

    @property
    def winner(self) -> str | None:
        return self.leader.layout if verdict(self.leader.time, self.rival.time) == FASTER else None


def layout_contest(fastest_first: list[Sample]) -> LayoutContest | None:
    """Returns the fastest pair of cases that differ in layout but ran under the same conditions.

    Otherwise a layout could win because of its build or its launcher.
    """
    entrants = [sample for sample in fastest_first if sample.layout]
    contests = (
        LayoutContest(leader, rival)
        for leader in entrants
        for rival in entrants
        if rival.layout != leader.layout and not differences([leader, rival], in_role(CONDITION))
    )
    return next(contests, None)
