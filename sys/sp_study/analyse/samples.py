"""The runs of one case, and what sets cases apart."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from statistics import median
from typing import NamedTuple, TypeVar

from sp_study.analyse.stats import Estimate, estimate, median_known
from sp_study.define import openmp
from sp_study.files import fingerprint
from sp_study.problems import Problem
from sp_study.records.record import Phase, Record, source_of
from sp_study.text_tables import counted

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

AXES = "xyz"
CONTROL = "none"
METHODS = {CONTROL, "naive", "tiled", "blas"}
PLAIN_KERNELS = "plain"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def telling(descriptions: list[list[str]]) -> list[list[str]]:
    """Of each description, the parts that not all of them share."""
    differs = [len(set(column)) > 1 for column in zip(*descriptions, strict=True)]
    return [list(filter(None, compress(parts, differs))) for parts in descriptions]


class Platform(NamedTuple):
    machine: str
    backend: str
    cpu: str
    gpu: str
    is_simulated: bool = False

    @property
    def is_gpu(self) -> bool:
        return self.backend != "cpu"

    @property
    def title(self) -> str:
        device = self.gpu if self.is_gpu else self.cpu
        return f"{device or self.backend} on {self.machine}"


class Setting(NamedTuple):
    """What must be equal for two times to be ranked against each other."""

    platform: Platform
    problem: Problem
    ranks: int
    # Zero where a log does not say, or the ranks differ.
    threads: int
    uneven_threads: tuple[int, ...] = ()
    precision: str = "double"

    @property
    def is_single(self) -> bool:
        return self.precision == "single"

    @property
    def but_for_problem(self) -> Hashable:
        return self.platform, self.ranks, self.threads, self.uneven_threads, self.precision

    def qualified(self, text: str) -> str:
        """With what no title may leave out."""
        warnings = ["SIMULATED" * self.platform.is_simulated, "single precision" * self.is_single]
        return ", ".join(filter(None, [*warnings, text]))

    @property
    def problem_title(self) -> str:
        return self.qualified(self.problem.title)

    @property
    def workers(self) -> str:
        """Qualified, since every title has the workers."""
        return self.qualified(self._counts())

    def _counts(self) -> str:
        ranks = counted(self.ranks, "rank")
        if self.platform.is_gpu:
            return f"{self.platform.backend.upper()}, {ranks}"
        if counts := self.uneven_threads:
            return f"{ranks} of {min(counts)} to {max(counts)} threads, {sum(counts)} in all"
        threads = counted(self.threads, "thread") if self.threads else "unknown threads"
        return threads if self.ranks == 1 else f"{ranks} of {threads}"

    @property
    def title(self) -> str:
        return f"{self.problem.title}, {self.workers}"


class Variant(NamedTuple):
    """What a study varies within a setting. The name is a strategy's or another program's."""

    name: str
    imported: bool
    tile: int
    exchange: str
    rank_grid: str
    isa: str
    direct_buffers: bool
    # Empty for the plain kernels and for MPI, of which released records say nothing.
    kernels: str = ""
    carrier: str = ""
    tuned: bool = False

    @property
    def messages(self) -> str:
        ways = [self.exchange, "direct buffers" * self.direct_buffers, self.carrier]
        return ", ".join(filter(None, ways))

    @property
    def form(self) -> list[str]:
        return [self.name, self.kernels and f"variant {self.kernels}", "tuned" * self.tuned]

    @property
    def label(self) -> str:
        tile = f"tile {self.tile}" if self.tile else ""
        return ", ".join(filter(None, [*self.form, tile, self.messages]))

    @property
    def methods(self) -> tuple[str, ...]:
        """The transposes of x, y and z, if the strategy is a mix or one of its plain cases."""
        parts = self.name.split(",") if "," in self.name else [self.name] * len(AXES)
        is_mix = not self.imported and len(parts) == len(AXES) and set(parts) <= METHODS
        return tuple(parts) if is_mix else ()

    @property
    def is_control(self) -> bool:
        return set(self.methods) == {CONTROL}

    @property
    def decomposition(self) -> tuple[str, str]:
        return self.messages, self.rank_grid


class PhaseCost(NamedTuple):
    name: str
    kind: str
    time: Estimate
    bytes: float
    copy_gb_per_s: float | None

    @property
    def seconds(self) -> float:
        return self.time.median

    @property
    def gb_per_s(self) -> float | None:
        """Bytes sent between ranks are no memory traffic, so exchanges have no rate here."""
        measurable = self.kind != "exchange" and self.seconds > 0 and self.bytes > 0
        return self.bytes / self.seconds / 1e9 if measurable else None

    @property
    def of_copy(self) -> float | None:
        return self.gb_per_s / self.copy_gb_per_s if self.gb_per_s and self.copy_gb_per_s else None


@dataclass(eq=False)
class Sample:
    """The runs of one variant of one build in one setting."""

    setting: Setting
    variant: Variant
    build: str
    launcher: str
    openmp: str
    blas: str
    records: list[Record]
    build_name: str = ""
    label: str = ""
    marks: list[str] = field(default_factory=list)
    rejection: str | None = None

    @property
    def names(self) -> list[str]:
        """What --baseline and --case may call it."""
        return list(filter(None, [self.variant.name, self.label, self.records[0].build_name]))

    @property
    def build_place(self) -> tuple[int, str]:
        """Sorts a study's builds as its file lists them."""
        study = self.records[0].study
        return (study and study.build_index) or 0, self.build_name

    @property
    def case_title(self) -> str:
        return f"{self.setting.title}: {self.label}"

    @property
    def full_title(self) -> str:
        return f"{self.label} ({self.setting.title}, {self.setting.platform.title})"

    @property
    def but_for_tile(self) -> Hashable:
        conditions = self.build, self.launcher, self.openmp, self.blas
        return self.setting, self.variant._replace(tile=0), conditions

    @property
    def local_axes(self) -> list[str]:
        """The directions that the strategy governs; an exchange has the others."""
        record = self.records[0]
        return [a for a in AXES if a in (record.local_axes or (AXES if record.ranks == 1 else "x"))]

    @cached_property
    def source(self) -> str:
        """The same for the binaries of one build, whatever their class and day."""
        record = self.records[0]
        return fingerprint([source_of(record.build), record.build_name])[:8]

    @cached_property
    def binding(self) -> str:
        """The OpenMP variables but for the thread count, which is part of the setting."""
        variables = self.records[0].openmp
        return openmp.as_text({k: v for k, v in variables.items() if k != openmp.THREADS})

    @cached_property
    def profiled(self) -> list[Record]:
        return [record for record in self.records if record.phases]

    @cached_property
    def timed(self) -> list[Record]:
        """Timers slow a run with many phases more than one with few, so plain runs count."""
        return [record for record in self.records if not record.with_timers] or self.records

    @cached_property
    def times(self) -> list[float]:
        return [seconds for record in self.timed for seconds in record.seconds]

    @cached_property
    def time(self) -> Estimate:
        return estimate(self.times)

    @property
    def mops(self) -> float | None:
        rate = self.setting.problem.million_operations / self.time.median
        return rate if rate > 0 else None

    @cached_property
    def phases(self) -> list[PhaseCost]:
        every = ((phase, r.copy_rate(phase)) for r in self.profiled for phase in r.phases)
        return list(map(_cost, grouped(every, lambda run: (run[0].name, run[0].kind)).values()))

    @property
    def has_bandwidth(self) -> bool:
        return any(phase.of_copy for phase in self.phases)


def _cost(runs: list[tuple[Phase, float | None]]) -> PhaseCost:
    phases, copies = zip(*runs, strict=True)
    time, moved = estimate([p.seconds for p in phases]), median(p.bytes for p in phases)
    return PhaseCost(phases[0].name, phases[0].kind, time, moved, median_known(copies))
