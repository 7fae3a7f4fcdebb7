"""Samples that lie on one curve: over problem size, tile size or the number of workers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product

from sp_study.analyse.break_even import Gain, transpose_costs
from sp_study.analyse.choice import place_in_order
from sp_study.analyse.samples import AXES, Sample, differences, grouped
from sp_study.factors import (
    BETWEEN_RANKS,
    BINARY,
    BLOCK,
    CONDITION,
    DETAIL,
    EXPERIMENT,
    GPUS,
    HOSTS,
    LAYOUT,
    METHOD,
    MPI,
    RANK_GRID,
    SOURCE,
    TILE,
    Factor,
    in_role,
    words_for,
)
from sp_study.text_tables import counted


@dataclass(frozen=True)
class Curve:
    label: str
    samples: list[Sample]
    thinned: bool
    # The direction whose transposes it shows, or "" if it shows whole runs.
    direction: str = ""


@dataclass(frozen=True)
class Sweep:
    """The curves of one figure. All are from one platform."""

    title: str
    curves: list[Curve]
    axis: str = "points"
    weak: bool = False
    gains: dict[tuple[Sample, str], Gain] = field(default_factory=dict)

    @property
    def scaling_title(self) -> str:
        return f"{'Weak' if self.weak else 'Strong'} scaling: {self.title}"

    @property
    def samples(self) -> list[Sample]:
        return list(dict.fromkeys(sample for curve in self.curves for sample in curve.samples))


def by_layout(curves: list[Curve]) -> dict[str, list[Curve]]:
    """Groups the curves by layout.

    A curve without a layout is in every group. Unless there are several layouts, the result is one
    group with an empty name.
    """
    found = set(filter(None, (curve.samples[-1].layout for curve in curves)))
    layouts = sorted(found, key=lambda name: (name != LAYOUT.default, name))
    return {name: _in_layout(curves, name) for name in layouts} if len(found) > 1 else {"": curves}


def _in_layout(curves: list[Curve], layout: str) -> list[Curve]:
    """Returns a layout's curves without the layout in their labels.

    fused keeps it, since fused in its own layout may stand beside it.
    """
    return [
        curve
        if curve.samples[-1].has_own_solver
        else replace(curve, label=curve.label.replace(f", {LAYOUT.words(layout)}", ""))
        for curve in curves
        if curve.samples[-1].layout in (layout, None)
    ]


def position(sample: Sample, axis: str) -> int:
    experiment = sample.experiment
    return experiment.problem.points if axis == "points" else int(getattr(experiment, axis))


def size_sweeps(samples: list[Sample], each_tile: bool = False) -> Iterator[Sweep]:
    for alike in grouped(samples, lambda sample: sample.experiment.but_for_problem).values():
        if curves := _curves(alike, "points", each_tile):
            yield Sweep(alike[0].experiment.workers, curves)


def scaling_sweeps(samples: list[Sample], each_tile: bool = False) -> Iterator[Sweep]:
    countable = [sample for sample in samples if sample.experiment.threads]
    for axis, kept in product(("ranks", "threads"), (None, "points", "interior_points")):
        yield from _scaling_sweeps(countable, axis, kept, each_tile)


def _scaling_sweeps(
    samples: list[Sample], axis: str, kept: str | None, each_tile: bool
) -> Iterator[Sweep]:
    """Yields the sweeps over `axis`, which is "ranks" or "threads".

    If `kept` is None the problem stays the same, which is strong scaling. Otherwise it names the
    count of points that stays the same per worker, as do the steps, which is weak scaling.
    """

    def constant(sample: Sample) -> tuple[object, str]:
        platform, problem, ranks, threads, _, _ = experiment = sample.experiment
        share, load = None, problem.title
        if kept:
            share = Fraction(getattr(problem, kept), position(sample, axis))
            load = f"{round(share):,} {kept.replace('_', ' ')} a {axis[:-1]}, {problem.steps} steps"
        held = (
            counted(ranks, "rank") if axis == "threads" else f"{counted(threads, 'thread')} a rank"
        )
        held = experiment.qualified(platform.backend.upper() if platform.is_gpu else held)
        return (platform, share), f"{load}, {held}"

    for (_, title), alike in grouped(samples, constant).items():
        if curves := _curves(alike, axis, each_tile):
            yield Sweep(title, curves, axis, weak=bool(kept))


def time_for_a_point(sample: Sample) -> float:
    """Returns the seconds per interior point and step, so that unequal problems can be compared."""
    problem = sample.experiment.problem
    return sample.time.median / problem.steps / problem.interior_points


def _curves(samples: list[Sample], axis: str, each_tile: bool) -> list[Curve]:
    """Groups the samples into curves along `axis`, keeping the fastest case at each x.

    A curve may mix tile sizes, unless `each_tile` is set.
    """

    free = [*in_role(EXPERIMENT), *BETWEEN_RANKS, RANK_GRID, BINARY, HOSTS, GPUS]
    free += [BLOCK] if each_tile else [BLOCK, TILE]
    kinds = grouped(sorted(samples, key=place_in_order), lambda sample: sample.but_for(*free))
    spread = [HOSTS, GPUS] if _spread_was_chosen(samples, axis) else []
    lines = [line for alike in kinds.values() for line in _by_ways(alike, BETWEEN_RANKS + spread)]
    details = [f for f in in_role(DETAIL, CONDITION) if f in (MPI, *spread) or f not in free]
    curves = []
    by_method = grouped(lines, _method)
    for members in lines:
        method = _method(members)
        places = grouped(members, lambda sample: position(sample, axis))
        points = [min(places[x], key=time_for_a_point) for x in sorted(places)]
        apart = differences((twin[-1] for twin in by_method[method]), details)
        words = [
            method,
            *words_for(members[-1].levels, (f for f in apart if f is not SOURCE)),
        ]
        if SOURCE in apart:
            words.append("build " + " + ".join(dict.fromkeys(s.build_name for s in points)))
        if len(points) > 1:
            curves.append(Curve(", ".join(words), points, thinned=len(points) < len(members)))
    return curves


def _spread_was_chosen(samples: list[Sample], axis: str) -> bool:
    """Whether the study varied the number of hosts or GPUs on purpose.

    If that number only grows with the workers, the runs belong on one curve.
    """
    places = grouped(samples, lambda sample: 0 if axis == "points" else position(sample, axis))
    own = ([sample for sample in same if not sample.is_imported] for same in places.values())
    return any(differences(same, [HOSTS, GPUS]) for same in own)


def _by_ways(alike: list[Sample], between_ranks: list[Factor]) -> list[list[Sample]]:
    """Splits the samples into curves by how their ranks communicate.

    A run on one rank exchanges nothing, so it starts every one of these curves.
    """
    alone = [sample for sample in alike if sample.experiment.ranks == 1]
    together = (sample for sample in alike if sample.experiment.ranks > 1)
    ways = grouped(together, lambda s: str([s.levels[factor] for factor in between_ranks]))
    return [alone + ways[way] for way in sorted(ways)] or [alone]


def _method(members: list[Sample]) -> str:
    """Returns the words for a curve's method.

    The tile is described from all the members, drawn or not, so that all panels use one label.
    """
    levels = members[-1].levels
    words = (
        _tile(members) if f is TILE else f.words(levels[f])
        for f in in_role(METHOD)
        if f is not BLOCK
    )
    return ", ".join(filter(None, words))


def _tile(members: list[Sample]) -> str:
    tile, *others = {sample.tile for sample in members}
    return "best tile" if others else f"tile {tile}" if tile else ""


def gain_sweeps(gains: list[Gain], each_tile: bool = False) -> Iterator[Sweep]:
    for alike in grouped(gains, lambda gain: gain.sample.experiment.but_for_problem).values():
        curves = [
            replace(curve, direction=axis)
            for axis in AXES
            for curve in _curves([g.sample for g in alike if g.axis == axis], "points", each_tile)
        ]
        if curves:
            by_case = {(gain.sample, gain.axis): gain for gain in alike}
            yield Sweep(alike[0].sample.experiment.workers, curves, gains=by_case)


def tile_sweeps(samples: list[Sample]) -> Iterator[Sweep]:
    tiled = (sample for sample in samples if sample.tile)
    for experiment, rivals in grouped(tiled, lambda sample: sample.experiment).items():
        if curves := [curve for axis in AXES for curve in _tile_curves(rivals, axis)]:
            yield Sweep(experiment.title, curves, "tile")


def _tile_curves(rivals: list[Sample], axis: str) -> list[Curve]:
    costly = sorted((s for s in rivals if transpose_costs(s, axis)), key=place_in_order)
    return [
        Curve(tiles[0].label.replace(f", tile {tiles[0].tile}", ""), tiles, False, axis)
        for tiles in grouped(costly, lambda sample: sample.but_for(TILE)).values()
        if len(tiles) > 1
    ]
