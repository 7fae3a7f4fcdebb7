"""Running a study's missing repetitions, each as a fresh process in an empty folder."""

import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sp_study.binaries import benchmark_environment, binary_name, check_copies
from sp_study.cases import Case
from sp_study.errors import StudyError, printable
from sp_study.files import read_json, write_json, write_text
from sp_study.folder import Outcome, Run, StudyFolder, binaries_folder, scratch_folder
from sp_study.records import Record, Stamp, parse_record

SECONDS_TO_STOP = 5
RECORD = "record.json"


def execute(
    folder: StudyFolder,
    runs: list[Run],
    launcher: Callable[[Case], list[str]],
    inherited: tuple[int, ...] = (),
) -> None:
    check_copies(binaries_folder(folder.path), folder.manifest.binaries)
    with tqdm(runs, unit="run", disable=None, leave=False) as progress:
        for number, run in enumerate(progress, start=1):
            progress.set_description(run.case.name)
            try:
                result = _describe(_measure(folder, run, launcher(run.case), inherited))
            except StudyError as error:
                write_text(run.file(".error"), f"{error}\n")
                result = f"FAILED: {error}"
            if progress.disable or result.startswith("FAILED"):
                line = f"[{number}/{len(runs)}] {run.case.name} {run.stem.name}: {result}"
                progress.write(printable(line), file=sys.stderr)


def _describe(record: Record) -> str:
    if record.verification == "unsuccessful":
        return f"FAILED: {Outcome.WRONG.value}"
    return f"{record.seconds[0]:.4g} s"


def _measure(
    folder: StudyFolder, run: Run, launcher: list[str], inherited: tuple[int, ...]
) -> Record:
    # A relative path keeps the user's folders out of logs that may be published.
    binary = binaries_folder(Path("../..")) / binary_name(run.case.binary)
    command = [*launcher, str(binary), *run.case.options, "--json", RECORD]
    if run.timers:
        command.append("--timers")
    with tempfile.TemporaryDirectory(
        dir=scratch_folder(folder.path), ignore_cleanup_errors=True
    ) as scratch:
        status, output = _launch(command, run, Path(scratch), inherited)
        if not Path(scratch, RECORD).exists():
            raise StudyError(f"{_ending(status)}: {_complaint(output)}")
        return _keep(folder, run, read_json(Path(scratch, RECORD)))


def _launch(
    command: list[str], run: Run, scratch: Path, inherited: tuple[int, ...]
) -> tuple[int, str]:
    """Returns the exit status and this attempt's output; the log keeps earlier attempts too."""
    threads = {"OMP_NUM_THREADS": str(run.case.threads)} if run.case.threads else {}
    run.stem.parent.mkdir(parents=True, exist_ok=True)
    with run.file(".log").open("a+", encoding="utf-8", errors="replace") as log:
        print("$", *map("=".join, threads.items()), shlex.join(command), file=log, flush=True)
        start = log.tell()
        try:
            process = subprocess.Popen(
                command,
                cwd=scratch,
                env=benchmark_environment() | threads,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=inherited,
            )
        except OSError as error:
            raise StudyError(f"cannot start {command[0]}: {error.strerror}") from error
        status = _wait(process)
        log.seek(start)
        return status, log.read()


def _wait(process: subprocess.Popen[bytes]) -> int:
    try:
        return process.wait()
    except BaseException:
        # A launcher passes SIGTERM on to its ranks; SIGKILL would orphan them.
        process.terminate()
        try:
            process.wait(SECONDS_TO_STOP)
        finally:
            process.kill()
        raise


def _ending(status: int) -> str:
    return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}, no record"


def _complaint(output: str) -> str:
    """The benchmark's own message if it left one, since a launcher adds pages after it."""
    # The lines of the benchmark's report begin with a blank.
    lines = [line for line in output.splitlines() if line.strip("-") and line[0] != " "]
    own = [line for line in lines if line.startswith("sp: ")]
    return " ".join(own[:1] or lines[:3])[:300] or "no message"


def _keep(folder: StudyFolder, run: Run, content: dict[str, Any]) -> Record:
    record = parse_record(content)
    _check_it_is_the_case(record, run.case)
    manifest = folder.manifest
    stamp = Stamp(
        name=manifest.name,
        machine=manifest.machine,
        launcher=manifest.launcher,
        binary_sha256=manifest.binaries[run.case.binary],
    )
    if run.file(".json").exists():
        run.file(".json").replace(run.file(".damaged"))
    write_json(run.file(".json"), content | {"study": stamp.model_dump()})
    run.file(".error").unlink(missing_ok=True)
    return record


def _check_it_is_the_case(record: Record, case: Case) -> None:
    """A launcher can start other counts than it was asked for."""
    for key in ("ranks", "threads", "backend"):
        asked, ran = getattr(case, key), getattr(record, key)
        if asked is not None and asked != ran:
            raise StudyError(f"asked for {key} {asked} but got {ran}; check the launcher")
