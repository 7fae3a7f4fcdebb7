"""Prefixes of the compiler, profile-guided builds, and linked libraries of regions."""

import re
import subprocess

import pytest
from programs import ENVIRONMENT, ONLY_BASELINE, ROOT, binary, make, run
from stand_ins import script


@pytest.fixture
def scorep(tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{tmp_path}:{ENVIRONMENT['PATH']}")
    script(tmp_path / "scorep", 'while [ "${1#--}" != "$1" ]; do shift; done; exec "$@"')


def planned(tmp_path, *settings):
    done = make("-n", "sp", "V=1", f"BUILD={tmp_path}/build", "EMULATE_CUDA=1", *settings)
    assert done.returncode == 0, done.stderr
    steps = re.split(r"&&|\n", done.stdout)
    return [step.strip() for step in steps if re.search(r" -o \S+", step)], done.stderr


@pytest.mark.usefixtures("scorep")
@pytest.mark.parametrize(
    ("settings", "prefix"),
    [
        (["MPICC=scorep mpicc"], "scorep"),
        (["CLINK=scorep mpicc"], "scorep"),
        (["CC=scorep --user mpicc"], "scorep --user"),
        (["CC=scorep --user gcc -g", "MPI=0", "CLINK=$(CC)"], "scorep --user"),
        (["CC=scorep gcc", "MPICC=scorep mpicc", "CLINK=$(MPICC)"], "scorep"),
        (["MPICC=scorep  --thread=omp   mpicxx"], "scorep --thread=omp"),
        (["MPICC=env A=1 scorep mpicc"], "env A=1 scorep"),
        (["MPICC=A=1 scorep mpicc", "CXX=ccache g++"], "A=1 scorep"),
    ],
)
def test_a_prefix_reaches_every_compile_and_the_link_once(tmp_path, settings, prefix):
    commands, messages = planned(tmp_path, *settings)
    assert len(commands) > 100 and not messages
    for command in commands:
        assert re.match(rf"(OMPI_CC='\w+' )?{prefix} (g?cc|mpicc|g\+\+) ", command), command
        assert command.count("scorep") == 1


@pytest.mark.usefixtures("scorep")
def test_two_prefixes_a_missing_one_and_arguments_that_only_look_like_one(tmp_path):
    commands, messages = planned(tmp_path, "CC=ccache gcc", "MPICC=scorep mpicc")
    assert "using the prefix 'scorep'" in messages and "ccache" not in "".join(commands)
    assert "nonesuch: not found" in make("info", "MPICC=nonesuch mpicc").stderr
    assert "docs/profilers.md" in make("info", "CUDA=0", "CLINK=scorep-mpicc").stderr
    commands, _ = planned(tmp_path, "CC=gcc -D true", "MPI=0")
    assert all(command.startswith(("gcc -D true ", "g++ ")) for command in commands)


def test_gcc_finds_the_profiles_of_an_earlier_run(tmp_path):
    def build(flag):
        settings = ["CUDA=0", "MPI=0", *ONLY_BASELINE, f"BUILD={tmp_path}", f"BINDIR={tmp_path}"]
        done = make("sp", "CLASS=S", "CC=gcc", f"CFLAGS=-O1 {flag}", *settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    build("-fprofile-generate")
    trained = (tmp_path / "sp.S.x").rename(tmp_path / "trained")
    assert run(trained, "--steps", 1).status == 0
    assert "compiling" in build("-fprofile-use -Werror=missing-profile")
    assert run(tmp_path / "sp.S.x").summary("Verification") == "SUCCESSFUL"
    assert "compiling" not in build("-fprofile-use -Werror=missing-profile")
    run(trained, "--steps", 1)
    assert "compiling" in build("-fprofile-use -Werror=missing-profile")


@pytest.fixture
def example(tmp_path):
    """The manual's library of regions, in each form that a user may link."""
    source = re.search(r"```c\n(.*?)```", (ROOT / "docs/profilers.md").read_text(), re.S)[1]
    (tmp_path / "faults.c").write_text(source)
    commands = (
        "cc -fPIC -c faults.c && ar rc libfaults.a faults.o && cc -shared faults.o -o libshared.so"
    )
    subprocess.run(commands, shell=True, cwd=tmp_path, check=True)
    return tmp_path


@pytest.mark.parametrize(
    "settings",
    [
        ["C_LIB={0}/faults.o", "CLINKFLAGS=-static"],
        ["C_LIB=-L{0} -lfaults"],
        ["LDLIBS=-L{0} -lshared -Wl,-rpath,{0}"],
        ["CLINKFLAGS=-no-pie"],
    ],
)
def test_the_manual_s_example_is_called(example, settings):
    binary("bare")  # for its objects
    settings = [setting.format(example) for setting in settings]
    built = make("sp", "CLASS=S", "CUDA=0", "MPI=0", f"BINDIR={example}", *settings)
    assert built.returncode == 0, built.stderr
    preloaded = {"LD_PRELOAD": example / "libshared.so"} if "-no-pie" in settings[0] else {}
    outcome = run(example / "sp.S.x", **preloaded)
    assert re.search(r"^page faults in the timed steps: \d+$", outcome.out, re.M)
    for name in ("faults.o", "libfaults.a"):
        (example / name).touch()
    again = make("sp", "CLASS=S", "CUDA=0", "MPI=0", f"BINDIR={example}", *settings)
    assert ("linking" in again.stdout) == ("faults" in settings[0])


def test_gem5_s_variable_leads_to_the_manual():
    done = make("help", "M5_ANNOTATION=1")
    assert done.returncode == 0 and "docs/profilers.md" in done.stderr
