"""The samples of one experiment in order of time, with a named baseline."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sp_study.analyse.break_even import Gain, gains_among
from sp_study.analyse.choice import best_tiles
from sp_study.analyse.fairness import Duel, first_withheld
from sp_study.analyse.mixes import Mix, best_mixes
from sp_study.analyse.more_runs import Advice, runs_to_part, would_decide
from sp_study.analyse.samples import Experiment, Sample, differences, grouped
from sp_study.analyse.stats import FASTER, FEWEST_FOR_INTERVAL
from sp_study.analyse.transposes import TransposeCost, transposes_among
from sp_study.errors import StudyError, unknown
from sp_study.factors import CONDITION, CONTROL, in_role


@dataclass(frozen=True, eq=False)
class Ranking:
    experiment: Experiment
    samples: list[Sample]
    baseline: Sample
    fallback: str = ""
    # The name that the user gave as the baseline.
    wanted: str | None = None

    @property
    def title(self) -> str:
        return self.experiment.title

    @property
    def full_title(self) -> str:
        return f"{self.title}; {self.experiment.platform.title}"

    @cached_property
    def duels(self) -> dict[Sample, Duel]:
        """Each sample against the baseline."""
        return {sample: Duel(sample, self.baseline) for sample in self.samples}

    @cached_property
    def gains(self) -> list[Gain]:
        return gains_among(self.samples)

    @cached_property
    def best_tiles(self) -> list[Sample]:
        return best_tiles(self.samples)

    @cached_property
    def best_gains(self) -> list[Gain]:
        return [gain for gain in self.gains if gain.sample in self.best_tiles]

    @cached_property
    def transposes(self) -> list[TransposeCost]:
        return list(transposes_among(self.samples, self.wanted))

    @cached_property
    def mixes(self) -> list[Mix]:
        return best_mixes(self.best_gains, self.samples)

    @property
    def conclusion(self) -> list[str]:
        first, *others = self.samples
        if not others:
            return ["One case: nothing to compare it with."]
        if reason := first_withheld(first, others):
            return [f"No case is called the fastest: {reason}."]
        if not all(sample.time.has_interval for sample in self.samples):
            return [
                f"The fastest is undecided: an interval needs {FEWEST_FOR_INTERVAL} repetitions."
            ]
        close = [s.label for s in others if Duel(first, s).verdict != FASTER]
        if not close:
            return [f"Fastest: {first.label}."]
        listed = "; ".join(close[:5]) + (f"; {len(close) - 5} more" if len(close) > 5 else "")
        return [
            f"The fastest is undecided: the interval of {first.label} overlaps that of {listed}.",
            Advice(f"{what_would_part(first, others).capitalize()}."),
        ]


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


def what_would_part(leader: Sample, others: list[Sample]) -> str:
    fewest = min(sample.time.n for sample in [leader, *others])
    if fewest < FEWEST_FOR_INTERVAL:
        return f"a verdict needs {FEWEST_FOR_INTERVAL} repetitions, and has {fewest}"
    runs = max(runs_to_part(leader.time, s.time) for s in others)
    more = would_decide(max(runs, 1), "repetition")
    return f"the intervals of the times overlap, and {more}"


def rank(samples: list[Sample], baseline: str | None) -> list[Ranking]:
    ranked = [sample for sample in samples if not sample.rejection]
    names = {name for sample in ranked for name in sample.names}
    if baseline is not None and baseline not in names:
        raise StudyError(unknown("baseline", baseline, map(repr, sorted(names))))
    wanted = [sample for sample in ranked if baseline in sample.names]
    rankings = []
    for experiment, rivals in grouped(ranked, lambda sample: sample.experiment).items():
        rivals.sort(key=lambda sample: sample.time.median)
        used = _baseline(rivals, baseline)
        rankings.append(
            Ranking(experiment, rivals, used, _fallback(used, baseline, wanted), baseline)
        )
    return rankings


def across_machines(rankings: list[Ranking]) -> list[list[Ranking]]:
    """The rankings of each problem that ran on several machines."""
    problems = grouped(
        rankings,
        lambda r: (
            r.experiment.problem,
            r.experiment.precision,
            r.experiment.platform.is_simulated,
        ),
    ).values()
    return [same for same in problems if have_several_machines(same)]


def have_several_machines(rankings: list[Ranking]) -> bool:
    return len({ranking.experiment.platform.machine for ranking in rankings}) > 1


def _fallback(used: Sample, name: str | None, wanted: list[Sample]) -> str:
    """Says why the baseline is not the one that was asked for, or returns "" if it is."""
    if name is None or used in wanted:
        return ""
    here = used.experiment.platform.machine
    alike = [sample for sample in wanted if sample.experiment.title == used.experiment.title]
    machines = sorted({sample.experiment.platform.machine for sample in alike or wanted})
    cause = "is not among these cases"
    if here not in machines:
        cause = f"ran on machine {', '.join(map(repr, machines))} and these cases on {here!r}"
    return f"{name} {cause}, so the baseline is {used.label}."


def _baseline(fastest_first: list[Sample], wanted: str | None) -> Sample:
    """Returns the wanted case, or else the first build's control. Of several it takes the fastest,
    so that no speed-up is flattered."""
    usual = fastest_first
    if all(sample.records[0].build_name for sample in usual):
        first_build = min(sample.build_place for sample in usual)
        usual = [sample for sample in usual if sample.build_place == first_build]
    asked = [sample for sample in fastest_first if wanted in sample.names]
    return (asked or [sample for sample in usual if CONTROL in sample.names] or usual)[0]
