"""sp-study run, with the real benchmark."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from programs import is_gone
from study_helpers import (
    DATA,
    ROOT,
    SP_STUDY,
    gate_launcher,
    records_in,
    report,
    sp_study,
    succeed,
    wait_until,
    write_launcher,
    write_script,
    write_study,
)


def lasting_notes(row):
    """Without those that depend on what else this machine is doing."""
    return "; ".join(
        note for note in row["notes"].split("; ") if note not in ("contended", "drift")
    )


@pytest.fixture
def run(tmp_path, out, installed):
    def run_study(*tables, bindir=installed, **settings):
        study = write_study(tmp_path, *tables, **settings)
        return sp_study("run", study, "--out", out, "--bindir", bindir)

    return run_study


def case_names(out):
    return sorted(path.name for path in (out / "runs").iterdir())


def test_the_quick_study_builds_and_verifies_every_strategy(tmp_path, strategies):
    result = sp_study("run", ROOT / "config/studies/quick.toml", "--out", tmp_path)
    assert result.status == 0, result.out + result.err
    assert {r["verification"] for r in records_in(tmp_path).values()} == {"successful"}
    _, rows = report(tmp_path)
    assert {row["strategy"]: row["n"] for row in rows} == dict.fromkeys(strategies, "6")
    for path in [*tmp_path.glob("runs/*/*"), *tmp_path.glob("report/*.*"), tmp_path / "study.json"]:
        assert str(tmp_path) not in path.read_text()
        assert str(ROOT) not in path.read_text()


def test_make_compare_ends_with_the_table_and_figures(strategies, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    printed = succeed(["make", "--no-print-directory", "compare", "CLASS=s"], cwd=ROOT)
    figures = [ROOT / line.split()[1] for line in printed.splitlines() if line[:7] == "Figure:"]
    kinds = [figure.name.split("-")[0] for figure in figures if figure.is_file()]
    drifted = "drift" in (figures[0].parents[1] / "summary.csv").read_text()  # as real times may
    shutil.rmtree(figures[0].parents[2])
    assert kinds == ["time", *["drift"] * drifted, "phases", "bandwidth", "roofline"]
    table = printed[printed.index("median s") :]
    assert all(f"\n{name}" in table for name in strategies)


def test_settings_without_effect_make_no_extra_cases(run, out):
    matrix = {
        "grids": [12],
        "strategies": ["none", "tiled"],
        "tiles": [8, 16],
        "ranks": [1, "1x2"],
        "exchanges": ["interface", "alltoall"],
    }
    result = run(matrix)
    assert result.status == 0, result.out
    ran = [
        (r["transpose"], r["tile"] or 0, r["exchange"] if r["ranks"] == 2 else "")
        for r in records_in(out).values()
    ]
    assert sorted(ran) == [
        (*variant, exchange)
        for variant in [("none", 0), ("tiled", 8), ("tiled", 16)]
        for exchange in ["", "alltoall", "interface"]
    ]
    assert {lasting_notes(row) for row in report(out)[1]} == {"no reference, norms agree"}


def test_a_mix_of_one_route_is_that_strategy(run, out):
    assert run({"strategies": ["tiled", "tiled, tiled,tiled"]}).status == 0
    assert {record["transpose"] for record in records_in(out).values()} == {"tiled"}


def test_weak_scaling_grows_the_grid_with_the_ranks(run, out):
    assert run({"weak": True, "grids": ["8x9x10"], "ranks": [1, 2]}).status == 0
    grids = {r["ranks"]: r["grid"] for r in records_in(out).values()}
    assert grids == {1: [8, 9, 10], 2: [8, 9, 20]}


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ({"strategies": ["all", "tilde"]}, ["'tilde'", "tiled, chained"]),
        ({"strategies": ["none", "tiled"], "tiles": [7]}, ["tile7", "16"]),
        ({"strategies": ["none,../x,none"]}, ["sp: --transpose", "../x"]),
        ({"strategies": ["blas"]}, ["sp: ", "blas"]),
        ({"exchanges": ["ring"]}, ["ring", "alltoall"]),
        ({"isas": ["sse"]}, ["--isa", "baseline"]),
        ({"strategies": ["fused"], "variants": ["fancy"]}, ["--variant", "fancy"]),
        ({"ranks": [1, 64]}, ["ranks64"]),
        ({"classes": ["W"], "steps": None}, ["no sp.W.x", "make install CLASS=W"]),
    ],
)
def test_a_bad_value_stops_the_study_before_anything_runs(run, out, matrix, words):
    result = run(matrix)
    assert result.status == 2
    assert all(word in result.err for word in words), result.err
    assert not (out / "runs").exists()


def test_each_round_runs_every_case_in_a_process_of_its_own(run, tmp_path):
    spy = write_launcher(tmp_path / "spy", f'echo "$$ $*" >>{tmp_path}/calls; exec "$@"')
    matrix = {"strategies": ["none", "naive", "fused"]}
    assert run(matrix, {"launcher": str(spy)}, repetitions=4).status == 0
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    order = [words[words.index("--transpose") + 1] for words in calls]
    rounds = [tuple(order[start : start + 3]) for start in range(0, 12, 3)]
    assert [sorted(names) for names in rounds] == [["fused", "naive", "none"]] * 4
    assert len(set(rounds)) > 1
    assert len({words[0] for words in calls}) == 12


def test_stray_files_and_variables_change_nothing(run, out, monkeypatch):
    out.mkdir()
    (out / "inputsp.data").write_text("not even valid\n")
    (out / "timer.flag").touch()
    monkeypatch.chdir(out)
    monkeypatch.setenv("NPB_TIMER_FLAG", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert run({"classes": ["S"], "grids": None, "steps": None}, timer_runs=1).status == 0
    facts = [(r["class"], r["threads"], "phases" in r) for r in records_in(out).values()]
    assert facts == [("S", 1, False), ("S", 1, True)]


def test_a_crash_is_kept_stops_nothing_and_is_tried_again(run, out, tmp_path):
    flaky = write_launcher(
        tmp_path / "flaky",
        f'[[ $* = *naive* && ! -e {tmp_path}/mended ]] && echo node on fire && exit 9\nexec "$@"',
    )
    study = {"strategies": ["naive", "none"]}, {"launcher": str(flaky)}
    result = run(*study, repetitions=2)
    assert result.status == 1
    assert "exit status 9, no record: node on fire" in result.out
    assert "1 done, 1 failed, 0 queued, 0 missing" in sp_study("status", out).out
    assert "2 failed: exit status 9" in report(out)[0]
    before = records_in(out)

    (tmp_path / "mended").touch()
    assert run(*study, repetitions=2).status == 0
    assert len(records_in(out)) == 4
    assert before.items() < records_in(out).items()
    assert "node on fire" in next(out.glob("runs/*naive*/run-001.log")).read_text()


@pytest.mark.parametrize("first", ["", '"$@"'], ids=["before the record", "after it"])
def test_a_run_past_the_time_limit_is_stopped_and_the_study_goes_on(run, out, tmp_path, first):
    hang = f"{first}\nset -m; sleep 900 & echo $! >{tmp_path}/rank; wait"
    body = f'[ -e {tmp_path}/rank ] && exec "$@"\n{hang}'
    site = {"launcher": str(write_launcher(tmp_path / "hangs-once", body))}
    result = run({}, site, repetitions=2, time_limit="3s")
    assert result.status == 1 and "stopped at the time limit of 3 s" in result.out
    assert is_gone(int((tmp_path / "rank").read_text()))
    assert [path.name for path in records_in(out)] == ["run-002.json"]
    assert run({}, site, repetitions=2).status == 0


def test_the_time_limit_stops_every_rank_of_mpirun(run, tmp_path):
    rank = write_launcher(tmp_path / "rank", f'echo $$ >>{tmp_path}/ranks; exec "$@"')
    endless = {"grids": [12], "ranks": [2], "steps": 10**8}
    result = run(endless, {"launcher": f"mpirun -n 2 {rank}"}, time_limit="00:00:05")
    assert result.status == 1 and "time limit of 5 s" in result.out
    assert [is_gone(int(pid)) for pid in (tmp_path / "ranks").read_text().split()] == [True] * 2


def test_timer_runs_are_spread_among_the_others_and_both_can_be_raised(run):
    def order(**counts):
        return re.findall(r" (\w+-\d{3}): ", run(**counts).err)

    assert order(repetitions=2, timer_runs=1) == ["run-001", "timers-001", "run-002"]
    assert order(repetitions=4, timer_runs=2) == ["run-003", "timers-002", "run-004"]


def test_contended_runs_are_named_and_fail_nothing(run, out, tmp_path):
    body = """"$@"; [[ $* = *naive* ]] && is=true || is=false
    sed -i '$s/}$/, "contended": '$is'}/' record.json"""
    site = {"launcher": str(write_launcher(tmp_path / "busy", body))}
    ran = run({"strategies": ["naive", "none"]}, site, repetitions=2)
    assert ran.err.count(" s, contended") == 2
    for result in ran, sp_study("status", out):
        (line,) = [line for line in result.out.splitlines() if "other work" in line]
        assert result.status == 0 and "naive" in line and "2 of 2 runs" in line


def test_a_tuned_case_chooses_its_own_tile_also_under_mpirun(run, out):
    matrix = {"grids": [12], "strategies": ["tiled"], "tiles": [8, 16], "ranks": [2]}
    result = run(matrix | {"tune": [False, True], "buffers": ["stage", "direct"]}, timer_runs=1)
    assert result.status == 0, result.out + result.err
    ran = {path.parent.name: record["case"] for path, record in records_in(out).items()}
    assert sorted(case["tile"] for case in ran.values() if not case["tune"]) == [8, 16]
    assert [name.split("-cpu-")[1] for name, case in ran.items() if case["tune"]] == [
        "tiled-threads1-ranks2-tuned"
    ]


def test_a_tuned_case_keeps_an_exchange_that_is_named(run, out):
    matrix = {"grids": [12], "ranks": [2], "tune": True, "exchanges": "alltoall"}
    assert run(matrix | {"strategies": ["tiled"]}).status == 0
    assert [record["exchange"] for record in records_in(out).values()] == ["alltoall"]
    assert case_names(out)[0].endswith("-ranks2-alltoall-tuned")


def test_tuning_with_nothing_to_choose_makes_no_case(run, out):
    assert run({"tune": [False, True]}).status == 0
    assert [name.split("-cpu-")[1] for name in case_names(out)] == ["none-threads1"]


def test_a_wrong_result_is_kept_and_never_run_again(run, out):
    blows_up = {"dt": 1e308, "steps": 20}
    assert run(blows_up).status == 1
    before = records_in(out)
    assert [record["verification"] for record in before.values()] == ["unsuccessful"]
    assert run(blows_up).status == 1
    assert records_in(out) == before
    assert report(out)[1] == []


def test_a_launcher_that_changes_the_case_fails_it(run, out):
    result = run({}, {"launcher": "env OMP_NUM_THREADS=2"})
    assert result.status == 1
    assert "asked for threads 1 but got 2" in result.out
    assert records_in(out) == {}
    assert json.loads(next(out.glob("runs/*/*.failed-1")).read_text())["threads"] == 2


def test_a_launcher_that_fails_after_the_record_has_failed(run, out, tmp_path):
    checker = write_script(tmp_path / "checker", '"$@"; echo 3 errors found; exit 9')
    for _ in range(2):
        result = run({}, {"launcher": str(checker)})
        assert result.status == 1
        assert "exit status 9 after the record: 3 errors found" in result.out
    assert "no usable records" in sp_study("report", out).err
    kept = [json.loads(path.read_text()) for path in out.glob("runs/*/run-001.failed-*")]
    assert [len(record["seconds"]) for record in kept] == [1, 1]


@pytest.mark.parametrize("lost", [[], ["binaries"]])
def test_without_its_manifest_a_folder_refuses_another_build(run, out, tmp_path, installed, lost):
    other = shutil.copytree(installed, tmp_path / "bin")
    with (other / "sp.S.x").open("ab") as binary:
        binary.write(b"rebuilt")
    run()
    before = records_in(out)
    (out / "study.json").unlink()
    for name in lost:
        shutil.rmtree(out / name)
    result = run(bindir=other)
    assert (result.status, (out / "study.json").exists()) == (2, False)
    assert "another build" in result.err
    assert "launcher" in run({}, {"launcher": "nice"}).err
    assert "not in this study" in run({"strategies": ["naive"]}).err

    assert run(bindir=out / "binaries", repetitions=2).status == 0
    assert before.items() < records_in(out).items()


@pytest.mark.parametrize("damage", [("{", ""), ('"cases"', '"cashes"'), ('"S":', '"W":')])
def test_the_advice_for_a_damaged_manifest_works(run, out, damage):
    run()
    before, manifest = records_in(out), out / "study.json"
    manifest.write_text(manifest.read_text().replace(*damage))
    for result in run(), sp_study("status", out):
        assert result.status == 2
        assert "restore it, or delete it" in result.err
    manifest.unlink()
    assert (run().status, records_in(out)) == (0, before)


def test_a_mix_runs_and_gets_a_plain_name(run, out, strategies):
    assert run({"strategies": ["all", "Tiled, none ,none"]}).status == 0
    assert {r["transpose"] for r in records_in(out).values()} == {*strategies, "tiled,none,none"}
    assert "8x8x8-steps2-dt0.015-cpu-tiled+none+none-tile128-threads1" in case_names(out)
    assert {lasting_notes(row) for row in report(out)[1] if row["strategy"] != "fused"} == {
        "no reference, norms agree"
    }


def test_a_study_that_names_blas_builds_with_it(out, tmp_path):
    study = write_study(tmp_path, {"strategies": ["blas", "none,blas,none"]})
    result = sp_study("run", study, "--out", out)
    assert result.status == 0, result.out + result.err
    assert ["OpenBLAS" in record["blas"] for record in records_in(out).values()] == [True, True]


@pytest.mark.parametrize(
    ("matrix", "variables"),
    [
        ({"strategies": ["tiled"], "messages": ["mpi"]}, ["CUDA=0"]),
        ({"backends": ["cpu", "auto"]}, []),
        ({"strategies": ["none,blas,none"]}, ["BLAS=1", "CUDA=0"]),
        ({"backends": ["hip"]}, ["HIP=1"]),
        ({"backends": ["cuda"], "messages": ["mpi", "nccl"]}, ["NCCL=1"]),
    ],
)
def test_a_build_has_the_parts_that_the_study_names(out, tmp_path, monkeypatch, matrix, variables):
    write_script(tmp_path / "tools/make", 'echo "got: $*"; exit 2')
    monkeypatch.setenv("PATH", f"{tmp_path}/tools:{os.environ['PATH']}")
    result = sp_study("run", write_study(tmp_path, matrix), "--out", out)
    assert result.err.split("got:")[1].split()[2:-2] == ["CLASS=S", *variables]


def test_the_instruction_set_and_the_variant_are_axes(run, out):
    matrix = {"strategies": ["none", "fused"], "isas": ["auto", "baseline"], "variants": "all"}
    assert run(matrix | {"messages": "nccl", "devices": [0, 1]}).status == 0
    ran = {p.parent.name.split("-cpu-")[1]: r for p, r in records_in(out).items()}
    stems = {"none-threads1": None, "fused-threads1-plain": "plain"}
    assert {name: record["variant"] for name, record in ran.items()} == {
        f"{stem}-{isa}": variant for stem, variant in stems.items() for isa in matrix["isas"]
    }
    assert {r["machine"]["isa"] for name, r in ran.items() if "baseline" in name} == {"baseline"}


def test_a_launcher_is_told_the_nodes(run, tmp_path):
    spy = write_script(tmp_path / "spy", f'echo "$1" >{tmp_path}/seen')
    site = {"launcher": f"{spy} {{ranks}}/{{ranks_per_node}}/{{nodes}}/${{nodes}}"}
    run({"grids": [24], "ranks": [3]}, site | {"ranks_per_node": 2})
    assert (tmp_path / "seen").read_text() == "3/2/2/${nodes}\n"


def test_results_refuse_other_ranks_per_node(run):
    matrix = {"grids": [12], "ranks": [2]}
    assert run(matrix).status == 0
    assert "results with ranks_per_node 2" in run(matrix, {"ranks_per_node": 1}).err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_after_a_signal_the_same_command_finishes_what_is_missing(tmp_path, out, installed, number):
    study = write_study(tmp_path, {}, {"launcher": str(gate_launcher(tmp_path, 2))}, repetitions=4)
    command = ["run", study, "--out", out, "--bindir", installed]
    with subprocess.Popen(
        [*SP_STUDY, *command],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: (tmp_path / "held").exists() or process.poll() is not None)
        os.killpg(process.pid, number)
    assert process.returncode == (-9 if number == signal.SIGKILL else 128 + number)
    before = records_in(out)
    status = sp_study("status", out)
    assert (status.status, status.out.split("\n")[2].split()[1:]) == (1, ["missing", "2/4"])
    assert "2 of 4 runs have no record" in report(out)[0]

    assert sp_study(*command).status == 0
    assert before.items() < records_in(out).items()
    assert (tmp_path / "started").read_text().count("run") == 5


def test_a_damaged_record_is_put_aside_and_a_newer_one_left_alone(run, out):
    run(repetitions=2)
    first, second = records_in(out)
    first.write_text('{"schema": 1, "cla')
    assert run(repetitions=2).status == 0
    assert first.with_suffix(".damaged").read_text() == '{"schema": 1, "cla'

    second.write_text('{"schema": 2}')
    assert "upgrade sp-study" in run(repetitions=2).err
    assert second.read_text() == '{"schema": 2}'


def test_a_rebuild_cannot_reach_a_study(run, out, tmp_path, installed):
    bindir = shutil.copytree(installed, tmp_path / "bin")
    matrix = {"grids": [13], "backends": ["auto"]}
    run(matrix, bindir=bindir)
    for name in ("sp.S.x", "sp.W.x"):
        write_script(bindir / name, "exit 1")
    result = run(matrix, bindir=bindir, repetitions=2)
    assert result.status == 0
    assert "its own binaries" in result.err
    assert report(out)[1][0]["n"] == "2"

    with (out / "binaries/sp.S.x").open("ab") as copy:
        copy.write(b"changed")
    result = run(matrix, bindir=bindir, repetitions=3)
    assert result.status == 2
    assert "not the binary that this study began with" in result.err


def test_classes_of_two_builds_are_refused(run, tmp_path, installed):
    bindir = shutil.copytree(installed, tmp_path / "bin")
    rewrite = """sed -i -E 's/("commit": *")/\\1other-/' plan.json"""
    write_script(bindir / "sp.W.x", f'{installed}/sp.S.x "$@" && {rewrite}')
    result = run({"grids": [8, 20]}, bindir=bindir)
    assert result.status == 2
    assert "sp.S.x and sp.W.x are different builds (commit" in result.err


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (({"strategies": ["naive"]},), "not in this study"),
        (({}, {"launcher": "nice"}), "launcher"),
        (({}, {"machine": "lab"}), "with no machine set, and this study has machine 'lab'"),
    ],
)
def test_a_folder_with_results_refuses_another_study(run, other, words):
    run()
    result = run(*other)
    assert result.status == 2
    assert words in result.err


def test_a_study_file_of_version_1_still_runs(tmp_path, installed):
    arguments = [DATA / "version-1.toml", "--out", tmp_path, "--bindir", installed]
    assert sp_study("run", *arguments).status == 0
    assert case_names(tmp_path) == case_names(DATA / "version-1")


def test_a_folder_of_version_1_still_reads(tmp_path):
    folder = shutil.copytree(DATA / "version-1", tmp_path / "copy")
    assert "2 done, 0 failed" in sp_study("status", folder).out
    text, rows = report(folder)
    stored = [json.loads(path.read_text()) for path in folder.rglob("*.json")]
    plain = [record["seconds"][0] for record in stored if record.keys() >= {"seconds"}]
    assert len(rows) == 3
    assert all(float(row["median_seconds"]) in plain for row in rows)
    assert "skipped" not in text


@pytest.mark.parametrize("lost", [["naive"], ["naive", "none"]])
def test_compare_fails_a_planned_case_without_a_timed_record(run, out, tmp_path, lost):
    run({"strategies": ["naive", "none"]})
    new = shutil.copytree(out, tmp_path / "new")
    assert "0 wrong, 0 failed" in sp_study("compare", out, new).out
    for name in lost:
        next(new.glob(f"runs/*-{name}-*/run-001.json")).unlink()
    result = sp_study("compare", out, new)
    assert result.status == 1
    assert f"0 wrong, {len(lost)} failed" in result.out


@pytest.mark.parametrize(
    ("given", "is_old", "added"),
    [
        ({}, False, {}),
        ({}, True, {"OMP_PROC_BIND": "true"}),
        ({"OMP_PROC_BIND": "false"}, True, {}),
        ({"OMP_PLACES": "cores"}, True, {}),
    ],
)
def test_a_study_binds_only_a_binary_that_does_not_bind_itself(
    out, tmp_path, installed, monkeypatch, given, is_old, added
):
    monkeypatch.delenv("OMP_PROC_BIND")
    hide = """sed -i 's/"binding"/"unknown"/' *.json 2>/dev/null; true"""
    old = write_script(tmp_path / "old/sp.S.x", f'{installed}/sp.S.x "$@" || exit\n{hide}')
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    spy = write_script(tmp_path / "spy", f'env | grep ^OMP_ >{tmp_path}/seen; exec "$@"')
    study = write_study(tmp_path, site={"launcher": str(spy)})
    bindir = old.parent if is_old else installed
    assert sp_study("run", study, "--out", out, "--bindir", bindir).status == 0
    seen = dict(line.split("=") for line in (tmp_path / "seen").read_text().split())
    (record,) = records_in(out).values()
    assert seen == record["study"]["openmp"] == given | added | {"OMP_NUM_THREADS": "1"}
    report(out)
    assert " ".join(sorted(map("=".join, seen.items()))) in (out / "report/index.html").read_text()


def test_a_study_does_not_go_on_under_other_openmp_settings(run, out, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    run({"threads": None})
    before = records_in(out), (out / "study.json").read_text()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    result = run({"threads": None}, repetitions=2)
    assert result.status == 2
    assert "OMP_NUM_THREADS was 1 and is now 2" in result.err
    assert (records_in(out), (out / "study.json").read_text()) == before


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (({"backends": ["cpu", "cuda"]},), "cuda cannot run here: "),
        (({}, {"launcher": "no-such-launcher -n 1"}), "'no-such-launcher' is not found"),
        (({"grids": [8, 5000]},), "5000x5000x5000-steps2-dt1.5e-05-cpu-none-threads1 needs "),
        (({"ranks": [1, 900], "grids": [300]},), "(ranks x threads = 900 x 1) does not start"),
    ],
)
def test_what_the_machine_lacks_stops_the_study_first(run, out, monkeypatch, tables, words):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = run(*tables)
    assert result.status == 2
    assert words in result.err
    assert not (out / "runs").exists()


def test_a_missing_launcher_is_named_inside_a_slurm_job_too(run, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    result = run({}, {"launcher": "mpiexec.absent -n 1"})
    assert result.status == 2 and "'mpiexec.absent' is not found" in result.err


def test_more_threads_than_cores_are_noted_first(run):
    crowded = run({"threads": [2]}, {"launcher": f"taskset -c {min(os.sched_getaffinity(0))}"})
    assert "more threads than" in crowded.err.splitlines()[0]


def test_a_relative_launcher_starts_at_the_study_file(run, tmp_path):
    write_script(tmp_path / "tools/wrap", f'echo "$1" >{tmp_path}/seen; shift; exec "$@"')
    assert run({}, {"launcher": "tools/wrap {ranks}"}).status == 0
    assert (tmp_path / "seen").read_text() == "1\n"


def test_ranks_without_threads_are_warned_of(run):
    assert "no scaling figure" in run({"grids": [12], "ranks": [1, 2], "threads": None}).err


def test_a_refused_case_names_its_matrix(tmp_path, installed):
    study = tmp_path / "two.toml"
    study.write_text("[[matrix]]\ngrids = 8\n[[matrix]]\ngrids = 8\ntiles = 7\n")
    result = sp_study("run", study, "--out", tmp_path / "out", "--bindir", installed)
    assert "[[matrix]] 2 of 2: case" in result.err


def test_status_says_when_a_folder_is_no_study(tmp_path):
    assert "is not a study's folder" in sp_study("status", tmp_path).err


def test_a_gpu_behind_the_launcher_is_enough(run, out, tmp_path):
    pretend = """"$@" && sed -i -E 's/("backend": *")cpu/\\1cuda/' record.json"""
    run({"backends": ["cuda"]}, {"launcher": str(write_script(tmp_path / "far", pretend))})
    assert case_names(out) == ["8x8x8-steps2-dt0.015-cuda-none"]


def test_a_case_beyond_the_memory_stops_the_study_first(run, out):
    result = run({"grids": [8, 2500]})
    assert (result.status, (out / "runs").exists()) == (2, False)
    assert re.search(r"needs 2,\d{3} GB of memory", result.err)


@pytest.mark.parametrize("threads", [1, 64])
def test_a_study_takes_the_exchange_that_the_benchmark_would(tmp_path, out, installed, threads):
    matrix = {"grids": [102], "ranks": [8], "threads": [threads]}
    study = write_study(tmp_path, matrix, {"bindir": str(installed)})
    assert sp_study("submit", study, "--scheduler", "slurm", "--dry-run", "--out", out).status == 0
    options = ["--backend", "cpu", "--grid", 102, "--ranks", 8, "--dry-run"]
    variables = os.environ | {"OMP_NUM_THREADS": str(threads)}
    plan = succeed([installed / "sp.S.x", *options], env=variables)
    (case,) = json.loads((out / "study.json").read_text())["cases"]
    assert case["exchange"] == {1: "pipeline", 64: "interface"}[threads]
    assert re.search(f"[yz]: {case['exchange']}", plan)
