"""A study's folder. What is done is read from the files in it, and kept nowhere else."""

import fcntl
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sp_study.cases import Case
from sp_study.errors import StudyError, explain, note
from sp_study.files import private_folder, read_json, write_json
from sp_study.records import MANIFEST, NewerSchemaError, parse_record

VERSION = 1


class Job(BaseModel):
    scheduler: str
    id: str


class Manifest(BaseModel):
    version: int = VERSION
    name: str
    repetitions: int
    timer_runs: int
    machine: str | None
    launcher: str | None
    modules: list[str]
    binaries: dict[str, str]
    cases: list[Case]
    jobs: dict[str, Job] = {}


class Outcome(Enum):
    DONE = "done"
    WRONG = "failed verification"
    ERROR = "ended without a record"
    MISSING = "missing"

    @property
    def has_record(self) -> bool:
        return self in (Outcome.DONE, Outcome.WRONG)


@dataclass(frozen=True)
class Run:
    case: Case
    timers: bool
    stem: Path

    def file(self, ending: str) -> Path:
        return self.stem.with_suffix(ending)

    def outcome(self) -> Outcome:
        try:
            record = parse_record(read_json(self.file(".json")))
        except NewerSchemaError as error:
            raise StudyError(f"{self.file('.json')}: {error}") from error
        except StudyError:
            return Outcome.ERROR if self.file(".error").exists() else Outcome.MISSING
        return Outcome.WRONG if record.verification == "unsuccessful" else Outcome.DONE


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    manifest: Manifest

    def runs(self) -> list[Run]:
        """Round after round of all the cases, in an order that changes but can be repeated."""
        rounds = [(False, f"run-{n + 1:03}") for n in range(self.manifest.repetitions)]
        rounds += [(True, f"timers-{n + 1:03}") for n in range(self.manifest.timer_runs)]
        cases = self.manifest.cases
        return [
            Run(case, timers, self.path / "runs" / case.name / name)
            for timers, name in rounds
            for case in random.Random(name).sample(cases, len(cases))
        ]

    def pending(self) -> list[Run]:
        """A wrong result is never run again, since a later pass would hide it."""
        return [run for run in self.runs() if not run.outcome().has_record]

    def save(self) -> None:
        write_json(self.path / MANIFEST, self.manifest.model_dump(mode="json"))


def open_folder(path: Path) -> StudyFolder:
    file = path / MANIFEST
    try:
        content = read_json(file)
        if content.get("version") != VERSION:
            raise StudyError(f"version {content.get('version')} is unknown; upgrade sp-study")
        return StudyFolder(path, Manifest.model_validate(content))
    except ValidationError as error:
        raise StudyError(f"{file}: damaged ({explain(error)})") from error
    except StudyError as error:
        raise StudyError(f"{file}: {error}") from error


def binaries_folder(path: Path) -> Path:
    return path / "binaries"


def scratch_folder(path: Path) -> Path:
    """Inside the study, since every node of a job must see it. Reports skip dotted names."""
    return private_folder(path / ".work")


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Yields the lock's descriptor: a benchmark that outlives a kill goes on holding it."""
    with (scratch_folder(path) / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"waiting for another sp-study, or a benchmark that it started, to leave {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()
