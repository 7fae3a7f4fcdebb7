"""`make traffic`."""

import re

import pytest
from programs import BUILDS, make, nvcc_or_skip

# With these, the tests' own emulated objects serve.
FLAGS = [flag for flag in BUILDS["emulated"] if flag not in ("EMULATE_CUDA=1", "NCCL=1")]


def make_traffic(arguments, *variables):
    return make("traffic", f"ARGS={arguments}", *FLAGS, *variables)


def table(arguments, *variables):
    done = make_traffic(arguments, *variables)
    assert done.returncode == 0, done.stderr
    assert "They are not times" in done.stdout
    block = re.search(r"^phase .*?\n\n", done.stdout, re.M | re.S)[0]
    headings, *rows = (re.split(r"  +", line) for line in block.strip().splitlines())
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def test_an_on_chip_solve_moves_each_number_once():
    rows = table("--grid 10x162x10", "CUDA=0")
    assert list(rows) == ["rhs+x", "y-solve", "z+update"]
    assert rows["z+update"]["sample"] == "10x34x10"
    y = {name: float(cell) for name, cell in list(rows["y-solve"].items())[2:]}
    assert y["bytes"] == y["ledger"] == 120 and "registers" not in y
    # 15 doubles a point fill 15 / 16 of a line. In bricks, an access uses half of each line.
    assert 15 / 16 <= y["L1 lines"] <= 2 * 15 / 16 + 0.01
    assert 0 < y["shuffles"] < 2.5
    assert y["sum"] == pytest.approx(y["L1 lines"] + y["shared"] + y["shuffles"], abs=0.02)


@pytest.mark.parametrize("layout", ["structs", "planar"])
def test_other_layouts_are_read_in_whole_sectors(layout):
    rows = table(f"--grid 162x162x6 --layout {layout}", "CUDA=0")
    # A sector has four doubles, and each access to a cache line takes one whole.
    assert float(rows["y-solve"]["L1 lines"]) <= 15 / 4
    assert rows["y-solve"]["moved"] == "120.0"
    # Of fifteen loads and stores, the four beside a point along x straddle two lines.
    assert float(rows["rhs+x"]["L1 lines"]) <= (15 + 4) * 5 / 16 + 0.01


def test_marching_loads_each_brick_once():
    row = table("--grid 162x10x10 --variant marching", "CUDA=0")["rhs+x"]
    # Five bricks of the state, the forcing and the result; two more for each march of four.
    assert float(row["L1 lines"]) <= (7 + 2 / 4) * 5 * 4 / 32 + 0.01
    assert float(row["sum"]) < 12


def test_paired_bricks_take_three_lines_where_others_take_five():
    paired, prefetching = (
        table(f"--grid 10x162x10 --variant {name}", "CUDA=0")["y-solve"]
        for name in ("paired", "prefetching")
    )
    for row in (paired, prefetching):
        assert float(row["L1 lines"]) <= 3 * 3 * 4 / 32 + 0.01
        assert row["bytes"] == "120.0"
    # Ten doubles a point go into shared memory and out of it, 16 to a wavefront.
    more = float(prefetching["shared"]) - float(paired["shared"])
    assert 0 < more <= 2 * 10 / 16 + 0.02


def test_transposes_and_registers():
    nvcc_or_skip()
    # The kernels of `fused` would take most of nvcc's time, and these strategies launch none.
    logs = "PTXAS_LOGS=$(patsubst %,$(CUDA_DIR)/C/sp/cuda/%.ptxas,copy matrix_lines points)"
    tiled, naive = (table(f"--grid 34 --transpose {name}", logs) for name in ("tiled", "naive"))
    # Eight doubles a point go in and out of the tile, 16 to a wavefront if no banks conflict.
    assert (tiled["x-in"]["shared"], naive["x-in"]["shared"]) == ("1.00", "0.00")
    assert float(naive["x-in"]["L1 lines"]) > 4 * float(tiled["x-in"]["L1 lines"])
    assert tiled["x-in"]["bytes"] == naive["x-in"]["bytes"] == tiled["x-in"]["ledger"] == "128.0"
    solve = tiled["x-solve"]
    assert (solve["bytes"], solve["moved"], solve["ledger"]) == ("200.0", "280.0", "280.0")
    # The drift matrix's thread loads two of the three coefficients again.
    assert float(solve["L1 lines"]) <= (35 + 2) / 16 + 0.1
    assert float(tiled["x-in"]["L1 lines"]) == 16 / 16
    assert float(tiled["rhs"]["sum"]) < 9.1 and float(tiled["update"]["L1 lines"]) < 1
    assert int(naive["update"]["registers"]) < int(naive["x-solve"]["registers"]) <= 128
    assert all(row["spilled"].isdigit() for row in tiled.values())


@pytest.mark.parametrize(
    ("arguments", "words"), [("--ranks 2x2", "one rank"), ("--transpose tile", "not one of")]
)
def test_what_cannot_be_counted_is_refused(arguments, words):
    done = make_traffic(arguments, "CUDA=0")
    assert done.returncode and words in done.stderr and "Traceback" not in done.stderr
