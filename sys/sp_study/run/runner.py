"""Running a study's missing repetitions, each as a fresh process in an empty folder."""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from sp_launch import records
from sp_launch.commands import Command
from sp_launch.launchers import passing_openmp
from sp_launch.processes import Limit
from sp_study.define.binaries import binary_path, check_copies
from sp_study.define.cases import Case
from sp_study.errors import StudyError, note
from sp_study.files import move_to_free_name, read_json
from sp_study.records.record import Record, parse_record
from sp_study.run.folder import Outcome, Run, StudyFolder, binaries_folder, scratch_folder
from sp_study.run.progress import Progress
from sp_study.text_tables import counted

RECORD = "record.json"
# A run that other work disturbed is tried so many times in all.
MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class Runner:
    folder: StudyFolder
    launcher: Callable[[Case], list[str]]
    # The file descriptors that the benchmark inherits.
    inherited: tuple[int, ...] = ()

    def execute(self, runs: list[Run]) -> None:
        check_copies(binaries_folder(self.folder.path), self.folder.manifest.binaries)
        self._execute_each(runs)
        if companions := self.folder.companions(runs):
            note(f"repeating {counted(len(companions), 'run')}, so that cases share their hosts")
            self._execute_each(companions)

    def probe(self, case: Case, options: list[str]) -> dict[str, Any]:
        """Launches the case in a scratch folder and returns its record, which is not stored."""
        with tempfile.TemporaryDirectory(dir=scratch_folder(self.folder.path)) as scratch:
            self._launch(Run(case, timers=False, stem=Path(scratch, "probe")), options, scratch)
            return read_json(Path(scratch, RECORD))

    def _execute_each(self, runs: list[Run]) -> None:
        with closing(Progress(runs)) as progress:
            for run in runs:
                progress.begin(run)
                start = time.monotonic()
                try:
                    record = self._measure(run, MOST_ATTEMPTS)
                    result = _describe(record)
                    timed_seconds = None if record.has_failed else sum(record.seconds)
                except StudyError as error:
                    run.fail(error)
                    result, timed_seconds = f"FAILED: {error}", None
                progress.end(run, result, time.monotonic() - start, timed_seconds)

    def _launch(self, run: Run, options: list[str], scratch: str) -> str:
        """Returns what went wrong after the record was written, or "" if nothing did."""
        case, seconds = run.case, self.folder.manifest.seconds_per_run
        # The path is relative, which keeps the user's folders out of published logs.
        binary = binary_path(binaries_folder(Path("../..")), case.binary_key)
        ours = ["--json", RECORD, "--timers"] if run.timers else ["--json", RECORD]
        # The case's options come last, since Open MPI 4 takes the word after --tune for a file.
        words = [*passing_openmp(self.launcher(case), case.openmp), str(binary), *ours, *options]
        command = Command(words, run.log_file, case.openmp, Path(scratch))
        ending = command.run(Limit(seconds), self.inherited)
        cause, complaint = ending.cause, ending.complaint
        if ending.status is None:
            cause = f"stopped at the time limit of {seconds} s"
            complaint = "raise time_limit if it needs longer"
        if not Path(scratch, RECORD).exists():
            raise StudyError(f"{cause}, no record: {complaint}")
        return "" if ending.status == 0 else f"{cause} after the record: {complaint}"

    def _measure(self, run: Run, attempts: int, disturbed: Path | None = None) -> Record:
        """The new record takes the place of the `disturbed` attempt's."""
        case, manifest = run.case, self.folder.manifest
        with tempfile.TemporaryDirectory(
            dir=scratch_folder(self.folder.path), ignore_cleanup_errors=True
        ) as scratch:
            written = Path(scratch, RECORD)
            late_failure = self._launch(run, case.options, scratch)
            try:
                content = read_json(written)
                record = parse_record(content)
                if mismatch := records.mismatch(content, case.backend, case.ranks, case.threads):
                    raise StudyError(mismatch)
                # A wrong run also exits with an error. Its record is kept, so that it is not rerun.
                if late_failure and not record.has_failed:
                    raise StudyError(late_failure)
            except StudyError:
                _put_aside(written, run, "failed")
                raise
            records.keep(
                written,
                content,
                name=manifest.name,
                machine=manifest.machine,
                launcher=manifest.launcher,
                openmp=case.openmp,
                binary_sha256=manifest.binaries[case.binary_key],
                build=(case.build, manifest.build_index(case)) if case.build else None,
                provenance=manifest.provenance,
            )
            if disturbed:
                _put_aside(disturbed, run, "contended")
            file = _keep(run, written)
        tries_again = record.contended and not record.has_failed and attempts > 1
        return self._measure(run, attempts - 1, disturbed=file) if tries_again else record


def _describe(record: Record) -> str:
    if record.has_failed:
        return f"FAILED: {Outcome.WRONG.value}"
    return f"{record.seconds[0]:.4g} s" + (", contended" if record.contended else "")


def _put_aside(written: Path, run: Run, why: str) -> None:
    """Renames a record so that no report reads it and no later attempt replaces it."""
    move_to_free_name(written, (run.stem.with_suffix(f".{why}-{n}") for n in count(1)))


def _keep(run: Run, written: Path) -> Path:
    """If another sp-study or job has made the same run meanwhile, both records count."""
    if run.record_file.exists() and not run.has_record:
        run.record_file.replace(run.record_file.with_suffix(".damaged"))
    others = (run.stem.with_name(f"{run.stem.name}-again-{n}.json") for n in count(1))
    file = move_to_free_name(written, chain([run.record_file], others))
    run.error_file.unlink(missing_ok=True)
    return file
