"""How each MPI library starts the benchmark's ranks."""

from __future__ import annotations

import os
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from sp_launch.openmp import ALL_THREADS

# A word of a launcher that stands for Open MPI's `-x NAME`, once for each OpenMP variable.
PASS_OPENMP = "{pass_openmp}"


class Mpi(Enum):
    """Each value is a word in the library's own name. Cray's also says MPICH, so it comes first."""

    CRAY = "CRAY"
    INTEL = "INTEL"
    MPICH = "MPICH"
    MVAPICH = "MVAPICH"
    OPEN_MPI = "OPEN MPI"
    OTHER = ""


# The others are left to the site's default.
SLURM_PLUGINS = {Mpi.OPEN_MPI: "pmix", Mpi.MPICH: "pmi2", Mpi.MVAPICH: "pmi2"}


def mpi_named(library: str | None) -> Mpi:
    return next(mpi for mpi in Mpi if mpi.value in (library or "").upper())


def default_launcher(
    mpi: Mpi, ranks: int, per_node: int, threads: int | None = None, scheduler: str | None = None
) -> str:
    """Without a count of threads, the ranks are not bound, and share the cores out themselves."""
    if ranks == 1:
        # Only a step is confined to one hardware thread of each core.
        is_step = scheduler == "slurm" and (threads or 1) > 1
        return _srun("none", ranks, threads) if is_step else ""
    # Intel MPI does not use srun here, since it would need the path of the site's PMI library.
    if scheduler == "slurm" and mpi is not Mpi.INTEL:
        return _srun(SLURM_PLUGINS.get(mpi), ranks, threads)
    if mpi is Mpi.OPEN_MPI:
        # Unlike the other launchers, Open MPI does not pass our environment on to other nodes.
        placement = _open_mpi_placement(per_node if scheduler else None, threads)
        return f"mpirun -n {ranks} {placement} {PASS_OPENMP}"
    if mpi is Mpi.CRAY:
        binding = f"--depth {threads} --cpu-bind depth" if threads else "--cpu-bind none"
        return f"mpiexec -n {ranks} --ppn {per_node} {binding}"
    if mpi is Mpi.OTHER:
        return f"mpiexec -n {ranks}"
    # Where several libraries are installed, plain mpiexec may be another's.
    hydra = f"mpiexec.hydra -n {ranks}" + (f" -ppn {per_node}" if scheduler else "")
    return f"{hydra} -bind-to core:{threads}" if threads and mpi is not Mpi.INTEL else hydra


def prepared_for_slurm(launcher: list[str], scheduler: str | None = None) -> list[str]:
    """Puts before mpirun or mpiexec the variables that it needs inside a Slurm job."""
    is_for_slurm = scheduler == "slurm" if scheduler else "SLURM_JOB_ID" in os.environ
    is_mpiexec = launcher and Path(launcher[0]).name.startswith(("mpirun", "mpiexec"))
    if not (is_for_slurm and is_mpiexec):
        return launcher
    # Hydra starts a node's ranks from one task of a step, which Slurm may bind to one core.
    variables = ["SLURM_CPU_BIND=none"]
    if not scheduler and "SLURM_STEP_ID" in os.environ:
        # That step would wait for ever for the cores that the interactive step holds.
        variables.append("SLURM_OVERLAP=1")
    return ["env", *variables, *launcher]


def passing_openmp(launcher: list[str], variables: Iterable[str]) -> list[str]:
    """Fills in PASS_OPENMP. That waits for the launch, since a job's modules may set variables."""
    passing = [word for name in variables for word in ("-x", name)]
    return [each for word in launcher for each in (passing if word == PASS_OPENMP else [word])]


def _open_mpi_placement(per_node: int | None, threads: int | None) -> str:
    """Left alone, mpirun would bind all of a rank's threads to one core."""
    mapping = f"ppr:{per_node}:node" if per_node else "slot"
    if threads:
        return f"--map-by {mapping}:PE={threads}"
    return f"--map-by {mapping} --bind-to none" if per_node else "--bind-to none"


def _srun(plugin: str | None, ranks: int, threads: int | None) -> str:
    # Since Slurm 22.05, srun may not take --cpus-per-task from the job.
    program = f"srun --mpi={plugin}" if plugin else "srun"
    cores = "--cpu-bind=none" if threads == ALL_THREADS else f"-c {threads or 1}"
    return f"{program} --kill-on-bad-exit -n {ranks} {cores}"
