"""The oldest tools that the manual names, other C libraries, and 32-bit addresses."""

import os
import subprocess
from pathlib import Path

import pytest
from programs import CLASSES, ENVIRONMENT, IS_X86, ONLY_BASELINE, ROOT, make, run
from stand_ins import script

OLDEST = ROOT / ".venv/oldest/bin"  # `make setup` installs them
needs_oldest = pytest.mark.skipif(
    not (OLDEST.exists() or os.environ.get("CI")), reason="make setup found no micromamba"
)
BARE = ["sp", "CLASS=S", "CUDA=0", "MPI=0"]


def oldest_make(*arguments):
    done = subprocess.run(
        [OLDEST / "make", *map(str, arguments)],
        cwd=ROOT,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "warning:" not in done.stderr, done.stdout + done.stderr
    return done.stdout


@needs_oldest
def test_the_oldest_make_gcc_and_python_build_and_measure_class_s(tmp_path):
    assert oldest_make("--version").startswith("GNU Make 4.2.1")
    (compiler,) = OLDEST.glob("*-conda-linux-gnu-gcc")
    settings = [*BARE[1:], f"CC={compiler}", "CFLAGS=-O1"]
    oldest_make("sp", *settings, f"BINDIR={tmp_path}")
    outcome = run(tmp_path / "sp.S.x")
    outcome.assert_norms(CLASSES["S"], 1e-8)
    assert " 8.5." in outcome.record["build"]["cc_version"]
    python = f"PYTHON={OLDEST / 'python3.8'}"
    oldest_make("measure", *settings, python, "MINUTES=1", f"OUT={tmp_path / 'out'}")
    assert list(tmp_path.glob("out/**/S-cpu-fused*/*.json"))


@needs_oldest
@pytest.mark.parametrize("settings", [["BLAS=1", "NCCL=1"], ["HIP=1"], ["SIMULATED=1"]])
def test_the_oldest_make_finds_the_same_tools(settings):
    assert oldest_make("info", *settings) == make("info", *settings).stdout


@pytest.mark.parametrize("version", ["3.81", "3.82", "4.0", "4.1"])
def test_a_make_that_is_too_old_is_told_so(version):
    done = make("sp", f"MAKE_VERSION={version}")
    assert done.returncode and f"GNU Make {version}, and the build needs 4.2" in done.stderr


@pytest.fixture
def pythons(tmp_path, monkeypatch):
    """Makes interpreters that only know their version, and how to make an environment."""
    folder = tmp_path / "path"
    folder.mkdir()
    for tool in Path("/usr/bin").iterdir():
        if not tool.name.startswith("python"):
            (folder / tool.name).symlink_to(tool)
    monkeypatch.setitem(ENVIRONMENT, "PATH", str(folder))

    def python(path, minor):
        path.parent.mkdir(parents=True, exist_ok=True)
        return script(
            path,
            f"""case $1$2 in
  --version) echo Python 3.{minor}.0 ;;
  -c*) least=${{2##*(3, }}; [ {minor} -ge "${{least%%)*}}" ] ;;
  -mvenv) [ "$3" = --clear ] && rm -rf "$4" && mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  -mpip) [ {minor} -ge 11 ] ;;
esac""",
        )

    return lambda name, minor: python(folder / name, minor)


def test_an_old_python_is_named_and_the_second_try_works(pythons, tmp_path):
    venv = tmp_path / "venv"
    goal = [f"{venv}/ready", f"VENV={venv}"]
    pythons("python3", 9)
    pythons(venv / "bin/python", 9)  # as an earlier version left it
    (venv / "pyvenv.cfg").touch()
    refused = make(*goal)
    assert refused.returncode and not (venv / "ready").exists()
    assert "3.11 or later, and python3 is Python 3.9.0" in refused.stderr.splitlines()[0]
    assert "PYTHON=" in refused.stderr
    pythons("python3.12", 12)
    assert "and python3 is" in make(*goal, "PYTHON=python3").stderr
    assert make(*goal).returncode == 0
    assert "3.12" in (venv / "bin/python").read_text()


if IS_X86:

    def test_musl(tmp_path):
        # Debian's OpenMP library is built for glibc, and names two functions that musl lacks.
        lacking = "-Wl,--defsym=__sysconf=sysconf,--defsym=pthread_attr_setaffinity_np=abort"
        headers = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
        built = make(
            *BARE,
            *ONLY_BASELINE,
            *("CC=musl-gcc", f"C_INC=-idirafter {headers}", "CFLAGS=-O1"),
            *(f"CLINKFLAGS=-static {lacking}", f"BINDIR={tmp_path}"),
        )
        assert built.returncode == 0 and "warning" not in built.stderr, built.stderr
        for strategy in ("fused", "tiled"):
            outcome = run(tmp_path / "sp.S.x", "--transpose", strategy, OMP_NUM_THREADS=2)
            outcome.assert_norms(CLASSES["S"], 1e-8)
        starved = run(tmp_path / "sp.S.x", OMP_NUM_THREADS=2, OMP_STACKSIZE="999999999G")
        starved.assert_refused(3, "cannot start the threads")

    def test_32_bits(tmp_path):
        settings = ["CC=arm-linux-gnueabihf-gcc", "CFLAGS=-O1", "CLINKFLAGS=-static"]
        built = make(*BARE, *settings, f"BINDIR={tmp_path}")
        assert built.returncode == 0, built.stderr

        def on_arm(*arguments):
            return run(tmp_path / "sp.S.x", *arguments, before=["qemu-arm"], OMP_NUM_THREADS=1)

        on_arm().assert_norms(CLASSES["S"], 1e-8)
        for grid in (1020, 408, "6x6x100000"):
            on_arm("--grid", grid, "--dry-run").assert_refused(3, "32-bit")
        plan = on_arm("--grid", 300, "--dry-run", "--transpose", "tiled", "--backend", "cuda")
        phases = {phase["name"]: phase["bytes"] for phase in plan.record["step_phases"]}
        assert (phases["rhs"], phases["x-solve"]) == (160 * 298**3, 280 * 298**3)
        assert 224 * 298**3 < plan.record["memory_bytes"] < 260 * 298**3
