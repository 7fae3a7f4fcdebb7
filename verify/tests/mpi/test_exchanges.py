"""The pipeline, the bytes of every exchange's phases, and the choice of an exchange and a grid."""

import random

import pytest
from programs import EXCHANGES, assert_checked, binary, run
from test_ranks import bytes_sent, run_shape

PIPELINE = ["--exchange", "pipeline", "--dt", 0.001]


def made_up_pipelines():
    """Uneven pieces, and from fewer batches than ranks to many more."""
    chance = random.Random(22)
    for py, pz in [(1, 2), (2, 1), (1, 3), (4, 1), (1, 5), (6, 1), (1, 7), (2, 3), (3, 2)]:
        sides = [chance.randint(6, 29), *(chance.randint(2 * p + 4, 3 * p + 6) for p in (py, pz))]
        yield f"{py}x{pz}", "x".join(map(str, sides)), chance.choice([1, 2, 3, 9])


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize(("shape", "grid", "batches"), list(made_up_pipelines()))
def test_a_pipeline_is_exact_at_every_point(shape, grid, batches, backend):
    arguments = [*PIPELINE, "--backend", backend, "--grid", grid, "--steps", 1, "--check"]
    assert_checked(run_shape("emulated", shape, *arguments, BATCHES=batches))


@pytest.mark.parametrize("name", ["fused", "none"])
@pytest.mark.parametrize("shape", ["1x2", "3x1"])
def test_threads_change_a_pipeline_s_batches_and_no_bit(shape, name):
    arguments = [*PIPELINE, "--backend", "cpu", "--transpose", name, "--grid", "61x40x42"]
    records = [
        run_shape("product", shape, *arguments, "--steps", 2, "--timers", OMP_NUM_THREADS=n).record
        for n in (1, 2, 3)
    ]
    assert records[0]["norms"] == records[1]["norms"] == records[2]["norms"]
    assert len({sum(phase["calls"] for phase in record["phases"]) for record in records}) > 1


def plan(grid, *arguments, backend="cpu", threads=1):
    options = ["--dry-run", "--backend", backend, "--grid", grid, *arguments]
    return run(binary("bare"), *options, OMP_NUM_THREADS=threads).record


def numbers_moved(exchange, axis, pieces, lines, on_gpu):
    """What each phase reads and writes, counted piece by piece from the steps of the method."""
    state = rhs = solution = 5
    coefficients, end, two_rows, relation = 3, 10, 22, 34
    row = 11 * on_gpu  # eliminated, and kept in device memory
    old_state = state * (on_gpu and axis == "z")
    points, cuts = sum(pieces) * lines, len(pieces) - 1
    if exchange == "alltoall":
        return {
            f"{axis}-pack": (2 * rhs + state + coefficients) * points,
            f"{axis}-solve": (rhs + coefficients + 2 * row + solution) * points,
            **{"y": {"y-unpack": 2 * solution * points}, "z": {"update": 15 * points}}[axis],
        }
    if exchange == "pipeline":
        # At each cut one rank writes a message and the other reads it. In the middle both write.
        rows, ends = 2 * two_rows * lines, 2 * end * lines
        return {
            f"{axis}-eliminate": (state + rhs + row) * points + cuts * rows,
            f"{axis}-substitute": (row + old_state + solution) * points + rows + (cuts - 1) * ends,
        }
    rows_read = sum(pieces) if on_gpu else sum(pieces[:-1]) + sum(pieces[1:])
    return {
        f"{axis}-condense": ((state + rhs) * rows_read + 2 * cuts * relation) * lines,
        f"{axis}-interface": 2 * cuts * (relation + end) * lines,
        {"y": "y-solve", "z": "z+update"}[axis]: (state + rhs + solution) * points,
    }


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("exchange", EXCHANGES)
@pytest.mark.parametrize(
    ("y_pieces", "z_pieces"), [([12, 12], [9, 9, 8]), ([8, 8, 8, 8, 8], [8, 8, 7, 7])]
)
def test_each_phase_s_bytes_agree_with_a_count_of_our_own(y_pieces, z_pieces, exchange, backend):
    nx, ny, nz = 60, sum(y_pieces), sum(z_pieces)
    grid, shape = (nx + 2, ny + 2, nz + 2), (len(y_pieces), len(z_pieces))
    arguments = ["--ranks", "{}x{}".format(*shape), "--exchange", exchange]
    phases = plan("x".join(map(str, grid)), *arguments, backend=backend)["step_phases"]
    numbers = {"rhs+x": 15 * nx * ny * nz}
    numbers |= numbers_moved(exchange, "y", y_pieces, nx * nz, on_gpu=backend == "cuda")
    numbers |= numbers_moved(exchange, "z", z_pieces, nx * ny, on_gpu=backend == "cuda")
    expected = bytes_sent(grid, shape, exchange) | {name: 8 * n for name, n in numbers.items()}
    expected["halo-pack"] = expected["halo-unpack"] = 2 * expected["halo"]
    assert {phase["name"]: phase["bytes"] for phase in phases} == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_plan_has_the_bytes_of_the_run(exchange):
    arguments = ["--backend", "cpu", "--exchange", exchange, "--grid", "6x13x19", "--steps", 1]
    planned = run(binary("product"), *arguments, "--ranks", "1x5", "--dry-run").record
    ran = run_shape("product", "1x5", *arguments, "--timers").record
    assert [(phase["name"], phase["bytes"]) for phase in planned["step_phases"]] == [
        (phase["name"], phase["bytes"]) for phase in ran["phases"]
    ]


# Work for each pair of ranks would take many minutes.
@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_plan_of_the_most_ranks_in_one_row(exchange):
    grid, shape = (6, 6, 2 * 65536 + 2), (1, 65536)
    record = plan("6x6x131074", "--ranks", "1x65536", "--exchange", exchange)
    sent = {phase["name"]: phase["bytes"] for phase in record["step_phases"]}["z-exchange"]
    assert sent == pytest.approx(bytes_sent(grid, shape, exchange)["z-exchange"], rel=1e-5)


def test_a_pipeline_keeps_only_the_batches_in_flight():
    def memory(exchange):
        return plan(408, "--ranks", "1x2", "--exchange", exchange)["memory_bytes"]

    assert memory("pipeline") < 1.005 * memory("interface")


# Where the simulation shows a clear winner, and two ranks on real cores.
@pytest.mark.parametrize(
    ("grid", "shape", "exchange"),
    [
        (102, "1x2", "pipeline"),
        (102, "1x8", "pipeline"),
        (102, "4x4", "pipeline"),
        (258, "4x4", "pipeline"),
        (102, "16x16", "interface"),
        ("34x34x1026", "1x64", "interface"),
    ],
)
def test_the_default_exchange(grid, shape, exchange):
    assert plan(grid, "--ranks", shape)["exchange"] == exchange
    assert plan(grid, "--ranks", shape, backend="cuda")["exchange"] == "interface"


@pytest.mark.parametrize(
    ("options", "exchange", "rank_grid"),
    [
        ([], "pipeline", [2, 3]),
        (["--exchange", "interface"], "interface", [1, 6]),
        (["--exchange", "alltoall"], "alltoall", [1, 6]),
        (["--backend", "cuda"], "interface", [1, 6]),
    ],
)
def test_each_exchange_takes_its_own_grid_of_ranks(options, exchange, rank_grid):
    arguments = ["--dry-run", "--backend", "cpu", "--grid", "202x26x26", *options]
    record = run(binary("product"), *arguments, ranks=6, OMP_NUM_THREADS=1).record
    assert (record["exchange"], record["rank_grid"]) == (exchange, rank_grid)
    alone = run(binary("bare"), *arguments, "--ranks", 6, OMP_NUM_THREADS=1).record
    assert (alone["exchange"], alone["rank_grid"]) == (exchange, rank_grid)


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_planning_a_grid_that_no_machine_holds_visits_a_bounded_number_of_batches(exchange):
    phases = plan(20_000, "--ranks", "1x2", "--exchange", exchange)["step_phases"]
    assert max(phase["calls"] for phase in phases) < 10**6
