"""A study's folder. Its files are the only account of which runs are done."""

import fcntl
import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from sp_study.define.cases import Case, StoredCase
from sp_study.errors import NewerFormatError, StudyError, explain, note, refuse_newer
from sp_study.factors import CONTROL
from sp_study.files import fingerprint, private_folder, read_json, write_json, write_text
from sp_study.records.record import MANIFEST, Record, Stamp, parse_record

VERSION = 1


class Job(BaseModel):
    scheduler: str
    id: str
    # PBS's server or Slurm's cluster; empty if the scheduler named none, None if it was not kept.
    server: str | None = None


class Manifest(BaseModel):
    version: Annotated[int, Field(ge=1)]
    name: str
    repetitions: int
    timer_runs: int
    seconds_per_run: int | None = None
    machine: str | None
    launcher: str | None
    modules: list[str]
    binaries: dict[str, str]
    cases: list[StoredCase]
    jobs: dict[str, Job] = {}
    # Each [[build]] in the file's order, with its make variables.
    builds: dict[str, list[str]] = {}
    # Names the study file, commands and edits of the latest `run` or `submit`.
    provenance: str | None = None

    @model_validator(mode="after")
    def _check_binaries(self) -> Self:
        if any(case.binary_key not in self.binaries for case in self.cases):
            raise ValueError("a case's binary has no checksum")
        if any(case.build and case.build not in self.builds for case in self.cases):
            raise ValueError("a case's build is not listed")
        return self

    @property
    def nodes(self) -> list[str]:
        return list(dict.fromkeys(case.node for case in self.cases if case.node))

    def build_index(self, case: Case) -> int:
        return list(self.builds).index(case.build) if case.build else 0


class Outcome(Enum):
    DONE = "done"
    WRONG = "failed verification"
    ERROR = "ended without a record"
    MISSING = "missing"


@dataclass(frozen=True)
class Run:
    case: Case
    timers: bool
    stem: Path

    @property
    def record_file(self) -> Path:
        return self.stem.with_suffix(".json")

    @property
    def error_file(self) -> Path:
        return self.stem.with_suffix(".error")

    @property
    def log_file(self) -> Path:
        return self.stem.with_suffix(".log")

    @property
    def is_control(self) -> bool:
        return self.case.strategy == CONTROL

    @property
    def has_record(self) -> bool:
        return self.record() is not None

    def record(self) -> Record | None:
        return _record_in(self.record_file)

    def fail(self, reason: object) -> None:
        """Stores the reason for the failure, so that `status` and the reports can give it."""
        write_text(self.error_file, f"{reason}\n")

    def outcome(self) -> Outcome:
        if record := self.record():
            return Outcome.WRONG if record.has_failed else Outcome.DONE
        return Outcome.ERROR if self.error_file.exists() else Outcome.MISSING


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    manifest: Manifest

    def runs(self) -> list[Run]:
        """Returns every run, in rounds of all the cases. Each round has its own fixed shuffle."""
        cases = self.manifest.cases
        return [
            Run(case, timers, self.path / "runs" / case.name / name)
            for timers, name in self._rounds()
            for case in random.Random(name).sample(cases, len(cases))
        ]

    def _rounds(self) -> list[tuple[bool, str]]:
        """Returns, for each round, whether it has timers and its name.

        Rounds with and without timers are interleaved evenly, so that drift affects both alike.
        """
        kinds = [
            (False, "run", self.manifest.repetitions),
            (True, "timers", self.manifest.timer_runs),
        ]
        placed = [
            ((n + 0.5) / count, timers, f"{kind}-{n + 1:03}")
            for timers, kind, count in kinds
            for n in range(count)
        ]
        return [(timers, name) for _, timers, name in sorted(placed)]

    def pending(self) -> list[Run]:
        """Returns the runs without a record.

        A wrong one is not rerun, since a pass would hide it.
        """
        return [run for run in self.runs() if not run.has_record]

    def companions(self, made: list[Run]) -> list[Run]:
        """Returns the further runs that put each case of a round on the hosts of its control.

        A round is split between hosts if a job ends within it, or if a case joins the study later.
        The half that ran earlier is repeated on the hosts of the runs just made.
        """
        new, rivals = set(made), defaultdict(list)
        for run in self.runs():
            rivals[run.stem.name, run.case.job, run.case.problem].append(run)
        more = []
        for runs in (runs for runs in rivals.values() if set(runs) & new and set(runs) - new):
            hosts = {run: record.all_hosts for run in runs if (record := run.record())}
            here = {run: hosts[run] for run in hosts if run in new}
            for run in (run for run in hosts if run not in new):
                pairs = (other for other in here if run.is_control != other.is_control)
                if any(here[other] != hosts[run] for other in pairs):
                    name = f"{run.stem.name}-beside-{fingerprint([r.case.name for r in here])[:6]}"
                    more.append(replace(run, stem=run.stem.with_name(name)))
        return [run for run in more if not run.has_record]

    def silent_nodes(self) -> list[str]:
        heard: set[str] = set()
        for run in self.runs():  # reads only one record of each node
            if run.case.node and run.case.node not in heard and run.has_record:
                heard.add(run.case.node)
        return [node for node in self.manifest.nodes if node not in heard]

    def save(self) -> None:
        write_json(self.path / MANIFEST, self.manifest.model_dump(mode="json"))


def _record_in(file: Path) -> Record | None:
    """A damaged record gives None. A newer format is an error, so that no rerun replaces it."""
    try:
        return parse_record(read_json(file))
    except NewerFormatError as error:
        raise StudyError(f"{file}: {error}") from error
    except StudyError:
        return None


def stamps_in(path: Path) -> list[tuple[str, Stamp]]:
    """Returns each record's case name and stamp, which identify a study without its manifest."""
    records = ((file.parent.name, _record_in(file)) for file in sorted(path.glob("runs/*/*.json")))
    return [(case, record.study) for case, record in records if record and record.study]


def open_folder(path: Path) -> StudyFolder:
    file = path / MANIFEST
    if not file.exists():
        raise StudyError(f"{path} is not a study's folder: it has no {MANIFEST}")
    advice = (
        "restore it, or delete it when no job is queued and repeat `run` or `submit`, "
        "which keep the records"
    )
    try:
        content = read_json(file)
        refuse_newer("version", content.get("version"), VERSION)
        return StudyFolder(path, Manifest.model_validate(content))
    except NewerFormatError as error:
        raise StudyError(f"{file}: {error}") from error
    except ValidationError as error:
        raise StudyError(f"{file}: damaged ({explain(error)}); {advice}") from error
    except StudyError as error:
        raise StudyError(f"{file}: {error}; {advice}") from error


def binaries_folder(path: Path) -> Path:
    return path / "binaries"


def scratch_folder(path: Path) -> Path:
    """It lies in the study's folder, which every node can see. The dot hides it from reports."""
    return private_folder(path / ".work")


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Locks the study's folder, and yields the lock's file descriptor.

    The benchmark inherits it, so the folder stays locked if the benchmark outlives sp-study.
    Without a lock no record is lost either, since the runner never stores one over another.
    """
    with (scratch_folder(path) / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"waiting for another sp-study, or a benchmark that it started, to leave {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            note(
                f"{path} cannot be locked ({error.strerror}), so start one sp-study at a time in it"
            )
        yield lock.fileno()
