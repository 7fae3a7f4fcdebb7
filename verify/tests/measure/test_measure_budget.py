"""What `make measure` chooses to run, on made-up machines whose clock is a number."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from programs import CLASSES

from measure.__main__ import measure
from measure.folder import Folder
from measure.journal import Command, Failed, Journal, OutOfTime
from measure.options import read_options
from measure.shell import Shell
from sp_launch.commands import Ending

SLOWDOWNS = {"none": 1.7, "naive": 2.5, "tiled": 2.3, "chained": 2.0, "fused": 1, "blas": 2.5}
RELEASED = list(SLOWDOWNS)[:5]
VARIANTS = {"cpu": ["plain"], "cuda": ["plain", "marching", "slabs", "fourth", "fifth"]}
VARIANTS["hip"] = VARIANTS["cuda"]
EXCHANGES = ["interface", "alltoall", "pipeline"]
TOOL_SECONDS = {"compute-sanitizer": 4, "ncu": 12}  # guesses
HANG = (math.inf, 0, "")


@dataclass
class Machine(Shell):
    """By default, about the slower of the two-core machines in docs/results.md."""

    core_count: int = 2
    has_gpu: bool = False
    memory: float = 23e9
    slowness: float = 1
    gpu_start: float = 0.8  # the seconds that a process takes to open the GPU
    has_toolkit: bool = True
    has_driver: bool = True
    has_fused_kernels: bool = True
    mpi: str = "Open MPI v4.1.4"
    quota: float | None = None  # a machine with one also has a build for debugging
    contended: range = range(0)  # the numbers of the commands that meet other work
    plain_only: str = ""  # the classes to which no variant applies
    # A pattern for a command, and its seconds, status and output.
    faults: dict = field(default_factory=dict)
    clock: float = 0
    stop_signal: int = 0
    commands: list = field(default_factory=list)

    def now(self):
        return self.clock

    def cores(self):
        return self.core_count

    def find(self, program):
        return program if self.has_gpu or "mpi" in program else None

    def execute(self, command, until):
        line, folder = " ".join(command.words), command.folder or command.log.parent
        self.commands.append(line)
        command.log.parent.mkdir(parents=True, exist_ok=True)
        fault = [outcome for pattern, outcome in self.faults.items() if re.search(pattern, line)]
        seconds, status, output = (
            fault[0] if fault else self.answer(command.words, command.variables, folder)
        )
        self.clock = min(self.clock + seconds * self.slowness, until)
        ending = Ending(None, "") if self.clock == until else Ending(status, output)
        command.log.write_text(f"$ {command}\n{ending.output}")
        return ending

    def answer(self, words, variables, folder):
        if words[0] == "make":
            given = dict(word.split("=") for word in words if "=" in word)
            if not self.has_toolkit and given.get("CUDA") == "1":
                return 2, 2, "cuda.mk:54: *** CUDA=1, but 'nvcc' cannot build a CUDA program"
            self.settings = given if self.has_toolkit else given | {"CUDA": "0"}
            path = Path(given["BINDIR"], f"sp.{given['CLASS']}.x")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            first, further = (25, 3) if given.get("CUDA") == "0" else (35, 8)
            return first if given["CLASS"] == "S" else further, 0, ""
        if words[0].endswith("/peer"):
            report = "class_npb = C\nTime in seconds = 1.35\nVerification = SUCCESSFUL"
            return self.gpu_start + 2, 0, report
        if "--json" not in words:
            return 0.1, 0, "9.0\n9.0\n"
        if "ncu" in words and self.has_fused_kernels:
            (folder / "counters.ncu-rep").touch()
        return self.benchmark(words, int(variables.get("OMP_NUM_THREADS", 1)), folder)

    def benchmark(self, words, threads, folder):
        def option(name, default):
            return words[words.index(name) + 1] if name in words else default

        letter = re.search(r"sp\.(\w)\.x", " ".join(words))[1]
        sides = [int(side) for side in option("--grid", CLASSES[letter]["nx"]).split("x")]
        points, ranks = math.prod((sides * 3)[:3]), int(option("-n", 1))
        if 130 * points > self.memory:
            return 0.1, 3, "sp: this run needs 9 GB of memory on h, and 8 GB is available\n"
        gpu = "hip" if self.settings.get("HIP") == "1" else "cuda"
        can_use_gpu = self.has_driver and self.settings.get("CUDA") != "0"
        backend = option("--backend", gpu if can_use_gpu else "cpu")
        steps = int(option("--steps", CLASSES[letter]["iterations"]))
        strategy = option("--transpose", "fused")
        step = 1.7e-10 * points + 3e-5 if backend != "cpu" else 48e-9 * points / threads / ranks
        step *= SLOWDOWNS.get(strategy, 2) ** (2 if backend != "cpu" else 1)
        step *= 1.5 if ranks > 1 else 1
        record = {
            **{"class": letter, "backend": backend, "backend_reason": "auto: no", "ranks": ranks},
            **{"threads": threads, "transpose": strategy, "verification": "successful"},
            **{"seconds": [steps * step * self.slowness], "paths": [], "placement": []},
            "variant": option("--variant", "plain") if letter not in self.plain_only else "plain",
            "copy_gb_per_s": 1,
            "cpu_quota": self.quota,
            "contended": len(self.commands) in self.contended,
            "machine": {
                "cpu": "c",
                "isa": "i",
                "mpi": self.mpi,
                "gpu": {"name": "g"} if backend != "cpu" else None,
            },
            "build": dict.fromkeys(["nvcc", "nvcc_version", "commit", "cc_version"], "made up")
            | {"hipcc_version": "6.2", "optimised": not self.quota},
        }
        if "--dry-run" in words:
            record["offers"] = {
                "strategies": list(SLOWDOWNS) if "BLAS" in self.settings else RELEASED,
                "variants": VARIANTS[backend],
                "exchanges": EXCHANGES,
                "messages": ["mpi", "nccl"] if "NCCL" in self.settings else ["mpi"],
            }
        (folder / option("--json", "")).write_text(json.dumps(record))
        start = (self.gpu_start if backend != "cpu" else 0.02) * ranks + 0.5 * (ranks > 1)
        start += TOOL_SECONDS.get(words[0], 0) + 3e-6 * points * ("--check" in words)
        if "--dry-run" in words:
            return start, 0, ""
        return start + (steps + 6) * step, 0, ""


def gpu_machine(**changes):
    return Machine(**{"core_count": 16, "has_gpu": True, "memory": 80e9} | changes)


@dataclass
class Result:
    status: int
    summary: str
    journal: str
    out: Path

    def count(self, case, kind="run"):
        return len(list(self.out.glob(f"steps/*/{case}/{kind}-*.json")))


@pytest.fixture
def on(tmp_path, monkeypatch):
    monkeypatch.setattr("measure.folder.Folder.save", save_the_summary_alone)
    monkeypatch.setattr("measure.folder.Folder.too_large", lambda _: [])
    # The summary must fit the screen even with the warning about a busy machine.
    monkeypatch.setattr("measure.summary.LOAD_AT_START", 9999.0)

    def simulate(machine, minutes=8, *variables):
        out = tmp_path / "out"
        given = [f"MINUTES={minutes}", f"OUT={out}", f"BUILD={tmp_path}", *variables]
        status = measure(read_options(given), machine)
        assert machine.clock < 60 * minutes
        assert not list(out.rglob("traceback-*"))
        texts = [(out / name).read_text() for name in ("summary.txt", "journal.txt")]
        assert len(texts[0].splitlines()) <= 64
        return Result(status, *texts, out)

    return simulate


def save_the_summary_alone(folder, summary, *public_texts):
    (folder.path / "summary.txt").write_text(summary)


@pytest.mark.parametrize("slowness", [0.5, 1, 2])
def test_three_minutes_on_two_cores_verify_every_strategy(on, slowness):
    result = on(Machine(slowness=slowness), 3)
    assert result.status == 0
    assert all(result.count(f"W-cpu-{name}-threads2") for name in SLOWDOWNS)


@pytest.mark.parametrize("slowness", [0.7, 1, 1.5])
def test_eight_minutes_on_two_cores_verify_class_c_and_give_intervals(on, slowness):
    machine = Machine(slowness=slowness)
    result = on(machine)
    assert result.status == 0
    assert result.count("C-cpu-fused-threads2") >= (6 if slowness < 1 else 1)
    assert result.count("A-cpu-fused-threads2") >= 6
    for name in [*SLOWDOWNS, "tiled_none_none"]:
        for kind in ("run", "timers"):
            assert max(result.count(f"{x}-cpu-{name}-threads2", kind) for x in "WA") >= 6
    for name in ("none", "tiled_none_none"):
        assert max(result.count(f"{x}-cpu-{name}-threads2-planar", "timers") for x in "WA") >= 6
    assert "not run fused: class D, E, F: did not fit the time" in result.journal
    for exchange in EXCHANGES:
        assert f"passed ranks: S-cpu-fused-threads1-ranks4-{exchange}" in result.journal
        assert result.count(f"W-cpu-fused-threads1-ranks2-{exchange}")
    assert not result.count("*-ranks4-*")
    assert all("CUDA=0" in line for line in machine.commands if line.startswith("make"))


@pytest.fixture
def peer(tmp_path):
    (tmp_path / "peer").touch(0o755)
    return tmp_path / "peer"


def started(machine, pattern):
    return [line for line in machine.commands if re.search(pattern, line)]


@pytest.mark.parametrize("gpu_start", [0.8, 1.2, 2, 3])
def test_eight_minutes_on_a_gpu_give_what_matters_most(on, peer, gpu_start):
    machine = gpu_machine(gpu_start=gpu_start, memory=141e9)
    result = on(machine, 8, f"PEER_C={peer}")
    assert result.status == 0
    assert result.count("D-cuda-fused") and "passed peer: C-cuda-peer" in result.journal
    assert all(result.count(f"C-cuda-{name}") for name in [*SLOWDOWNS, "tiled_none_none"])
    assert result.count("C-cuda-fused-structs") and result.count("C-cuda-fused-planar")
    for variant in ["", *VARIANTS["cuda"][1:]]:
        kernels = f"fused {variant}".strip()
        case = f"C-cuda-{kernels.replace(' ', '-')}"
        assert result.count(case) >= 6
        assert f"passed counters: {case}\n" in result.journal
        assert f"passed sanitizer: memcheck of {kernels} on class C" in result.journal
        assert f"passed reference: {kernels} on class C" in result.journal
    for pattern in ("^ncu", "--tool memcheck", "--steps 1 --check"):
        first = started(machine, pattern)[: len(VARIANTS["cuda"])]
        assert all("sp.C.x" in line and "--grid" not in line for line in first)
    assert not started(machine, r"--repeat|sp\.E\.x")
    assert all("CUDA=1 CUDA_ARCH=90 " in line for line in started(machine, "^make"))


def test_more_time_on_a_gpu_reaches_every_step_and_then_class_e(on, peer):
    machine = gpu_machine(memory=141e9)
    result = on(machine, 90, f"PEER_C={peer}")
    assert result.status == 0
    assert all(result.count(f"{x}-cuda-fused") >= 6 for x in "SWABCDE")
    for kind in ("run", "timers"):
        assert all(result.count(f"C-cuda-{name}", kind) >= 6 for name in SLOWDOWNS)
    assert all(result.count(f"D-cuda-fused-{name}") >= 6 for name in VARIANTS["cuda"][1:])
    assert "passed tuning: --tune chose plain for class C" in result.journal
    assert re.findall("not run (.*?) needs", result.journal) == ["fused: class F: this run"]
    for step in ("ranks", "nccl", "threads", "direct-buffers"):
        assert f"passed {step}" in result.journal
    for grid in ("162x40x39", "40x162x39", "40x39x162"):
        assert f"passed sanitizer: racecheck of fused fifth on {grid}" in result.journal
    assert result.journal.rindex("passed all-again") < result.journal.index("E-cuda-fused")
    turns = "".join("p" if line.endswith("peer") else "-" for line in machine.commands)
    assert re.fullmatch("-+p-+(p-{0,2}){5}-+", turns) and "ppp" not in turns


@pytest.mark.parametrize(("letter", "headline"), [("A", "A"), ("E", "C")])
def test_the_class_that_is_asked_for_comes_first_on_a_gpu(on, letter, headline):
    result = on(gpu_machine(gpu_start=3, memory=141e9), 8, f"CLASS={letter}")
    assert result.count(f"{letter}-cuda-fused")
    assert f"passed counters: {headline}-cuda-fused-fifth" in result.journal


def test_a_gpu_that_is_too_small_for_class_c_is_measured_on_class_b(on):
    result = on(gpu_machine(memory=3e8))
    assert result.status == 0 and "class C, D: this run needs" in result.journal
    assert result.count("B-cuda-fused-fifth") and result.count("B-cuda-tiled")


def test_the_default_s_time_or_counters_are_never_shown_as_a_variant_s(on):
    result = on(gpu_machine(plain_only="WABCD"))
    assert result.status == 0 and "passed reference: fused slabs\n" in result.journal
    for step in ("variants", "counters"):
        assert f"not run {step}: C-cuda-fused-slabs: slabs does not apply" in result.journal
    assert not result.count("*-slabs") and "fused, slabs" not in result.summary


@pytest.mark.parametrize("minutes", [0.1, 0.5, 1, 4])
@pytest.mark.parametrize("machine", [Machine, gpu_machine])
def test_any_budget_is_kept_and_a_lack_of_time_is_no_failure(on, machine, minutes):
    result = on(machine(), minutes)
    assert "FAILED" not in result.summary
    assert result.status == ("NOTHING WAS TIMED" in result.summary) == (minutes < 1)


@pytest.mark.parametrize(
    ("pattern", "outcome", "named"),
    [
        ("--transpose naive", HANG, "strategies: C-cuda-naive: hung"),
        ("^mpirun", HANG, "ranks: S-cuda-fused-ranks2-interface: hung"),
        (r"sp\.A\.x", (1, -11, ""), "fused: A-cuda-fused: Segmentation fault"),
        (
            "CLASS=B",
            (1, 2, "a.cu: error: no"),
            "fused: build of class B: exit status 2: a.cu: error",
        ),
        ("--tool racecheck", (1, 99, ""), "sanitizer: racecheck of fused on 162x40x39"),
        ("--direct-buffers --json", (1, 139, ""), "direct-buffers: S-cuda-fused-ranks2"),
        ("^ncu .*marching", (1, 9, ""), "counters: C-cuda-fused-marching: exit status 9"),
    ],
)
def test_a_failure_is_named_and_the_other_steps_go_on(on, pattern, outcome, named):
    result = on(gpu_machine(faults={pattern: outcome}), 20)
    assert result.status == 1
    log = re.search(rf"FAILED {named}.*\n  \$ .*\n  log: (.*)", result.summary)[1]
    assert re.search(pattern.lstrip("^"), (result.out / log).read_text())
    assert result.count("C-cuda-fused") >= 6
    assert "passed threads" in result.journal


@pytest.mark.parametrize(
    ("pattern", "outcome", "listed"),
    [
        ("BLAS=1", (9, 2, "ld: cannot find -lcublas"), "build: blas: BLAS=1 .* -lcublas"),
        ("NCCL=1", (1, 2, "fatal error: nccl.h: No such file"), "build: nccl: NCCL=1 .* nccl.h"),
        (
            "-n 4 .*interface --messages nccl",
            (1, 3, "sp: --messages nccl: 2 ranks share one GPU, which takes NCCL 2.30 or later"),
            "nccl: S-cuda-fused-ranks4-interface-nccl: 2 ranks share",
        ),
        ("^ncu", (1, 1, "==ERROR== ERR_NVGPUCTRPERM - No permission."), "counters: .*ERR_NVGPU"),
        ("^ncu", (1, 1, "unrecognised option '--print-details'."), "counters: .*unrecognised"),
        ("^compute-s", (1, 99, "Error: Device not supported."), "sanitizer: .*not supported"),
        ("buffers --dry-run", (1, 0, "MPI says that it is not CUDA-aware"), "direct-buffers: MPI"),
        ("^nvidia-smi", (1, 9, "NVIDIA-SMI has failed"), "build: GPU: .*CUDA=1 tries anyway"),
    ],
)
def test_what_the_machine_lacks_is_not_run_and_no_failure(on, pattern, outcome, listed):
    result = on(gpu_machine(faults={pattern: outcome}), 20)
    assert result.status == 0
    assert len(re.findall(f"^not run {listed}", result.journal, re.MULTILINE)) == 1
    assert result.count("C-*-fused*")


def test_a_driver_that_cannot_answer_the_query_still_has_a_gpu(on):
    old_driver = (1, 2, 'Field "compute_cap" is not a valid field to query.')
    result = on(gpu_machine(faults={"^nvidia-smi --query": old_driver}))
    assert result.status == 0 and result.count("C-cuda-fused*")


def test_ncu_that_finds_no_kernel_has_failed(on):
    result = on(gpu_machine(has_fused_kernels=False))
    assert result.status == 1 and result.journal.count("ncu profiled no kernel") == 5


AMD_ONLY = {
    "^nvidia-smi": (1, 9, "NVIDIA-SMI has failed"),
    "^rocminfo": (1, 0, "  Name:  EPYC\n  Name:  gfx942  \n  Name:  gfx1036\n  Name:  gfx942\n"),
}


def test_an_amd_gpu_is_found_and_measured(on):
    machine = gpu_machine(faults=AMD_ONLY)
    result = on(machine)
    assert result.status == 0 and result.count("C-hip-fused") >= 6
    assert "hipcc 6.2" in result.summary
    builds = [line for line in machine.commands if line.startswith("make")]
    assert builds and all(line.endswith(" HIP=1 HIP_ARCH=gfx942") for line in builds)
    for step in ("sanitizer", "counters", "direct-buffers"):
        assert f"not run {step}" in result.journal


def test_a_hip_build_that_fails_leaves_the_cpu_to_measure(on):
    result = on(gpu_machine(faults=AMD_ONLY | {"HIP=1": (1, 2, "error: no hipcc")}))
    assert result.status == 1 and "FAILED build: with HIP" in result.summary
    assert result.count("A-cpu-fused*")


@pytest.mark.parametrize(
    ("mpi", "given", "launcher"),
    [
        ("Open MPI v4", "", "mpirun -n 2 --bind-to none -x "),
        ("Open MPI v4", "my-mpirun -q", "my-mpirun -q -n 2 --bind-to none -x "),
        ("MPICH Version: 4", "", "mpiexec.hydra -n 2 /"),
        ("CRAY MPICH version 8", "", "mpiexec -n 2 --ppn 2 --cpu-bind none /"),
        ("CRAY MPICH version 8", "mpi-srun", "mpi-srun -n 2 /"),
    ],
)
def test_ranks_start_as_the_binary_s_library_needs(on, mpi, given, launcher):
    machine = Machine(mpi=mpi)
    assert on(machine, 2, "CLASS=S", f"MPIRUN={given}").status == 0
    lines = started(machine, " -n 2 ")
    assert lines and all(line.startswith(launcher) for line in lines)


def test_the_summary_warns_of_what_makes_times_mislead(on):
    summary = on(Machine(quota=1.5), 1).summary
    assert "CPU quota of 1.5" in summary and "not optimised" in summary
    assert "other work" not in summary


def test_the_summary_counts_the_contended_runs(on):
    result = on(Machine(contended=range(30, 33)), 1, "CLASS=S")
    runs = result.count("*", "*")
    assert result.status == 0 and f"took the cores in 3 of {runs} runs" in result.summary


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"faults": {"CUDA_ARCH": (5, 2, "")}}, "with CUDA"),
        ({"has_toolkit": False}, "with CUDA: .*'nvcc' cannot build"),
        ({"has_toolkit": False, "faults": {"--query-gpu": (1, 0, "[N/A]")}}, "with CUDA"),
        ({"has_driver": False}, "GPU: no"),
        ({"has_driver": False, "faults": AMD_ONLY}, "GPU: no"),
    ],
)
def test_a_listed_gpu_that_cannot_be_used_is_a_failure_and_the_cpu_is_measured(on, changes, named):
    result = on(gpu_machine(**changes))
    assert result.status == 1 and ": 1 FAILED" in result.summary
    assert re.search(f"FAILED build: {named}", result.summary)
    assert result.count("C-cpu-fused-threads16")


def test_a_peer_that_hangs_until_the_time_is_over_has_failed(on, peer):
    result = on(Machine(faults={"peer$": HANG}), 0.9, "CLASS=S", f"PEER_S={peer}")
    assert result.status == 1 and "FAILED peer: S-cpu-peer-threads2: hung" in result.summary


@pytest.mark.parametrize(
    ("estimate", "left", "outcome"),
    [
        (0.1, 3, OutOfTime),
        (0.1, 8, Failed),
        (4, 15, OutOfTime),
        (4, 20, Failed),
        (0, 20, OutOfTime),
    ],
)
def test_a_command_that_the_end_cuts_off_has_hung_if_it_far_overran(
    tmp_path, estimate, left, outcome
):
    journal = Journal(Machine(faults={"": HANG}), Folder(tmp_path), left)
    with pytest.raises(outcome):
        journal.run(Command(["sleep"], journal.new_log("a", "run"), estimate=estimate))


@pytest.mark.parametrize(
    ("report", "lack"),
    [
        ("Class = C\nVerification = UNSUCCESSFUL", "successful verification"),
        ("Class = A", "class C"),
    ],
)
def test_a_peer_that_exits_with_0_may_still_be_wrong(on, peer, report, lack):
    result = on(gpu_machine(faults={"peer$": (1, 0, report)}), 8, f"PEER_C={peer}")
    assert result.status == 1 and f"its report shows no {lack}" in result.summary


def test_a_damaged_record_costs_its_step_alone(tmp_path):
    class Damaging(Machine):
        def benchmark(self, words, threads, folder):
            outcome = super().benchmark(words, threads, folder)
            if "copy" in words[-1]:
                (folder / words[-1]).write_text("{")
            return outcome

    options = read_options(["MINUTES=1", f"OUT={tmp_path}", f"BUILD={tmp_path}"])
    assert measure(options, Damaging()) == 1
    assert "FAILED copy: JSONDecodeError" in (tmp_path / "summary.txt").read_text()
    assert list(tmp_path.glob("steps/fused/*/*.json"))
