"""Each phase against the lower of two measured roofs: its own copy, and the arithmetic peak."""

from collections.abc import Sequence
from math import inf
from statistics import median
from typing import NamedTuple

from sp_study.analyse.samples import Sample
from sp_study.analyse.stats import Estimate, estimate, median_known
from sp_study.records.record import Record

MEMORY, ARITHMETIC = "memory", "arithmetic"


class Roof(NamedTuple):
    phase: str
    flops: float
    bytes: float
    time: Estimate
    copy_gb_per_s: float
    peak_gflop_per_s: float

    @property
    def gflop_per_s(self) -> float:
        return self.flops / self.time.median / 1e9

    @property
    def flops_a_byte(self) -> float:
        return self.flops / self.bytes if self.bytes else inf

    # Each roof is a least time, and not a rate, so that a transpose without flops has one too.
    @property
    def copy_seconds(self) -> float:
        return self.bytes / self.copy_gb_per_s / 1e9 if self.bytes else 0

    @property
    def arithmetic_seconds(self) -> float:
        return self.flops / self.peak_gflop_per_s / 1e9

    @property
    def name(self) -> str:
        return MEMORY if self.copy_seconds >= self.arithmetic_seconds else ARITHMETIC

    @property
    def share(self) -> float:
        return max(self.copy_seconds, self.arithmetic_seconds) / self.time.median


def roof_of(sample: Sample, phase_name: str, runs: Sequence[Record] = ()) -> Roof | None:
    """A phase's roof, from the medians of these runs, or else of all the sample's timer runs.

    No roof was measured for a simulated time, and an exchange is not bound by either.
    """
    if sample.rejection or sample.experiment.platform.is_simulated:
        return None
    measured = [
        (phase, record.peak_gflop_per_s)
        for record in runs or sample.profiled
        for phase in record.phases
        if record.peak_gflop_per_s and phase.name == phase_name
        if phase.flops is not None and phase.kind != "exchange"
    ]
    if not measured:
        return None
    phases, peaks = zip(*measured, strict=True)
    flops, moved = median(p.flops for p in phases), median(p.bytes for p in phases)
    time = estimate([p.seconds for p in phases])
    copy = median_known(p.copy_gb_per_s for p in phases)
    if not time.low or not (copy if moved else flops):
        return None
    return Roof(phase_name, flops, moved, time, copy or 0, median(peaks))


def roofs_of(sample: Sample) -> list[Roof]:
    return [roof for phase in sample.phases if (roof := roof_of(sample, phase.name))]
