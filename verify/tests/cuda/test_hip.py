"""HIP=1: what the real hipcc builds, and the kernels emulated with 64 lanes and 64 KB."""

import os
import re
import shutil
import subprocess

import pytest
from cuda_cases import path_of, thin_arguments
from programs import (
    EXCHANGES,
    OFF_CLASS,
    ROOT,
    assert_checked,
    binary,
    make,
    problem,
    run,
    thin_grid,
)

QUICK = ["--grid", 8, "--steps", 1]
needs_hipcc = pytest.mark.skipif(
    not (shutil.which("hipcc") or os.environ.get("CI")), reason="there is no hipcc"
)


def run_hip(*arguments, letter="A", **keywords):
    return run(binary("emulated-hip", letter), "--backend", "hip", *arguments, **keywords)


def kernel_figures(program, key):
    """From the code objects' notes, which are MessagePack. Only 0 is stored as a zero byte."""
    notes = program.read_bytes()
    names = re.findall(rb"\.symbol.{1,3}?(_Z\w+)\.kd", notes, re.DOTALL)
    return dict(zip(names, re.findall(re.escape(key) + b"(.)", notes, re.DOTALL), strict=True))


@needs_hipcc
@pytest.mark.parametrize("letter", "ABC")
def test_no_kernel_spills_on_gfx90a(letter):
    program = binary("hip", letter)
    assert set(kernel_figures(program, b".wavefront_size").values()) == {bytes([64])}
    for key in (b".vgpr_spill_count", b".private_segment_fixed_size"):
        figures = kernel_figures(program, key)
        assert sum(b"fused_kernel" in name for name in figures) >= 3
        assert not [name for name, value in figures.items() if value != b"\0"], key


@needs_hipcc
@pytest.mark.parametrize(
    "source", ["variants/paired", "variants/prefetching", "sized_groups", "matrix_lines", "copy"]
)
def test_no_lambda_is_left_to_the_compiler_s_judgement(source):
    """A newer clang than this one may call it, and then keeps what it captures in scratch."""
    flags = [
        "-std=c++17",
        "-O1",
        "-I.",
        "-DFOR_HIP=1",
        "-DCLASS_POINTS=162",
        "--offload-arch=gfx90a",
    ]
    unforced = [
        "--hipcc-func-supp",
        "-fno-inline-functions",
        "--cuda-device-only",
        "-S",
        "-emit-llvm",
    ]
    code = subprocess.check_output(
        ["hipcc", *flags, *unforced, f"sp/cuda/{source}.cu", "-o", "-"],
        cwd=ROOT,
        env=os.environ | {"HIP_PLATFORM": "amd"},
        text=True,
    )
    functions = re.findall(r"^define .*?@(\w+)", code, re.MULTILINE)
    assert any("kernel" in name or "fused" in name for name in functions)
    assert not [name for name in functions if name.startswith("_ZZ")]  # local to a function


@needs_hipcc
def test_with_no_device_the_real_binary_says_why():
    program, hidden = binary("hip", "A"), {"ROCR_VISIBLE_DEVICES": "-1"}
    run(program, "--backend", "hip", **hidden).assert_refused(3, "--backend hip", "no usable GPU")
    outcome = run(program, *QUICK, "--check", **hidden)
    assert_checked(outcome)
    assert "cpu (auto: no usable GPU" in outcome.out
    build = outcome.record["build"]
    assert re.match(r"\d+\.\d", build["hipcc_version"]) and not build["nvcc"]
    assert "--offload-arch=gfx90a" in build["hipcc_flags"]
    assert "with HIP" in run(program, "--version", record=False).out


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("BLAS=1", "HIP=1 cannot go with BLAS=1"),
        ("NCCL=1", "HIP=1 cannot go with NCCL=1"),
        ("CUDA=1", "HIP=1 cannot go with CUDA=1"),
        ("HIPCC=absent", "'absent' was not found"),
        ("HIPCCFLAGS=-ffast-math", "fast-math"),
        pytest.param("HIP_ARCH=gfx1100", "wavefronts of 64 lanes", marks=needs_hipcc),
        pytest.param("HIP_ARCH=gfx9zz", "cannot build for HIP_ARCH='gfx9zz'", marks=needs_hipcc),
    ],
)
def test_make_refuses(setting, words):
    refused = make("info", "HIP=1", "MPI=0", setting)
    assert refused.returncode and words in refused.stderr


def test_a_binary_has_one_platform():
    for plan in ([], ["--dry-run"]):
        run(binary("emulated"), "--backend", "hip", *plan).assert_refused(3, "with HIP=1")
        run_hip("--backend", "cuda", *plan).assert_refused(3, "without HIP=1")
        run_hip("--messages", "nccl", *plan).assert_refused(3, "nccl", "built for HIP")


def test_every_strategy(strategy):
    case = OFF_CLASS["two-steps"]
    for tile, reverse in ((32, 0), (16, 1), (8, 0)):
        arguments = ["--transpose", strategy, "--tile", tile, *problem(case)]
        run_hip(*arguments, EMULATED_REVERSE=reverse).assert_norms(case)


@pytest.mark.parametrize("letter", "ABCD")
def test_each_class_is_solved_on_chip(letter):
    plan = run_hip("--dry-run", letter=letter)
    assert plan.record["kernels"].count("on chip") == 3
    for axis in range(3):
        arguments = thin_arguments(letter, axis, steps=1, backend="hip")
        outcome = run_hip(*arguments, letter=letter, EMULATED_REVERSE=axis % 2)
        assert_checked(outcome)
        assert path_of(outcome, axis) == path_of(plan, axis)


@pytest.mark.parametrize("letter", "ABC")  # class D's own tile does not fit
def test_every_variant(letter):
    listed = run_hip("--list-variants", record=False).out
    arguments = thin_arguments(letter, 0, steps=1, backend="hip")
    for name in (line.split()[0] for line in listed.splitlines()):
        outcome = run_hip(*arguments, "--variant", name, letter=letter)
        assert_checked(outcome)
        assert outcome.record["variant"] == name


def test_a_line_that_64_kb_cannot_hold():
    outcome = run_hip("--grid", thin_grid(1200, 1), "--steps", 1, "--dt", 1e-6, "--check")
    assert_checked(outcome)
    assert "general" in path_of(outcome, 1)


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_ranks_on_cards_that_have_no_serial_number(exchange):
    case = OFF_CLASS["two-steps"]
    outcome = run_hip(*problem(case), "--exchange", exchange, ranks=2, EMULATED_GPUS=2)
    outcome.assert_norms(case)
    assert len({place["gpu_id"] for place in outcome.record["placement"]}) == 2


def test_auto_takes_the_gpu_and_records_it():
    record = run(binary("emulated-hip", "A"), *QUICK).record
    assert (record["backend"], record["emulated"]) == ("hip", True)
    gpu = record["machine"]["gpu"]
    assert (gpu["architecture"], gpu["runtime"]) == ("gfx90a", "6.2")


def test_a_gpu_that_the_binary_does_not_serve():
    run_hip(EMULATED_ARCHITECTURE="gfx942:xnack-").assert_refused(3, "HIP=1 HIP_ARCH=gfx942")
    run_hip(EMULATED_ARCHITECTURE="gfx1100").assert_refused(3, "gfx1100", "64 lanes")
    run_hip(EMULATED_BUSY=1).assert_refused(3, "rocm-smi", "ROCR_VISIBLE_DEVICES")
