"""The one way to build the benchmark and to run it, with a log and the cause of a failure."""

from __future__ import annotations

import os
import re
import shlex
import signal
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from sp_launch.processes import Limit, execute

# The benchmark's own message is looked for first, since a launcher adds many errors after it.
COMPLAINTS = (r"^sp: .*", r"^.*(?:FAIL|ERROR|[Ee]rror:|\*\*\* |cannot find).*")
MOST_CHARACTERS, MOST_OUTPUT = 300, 1 << 20
ADVICE_FOR_ROOT = (
    "mpirun refuses to run as root; run as another user, or export "
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"
)
Kind = TypeVar("Kind", bound="Command")


class Ending(NamedTuple):
    status: int | None  # None if the command had to be stopped
    output: str

    @property
    def cause(self) -> str:
        status = self.status or 0
        return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"

    @property
    def complaint(self) -> str:
        if "has detected an attempt to run as root" in self.output:
            return ADVICE_FOR_ROOT
        for pattern in COMPLAINTS:
            if found := re.search(pattern, self.output, re.MULTILINE):
                return found[0].strip()[:MOST_CHARACTERS]
        # The lines of the benchmark's report begin with a blank.
        lines = [line for line in self.output.splitlines() if line.strip("-") and line[0] != " "]
        return " ".join(lines[:3])[:MOST_CHARACTERS] or "no message"


@dataclass
class Command:
    words: list[str]
    log: Path
    variables: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None  # where it runs; by default the log's folder, without inputsp.data

    @classmethod
    def to_build(
        cls: type[Kind], clone: Path, words: list[str], log: Path, jobs: int, make: str = "make"
    ) -> Kind:
        # The user's variables follow " -- ". What precedes it names a job server that is closed.
        given = "".join(f" {os.environ.get('MAKEFLAGS', '')}".partition(" -- ")[1:])
        return cls([make, f"-j{jobs}", "sp", *words], log, {"MAKEFLAGS": given}, clone)

    def __str__(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        return " ".join([*settings, shlex.join(self.words)])

    def run(self, limit: Limit, inherited: tuple[int, ...] = ()) -> Ending:
        """Appends its output to the log, after that of any earlier attempts."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a+", encoding="utf-8", errors="replace") as log:
            print("$", self, file=log, flush=True)
            start, folder = log.tell(), self.folder or self.log.parent
            status = execute(self.words, self.variables, folder, log, limit, inherited)
            log.seek(start)
            return Ending(status, log.read(MOST_OUTPUT))
