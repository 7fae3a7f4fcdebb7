"""The variables of `make measure`, as sys/make/measure.mk hands them over."""

from __future__ import annotations

import os
import platform
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from sp_launch.classes import CLASSES

ROOT = Path(__file__).resolve().parents[2]
LEAST_MINUTES, MOST_MINUTES = 0.1, 1440


@dataclass
class Options:
    minutes: float
    out: Path
    classes: list[str]
    named_class: str  # empty unless CLASS was given
    peers: dict[str, Path]
    mpirun: list[str]  # empty unless MPIRUN was given
    make: str
    bindir: Path
    cuda: str
    cuda_arch: str
    hip: str
    hip_arch: str
    parts_to_try: list[str]  # optional libraries that the user has turned neither on nor off


def read_options(arguments: list[str]) -> Options:
    """Raises ValueError with a message for the user."""
    given = {name: value.strip() for name, _, value in (a.partition("=") for a in arguments)}
    letters = list(CLASSES)
    is_emulated = bool(given.get("EMULATE_CUDA"))
    name = time.strftime(f"{'emulated' if is_emulated else 'measure'}-%Y%m%d-%H%M%S")
    return Options(
        minutes=_minutes(given.get("MINUTES") or "8"),
        out=Path(given.get("OUT") or f"results/local/{name}").expanduser(),
        classes=letters[: letters.index(given.get("CLASS") or letters[-1]) + 1],
        named_class=given.get("CLASS", ""),
        peers={x: _peer(x, given[f"PEER_{x}"]) for x in letters if given.get(f"PEER_{x}")},
        mpirun=shlex.split(given.get("MPIRUN", "")),
        make=given.get("MAKE") or "make",
        # Its own folder, or another measurement in this tree could replace a binary under it.
        bindir=Path(given.get("BUILD") or "build", "measure", f"{platform.node()}-{os.getpid()}"),
        cuda="1" if is_emulated else given.get("CUDA", ""),
        cuda_arch=given.get("CUDA_ARCH", ""),
        hip=given.get("HIP", ""),
        hip_arch=given.get("HIP_ARCH", ""),
        parts_to_try=[name for name in ("BLAS", "NCCL") if given.get(name) not in ("0", "1")],
    )


def _minutes(text: str) -> float:
    if text.replace(".", "", 1).isdecimal() and LEAST_MINUTES <= float(text) <= MOST_MINUTES:
        return float(text)
    raise ValueError(
        f"MINUTES={text!r} is not a number from {LEAST_MINUTES} to {MOST_MINUTES}, such as 2.5"
    )


def _peer(letter: str, text: str) -> Path:
    path = Path(text).expanduser().absolute()
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise ValueError(f"PEER_{letter}={text!r} is not an executable file")
    return path
