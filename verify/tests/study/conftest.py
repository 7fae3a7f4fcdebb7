import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest
from programs import QUICK_START, binary
from study_helpers import AWKWARD, ROOT, Result, succeed

from sp_launch.openmp import PREFIXES

# Tests run side by side, so a run that was left to bind itself might find no free core.
BINDING = {"OMP_PROC_BIND": "true"}

os.environ.update(QUICK_START, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The folder that `make install` put the real class S binary in."""
    binary("product")  # for its objects, which another worker may be compiling
    prefix, built = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("built")
    succeed(["make", "-j2", "install", "CLASS=S", f"BINDIR={built}", f"PREFIX={prefix}"], cwd=ROOT)
    return prefix / "bin"


@pytest.fixture(scope="session")
def strategies(installed):
    listing = succeed([installed / "sp.S.x", "--list", "--backend", "cpu"])
    return [line.split()[0] for line in listing.splitlines()]


@pytest.fixture(autouse=True)
def plain_openmp_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith(PREFIXES)]:
        monkeypatch.delenv(name)
    for name, value in BINDING.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def out(tmp_path):
    return tmp_path / AWKWARD


@pytest.fixture(scope="module")
def slurm():
    """Runs commands in a shell that lives beside a real, private Slurm."""
    # Not under tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory() as state:
        out, err = Path(state, "out"), Path(state, "err")
        command = ["bash", Path(__file__).with_name("with-slurm.sh"), state, "bash"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, text=True, env=os.environ | BINDING, **pipes) as shell:

            def run(*words, cwd=state):
                line = f"cd {shlex.quote(str(cwd))} && timeout 120 {shlex.join(map(str, words))}"
                print(f"{line} </dev/null >{out} 2>{err}; echo $?", file=shell.stdin, flush=True)
                status = shell.stdout.readline()
                assert status, "Slurm did not start; `make setup` installs it"
                return Result(int(status), out.read_text(), err.read_text())

            yield run
