"""Checks and stores the record that a run wrote."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from sp_launch.files import write_bytes


def mismatch(record: dict[str, Any], backend: str, ranks: int, threads: int | None) -> str:
    """Says how the record differs from what was asked for, or returns "" if it does not.

    A misconfigured launcher can start the wrong number of ranks or threads.
    """
    for key, asked in {"ranks": ranks, "threads": threads or None, "backend": backend}.items():
        if asked is not None and asked != record[key]:
            return f"asked for {key} {asked} but got {record[key]}; check the launcher"
    return ""


def keep(
    path: Path,
    record: dict[str, Any],
    *,
    name: str,
    machine: str | None,
    launcher: str | None,
    openmp: dict[str, str],
    binary_sha256: str,
    build: tuple[str, int] | None = None,
    provenance: str | None = None,
) -> None:
    """Stores the record with a stamp, which holds the facts that the benchmark cannot know.

    `build` is the name of a study's [[build]] and its index in the study file.
    """
    stamp: dict[str, object] = {
        "name": name,
        "machine": machine,
        "launcher": launcher,
        "openmp": openmp,
        "binary_sha256": binary_sha256,
    }
    if build:
        stamp["build"], stamp["build_index"] = build
    if provenance:
        stamp["provenance"] = provenance
    write_bytes(path, f"{json.dumps({**record, 'study': stamp}, indent=1)}\n".encode())


def contention(contended: int, runs: int) -> str:
    return f"other work took the cores in {contended} of {runs} runs, which may have slowed them"
