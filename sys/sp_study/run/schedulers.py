"""Talking to Slurm, PBS Pro and LSF: submit a script, and list the jobs that have not ended."""

import getpass
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sp_study.errors import StudyError, unknown
from sp_study.run.folder import Job, Manifest

# A user's defaults for listings, which would hide jobs or their ids.
LISTING_VARIABLES = ("SQUEUE_", "SINFO_", "LSB_BJOBS_FORMAT")
# Slurm's reasons for which a job waits until someone changes it, or the cluster.
OBSTACLES = r"PartitionConfig|PartitionTimeLimit|BadConstraints|DependencyNeverSatisfied"


@dataclass(frozen=True)
class Scheduler:
    submit: list[str]
    job_id: str
    # A command that begins a line with the job's id until the job has ended.
    query: Callable[[Job], list[str]]
    # What that command says if it fails only for want of anything to list.
    no_jobs: str | None = None


def _squeue(job: Job) -> list[str]:
    cluster = [f"--clusters={job.server}"] if job.server else []
    return [
        "squeue",
        *cluster,
        "--all",
        "--noheader",
        "--format=%A %r",
        "--user",
        getpass.getuser(),
    ]


SCHEDULERS = {
    "slurm": Scheduler(
        submit=["sbatch", "--parsable"], job_id=r"^(?P<id>\d+)(?:;(?P<server>.*))?$", query=_squeue
    ),
    "pbs": Scheduler(
        submit=["qsub"],
        job_id=r"^(?P<id>\d+)(?:\.(?P<server>\S+))?$",
        # The full id leads to the job's server, and from there to one that it was moved to.
        query=lambda job: ["qstat", f"{job.id}.{job.server}" if job.server else job.id],
        no_jobs="Unknown Job Id|Job has finished",
    ),
    "lsf": Scheduler(
        submit=["bsub"],
        job_id=r"Job <(?P<id>\d+)>",
        query=lambda _: ["bjobs", "-w", "-u", getpass.getuser()],
        no_jobs="No unfinished job found",
    ),
}


def submit_script(name: str, script: Path) -> Job:
    """On standard input, which all three read; the job's output lands beside the script."""
    scheduler = SCHEDULERS[name]
    answer = _call(scheduler.submit, script.read_bytes(), script.parent)
    match = re.search(scheduler.job_id, answer, re.MULTILINE)
    if not match:
        raise StudyError(f"{scheduler.submit[0]} gave no job id: {answer.strip()}")
    return Job(scheduler=name, id=match["id"], server=match.groupdict().get("server") or "")


def queued_jobs(manifest: Manifest) -> dict[str, str]:
    """The study's jobs that are waiting or running, each with why it cannot start, if it cannot."""
    ask = cache(_live_jobs)
    queued = {}
    for name, job in manifest.jobs.items():
        live = ask(job.scheduler, tuple(SCHEDULERS[job.scheduler].query(job)), job.server)
        if job.id in live:
            queued[name] = live[job.id] and (
                f"job {job.id} cannot start as it was submitted ({live[job.id]}); cancel it, and "
                "ask for no more cores, GPUs or time than the partition gives"
            )
    return queued


def nodes_of_partition(partition: str | None) -> list[str]:
    """Of Slurm's default partition if none is named, and of each if commas part several."""
    nodes: dict[str, list[str]] = {}
    for node, name, _ in _sinfo("%P"):
        nodes.setdefault(name.removesuffix("*"), []).append(node)
        if name.endswith("*"):
            nodes.setdefault("", []).append(node)
    wanted = (partition or "").split(",")
    if absent := [name for name in wanted if name not in nodes]:
        raise StudyError(unknown("partition", absent[0], filter(None, nodes)))
    return [node for name in wanted for node in nodes[name]]


def nodes_out_of_service(scheduler: str) -> dict[str, str]:
    """Those for which a job would wait until someone mends them, each with its state."""
    rows = _sinfo("%T") if scheduler == "slurm" else []
    return {
        node: f"the node is {state} ({reason})"
        for node, state, reason in rows
        if re.match(r"(down|drained|fail|future|inval)\b", state)
    }


def _sinfo(field: str) -> list[list[str]]:
    query = ["sinfo", "--all", "--Node", "--noheader", f"--format=%N|{field}|%E"]
    lines = _call(query, hidden=LISTING_VARIABLES).splitlines()
    return [line.split("|", 2) for line in lines if line.count("|") >= 2]


def _live_jobs(scheduler: str, query: tuple[str, ...], server: str | None) -> dict[str, str]:
    # A job that is known to be on the local cluster is not on the user's default one.
    hidden = LISTING_VARIABLES if server is None else (*LISTING_VARIABLES, "SLURM_CLUSTERS")
    listing = _call(list(query), harmless=SCHEDULERS[scheduler].no_jobs, hidden=hidden)
    return dict(re.findall(rf"^[ \t]*(\d+)(?: ({OBSTACLES})$)?", listing, re.MULTILINE))


def _call(
    command: list[str],
    script: bytes = b"",
    cwd: Path | None = None,
    harmless: str | None = None,
    hidden: tuple[str, ...] = (),
) -> str:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    try:
        answer = subprocess.run(command, input=script, cwd=cwd, env=variables, capture_output=True)
    except FileNotFoundError as error:
        raise StudyError(f"{command[0]} is not on the PATH") from error
    message = (answer.stderr + answer.stdout).decode(errors="replace").strip()
    if answer.returncode != 0 and not (harmless and re.search(harmless, message)):
        raise StudyError(f"{command[0]} failed: {message}")
    return answer.stdout.decode(errors="replace")
