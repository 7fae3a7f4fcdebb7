"""Builds the benchmark for this machine alone, and asks it what it offers."""

from __future__ import annotations

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from measure.journal import Command, Failed, Journal, NotRun
from measure.options import ROOT, Options
from sp_launch.files import checksum

FIRST_CLASS = "S"
# What nvidia-smi says on a cluster's nodes without a GPU.
NO_GPU = ("NVIDIA-SMI has failed", "NVIDIA-SMI couldn't find libnvidia-ml", "No devices were found")


class Program:
    def __init__(self, journal: Journal, options: Options) -> None:
        self.journal, self.options = journal, options
        self.settings: dict[str, str] = {}
        self.checksums: dict[str, str] = {}  # of the classes that are built
        self.unbuildable: set[str] = set()
        self.class_build_seconds = 0.0
        self.plan: dict[str, Any] = {}

    @property
    def backend(self) -> str:
        return str(self.plan["backend"])

    @property
    def is_emulated(self) -> bool:
        return bool(self.plan and self.plan["build"][f"{self.gpu_compiler}_version"] == "emulated")

    @property
    def gpu_compiler(self) -> str:
        return "hipcc" if self.settings.get("HIP") == "1" else "nvcc"

    def offered(self, kind: str) -> list[str]:
        """Lists the back end's strategies, variants (the default first), exchanges or messages."""
        return list(self.plan["offers"][kind])

    def binary(self, letter: str) -> Path:
        if letter not in self.checksums:
            raise NotRun("its class was not built")
        return self._path(letter)

    def tool(self, name: str) -> str:
        """Finds a tool of the CUDA toolkit, on the PATH or else beside nvcc."""
        if self.backend == "hip":
            raise NotRun(f"{name} is for NVIDIA's GPUs")
        find = self.journal.shell.find
        nvcc = find(self.plan["build"]["nvcc"])
        found = find(name) or (nvcc and find(str(Path(nvcc).resolve().with_name(name))))
        if not found:
            raise NotRun(f"{name} is neither on the PATH nor beside nvcc")
        return found

    def build_first(self) -> None:
        """Builds class S and reads its plan.

        If the GPU code, BLAS or NCCL does not build, the measurement goes on without it.
        """
        gpu, parts = self._cuda_settings() or self._hip_settings(), self.options.parts_to_try
        if "HIP" in gpu:
            with self.journal.attempt("with HIP"):
                self._make(FIRST_CLASS, gpu)
        elif gpu:
            with self.journal.attempt("with CUDA"):
                self._build_trying(gpu, parts)
        has_gpu_build = bool(self.checksums)
        if not has_gpu_build:
            with self.journal.attempt("without CUDA"):
                no_gpu = {"CUDA": "0", "HIP": "0"}
                self._build_trying(no_gpu, [name for name in parts if name != "NCCL"])
        log = self.journal.new_log("plan", "plan")
        plan = log.with_suffix(".record")
        words = [str(self.binary(FIRST_CLASS)), "--dry-run", "--json", plan.name]
        command = Command(words, log)
        self.journal.run(command)
        self.plan = json.loads(plan.read_bytes())
        if has_gpu_build and self.backend == "cpu":
            cause = self.plan["backend_reason"].partition("auto: ")[2]
            self.journal.note("GPU", Failed(f"{cause}; CUDA=0 measures the CPU alone", command))

    def build(self, letters: list[str]) -> None:
        """Builds the first of these classes if it is missing, and the next ones on spare cores."""
        missing = [x for x in letters if x not in {*self.checksums, *self.unbuildable}]
        if letters[0] not in missing:
            return
        self.journal.require(self.class_build_seconds)
        start = self.journal.shell.now()
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._build_class, missing[: self.journal.shell.cores()]))
        self.class_build_seconds = self.journal.shell.now() - start

    def _build_class(self, letter: str) -> None:
        self.unbuildable.add(letter)
        with self.journal.attempt(f"build of class {letter}"):
            self._make(letter, self.settings)
            self.unbuildable.remove(letter)

    def _cuda_settings(self) -> dict[str, str]:
        """Returns make's variables for a CUDA build, or none if CUDA is not to be used.

        By default only the architectures of this machine's GPUs are built, since each one adds much
        to the build's time.
        """
        options, journal = self.options, self.journal
        if options.cuda == "0" or options.hip == "1":
            return {}
        listing = ""
        if smi := journal.shell.find("nvidia-smi"):
            words = [smi, "--query-gpu=compute_cap", "--format=csv,noheader"]
            query = Command(words, journal.new_log("gpus", "query"), skip_patterns=NO_GPU)
            try:
                listing = journal.run(query)
            except NotRun as reason:
                if options.cuda != "1":
                    journal.note("GPU", NotRun(f"nvidia-smi: {reason}; CUDA=1 tries anyway"))
            except Failed:  # an old or mismatched driver fails the query, but there is a GPU
                listing = "unknown"
        if not listing.strip() and options.cuda != "1":
            return {}
        capabilities = re.findall(r"^(\d+)\.(\d)\s*$", listing, re.MULTILINE)
        found = sorted({int(major + minor) for major, minor in capabilities})
        # Without CUDA=1, make would leave out a toolkit that does not work, and succeed.
        return {"CUDA": "1", "CUDA_ARCH": options.cuda_arch or ",".join(map(str, found))}

    def _hip_settings(self) -> dict[str, str]:
        options, journal = self.options, self.journal
        if options.hip != "1" and "0" in (options.hip, options.cuda):
            return {}
        found: list[str] = []
        if rocminfo := journal.shell.find("rocminfo"):
            with suppress(Failed):  # it fails without a GPU, which the first step has noted
                output = journal.run(Command([rocminfo], journal.new_log("gpus", "query")))
                found = sorted(set(re.findall(r"^ *Name: +(gfx9\w+) *$", output, re.MULTILINE)))
        if not found and options.hip != "1":
            return {}
        return {"HIP": "1", "HIP_ARCH": options.hip_arch or ",".join(found)}

    def _build_trying(self, settings: dict[str, str], parts: list[str]) -> None:
        if not parts:
            self._make(FIRST_CLASS, settings)
            return
        name, *others = parts
        try:
            self._build_trying({**settings, name: "1"}, others)
        except Failed as failure:
            self._build_trying(settings, others)
            self.journal.note(name.lower(), NotRun(f"{name}=1 does not build: {failure}"))

    def _make(self, letter: str, settings: dict[str, str]) -> None:
        # As in NPB, a relative BINDIR starts from sp/.
        chosen = {"CLASS": letter, "BINDIR": str(".." / self.options.bindir), **settings}
        log, jobs = self.journal.new_log(letter, "make"), self.journal.shell.cores()
        words = list(map("=".join, chosen.items()))
        command = Command.to_build(ROOT, words, log, jobs, self.options.make)
        command.may_hang = False
        self.journal.run(command)
        self.settings = settings
        self.checksums[letter] = checksum(self._path(letter))

    def _path(self, letter: str) -> Path:
        return ROOT / self.options.bindir / f"sp.{letter}.x"
