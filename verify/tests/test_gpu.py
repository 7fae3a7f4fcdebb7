"""A real GPU. These tests skip without one, unless REQUIRE_GPU is set, as by `make test-gpu`."""

import os
import shutil
from pathlib import Path

import pytest
from cuda_cases import TILE_CLASSES, path_of, thin_arguments
from programs import CLASSES, OFF_CLASS, assert_checked, binary, problem, run

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True, scope="module")
def gpu():
    plan = run(binary("product"), "--dry-run").record
    if plan["backend"] != "cuda":
        (pytest.fail if os.environ.get("REQUIRE_GPU") else pytest.skip)(plan["backend_reason"])


def run_cuda(letter, *arguments, **keywords):
    return run(binary("product", letter), "--backend", "cuda", *arguments, **keywords)


def test_off_class_cases(strategy):
    for case in OFF_CLASS.values():
        run_cuda("S", "--transpose", strategy, *problem(case)).assert_norms(case)


@pytest.mark.parametrize("letter", "SWABC")
def test_classes(letter, strategy):
    run_cuda(letter, "--transpose", strategy).assert_norms(CLASSES[letter], 1e-8)


def test_class_d():
    run_cuda("D").assert_norms(CLASSES["D"], 1e-8)


def test_a_rerun_gives_the_same_bits():
    assert run_cuda("A").record["norms"] == run_cuda("A").record["norms"]


def test_transposes():
    assert run(binary("harness"), "unit", "transposes", "cuda", record=False).status == 0


@pytest.mark.parametrize("letter", TILE_CLASSES + "E")
@pytest.mark.parametrize("axis", range(3))
def test_each_class_s_own_kernels(letter, axis):
    outcome = run(binary("product", letter), *thin_arguments(letter, axis))
    assert_checked(outcome)
    assert letter in "DE" or "on chip" in path_of(outcome, axis)


def compute_sanitizer():
    nvcc = shutil.which(run_cuda("S", "--dry-run").record["build"]["nvcc"])
    found = shutil.which("compute-sanitizer", path=f"{Path(nvcc).parent}:{os.environ['PATH']}")
    assert found, "compute-sanitizer is neither beside nvcc nor on the PATH"
    return found


@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "synccheck", "initcheck"])
def test_compute_sanitizer(tool, strategy):
    before = [compute_sanitizer(), "--tool", tool, "--error-exitcode", 99]
    case = OFF_CLASS["two-steps"]
    run_cuda("S", "--transpose", strategy, *problem(case), before=before).assert_norms(case)
    if strategy == "fused":
        for letter in "CD":
            assert_checked(
                run(binary("product", letter), *thin_arguments(letter, 2), before=before)
            )


@pytest.mark.parametrize("exchange", ["interface", "alltoall"])
@pytest.mark.parametrize("shape", ["1x2", "2x2"])
def test_ranks_that_share_gpus(shape, exchange):
    outcome = run_cuda("B", "--exchange", exchange, "--ranks", shape, ranks=2 * int(shape[0]))
    outcome.assert_norms(CLASSES["B"], 1e-8)
