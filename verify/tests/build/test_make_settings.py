"""What make does with the settings that people bring from NPB and from other compilers."""

import re
import subprocess

import pytest
from programs import ENVIRONMENT, ROOT, make
from stand_ins import script

# As the real one, it reorders sums by default, and warns unless OpenMP is asked for by -qopenmp.
ICX = """for word; do
  shift
  case $word in
    --version) echo 'Stand-in for icx'; exit ;;
    -fopenmp) echo "icx: warning: use of '-qopenmp' recommended over '-fopenmp'" >&2 ;;
    -qopenmp) word=-fopenmp ;;
  esac
  set -- "$@" "$word"
done
exec clang -funsafe-math-optimizations "$@"
"""
NPB_MPI = """MPIFC = mpiifx
MPIF77 = mpif77
FLINK = $(MPIFC)
FMPI_LIB =
FMPI_INC =
FFLAGS = -O3
FLINKFLAGS = $(FFLAGS)
F_LIB =
F_INC =
FC = gfortran
UCC = gcc
CXXFLAGS = -O3
CONVERTFLAG = -DFORTRAN_REC_SIZE=4
RAND = randi8
WTIME = wtime.c
MPI_LIB = /usr/lib
CMPI_LIB = -L${MPI_LIB}
MPICC = mpiicx
CLINK = $(MPICC)
CFLAGS = -O3
CLINKFLAGS = $(CFLAGS)
CC = gcc -g
BINDIR = ../bin
"""


@pytest.fixture
def info(tmp_path, monkeypatch):
    """The rows of `make info` with a make.def, and its messages."""
    for name in ("Makefile", "common", "sp", "sys", "verify"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "config").mkdir()
    script(tmp_path / "icx", ICX)
    script(tmp_path / "mpiicx", 'MPICH_CC=${MPICH_CC:-icx} exec mpicc.mpich "$@"')
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{tmp_path}:{ENVIRONMENT['PATH']}")
    for name in ("CC", "MPICC"):
        monkeypatch.delitem(ENVIRONMENT, name, raising=False)

    def ask(make_def, *settings):
        (tmp_path / "config/make.def").write_text(make_def)
        done = make("info", "CUDA=0", *settings, cwd=tmp_path)
        return dict(line.split(maxsplit=1) for line in done.stdout.splitlines()), done.stderr

    return ask


@pytest.mark.parametrize(
    ("make_def", "settings", "compiler", "note"),
    [
        (NPB_MPI, [], "icx", "with icx, the compiler of MPICC='mpiicx', because NPB-MPI's"),
        (NPB_MPI, ["MPI=0"], "icx", "with icx"),
        ("", ["MPICC=mpiicx"], "icx", "because CC is not set"),
        (NPB_MPI, ["CC=gcc -g"], "gcc", "with CC='gcc -g', and not with icx"),
        ("CC = clang\nMPICC = mpicc\n", [], "clang", "with CC='clang', and not with gcc"),
    ],
    ids=range(5),
)
def test_the_compiler_is_the_one_that_was_meant(info, make_def, settings, compiler, note):
    rows, messages = info(make_def, *settings)
    assert compiler in rows["compiler"] and (rows["mpi"] == "none") == ("MPI=0" in settings)
    assert note in messages and messages.count("\n") == 1


def test_npbs_make_def_with_one_compiler_is_worth_no_word(info):
    rows, messages = info(NPB_MPI, "MPICC=mpicc", "SUBTYPE=full", "VERSION=VEC", "F08=f")
    assert rows["compiler"].startswith("gcc") and not messages


def test_a_wrapper_on_the_path_with_another_compiler_is_named(info, tmp_path):
    (tmp_path / "mpiicx").rename(tmp_path / "mpicc")
    rows, messages = info("")
    assert "icx" not in rows["compiler"] and "set CC='icx'" in messages


@pytest.mark.parametrize("make_def", [NPB_MPI, "CC = mpiicx\n"], ids=range(2))
def test_a_wrappers_missing_compiler_is_named(info, tmp_path, make_def):
    script(tmp_path / "mpiicx", 'MPICH_CC=${MPICH_CC:-absent} exec mpicc.mpich "$@"')
    assert "'mpiicx' calls absent, which is not installed" in info(make_def)[1]


def test_icx_compiles_without_a_warning_and_keeps_the_order_of_sums(info, tmp_path):
    rows, _ = info("CC = icx\nCFLAGS = -O3 -fopenmp\nMPI = 0\n")
    source = "double f(double a, double b) { return a + b - a; }"
    command = f"{tmp_path}/icx {rows['flags']} -S -emit-llvm -x c - -o -"
    done = subprocess.run(command, shell=True, input=source, capture_output=True, text=True)
    assert not done.stderr and "fsub contract double" in done.stdout
    assert "-qopenmp" in rows["flags"]


def refused_flag(flags):
    command = ["sh", ROOT / "sys/make/fast-math.sh", flags]
    return subprocess.check_output(command, text=True).strip()


def test_fast_math_is_known_in_each_compilers_spelling():
    spellings = (
        "-ffast-math|--fast-math|-Ofast|-fassociative-math|-freciprocal-math|-fapprox-func|"
        "-ffinite-math-only|-funsafe-math-optimizations|-ffp-model=aggressive|-fp-model fast|"
        "-fp-model fast=2|-fp-model=fast=1|-no-prec-div|-fast|-fastsse|-Mfprelaxed|-Mfpapprox|"
        "-hfp3|-h fp4|-ffp=3|-Kfast|-Kopenmp,fast|-qnostrict|--use_fast_math|-prec-div=false"
    )
    for flag in spellings.split("|"):
        assert refused_flag(f"-O3\t{flag} -g") == flag
    for flags in ("-Xcompiler=-O3,-ffast-math", '-Xcompiler "-ffast-math -g"'):
        assert refused_flag(flags) == "-ffast-math"


def test_flags_that_keep_the_arithmetic_are_taken():
    assert not refused_flag(
        "-fno-fast-math -fp-model precise -fp-model=strict -ffp-contract=fast -prec-div=true "
        "-fno-math-errno -fno-trapping-math -I/opt/very-fast -L/fast -Knofp_relaxed -hfp1 -xHost"
    )


@pytest.mark.parametrize("name", ["CFLAGS", "MPICC", "CLINK", "C_LIB", "AVX2_FLAGS", "NVCCFLAGS"])
def test_fast_math_is_refused_in_any_variable(info, name):
    rows, messages = info(f"{name} = gcc -fp-model fast=2\n")
    assert not rows and "'-fp-model fast=2' asks for fast-math" in messages


def near_misses(*settings, cwd=ROOT):
    done = make("help", *settings, cwd=cwd)
    assert done.returncode == 0
    return dict(re.findall(r"make: (\w+) is not .* did you mean (\w+)\?", done.stderr))


def test_a_misspelt_variable_gets_the_nearest_name(info, tmp_path):
    meant = {"CLAS": "CLASS", "CALSS": "CLASS", "class": "CLASS", "CLASSES": "CLASS", "cc": "CC"}
    meant |= {"CUDAARCHS": "CUDA_ARCH", "NPROC": "NPROCS", "CFLAG": "CFLAGS"}
    meant |= {"LD_FLAGS": "LDFLAGS", "AVX512FLAGS": "AVX512_FLAGS", "PRESICION": "PRECISION"}
    assert near_misses(*(f"{name}=A" for name in meant)) == meant
    (tmp_path / "config/make.def").write_text("TRANSPOSES = tiled  # not $(TRANSPOSES)\n")
    assert near_misses(cwd=tmp_path) == {"TRANSPOSES": "TRANSPOSE"}


def test_the_environments_variables_are_no_near_misses(monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "CLAS", "C")
    assert not near_misses()


def test_every_documented_variable_is_known():
    rows = re.findall(r"^\| (`[A-Z].*?) \|", (ROOT / "docs/building.md").read_text(), re.M)
    names = {name for row in rows for name in re.findall(r"`([A-Z_]+)", row)}
    assert near_misses(*(f"{n.lower()}=" for n in names)) == {n.lower(): n for n in names}
