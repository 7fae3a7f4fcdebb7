"""The job scripts, and PBS Pro and LSF as far as stand-ins for their commands can show."""

import json
import os
import shlex
from pathlib import Path

import pytest
from study_helpers import AWKWARD, records_in, sp_study, succeed, write_script, write_study

SITE = {
    "partition": "gpu",
    "account": AWKWARD,
    "time_limit": "1-02:30:00",
    "gpus_per_node": 4,
    "exclusive": True,
    "directives": ["--extra one"],
}
NAME = "sp-study-cuda-ranks8-threads1"
DIRECTIVES = {
    "slurm": [
        [f"--job-name={NAME}"],
        ["--time=26:30:00"],
        ["--nodes=2"],
        ["--ntasks=8"],
        ["--ntasks-per-node=4"],
        ["--gres=gpu:4"],
        ["--partition=gpu"],
        [f"--account={AWKWARD}"],
        ["--exclusive"],
    ],
    "pbs": [
        ["-N", NAME],
        ["-l", "walltime=26:30:00"],
        ["-l", "select=2:ncpus=4:mpiprocs=4:ompthreads=1:ngpus=4"],
        ["-l", "place=scatter:excl"],
        ["-q", "gpu"],
        ["-A", AWKWARD],
    ],
    "lsf": [
        ["-J", NAME],
        ["-W", "26:30"],
        ["-n", "8"],
        ["-R", "span[ptile=4]"],
        ["-gpu", "num=4:j_exclusive=yes"],
        ["-q", "gpu"],
        ["-P", AWKWARD],
        ["-x"],
    ],
}
PREFIXES = ("#SBATCH ", "#PBS ", "#BSUB ")


@pytest.fixture
def submit(tmp_path, out, installed):
    def submit_study(scheduler, *options, matrix=None, site=None, **settings):
        study = write_study(tmp_path, matrix, site, **settings)
        common = ["--out", out, "--bindir", installed, "--scheduler", scheduler]
        return sp_study("submit", study, *common, *options)

    return submit_study


@pytest.mark.parametrize("scheduler", DIRECTIVES)
def test_site_settings_become_directives(submit, out, scheduler):
    matrix = {"grids": [32], "backends": ["auto"], "ranks": [8]}
    result = submit(scheduler, "--dry-run", matrix=matrix, site=SITE)
    assert result.status == 0, result.err
    script = Path(result.out.strip())
    lines = script.read_text().splitlines()
    found = [shlex.split(line)[1:] for line in lines if line.startswith(PREFIXES)]
    assert [d for d in [*DIRECTIVES[scheduler], ["--extra", "one"]] if d not in found] == []
    assert ("srun --mpi=pmix" if scheduler == "slurm" else "mpirun -n 8") in lines[-1]
    succeed(["shellcheck", "--severity=warning", script])
    assert records_in(out) == {}


@pytest.mark.parametrize("scheduler", DIRECTIVES)
def test_awkward_names_stay_text_when_the_script_runs(submit, out, tmp_path, scheduler):
    launcher = write_script(tmp_path / f"{AWKWARD} x" / "launch", 'exec "$@"')
    module = AWKWARD.replace(" ", "")
    site = {"modules": [module], "launcher": shlex.quote(str(launcher))}
    script = submit(scheduler, "--dry-run", site=site).out.strip()
    shell = 'module() { printf "%s|" "$@"; }; source "$0"'
    assert succeed(["bash", "-c", shell, script]) == f"load|{module}|"
    assert len(records_in(out)) == 1


def test_cases_that_need_the_same_resources_share_a_job(submit):
    matrix = {"grids": [12], "strategies": ["all"], "ranks": [1, 2], "threads": [1, 3]}
    scripts = [
        Path(line).name for line in submit("pbs", "--dry-run", matrix=matrix).out.splitlines()
    ]
    assert scripts == [f"cpu-ranks{r}-threads{t}.pbs.sh" for r in (1, 2) for t in (1, 3)]


def test_a_users_template_replaces_ours(submit, tmp_path):
    (tmp_path / "body.sh.j2").write_text("echo mine {{ ranks }}\n")
    script = Path(submit("lsf", "--dry-run", site={"templates": "."}).out.strip())
    assert script.read_text().endswith("echo mine 1\n")

    (tmp_path / "body.sh.j2").write_text("{{ rank }}")
    assert "'rank' is undefined" in submit("lsf", "--dry-run", site={"templates": "."}).err


@pytest.mark.parametrize(
    ("scheduler", "submitter", "lister", "empty"),
    [
        ("pbs", ("qsub", "42.server"), ("qselect", "42.server.example"), "true"),
        (
            "lsf",
            ("bsub", "Job <42> is submitted to default queue <normal>."),
            ("bjobs", "JOBID USER STAT\n42 me PEND"),
            "echo No unfinished job found >&2; exit 255",
        ),
    ],
)
def test_a_job_is_queued_once_and_judged_by_its_records(
    submit, out, tmp_path, monkeypatch, scheduler, submitter, lister, empty
):
    tools = tmp_path / "tools"
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    write_script(tools / submitter[0], f"cat >{tmp_path}/spooled; echo '{submitter[1]}'")
    write_script(tools / lister[0], f"echo '{lister[1]}'")
    assert "submitted as job 42" in submit(scheduler).out
    assert "1 queued" in sp_study("status", out).out
    assert submit(scheduler).out == "cpu-ranks1-threads1: still queued as job 42\n"

    write_script(tools / lister[0], "echo server is down >&2; exit 1")
    assert "server is down" in submit(scheduler).err
    assert "may be queued" in sp_study("status", out).err

    write_script(tools / lister[0], empty)
    result = submit(scheduler, "--wait")
    assert (result.status, result.out.splitlines()[-1][-9:]) == (1, "1 missing")

    succeed(["bash", tmp_path / "spooled"])
    assert "nothing to submit" in submit(scheduler).out
    assert json.loads((out / "study.json").read_text())["machine"].startswith("cluster of ")


def test_a_dry_run_leaves_an_existing_study_as_it_is(submit, out):
    submit("pbs", "--dry-run")
    before = (out / "study.json").read_text()
    result = submit("pbs", "--dry-run", repetitions=9)
    assert (result.status, (out / "study.json").read_text()) == (0, before)
    assert "study.json is left as it was" in result.err


def test_a_job_does_not_go_on_under_other_openmp_settings(submit, out, monkeypatch):
    submit("pbs", "--dry-run", repetitions=3)
    job = ["job", out, "cpu-ranks1-threads1", ""]
    assert sp_study(*job).status == 0
    next(iter(records_in(out))).unlink()
    monkeypatch.setenv("OMP_NUM_THREADS", "7")  # as a scheduler may; the case overrides it
    assert sp_study(*job).status == 0
    next(iter(records_in(out))).unlink()
    monkeypatch.setenv("OMP_PROC_BIND", "false")
    assert (sp_study(*job).status, len(records_in(out))) == (2, 2)
    assert "OMP_PROC_BIND was true and is now false" in sp_study("status", out).out
