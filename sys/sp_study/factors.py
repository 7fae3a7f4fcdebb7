"""The factors of a run: all that can change its time, and so makes two runs unlike.

A new option of the benchmark is one row at the end of FACTORS. Studies can then sweep it, and the
reports keep its values apart, name them and give them a column.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal

from sp_study.files import fingerprint
from sp_study.records.record import Record, source_of
from sp_study.text_tables import counted

# A factor's value in one run. None means that it has no effect there, or is at its default.
Level = Any
Levels = Mapping["Factor", Level]
# The `case` of a record or of a plan.
Options = Mapping[str, Any]

# The strategy without transposes, against which those of the others are weighed.
CONTROL = "none"
# Every strategy can have these. Each back end has one more, for fused alone.
SHARED_LAYOUTS = ("structs", "planar")


class Role(Enum):
    EXPERIMENT = auto()  # Only runs that agree in it are ranked together; see Experiment.
    METHOD = auto()  # It is what a study compares, so every label names it.
    DETAIL = auto()  # A label names it only to tell two cases apart.
    CONDITION = auto()  # Like DETAIL, and a ranking that mixes its levels carries a warning.
    POOLED = auto()  # Runs that differ only in it belong to the same sample.


@dataclass(frozen=True, eq=False)
class Factor:
    # Its key in a record's `case`, which is the benchmark's option without the dashes.
    key: str
    role: Role
    # What messages call it.
    noun: str
    label: str | Callable[[Level], str] = "{}"
    column: str | None = None
    # The level that runs had before the option existed. Labels leave it out.
    default: Level = None
    # Gives that level for a record, where it is not the same for all.
    default_in: Callable[[Record], Level] | None = None
    # Reads the level from a record, for a factor that is not an option of the benchmark.
    read: Callable[[Record], Level] | None = None
    # Whether it needs several ranks. A run on one rank then starts each level's scaling curve.
    is_between_ranks: bool = False
    # Its key in a study's [matrix], and the type of one value there.
    study_key: str | None = None
    study_type: Any = str
    # Says whether it affects a case. By default it does if the case's plan gives it a value.
    has_effect: Callable[[Options], object] | None = None
    # The benchmark's arguments for a value, if they are not "--KEY VALUE".
    option: str | None = None
    # How a value appears in the name of a case's folder.
    in_name: str = "{}"
    # Whether the benchmark accepts it for any case. A study then fixes it at the plan's value.
    is_pinned: bool = False
    # The benchmark's option that lists what "all" stands for.
    listing: str | None = None

    def value(self, record: Record) -> Level:
        value = self.read(record) if self.read else record.case.get(self.key)
        return json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value

    def level(self, record: Record) -> Level:
        """Returns the value, or None if it is the default or --tune chose it.

        Tuned runs are thus one case, whatever each of them chose.
        """
        value = None if record.tuning and record.tuning.chose(self.key) else self.value(record)
        default = self.default_in(record) if self.default_in else self.default
        return None if value == default else value

    def words(self, level: Level) -> str:
        if level is None:
            return ""
        return self.label(level) if callable(self.label) else self.label.format(level)

    def affects(self, options: Options) -> bool:
        if self.has_effect:
            return bool(self.has_effect(options))
        return options.get(self.key) is not None

    def arguments(self, value: Level) -> list[str]:
        return [self.option.format(value)] if self.option else [f"--{self.key}", str(value)]


def _gpu_model(record: Record) -> str:
    gpu = record.machine.gpu if record.backend != "cpu" else None
    return str(gpu.get("name") or "") if gpu else ""


def _threads(record: Record) -> tuple[int, tuple[int, ...]]:
    """Returns the thread count that all ranks share or, if they differ, 0 and each rank's count."""
    if record.backend != "cpu":
        return 1, ()
    counts = tuple(sorted(place.threads for place in record.placement))
    return (0, counts) if len(set(counts)) > 1 else (record.threads, ())


def _source(record: Record) -> str:
    """Returns a fingerprint that all binaries of one build share, whatever their class and date."""
    return fingerprint([source_of(record.build), record.build_name])[:8]


def _binary(record: Record) -> str:
    """Returns a fingerprint of the binary and of its build's name.

    The name counts because a study may run one binary under two names, to measure the noise.
    """
    name = [record.build_name] if record.build_name else []
    return fingerprint([record.build, record.study and record.study.binary_sha256, *name])[:8]


def _binding(record: Record) -> str | None:
    """Returns the OpenMP variables as text, except the thread count, which is its own factor."""
    variables = sorted(item for item in record.openmp.items() if item[0] != "OMP_NUM_THREADS")
    return " ".join(map("=".join, variables)) or None


def _unknown_options(record: Record) -> str | None:
    known = {"grid", "steps", "dt", *(factor.key for factor in FACTORS if not factor.read)}
    options = sorted((k, v) for k, v in record.case.items() if k not in known and v is not None)
    return ", ".join(f"{key} {value}" for key, value in options) or None


def _between_ranks(read: Callable[[Record], Level]) -> Callable[[Record], Level]:
    return lambda record: (read(record) or None) if record.ranks > 1 else None


def _usual_layout(record: Record) -> str:
    if record.transpose != "fused":
        return SHARED_LAYOUTS[0]
    return "bundles" if record.backend == "cpu" else "bricks"


def _on_gpu(options: Options) -> bool:
    return bool(options["backend"] != "cpu")


EXPERIMENT, METHOD, DETAIL = Role.EXPERIMENT, Role.METHOD, Role.DETAIL
CONDITION, POOLED = Role.CONDITION, Role.POOLED

FACTORS = [
    MACHINE := Factor(
        "machine", EXPERIMENT, "machine", column="machine", read=lambda r: r.machine_name
    ),
    BACKEND := Factor("backend", EXPERIMENT, "back end", column="backend"),
    CPU := Factor("cpu", EXPERIMENT, "CPU model", column="cpu", read=lambda r: r.machine.cpu or ""),
    GPU := Factor("gpu", EXPERIMENT, "GPU model", column="gpu", read=_gpu_model),
    NETWORK := Factor(
        "network",
        EXPERIMENT,
        "simulated network",
        read=lambda r: (r.simulated_network or "unknown") if r.simulated else None,
    ),
    PROBLEM := Factor("problem", EXPERIMENT, "problem", read=lambda r: r.problem),
    RANKS := Factor("rank count", EXPERIMENT, "ranks", column="ranks", read=lambda r: r.ranks),
    THREADS := Factor("threads", EXPERIMENT, "threads", read=_threads),
    PRECISION := Factor(
        "precision", EXPERIMENT, "precision", column="precision", read=lambda r: r.precision
    ),
    PROGRAM := Factor("program", METHOD, "program", column="program", read=lambda r: r.program),
    STRATEGY := Factor("transpose", METHOD, "strategy", column="strategy"),
    VARIANT := Factor(
        "variant",
        METHOD,
        "variant",
        "variant {}",
        "variant",
        default="plain",
        study_key="variants",
        listing="--list-variants",
    ),
    TUNE := Factor(
        "tune",
        METHOD,
        "tuning",
        "tuned",
        "tuned",
        default=False,
        study_key="tune",
        study_type=bool,
        option="--tune",
        in_name="tuned",
    ),
    TILE := Factor(
        "tile",
        METHOD,
        "tile",
        "tile {}",
        "tile",
        study_key="tiles",
        study_type=int,
        in_name="tile{}",
        is_pinned=True,
    ),
    EXCHANGE := Factor(
        "exchange",
        METHOD,
        "exchange",
        column="exchange",
        is_between_ranks=True,
        study_key="exchanges",
        is_pinned=True,
    ),
    BUFFERS := Factor(
        "buffers",
        METHOD,
        "buffers",
        "{} buffers",
        default="stage",
        is_between_ranks=True,
        study_key="buffers",
        study_type=Literal["stage", "direct"],
        option="--{}-buffers",
    ),
    MESSAGES := Factor(
        "messages",
        METHOD,
        "message carrier",
        column="messages",
        default="mpi",
        is_between_ranks=True,
        study_key="messages",
        has_effect=lambda options: _on_gpu(options) and options["messages"],
    ),
    RANK_GRID := Factor("ranks", DETAIL, "rank grid", column="rank_grid"),
    ISA := Factor(
        "isa",
        CONDITION,
        "instruction set",
        column="isa",
        study_key="isas",
        has_effect=lambda options: not _on_gpu(options),
    ),
    SOURCE := Factor("source", CONDITION, "build", read=_source),
    BINARY := Factor("binary", CONDITION, "build", column="build", read=_binary),
    LAUNCHER := Factor(
        "launcher",
        CONDITION,
        "launcher",
        column="launcher",
        read=lambda r: r.study and r.study.launcher,
    ),
    OPENMP := Factor("openmp", CONDITION, "OpenMP settings", read=_binding),
    BLAS := Factor("blas", DETAIL, "BLAS library", column="blas", read=lambda r: r.blas),
    DEVICE := Factor(
        "device",
        POOLED,
        "device",
        study_key="devices",
        study_type=int,
        in_name="gpu{}",
        has_effect=lambda options: _on_gpu(options) and not options["ranks"],
    ),
    Factor("timers", POOLED, "timers"),
    Factor("repeat", POOLED, "repetitions"),
    MPI := Factor(
        "mpi",
        CONDITION,
        "MPI library",
        column="mpi",
        is_between_ranks=True,
        read=_between_ranks(lambda r: r.machine.mpi),
    ),
    HOSTS := Factor(
        "hosts",
        CONDITION,
        "host count",
        lambda count: counted(count, "host"),
        "hosts",
        read=_between_ranks(lambda r: len(r.hosts)),
    ),
    GPUS := Factor(
        "gpus",
        CONDITION,
        "GPU count",
        lambda count: counted(count, "GPU"),
        "gpus",
        read=_between_ranks(lambda r: len(r.gpus)),
    ),
    Factor(
        "other options", CONDITION, "other options", column="other_options", read=_unknown_options
    ),
    LAYOUT := Factor(
        "layout",
        METHOD,
        "layout",
        column="layout",
        default=SHARED_LAYOUTS[0],
        default_in=_usual_layout,
        study_key="layouts",
    ),
    BLOCK := Factor(
        "block",
        METHOD,
        "block",
        "block {}",
        "block",
        study_key="blocks",
        study_type=int,
        in_name="block{}",
    ),
    Factor(
        "bound",
        CONDITION,
        "thread binding",
        lambda is_bound: "bound" if is_bound else "unbound",
        "bound",
        read=lambda record: record.is_bound,
    ),
]

PARTING = [factor for factor in FACTORS if factor.role is not POOLED]
SWEPT = [factor for factor in FACTORS if factor.study_key]
BETWEEN_RANKS = [factor for factor in FACTORS if factor.is_between_ranks]
BUILD = (SOURCE, BINARY)
OF_THE_BUILD = (*BUILD, BLAS, MPI)
# A host that ran its own study has its own name and binary.
OF_THE_HOST = (MACHINE, BINARY)
# What the benchmark chooses unless it is told, so that two builds may choose differently.
CHOSEN_BY_DEFAULT = (VARIANT, TILE, BLOCK, EXCHANGE, RANK_GRID, ISA)
# These belong to a strategy, so a case may differ in them from its control, `none`.
OF_THE_STRATEGY = (STRATEGY, VARIANT, TUNE, TILE, BLOCK, BLAS)
# Of a strategy's cases that differ only in these, the fastest is its "best tile".
OF_THE_TILE = (TILE, BLOCK)


def in_role(*roles: Role) -> list[Factor]:
    return [factor for factor in FACTORS if factor.role in roles]


def levels_of(record: Record) -> dict[Factor, Level]:
    return {factor: factor.level(record) for factor in PARTING}


def but_for(levels: Levels, *ignored: Factor) -> tuple[Level, ...]:
    """Returns a key that is equal for runs that differ only in the ignored factors."""
    return tuple(levels[factor] for factor in PARTING if factor not in ignored)


def differing(runs: Iterable[Levels], among: Iterable[Factor] = PARTING) -> list[Factor]:
    runs = list(runs)
    return [factor for factor in among if len({levels[factor] for levels in runs}) > 1]


def nouns(factors: Iterable[Factor]) -> list[str]:
    return list(dict.fromkeys(factor.noun for factor in factors))


def plural_nouns(factors: Iterable[Factor]) -> list[str]:
    return [re.sub("y$", "ie", noun).removesuffix("s") + "s" for noun in nouns(factors)]


def words_for(levels: Levels, factors: Iterable[Factor]) -> list[str]:
    return list(filter(None, (factor.words(levels[factor]) for factor in factors)))
