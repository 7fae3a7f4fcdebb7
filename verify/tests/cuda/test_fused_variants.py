"""The variants of fused, under the emulator's checks of races, bounds and order."""

import csv
import functools
import random

import pytest
from cuda_cases import GPU_VARIANTS, PAIRED_VARIANTS, thin_arguments
from programs import assert_checked, binary, run, thin_grid

both_orders = pytest.mark.parametrize("reverse", [0, 1])
each_variant = pytest.mark.parametrize("variant", GPU_VARIANTS)
TWO_STEPS = ["--steps", 2, "--dt", 0.001]
SMALL_CACHE = {"EMULATED_CACHE_BYTES": 1}  # so that a slab is one layer of bricks


def run_cuda(*arguments, **environment):
    return run(binary("emulated"), "--backend", "cuda", *arguments, **SMALL_CACHE | environment)


def listed(*arguments):
    outcome = run(binary("bare"), *arguments, "--list-variants", record=False)
    return [line.split()[0] for line in outcome.out.splitlines()]


def test_the_list_starts_with_the_default():
    assert listed() == listed("--backend", "cuda") == ["plain", *GPU_VARIANTS]
    assert listed("--backend", "cpu") == ["plain"]
    plan = functools.partial(run, binary("bare"), "--dry-run", "--backend")
    assert plan("cuda").record["variant"] == plan("cpu").record["variant"] == "plain"
    assert plan("cuda", "--transpose", "tiled").record["variant"] is None


def test_refusals():
    bare = binary("bare")
    run(bare, "--variant", "slabs").assert_refused(2, "'slabs'", "plain (on the cpu back end)")
    run(bare, "--variant=" + "x" * 500).assert_refused(2, "is not one of")
    run(bare, "--variant", "plain", "--transpose", "none").assert_refused(2, "none has no variants")


@both_orders
@each_variant
def test_random_grids(variant, reverse):
    """With every mix of odd and even sides, which decides what is padding in a brick."""
    draw = random.Random(reverse)
    for odd in range(reverse, 8, 2):
        sides = [draw.randrange(12, 34, 2), draw.randrange(6, 12, 2), draw.randrange(6, 12, 2)]
        grid = "x".join(str(side + (odd >> axis & 1)) for axis, side in enumerate(sides))
        arguments = ["--variant", variant, "--grid", grid, *TWO_STEPS, "--check"]
        outcome = run_cuda(*arguments, EMULATED_REVERSE=reverse)
        assert_checked(outcome)
        assert outcome.record["variant"] == variant


@both_orders
@pytest.mark.parametrize("letter", "WABCD")
def test_each_class_s_marching_kernel(letter, reverse):
    arguments = [*thin_arguments(letter, 0), "--variant", "marching"]
    outcome = run(binary("emulated", letter), *arguments, EMULATED_REVERSE=reverse)
    assert_checked(outcome)
    assert outcome.record["variant"] == "marching"


@pytest.mark.parametrize("variant", PAIRED_VARIANTS)
@pytest.mark.parametrize("letter", "WABCD")
def test_each_class_s_paired_kernels(letter, variant):
    """The emulated GPU holds two blocks at most, so those that prefetch take several tiles."""
    for axis in range(3):
        for reverse in (0, 1) if letter == "C" else (axis % 2,):
            arguments = [*thin_arguments(letter, axis), "--variant", variant]
            outcome = run(binary("emulated", letter), *arguments, EMULATED_REVERSE=reverse)
            assert_checked(outcome)
            assert outcome.record["variant"] == variant
            assert outcome.record["paths"][axis]["path"] == "class-tile"


@pytest.mark.parametrize("axis", range(3))
def test_the_general_path_takes_paired_bricks(axis):
    grid = thin_grid(200, axis).replace("7", "12")
    arguments = ["--variant", "paired", "--grid", grid, "--steps", 1, "--dt", 1e-5, "--check"]
    outcome = run_cuda(*arguments, EMULATED_SHARED_BYTES=12 << 10)
    assert_checked(outcome)
    assert (outcome.record["variant"], outcome.record["paths"][axis]["path"]) == (
        "paired",
        "general",
    )


def test_prefetching_needs_room_for_the_next_tile():
    for kib, ran in ((227, "prefetching"), (163, "plain")):
        arguments = [*thin_arguments("D", 1, steps=1), "--variant", "prefetching"]
        outcome = run(binary("emulated", "D"), *arguments, EMULATED_SHARED_BYTES=kib << 10)
        assert_checked(outcome)
        assert outcome.record["variant"] == ran


def test_the_record_gives_each_path_as_data():
    def paths(*arguments):
        record = run(binary("bare"), "--dry-run", *arguments).record
        assert [own.pop("axis") for own in record["paths"]] == list("xyz")
        return [tuple(own.values())[:5] for own in record["paths"]]

    none = (None, None, None)
    assert paths("--backend", "cuda", "--grid", "12x171x3000") == [
        ("fused", "class-tile", 4, 8, 4),
        ("fused", "sized-tile", 4, 17, 10),
        ("fused", "general", *none),
    ]
    cut = ["--backend", "cuda", "--grid", "12x12x102", "--ranks", "1x2"]
    assert paths(*cut)[2] == ("interface", "sized-tile", 16, 5, 10)
    assert paths(*cut, "--exchange", "alltoall")[2] == ("alltoall", "general", *none)
    assert paths(*cut, "--transpose", "tiled,none,none")[0] == ("tiled", "general", *none)
    x, y, z = paths("--backend", "cpu")
    assert x == z == ("fused", None, *none)
    assert y in [("fused", path, *none) for path in ("planes", "slabs")]


@pytest.mark.parametrize(
    ("variant", "ranks", "exchange", "ran"),
    [
        ("marching", "2x2", "interface", "marching"),
        ("slabs", "1x2", "interface", "slabs"),
        ("slabs", "2x1", "interface", "plain"),
        ("paired", "2x2", "alltoall", "paired"),
        ("paired", "2x2", "pipeline", "paired"),
        ("prefetching", "2x2", "interface", "prefetching"),
        ("prefetching", "2x1", "interface", "prefetching"),
    ],
)
def test_between_ranks_whose_cuts_split_bricks(variant, ranks, exchange, ran):
    arguments = ["--grid", "13x16x16", "--exchange", exchange, *TWO_STEPS]
    count = int(ranks[0]) * int(ranks[2])
    outcome = run_cuda(*arguments, "--variant", variant, "--ranks", ranks, ranks=count)
    assert outcome.record["variant"] == ran
    assert (f"since {variant} does not apply" in outcome.out) == (ran != variant)
    for kind, norms in run_cuda(*arguments).record["norms"].items():
        assert outcome.record["norms"][kind] == pytest.approx(norms, rel=1e-11)


def test_a_line_past_the_class_s_tile_is_no_candidate_for_marching():
    arguments = ["--backend", "cuda", "--grid", "60x8x8", "--dry-run"]
    assert run(binary("bare"), *arguments, "--variant", "marching").record["variant"] == "plain"
    candidates = run(binary("bare"), *arguments, "--tune").record["tuning"]["candidates"]
    assert [own["variant"] for own in candidates] == ["plain", "slabs"]


# A layer of bricks has four tiles, and a multiprocessor holds five of class S's.
@pytest.mark.parametrize(
    ("planes", "multiprocessors", "slabs"), [(0, 9, 6), (6, 9, 2), (100, 9, 1), (6, 1, 3)]
)
def test_a_slab_fits_half_of_the_cache_in_whole_waves(planes, multiprocessors, slabs, tmp_path):
    table = tmp_path / "launches"
    arguments = ["--variant", "slabs", "--grid", "12x10x14", "--steps", 1]
    run_cuda(
        *arguments,
        EMULATED_CACHE_BYTES=2 * planes * 10 * 8 * 120,
        EMULATED_MULTIPROCESSORS=multiprocessors,
        EMULATED_TRAFFIC=table,
    )
    phases = [row["phase"] for row in csv.DictReader(table.read_text().splitlines())]
    assert phases == ["rhs+x+y"] * 2 * slabs + ["z+update"]


def test_tuning_times_each_and_leaves_the_state_alone():
    outcome = run_cuda("--grid", "12x6x6", *TWO_STEPS, "--check", "--tune")
    assert_checked(outcome)
    times = {c["variant"]: c["seconds_per_step"] for c in outcome.record["tuning"]["candidates"]}
    assert list(times) == ["plain", *GPU_VARIANTS]
    assert outcome.record["variant"] == min(times, key=times.get)
