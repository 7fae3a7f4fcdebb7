"""What would fail or spoil every run of a case, found before the first one."""

import os
import shlex
import shutil
from dataclasses import replace

from sp_launch import openmp
from sp_launch.launchers import passing_openmp
from sp_study.define.binaries import Binaries, binary_name
from sp_study.define.cases import Case
from sp_study.define.launchers import plain_launcher
from sp_study.errors import StudyError, blaming, note
from sp_study.run.folder import Run
from sp_study.run.runner import Runner


def check_this_machine(runner: Runner, pending: list[Run]) -> None:
    cases = list(dict.fromkeys(run.case for run in pending))
    custom = runner.folder.manifest.launcher
    for program in {word for case in cases for word in plain_launcher(case, custom)[:1]}:
        if not shutil.which(program):
            raise StudyError(f"launcher {program!r} is not found, or is not executable")
    _note_varying_threads(cases)
    # Among many nodes, one that cannot run a case is a finding, and no reason to stop.
    if runner.folder.manifest.nodes:
        return
    by_memory = sorted(cases, key=lambda case: case.memory_bytes)
    for case in {(case.job, case.build): case for case in by_memory}.values():
        if case.on_gpu:
            _check_gpu(runner, case)
        _check_node(runner, case)


def lack_of_gpu_code(cases: list[Case], builds: list[Binaries]) -> str | None:
    """Says which case is for a GPU that its binary has no code for. That needs no GPU to tell."""
    facts = {build.build: build.facts for build in builds}
    for case in (case for case in cases if case.on_gpu):
        compiler, switch = ("hipcc", "HIP=1") if case.backend == "hip" else ("nvcc", "CUDA=1")
        if not facts[case.build][case.binary].get(compiler):
            return (
                f"{case.name} needs a GPU, and {binary_name(case.binary)} was built without "
                f"{compiler}; build it with {switch} and use a new --out folder"
            )
    return None


def _check_gpu(runner: Runner, case: Case) -> None:
    """Takes one tiny step, since a dry run opens no GPU. The launcher may lead to another node."""
    alone = replace(case, ranks=1)
    with blaming(f"the back end {case.backend} cannot run here: "):
        record = runner.probe(alone, ["--backend", "auto", "--grid=8", "--steps=1"])
        if record["backend"] != case.backend:
            raise StudyError(record["backend_reason"].removeprefix("auto: "))
    gpu = record["machine"]["gpu"]
    if gpu and case.device is None:
        _require_memory(case, case.memory_bytes, gpu["memory_bytes"], "its GPU")


def _check_node(runner: Runner, case: Case) -> None:
    """A dry run shows whether the launcher starts so many ranks, and what rank 0's node has."""
    shape = f"ranks x threads = {case.ranks} x {case.shape['threads']}"
    command = shlex.join(passing_openmp(runner.launcher(case), case.openmp))
    with blaming(f"{case.name} ({shape}) does not start with `{command}`: "):
        plan = runner.probe(case, ["--dry-run", *case.options])
    if case.on_gpu:
        return
    node, host = plan["node"], plan["machine"]["host"]
    _require_memory(case, case.memory_bytes * node["ranks"], node["free_memory_bytes"], host)
    if node["is_crowded"]:
        note(f"{case.name} has more threads than {host} gives it cores, which will slow it")


def _require_memory(case: Case, needed: float, available: float | None, where: str) -> None:
    if available is not None and needed > available:
        raise StudyError(
            f"{case.name} needs {_gigabytes(needed)} GB of memory on {where}, "
            f"and {_gigabytes(available)} GB is available"
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f}" if size >= 1e11 else f"{size / 1e9:.3g}"


def refuse_other_variables(runs: list[Run]) -> None:
    for run in runs:
        record = run.record()
        now = run.case.openmp
        if record and record.study and (before := record.study.openmp) != now:
            changes = [
                f"{name} was {before.get(name, 'unset')} and is now {now.get(name, 'unset')}"
                for name in sorted(before | now)
                if before.get(name) != now.get(name)
            ]
            raise StudyError(
                f"{run.case.name} has results with other OpenMP settings: {', '.join(changes)}; "
                "restore them, or use a new --out folder"
            )


def _note_varying_threads(cases: list[Case]) -> None:
    counts = {case.ranks for case in cases if case.backend == "cpu" and case.threads is None}
    if len(counts) > 1 and not os.environ.get(openmp.THREADS):
        note(
            "ranks vary and `threads` is not set, so the threads of a rank vary too and there "
            "will be no scaling figure; set threads = 1 in [matrix] for one"
        )
