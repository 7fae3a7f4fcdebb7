"""The real program on a simulated cluster."""

import pytest
from programs import ONLY_BASELINE, ROOT, binary, make, mutant_of, run

CLUSTER = ROOT / "config/cluster.xml"


def simulate(ranks, *arguments, platform=CLUSTER, **settings):
    launcher = [ROOT / "sys/simulate.sh", platform, ranks]
    return run(binary("simulated"), *arguments, before=launcher, **settings)


def changed_cluster(folder, old, new):
    path = folder / "changed.xml"
    assert old in CLUSTER.read_text()
    path.write_text(CLUSTER.read_text().replace(old, new))
    return path


def test_make_simulate_verifies_class_s_on_16_ranks_and_keeps_the_real_binary(tmp_path):
    binary("simulated")  # for its objects, which another worker may be compiling
    (tmp_path / "sp.S.x").write_text("real")
    made = make("simulate", "CLASS=S", "RANKS=16", f"BINDIR={tmp_path}", *ONLY_BASELINE)
    assert made.returncode == 0, made.stderr
    assert "Verification Successful" in made.stdout
    assert "Total number of processes:     16" in made.stdout
    assert (tmp_path / "sp.S.x").read_text() == "real"


@pytest.mark.parametrize("exchange", ["pipeline", "interface"])
def test_the_norms_on_256_ranks_are_those_of_one(exchange):
    problem = ["--exchange", exchange, "--grid", "6x35x37", "--steps", 1, "--dt", 0.001]
    one, many = (simulate(ranks, *problem).record for ranks in (1, 256))
    assert many["rank_grid"] == [16, 16]
    for kind in ("residual", "error"):
        assert many["norms"][kind] == pytest.approx(one["norms"][kind], rel=1e-10, abs=0)


def test_a_run_says_that_it_is_simulated_and_warns_of_nothing_else():
    outcome = simulate(9, "--steps", 1, "--timers", OMP_NUM_THREADS=4)
    record = outcome.record
    assert record["simulated"] is True
    assert record["simulated_network"].startswith("25GBps 1us #")
    assert (record["threads"], record["threads_share_cores"]) == (1, False)
    assert (record["cpu_seconds"], record["contended"]) == (None, False)
    for half in outcome.out.split("Time step"):
        (warning,) = [line for line in half.splitlines() if "WARNING" in line or "NOTE" in line]
        assert warning.endswith(f"SIMULATED network: {record['simulated_network']}")


def test_a_measured_run_is_not_marked_whatever_its_environment():
    outcome = run(binary("bare"), "--steps", 1, SP_NETWORK="25GBps 1us #1")
    assert (outcome.record["simulated"], outcome.record["simulated_network"]) == (False, None)
    assert "SIMULATED" not in outcome.out


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("<platform v", '<!-- was bw="1GBps" lat="9us" -->\n<platform v', "25GBps 1us #"),
        ('bw="25GBps"', "bw='2GBps'", "2GBps 1us #"),
        ('speed="1Gf"', 'speed="100Gf"', "25GBps 1us speed 100Gf #"),
        (
            "<cluster",
            '<config><prop id="smpi/os" value="0:1:0"/></config><cluster',
            "1us configured #",
        ),
    ],
)
def test_a_network_s_name_is_true(tmp_path, old, new, name):
    record = simulate(1, "--steps", 1, platform=changed_cluster(tmp_path, old, new)).record
    assert name in record["simulated_network"]


def test_the_clock_counts_each_wait_for_a_message_over_two_links(tmp_path):
    slow = changed_cluster(tmp_path, 'lat="1us"', 'lat="1000s"')
    record = simulate(2, "--steps", 1, platform=slow).record
    waits = record["seconds"][0] / 2000
    assert 1 <= round(waits) <= 100
    assert waits == pytest.approx(round(waits), abs=0.001)
    assert record["simulated_network"].startswith("25GBps 1000s #")


def test_the_clock_counts_the_bytes_at_the_links_bandwidth(tmp_path):
    slow = changed_cluster(tmp_path, 'bw="25GBps"', 'bw="1Bps"')
    record = simulate(2, "--steps", 1, "--timers", platform=slow).record
    sent = sum(phase["bytes"] for phase in record["phases"] if phase["kind"] == "exchange")
    # Both ranks may send at once, and each message has an envelope.
    assert 0.5 * sent <= record["seconds"][0] <= 1.1 * sent


@pytest.mark.parametrize(
    ("ranks", "arguments", "status", "words"),
    [
        (4, ["--steps", "many"], 2, "--steps"),  # on rank 0 alone
        (49, [], 2, "49 ranks"),
        (4, ["--grid", 9000], 3, "of memory"),  # on every rank
    ],
)
def test_a_failure_ends_all_ranks_with_one_message(ranks, arguments, status, words):
    simulate(ranks, *arguments).assert_refused(status, words)


def test_a_deadlock_is_a_failure(tmp_path):
    forever = "MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, team.roll, MPI_STATUS_IGNORE);"
    fault = "common/team_mpi.c", "MPI_Barrier(team.roll);", forever
    program = mutant_of("simulated", tmp_path, *fault).parent / "simulated/sp.S.x"
    launcher = [ROOT / "sys/simulate.sh", CLUSTER, 2]
    run(program, before=launcher).assert_refused(3, "stopped before the run ended")


def test_ranks_never_share_a_node(tmp_path):
    small = changed_cluster(tmp_path, "0-4095", "0-2")
    simulate(4, platform=small).assert_refused(2, "fewer than 4 nodes")


def test_plain_smpirun_with_its_flattering_defaults_is_refused():
    launcher = ["smpirun", "-np", 2, "-platform", CLUSTER]
    run(binary("simulated"), before=launcher, SP_MPI=1).assert_refused(2, "sys/simulate.sh")


@pytest.mark.parametrize(
    ("ranks", "arguments", "platform", "words"),
    [
        (0, [], CLUSTER, "number of ranks"),
        (2, [], "missing.xml", "does not exist"),
        (2, ["my input"], CLUSTER, "blank"),
        (2, ["--cfg=smpi/host-speed:1f"], CLUSTER, "platform file"),
    ],
)
def test_the_launcher_refuses_what_it_cannot_pass_on(ranks, arguments, platform, words):
    outcome = simulate(ranks, *arguments, platform=platform)
    assert outcome.status == 2
    assert words in outcome.err


@pytest.mark.parametrize(
    "setting",
    ['id="smpi/host-speed" value="1000000Gf"', "value='1000000Gf'\n id = 'smpi/host-speed'"],
)
def test_a_platforms_own_setting_wins_over_ours(tmp_path, setting):
    platform = changed_cluster(tmp_path, "<cluster", f"<config><prop {setting}/></config><cluster")
    # A million times as slow: the step takes at least a microsecond on any real machine.
    assert simulate(1, "--steps", 1, platform=platform).record["seconds"][0] > 1
