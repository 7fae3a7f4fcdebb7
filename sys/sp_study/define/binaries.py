"""A study's own copies of the benchmark: where they come from, and what they can run."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sp_launch import openmp
from sp_launch.commands import Command
from sp_launch.files import checksum
from sp_launch.processes import Limit, environment
from sp_study.define.simulator import platform_of, simulator
from sp_study.define.source_trees import TreeState, keep_state, kept_state, state_of
from sp_study.define.study_file import Study
from sp_study.define.values import in_file_name
from sp_study.errors import StudyError, note
from sp_study.files import checkout, private_folder, read_json
from sp_study.problems import CLASSES, Problem, class_that_holds
from sp_study.records.record import SIMULATED_NETWORK, source_of

# The record of a dry run.
Plan = dict[str, Any]
# Make lists in this file what a binary was built from.
INPUTS = "inputs.txt"


def binary_name(npb_class: str) -> str:
    return f"sp.{npb_class}.x"


def build_folder(build: str | None) -> Path:
    return Path(f"build-{in_file_name(build)}" if build else "")


def binary_key(build: str | None, npb_class: str) -> str:
    """Returns the key of a binary's checksum in the manifest, such as "A" or "build-gcc/A"."""
    return str(build_folder(build) / npb_class)


def binary_path(folder: Path, key: str) -> Path:
    return folder / Path(key).with_name(binary_name(Path(key).name))


def check_copies(folder: Path, checksums: dict[str, str]) -> None:
    for key, expected in checksums.items():
        path = binary_path(folder, key)
        if not path.is_file() or checksum(path) != expected:
            raise StudyError(
                f"{path} is not the binary that this study began with; use a new --out folder"
            )


@dataclass(frozen=True)
class Source:
    """Where one build comes from: a folder, make in a clone, or else the PATH."""

    name: str | None
    bindir: str | None
    clone: Path | None
    variables: list[str]
    # The platform file of a simulated cluster. A simulated build needs it even to list strategies.
    platform: str | None


def sources_of(study: Study) -> list[Source]:
    needed, bindir = study.needed_make_variables, study.site.bindir
    platform = platform_of(study.site)
    if not study.build:
        return [Source(None, bindir, None if bindir else checkout(), needed, platform)]
    if bindir:
        raise StudyError("each [[build]] has its own binaries; drop --bindir, or bindir in [site]")
    sources = []
    for build in study.build:
        if not build.bindir and not checkout():
            raise StudyError(f"build {build.name!r}: make needs a checkout; give it a bindir")
        precision = [f"PRECISION={build.precision}"] if build.precision else []
        variables = [*needed, *precision, *(build.make or [])]
        clone = None if build.bindir else checkout()
        if clone:
            _refuse_unread_variables(build.name, variables, clone)
        sources.append(Source(build.name, build.bindir, clone, variables, platform))
    return sources


def _refuse_unread_variables(build: str, variables: list[str], clone: Path) -> None:
    """Make would ignore a misspelt variable, and the default build would be timed by mistake."""
    makefiles = [*clone.glob("sys/make/*.mk"), *clone.glob("config/make.def")]
    known = {word for path in makefiles for word in re.findall(rb"\w+", path.read_bytes())}
    for name, _, _ in (variable.partition("=") for variable in variables):
        if name.encode() not in known:
            raise StudyError(
                f"build {build!r}: make has no variable {name}; docs/building.md lists them"
            )


class Binaries:
    """The binaries of one build. Each class is copied into the study's folder on first use."""

    def __init__(self, folder: Path, source: Source, measured: set[str]) -> None:
        """`measured` has the checksums of the binaries that have records.

        Those are never replaced.
        """
        self.build = source.name
        self.platform = source.platform
        self.checksums: dict[str, str] = {}
        # The `build` in the plans of each class's binary.
        self.facts: dict[str, dict[str, Any]] = {}
        self._chosen: dict[Problem, str] = {}
        self._root = folder.absolute()
        self._folder = self._root / build_folder(source.name)
        self.source = source
        self._measured = measured

    def resume(self, checksums: dict[str, str], chosen: dict[Problem, str]) -> None:
        """Keeps to the study's earlier binaries and their problems, whatever is installed now."""
        keys = {name: binary_key(self.build, name) for name in CLASSES}
        self.checksums = {name: checksums[key] for name, key in keys.items() if key in checksums}
        self._chosen = chosen
        check_copies(self._folder, self.checksums)

    def for_problem(self, problem: Problem, exact: bool) -> str:
        """The class whose binary runs the problem best; GPU kernels are tuned to a class."""
        if problem in self._chosen:
            return self._chosen[problem]
        wanted = class_that_holds(problem.grid)
        if not exact and not self.source.clone:
            present = [name for name in CLASSES if name in self.checksums or self._installed(name)]
            wanted = class_that_holds(problem.grid, present or None)
        if wanted not in self.checksums:
            self._copy_in(wanted)
        return wanted

    def listed(self, npb_class: str, option: str, backend: str) -> list[str]:
        if npb_class not in self.facts:  # so that a binary that is too old is told so first
            self.plan(npb_class, ["--backend", "cpu"])
        listing = self._ask(npb_class, [option, "--backend", backend], self._folder)
        return [line.split()[0] for line in listing.splitlines() if line.strip()]

    def plan(self, npb_class: str, options: list[str], threads: int | None = None) -> Plan:
        """Returns the record of a dry run.

        `threads` is needed since it decides the default exchange.
        """
        with tempfile.TemporaryDirectory() as scratch:
            self._ask(
                npb_class, [*options, "--dry-run", "--json", "plan.json"], Path(scratch), threads
            )
            plan = read_json(Path(scratch, "plan.json"))
        if "case" not in plan:
            raise StudyError(
                f"{binary_name(npb_class)} is of version {plan.get('version')}, and sp-study runs "
                "1.2.0 or later; build it again and use a new --out folder. Its records still open"
            )
        self.facts[npb_class] = plan["build"]
        return plan

    def state(self, npb_class: str) -> TreeState | None:
        return kept_state(self._folder / binary_name(npb_class))

    def _ask(
        self, npb_class: str, options: list[str], folder: Path, threads: int | None = None
    ) -> str:
        launcher = simulator(self.platform, 1) if self.platform else []
        answer = subprocess.run(
            [*launcher, self._folder / binary_name(npb_class), *options],
            cwd=folder,
            env=environment(openmp.variables_for("cpu", threads)),
            capture_output=True,
            text=True,
            errors="replace",
        )
        if answer.returncode != 0:
            raise StudyError(answer.stderr.strip() or f"{binary_name(npb_class)} failed")
        return SIMULATED_NETWORK.sub("", answer.stdout)

    def _installed_name(self, npb_class: str) -> str:
        is_single = "PRECISION=single" in self.source.variables
        name = binary_name(f"{npb_class}.single" if is_single else npb_class)
        return f"simulated/{name}" if self.platform else name

    def _installed(self, npb_class: str) -> Path | None:
        folders = [self.source.bindir] if self.source.bindir else os.get_exec_path()
        candidates = (Path(folder, self._installed_name(npb_class)) for folder in folders)
        return next((path for path in candidates if path.is_file()), None)

    def _copy_in(self, npb_class: str) -> None:
        private_folder(self._root)
        copy = private_folder(self._folder) / binary_name(npb_class)
        # Make cannot take a folder with blanks in its name, as a study's may have.
        with tempfile.TemporaryDirectory() as scratch:
            new = self._obtain(npb_class, Path(scratch))
            if copy.is_file() and checksum(copy) in self._measured - {checksum(new)}:
                key = "bindir =" if self.build else "--bindir"
                raise StudyError(
                    f"the records in {self._root.parent} are of another build; use a new --out "
                    f"folder, or go on with theirs by {key} {self._folder}"
                )
            copy.unlink(missing_ok=True)
            shutil.copy(new, copy)
            if state := kept_state(new):
                keep_state(state, copy)
        self._refuse_second_build(npb_class)
        self.checksums[npb_class] = checksum(copy)

    def _obtain(self, npb_class: str, scratch: Path) -> Path:
        variables = [f"CLASS={npb_class}", *self.source.variables]
        if self.source.clone:
            _build(self.source.clone, variables, scratch)
            inputs = os.fsdecode((scratch / INPUTS).read_bytes())
            state = state_of(self.source.clone, self.source.variables, inputs)
            # Its name depends on the precision, which config/make.def may set too.
            built = next(scratch.rglob("sp.*.x"))
            keep_state(state, built)
            return built
        if installed := self._installed(npb_class):
            copy = Path(shutil.copy(installed, scratch))
            if earlier := kept_state(installed):  # it is another study's copy
                keep_state(earlier, copy)
            return copy
        if self.platform:
            raise StudyError(
                f"no {self._installed_name(npb_class)} in {self.source.bindir}; "
                f"build it with `make sp {shlex.join(variables)}`"
            )
        raise StudyError(
            f"no {self._installed_name(npb_class)} in {self.source.bindir or 'the PATH'}; "
            f"install it with `make install {shlex.join(variables)} PREFIX=DIR` and give "
            f"{'bindir =' if self.build else '--bindir'} DIR/bin"
        )

    def _refuse_second_build(self, npb_class: str) -> None:
        if not self.checksums:
            return
        first = next(iter(self.checksums))
        old, new = (
            source_of(self.plan(name, ["--backend", "cpu"])["build"]) for name in (first, npb_class)
        )
        if self._chosen and str(new["commit"]).endswith(("-dirty", "unknown")):
            note(
                f"{binary_name(npb_class)} joins this study late, and its commit "
                f"({new['commit']}) does not show whether it has the same source as the others"
            )
        if different := [key for key in old if old[key] != new.get(key)]:
            key = different[0]
            raise StudyError(
                f"{binary_name(first)} and {binary_name(npb_class)} are different builds ({key} "
                f"{old[key]!r} and {new.get(key)!r}); build them alike and use a new --out folder"
            )


def _build(clone: Path, variables: list[str], bindir: Path) -> None:
    note(f"building {shlex.join(variables)}")
    words, jobs = [*variables, f"BINDIR={bindir}", f"{bindir}/{INPUTS}"], os.cpu_count() or 1
    made = Command.to_build(clone, words, bindir / "make.log", min(jobs, 8)).run(Limit())
    if made.status:
        raise StudyError(f"`make sp {shlex.join(variables)}` failed:\n{made.output[-3000:]}")
