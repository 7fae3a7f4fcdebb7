"""What a binary was built from besides its commit: uncommitted edits, and make's variables."""

import os
import re
import subprocess
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sp_launch.files import checksum
from sp_study.errors import StudyError
from sp_study.files import MEBIBYTE, read_json, write_json

DIFF_LIMIT_MIB = 4
# Git ignores this file but make reads it, so it is added to the diff.
MAKE_SETTINGS = "config/make.def"
# The makefiles call these scripts, which no list of dependencies names.
MAKE_SCRIPTS = "sys/make/"
# Every file that a build reads has a name that begins with one of these.
BUILD_FOLDERS = ("Makefile", "sp/", "common/", "verify/", MAKE_SCRIPTS, MAKE_SETTINGS)
# Of the environment and make.def, only these variables are stored. docs/building.md explains each.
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


def state_of(clone: Path, variables: list[str], inputs: str) -> TreeState:
    """`inputs` is make's list of the files that the build has read."""
    environment = {name: os.environ[name] for name in MAKE_VARIABLES if name in os.environ}
    words = (word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |[^\s:\\])+", inputs))
    read = {name for name in map(os.path.normpath, words) if name.startswith(BUILD_FOLDERS)}
    try:
        diff = _diff(clone, read) if (clone / ".git").exists() else None
    except (OSError, subprocess.CalledProcessError):
        diff = None
    environment |= _make_settings(clone)
    return TreeState.model_construct(diff=diff, environment=environment, variables=variables)


def _make_settings(clone: Path) -> dict[str, str]:
    """Returns the variables that make.def sets, so that a study can be repeated without it."""
    shown = "$(if $(filter file override,$(origin $v)),$(info $v=$($v)))"
    rules = f"-include {MAKE_SETTINGS}\n$(foreach v,{' '.join(MAKE_VARIABLES)},{shown})\nshow:;@:\n"
    command = ["make", "--no-print-directory", "--file=-", "show"]
    done = subprocess.run(command, cwd=clone, input=rules.encode(), capture_output=True)
    lines = (line.partition("=") for line in os.fsdecode(done.stdout).splitlines())
    return {name: value.strip() for name, _, value in lines if name in MAKE_VARIABLES}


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


def _diff(clone: Path, read: set[str]) -> str | None:
    def names(*words: str) -> set[str]:
        return set(os.fsdecode(_git(clone, *words)).split("\0")) - {""}

    deleted = names("diff-index", "-z", "--name-only", "--diff-filter=D", "HEAD")
    paths = sorted({*read, MAKE_SCRIPTS, *(n for n in deleted if n.startswith(BUILD_FOLDERS))})
    diff = _git(clone, "--literal-pathspecs", "diff-index", *PATCH, *PREFIXES, "HEAD", "--", *paths)
    for name in sorted(read - names("ls-files", "-z")):
        diff += _git(clone, "diff", "--no-index", *PATCH, *PREFIXES, "--", os.devnull, name)
    is_small = len(diff) <= DIFF_LIMIT_MIB * MEBIBYTE
    return diff.decode(errors="surrogateescape") if is_small else None


def _git(clone: Path, *words: str) -> bytes:
    done = subprocess.run(["git", *words], cwd=clone, capture_output=True)
    # With --no-index, 1 means that the files differ.
    if done.returncode != 1 or not done.stdout:
        done.check_returncode()
    return done.stdout
