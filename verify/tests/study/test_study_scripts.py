"""The job scripts, and PBS Pro and LSF as far as stand-ins for their commands can show."""

import json
import os
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from study_helpers import AWKWARD, records_in, sp_study, succeed, write_script, write_study

from sp_study.define.cases import Case
from sp_study.define.launchers import launcher_for
from sp_study.problems import CLASSES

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
        ["--threads-per-core=1"],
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


@pytest.mark.parametrize(
    ("scheduler", "asks"),
    [
        ("slurm", ["--nodelist=g2\n", "--gres=gpu:4\n"]),
        ("pbs", ["ngpus=4:host=g2\n"]),
        ("lsf", ["#BSUB -m g2\n", '"num=4:j_exclusive=yes"']),
    ],
)
def test_each_node_gets_a_job_with_all_the_gpus_that_it_tests(submit, out, scheduler, asks):
    matrix = {"backends": ["auto"], "devices": [0, 3]}
    site = {"every_node": "g[1-2]", "gpus_per_node": 4}
    result = submit(scheduler, "--dry-run", matrix=matrix, site=site)
    assert result.status == 0, result.err
    _, second = map(Path, result.out.splitlines())
    assert [words for words in asks if words not in second.read_text()] == []
    cases = json.loads((out / "study.json").read_text())["cases"]
    assert [(c["node"], c["device"]) for c in cases] == [("g1", 0), ("g1", 3), ("g2", 0), ("g2", 3)]


@pytest.mark.parametrize(
    ("scheduler", "site", "words"),
    [
        ("slurm", {"directives": "-w g1"}, "a directive chooses nodes"),
        ("pbs", {"select": "1:mpiprocs=2"}, "does not ask for node g1"),
        ("lsf", {"every_node": True}, "list them in every_node"),
        ("lsf", {"ranks_per_node": 1}, "within one node"),
        ("lsf", {"every_node": False, "launcher": "ssh {node}"}, "without every_node"),
    ],
)
def test_a_job_that_might_run_on_another_node_is_refused(submit, scheduler, site, words):
    matrix = {"grids": [12], "ranks": [2]}
    result = submit(scheduler, "--dry-run", matrix=matrix, site={"every_node": "g1"} | site)
    assert (result.status, words in result.err) == (2, True), result.err


def test_nodes_that_were_one_host_are_not_done(tmp_path, out, installed):
    site = {"every_node": "a,b", "bindir": str(installed)}
    assert "needs `submit`" in sp_study("run", write_study(tmp_path, site=site), "--out", out).err
    study = write_study(tmp_path, site=site | {"launcher": "env NODE={node}"})
    result = sp_study("run", study, "--out", out)
    assert (result.status, "The runs for a,b were all on host" in result.out) == (1, True)


def test_a_users_template_replaces_ours(submit, tmp_path):
    (tmp_path / "body.sh.j2").write_text("echo mine {{ ranks }}\n")
    script = Path(submit("lsf", "--dry-run", site={"templates": "."}).out.strip())
    assert script.read_text().endswith("echo mine 1\n")

    (tmp_path / "body.sh.j2").write_text("{{ rank }}")
    assert "'rank' is undefined" in submit("lsf", "--dry-run", site={"templates": "."}).err


@pytest.mark.parametrize(
    ("scheduler", "submitter", "lister", "empty"),
    [
        (
            "pbs",
            ("qsub", "42.server"),
            ("qstat", "Job id Name\n42.server sp"),
            "echo qstat: Unknown Job Id 42.server >&2; exit 153",
        ),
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


@pytest.fixture
def script(submit):
    """The lines of the script for 4 ranks of 2 threads, and the notes on it."""

    def lines_and_notes(scheduler, **site):
        matrix = {"grids": [24], "ranks": [4], "threads": [2]}
        result = submit(scheduler, "--dry-run", matrix=matrix, site=site)
        assert result.status == 0, result.err
        return Path(result.out.strip()).read_text().splitlines(), result.err

    return lines_and_notes


@pytest.mark.parametrize(
    ("scheduler", "directive", "ours"),
    [
        ("pbs", "-l select=2:ncpus=36:model=sky_gpu:mem=300g", ["select="]),
        ("pbs", "-lselect=1:ncpus=8", ["select="]),
        ("pbs", '-m n -l  "place=pack,walltime=0:05:00"', ["place=", "walltime="]),
        ("pbs", "-l filesystems=home,select=2", ["select="]),
        ("pbs", "-l nodes=2:ppn=4", ["select=", "place="]),
        ("pbs", "-l min_walltime=0:05:00 -N select=", []),
        ("slurm", "--hint=multithread", ["--threads-per-core"]),
        ("slurm", "--mem=1G", []),
        ("lsf", "-W 5", ["-W"]),
        ("lsf", "-n4 -W30", ["-W", "BSUB -n"]),
        ("lsf", '-R "span[hosts=1]"', ["span["]),
        ("lsf", '-R "rusage[mem=9]"', []),
    ],
)
def test_a_users_directive_replaces_ours(script, scheduler, directive, ours):
    plain, changed = script(scheduler)[0], script(scheduler, directives=[directive])[0]
    assert [line.split(" ", 1)[1] for line in changed if line not in plain] == [directive]
    expected = [line for line in plain if any(words in line for words in ours)]
    assert ([line for line in plain if line not in changed], len(expected)) == (expected, len(ours))


def test_select_and_place_are_site_keys(script):
    select = "select={nodes}:ncpus=36:mpiprocs={ranks_per_node}"
    lines, notes = script("pbs", select=select, place="pack", ranks_per_node=2)
    found = [line for line in lines if "select=" in line or "place=" in line]
    assert (found, notes) == (["#PBS -l select=2:ncpus=36:mpiprocs=2", "#PBS -l place=pack"], "")
    assert not any("select=" in line for line in script("slurm", select=2)[0])


def test_what_a_users_select_and_place_leave_out_is_noted(script, submit):
    _, notes = script("pbs", select=2, directives=["-l place=pack"], exclusive=True)
    assert "give mpiprocs=4" in notes
    assert "give ncpus=8" in notes
    assert "add :excl" in notes
    assert "wins over exclusive" in script("pbs", directives="-l nodes=2:ppn=4", exclusive=True)[1]
    on_gpu = submit("pbs", "--dry-run", matrix={"backends": ["cuda"]}, site={"select": 1})
    assert "give ngpus=1" in on_gpu.err
    twice = submit("pbs", "--dry-run", site={"select": 1, "directives": ["-l select=2"]})
    assert "gives select twice" in twice.err


def test_a_site_whose_cpus_are_hardware_threads_gets_whole_cores(script):
    assert "#PBS -l select=1:ncpus=16:mpiprocs=4:ompthreads=2" in script("pbs", cpus_per_core=2)[0]
    assert {"#BSUB -n 16", '#BSUB -R "span[ptile=16]"'} < set(script("lsf", cpus_per_core=2)[0])


@pytest.mark.parametrize(
    ("scheduler", "line"),
    [("pbs", "#PBS -V"), ("slurm", "#SBATCH --export=NONE"), ("lsf", '#BSUB -env "none"')],
)
def test_a_site_chooses_the_environment_and_the_shell(script, scheduler, line):
    plain = script(scheduler)[0]
    changed = script(scheduler, export_environment=False, login_shell=True)[0]
    assert set(plain) ^ set(changed) == {"#!/bin/bash", "#!/bin/bash -l", line}
    assert script(scheduler, modules=["m"])[0][0] == "#!/bin/bash -l"
    assert script(scheduler, modules=["m"], login_shell=False)[0][0] == "#!/bin/bash"


@pytest.mark.parametrize(
    ("scheduler", "submitter", "lister", "ended"),
    [
        (
            "pbs",
            ("qsub", "42.server2.lab"),
            ("qstat", '[ "$1" = 42.server2.lab ] && echo "42.server2 sp me 0 Q gpu"'),
            "echo qstat: 42.server2.lab Job has finished, use -x or -H >&2; exit 35",
        ),
        (
            "slurm",
            ("sbatch", "42;far"),
            ("squeue", '[ "$1" = --clusters=far ] && printf "CLUSTER: far\\n42\\n"'),
            "echo CLUSTER: far",
        ),
        ("slurm", ("sbatch", "42"), ("squeue", '[ -z "$SLURM_CLUSTERS" ] && echo 42'), "echo 421"),
    ],
)
def test_a_job_is_looked_for_where_it_went(
    submit, out, tmp_path, monkeypatch, scheduler, submitter, lister, ended
):
    tools = tmp_path / "tools"
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    write_script(tools / submitter[0], f"echo '{submitter[1]}'")
    write_script(tools / lister[0], f"{lister[1]}; exit 0")
    submit(scheduler)
    monkeypatch.setenv("SLURM_CLUSTERS", "another")
    assert "still queued" in submit(scheduler).out
    write_script(tools / lister[0], ended)
    assert "submitted" in submit(scheduler).out


SRUN = "--kill-on-bad-exit -n 4 -c 2"
MPIRUN = "mpirun -n 4 --map-by ppr:2:node:PE=2 {pass_openmp}"
CRAY = "MPI VERSION    : CRAY MPICH version 8.1.25.17 (ANL base 3.4a2)"


@pytest.mark.parametrize(
    ("library", "under_pbs", "under_slurm"),
    [
        ("Open MPI v4.1.4", MPIRUN, f"srun --mpi=pmix {SRUN}"),
        (
            "MPICH Version: 4",
            "mpiexec.hydra -n 4 -ppn 2 -bind-to core:2",
            f"srun --mpi=pmi2 {SRUN}",
        ),
        (
            "Intel(R) MPI Library",
            "mpiexec.hydra -n 4 -ppn 2",
            "env SLURM_CPU_BIND=none mpiexec.hydra -n 4 -ppn 2",
        ),
        (CRAY, "mpiexec -n 4 --ppn 2 --depth 2 --cpu-bind depth", f"srun {SRUN}"),
        ("HPE MPT 2.30", "mpiexec -n 4", f"srun {SRUN}"),
    ],
)
def test_the_default_launcher_fits_the_library(library, under_pbs, under_slurm):
    case = Case("S", CLASSES["S"], "cpu", "none", 2, 4, None, mpi=library, ranks_per_node=2)
    assert launcher_for(case, None, "pbs") == under_pbs.split()
    assert launcher_for(case, None, "slurm") == under_slurm.split()
    assert launcher_for(replace(case, ranks=1), None, "pbs") == []
