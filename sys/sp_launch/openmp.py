"""The OpenMP variables of a run. They change its time, so its record names them."""

from __future__ import annotations

import os

PREFIXES = ("OMP_", "GOMP_", "KMP_")
THREADS = "OMP_NUM_THREADS"
# As a count of threads, it leaves the ranks to share out all the physical cores of their node.
ALL_THREADS = 0


def of_the_user() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k.startswith(PREFIXES) and v}


def variables_for(
    backend: str, threads: int | None, binding: dict[str, str] | None = None
) -> dict[str, str]:
    """`binding` is for a program that does not bind its threads itself. The user's wins over it."""
    variables = of_the_user()
    if backend == "cpu" and threads is not None:
        variables[THREADS] = str(threads)
        if threads == ALL_THREADS:
            del variables[THREADS]
    if backend == "cpu" and not variables.keys() & {"OMP_PROC_BIND", "OMP_PLACES"}:
        variables.update(binding or {})
    return dict(sorted(variables.items()))


def as_text(variables: dict[str, str]) -> str:
    return " ".join(map("=".join, sorted(variables.items())))
