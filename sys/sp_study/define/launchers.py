"""The words that go before the benchmark on a command line."""

import shlex
from enum import Enum

from sp_study.define import openmp
from sp_study.define.cases import Case
from sp_study.define.simulator import simulator
from sp_study.define.values import PASS_OPENMP


class Mpi(Enum):
    """By a word of the library's name for itself. Cray's also says MPICH, so it comes first."""

    CRAY = "CRAY"
    INTEL = "INTEL"
    MPICH = "MPICH"
    MVAPICH = "MVAPICH"
    OPEN_MPI = "OPEN MPI"
    OTHER = ""


# The others are left to the site's default.
SLURM_PLUGINS = {Mpi.OPEN_MPI: "pmix", Mpi.MPICH: "pmi2", Mpi.MVAPICH: "pmi2"}


def launcher_for(case: Case, custom: str | None, scheduler: str | None = None) -> list[str]:
    if case.simulated_platform:
        return simulator(case.simulated_platform, case.ranks)
    if custom:
        return [case.fill_in(word) for word in shlex.split(custom)]
    return case.fill_in(_default(case, scheduler)).split()


def passing_openmp(launcher: list[str], case: Case) -> list[str]:
    """Only at the launch are the variables known: a job's modules may set some."""
    passing = [word for name in openmp.variables_for(case) for word in ("-x", name)]
    return [each for word in launcher for each in (passing if word == PASS_OPENMP else [word])]


def _default(case: Case, scheduler: str | None) -> str:
    # A binary of version 1.0 does not name its library.
    library = (case.mpi or Mpi.OPEN_MPI.value).upper()
    mpi = next(mpi for mpi in Mpi if mpi.value in library)
    if case.ranks == 1:
        # Only a step is confined to one hardware thread of each core.
        is_step = scheduler == "slurm" and case.shape["threads"] > 1
        return _srun("none") if is_step else ""
    # Under srun, Intel's needs the path of the site's PMI library.
    if scheduler == "slurm" and mpi is not Mpi.INTEL:
        return _srun(SLURM_PLUGINS.get(mpi))
    per_node = " -ppn {ranks_per_node}" if scheduler else ""
    match mpi:
        case Mpi.OPEN_MPI:
            mapping = "ppr:{ranks_per_node}:node" if scheduler else "slot"
            # Left alone, mpirun would bind all of a rank's threads to one core.
            binding = ":PE={threads}" if case.threads else " --bind-to none"
            # It gives other nodes none of our environment, where the other launchers give all.
            return "mpirun -n {ranks} --map-by " + f"{mapping}{binding} {PASS_OPENMP}"
        case Mpi.MPICH | Mpi.MVAPICH:
            # Where several libraries are installed, plain mpiexec may be another's.
            binding = " -bind-to core:{threads}" if case.threads else ""
            return "mpiexec.hydra -n {ranks}" + per_node + binding
        case Mpi.INTEL:
            return "mpiexec.hydra -n {ranks}" + per_node
        case Mpi.CRAY:
            binding = "--depth {threads} --cpu-bind depth" if case.threads else "--cpu-bind none"
            return "mpiexec -n {ranks} --ppn {ranks_per_node} " + binding
        case Mpi.OTHER:
            return "mpiexec -n {ranks}"


def _srun(plugin: str | None) -> str:
    # Since Slurm 22.05, srun may not take --cpus-per-task from the job.
    program = f"srun --mpi={plugin}" if plugin else "srun"
    return program + " --kill-on-bad-exit -n {ranks} -c {threads}"
