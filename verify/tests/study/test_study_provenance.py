"""Someone else can repeat a study from its report."""

import json
import os
import shlex
import shutil

import pytest
from programs import ONLY_BASELINE
from study_helpers import (
    AWKWARD,
    DATA,
    ROOT,
    SP_STUDY,
    read_csv,
    records_in,
    report,
    sp_study,
    succeed,
    write_script,
    write_study,
)

from sp_study.define.source_trees import DIFF_LIMIT_MIB, state_of

GIT = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
QUICK_BUILD = "\n".join(["CUDA=0", "MPI=0", *(f"override {line}" for line in ONLY_BASELINE), ""])


def committed(tree):
    for words in ["init"], ["add", "."], ["commit", "-m", "All"]:
        succeed([*GIT, *words], cwd=tree)
    return tree


def clone_of(origin, path):
    """With a virtual environment that needs no download, and runs the clone's own sp-study."""
    succeed([*GIT, "clone", origin, path])
    own = f"PYTHONPATH={shlex.quote(str(path / 'sys'))} exec {shlex.join(SP_STUDY)}"
    write_script(path / ".venv/bin/sp-study", f'{own} "$@"')
    (path / ".venv/ready").touch()
    return path


@pytest.fixture
def origin(tmp_path):
    for name in "sp", "common", "sys", "config", "verify":
        unwanted = shutil.ignore_patterns("tests", "__pycache__", "make.def")
        shutil.copytree(ROOT / name, tmp_path / "origin" / name, ignore=unwanted)
    for name in "Makefile", "pyproject.toml", ".gitignore":
        shutil.copy(ROOT / name, tmp_path / "origin")
    return committed(tmp_path / "origin")


def published_text(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return "".join(path.read_text(errors="replace") for path in files)


def scripts_in(folder):
    return [path.read_text() for path in sorted(folder.glob("repeat/*/repeat.sh"))]


def what_ran(folder):
    return {
        str(path.relative_to(folder)): [
            *(record[key] for key in ("case", "norms", "version")),
            record["build"] | {"date": None},
            [record["study"][key] for key in ("name", "machine", "openmp")],
        ]
        for path, record in records_in(folder).items()
    }


def test_a_study_of_an_edited_tree_is_repeated_from_its_pack_alone(origin, tmp_path, out):
    mine = clone_of(origin, tmp_path / "mine")
    (mine / "config/make.def").write_text(f"# PRIVATE\n{QUICK_BUILD}")
    (mine / "sp/my new.h").write_bytes(b"// \xe9\r\n#define MINE\r\n")
    main = mine / "common/text.c"
    main.write_text(f'#include "sp/my new.h"\n{main.read_text()}')
    for unread in "sp/notes.h", "sys/deploy.sh", "config/keys.py":
        (mine / unread).write_text("SECRET")
    study = write_study(tmp_path, {"layouts": ["structs", "planar"]}).rename(tmp_path / "it's.toml")
    variables = {"CFLAGS": "-O0", "OMP_PLACES": "cores", "TOKEN": "SECRET"}
    command = [mine / ".venv/bin/sp-study", "run", study, "--out", out]
    command += ["--class", "S", "--machine", AWKWARD]
    succeed(command, env=os.environ | variables)
    edited = main.read_text()
    main.write_text("#error an edit after the build\n")
    study.write_text(study.read_text().replace("repetitions = 1", "repetitions = 2"))
    succeed(command, env=os.environ | {"OMP_PLACES": "cores"})
    report(out)
    text = published_text(out / "report")
    assert not [word for word in ("PRIVATE", "MINE") if word in text]
    assert "had uncommitted edits" in text and "export MPI=0" in text
    report(out, options=["--with-sources"])
    text = published_text(out / "report") + published_text(out / "provenance")
    assert not [word for word in ("SECRET", str(tmp_path), "after the build") if word in text]

    pack = shutil.copy(out / "report/records.jsonl", tmp_path / "sent.jsonl")
    options = ["--out", tmp_path / "again", "--figures=0", "--with-sources"]
    assert sp_study("report", pack, *options).status == 0
    (last,) = (p for p in tmp_path.glob("again/repeat/*/*.toml") if "ions = 2" in p.read_text())
    theirs = clone_of(origin, tmp_path / "theirs")
    succeed(["sh", last.with_name("repeat.sh")], cwd=theirs)
    (repeated,) = theirs.glob("results/local/*/out")
    assert what_ran(repeated) == what_ran(out) and len(what_ran(out)) == 4
    assert (theirs / "common/text.c").read_text() == edited
    assert (theirs / "sp/my new.h").read_bytes() == (mine / "sp/my new.h").read_bytes()

    # The script builds anew what a study was given, here the first study's own copy.
    builds = [{"name": "given", "bindir": str(out / "binaries")}]
    given = tmp_path / "given"
    assert sp_study("run", write_study(tmp_path, builds=builds), "--out", given).status == 0
    report(given, options=["--with-sources"])
    third = clone_of(origin, tmp_path / "third")
    succeed(["sh", *given.glob("report/repeat/*/repeat.sh")], cwd=third)
    assert what_ran(*third.glob("results/local/*/out")) == what_ran(given)


def test_a_study_of_a_clean_tree_is_repeated_from_its_default_report(origin, tmp_path, out):
    mine, theirs = (clone_of(origin, tmp_path / name) for name in ("mine", "theirs"))
    builds = [{"name": "b", "make": ["CUDA=0", "MPI=0", "CFLAGS=-O0", *ONLY_BASELINE]}]
    study = write_study(tmp_path, {"ranks": ["1x1"]}, {"account": "x"}, builds, time_limit="90s")
    succeed([mine / ".venv/bin/sp-study", "run", study, "--out", out])
    assert "uncommitted" not in report(out)[0]
    succeed(["sh", *out.glob("report/repeat/*/repeat.sh")], cwd=theirs)
    assert what_ran(*theirs.glob("results/local/*/out")) == what_ran(out)


def test_a_diff_that_cannot_be_kept_is_not_taken_for_a_clean_tree(tmp_path):
    (tmp_path / "Makefile").touch()
    assert state_of(tmp_path, [], "Makefile").diff is None
    assert state_of(committed(tmp_path), [], "Makefile").diff == ""
    (tmp_path / "Makefile").write_text("x" * (DIFF_LIMIT_MIB << 20))
    assert state_of(tmp_path, [], "Makefile").diff is None


@pytest.fixture
def run(tmp_path, installed):
    def run_study(out, site=None, **settings):
        study = write_study(tmp_path, None, {"bindir": str(installed)} | (site or {}), **settings)
        study.write_text(f"# <b> bindir = 'as written'\n{study.read_text()}")
        assert sp_study("run", study, "--out", out).status == 0
        report(out)
        return out / "report"

    return run_study


def test_a_given_binary_gets_no_diff_and_the_site_stays_private(run, out, installed):
    folder = run(out, {"account": 987654321, "templates": "/SECRET"})
    text = published_text(folder)
    assert not [word for word in ("987654321", "SECRET", str(installed)) if word in text]
    report(out, options=["--with-sources"])
    assert not list(folder.glob("repeat/*/*.diff"))
    (kept,) = folder.glob("repeat/*/study.toml")
    assert kept.read_text().startswith("# <b> bindir = 'as written'\n")
    page = (folder / "index.html").read_text()
    assert "# &lt;b&gt;" in page and "no study file" not in page
    assert "did not see sp.S.x being built" in page or "does not know its commit" in page


def test_each_wording_of_a_study_is_kept_once_with_its_own_records(run, out):
    run(out)
    next(iter(records_in(out))).unlink()
    assert len(scripts_in(run(out))) == 1
    page = (run(out, repetitions=3) / "index.html").read_text()
    assert "study: 1 of 3 records" in page and "study: 2 of 3 records" in page


def test_a_report_of_several_folders_says_what_it_lacks_and_can_be_made_again(run, tmp_path):
    one, other, both = tmp_path / "a/out", tmp_path / "b/out", tmp_path / "both"
    run(one, name="one")
    pack = run(other, name="other") / "records.jsonl"
    for places in [one, other, pack, DATA / "version-1"], [both], [both / "records.jsonl"]:
        assert sp_study("report", *places, "--out", both, "--figures=0").status == 0
        assert len(scripts_in(both)) == 2
        assert "no study file or command for 5 of its 7" in (both / "index.html").read_text()
    assert len(read_csv(both / "runs.csv")) >= 7
    sp_study("report", one, "--out", both, "--figures=0")
    assert len(list(both.glob("repeat/*"))) == 1


@pytest.mark.parametrize("damage", [{"../up.sh": ""}, {"a.txt": 1}, {"a.txt": "\ud800"}])
def test_a_pack_with_damaged_files_still_gives_its_records(run, out, tmp_path, damage):
    record = json.loads((run(out) / "records.jsonl").read_text())
    record["packed_provenance"] |= damage
    (tmp_path / "sent.jsonl").write_text(json.dumps(record))
    assert sp_study("report", tmp_path / "sent.jsonl", "--figures=0").status == 0
    assert "no study file or command for 1 of" in (tmp_path / "report/index.html").read_text()
    assert not (tmp_path / "report/repeat").exists()


def test_a_batch_job_s_records_lead_to_the_command_that_submitted_it(tmp_path, out, installed):
    options = ["--out", out, "--bindir", installed, "--scheduler=pbs", "--dry-run"]
    sp_study("submit", write_study(tmp_path), *options)
    assert sp_study("job", out, "cpu-ranks1-threads1", "env").status == 0
    report(out)
    (script,) = scripts_in(out / "report")
    assert "sp-study submit" in script and '"$work/bin-1" --scheduler=pbs --wait\n' in script
