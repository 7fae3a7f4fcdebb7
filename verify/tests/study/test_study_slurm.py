"""End to end on a real, private Slurm."""

import json
import shlex

import pytest
from study_helpers import (
    AWKWARD,
    ROOT,
    SP_STUDY,
    gate_launcher,
    records_in,
    report,
    sp_study,
    succeed,
    wait_until,
    write_script,
    write_study,
)

FLEET = {"partition": "fleet"}
TWO_RANKS = {"grids": [12], "ranks": [2]}
SINGLE_RUN = ROOT / "config/jobs/single-run.sbatch"
# As in `srun --pty bash`, on one core.
IN_A_STEP = ["srun", "--partition=fleet", "--nodelist=n1", "--cpu-bind=cores", "--ntasks=1"]


@pytest.fixture
def submit(slurm, out, installed):
    common = ["--out", out, "--bindir", installed, "--scheduler", "slurm"]

    def submit_study(study, *options, under=()):
        return slurm(*under, *SP_STUDY, "submit", study, *common, *options)

    return submit_study


@pytest.fixture
def held_job(submit, slurm, tmp_path):
    """What Slurm shows of the job that a study asks for, and our notes."""

    def shown_and_notes(variables=(), backend="cpu", directives=(), **site):
        site["directives"] = [*directives, "--hold"]
        study = write_study(tmp_path, {"backends": [backend]}, site)
        result = submit(study, under=["env", *variables])
        assert result.status == 0, result.err
        job = result.out.split()[-1]
        shown = slurm("scontrol", "show", "job", job).out
        slurm("scancel", job)
        return set(shown.replace("gres/", "gres:").split()), result.err

    return shown_and_notes


def cpus_of_ranks(record):
    return {place["cpus"] for place in record["placement"]}


@pytest.fixture(scope="module")
def mpich(tmp_path_factory):
    bindir = tmp_path_factory.mktemp("mpich")
    succeed(["make", "-j2", "sp", "CLASS=S", "MPICC=mpicc.mpich", f"BINDIR={bindir}"], cwd=ROOT)
    return bindir


def test_the_quick_study_completes(submit, out, strategies):
    result = submit(ROOT / "config/studies/quick.toml", "--wait")
    assert result.status == 0, result.out + result.err
    records = records_in(out).values()
    assert {record["verification"] for record in records} == {"successful"}
    assert all(record["job_id"] for record in records)
    assert {row["strategy"]: row["n"] for row in report(out)[1]} == dict.fromkeys(strategies, "6")


def test_a_job_with_several_ranks_verifies(submit, out, tmp_path):
    matrix = {"classes": ["S"], "grids": None, "steps": None, "ranks": [2]}
    site = {"partition": "fleet", "exclusive": True}
    result = submit(write_study(tmp_path, matrix, site, name=AWKWARD), "--wait")
    assert result.status == 0, result.out + result.err
    (record,) = records_in(out).values()
    assert (record["ranks"], record["verification"]) == (2, "successful")


def test_a_job_stops_a_run_at_the_time_limit_and_goes_on(submit, out, tmp_path):
    endless = {"grids": [12], "ranks": [2], "steps": 10**8}
    result = submit(write_study(tmp_path, endless, FLEET, repetitions=2, time_limit="2s"), "--wait")
    assert result.status == 1, result.out + result.err
    errors = [path.read_text() for path in out.glob("runs/*/*.error")]
    assert ["time limit of 2 s" in error for error in errors] == [True, True]


def test_slurm_reads_the_gpus_and_an_awkward_account_as_meant(submit, slurm, tmp_path):
    account = 'a b\'s "$x" #1 \\n'
    site = {"account": account, "gpus_per_node": 2, "directives": ["--hold"]}
    matrix = {"grids": [12], "backends": ["auto"], "ranks": [2]}
    job = submit(write_study(tmp_path, matrix, site)).out.split()[-1]
    shown = slurm("squeue", "--noheader", "--jobs", job, "--format=%a|%b|%l").out
    slurm("scancel", job)
    assert shown.replace("gres/", "gres:") == f"{account}|gres:gpu:2|1:00:00\n"


def test_variables_of_squeue_hide_no_job(submit, slurm, out, tmp_path):
    job = submit(write_study(tmp_path, site={"directives": ["--hold"]})).out.split()[-1]
    hiding = ["env", "SQUEUE_STATES=running", "SQUEUE_PARTITION=other", "SQUEUE_NAMES=other"]
    listed, status = slurm(*hiding, "squeue", "-h"), slurm(*hiding, *SP_STUDY, "status", out)
    slurm("scancel", job)
    assert listed.out == ""
    assert "1 queued" in status.out
    assert f"job {job} is waiting (JobHeld" in status.out


@pytest.mark.parametrize(("directives", "cpus"), [([], 4), (["--hint=multithread"], 2)])
def test_each_thread_gets_a_core_unless_the_user_chose(submit, tmp_path, directives, cpus):
    write_script(tmp_path / "body.sh.j2", f'squeue -h -j "$SLURM_JOB_ID" -o %C >{tmp_path}/cpus')
    site = {"templates": ".", "directives": directives}
    submit(write_study(tmp_path, {"threads": [2]}, site), "--wait")
    assert int((tmp_path / "cpus").read_text()) == cpus


@pytest.mark.parametrize(
    ("command", "launcher"),
    [(["run"], "mpiexec.hydra"), (["submit", "--scheduler=slurm", "--wait"], "srun --mpi=pmi2")],
    ids=["here", "slurm"],
)
def test_a_build_with_mpich_needs_no_launcher_line(slurm, out, tmp_path, mpich, command, launcher):
    study = write_study(tmp_path, TWO_RANKS, FLEET | {"bindir": str(mpich)})
    result = slurm(*SP_STUDY, *command, study, "--out", out)
    assert result.status == 0, result.out + result.err
    (record,) = records_in(out).values()
    assert (record["ranks"], record["machine"]["mpi"][:5]) == (2, "MPICH")
    assert launcher in next(out.glob("runs/*/*.log")).read_text()


@pytest.mark.parametrize(
    "allocation", [["srun", "-n1", "-c2", "bash", "-c"], ["sbatch", "-n2", "--wait", "--wrap"]]
)
def test_run_gives_hydras_ranks_their_cores_in_a_job(allocation, slurm, mpich, out, tmp_path):
    study = write_study(tmp_path, TWO_RANKS, {"launcher": "mpiexec.hydra -n {ranks} -bind-to core"})
    run = shlex.join(map(str, [*SP_STUDY, "run", study, "--out", out, "--bindir", mpich]))
    program, *options = allocation
    request = ["-p", "fleet", "-N1", "--threads-per-core=1", *options]
    result = slurm(program, *request, run, cwd=tmp_path)
    assert result.status == 0, result.out + result.err
    (record,) = records_in(out).values()
    assert len(cpus_of_ranks(record)) == 2


def test_the_plain_script_runs_on_two_nodes(slurm, mpich, tmp_path):
    sbatch = ["env", "SLURM_MPI_TYPE=pmi2", "sbatch", "--wait", "-p", "fleet", "--nodes=2"]
    slurm(*sbatch, SINGLE_RUN, mpich / "sp.S.x", "--backend", "cpu", cwd=tmp_path)
    records = [json.loads(path.read_text()) for path in tmp_path.glob("sp-*.json")]
    hosts = [{place["host"] for place in record["placement"]} for record in records]
    assert list(map(len, hosts)) == [2], next(tmp_path.glob("sp-*.out")).read_text()


def test_a_job_without_our_environment_passes_on_its_own(submit, out, tmp_path):
    matrix = {"grids": [12], "threads": [2]}
    result = submit(write_study(tmp_path, matrix, FLEET | {"export_environment": False}), "--wait")
    assert result.status == 0, result.out + result.err
    assert "srun --mpi=none" in next(out.glob("runs/*/*.log")).read_text()


def test_a_partition_s_nodes_each_run_the_study_or_are_named(submit, slurm, out, tmp_path):
    body = f'[ "$(hostname)" = n2 ] && [ ! -e {tmp_path}/mended ] && exit 9; exec "$@"'
    launcher = str(write_script(tmp_path / "flaky", body))
    site = {"every_node": True, "partition": "fleet", "launcher": launcher}
    study = write_study(tmp_path, site=site, repetitions=2)
    result = submit(study, "--wait")
    assert result.status == 1
    assert "n4: not submitted: the node is down" in result.out, result.out + result.err
    assert "No result from: n2,n4\n2 done, 2 failed" in result.out

    (tmp_path / "mended").touch()
    result = submit(study, "--wait")
    assert result.out.count("submitted as") == 1
    assert "No result from: n4\n3 done, 1 failed" in result.out
    ran = [(p.parent.name[-2:], r["machine"]["host"]) for p, r in records_in(out).items()]
    assert ran == [(node, node) for node in ("n1", "n2", "n3") for _ in range(2)]
    assert "n2" in sp_study("hosts", out).out


def test_no_one_waits_for_a_node_that_fails_or_does_not_exist(submit, slurm, out, tmp_path):
    site = {"partition": "fleet", "every_node": "n[1,3,9]"}
    slurm("sbatch", "--partition=fleet", "--nodelist=n3", "--exclusive", "--wrap=sleep 100")
    study = write_study(tmp_path, site=site)
    first = submit(study)
    slurm("scontrol", "update", "nodename=n3", "state=down", "reason=memory")
    result = submit(study, "--wait")
    slurm("scancel", "--partition=fleet")
    slurm("scontrol", "update", "nodename=n3", "state=resume")
    assert (first.status, first.out.count("submitted as")) == (1, 2)
    assert "No result from: n3,n9\n1 done, 1 failed, 1 queued" in result.out, result.err


def test_no_one_waits_for_a_job_that_asks_for_more_than_there_is(submit, slurm, tmp_path):
    site = {"partition": "fleet", "every_node": "n1"}
    result = submit(write_study(tmp_path, {"threads": [8]}, site), "--wait")
    slurm("scancel", "--partition=fleet")
    assert result.status == 1, result.out + result.err
    assert "cannot start as it was submitted (PartitionConfig)" in result.out


def test_a_refusal_is_passed_on(submit, tmp_path):
    result = submit(write_study(tmp_path, site={"partition": "absent"}))
    assert result.status == 2
    assert "invalid partition" in result.err.lower()


def test_a_job_that_exits_0_without_records_has_failed(submit, tmp_path):
    write_script(tmp_path / "body.sh.j2", "exit 0")
    result = submit(write_study(tmp_path, site={"templates": "."}), "--wait")
    assert result.status == 1
    assert "0 done" in result.out


@pytest.mark.parametrize("interruption", [["scancel"], ["scontrol", "requeue"]], ids=" ".join)
def test_an_interrupted_job_keeps_its_runs(submit, slurm, out, tmp_path, interruption):
    study = write_study(tmp_path, site={"launcher": str(gate_launcher(tmp_path, 1))}, repetitions=3)
    job = submit(study).out.split()[-1]
    wait_until((tmp_path / "held").exists)
    before = records_in(out)
    assert "1 queued" in slurm(*SP_STUDY, "status", out).out

    assert slurm(*interruption, job).status == 0
    wait_until(lambda: not slurm("squeue", "--noheader", "--states=running,completing").out)
    result = submit(study, "--wait")
    assert result.status == 0, result.out + result.err
    assert len(before) == 1
    assert before.items() < records_in(out).items()
    # Slurm may signal the launcher first, and the job then begins one more run.
    assert (tmp_path / "started").read_text().count("run") in (4, 5)
    jobs = {record["job_id"] for record in records_in(out).values()}
    assert len(jobs) == (2 if interruption == ["scancel"] else 1)


@pytest.mark.parametrize(
    ("under", "request_", "ranks"),
    [
        ([], [], 1),
        ([], ["--exclusive"], 1),
        ([], ["--ntasks=2"], 2),
        (["env", "SBATCH_EXPORT=NONE"], ["--nodes=1", "--ntasks-per-node=2"], 2),
        (IN_A_STEP, ["--nodes=1", "--ntasks=2"], 2),
        ([*IN_A_STEP, "env", "SLURM_NTASKS=2"], [], 1),
    ],
)
def test_the_plain_script_runs_without_python(slurm, installed, tmp_path, under, request_, ranks):
    # A variable stands in for a module, and the binary needs it.
    script = tmp_path / "single-run.sbatch"
    modules = "export FROM_MODULE=1 OMPI_MCA_oob_tcp_if_include=lo\nset -eu"
    script.write_text(SINGLE_RUN.read_text().replace("set -eu", modules))
    binary = write_script(tmp_path / "sp", f'[ "$FROM_MODULE" ] && exec {installed}/sp.S.x "$@"')
    sbatch = [*under, "sbatch", "--parsable", "--partition=fleet", *request_]
    options = ["--backend", "cpu", "--transpose", "naive"]
    job = slurm(*sbatch, script, binary, *options, cwd=tmp_path).out.strip()
    wait_until(lambda: not slurm("squeue", "--noheader").out)
    assert (tmp_path / f"sp-{job}.json").exists(), (tmp_path / f"sp-{job}.out").read_text()
    record = json.loads((tmp_path / f"sp-{job}.json").read_text())
    facts = record["ranks"], len(cpus_of_ranks(record)), record["transpose"], record["verification"]
    assert facts == (ranks, ranks, "naive", "successful")


def test_a_study_from_an_interactive_step_gets_its_own_cores(submit, slurm, out, tmp_path):
    first = submit(write_study(tmp_path, TWO_RANKS, FLEET), under=IN_A_STEP)
    assert (first.status, "ignored" in first.err) == (0, False), first.err
    wait_until(lambda: not slurm("squeue", "--noheader").out)
    (record,) = records_in(out).values()
    assert len(cpus_of_ranks(record)) == 2


def test_status_names_runs_that_were_crowded(submit, tmp_path):
    study = write_study(tmp_path, TWO_RANKS, FLEET)
    result = submit(study, "--wait", under=["env", "SLURM_CPU_BIND=map_cpu:0,0"])
    assert "crowded onto too few cores in 1 of 1 runs" in result.out, result.out + result.err


def test_ranks_that_hydra_starts_are_not_kept_on_one_core(slurm, out, tmp_path, mpich):
    """Intel's launcher is Hydra too."""
    site = FLEET | {"bindir": str(mpich), "launcher": "mpiexec.hydra -n {ranks}"}
    study = write_study(tmp_path, TWO_RANKS, site)
    result = slurm(*SP_STUDY, "submit", study, "--out", out, "--scheduler=slurm", "--wait")
    assert result.status == 0, result.out + result.err
    (record,) = records_in(out).values()
    assert len(cpus_of_ranks(record)) == 2


VARIABLES = ["SBATCH_PARTITION=onenode", "SBATCH_TIMELIMIT=7", "SBATCH_MEM_PER_CPU=30"]


def test_what_the_study_says_wins_over_variables(held_job):
    variables = [*VARIABLES, "SBATCH_ARRAY_INX=1-2", "SBATCH_WAIT=1", "SBATCH_ACCOUNT=other"]
    site = {"partition": "fleet", "time_limit": "00:09:00", "memory": "0.5G"}
    shown, notes = held_job(variables, directives=["-A mine"], **site)
    assert {"Partition=fleet", "TimeLimit=00:09:00", "MinMemoryNode=512M", "Account=mine"} < shown
    assert [variable for variable in variables if f"{variable} is ignored" not in notes] == []


def test_variables_say_what_the_study_does_not(held_job):
    shown, notes = held_job(VARIABLES)
    assert {"Partition=onenode", "TimeLimit=00:07:00", "MinMemoryCPU=30M"} < shown
    assert notes == ""


@pytest.mark.parametrize(
    ("variables", "site", "asked"),
    [
        ([], {"directives": ["--gpus=2"]}, "TresPerJob=gres:gpu:2"),
        (["SBATCH_GPUS=2"], {}, "TresPerJob=gres:gpu:2"),
        (["SBATCH_GPUS=2"], {"gpus_per_node": 1}, "TresPerNode=gres:gpu:1"),
    ],
)
def test_a_job_has_one_request_for_gpus(held_job, variables, site, asked):
    shown, _ = held_job(variables, "cuda", **site)
    assert {word.replace("gpu=", "gpu:") for word in shown if word.startswith("TresPer")} == {asked}


def test_no_one_waits_for_more_nodes_than_the_partition_allows(submit, slurm, tmp_path):
    site = {"partition": "onenode", "ranks_per_node": 1}
    result = submit(write_study(tmp_path, TWO_RANKS, site), "--wait")
    slurm("scancel", "--partition=onenode")
    assert result.status == 1, result.out + result.err
    # Slurm may call this PartitionConfig or PartitionNodeLimit.
    assert "cannot start as it was submitted (Partition" in result.out


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_job_with_all_threads_fills_its_node(submit, tmp_path, out, ranks):
    result = submit(write_study(tmp_path, {"threads": "all", "ranks": [ranks]}), "--wait")
    assert result.status == 0, result.out + result.err
    (record,) = records_in(out).values()
    assert sum(place["threads"] for place in record["placement"]) >= 2
    assert not record["threads_share_cores"]
