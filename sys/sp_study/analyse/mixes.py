"""The choice of transposes for each direction that the phases predict to be the fastest."""

from dataclasses import dataclass
from statistics import median

from sp_study.analyse.break_even import Gain
from sp_study.analyse.samples import AXES, Sample, grouped
from sp_study.analyse.stats import UNDECIDED
from sp_study.factors import CONTROL, OF_THE_STRATEGY, TUNE


@dataclass(frozen=True)
class Mix:
    routes: tuple[str, ...]
    tile: int
    control: Sample
    gain: float
    undecided: list[str]
    measured: Sample | None

    @property
    def name(self) -> str:
        """The name in the form that --transpose takes."""
        return self.routes[0] if len(set(self.routes)) == 1 else ",".join(self.routes)


def best_mixes(gains: list[Gain], rivals: list[Sample]) -> list[Mix]:
    """Returns the best mix for each control.

    Tuned cases are left out, and so are strategies whose directions share copies.
    """
    separable = [gain for gain in gains if gain.sample.routes and not gain.sample.levels[TUNE]]
    mixes = []
    for evidence in grouped(separable, lambda gain: gain.control).values():
        if any(gain.withheld for gain in evidence):
            continue
        # A run has one tile for all of its directions.
        tiles = sorted({gain.sample.tile for gain in evidence})
        mixes.append(max((_best(evidence, tile, rivals) for tile in tiles), key=lambda m: m.gain))
    return mixes


def _best(evidence: list[Gain], tile: int, rivals: list[Sample]) -> Mix:
    control, routes, total, undecided = evidence[0].control, [], 0.0, []
    by_route = grouped(evidence, _route)
    tiled = {route for route, gains in by_route.items() if all(g.sample.tile for g in gains)}
    for axis in AXES:
        here = [gain for gain in evidence if gain.axis == axis]
        usable = [g for g in here if _route(g) not in tiled or g.sample.tile == tile]
        offers = grouped(usable, _route)
        # Several cases may have tried a route. Their median counts, since the best may be luck.
        nets = {CONTROL: 0.0} | {m: median(g.net.value for g in gs) for m, gs in offers.items()}
        route = max(nets, key=nets.__getitem__)
        routes.append(route)
        total += nets[route]
        rivalling = offers.values() if route == CONTROL else [offers[route]]
        disputed = any(len({gain.verdict for gain in same}) > 1 for same in rivalling)
        if disputed or any(gain.verdict == UNDECIDED for gain in offers.get(route, here)):
            undecided.append(axis)
    tile = tile if tiled & set(routes) else 0
    ran = (sample for sample in [control, *rivals] if _is_run_of(sample, routes, tile, control))
    return Mix(tuple(routes), tile, control, total, undecided, next(ran, None))


def _route(gain: Gain) -> str:
    return gain.sample.routes[AXES.index(gain.axis)]


def _is_run_of(sample: Sample, routes: list[str], tile: int, control: Sample) -> bool:
    local = map(AXES.index, control.local_axes)
    return (
        bool(sample.routes)
        and sample.but_for(*OF_THE_STRATEGY) == control.but_for(*OF_THE_STRATEGY)
        and tile in (0, sample.tile)
        and all(sample.routes[index] == routes[index] for index in local)
    )
