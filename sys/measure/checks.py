"""The untimed steps: facts about the machine, correctness checks and NVIDIA's tools."""

from __future__ import annotations

import re
from dataclasses import replace

from measure.journal import Command, Failed, NotRun
from measure.measurement import Case, Measurement
from measure.program import FIRST_CLASS
from sp_launch.classes import CLASSES

MIXES = ["tiled,none,none"]
# These also run on the planar layout: no transposes, the usual advice for a GPU, and all three.
ON_PLANAR = ["none", "tiled,none,none", "tiled"]
FACTS = [["uname", "-a"], ["lscpu"], ["free", "-h"], ["nvidia-smi"], ["nvidia-smi", "-q"]]
FACTS += [["rocminfo"], ["rocm-smi"]]
# A field of this grid takes 320 MB, which exceeds the caches but fits in any machine's memory.
COPY_PROBLEM = ["--grid", "200", "--steps", "1", "--dt", "0.0005"]
# This grid spans more than one transpose tile. In class S's binary, x and y take the class's line
# group, and z takes one that is sized at run time.
CHECK_PROBLEM = ["--grid", "34x33x35", "--steps", "2", "--dt", "0.002", "--check"]
# On the class's own grid, all three passes take the class's kernels, and a persistent block solves
# many line groups.
ONE_STEP = ["--steps", "1"]
REFERENCE_SECONDS = 12  # the reference solver's time for that step of class C, on one core
SANITIZER_PROBLEM = ["--grid", "13x11x12", "--steps", "2", "--check"]
SANITIZER_SECONDS = {"racecheck": 15, "memcheck": 5, "synccheck": 5, "initcheck": 5}  # guesses
SANITIZER_SKIP_PATTERNS = ("Device not supported",)
TUNING_SECONDS = 3
NCU_OPTIONS = [
    # Profiles launches 4 to 6, which are the step after the warm-up. For the variant `slabs`, they
    # are x and y passes of its first slabs; its z pass is that of `plain`.
    *("--kernel-name", "regex:fused", "--launch-skip", "3", "--launch-count", "3"),
    # A real run neither fixes the clocks nor empties the caches, so the profiler must not either.
    *("--set", "full", "--clock-control", "none", "--cache-control", "none"),
    # The stalls and wavefronts are in the sections' bodies.
    *("--page", "details", "--print-details", "all", "--export", "counters"),
]
NCU_SECONDS = 15  # a guess, for dozens of replays of each kernel
NCU_SKIP_PATTERNS = (
    r"ERR_NVGPUCTRPERM - [^.\n]*",
    r"Failed to initialize the profiler[^.\n]*",
    r"Profiling (is not supported|failed because a driver resource)[^.\n]*",
    r"unrecognised option '--print-details'",  # before Nsight Compute 2022.4
)


def strategy_cases(measurement: Measurement, letter: str = FIRST_CLASS) -> list[Case]:
    names = measurement.program.offered("strategies") + MIXES
    names.sort(key=lambda name: name != "fused")
    cases = [replace(measurement.fused(letter), strategy=name) for name in names]
    planar = ("--layout", "planar")
    cases += [replace(c, options=planar) for c in cases if c.strategy in ON_PLANAR]
    return cases + _layout_cases(measurement, letter)


def _layout_cases(measurement: Measurement, letter: str) -> list[Case]:
    """On a GPU, these tell what the bricks of fused are worth from what its fusing is."""
    layouts = [] if measurement.program.backend == "cpu" else ["structs", "planar"]
    return [replace(measurement.fused(letter), options=("--layout", name)) for name in layouts]


def variant_cases(measurement: Measurement, letter: str = FIRST_CLASS) -> list[Case]:
    """Returns a case for each variant of fused, starting with the default variant."""
    names = ["", *measurement.program.offered("variants")[1:]]
    return [replace(measurement.fused(letter), variant=name) for name in names]


def machine(measurement: Measurement) -> None:
    journal = measurement.journal
    for words in filter(lambda words: journal.shell.find(words[0]), FACTS):
        with journal.attempt(" ".join(words)):
            try:
                journal.run(Command(words, journal.new_log(words[0], "facts")))
            except Failed as failure:  # as nvidia-smi does on a cluster's nodes without a GPU
                raise NotRun(str(failure)) from failure


def copy_bandwidth(measurement: Measurement) -> None:
    measurement.copy = measurement.try_out(
        measurement.fused(FIRST_CLASS), "copy", COPY_PROBLEM
    ).record
    measurement.journal.note("")


def reference(measurement: Measurement) -> None:
    cases = strategy_cases(measurement) + variant_cases(measurement)[1:]
    if "blas" not in {
        *measurement.program.offered("strategies"),
        *(entry.what for entry in measurement.journal.entries),
    }:
        measurement.journal.note("blas", NotRun("this build does not offer it"))
    for case in cases:
        with measurement.journal.attempt(case.kernels):
            measurement.try_out(case, "check", CHECK_PROBLEM)


def reference_on_class(measurement: Measurement) -> None:
    for case in variant_cases(measurement, measurement.headline_class):
        with measurement.journal.attempt(f"{case.kernels} on class {case.letter}"):
            measurement.try_out(case, "check", [*ONE_STEP, "--check"], REFERENCE_SECONDS)


def memcheck_on_class(measurement: Measurement) -> None:
    for case in variant_cases(measurement, measurement.headline_class):
        _sanitize(measurement, "memcheck", case, f"class {case.letter}", ONE_STEP)


def sanitizer(measurement: Measurement) -> None:
    letter = measurement.headline_class
    side, dt = CLASSES[letter].side, str(CLASSES[letter].dt)
    # A class's own kernel runs on lines of about the class's length. These grids have 361 groups of
    # such lines, so that a persistent block takes several, and run far faster than the full grid.
    grids = [f"{side}x40x39", f"40x{side}x39", f"40x39x{side}"]
    problems = [["--grid", grid, "--steps", "1", "--dt", dt, "--check"] for grid in grids]
    runs = [(case, problem) for problem in problems for case in variant_cases(measurement, letter)]
    runs += [(case, SANITIZER_PROBLEM) for case in strategy_cases(measurement)]
    for tool in SANITIZER_SECONDS:
        for case, problem in runs[:]:
            _sanitize(measurement, tool, case, problem[1], problem)
            if "does not apply" in str(measurement.journal.entries[-1].problem):
                runs.remove((case, problem))


def _sanitize(
    measurement: Measurement, tool: str, case: Case, place: str, problem: list[str]
) -> None:
    before = [
        measurement.program.tool("compute-sanitizer"),
        "--tool",
        tool,
        "--error-exitcode",
        "99",
    ]
    if any(str(entry.problem) in SANITIZER_SKIP_PATTERNS for entry in measurement.journal.entries):
        return
    command = measurement.trial(case, tool, problem, before, SANITIZER_SECONDS[tool])
    command.skip_patterns += SANITIZER_SKIP_PATTERNS
    with measurement.journal.attempt(f"{tool} of {case.kernels} on {place}"):
        measurement.run(case, command)


def tuning(measurement: Measurement) -> None:
    case = replace(measurement.fused(measurement.headline_class), options=("--tune",))
    record = measurement.try_out(
        case, "check", seconds=measurement.estimate(case) + TUNING_SECONDS
    ).record
    measurement.journal.note(f"--tune chose {record['variant']} for class {case.letter}")


def counters(measurement: Measurement) -> None:
    before = [measurement.program.tool("ncu"), *NCU_OPTIONS]
    for case in variant_cases(measurement, measurement.headline_class):
        command = measurement.trial(case, "ncu", ONE_STEP, before, NCU_SECONDS)
        command.skip_patterns += NCU_SKIP_PATTERNS
        with measurement.journal.attempt(measurement.name(case)):
            measurement.run(case, command)
            if not list(command.log.parent.glob("counters.*")):
                raise Failed("ncu profiled no kernel", command)
        problem = measurement.journal.entries[-1].problem
        if any(re.fullmatch(pattern, str(problem)) for pattern in NCU_SKIP_PATTERNS):
            return
