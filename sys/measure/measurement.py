"""Runs a case of the benchmark, keeps its record, and learns how long such cases take."""

from __future__ import annotations

import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from measure.journal import Command, Failed, Journal, NotRun, OutOfTime
from measure.options import Options
from measure.program import FIRST_CLASS, Program
from sp_launch import openmp, records
from sp_launch.classes import CLASSES
from sp_launch.files import write_bytes
from sp_launch.launchers import Mpi, default_launcher, mpi_named, passing_openmp, prepared_for_slurm

NO_MEMORY = r"this run needs [^\n]* memory[^\n]*"
TOO_FEW_GPUS = r"\d+ ranks share one GPU, which takes NCCL[^;\n]*"
EMULATED_PROBLEM = ("--grid", "8", "--steps", "1")
# A point costs more on a grid that has outgrown a cache.
GROWTH_MARGIN = 1.25
# An untried program, strategy or worker count is assumed to be this many times slower than fused.
UNTRIED_SLOWDOWN = 5
# Our benchmark gives each thread a core by itself, and a peer must get the same.
PEER_BINDING = {"OMP_PROC_BIND": "true", "OMP_PLACES": "cores"}
# Containers run as root, and a scheduler may count all our cores as one slot.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@dataclass(frozen=True)
class Case:
    letter: str
    backend: str
    threads: int
    strategy: str = "fused"
    ranks: int = 1
    options: tuple[str, ...] = ()
    timers: bool = False
    is_peer: bool = False
    variant: str = ""  # empty for the default

    def on(self, letter: str) -> Case:
        return replace(self, letter=letter)

    @property
    def openmp(self) -> dict[str, str]:
        return openmp.variables_for(self.backend, self.threads)

    @property
    def kernels(self) -> str:
        layout = self.options[1] if self.options[:1] == ("--layout",) else ""
        return " ".join(filter(None, [self.strategy, self.variant, layout]))

    @property
    def method(self) -> list[str]:
        """Returns the words that distinguish it from other cases of its class and back end."""
        parts = ["peer" if self.is_peer else self.strategy]
        parts += [self.variant] if self.variant else []
        parts += [f"threads {self.threads}"] if self.backend == "cpu" else []
        parts += [f"ranks {self.ranks}"] if self.ranks > 1 else []
        named_by_value = ("--exchange", "--messages", "--layout")
        values = [word for word in self.options if word not in named_by_value]
        return parts + [word.lstrip("-") for word in values]


class Timing(NamedTuple):
    seconds: float  # the timed region
    overhead: float  # the rest of the process's life
    record: dict[str, Any]


class Measurement:
    def __init__(self, journal: Journal, options: Options) -> None:
        self.journal, self.options = journal, options
        self.program = Program(journal, options)
        self.cores = journal.shell.cores()
        self.timings: dict[Case, list[Timing]] = {}
        self.broken: dict[Case, NotRun | Failed] = {}
        self.groups: list[list[Case]] = []  # the cases of a group are run in turn
        self.reached: dict[tuple[Case, ...], list[Case]] = {}  # where each sweep has got to
        self.copy: dict[str, Any] = {}  # the record with the copy bandwidth
        self.tried_classes: set[str] = set()
        self.start_seconds = 0.0  # the least that a process has spent outside its timed region

    @property
    def machine(self) -> str:
        return ("emulated-" if self.program.is_emulated else "") + platform.node()

    @property
    def headline_class(self) -> str:
        """Returns the largest class, up to C, on which fused has either been timed or failed."""
        failed = [case for case, why in self.broken.items() if isinstance(why, Failed)]
        ran = (x for x in "CBAW" if self.fused(x) in [*self.timings, *failed])
        return next(ran, FIRST_CLASS)

    def fused(self, letter: str) -> Case:
        backend = self.program.backend
        return Case(letter, backend, self.cores if backend == "cpu" else 1)

    def device(self, case: Case) -> str:
        return "emulated" if self.program.is_emulated and case.backend != "cpu" else case.backend

    def name(self, case: Case) -> str:
        words = "-".join([case.letter, self.device(case), *case.method])
        return words.replace(" ", "").replace(",", "_")

    def estimate(self, case: Case) -> float:
        """Estimates the seconds of one run from the most similar timed case, or returns 0."""
        plain = replace(case, timers=False)
        for model in (case, plain, self.fused(case.letter)):
            for letter in reversed(list(CLASSES)[: list(CLASSES).index(case.letter) + 1]):
                if runs := self.timings.get(model.on(letter)):
                    growth = 1.0 if letter == case.letter else self._growth(letter, case.letter)
                    is_alike = model in (case, plain, replace(plain, variant="", options=()))
                    growth *= 1 if is_alike else UNTRIED_SLOWDOWN
                    seconds = median(run.seconds for run in runs) * growth
                    return seconds + median(run.overhead for run in runs)
        return 0

    def _growth(self, smaller: str, larger: str) -> float:
        if self.program.is_emulated:
            return 1
        old, new = CLASSES[smaller], CLASSES[larger]
        return GROWTH_MARGIN * (new.side / old.side) ** 3 * new.steps / old.steps

    def trial(
        self,
        case: Case,
        kind: str,
        problem: Sequence[str] = (),
        before: Sequence[str] = (),
        seconds: float = 0,
    ) -> Command:
        """Returns the command for a run whose time is not published, such as a check.

        `seconds` is its expected duration without the start-up. The name of its record does not end
        in .json, so reports ignore it.
        """
        command = self.command(case, self.journal.new_log(self.name(case), kind), problem, before)
        command.estimate = case.ranks * self.start_seconds + seconds
        return command

    def try_out(
        self, case: Case, kind: str, problem: Sequence[str] = (), seconds: float = 0
    ) -> Timing:
        command = self.trial(case, kind, problem, seconds=seconds)
        return self.run(case, command, must_verify=not problem)

    def time(self, case: Case, estimate: float = 0) -> None:
        kind = "timers" if case.timers else "run"
        log = self.journal.new_log(self.name(case), kind)
        with self.journal.attempt(self.name(case) + (" with timers" if case.timers else "")):
            try:
                run = self._time_peer if case.is_peer else self._time_own
                timing = run(case, log, estimate or self.estimate(case) or self.start_seconds)
            except OutOfTime:
                raise
            except (NotRun, Failed) as problem:
                self.broken[case] = problem
                raise
            self.timings.setdefault(case, []).append(timing)

    def launcher(self, ranks: int) -> list[str]:
        mpi = mpi_named(self.program.plan["machine"]["mpi"])
        default = default_launcher(mpi, ranks, per_node=ranks).split()
        if not self.options.mpirun:
            return default
        # Only Open MPI needs more than -n. With another MPI, MPIRUN may be srun or aprun.
        arguments = default[1:] if mpi is Mpi.OPEN_MPI else ["-n", str(ranks)]
        return [*self.options.mpirun, *arguments]

    def command(
        self, case: Case, log: Path, problem: Sequence[str], before: Sequence[str] = ()
    ) -> Command:
        words = [str(self.program.binary(case.letter)), "--backend", case.backend]
        words += ["--transpose", case.strategy, *case.options, *problem]
        words += ["--variant", case.variant] if case.variant else []
        words += ["--timers"] if case.timers else []
        words += EMULATED_PROBLEM if self.program.is_emulated else ()
        words += ["--json", log.with_suffix(".record").name]
        variables = case.openmp
        if case.ranks > 1:
            before = passing_openmp(prepared_for_slurm(self.launcher(case.ranks)), variables)
            variables = {**{k: v for k, v in OPEN_MPI.items() if k not in os.environ}, **variables}
        return Command([*before, *words], log, variables, skip_patterns=(NO_MEMORY, TOO_FEW_GPUS))

    def run(self, case: Case, command: Command, must_verify: bool = False) -> Timing:
        start = self.journal.shell.now()
        self.journal.run(command)
        path = command.log.with_suffix(".record")
        if not path.exists():
            raise Failed("it left no record", command)
        record = json.loads(path.read_bytes())
        if mismatch := records.mismatch(record, case.backend, case.ranks, case.threads):
            raise Failed(mismatch, command)
        if case.variant and record["variant"] != case.variant:
            raise NotRun(f"{case.variant} does not apply to this problem")
        if must_verify and not self.program.is_emulated and record["verification"] != "successful":
            raise Failed(f"its verification is {record['verification']}", command)
        seconds = record["seconds"][0]
        overhead = self.journal.shell.now() - start - seconds
        if case.backend == self.program.backend:
            self.start_seconds = min(self.start_seconds or overhead, overhead)
        return Timing(seconds, overhead, record)

    def _time_own(self, case: Case, log: Path, estimate: float) -> Timing:
        command = self.command(case, log, ())
        command.estimate = estimate
        try:
            timing = self.run(case, command, must_verify=True)
        except Failed as failure:
            # A wrong result is kept as a record, and any other failure as an .error file. Reports
            # list both, and do not rank a case that has a wrong run.
            if not self._publish(case, log, "unsuccessful"):
                write_bytes(log.with_suffix(".error"), f"{failure}\n".encode(errors="replace"))
            raise
        self._publish(case, log, timing.record["verification"])
        return timing

    def _publish(self, case: Case, log: Path, verification: str) -> bool:
        """Stores the run's record for reports if it has this verification, and returns whether so.

        The stored record gets the same stamp as the records of a study.
        """
        path = log.with_suffix(".record")
        record = json.loads(path.read_bytes()) if path.exists() else {}
        if record.get("verification") != verification:
            return False
        records.keep(
            log.with_suffix(".json"),
            record,
            name="measure",
            machine=self.machine,
            launcher=None,
            openmp=case.openmp,
            binary_sha256=self.program.checksums[case.letter],
        )
        path.unlink()
        return True

    def _time_peer(self, case: Case, log: Path, estimate: float) -> Timing:
        variables = openmp.variables_for("cpu", self.cores, PEER_BINDING)
        command = Command([str(self.options.peers[case.letter])], log, variables, estimate=estimate)
        start = self.journal.shell.now()
        output = self.journal.run(command)
        # NPB's programs exit with 0 whatever the result.
        for line, lack in [
            (rf"(?i)^\s*class(_npb)?\s*=\s*{case.letter}\s*$", f"class {case.letter}"),
            (r"^\s*Verification\s*=\s*SUCCESSFUL", "successful verification"),
        ]:
            if not re.search(line, output, re.MULTILINE):
                raise Failed(f"its report shows no {lack}", command)
        printed = re.search(r"Time in seconds\s*=\s*(\d*\.\d+)", output)
        if not printed:
            raise Failed("its report shows no time", command)
        seconds = float(printed[1])
        return Timing(seconds, self.journal.shell.now() - start - seconds, {})
