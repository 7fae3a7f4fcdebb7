"""The OpenMP variables of a run. They change its time, so its record names them."""

from __future__ import annotations

import os

PREFIXES = ("OMP_", "GOMP_", "KMP_")
THREADS = "OMP_NUM_THREADS"


def of_the_user() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if k.startswith(PREFIXES) and v}


def variables_for(backend: str, threads: int | None) -> dict[str, str]:
    variables = of_the_user()
    if backend == "cpu" and threads:
        variables[THREADS] = str(threads)
    # Threads are bound by default, or they could migrate away from the memory they first touched.
    if backend == "cpu" and not variables.keys() & {"OMP_PROC_BIND", "OMP_PLACES"}:
        variables["OMP_PROC_BIND"] = "true"
    return dict(sorted(variables.items()))


def as_text(variables: dict[str, str]) -> str:
    return " ".join(map("=".join, sorted(variables.items())))
