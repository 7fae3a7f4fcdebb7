"""What administrators' tools take: the ReFrame test, the Spack recipe, and an archive."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from programs import ENVIRONMENT, ROOT, binary, make, run


def reframe(folder, *options):
    command = [Path(sys.executable).with_name("reframe"), "-c", ROOT / "config/reframe", "--run"]
    command += ["--prefix", folder, "--report-file", folder / "report.json", *options]
    environment = ENVIRONMENT | {"HOME": str(folder), "RFM_AUTODETECT_METHODS": "echo test"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (folder / "report.json").exists(), done.stdout + done.stderr
    cases = json.loads((folder / "report.json").read_text())["runs"][0]["testcases"]
    return {case["display_name"][-1]: case for case in cases}


def test_reframe_passes_the_class_that_ran_and_reads_its_figures(tmp_path):
    for name in ("sp.S.x", "sp.W.x"):
        (tmp_path / name).symlink_to(binary("bare"))
    cases = reframe(tmp_path, "-t", "class-[SW]", "-S", "bindir=.", "-S", "num_cpus_per_task=1")
    assert (cases["S"]["result"], cases["W"]["result"]) == ("pass", "fail")
    assert "ran class S, not W" in cases["W"]["fail_reason"]
    report = Path(cases["S"]["outputdir"], "rfm_job.out").read_text()
    printed = re.findall(r"(?:Time in seconds|Mop/s total|Total threads) += +(\S+)", report)
    values = {name.split(":")[-1]: value[0] for name, value in cases["S"]["perfvalues"].items()}
    assert [values["time"], 1, values["rate"]] == list(map(float, printed))


@pytest.mark.parametrize(
    ("setting", "words"),
    [("num_tasks=2", "ran 1 ranks, not 2"), ("executable_opts=--steps=1", "NOT PERFORMED")],
)
def test_reframe_fails_another_run_than_was_asked_for(tmp_path, setting, words):
    bindir = f"bindir={binary('bare').parent}"
    case = reframe(tmp_path, "-t", "class-S", "-S", bindir, "-S", setting)["S"]
    assert words in case["fail_reason"]


def test_reframe_runs_ranks_where_its_partition_has_a_launcher(tmp_path):
    partition = {"name": "p", "scheduler": "local", "launcher": "mpirun", "environs": ["builtin"]}
    site = {"systems": [{"name": "s", "hostnames": [".*"], "partitions": [partition]}]}
    (tmp_path / "site.py").write_text(f"site_configuration = {site}")
    settings = [f"bindir={binary('product').parent}", "backend=cpu", "num_tasks=2"]
    settings += ["env_vars=OMPI_MCA_rmaps_base_oversubscribe:1"]
    options = [word for setting in settings for word in ("-S", setting)]
    case = reframe(tmp_path, "-C", tmp_path / "site.py", "-t", "class-S", *options)["S"]
    assert case["result"] == "pass", case["fail_reason"]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The sources as `git archive` packs them, and their commit."""
    clone, unpacked = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("archive")
    for name in ("common", "sp", "sys/make", "verify"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("tests"))
    shutil.copy(ROOT / "Makefile", clone)
    (clone / "sys/make/archived-commit").write_text("$Format:%H$\n")
    git = "git -c user.name=test -c user.email=test@example.org"
    script = f"git init -q && git add . && {git} commit -q --no-gpg-sign -m test && "
    script += f"git archive HEAD | tar -xC {unpacked} && git rev-parse HEAD"
    return unpacked, subprocess.check_output(script, shell=True, cwd=clone, text=True)[:12]


@pytest.fixture
def package(monkeypatch):
    """Spack is on no package index, so stand-ins take its place."""
    monkeypatch.setitem(sys.modules, "spack.package", Mock())
    bases = {
        "Cuda": {"cuda_arch_values": ("61", "70", "90a", "100f")},
        "Makefile": {},
        "ROCm": {"amdgpu_targets": ("gfx803", "gfx90a:xnack-", "gfx1100")},
    }
    for name, values in bases.items():
        module = SimpleNamespace(**{f"{name}Package": type(name, (), values)})
        monkeypatch.setitem(sys.modules, f"spack_repo.builtin.build_systems.{name.lower()}", module)
    recipe = ROOT / "config/spack_repo/nas_sp/packages/nas_sp/package.py"
    return runpy.run_path(recipe)["NasSp"]()


def test_the_recipe_rules_out_what_make_refuses_and_tells_nccl_the_gpus(package):
    spack = sys.modules["spack.package"]
    assert {call.args[0] for call in spack.conflicts.mock_calls} == {
        "+cuda+rocm",
        "+rocm+blas",
        "cuda_arch=61",
        "amdgpu_target=gfx803",
        "amdgpu_target=gfx1100",
    }
    for sm in ("70", "90a", "100f"):
        spack.depends_on.assert_any_call(f"nccl cuda_arch={sm}", when=f"+nccl cuda_arch={sm}")


def test_the_recipe_installs_an_archive_that_knows_its_commit(package, archive, tmp_path):
    assert package.git == ROOT.as_uri()

    def make_quickly(*arguments):
        done = make(*arguments, "CFLAGS=-O0", cwd=archive[0])
        assert done.returncode == 0, done.stdout + done.stderr

    chosen = {"classes": ("S", "B"), "precision": "double"}
    variants = {name: SimpleNamespace(value=value) for name, value in chosen.items()}
    package.spec = SimpleNamespace(variants=variants, satisfies=lambda _: False)
    package.module = SimpleNamespace(make=make_quickly)
    package.build(package.spec, tmp_path)
    package.install(package.spec, tmp_path)

    assert sorted(path.name for path in tmp_path.glob("bin/*")) == ["sp.B.x", "sp.S.x"]
    version = run(tmp_path / "bin/sp.S.x", "--version", record=False).out
    assert f"commit {archive[1]}, without CUDA, without MPI" in version
    linked = subprocess.check_output(["readelf", "-d", tmp_path / "bin/sp.S.x"], text=True)
    assert set(re.findall(r"NEEDED.*\[lib(\w+)", linked)) == {"c", "m", "gomp"}


@pytest.mark.parametrize("name", ["cg", "BT", "sp-mz"])
def test_npb_s_other_names_are_explained(name):
    done = make(name, "CLASS=B")
    assert done.returncode == 2
    assert f"holds SP alone, and {name} is another" in done.stderr
