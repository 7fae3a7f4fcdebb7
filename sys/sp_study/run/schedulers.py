"""Talking to Slurm, PBS Pro and LSF: submit a script, and list the jobs that have not ended."""

import getpass
import os
import re
import subprocess
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sp_study.errors import StudyError, unknown
from sp_study.run.folder import Job, Manifest

# A user's defaults for listings, which would hide jobs or their ids.
LISTING_VARIABLES = ("SQUEUE_", "SINFO_", "LSB_BJOBS_FORMAT")
# Slurm's reasons for which a job waits until someone changes it, or the cluster.
# Limits for a user or a group are not among them, since they pass as other jobs end.
OBSTACLES = (
    r"Partition(Config|NodeLimit|TimeLimit)|BadConstraints|DependencyNeverSatisfied|MaxMemPerLimit"
    r"|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+|InvalidQOS|(QOS|Account)NotAllowed"
)


@dataclass(frozen=True)
class Queued:
    """A job that has not ended, and the scheduler's reason if it waits."""

    id: str
    reason: str

    @property
    def can_start(self) -> bool:
        return not re.fullmatch(OBSTACLES, self.reason)

    @property
    def explanation(self) -> str:
        if self.can_start:
            return self.reason and f"job {self.id} is waiting ({self.reason})"
        return (
            f"job {self.id} cannot start as it was submitted ({self.reason}); cancel it, and ask "
            "for what the partition, the QOS and your account allow"
        )


@dataclass(frozen=True)
class Scheduler:
    submit: list[str]
    job_id: str
    # A command that begins a line with the job's id until the job has ended.
    query: Callable[[Job], list[str]]
    # A pattern for that command's error message when it merely has no job to list.
    no_jobs: str | None = None
    # Whether the rest of that line is the reason for which the job waits.
    lists_reason: bool = False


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
        submit=["sbatch", "--parsable"],
        job_id=r"^(?P<id>\d+)(?:;(?P<server>.*))?$",
        query=_squeue,
        lists_reason=True,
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


def submit_script(name: str, script: Path, withheld: set[str]) -> Job:
    """Submits the script on standard input, which all three schedulers read.

    The command runs in the script's folder, so that the job's output lands there.
    """
    scheduler = SCHEDULERS[name]
    answer = _call(scheduler.submit, script.read_bytes(), script.parent, hidden=withheld)
    match = re.search(scheduler.job_id, answer, re.MULTILINE)
    if not match:
        raise StudyError(
            f"{scheduler.submit[0]} gave no job id; look for the job in the queue before you "
            f"submit again. It said: {answer.strip() or 'nothing'}"
        )
    return Job(scheduler=name, id=match["id"], server=match.groupdict().get("server") or "")


def queued_jobs(manifest: Manifest) -> dict[str, Queued]:
    """The study's jobs that are waiting or running."""
    ask = cache(_live_jobs)
    queued = {}
    for name, job in manifest.jobs.items():
        live = ask(job.scheduler, tuple(SCHEDULERS[job.scheduler].query(job)), job.server)
        if job.id in live:
            queued[name] = Queued(job.id, live[job.id])
    return queued


def nodes_of_partition(partition: str | None) -> list[str]:
    """Returns the nodes of a comma-separated list of Slurm partitions, or of the default one."""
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
    """Returns the nodes that cannot run a job until someone mends them, each with its state."""
    rows = _sinfo("%T") if scheduler == "slurm" else []
    return {
        node: f"the node is {state} ({reason})"
        for node, state, reason in rows
        if re.match(r"(down|drained|fail|future|inval)\b", state)
    }


def _sinfo(field: str) -> list[list[str]]:
    query = ["sinfo", "--all", "--Node", "--noheader", f"--format=%N|{field}|%E"]
    lines = _call(query).splitlines()
    return [line.split("|", 2) for line in lines if line.count("|") >= 2]


def _live_jobs(scheduler: str, query: tuple[str, ...], server: str | None) -> dict[str, str]:
    # If the job's cluster is known, SLURM_CLUSTERS must not send the query to another one.
    hidden = [] if server is None else ["SLURM_CLUSTERS"]
    listing = _call(list(query), harmless=SCHEDULERS[scheduler].no_jobs, hidden=hidden)
    reason = r"(?: (?!None$)(.*))?" if SCHEDULERS[scheduler].lists_reason else "()"
    return dict(re.findall(rf"^[ \t]*(\d+){reason}", listing, re.MULTILINE))


def _call(
    command: list[str],
    script: bytes = b"",
    cwd: Path | None = None,
    harmless: str | None = None,
    hidden: Collection[str] = (),
) -> str:
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in hidden and (script or not name.startswith(LISTING_VARIABLES))
    }
    try:
        answer = subprocess.run(command, input=script, cwd=cwd, env=variables, capture_output=True)
    except FileNotFoundError as error:
        raise StudyError(f"{command[0]} is not on the PATH") from error
    message = (answer.stderr + answer.stdout).decode(errors="replace").strip()
    if answer.returncode != 0 and not (harmless and re.search(harmless, message)):
        raise StudyError(f"{command[0]} failed: {message}")
    # A site's wrapper of bsub may print the job's id on standard error.
    output = answer.stdout + b"\n" + answer.stderr if script else answer.stdout
    return output.decode(errors="replace")
