"""One function for each command; each returns whether all went well."""

import sys
from argparse import Namespace
from pathlib import Path

from sp_study.analyse import SLOW_HOST_PERCENT
from sp_study.define import shipped
from sp_study.define.launchers import launcher_for
from sp_study.define.study_file import Study, parse_study, study_text, with_class, with_site
from sp_study.errors import StudyError, note
from sp_study.files import read_text
from sp_study.records import importer
from sp_study.records.record import MANIFEST
from sp_study.run import batch
from sp_study.run.folder import locked, open_folder
from sp_study.run.preflight import check_this_machine, lack_of_gpu_code, refuse_other_variables
from sp_study.run.prepare import prepare
from sp_study.run.provenance import Request, keep_provenance
from sp_study.run.runner import Runner
from sp_study.run.schedulers import queued_jobs
from sp_study.run.status import list_cases, print_status


def _study(options: Namespace, command: str, *own_options: str) -> tuple[Study, Request]:
    text = study_text(options.study)
    site = {key: getattr(options, key) for key in ("bindir", "machine", "every_node")}
    study = with_site(parse_study(text, options.study), **site)
    if options.npb_class:
        study = with_class(study, options.npb_class)
    given = {
        "--class": options.npb_class,
        "--machine": options.machine,
        "--every-node": ",".join(options.every_node or []),
    }
    words = [f"{option}={value}" for option, value in given.items() if value]
    return study, Request(f"{options.study.stem}.toml", text, command, [*words, *own_options])


def init(options: Namespace) -> bool:
    if options.out and not options.name:
        raise StudyError("--out needs the name of a study; `sp-study init` lists them")
    if options.name:
        print(shipped.write_study(options.name, options.out))
    else:
        print(shipped.list_studies())
    return True


def run(options: Namespace) -> bool:
    study, request = _study(options, "run")
    if options.dry_run:
        print(list_cases(study, options.out))
        return True
    with locked(options.out) as lock:
        folder, builds = prepare(study, options.out, scheduler=None)
        runner = Runner(folder, lambda case: launcher_for(case, study.site.launcher), (lock,))
        pending = folder.pending()
        if pending and queued_jobs(folder.manifest):
            raise StudyError(f"{options.out} has batch jobs in the queue; wait, or cancel them")
        if pending:
            refuse_other_variables(folder.runs())
            check_this_machine(runner, pending)
            keep_provenance(folder, study, builds, request)
        folder.save()
        runner.execute(pending)
    return print_status(folder)


def submit(options: Namespace) -> bool:
    # The script that repeats the study gets --wait, since it goes on to write the report.
    study, request = _study(options, "submit", f"--scheduler={options.scheduler}", "--wait")
    with locked(options.out):
        folder, builds = prepare(study, options.out, options.scheduler)
        if lack := lack_of_gpu_code(folder.manifest.cases, builds):
            if not options.dry_run:
                raise StudyError(lack)
            note(f"a real submit would be refused: {lack}")
        if not options.dry_run or not (options.out / MANIFEST).exists():
            if folder.pending():
                keep_provenance(folder, study, builds, request)
            folder.save()
        elif open_folder(options.out) != folder:
            note(f"{MANIFEST} is left as it was; the scripts follow it until a real submit")
        is_queued = batch.submit(folder, study.site, options.scheduler, options.dry_run)
    if not options.wait:
        return is_queued
    batch.wait(folder, options.scheduler)
    return print_status(folder)


def job(options: Namespace) -> bool:
    return batch.work(open_folder(options.folder), options.job, options.launchers)


def status(options: Namespace) -> bool:
    return print_status(open_folder(options.folder))


def report(options: Namespace) -> bool:
    # These are imported late, so that the other commands need not load the slow plotting libraries.
    from sp_study.write.figures.figure_options import FigureOptions
    from sp_study.write.report import write_report

    first = options.places[0]
    out = options.out or (first.parent if first.is_file() else first) / "report"
    figure_options = FigureOptions(options.figures, options.cases, options.paper)
    show_tables = options.tables or not sys.stdout.isatty()
    write_report(
        options.places, out, options.baseline, figure_options, show_tables, options.with_sources
    )
    return True


def _verdict_file(options: Namespace) -> Path | None:
    """Returns the path given to --json, after deleting any earlier verdicts there.

    Otherwise a script could read stale verdicts after this command has failed.
    """
    if not options.json:
        return None
    path: Path = options.json.resolve()
    if options.json.exists():
        text = read_text(path, limit_mib=256, errors="replace") if path.is_file() else None
        if text is None or (text and not text.startswith('{\n "passed":')):
            raise StudyError(f"--json would replace {options.json}, which is no file of verdicts")
        path.unlink()
    return path


def compare(options: Namespace) -> bool:
    from sp_study.analyse.changes import Terms
    from sp_study.commands.compare_folders import compare_folders

    threshold = options.threshold
    if threshold is None:
        threshold = SLOW_HOST_PERCENT if options.across_machines else 0
    terms = Terms(threshold, options.across_machines)
    return compare_folders(options.old, options.new, terms, _verdict_file(options))


def hosts(options: Namespace) -> bool:
    from sp_study.commands.check_hosts import check_hosts

    return check_hosts(options.places, options.threshold, _verdict_file(options))


def import_logs(options: Namespace) -> bool:
    origin = importer.Origin(options.label, options.machine, options.backend, options.threads)
    return importer.import_logs(options.logs, options.out, origin)
