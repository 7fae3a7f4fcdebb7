"""The words that go before the benchmark on a case's command line."""

import shlex

from sp_launch.launchers import default_launcher, mpi_named, prepared_for_slurm
from sp_study.define.cases import Case
from sp_study.define.simulator import simulator


def launcher_for(case: Case, custom: str | None, scheduler: str | None = None) -> list[str]:
    return prepared_for_slurm(plain_launcher(case, custom, scheduler), scheduler)


def plain_launcher(case: Case, custom: str | None, scheduler: str | None = None) -> list[str]:
    """Without the variables that Slurm needs, so that the first word is the launcher's program."""
    if case.simulated_platform:
        return simulator(case.simulated_platform, case.ranks)
    if custom:
        return [case.fill_in(word) for word in shlex.split(custom)]
    mpi, per_node = mpi_named(case.mpi), case.shape["ranks_per_node"]
    return default_launcher(mpi, case.ranks, per_node, case.threads, scheduler).split()
