"""Builds the program in several ways, and runs it as a user would."""

import csv
import fcntl
import functools
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXCHANGES = ["interface", "alltoall", "pipeline"]
IS_X86 = platform.machine() == "x86_64"

HARNESS = [
    "TEST_SOURCES=verify/tests/harness/faults.c verify/tests/harness/units.c "
    "verify/tests/harness/layout_mixes.c verify/tests/harness/batches.c",
    "C_LIB=-Wl,--wrap=main,--wrap=solver_set_up,--wrap=solver_reset,--wrap=solver_step,"
    "--wrap=run_try_strategy,--wrap=strategy_at,--wrap=batch_count,--wrap=pipeline_plan",
]
# Few test machines have AVX-512, so a sanitized build makes its 8-lane kernels from baseline code.
EIGHT_LANES = "AVX512_FLAGS=-DLANES=8"
# The baseline kernels stand in for the others, which would triple the time of a build.
ONLY_BASELINE = [
    "ISAS=baseline",
    "C_LIB=-Wl,--defsym=instruction_set_avx2=instruction_set_baseline,"
    "--defsym=instruction_set_avx512=instruction_set_baseline",
]
SANITIZED = "CFLAGS=-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
BUILDS = {
    "default": [],
    "product": ["MPI=1"],
    "bare": ["CUDA=0", "MPI=0"],
    "harness": ["MPI=1", "BLAS=1", *HARNESS],
    "alone": ["MPI=0"],
    "blas-alone": ["MPI=0", "BLAS=1"],
    "harness-alone": ["MPI=0", *HARNESS],
    "emulated": ["MPI=1", "BLAS=1", "NCCL=1", "EMULATE_CUDA=1", SANITIZED, EIGHT_LANES, *HARNESS],
    "single": [
        "PRECISION=single",
        "MPI=1",
        "BLAS=1",
        "NCCL=1",
        "EMULATE_CUDA=1",
        SANITIZED,
        "AVX512_FLAGS=-DLANES=16",
        *HARNESS,
    ],
    # Only clang's OpenMP library tells ThreadSanitizer of its barriers.
    "thread-sanitized": [
        "CUDA=0",
        "MPI=0",
        "CC=clang",
        "CFLAGS=-O1 -g1 -fsanitize=thread",
        *ONLY_BASELINE,
    ],
    "simulated": ["SIMULATED=1", *ONLY_BASELINE],
    "arm": ["CUDA=0", "MPI=0", "CC=aarch64-linux-gnu-gcc", "CLINKFLAGS=-static"],
}
# These two differ from "product" and "emulated" in the GPU's objects alone.
# HIP 5.2 forces all inlining unless it gets this flag, and later versions never do.
BUILDS["hip"] = ["MPI=1", "HIP=1", "HIPCCFLAGS=-O3 --hipcc-func-supp"]
BUILDS["emulated-hip"] = [*BUILDS["emulated"], "HIP=1", "BLAS=0", "NCCL=0"]
# Each of these is one more object and a link.
BUILDS["mpich"] = [*BUILDS["emulated"], "MPICC=mpicc.mpich", "CMPI_INC=-DLONGEST_MESSAGE=101"]
BUILDS["made-up-ranks"] = [
    *BUILDS["bare"],
    "TEST_SOURCES=verify/tests/harness/made_up_ranks.c",
    "C_LIB=-Wl,--wrap=cuda_count,--wrap=cuda_open,"
    + ",".join(
        f"--wrap=team_{name}"
        for name in (
            *("is_launched", "rank", "size", "node", "rank_on_node", "size_on_node", "broadcast"),
            *("gather", "gather_to_first", "gather_on_node", "start_messages"),
        )
    ),
]
# It has the objects of that build, and a library of the tests' own in place of the sanitizer's.
BUILDS["pages"] = [
    *BUILDS["thread-sanitized"],
    "TEST_SOURCES=verify/tests/harness/pages.c",
    "CLINKFLAGS=-Wl,--wrap=posix_memalign,--wrap=solver_set_up,--wrap=solver_norms,"
    "--wrap=ledger_enter,--wrap=memset",
]
BUILDS["nccl"] = [*BUILDS["product"], "NCCL=1"]

# Without these, every process spends longer on its start than most tests do on their steps.
QUICK_START = {
    "HWLOC_COMPONENTS": "-pci,-linuxio,-opencl,-gl",  # spares the search for devices
    "OMPI_MCA_pml": "ob1",  # spares the search for networks
    "OPENBLAS_NUM_THREADS": "1",  # its own threads would only spin
}
SITE_ENVIRONMENT = {
    **{
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("OMP_", "GOMP_", "NPB_", "MAKE", "MFLAGS"))
    },
    # Tests run more threads than there are cores, but sleeping at every barrier is slow too.
    "GOMP_SPINCOUNT": "3000",
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
# Shared memory alone opens no CUDA-aware transport.
ENVIRONMENT = {
    **SITE_ENVIRONMENT,
    **QUICK_START,
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def make(*arguments, cwd=ROOT):
    return subprocess.run(
        ["make", *map(str, arguments)], cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True
    )


@functools.cache
def binary(build, letter="S"):
    folder = ROOT / "build" / "tests" / build
    folder.mkdir(parents=True, exist_ok=True)
    with folder.with_name("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # or two workers would compile the same objects
        built = make("sp", f"CLASS={letter}", f"BINDIR=../build/tests/{build}", *BUILDS[build])
    assert built.returncode == 0, built.stdout + built.stderr
    assert "warning:" not in built.stderr or build == "arm", built.stderr
    if build == "simulated":
        folder /= "simulated"
    return folder / (f"sp.{letter}.single.x" if build == "single" else f"sp.{letter}.x")


def mutant_of(build, folder, name, old, new, occurrence=0):
    return edited(build, folder, [(name, old, new, occurrence)])


def edited(build, folder, edits):
    """The copy is links, to the objects too, so only the edited files compile."""
    binary(build)
    left_out = shutil.ignore_patterns(".*", "bin", "results", "linked", "__pycache__")
    tree = shutil.copytree(ROOT, folder / "tree", ignore=left_out, copy_function=os.symlink)
    for name, old, new, occurrence in edits:
        text = (tree / name).read_text()
        start = [found.start() for found in re.finditer(re.escape(old), text)][occurrence]
        (tree / name).unlink()
        (tree / name).write_text(text[:start] + new + text[start + len(old) :])
    built = make("sp", "CLASS=S", *BUILDS[build], cwd=tree)
    assert built.returncode == 0, built.stderr
    return tree / "bin" / "sp.S.x"


def nvml(folder, *flags):
    """The environment in which a run finds the stand-in for NVML."""
    source, library = ROOT / "verify/tests/harness/nvml.c", folder / "libnvidia-ml.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", *flags, source, "-o", library], check=True)
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"}


def nvcc_or_skip():
    nvcc = run(binary("product"), "--dry-run").record["build"]["nvcc"]
    return nvcc or pytest.skip("there is no nvcc")


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    record: dict | None

    def summary(self, label):
        return re.search(rf"^ {re.escape(label)} *= +(.*)$", self.out, re.MULTILINE)[1]

    def assert_refused(self, status, *words):
        """One message, which has all the words, and no time step before it."""
        (message,) = re.findall(r"^sp: .*", self.err, re.MULTILINE)
        assert self.status == status, self.err
        assert all(word in message for word in words), message
        assert "Time step" not in self.out

    def assert_norms(self, case, tolerance=1e-10):
        assert self.status == 0, self.out + self.err
        for kind in ("residual", "error"):
            expected = [float(case[f"{kind}{m}"]) for m in range(1, 6)]
            assert self.record["norms"][kind] == pytest.approx(expected, rel=tolerance, abs=0)


def run(
    program,
    *arguments,
    files=None,
    ranks=None,
    before=(),
    record=True,
    base=ENVIRONMENT,
    **environment,
):
    """Runs in an empty folder, plus `files`. Keywords in capitals go to the environment."""
    if ranks:
        before = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks, *before]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in (files or {}).items():
            (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        path = folder / "record.json"
        done = subprocess.run(
            list(map(str, [*before, program, *(["--json", path] if record else []), *arguments])),
            cwd=folder,
            env=base | {key: str(value) for key, value in environment.items()},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
        )
        written = json.loads(path.read_text()) if path.exists() else None
    return Outcome(done.returncode, done.stdout, done.stderr, written)


def read_cases(name, key):
    with (ROOT / "verify" / name).open() as file:
        return {row[key]: row for row in csv.DictReader(file)}


CLASSES = read_cases("npb-classes.csv", "class")
OFF_CLASS = read_cases("off-class.csv", "case")


def problem(case):
    grid = "x".join(case[axis] for axis in ("nx", "ny", "nz"))
    return ["--grid", grid, "--steps", case["iterations"], "--dt", case["dt"]]


@functools.cache
def strategies():
    listed = run(binary("bare"), "--list", record=False)
    return [line.split()[0] for line in listed.out.splitlines()]


def assert_checked(outcome):
    """--check passed: every value of every step agrees with the reference solver."""
    assert outcome.status == 0, outcome.out + outcome.err
    assert outcome.record["check"]["passed"]
    assert outcome.record["check"]["step"] == outcome.record["steps"] > 0


def thin_grid(length, axis):
    """Lines of `length` points along one axis, and odd and even numbers of them."""
    sides = [7, 6]
    sides.insert(axis, length)
    return "x".join(map(str, sides))


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def caches(kibibytes, shared_by="0-1023"):
    """The files of a machine with this last-level cache, and no other to speak of."""
    return {
        f"sys/devices/system/cpu/cpu{cpu}/cache/index{index}/{name}": text
        for cpu in os.sched_getaffinity(0)
        for index in range(5)
        for name, text in {
            "type": "Unified",
            "size": f"{kibibytes if index == 3 else 1}K",
            "shared_cpu_list": shared_by,
        }.items()
    }
