"""A real GPU. These tests skip without one, unless REQUIRE_GPU is set, as by `make test-gpu`."""

import os
import shutil
from pathlib import Path

import pytest
from cuda_cases import GPU_VARIANTS, GROUP_CLASSES, LAYOUTS, path_of, thin_arguments
from programs import (
    CLASSES,
    EXCHANGES,
    OFF_CLASS,
    SITE_ENVIRONMENT,
    assert_checked,
    binary,
    make,
    problem,
    run,
)

pytestmark = pytest.mark.gpu
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpicc") and shutil.which("mpirun")), reason="no MPI"
)

# The compute capabilities whose blocks may have the 105 KiB of class D's tile.
ROOMY = ("8.0", "8.7", "9.", "10.", "11.")


@pytest.fixture(autouse=True, scope="module")
def gpu():
    plan = run(binary("alone"), "--dry-run").record
    if plan["backend"] != "cuda":
        (pytest.fail if os.environ.get("REQUIRE_GPU") else pytest.skip)(plan["backend_reason"])


def run_cuda(letter, *arguments, **keywords):
    return run(binary("alone", letter), "--backend", "cuda", *arguments, **keywords)


def assert_path(outcome, letter, axis):
    is_roomy = outcome.record["machine"]["gpu"]["compute_capability"].startswith(ROOMY)
    has_own_tile = letter in GROUP_CLASSES and (letter != "D" or is_roomy)
    assert "on chip" in path_of(outcome, axis)
    assert ("chunks" in path_of(outcome, axis)) == has_own_tile


def test_off_class_cases(strategy):
    for case in OFF_CLASS.values():
        run_cuda("S", "--transpose", strategy, *problem(case)).assert_norms(case)


@pytest.mark.parametrize("letter", "SWABC")
def test_classes(letter, strategy):
    run_cuda(letter, "--transpose", strategy).assert_norms(CLASSES[letter], 1e-8)


@pytest.mark.parametrize("variant", GPU_VARIANTS)
@pytest.mark.parametrize("letter", "SWABC")
def test_variants(letter, variant):
    outcome = run_cuda(letter, "--variant", variant)
    outcome.assert_norms(CLASSES[letter], 1e-8)
    assert outcome.record["variant"] == variant


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("letter", "SWABC")
def test_layouts(letter, layout):
    run_cuda(letter, "--layout", layout).assert_norms(CLASSES[letter], 1e-8)


def test_cublas():
    if (found := make("info", "MPI=0", "BLAS=1")).returncode:
        pytest.skip(found.stderr)
    arguments = ["--backend", "cuda", "--transpose", "blas"]
    for case in OFF_CLASS.values():
        outcome = run(binary("blas-alone"), *arguments, *problem(case))
        outcome.assert_norms(case)
        assert outcome.record["blas"].startswith("cuBLAS")
    # Here geam gets a matrix of millions of rows and five columns.
    run(binary("blas-alone", "C"), *arguments).assert_norms(CLASSES["C"], 1e-8)


def test_tuning(strategy):
    outcome = run_cuda("A", "--transpose", strategy, "--tune")
    outcome.assert_norms(CLASSES["A"], 1e-8)
    assert all(own["seconds_per_step"] > 0 for own in outcome.record["tuning"]["candidates"])


def test_class_d():
    outcome = run_cuda("D")
    outcome.assert_norms(CLASSES["D"], 1e-8)
    for axis in range(3):
        assert_path(outcome, "D", axis)


def test_timers(strategy):
    """Class A's 400 steps need more events than there are, so these are read and used again."""
    outcome = run_cuda("A", "--transpose", strategy, "--timers")
    outcome.assert_norms(CLASSES["A"], 1e-8)
    planned = run_cuda("A", "--transpose", strategy, "--dry-run").record["step_phases"]
    phases = outcome.record["phases"]
    assert [phase["name"] for phase in phases] == [phase["name"] for phase in planned]
    assert all(phase["seconds"] > 0 for phase in phases)
    # The events lie inside the timed region; the slack is for the two clocks' rates.
    assert sum(phase["seconds"] for phase in phases) < 1.01 * outcome.record["seconds"][0]


def test_a_rerun_gives_the_same_bits():
    assert run_cuda("A").record["norms"] == run_cuda("A").record["norms"]


def test_transposes():
    assert run(binary("harness-alone"), "unit", "transposes", "cuda", record=False).status == 0


@pytest.mark.parametrize("letter", GROUP_CLASSES + "E")
@pytest.mark.parametrize("axis", range(3))
def test_each_class_s_own_kernels(letter, axis):
    outcome = run(binary("alone", letter), *thin_arguments(letter, axis))
    assert_checked(outcome)
    assert_path(outcome, letter, axis)


@pytest.fixture(params=["memcheck", "racecheck", "synccheck", "initcheck"])
def sanitizer(request):
    nvcc = shutil.which(run_cuda("S", "--dry-run").record["build"]["nvcc"])
    found = shutil.which("compute-sanitizer", path=f"{Path(nvcc).parent}:{os.environ['PATH']}")
    assert found, "compute-sanitizer is neither beside nvcc nor on the PATH"
    return [found, "--tool", request.param, "--error-exitcode", 99]


def test_every_strategy_under_compute_sanitizer(sanitizer, strategy):
    case = OFF_CLASS["two-steps"]
    run_cuda("S", "--transpose", strategy, *problem(case), before=sanitizer).assert_norms(case)


@pytest.mark.parametrize("letter", "BCDE")  # 8, 16 and 32 chunks, and a sized tile
@pytest.mark.parametrize("axis", range(3))
def test_on_chip_kernels_under_compute_sanitizer(sanitizer, letter, axis):
    outcome = run(binary("alone", letter), *thin_arguments(letter, axis), before=sanitizer)
    assert_checked(outcome)
    assert_path(outcome, letter, axis)


@pytest.mark.parametrize("variant", GPU_VARIANTS)
def test_variants_under_compute_sanitizer(sanitizer, variant):
    """On the whole grid, since a block that prefetches must have a next line group."""
    outcome = run_cuda("B", "--steps", 1, "--check", "--variant", variant, before=sanitizer)
    assert_checked(outcome)
    assert outcome.record["variant"] == variant


@needs_mpi
@pytest.mark.parametrize("name", ["fused", "none"])  # in bricks and in structs
def test_cut_lines_under_compute_sanitizer(sanitizer, name):
    case = OFF_CLASS["primes"]
    arguments = ["--backend", "cuda", "--transpose", name, "--ranks", "2x2", *problem(case)]
    # A CUDA-aware MPI tells host memory from the GPU's by calls that fail.
    before = [*sanitizer, "--report-api-errors", "no"]
    run(binary("product"), *arguments, ranks=4, before=before).assert_norms(case)


@needs_mpi
@pytest.mark.parametrize("buffers", ["--stage-buffers", "--direct-buffers"])
@pytest.mark.parametrize("exchange", EXCHANGES)
@pytest.mark.parametrize("shape", ["1x2", "2x2"])
def test_ranks_on_the_site_s_own_transports(shape, exchange, buffers):
    is_direct = buffers == "--direct-buffers"
    # Some builds of Open MPI have the support, and leave it off.
    support = {"OMPI_MCA_opal_cuda_support": 1} if is_direct else {}
    launch = {"ranks": 2 * int(shape[0]), "base": SITE_ENVIRONMENT, **support}
    arguments = ["--backend", "cuda", "--exchange", exchange, "--ranks", shape, buffers]
    if "not CUDA-aware" in run(binary("product", "B"), *arguments, "--dry-run", **launch).out:
        pytest.skip("this MPI is not CUDA-aware")
    outcome = run(binary("product", "B"), *arguments, **launch)
    outcome.assert_norms(CLASSES["B"], 1e-8)
    assert (outcome.record["staging_bytes"] == 0) == is_direct
