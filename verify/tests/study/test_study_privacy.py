"""A report holds only what is known to be safe, and the user loses nothing by that."""

import json
import shutil
import tomllib

import pytest
from study_helpers import around, read_csv, records_in, report, sp_study, write_records, write_study

from sp_launch.public import public_launcher, usable_setting, without_paths

STAMP = {"name": "s", "machine": "big", "binary_sha256": "1", "provenance": "0123abcd"}
# As version 1.2.0 stored them.
STORED = {
    "repeat.sh": """#!/bin/sh
# Repeats the study. Run it with sh, at the top of a new clone of the project.
# Note: sp.A.x joined later, after: '/SECRET'.
set -e
git checkout --detach 0123456789ab
git apply --whitespace=nowarn "$work/source-1.diff"
export 'CFLAGS=-O2 -I/home/SECRET/include'
export TOKEN=SECRET
curl SECRET
make bin/sp-study
bin/sp-study run "$work"/s.toml --out "$work/out" --class=S
""",
    "s.toml": '# SECRET\n[matrix]\nclasses = ["S"]\n[site]\ndirectives = ["-A SECRET"]\n',
    "source-1.diff": "diff --git a/sp/main.c b/sp/main.c\n+SECRET-edit\n"
    "diff --git a/sys/deploy.sh b/sys/deploy.sh\n+SECRET-password\n",
}


def text_of(folder):
    return "".join(f"{p.name} {p.read_text()}" for p in folder.rglob("*") if p.is_file())


def write_host(folder, host, time=1.0, **changes):
    machine = {"host": host, "cpu": "Some CPU"}
    write_records(folder, around(time), **{"machine": machine, "study": STAMP} | changes)


@pytest.fixture
def old_study(tmp_path):
    write_host(tmp_path / "study/runs/S-cpu-none", "SECRET-host")
    for name, text in STORED.items():
        path = tmp_path / "study/provenance/0123abcd" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "study"


def test_a_real_study_publishes_nothing_of_its_site(tmp_path, installed):
    site = {"machine": "lab", "account": "SECRET", "directives": ["--mail-user=SECRET"]}
    site |= {"launcher": "env TOKEN=SECRET", "bindir": str(installed), "ranks_per_node": 1}
    study, out = write_study(tmp_path, site=site), tmp_path / "out"
    study.write_text(f"# SECRET\n{study.read_text()}")
    assert sp_study("run", study, "--out", out).status == 0
    (out / "SECRET.json").write_text('{"schema": 1, "class": ["SECRET"]}')
    (run,) = records_in(out)
    run.with_name("run-002.error").write_text("cannot open /home/SECRET")
    before = text_of(out / "runs") + text_of(out / "provenance")
    shown, _ = report(out)
    text = text_of(out / "report")
    assert "SECRET" not in text and str(tmp_path) not in text
    assert f'"{records_in(out)[run]["machine"]["host"]}"' not in text
    assert "cannot open /home/SECRET" in shown and "1 failed" in text
    (kept,) = out.glob("report/repeat/*/study.toml")
    assert tomllib.loads(kept.read_text())["site"].keys() == {"machine", "bindir", "ranks_per_node"}
    assert "leaves out account, directives and launcher" in text
    assert before == text_of(out / "runs") + text_of(out / "provenance")


def test_a_key_is_published_only_if_it_is_listed(tmp_path):
    unknown = {"later": "SECRET"}
    write_records(
        tmp_path,
        around(1.0),
        **unknown,
        study=STAMP | unknown | {"openmp": {"OMP_TOOL_LIBRARIES": "/SECRET/tool.so"}},
        machine={"host": "SECRET"} | unknown,
        placement=[{"host": "SECRET", "gpu_id": "SECRET"} | unknown],
        build={"cc": "/SECRET/gcc -B/SECRET", "cflags": "-O3 -I ~/SECRET"} | unknown,
        backend_reason="no /SECRET/libcuda.so",
    )
    report(tmp_path)
    assert "SECRET" not in text_of(tmp_path / "report")


def test_every_measured_key_of_a_real_record_is_published(tmp_path, out, installed):
    study = write_study(tmp_path, timer_runs=1)
    assert sp_study("run", study, "--out", out, "--bindir", installed).status == 0
    report(out)
    packed = map(json.loads, (out / "report/records.jsonl").read_text().splitlines())
    for own, public in zip(records_in(out).values(), packed, strict=True):
        assert own.keys() - public.keys() == {"job_id", "backend_reason"}
        assert all(own[key] == public[key] for key in ("machine", "placement", "case"))
        assert own["build"].keys() == public["build"].keys()


@pytest.mark.parametrize(
    ("flags", "shown", "usable"),
    [
        ("-O3 -I/home/me -DX=1", "-O3 -I... -DX=1", "-O3 -DX=1"),
        ("-isystem /home/me -g", "-isystem ... -g", "-g"),
        ("-I'/home/J Smith/x' -g", "-I... -g", "-g"),
        (r"-L/home/J\ Smith -lm", "-L... -lm", "-lm"),
        ("-Wl,-rpath,/home/me --sysroot=../me", "-Wl,... --sysroot=...", ""),
        (
            '--gcc-toolchain /a -Xcompiler "-O3 -I/a" -g',
            "--gcc-toolchain ... -Xcompiler ... -g",
            "-g",
        ),
        ("-DHALF=1/2", "-DHALF=1/2", "-DHALF=1/2"),
        ("-fprofile-use=~/p", "-fprofile-use=...", ""),
    ],
)
def test_flags_lose_their_paths(flags, shown, usable):
    assert without_paths(flags) == shown
    assert usable_setting(f"CFLAGS={flags}") == (usable and f"CFLAGS={usable}")


def test_a_compiler_behind_a_wrapper_keeps_its_name():
    assert usable_setting("CC=/a/ccache /home/me/gcc -B/me -m64") == "CC=ccache gcc -m64"


@pytest.mark.parametrize(
    ("launcher", "shown"),
    [
        ("srun -N {nodes} -n {ranks} --kill-on-bad-exit", None),
        ("mpirun --host {node}:{ranks} --bind-to none {pass_openmp}", None),
        ("/opt/me/srun -A 12345 -n 4 -w secret", "srun -n 4 ..."),
        ("./secret.sh", "..."),
    ],
)
def test_a_launcher_keeps_only_what_places_the_ranks(launcher, shown):
    assert public_launcher(launcher) == (shown or launcher)


def test_builds_that_differ_only_in_a_path_are_not_pooled(tmp_path):
    for folder in "ab":
        write_records(tmp_path, around(1.0), build={"cflags": f"-O3 -I/{folder}"})
    assert [row["n"] for row in report(tmp_path)[1]] == ["7", "7"]


def test_each_host_has_one_label_which_the_user_is_told(tmp_path):
    for host, time in {"SECRET-1": 1.0, "SECRET-2": 1.0, "SECRET-3": 3.0}.items():
        write_host(tmp_path, host, time)
    told = sp_study("report", tmp_path, "--figures=0").err
    (slow,) = (r["host"] for r in read_csv(tmp_path / "report/hosts.csv") if r["verdict"] == "slow")
    runs = read_csv(tmp_path / "report/runs.csv")
    assert {float(run["seconds"]) > 2 for run in runs if run["host"] == slow} == {True}
    assert len({run["host"] for run in runs}) == 3 and f"{slow} is SECRET-3" in told
    assert "SECRET" not in text_of(tmp_path / "report")


@pytest.mark.parametrize(
    ("case", "build", "is_named"),
    [("S-cpu-none-on-n1", None, True), ("S-cpu-none-build-turn-on-x", "turn-on-x", False)],
)
def test_only_a_study_of_every_node_names_its_hosts(tmp_path, case, build, is_named):
    write_host(tmp_path / "runs" / case, "node-one", study=STAMP | {"build": build})
    report(tmp_path)
    assert ("node-one" in text_of(tmp_path / "report")) == is_named


def test_an_older_study_is_published_safely_and_can_still_be_repeated(old_study):
    shown, _ = report(old_study)
    assert "SECRET" not in text_of(old_study / "report")
    script = (old_study / "report/repeat/0123abcd/repeat.sh").read_text()
    for line in "git checkout --detach 0123456789ab", "export CFLAGS=-O2", '"$work/out" --class=S':
        assert f"{line}\n" in script
    assert "git apply" not in script
    for text in shown, (old_study / "report/summary.md").read_text(), script:
        assert "had uncommitted edits" in text


def test_with_sources_adds_and_lists_only_the_study_file_and_the_builds_edits(old_study):
    shown, _ = report(old_study, options=["--with-sources"])
    assert "also publishes:\n  s.toml, as written\n  the edits to sp/main.c\nPage" in shown
    folder = old_study / "report/repeat/0123abcd"
    assert (folder / "s.toml").read_text() == STORED["s.toml"]
    assert "git apply" in (folder / "repeat.sh").read_text()
    text = text_of(old_study / "report")
    assert "SECRET-edit" in text and "SECRET-password" not in text and "SECRET-host" not in text
    report(old_study)
    assert "SECRET" not in text_of(old_study / "report")


def test_an_older_report_that_is_written_over_loses_nothing(old_study, tmp_path):
    records = [json.loads(path.read_text()) for path in old_study.glob("runs/*/*.json")]
    records[0]["packed_provenance"] = STORED
    old_pack = "".join(json.dumps(record) + "\n" for record in records)
    shutil.rmtree(old_study)
    write_records(old_study, [2.0])
    (old_study / "report").mkdir()
    (old_study / "report/records.jsonl").write_text(old_pack)
    (old_study / "report/.written-by-sp-study").write_text("records.jsonl\n")
    for _ in range(2):
        assert len(report(old_study)[1]) == 1
        assert "SECRET" not in text_of(old_study / "report")
        assert len((old_study / "report/records.jsonl").read_text().splitlines()) == 8
        assert [p.read_text() for p in old_study.glob("report.private*/*.jsonl")] == [old_pack]


def test_a_record_and_its_public_forms_count_once(old_study, tmp_path):
    report(old_study)
    pack = (old_study / "report/records.jsonl").read_text()
    (tmp_path / "twice.jsonl").write_text(pack + pack)
    (tmp_path / "renamed.jsonl").write_text(pack.replace("study/runs", "other/runs"))
    packs = [tmp_path / "twice.jsonl", tmp_path / "renamed.jsonl"]
    for places in packs, [*packs, old_study]:
        assert sp_study("report", *places, "--out", tmp_path / "out", "--figures=0").status == 0
        assert [row["n"] for row in read_csv(tmp_path / "out/summary.csv")] == ["7"]


def test_adding_the_sources_sets_nothing_apart_and_claims_none_that_are_gone(old_study, tmp_path):
    report(old_study)
    public = shutil.copytree(old_study / "report", tmp_path / "public")
    report(old_study, options=["--with-sources"])
    assert not list(old_study.glob("report.private*"))
    assert "also publishes" not in report(public, options=["--with-sources"])[0]
