"""--trace."""

import itertools
import json
import subprocess
import sys

import pytest
from programs import ROOT, binary, run

SIMULATE = [ROOT / "sys/simulate.sh", ROOT / "config/cluster.xml"]
TINY = ["--grid", 6, "--dt", 0.001]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.json"


def read(path):
    """What the file says of itself, and each rank's spans, which must not overlap."""
    content = json.loads(path.read_text())
    spans = [event for event in content["traceEvents"] if event["ph"] == "X"]
    ranks = [list(own) for _, own in itertools.groupby(spans, lambda span: span["tid"])]
    for own in ranks:
        for span, later in itertools.pairwise(own):
            assert 0 <= span["ts"] <= span["ts"] + span["dur"] <= later["ts"] + 1e-4
    return content["otherData"], ranks


def test_the_spans_add_up_to_the_timers_over_several_batches_of_marks(path):
    outcome = run(
        binary("bare"), *TINY, "--transpose", "tiled", "--steps", 400, "--timers", "--trace", path
    )
    about, (spans,) = read(path)
    assert len(spans) > 2048 and about["traced_steps"] == spans[-1]["args"]["step"] == 400
    for phase in outcome.record["phases"]:
        own = [s["dur"] for s in spans if (s["name"], s["cat"]) == (phase["name"], phase["kind"])]
        assert len(own) == phase["calls"]
        assert sum(own) == pytest.approx(1e6 * phase["seconds"], abs=1e-3 * len(own))
    assert spans[-1]["ts"] + spans[-1]["dur"] <= 1e6 * outcome.record["seconds"][0]
    assert outcome.out.endswith(f" Trace: {path} holds 400 steps on 1 rank\n")


def test_the_spans_lie_where_the_clock_was_read(path, preload):
    """Each reading takes a second here. A second one for the same mark would shift all spans."""
    outcome = run(binary("bare"), *TINY, "--steps", 3, "--trace", path, PRETEND_TICK=1, **preload)
    _, (spans,) = read(path)
    after_last = 1e6 * outcome.record["seconds"][0] - (spans[-1]["ts"] + spans[-1]["dur"])
    assert (spans[0]["ts"], after_last) == (1e6, 1e6)


def test_a_long_run_keeps_its_first_whole_steps_and_says_so(path):
    arguments = [*TINY, "--steps", 20000, "--repeat", 2, "--trace", path]
    outcome = run(binary("bare"), *arguments, OMP_NUM_THREADS=1)
    about, (spans,) = read(path)
    each = sum(span["args"]["step"] == 1 for span in spans)
    assert len(spans) == each * about["traced_steps"] == 16384 // each * each
    assert about["holds"] == (
        f"the first {16384 // each} of 20000 steps on 1 rank, in the first repetition; "
        "the rest is left out"
    )
    assert about["holds"] in outcome.out


def test_no_steps_give_no_spans_and_a_dry_run_no_file(path):
    assert run(binary("bare"), "--dry-run", "--trace", path).status == 0 and not path.exists()
    assert run(binary("bare"), "--steps", 0, "--trace", path).status == 0
    assert read(path)[1] == []


def test_only_a_traced_run_has_a_value_in_its_case(path):
    traced, plain = (run(binary("bare"), *more).record for more in (["--trace", path], []))
    assert traced["case"] == plain["case"] | {"trace": True} and plain["case"]["trace"] is None
    assert traced["norms"] == plain["norms"] and "phases" not in traced


def test_bad_paths_are_refused_before_the_run(tmp_path):
    run(binary("bare"), "--trace", tmp_path / "no/trace").assert_refused(3, "cannot write")
    run(binary("bare"), "--trace", "./record.json").assert_refused(2, "the same file")


def test_a_failed_write_leaves_the_report_and_the_record(path):
    small_files = ["sh", "-c", 'trap "" XFSZ; ulimit -f 32; exec "$@"', "sh"]
    outcome = run(binary("bare"), "--transpose", "tiled", "--trace", path, before=small_files)
    assert outcome.status == 3 and f"cannot write {path}" in outcome.err
    assert outcome.summary("Verification") == "SUCCESSFUL"
    assert outcome.record["verification"] == "successful"
    assert not list(path.parent.iterdir())


def test_a_gpu_is_never_waited_for_though_the_marks_run_out(path, tmp_path):
    def calls_in_steps(*more):
        run(binary("emulated"), *TINY, "--steps", 345, *more, EMULATED_TRACE=tmp_path / "calls")
        calls = [line.split()[0] for line in (tmp_path / "calls").read_text().splitlines()]
        return calls[calls.index("push") : len(calls) - calls[::-1].index("pop")]

    calls = calls_in_steps("--trace", path)
    assert calls == calls_in_steps() and "wait" not in calls
    about, (spans,) = read(path)
    assert (about["traced_steps"], len(spans)) == (340, 1020)
    assert all(span["dur"] > 0 for span in spans)


@pytest.mark.parametrize("is_simulated", [False, True])
def test_on_one_time_axis_the_elimination_moves_inwards(is_simulated, path):
    ranks = 8 if is_simulated else 4
    arguments = ["--grid", "8x8x34", "--ranks", f"1x{ranks}", "--exchange", "pipeline"]
    arguments += ["--steps", 2, "--dt", 0.001, "--backend", "cpu", "--trace", path]
    if is_simulated:
        run(binary("simulated"), *arguments, before=[*SIMULATE, ranks])
    else:
        run(binary("emulated"), *arguments, ranks=ranks)
    about, spans = read(path)
    assert (about["simulated"], len(spans)) == (is_simulated, ranks)
    # A rank's first visit has no batch, and only waits for the rows of the rank outside it.
    visits = [[span for span in own if span["name"] == "z-eliminate"][1] for own in spans]
    for half in (visits[: ranks // 2], visits[ranks // 2 :][::-1]):
        for outer, inner in itertools.pairwise(half):
            assert outer["ts"] + outer["dur"] <= inner["ts"]
    picture = path.with_suffix(".png")
    subprocess.run([sys.executable, ROOT / "sys/draw_trace.py", path, picture], check=True)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_ranks_past_the_limit_are_left_out(path):
    arguments = ["--grid", "6x36x36", "--steps", 1, "--dt", 0.001, "--trace", path]
    outcome = run(binary("simulated"), *arguments, before=[*SIMULATE, 272])
    about, spans = read(path)
    assert (about["ranks"], about["traced_ranks"], len(spans)) == (272, 256, 256)
    assert "on the first 256 of 272 ranks; the rest is left out" in outcome.out
    assert outcome.record["joules"] == [None]
