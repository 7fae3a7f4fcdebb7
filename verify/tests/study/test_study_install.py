"""pip install, into a fresh environment outside the checkout."""

import os
import shutil
import sys

import pytest
from study_helpers import ROOT, succeed, write_study


def as_wheel(folder):
    succeed([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT])
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    """A repository of its own, so that the test sees changes that are not committed yet."""
    for part in ("sys/sp_study", "sys/sp_launch", "config/jobs", "config/studies"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
        succeed([*git, *arguments], cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """Both tests use one environment, since installing the dependencies takes most of the time."""
    venv = tmp_path_factory.mktemp("venv")
    succeed([sys.executable, "-m", "venv", "--without-pip", venv])
    return venv / "bin"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_the_installed_command_runs_installed_binaries(tmp_path, tools, installed, package):
    pip = [sys.executable, "-m", "pip", "--python", tools / "python"]
    succeed([*pip, "uninstall", "--yes", "sp-study"])
    assert not (tools / "sp-study").exists()
    succeed([*pip, "install", "--no-compile", package(tmp_path / "source")])

    def sp_study(*arguments):
        path = os.pathsep.join(map(str, [installed, os.defpath]))
        environment = os.environ | {"PATH": path, "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
        return succeed([tools / "sp-study", *arguments], cwd=tmp_path, env=environment)

    assert "sp-study init format" in " ".join(sp_study("--help").split())
    assert "quick" in sp_study("init")
    sp_study("init", "quick", "--out", "q.toml")
    assert "0 failed, 0 queued, 0 missing" in sp_study("run", "q.toml", "--out", "quick")
    (metadata,) = tools.parent.glob("lib/*/site-packages/sp_study-*/METADATA")
    assert (ROOT / "README.md").read_text() in metadata.read_text()

    study = write_study(tmp_path)
    assert "1 done" in sp_study("run", study, "--out", "here")
    assert (tmp_path / "here/binaries/sp.S.x").read_bytes() == (installed / "sp.S.x").read_bytes()
    sp_study("report", "here")
    assert "data:image/png" in (tmp_path / "here/report/index.html").read_text()
    script = sp_study("submit", study, "--out", "jobs", "--scheduler", "slurm", "--dry-run")
    assert f"exec {tools}/python" in (tmp_path / script.strip()).read_text()
