"""A study as batch jobs: submitting them, waiting for them, and the work inside one."""

import shlex
import time

from tqdm import tqdm

from sp_study.define.study_file import Site
from sp_study.errors import StudyError, note
from sp_study.run.folder import Outcome, Run, StudyFolder
from sp_study.run.job_environment import note_overruled, withheld_variables
from sp_study.run.job_scripts import write_script
from sp_study.run.preflight import refuse_other_variables
from sp_study.run.runner import Runner
from sp_study.run.schedulers import nodes_out_of_service, queued_jobs, submit_script

LONGEST_PAUSE = 30.0
MOST_UNANSWERED = 10


def submit(folder: StudyFolder, site: Site, scheduler: str, dry_run: bool) -> bool:
    """Returns whether every job is in the queue. One node's refusal does not stop the others."""
    needed: dict[str, list[Run]] = {}
    for run in folder.pending():
        needed.setdefault(run.case.job, []).append(run)
    queued = queued_jobs(folder.manifest) if needed and not dry_run else {}
    scripts = {
        job: write_script(folder, needed[job][0].case, site, scheduler)
        for job in sorted(needed.keys() - queued.keys())
    }
    texts = {job: script.read_text(encoding="utf-8") for job, script in scripts.items()}
    withheld = {job: withheld_variables(scheduler, text, site) for job, text in texts.items()}
    note_overruled(set().union(*withheld.values()), "\n".join(texts.values()))
    for job in sorted(queued):
        print(f"{job}: still queued as job {folder.manifest.jobs[job].id}")
    if not needed:
        print("nothing to submit: every run has its record")
    if dry_run:
        print(*scripts.values(), sep="\n", end="\n" if scripts else "")
        return True
    unusable = nodes_out_of_service(scheduler) if scripts and folder.manifest.nodes else {}
    refused = 0
    for job, script in scripts.items():
        node = needed[job][0].case.node
        try:
            if node in unusable:
                raise StudyError(unusable[node])
            folder.manifest.jobs[job] = submit_script(scheduler, script, withheld[job])
        except StudyError as error:
            if not node:
                raise
            refused += 1
            note(f"{job}: not submitted: {error}")
            for run in needed[job]:
                run.fail(f"not submitted: {error}")
            continue
        folder.save()
        print(f"{job}: submitted as job {folder.manifest.jobs[job].id}", flush=True)
    return not refused


def _is_worth_waiting(folder: StudyFolder, scheduler: str) -> bool:
    queued = {name for name, job in queued_jobs(folder.manifest).items() if job.can_start}
    unusable = nodes_out_of_service(scheduler) if queued and folder.manifest.nodes else {}
    return any(case.job in queued and case.node not in unusable for case in folder.manifest.cases)


def wait(folder: StudyFolder, scheduler: str) -> None:
    runs = folder.runs()
    pause, unanswered = 0.5, 0
    with tqdm(total=len(runs), unit="run", disable=None, leave=False) as progress:
        while True:
            try:
                if not _is_worth_waiting(folder, scheduler):
                    return
                unanswered = 0
            except StudyError as error:
                # A busy controller misses a query now and then.
                unanswered += 1
                if unanswered == MOST_UNANSWERED:
                    raise
                note(f"{error}; asking again")
            progress.update(sum(run.has_record for run in runs) - progress.n)
            time.sleep(pause)
            pause = min(pause * 1.2, LONGEST_PAUSE)


def work(folder: StudyFolder, job: str, launchers: list[str]) -> bool:
    """Run what the job still lacks, so that a requeue loses one run at most.

    There is a launcher for each build, since they may have different MPI libraries.
    """
    runs = [run for run in folder.runs() if run.case.job == job]
    pending = [run for run in runs if not run.has_record]
    try:
        # The variables are checked only now, since the scheduler and the modules set their own.
        refuse_other_variables(runs if pending else [])
    except StudyError as error:
        for run in pending:
            run.fail(error)
        raise
    # A build that joined the study after this job was submitted is left to the next one.
    index = folder.manifest.build_index
    pending = [run for run in pending if index(run.case) < len(launchers)]
    Runner(folder, lambda case: shlex.split(launchers[index(case)])).execute(pending)
    return all(run.outcome() is Outcome.DONE for run in runs)
