"""Speed-up and parallel efficiency along a scaling curve, against its first point."""

from typing import NamedTuple

from sp_study.analyse.bootstrap import Comparison, Interval, speed_up
from sp_study.analyse.samples import Sample
from sp_study.analyse.series import Curve, position


class Scaled(NamedTuple):
    sample: Sample
    workers: int
    # The interior points per worker, relative to the curve's first point.
    load: float
    speed_up: Comparison
    efficiency: Comparison


def scaling_of(curve: Curve, axis: str) -> list[Scaled]:
    """Returns each sample's speed-up and efficiency against the curve's first.

    Both compare interior points a second, since a grid's boundary is not solved for.
    """
    first = curve.samples[0]
    points = []
    for sample in curve.samples:
        workers = position(sample, axis)
        growth = workers / position(first, axis)
        work = sample.experiment.problem.interior_points / first.experiment.problem.interior_points
        ratio = Comparison(1.0, None) if sample is first else speed_up(first.times, sample.times)
        gain, efficiency = _multiplied(ratio, work), _multiplied(ratio, work / growth)
        points.append(Scaled(sample, workers, work / growth, gain, efficiency))
    return points


def _multiplied(ratio: Comparison, factor: float) -> Comparison:
    ends = ratio.interval and Interval(*(factor * end for end in ratio.interval))
    return Comparison(factor * ratio.value, ends)
