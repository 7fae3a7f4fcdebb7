"""What a binary was built from besides its commit: uncommitted edits, and make's variables."""

import os
import subprocess
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sp_launch.files import checksum
from sp_study.errors import StudyError
from sp_study.files import MEBIBYTE, read_json, write_json

DIFF_LIMIT_MIB = 4
# Reports publish the diff, so it covers only the sources of the binary and of the tools.
CODE = ["Makefile", "pyproject.toml", "sp", "common", "sys", "verify", "config"]
NOT_CODE = [":!config/studies", ":!config/jobs", ":!verify/tests"]
SOURCE_ENDINGS = (".c", ".h", ".cu", ".cuh", ".inc", ".mk", ".py", ".sh")
# Git ignores this file but make reads it, so it is added to the diff.
MAKE_SETTINGS = "config/make.def"
# Only these environment variables are stored. docs/building.md explains each.
MAKE_VARIABLES = (
    *("CC", "CFLAGS", "C_INC", "CLINK", "CLINKFLAGS", "C_LIB", "CPPFLAGS", "LDFLAGS", "LDLIBS"),
    *("MPI", "MPICC", "CMPI_INC", "CMPI_LIB", "SMPICC", "PRECISION", "TRANSPOSE"),
    *("CUDA", "NVCC", "NVCCFLAGS", "CUDA_ARCH", "HIP", "HIPCC", "HIPCCFLAGS", "HIP_ARCH"),
    *("BLAS", "BLAS_INC", "BLAS_LIB", "NCCL", "NCCL_INC", "NCCL_LIB"),
)
# These options give a patch that `git apply` reads, whatever the user's git configuration.
PATCH = ["-p", "--binary", "--no-color", "--no-ext-diff", "--no-textconv", "--unified=3"]
PREFIXES = ["--src-prefix=a/", "--dst-prefix=b/"]


class TreeState(BaseModel):
    # The edits since the commit. None if git could not list them, or if they exceed the limit.
    diff: str | None
    environment: dict[str, str]
    # The variables on make's command line.
    variables: list[str]


def state_of(clone: Path, variables: list[str]) -> TreeState:
    environment = {name: os.environ[name] for name in MAKE_VARIABLES if name in os.environ}
    try:
        diff = _diff(clone) if (clone / ".git").exists() else None
    except (OSError, subprocess.CalledProcessError):
        diff = None
    return TreeState.model_construct(diff=diff, environment=environment, variables=variables)


def keep_state(state: TreeState, binary: Path) -> None:
    write_json(_state_file(binary), dict(state))


def kept_state(binary: Path) -> TreeState | None:
    """Returns the state stored beside the binary, or None if no study built it."""
    try:
        return TreeState.model_validate(read_json(_state_file(binary)))
    except (StudyError, ValidationError):
        return None


def _state_file(binary: Path) -> Path:
    """The file is named after the binary's checksum, so it cannot be taken for another binary's."""
    return binary.with_name(f"{checksum(binary)}.tree")


def _diff(clone: Path) -> str | None:
    untracked = _git(clone, "ls-files", "-z", "-o", "--exclude-standard", "--", *CODE, *NOT_CODE)
    new = [name for name in os.fsdecode(untracked).split("\0") if name.endswith(SOURCE_ENDINGS)]
    if (clone / MAKE_SETTINGS).is_file():
        new.append(MAKE_SETTINGS)
    diff = _git(clone, "diff-index", *PATCH, *PREFIXES, "HEAD", "--", *CODE, *NOT_CODE)
    for name in new:
        diff += _git(clone, "diff", "--no-index", *PATCH, *PREFIXES, "--", os.devnull, name)
    is_small = len(diff) <= DIFF_LIMIT_MIB * MEBIBYTE
    return diff.decode(errors="surrogateescape") if is_small else None


def _git(clone: Path, *words: str) -> bytes:
    done = subprocess.run(["git", *words], cwd=clone, capture_output=True)
    # With --no-index, 1 means that the files differ.
    if done.returncode != 1 or not done.stdout:
        done.check_returncode()
    return done.stdout
