"""MPI across two hosts, which are network namespaces of this machine."""

import tempfile
from pathlib import Path

import pytest
from programs import binary, run
from study_helpers import SP_STUDY, records_in, write_study


@pytest.fixture
def hosts():
    """The words that put a command on alpha."""
    # Not under tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as state:
        yield ["bash", Path(__file__).with_name("with-two-hosts.sh"), state]


def mpirun(slots, *options):
    return ["mpirun", "--host", slots, "--bind-to", "none", *options]


def places(record, *keys):
    return [tuple(place[key] for key in keys) for place in record["placement"]]


def test_ranks_share_the_cores_of_their_own_host_only(hosts, installed):
    (alone,) = places(run(installed / "sp.S.x", "--backend=cpu", "--steps=1").record, "threads")
    launcher = mpirun("alpha:1,beta:2")
    outcome = run(installed / "sp.S.x", "--backend=cpu", before=[*hosts, *launcher])
    assert outcome.status == 0, outcome.err
    assert outcome.record["verification"] == "successful"
    shared = ("beta", max(alone[0] // 2, 1))
    assert places(outcome.record, "host", "threads") == [("alpha", *alone), shared, shared]


def test_each_host_deals_out_its_own_gpus(hosts, installed):
    problem = ["--grid=7x12x12", "--steps=2"]
    passed = ["-x", "EMULATED_GPUS", "-x", "ASAN_OPTIONS", "-x", "HWLOC_COMPONENTS"]
    launcher = mpirun("alpha:2,beta:2", "--map-by", "node", *passed)
    outcome = run(binary("emulated"), *problem, before=[*hosts, *launcher], EMULATED_GPUS=2)
    assert outcome.status == 0, outcome.err
    norms = run(installed / "sp.S.x", "--backend=cpu", *problem).record["norms"]
    assert outcome.record["norms"] == {k: pytest.approx(v, rel=1e-10) for k, v in norms.items()}
    expected = [("alpha", 0), ("beta", 0), ("alpha", 1), ("beta", 1)]
    assert places(outcome.record, "host", "gpu") == expected


def test_a_lost_host_ends_the_run_without_a_result(hosts, installed):
    lose = '"$@" >out & until grep -qs "Rank 1: *beta" out || ! kill -0 $!; do sleep 0.1; done; '
    lose += "kill -KILL $BETA; wait $!; status=$?; cat out; exit $status"
    before = [*hosts, "bash", "-c", lose, "-", *mpirun("alpha,beta")]
    outcome = run(installed / "sp.S.x", "--backend=cpu", "--steps=1000000", before=before)
    assert "Rank 1:" in outcome.out, outcome.err
    assert (outcome.status != 0, outcome.record) == (True, None)
    assert "Completed" not in outcome.out


def test_a_study_gives_the_other_host_its_openmp_variables(hosts, installed, tmp_path, out):
    (tmp_path / "hostfile").write_text("alpha slots=1\nbeta slots=1\n")
    study = write_study(tmp_path, {"grids": [12], "ranks": [2], "threads": None})
    outcome = run(
        *SP_STUDY,
        *["run", study, "--out", out, "--bindir", installed],
        before=hosts,
        record=False,
        OMP_NUM_THREADS=3,
        OMPI_MCA_orte_default_hostfile=tmp_path / "hostfile",
    )
    assert outcome.status == 0, outcome.out + outcome.err
    (record,) = records_in(out).values()
    assert places(record, "host", "threads") == [("alpha", 3), ("beta", 3)]


def test_a_study_of_every_host_names_the_absent_one(hosts, installed, tmp_path, out):
    launcher = "mpirun --host {node}:{ranks} --bind-to none {pass_openmp}"
    study = write_study(tmp_path, site={"launcher": launcher, "bindir": str(installed)})
    arguments = ["run", study, "--out", out, "--every-node", "alpha,beta,gamma"]
    outcome = run(*SP_STUDY, *arguments, before=hosts, record=False)
    assert outcome.status == 1
    assert "No result from: gamma\n2 done, 1 failed" in outcome.out
    assert [record["machine"]["host"] for record in records_in(out).values()] == ["alpha", "beta"]
