"""Several builds in one study."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from programs import BUILDS, binary
from study_helpers import (
    AWKWARD,
    ROOT,
    around,
    load_study,
    read_csv,
    records_in,
    report,
    sp_study,
    write_launcher,
    write_records,
    write_script,
    write_study,
)

from sp_study.define.binaries import sources_of


@pytest.fixture
def run(tmp_path, out):
    def run_study(builds, *options, command="run", matrix=None, site=None, **settings):
        study = write_study(tmp_path, matrix, site, builds, **settings)
        return sp_study(command, study, "--out", out, *options)

    return run_study


def test_builds_run_interleaved_under_their_names(run, out, tmp_path, installed):
    spy = write_launcher(tmp_path / "spy", f'echo "$1" >>{tmp_path}/calls; exec "$@"')
    shutil.copytree(installed, tmp_path / "old")
    builds = [{"name": AWKWARD, "bindir": "old"}, {"name": "../new", "make": "LDFLAGS=-Wl,-O1"}]
    result = run(builds, site={"launcher": str(spy)}, repetitions=4)
    assert result.status == 0, result.out + result.err
    facts = [
        (r["study"]["build_index"], r["study"]["build"], "-Wl,-O1" in r["build"]["link_flags"])
        for r in records_in(out).values()
    ]
    assert sorted(facts) == [(0, AWKWARD, False)] * 4 + [(1, "../new", True)] * 4
    calls = (tmp_path / "calls").read_text().splitlines()
    assert [len(set(calls[start : start + 2])) for start in range(0, 8, 2)] == [2] * 4
    report(out)
    assert {row["build_name"] for row in read_csv(out / "report/builds.csv")} == {AWKWARD, "../new"}
    assert len(list(out.glob("binaries/*/sp.S.x"))) == 2
    assert str(tmp_path) not in (out / "study.json").read_text().replace(str(spy), "")


def test_a_study_takes_more_builds_but_no_changed_one(run, out, installed):
    first, second = ({"name": name, "bindir": str(installed)} for name in "ab")
    run([first])
    before = records_in(out)
    assert run([first, second]).status == 0
    assert before.items() < records_in(out).items()
    for builds in [second, first], [first], [], [first, {"name": "b", "make": "CC=clang"}]:
        assert "began with other builds (a; b)" in run(builds).err


def test_a_build_is_named_in_its_faults(run, tmp_path, installed):
    single = [{"name": "a", "bindir": str(installed), "precision": "single"}]
    assert "build 'a': no sp.S.single.x in" in run(single).err
    assert "drop --bindir" in run(single, "--bindir", installed).err


def test_a_misspelt_make_variable_is_refused(run):
    result = run([{"name": "a", "make": ["CC=cc", "CFLAG=-O2"]}])
    assert (result.status, "'a': make has no variable CFLAG;" in result.err) == (2, True)


def test_every_documented_make_variable_is_taken(tmp_path):
    rows = re.findall(r"^\| (`[A-Z].*?) \|", (ROOT / "docs/building.md").read_text(), re.M)
    names = {name for row in rows for name in re.findall(r"`([A-Z_]+)", row)} - {"BINDIR"}
    builds = [{"name": "a", "make": [f"{name}=" for name in names]}]
    (source,) = sources_of(load_study(write_study(tmp_path, builds=builds)))
    assert set(source.variables) >= {f"{name}=" for name in names} and len(names) > 25


def test_make_may_name_its_binary_by_the_precision(run, out, installed):
    builds = [
        {"name": "double", "bindir": str(installed)},
        {"name": "made", "make": BUILDS["single"]},
        {"name": "found", "bindir": str(binary("single").parent), "precision": "single"},
    ]
    result = run(builds)
    assert result.status == 0, result.out + result.err
    precisions = {r["study"]["build"]: r["precision"] for r in records_in(out).values()}
    assert precisions == {"double": "double", "made": "single", "found": "single"}


def test_builds_share_a_job_and_each_has_its_own_launcher(run, out, tmp_path, installed):
    rename = "sed -i 's/Open MPI/MPICH/' *.json 2>/dev/null"
    write_script(tmp_path / "other/sp.S.x", f'{installed}/sp.S.x "$@"; {rename}; true')
    builds = [{"name": "a", "bindir": str(installed)}, {"name": "b", "bindir": "other"}]
    matrix = {"grids": [12], "ranks": [2]}
    result = run(builds, "--scheduler=pbs", "--dry-run", command="submit", matrix=matrix)
    *_, job, first, second = shlex.split(Path(result.out.strip()).read_text().splitlines()[-1])
    assert (first.split()[0], second.split()[0]) == ("mpirun", "mpiexec.hydra")

    assert sp_study("job", out, job, first, "false").status == 1
    assert [record["study"]["build"] for record in records_in(out).values()] == ["a"]
    assert list(json.loads((out / "study.json").read_text())["builds"]) == ["a", "b"]


def write_build(folder, index, time, isa="avx2", **changes):
    stamp = {
        "name": "s",
        "binary_sha256": "1",
        "build": ["old", "new"][index],
        "build_index": index,
    }
    machine = {"host": "here", "isa": isa}
    write_records(folder, around(time), study=stamp, machine=machine, **changes)


@pytest.mark.parametrize("own_choice", [{"tile": 32}, {"tile": 16, "isa": "avx512"}])
def test_builds_are_compared_each_with_its_own_defaults(tmp_path, own_choice):
    write_build(tmp_path, 0, 2.0, transpose="tiled", tile=16)
    write_build(tmp_path, 1, 1.0, transpose="tiled", **own_choice)
    _, summary = report(tmp_path)
    for rows in summary, read_csv(tmp_path / "report/builds.csv"):
        assert {row["build_name"]: float(row["speed_up"]) for row in rows} == {"old": 1, "new": 2}


def test_builds_are_compared_tile_by_tile_in_a_sweep(tmp_path):
    for index, tile, time in (0, 16, 2.0), (1, 16, 1.0), (0, 32, 6.0), (1, 32, 2.0):
        write_build(tmp_path, index, time, transpose="tiled", tile=tile)
    report(tmp_path)
    rows = read_csv(tmp_path / "report/builds.csv")
    assert [float(row["speed_up"]) for row in rows] == [1, 2, 1, 3]


def test_one_instruction_set_s_flags_hide_no_difference(tmp_path):
    for flags in "-O3", "-O3 -mno-avx512f":
        build = {"commit": "abc", "cflags": f"{flags} [avx2: -mavx2 -mno-avx512f]"}
        write_records(tmp_path, around(1.0), build=build)
    assert {row["build_name"] for row in report(tmp_path)[1]} == {"abc", "'-mno-avx512f"}


def test_a_build_that_is_ranked_apart_keeps_its_name(tmp_path):
    write_build(tmp_path, 0, 2.0)
    write_build(tmp_path, 1, 1.0, precision="single", verification="not-performed")
    assert "none, build new" in report(tmp_path)[0]


def test_a_binary_of_the_first_release_is_refused_with_the_cause(run, out, tmp_path, installed):
    """Its plans have only these keys."""
    keys = (
        "schema version class grid steps dt backend backend_reason transpose tile exchange ranks "
        "rank_grid threads local_axes kernels memory_bytes staging_bytes dry_run step_phases build"
    )
    trim = (
        "import json, sys; path = sys.argv[sys.argv.index('--json') + 1]; "
        f"plan = json.load(open(path)); plan = {{key: plan[key] for key in {keys.split()}}}; "
        "json.dump(plan, open(path, 'w'))"
    )
    write_script(
        tmp_path / "old/sp.S.x",
        f'{shlex.quote(str(installed / "sp.S.x"))} "$@" || exit\n'
        f'[[ " $* " != *" --dry-run "* ]] || {shlex.join([sys.executable, "-c", trim])} "$@"',
    )
    result = run([{"name": "old", "bindir": "old"}])
    assert result.status == 2 and "sp-study runs 1.2.0 or later" in result.err
    assert not records_in(out)
