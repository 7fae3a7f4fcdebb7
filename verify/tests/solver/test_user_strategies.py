"""A researcher's own strategy is right, or it is refused."""

import random
import re
import shutil

import pytest
from programs import EXCHANGES, ROOT, assert_checked, binary, make, mutant_of, run

both_backends = pytest.mark.parametrize("backend", ["cpu", "cuda"])
SMALL = ["--grid", "20x7x9", "--steps", 1, "--dt", 0.001]


def run_mix(backend, mix, *arguments, **keywords):
    """harness/layout_mixes.c explains the letters."""
    options = ["--backend", backend, "--transpose", "mix", *arguments]
    return run(binary("emulated"), *options, LAYOUT_MIX=mix, **keywords)


@both_backends
@pytest.mark.parametrize("mix", ["s M - 32", "p - - 0", "p M M 32"])
def test_the_right_hand_side_alone_and_a_plane_for_each_component(backend, mix):
    outcome = run_mix(backend, mix, "--grid", "20x14x17", "--steps", 3, "--dt", 0.001, "--check")
    assert_checked(outcome)
    assert outcome.record["norms"]["residual"][0] == pytest.approx(44917.363, abs=1e-3)


@both_backends
def test_any_mix_of_layouts_is_right_or_refused(backend):
    chance = random.Random(backend)
    for _ in range(60):
        letters = [chance.choice(layouts) for layouts in ("srpxmb", "-srpxmMb", "-usrpxmMb")]
        mix = " ".join([*letters, str(chance.choice([0, 8, 24, 32, 128, 500]))])
        grid = "x".join(str(chance.randint(6, 13)) for _ in range(3))
        outcome = run_mix(backend, mix, "--grid", grid, "--steps", 1, "--dt", 0.001, "--check")
        if "b" in mix and outcome.status == 2:
            outcome.assert_refused(2, "strategy mix", "no bricks")
        else:
            assert outcome.status == 0, (mix, grid, outcome.err)
            assert_checked(outcome)


@both_backends
@pytest.mark.parametrize("exchange", EXCHANGES)
def test_other_resident_layouts_cross_ranks(backend, exchange):
    alone = run(binary("bare"), *SMALL).record["norms"]
    for mix in ("p M - 8", "x - u 0"):
        outcome = run_mix(backend, mix, *SMALL, "--exchange", exchange, "--ranks", "2x2", ranks=4)
        assert outcome.record["norms"] == {k: pytest.approx(v, rel=1e-11) for k, v in alone.items()}


@pytest.mark.parametrize(
    ("backend", "mix", "words"),
    [
        ("cpu", "b - - 0", ["rhs on the cpu", "'state'", "no bricks"]),
        ("cuda", "s b - 0", ["x-solve on the cuda", "'rhs'", "no bricks"]),
        ("cpu", "2 - - 0", ["'state'", "every point and component"]),
        ("cuda", "s - 2 8", ["'destination'", "every point and component"]),
        ("cpu", "s n - 0", ["'destination'", "a place of its own"]),
        ("cuda", "s = - 8", ["'destination'", "apart from its source"]),
    ],
)
def test_a_refusal_names_the_strategy_the_field_and_the_need(backend, mix, words):
    huge = ["--grid", 5000]  # so it comes before any thought of memory
    for arguments in (huge, [*SMALL, "--dry-run"]):
        run_mix(backend, mix, *arguments).assert_refused(2, "strategy mix", *words)


@pytest.mark.parametrize(("backend", "mix"), [("cpu", "s w - 8"), ("cuda", "s - 0 8")])
def test_a_step_that_planning_passes_and_is_wrong_is_refused(backend, mix):
    run_mix(backend, mix, *SMALL).assert_refused(2, "strategy mix", "a trial step")


def build(tree, default):
    built = make("sp", "CLASS=S", "CUDA=0", "MPI=0", f"TRANSPOSE={default}", "CFLAGS=-O0", cwd=tree)
    assert built.returncode == 0 and "warning:" not in built.stderr, built.stderr
    return tree / "bin/sp.S.x"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """The sources with the manual's routes, and two wrong routes."""
    folder = tmp_path_factory.mktemp("own")
    for name in ("common", "config", "sp", "sys", "verify"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Makefile", folder)
    manual = (ROOT / "docs/internals/adding.md").read_text()
    recipe, own_copy, halves = re.findall(r"```c\n(.*?)```", manual, re.S)
    wrong = recipe.replace("structs_transpose_out(solver, lines, tile);", "")
    for name, text in {
        "light": recipe,
        "lossy": wrong,
        "non": wrong,
        "own": own_copy,
        "halves": halves,
    }.items():
        (folder / f"sp/strategies/{name}.c").write_text(text.replace("light", name))
    methods = folder / "sp/methods.c"
    rows = "ROW(chained) ROW(light) ROW(lossy) ROW(non) ROW(own) ROW(halves)"
    methods.write_text(methods.read_text().replace("ROW(chained)", rows))
    return folder


def phase_names(outcome):
    return " ".join(phase["name"] for phase in outcome.record["phases"])


@pytest.mark.parametrize("name", ["own", "halves"])
def test_the_manuals_own_copy_and_part_of_the_box_are_right(tree, name):
    program = build(tree, "none,light,none")
    assert_checked(run(program, *SMALL, "--check", "--transpose", name, OMP_NUM_THREADS=3))


def test_the_manual_s_route_runs_alone_and_in_a_mix(tree):
    program = build(tree, "none,light,none")
    mixed = run(program, *SMALL, "--check", "--timers")
    assert_checked(mixed)
    assert phase_names(mixed) == "rhs x-solve y-in y-solve y-out z-solve update"
    assert mixed.record["routes"] == ["none", "light", "none"]
    alone = run(program, *SMALL, "--check", "--transpose", "light")
    assert_checked(alone)
    assert alone.record["routes"] == ["light"] * 3
    assert "light" in run(program, "--dry-run").record["offers"]["strategies"]


@pytest.mark.parametrize("name", ["lossy", "lossy,none,none", "tiled,naive,lossy", "non"])
def test_a_wrong_route_is_refused(tree, name):
    """`non` begins as a shipped name does."""
    outcome = run(build(tree, "none,light,none"), *SMALL, "--transpose", name)
    outcome.assert_refused(2, f"strategy {name}", "a trial step")


def test_a_shipped_strategy_that_was_edited_has_its_trial_too(tmp_path):
    old = "copy_job(box, moves, COUNT_OF(moves), tile)"
    stale = old.replace("COUNT_OF(moves)", "to.axis == Z ? 2 : COUNT_OF(moves)")
    edited = mutant_of("bare", tmp_path, "sp/strategies/structs.c", old, stale)
    tiny = ["--grid", 9, "--steps", 2]
    for name in "tiled", "none,none,naive":
        run(edited, "--transpose", name, *tiny).assert_refused(2, name, "a trial step gives")
    assert run(edited, "--transpose", "none", *tiny).status == 0
