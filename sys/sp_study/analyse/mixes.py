"""The choice of transposes for each direction that the phases predict to be the fastest."""

from dataclasses import dataclass
from statistics import median

from sp_study.analyse.break_even import Gain
from sp_study.analyse.samples import AXES, CONTROL, Sample, grouped
from sp_study.analyse.stats import UNDECIDED


@dataclass(frozen=True)
class Mix:
    methods: tuple[str, ...]
    tile: int
    control: Sample
    gain: float
    undecided: list[str]
    measured: Sample | None

    @property
    def name(self) -> str:
        """As --transpose takes it."""
        return self.methods[0] if len(set(self.methods)) == 1 else ",".join(self.methods)


def best_mixes(gains: list[Gain], rivals: list[Sample]) -> list[Mix]:
    """One for each control. A strategy whose directions share copies lends to no mix."""
    separable = [gain for gain in gains if gain.sample.variant.methods]
    mixes = []
    for evidence in grouped(separable, lambda gain: gain.control).values():
        # A run has one tile for all of its directions.
        tiles = sorted({gain.sample.variant.tile for gain in evidence})
        mixes.append(max((_best(evidence, tile, rivals) for tile in tiles), key=lambda m: m.gain))
    return mixes


def _best(evidence: list[Gain], tile: int, rivals: list[Sample]) -> Mix:
    control, methods, total, undecided = evidence[0].control, [], 0.0, []
    for axis in AXES:
        here = [gain for gain in evidence if gain.axis == axis]
        usable = [g for g in here if _method(g) != "tiled" or g.sample.variant.tile == tile]
        offers = grouped(usable, _method)
        # Several cases may have tried a method. Their best would be the luckiest.
        nets = {CONTROL: 0.0} | {m: median(g.net.value for g in gs) for m, gs in offers.items()}
        method = max(nets, key=nets.__getitem__)
        methods.append(method)
        total += nets[method]
        rivalling = offers.values() if method == CONTROL else [offers[method]]
        disputed = any(len({gain.verdict for gain in same}) > 1 for same in rivalling)
        if disputed or any(gain.verdict == UNDECIDED for gain in offers.get(method, here)):
            undecided.append(axis)
    tile = tile if "tiled" in methods else 0
    sources = {control.source} | {gain.sample.source for gain in evidence}
    ran = (
        sample
        for sample in [control, *rivals]
        if sample.source in sources and _is_run_of(sample, methods, tile, control)
    )
    return Mix(tuple(methods), tile, control, total, undecided, next(ran, None))


def _method(gain: Gain) -> str:
    return gain.sample.variant.methods[AXES.index(gain.axis)]


def _is_run_of(sample: Sample, methods: list[str], tile: int, control: Sample) -> bool:
    variant, local = sample.variant, map(AXES.index, control.local_axes)
    return (
        bool(variant.methods)
        and variant.decomposition == control.variant.decomposition
        and tile in (0, variant.tile)
        and all(variant.methods[index] == methods[index] for index in local)
    )
