"""Which records are repetitions of one another, and may be pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sp_study import factors
from sp_study.analyse.builds import with_build_names
from sp_study.analyse.samples import Sample, differences, grouped
from sp_study.factors import BUILD, CONDITION, DETAIL, METHOD, Levels, in_role, words_for
from sp_study.problems import Problem
from sp_study.records.record import Record

# NPB prints dt with seven decimals.
PRINTED_DT_ROUNDING = 5e-8
PLATFORM = (factors.MACHINE, factors.BACKEND, factors.NETWORK, factors.CPU, factors.GPU)


def pool(records: list[Record]) -> list[Sample]:
    runs = [(factors.levels_of(record), record) for record in records]
    own = [*{factors.but_for(levels): levels for levels, r in runs if not r.program}.values()]
    completed = ((_completed(levels, r, own) if r.program else levels, r) for levels, r in runs)
    groups = grouped(completed, lambda run: factors.but_for(run[0])).values()
    samples = [Sample(same[0][0], tuple(record for _, record in same)) for same in groups]
    samples = with_build_names(sorted(samples, key=_place))
    several_named = len({record.build_name for record in records}) > 1
    settings = grouped(samples, lambda sample: sample.experiment).values()
    return [sample for rivals in settings for sample in _labelled(rivals, several_named)]


def _place(sample: Sample) -> tuple[object, ...]:
    return sample.experiment, sample.name, sample.tile, str(sample.but_for())


def _completed(levels: Levels, log: Record, own: Sequence[Levels]) -> Levels:
    """Completes an imported log's platform and problem from our own runs, if just one matches.

    A log says little about its hardware, and rounds dt.
    """
    platforms = {
        tuple(other[factor] for factor in PLATFORM)
        for other in own
        if all(levels[factor] in ("", other[factor]) for factor in PLATFORM)
    }
    problems = {other[factors.PROBLEM] for other in own if _prints_as(other[factors.PROBLEM], log)}
    whole = dict(levels)
    if len(platforms) == 1:
        whole.update(zip(PLATFORM, platforms.pop(), strict=True))
    if len(problems) == 1:
        whole[factors.PROBLEM] = problems.pop()
    return whole


def _prints_as(problem: Problem, log: Record) -> bool:
    rounding = PRINTED_DT_ROUNDING if log.dt_rounding is None else log.dt_rounding
    same_work = log.npb_class == "U" and (problem.grid, problem.steps) == (log.grid, log.steps)
    return same_work and abs(problem.dt - log.dt) <= rounding * (1 + 1e-9)


def _labelled(rivals: list[Sample], several_named: bool) -> Iterator[Sample]:
    """Labels each sample with its method, and any other factors that tell the samples apart.

    The layout does not count as telling them apart, since fused picks it by the instruction set.
    """
    method = in_role(METHOD)
    but_layout = [factor for factor in method if factor is not factors.LAYOUT]
    for twins in grouped(rivals, lambda s: tuple(words_for(s.levels, but_layout))).values():
        apart = differences(twins, in_role(DETAIL, CONDITION))
        for sample in twins:
            words = words_for(sample.levels, [*method, *(f for f in apart if f not in BUILD)])
            if factors.BINARY in apart or (several_named and sample.records[0].build_name):
                words.append(f"build {sample.build_name}")
            yield replace(sample, label=", ".join(words))
