"""The kinds of figure. Each row of KINDS says which function draws it, and from which data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sp_study.analyse.checks import DRIFT
from sp_study.analyse.hosts import HostResult
from sp_study.analyse.ranking import Ranking, across_machines, have_several_machines
from sp_study.analyse.samples import Sample, grouped
from sp_study.analyse.series import Sweep, gain_sweeps, scaling_sweeps, size_sweeps, tile_sweeps
from sp_study.files import slug
from sp_study.write.figures.bandwidth import draw_bandwidth
from sp_study.write.figures.curves import draw_scaling, draw_throughput
from sp_study.write.figures.directions import draw_break_even, draw_tiles
from sp_study.write.figures.drift import draw_drift
from sp_study.write.figures.figure_options import FigureOptions
from sp_study.write.figures.fleet import draw_hosts, draw_machines
from sp_study.write.figures.phases import draw_phases
from sp_study.write.figures.roofline import draw_roofline, drawn_roofs
from sp_study.write.figures.sheet import Sheet
from sp_study.write.figures.times import draw_times

# For each figure, the name that goes into its file's name, and the data that it is drawn from.
Subjects = list[tuple[str, object]]


@dataclass(frozen=True)
class Material:
    """The data for the figures. Rankings with more cases come first, and then larger problems."""

    rankings: list[Ranking]
    hosts: list[list[HostResult]]
    figure_options: FigureOptions

    @property
    def samples(self) -> list[Sample]:
        return self.figure_options.chosen([sample for r in self.rankings for sample in r.samples])

    @property
    def each_tile(self) -> bool:
        return bool(self.figure_options.cases)

    def having(self, needed: Callable[[Sample], object]) -> list[Ranking]:
        return [r for r in self.rankings if any(map(needed, self.figure_options.chosen(r.samples)))]

    def named(self, subjects: Iterable[Ranking | Sweep]) -> Subjects:
        def name(subject: Ranking | Sweep) -> str:
            machine = slug(subject.samples[0].experiment.platform.machine) if several else ""
            return "-".join(filter(None, [machine, slug(subject.title)]))

        several = have_several_machines(self.rankings)
        return [(name(subject), subject) for subject in subjects]


def _fleets(material: Material) -> Subjects:
    precisions = grouped(material.hosts, lambda case: case[0].sample.experiment.is_single)
    return [
        ("single-precision" if is_single else "", cases)
        for is_single, cases in precisions.items()
        if any(host_result.ratio for case in cases for host_result in case)
    ]


def _machines(material: Material) -> Subjects:
    problems = across_machines(material.having(lambda _: True))
    return [(slug(same[0].experiment.problem_title), same) for same in problems]


def _gains(material: Material) -> Subjects:
    shown = set(material.samples)
    gains = [gain for r in material.rankings for gain in r.gains if gain.sample in shown]
    gains = [gain for gain in gains if not gain.withheld]
    return material.named(gain_sweeps(gains, material.each_tile))


def _times(material: Material) -> Subjects:
    timed = material.having(lambda _: True)
    return material.named([ranking for ranking in timed if len(ranking.samples) > 1] or timed)


def _scaling(material: Material, weak: bool) -> Subjects:
    sweeps = scaling_sweeps(material.samples, material.each_tile)
    return material.named(sweep for sweep in sweeps if sweep.weak == weak)


class Kind(NamedTuple):
    name: str
    draw: Callable[[Any, FigureOptions], Sheet]
    subjects: Callable[[Material], Subjects]


KINDS = [
    Kind("hosts", draw_hosts, _fleets),
    Kind("machines", draw_machines, _machines),
    Kind("break-even", draw_break_even, _gains),
    Kind("time", draw_times, _times),
    Kind("drift", draw_drift, lambda m: m.named(m.having(lambda s: DRIFT in s.marks))),
    Kind("phases", draw_phases, lambda m: m.named(m.having(lambda s: s.phases))),
    Kind("bandwidth", draw_bandwidth, lambda m: m.named(m.having(lambda s: s.has_bandwidth))),
    Kind("roofline", draw_roofline, lambda m: m.named(m.having(drawn_roofs))),
    Kind("tiles", draw_tiles, lambda m: m.named(tile_sweeps(m.samples))),
    Kind("throughput", draw_throughput, lambda m: m.named(size_sweeps(m.samples, m.each_tile))),
    Kind("strong-scaling", draw_scaling, lambda m: _scaling(m, weak=False)),
    Kind("weak-scaling", draw_scaling, lambda m: _scaling(m, weak=True)),
]
