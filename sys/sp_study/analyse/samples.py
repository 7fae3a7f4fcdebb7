"""A sample holds the runs of one case. An experiment is what samples must share to be ranked."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple, TypeVar

from sp_study import factors
from sp_study.analyse.stats import Estimate, estimate, median_known
from sp_study.factors import CONTROL, Factor, Levels
from sp_study.problems import Problem
from sp_study.records.record import Phase, Record
from sp_study.text_tables import counted

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

AXES = "xyz"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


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


class Experiment(NamedTuple):
    """What two runs must share for their times to be ranked together."""

    platform: Platform
    problem: Problem
    ranks: int
    # Zero if an imported log does not give the count, or if the ranks have different counts.
    threads: int
    uneven_threads: tuple[int, ...] = ()
    precision: str = "double"

    @property
    def is_single(self) -> bool:
        return self.precision == "single"

    @property
    def but_for_problem(self) -> Hashable:
        return tuple(part for part in self if part is not self.problem)

    def qualified(self, text: str) -> str:
        """Puts "SIMULATED" and "single precision" before the text, where they apply."""
        warnings = [
            ("SIMULATED" if self.platform.is_simulated else ""),
            ("single precision" if self.is_single else ""),
        ]
        return ", ".join(filter(None, [*warnings, text]))

    @property
    def problem_title(self) -> str:
        return self.qualified(self.problem.title)

    @property
    def workers(self) -> str:
        """Describes the ranks and threads, after any warnings, since every title includes this."""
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

    @property
    def title_but_for_problem(self) -> str:
        return f"{self.workers}; {self.platform.title}"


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


@dataclass(frozen=True, eq=False)
class Sample:
    """The runs that are equal in every factor."""

    levels: Levels
    records: tuple[Record, ...]
    build_name: str = ""
    label: str = ""
    marks: tuple[str, ...] = ()
    rejection: str | None = None

    def but_for(self, *ignored: Factor) -> Hashable:
        """Returns a key that is equal for samples that differ only in the ignored factors."""
        return factors.but_for(self.levels, *ignored)

    @cached_property
    def experiment(self) -> Experiment:
        own = self.levels
        hardware = (own[f] for f in (factors.MACHINE, factors.BACKEND, factors.CPU, factors.GPU))
        platform = Platform._make([*hardware, own[factors.NETWORK] is not None])
        threads, uneven = own[factors.THREADS]
        problem, ranks = own[factors.PROBLEM], own[factors.RANKS]
        return Experiment(platform, problem, ranks, threads, uneven, own[factors.PRECISION])

    @property
    def name(self) -> str:
        """The name of the strategy or, for an imported log, of the other program."""
        return str(self.levels[factors.PROGRAM] or self.levels[factors.STRATEGY])

    @property
    def is_imported(self) -> bool:
        return self.levels[factors.PROGRAM] is not None

    @property
    def tile(self) -> int:
        return self.levels[factors.TILE] or 0

    @property
    def layout(self) -> str | None:
        """The resident layout, or None for another program or a strategy in one of its own."""
        layout = factors.LAYOUT.value(self.records[0])
        return str(layout) if layout in factors.SHARED_LAYOUTS else None

    @property
    def has_own_solver(self) -> bool:
        return self.name == "fused" and not self.is_imported

    @property
    def binary(self) -> str:
        return str(self.levels[factors.BINARY])

    @property
    def routes(self) -> tuple[str, ...]:
        """The routes of x, y and z. Empty unless the strategy is a mix or can be part of one."""
        return self.records[0].routes or ()

    @property
    def is_control(self) -> bool:
        return set(self.routes) == {CONTROL}

    @property
    def names(self) -> list[str]:
        """The names by which --baseline and --case can select it.

        The name with the layout is listed too, since a label leaves out the default layout.
        """
        in_layout = self.layout and f"{self.name}, {self.layout}"
        return list(filter(None, [self.name, self.label, in_layout, self.records[0].build_name]))

    @property
    def build_place(self) -> tuple[int, str]:
        """A sort key that puts builds in the order of the study file."""
        study = self.records[0].study
        return (study and study.build_index) or 0, self.build_name

    @property
    def case_title(self) -> str:
        return f"{self.experiment.title}: {self.label}"

    @property
    def full_title(self) -> str:
        return f"{self.label} ({self.experiment.title}, {self.experiment.platform.title})"

    @property
    def local_axes(self) -> list[str]:
        """The directions that the strategy solves. An exchange solves those cut between ranks."""
        record = self.records[0]
        return [a for a in AXES if a in (record.local_axes or (AXES if record.ranks == 1 else "x"))]

    @cached_property
    def all_profiled(self) -> list[Record]:
        return [record for record in self.records if record.phases]

    @cached_property
    def all_timed(self) -> list[Record]:
        """The runs without timers, if there are any.

        Timers would bias a comparison, since they cost more in a strategy with more phases.
        """
        return [record for record in self.records if not record.with_timers] or [*self.records]

    @cached_property
    def profiled(self) -> list[Record]:
        """The runs that give the case its phases."""
        return _undisturbed(self.all_profiled)

    @cached_property
    def timed(self) -> list[Record]:
        """The runs that give the case its time."""
        return _undisturbed(self.all_timed)

    @property
    def has_enough_runs(self) -> bool:
        return self.time.has_interval and not self.timed[0].contended

    @cached_property
    def times(self) -> list[float]:
        return [seconds for record in self.timed for seconds in record.seconds]

    @cached_property
    def time(self) -> Estimate:
        return estimate(self.times)

    @property
    def mops(self) -> float | None:
        rate = self.experiment.problem.million_operations / self.time.median
        return rate if rate > 0 else None

    @cached_property
    def phases(self) -> list[PhaseCost]:
        every = (phase for record in self.profiled for phase in record.phases)
        return list(map(_cost, grouped(every, lambda phase: (phase.name, phase.kind)).values()))

    @property
    def has_bandwidth(self) -> bool:
        return any(phase.of_copy for phase in self.phases)


def differences(
    samples: Iterable[Sample], among: Iterable[Factor] = factors.PARTING
) -> list[Factor]:
    return factors.differing((sample.levels for sample in samples), among)


def _undisturbed(records: list[Record]) -> list[Record]:
    """Contended runs are shown if there are no others, but no verdict rests on them."""
    return [record for record in records if not record.contended] or records


def _cost(phases: list[Phase]) -> PhaseCost:
    copies = (phase.copy_gb_per_s for phase in phases)
    time, moved = estimate([p.seconds for p in phases]), median(p.bytes for p in phases)
    return PhaseCost(phases[0].name, phases[0].kind, time, moved, median_known(copies))
