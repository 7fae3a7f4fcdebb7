"""The record of one run."""

import re
from collections import Counter, defaultdict
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from sp_study.errors import NoRecordError, StudyError, explain, refuse_newer
from sp_study.problems import CLASSES, Problem
from sp_study.records.upgrade import contradiction, upgraded

SCHEMA = 1
# As in the benchmark, which gives no rate for a shorter time.
FEWEST_TICKS = 20
MANIFEST = "study.json"
# sys/simulate.sh prints this before any program's output, and our own report repeats it.
SIMULATED_NETWORK = re.compile(r"SIMULATED network: (.*\S)")

Positive = Annotated[int, Field(ge=1, le=10**9, strict=True)]
Amount = Annotated[float, Field(ge=0, le=1e30, strict=True)]
FiveNorms = Annotated[
    list[Annotated[float, Field(allow_inf_nan=False)] | None], Field(min_length=5, max_length=5)
]


class Norms(BaseModel):
    residual: FiveNorms
    error: FiveNorms


class Phase(BaseModel):
    name: str
    kind: Literal["compute", "transpose", "exchange"]
    calls: int
    seconds: Amount
    bytes: Amount
    flops: Amount | None = None
    copy_gb_per_s: Amount | None = None


class Machine(BaseModel, extra="allow"):
    host: str
    cpu: str | None = None
    isa: str | None = None
    mpi: str | None = None
    gpu: dict[str, Any] | None = None
    load: Amount | None = None


class GpuState(BaseModel):
    sm_clock_mhz: Amount | None = None
    memory_clock_mhz: Amount | None = None
    throttling: list[str] | None = None


class Place(BaseModel):
    host: str
    cpus: str | None = None
    cores: Amount | None = None
    threads: int = 1
    bound: bool | None = None
    numa_domains: Amount | None = None
    gpu: int | None = None
    gpu_id: str | None = None
    gpu_state: GpuState | None = None

    @property
    def cpu_numbers(self) -> set[int]:
        spans = re.findall(r"(\d{1,5})(?:-(\d{1,5}))?", self.cpus or "")
        return {cpu for first, last in spans for cpu in range(int(first), int(last or first) + 1)}


class SingleCheck(BaseModel):
    passed: bool | None


class Tuning(BaseModel):
    candidates: list[dict[str, Any]] = []

    def chose(self, key: str) -> bool:
        return len({str(candidate.get(key)) for candidate in self.candidates}) > 1


class Stamp(BaseModel):
    """What sp-study adds to a record that the benchmark wrote."""

    name: str
    machine: str | None = None
    launcher: str | None = None
    openmp: dict[str, str] = {}
    binary_sha256: str
    build: str | None = None
    build_index: int | None = None
    # Names the study file, commands and edits that the study's folder keeps.
    provenance: str | None = None


class Record(BaseModel):
    npb_class: str = Field(alias="class")
    grid: tuple[Positive, Positive, Positive]
    steps: Positive
    dt: Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
    backend: Literal["cpu", "cuda", "hip"]
    precision: Literal["double", "single"] = "double"
    # The options that can change the time, with the values that ran.
    case: dict[str, Any]
    tuning: Tuning | None = None
    # The routes of x, y and z, if the strategy takes one route for each direction.
    routes: tuple[str, str, str] | None
    # These are in `case` too, and are here to have their types checked.
    transpose: str | None
    tile: int | None = None
    variant: str | None = None
    exchange: str | None
    messages: str | None = None
    ranks: Positive
    rank_grid: tuple[int, int] | None = None
    threads: Annotated[int, Field(ge=0)]
    seconds: Annotated[list[Amount], Field(min_length=1)]
    verification: Literal["successful", "unsuccessful", "not-performed"]
    norms: Norms | None
    single_check: SingleCheck | None = None
    # The size of the arrays on the rank that has the most.
    memory_bytes: Amount | None = None
    phases: list[Phase] = []
    copy_gb_per_s: Amount | None = None
    peak_gflop_per_s: Amount | None = None
    # One for each repetition.
    joules: list[Amount | None] | None = None
    energy_scope: str | None = None
    program: str | None = None
    date: str | None = None
    job_id: str | None = None
    build: dict[str, Any] = {}
    machine: Machine
    placement: list[Place] = []
    local_axes: list[str] | None = None
    blas: str | None = None
    emulated: bool | None = None
    simulated: bool = False
    simulated_network: str | None = None
    threads_share_cores: bool | None = None
    too_few_threads: bool = False
    regions: bool = False
    clock_tick: Amount | None = None
    cpu_quota: Amount | None = None
    contended: bool | None = None
    # Only a record imported from another program's log has these three.
    notes: list[str] = []
    timers: bool = False
    dt_rounding: Amount | None = None
    study: Stamp | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if not self.program and not self.transpose:
            raise ValueError("it names neither a strategy nor a program")
        if self.npb_class != "U" and (self.grid, self.steps) != CLASSES.get(self.npb_class, ())[:2]:
            raise ValueError(f"its grid and steps are not those of class {self.npb_class}")
        if self.precision == "single" and self.verification == "successful":
            raise ValueError("a run in single precision cannot pass NPB's verification")
        if self.has_failed:
            return self
        phases = [p.seconds for p in self.phases if p.kind != "exchange" and self.backend == "cpu"]
        if min(self.seconds + phases) < FEWEST_TICKS * (self.clock_tick or 0):
            raise ValueError(
                f"its times are too short for a clock that ticks every {self.clock_tick:.3g} s; "
                "take a larger problem"
            )
        if min(self.seconds) < 1e-9:
            raise ValueError("it has a time of zero")
        if self.norms and None in self.norms.residual + self.norms.error:
            raise ValueError(f"a norm is not finite, yet verification is {self.verification}")
        return self

    @property
    def problem(self) -> Problem:
        return CLASSES.get(self.npb_class) or Problem(self.grid, self.steps, self.dt)

    @property
    def has_failed(self) -> bool:
        check = self.single_check
        return self.verification == "unsuccessful" or bool(check and check.passed is False)

    @property
    def build_name(self) -> str:
        """The name of the study's [[build]] that made the binary, or "" if there is none."""
        return (self.study and self.study.build) or ""

    @property
    def openmp(self) -> dict[str, str]:
        return self.study.openmp if self.study else {}

    @property
    def hosts(self) -> list[str]:
        return sorted({place.host for place in self.placement})

    @property
    def all_hosts(self) -> tuple[str, ...]:
        """Unlike `hosts`, it is not empty for a record without a placement."""
        return tuple(self.hosts) if len(self.hosts) > 1 else (self.machine.host,)

    @property
    def shares_a_gpu(self) -> bool:
        gpus = [(place.host, place.gpu_id) for place in self.placement if place.gpu_id]
        return len(set(gpus)) < len(gpus)

    @property
    def shares_cores(self) -> bool:
        """Whether it says that threads shared cores, or a host had more threads than CPUs."""
        if self.backend != "cpu" or self.simulated:
            return False
        cpus: dict[str, set[int]] = defaultdict(set)
        threads: Counter[str] = Counter()
        for place in self.placement:
            cpus[place.host] |= place.cpu_numbers
            threads[place.host] += place.threads
        return self.threads_share_cores or any(0 < len(cpus[h]) < threads[h] for h in threads)

    @property
    def is_bound(self) -> bool | None:
        """Whether every thread stayed on one core. None if that is unknown, or does not matter."""
        known = [place.bound for place in self.placement if place.bound is not None]
        return all(known) if known and self.backend == "cpu" and not self.simulated else None

    @property
    def spans_numa_domains(self) -> bool:
        is_wide = any((place.numa_domains or 0) > 1 for place in self.placement)
        return is_wide and self.backend == "cpu" and not self.simulated

    @property
    def is_crowded(self) -> bool:
        return self.shares_cores or self.shares_a_gpu

    @property
    def is_throttled(self) -> bool:
        """Whether a control group's quota or a GPU's own limits held it back."""
        states = (place.gpu_state for place in self.placement)
        has_quota = bool(self.cpu_quota) and not self.simulated
        return has_quota or any(state and state.throttling for state in states)

    @property
    def gpus(self) -> list[str]:
        """The GPUs in use, by UUID if known, since a scheduler may number every job's GPU 0."""
        used = (
            p for p in self.placement if self.backend != "cpu" and (p.gpu_id or p.gpu is not None)
        )
        return sorted({place.gpu_id or f"{place.host} {place.gpu}" for place in used})

    @property
    def with_timers(self) -> bool:
        return self.timers or bool(self.phases)

    @property
    def is_emulated(self) -> bool:
        return self.backend != "cpu" and bool(self.emulated)

    @property
    def machine_name(self) -> str:
        """The machine's name. Each simulated cluster gets its own, so that it is ranked apart."""
        name = (self.study and self.study.machine) or self.machine.host
        return f"{name}, simulating {self.simulated_network}" if self.simulated else name


def source_of(build: dict[str, Any]) -> dict[str, Any]:
    """The facts that the binaries of one build share, whatever their class."""
    return {key: value for key, value in build.items() if key not in ("class", "date")}


def parse_record(content: dict[str, Any]) -> Record:
    schema = content.get("schema")
    refuse_newer("schema", schema, SCHEMA)
    if schema != SCHEMA:
        raise NoRecordError("not a record (no valid schema)")
    if content.get("dry_run"):
        raise NoRecordError("a plan from --dry-run, not a result")
    if key := contradiction(content):
        raise StudyError(f"damaged record (its `case` and its other keys disagree on {key})")
    try:
        return Record.model_validate(upgraded(content))
    except ValidationError as error:
        raise StudyError(f"damaged record ({explain(error)})") from error
