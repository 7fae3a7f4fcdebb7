"""How make finds and tries the compilers and libraries. Nothing here builds the program."""

import re
import shutil
import subprocess

import pytest
from programs import ENVIRONMENT, IS_X86, ROOT, make
from stand_ins import guarded_wrapper, script

WRAPPERS = {"mpicc": "OMPI_CC", "mpicc.mpich": "MPICH_CC"}


class Plan:
    """What make would do with some settings."""

    def __init__(self, folder, *settings):
        done = make("-n", "sp", "V=1", f"BUILD={folder}/build", *settings)
        self.status, self.commands = done.returncode, done.stdout
        self.messages = done.stderr.splitlines()

    def __getitem__(self, field):
        """A field of the binary's BuildInfo."""
        assert self.status == 0, self.messages
        text = re.search(rf'\.{field} = "(.*?)"[, ]', self.commands)[1]
        return text.replace("'\\''", "'")

    def compile(self, source):
        """The command that compiles a file, if one does."""
        found = re.search(rf"&& (.*) -MMD .* -c {source} ", self.commands)
        return found and found[1]

    def assert_says(self, status, *words):
        (message,) = self.messages
        assert self.status == status and all(word in message for word in words), message


@pytest.fixture
def plan(tmp_path, monkeypatch):
    for name in WRAPPERS:
        guarded_wrapper(tmp_path / name, shutil.which(name))
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{tmp_path}:{ENVIRONMENT['PATH']}")
    return lambda *settings: Plan(tmp_path, "CUDA=0", *settings)


@pytest.mark.parametrize(
    ("given", "compiler", "for_mpi"),
    [
        ("mpicc", "gcc", "OMPI_CC='gcc' mpicc"),
        ("{folder}/mpicc -g", "gcc -g", "OMPI_CC='gcc -g' {folder}/mpicc -g"),
        ("ccache mpicc", "ccache gcc", "OMPI_CC='gcc' ccache mpicc"),
        ("mpicc.mpich", "gcc", "MPICH_CC='gcc' mpicc.mpich"),
        ("mpicc.mpich -cc=clang", "clang", "mpicc.mpich -cc=clang"),
        ("mpic++", "gcc", "OMPI_CC='gcc' mpicc"),
        ("$(MPICC)", "gcc", "OMPI_CC='gcc' mpicc"),
    ],
)
def test_a_wrapper_as_cc_is_never_told_to_call_itself(plan, tmp_path, given, compiler, for_mpi):
    guarded_wrapper(tmp_path / "mpic++", shutil.which("mpic++"))
    made = plan("CC=" + given.format(folder=tmp_path))
    assert (made["cc"], made["linker"]) == (compiler, for_mpi.format(folder=tmp_path))
    assert not made.messages


def test_an_exported_wrapper_as_cc(plan, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "CC", "mpicc")
    assert plan()["linker"] == "OMPI_CC='gcc' mpicc"
    assert plan("MPI=0", "CLINK=$(CC)")["linker"] == "gcc"


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_whose_own_compiler_is_absent_gets_ours(plan, tmp_path, name):
    variable = WRAPPERS[name]
    conda = guarded_wrapper(
        tmp_path / "conda", f'env {variable}="${{{variable}:-absent-cc}}" {shutil.which(name)}'
    )
    assert plan(f"MPICC={conda}", "CC=clang")["linker"] == f"{variable}='clang' {conda}"
    assert plan(f"CC={conda}")["linker"] == f"{variable}='cc' {conda}"


@pytest.mark.parametrize(
    "setting",
    ["CLINKFLAGS=-static", "LDFLAGS=-static", "CMPI_LIB=-lnonesuch"]
    + ["CC=aarch64-linux-gnu-gcc"] * IS_X86,
)
def test_mpi_that_cannot_link_is_left_out_with_the_cause(plan, setting):
    made = plan(setting, "CLINK=$(MPICC)")
    made.assert_says(0, "no MPI", "cannot find -l")
    assert made["linker"] == made["cc"] and made.compile("common/team_alone.c")
    plan(setting, "MPI=1").assert_says(2, "MPI=1", "cannot find -l")


def test_flags_that_only_the_real_program_can_link_keep_mpi(plan):
    assert plan("C_LIB=-Wl,--wrap=main").compile("common/team_mpi.c")


@pytest.mark.parametrize(
    ("flags", "levels"),
    [
        ("", ["-O3"]),
        ("-g -Wl,-O1", ["-O3"]),
        ("-Xlinker -O1", ["-O3", "-O1"]),
        ("-g -O0", ["-O0"]),
        ("-O", ["-O"]),
    ],
)
def test_the_build_is_optimised_unless_a_level_is_given(plan, flags, levels):
    command = plan("MPI=0", f"CFLAGS={flags}").compile("sp/main.c")
    assert re.findall(r" (-O\w*)", command) == levels


@pytest.mark.parametrize(
    ("given", "flag", "compiler"),
    [
        ("g++ -std=c++14", "", "gcc"),
        ("clang++", "-std=gnu++17", "clang"),
        ("ccache c++", "-fpermissive", "ccache cc"),
        ("gcc", "-fallow-argument-mismatch", "gcc"),
        ("gcc", "-ffixed-line-length-132 -fno-range-check", "gcc"),
        ("clang", "-fallow-argument-mismatch", "clang"),
    ],
)
def test_settings_for_another_language_give_c_and_one_note(plan, given, flag, compiler):
    made = plan("MPI=0", f"CC={given}", "CLINK=$(CC)", f"CFLAGS=-O2 {flag}")
    made.assert_says(0, "leaving out", *flag.split())
    assert made["cc"] == made["linker"] == compiler
    assert made["cflags"].startswith("-std=c11 -Wall -Wextra -O2 -fopenmp")
    assert made["link_flags"] == "-O2 -fopenmp"


if IS_X86:

    @pytest.mark.parametrize(
        "settings",
        [
            [],
            ["CFLAGS=-march=skylake-avx512"],
            ["CC=gcc -march=haswell"],
            ["CC=clang", "CFLAGS=-mavx512vl -mfma"],
        ],
    )
    def test_each_instruction_set_s_kernels_are_what_their_name_says(plan, settings):
        commands = re.findall(r"&& (.*) -MMD .* -c sp/cpu/simd/table.c ", plan(*settings).commands)
        found = {}
        for command in commands:
            listing = f"{command} -dM -E sp/cpu/real.h"
            macros = subprocess.check_output(listing, shell=True, cwd=ROOT, text=True)
            extensions = set(re.findall(r"define __(AVX|AVX2|AVX512F|FMA)__ ", macros))
            found[re.search(r"define ISA (\w+)", macros)[1]] = extensions
        avx2 = {"AVX", "AVX2", "FMA"}
        assert found == {"avx512": {*avx2, "AVX512F"}, "avx2": avx2, "baseline": set()}


def test_clang_is_made_to_honour_nan(plan):
    made = plan("MPI=0", "CC=clang", "CFLAGS=-O2 -fno-honor-nans -fno-honor-infinities")
    assert re.search("-fno-honor-inf.* -fhonor-nans -fhonor-infinities", made.compile("sp/main.c"))


def nvcc_stand_in(path, version="12.0.140", compile="exit 1"):
    return script(
        path,
        f"""echo "$*" >>{path}.calls
case $1 in
  --version) echo 'Cuda compilation tools, release {version[:4]}, V{version}' ;;
  --list-gpu-code) printf 'sm_%s\\n' 60 70 80 90 ;;
  --dryrun | -arch=sm_90a) ;;
  -arch=sm_*) exit 1 ;;
  -arch=all-major) printf '#$ ptxas -arch=sm_%s -m64\\n' 60 70 80 90 ;;
  -arch=native) echo "${{NO_GPU:+Cannot find valid GPU}}"; echo '#$ ptxas -arch=sm_80 -m64' ;;
  *) {compile} ;;
esac""",
    )


@pytest.mark.parametrize(
    ("make_nvcc", "cause"),
    [
        (lambda path: path, "was not found"),
        (lambda path: script(path, "kill -SEGV $$"), "cannot build"),
        (lambda path: script(path, "exit 0"), "cannot build"),
        (lambda path: nvcc_stand_in(path, "11.5.119"), "older than 11.7"),
        (
            lambda path: nvcc_stand_in(
                path, compile="echo 'error: unsupported GNU version'; exit 1"
            ),
            "unsupported GNU version",
        ),
    ],
)
def test_an_nvcc_that_does_not_work_is_left_out_with_the_cause(plan, tmp_path, make_nvcc, cause):
    settings = "MPI=0", "CUDA_ARCH=90", f"NVCC={make_nvcc(tmp_path / 'nvcc')}"
    made = plan(*settings, "CUDA=auto")
    made.assert_says(0, "no CUDA", cause)
    assert made["nvcc"] == made["cuda_arch"] == "" and made["libraries"] == "-lm"
    assert made.compile("sp/cuda/absent.c")
    plan(*settings, "CUDA=1").assert_says(2, "CUDA=1", cause)


def test_a_gpu_that_is_too_old_is_refused_with_the_oldest_that_serves(plan, tmp_path):
    nvcc = nvcc_stand_in(tmp_path / "nvcc")
    plan("MPI=0", "CUDA=1", f"NVCC={nvcc}", "CUDA_ARCH=60").assert_says(2, "sm_70", "11.7 to 12.9")


@pytest.mark.parametrize(
    ("asked", "codes"),
    [
        ("", "sm_80 sm_90 compute_70"),
        ("sm_80,90", "sm_80 sm_90 compute_90"),
        ("90a", "sm_90a compute_90"),
        ('"80;90;90"', "sm_80 sm_90 compute_90"),
        ("8.0+PTX 9.0a", "sm_80 sm_90a compute_80"),
        ("80-real;90-virtual", "sm_80 compute_90"),
        ("90-real", "sm_90"),
        ("compute_80", "compute_80"),
        ("Volta;Hopper", "sm_70 sm_90 compute_90"),
        ("native", "sm_80 compute_80"),
        ("all-major", "sm_70 sm_80 sm_90 compute_90"),
    ],
)
def test_gpus_are_named_as_nvcc_cmake_and_pytorch_name_them(plan, working_nvcc, asked, codes):
    flags = plan(*working_nvcc, f"CUDA_ARCH={asked}")["nvcc_flags"]
    expected = [(code.replace("sm_", "compute_"), code) for code in codes.split()]
    assert re.findall(r"-gencode=arch=(\w+),code=(\w+)", flags) == expected


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("100", "newer toolkit"),
        ("80a", "has sm_80, but no sm_80a"),
        ("85", "has no sm_85"),
        ("H100", "'h100' is no architecture"),
        ("native", "finds no GPU"),
    ],
)
def test_a_gpu_that_nvcc_cannot_build_for_is_refused_with_the_cause(
    plan, working_nvcc, monkeypatch, asked, cause
):
    monkeypatch.setitem(ENVIRONMENT, "NO_GPU", "1")
    plan(*working_nvcc, f"CUDA_ARCH={asked}").assert_says(2, cause)


def test_help_and_clean_try_no_tool(tmp_path):
    nvcc = nvcc_stand_in(tmp_path / "nvcc")
    done = make("-n", "help", "clean", f"NVCC={nvcc}", "CC=nonesuch")
    assert done.returncode == 0 and not (tmp_path / "nvcc.calls").exists()


@pytest.fixture
def working_nvcc(tmp_path):
    """It writes the object that it is asked for, and the folder has the runtime that is linked."""
    compile = 'for last; do :; done; echo "int main(){}" | cc -x c -c - -o "$last"'
    nvcc = nvcc_stand_in(tmp_path / "nvcc", compile=compile)
    (tmp_path / "libcudart_static.a").write_text("!<arch>\n")
    return "MPI=0", "CUDA=1", f"NVCC={nvcc}", f"LDFLAGS=-L{tmp_path}"


def test_a_working_nvcc_is_tried_once_for_each_set_of_flags(plan, tmp_path, working_nvcc):
    for flags, trials in ("-O3", 1), ("-O3", 1), ("-O2", 2):
        assert plan(*working_nvcc, f"NVCCFLAGS={flags}")["nvcc_version"] == "12.0.140"
        assert (tmp_path / "nvcc.calls").read_text().count("trial.cu") == trials


def test_blas_is_built_only_when_asked_for(plan, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "BLAS", "/usr/lib/libblas.so")
    assert not re.search(r"(cpu|cuda)/blas\.c|-l\w*blas", plan("MPI=0", "EMULATE_CUDA=1").commands)
    plan("MPI=0", "BLAS=1", "BLAS_LIB=-lnonesuch").assert_says(2, "OpenBLAS", "BLAS_LIB")


def test_a_mix_can_be_the_default_strategy(plan):
    assert plan("MPI=0", "TRANSPOSE=tiled,none,naive")["transpose"] == "tiled,none,naive"


def test_a_build_with_cuda_can_do_without_openblas(plan, monkeypatch):
    settings = "MPI=0", "BLAS=1", "EMULATE_CUDA=1"
    plan(*settings, "BLAS_LIB=-lnonesuch").assert_says(2, "OpenBLAS", "BLAS_LIB")
    monkeypatch.setitem(ENVIRONMENT, "BLAS_LIB", "-lnonesuch")
    plan("MPI=0", "BLAS=1").assert_says(2, "OpenBLAS", "BLAS_LIB")
    made = plan(*settings)
    made.assert_says(0, "on the GPU alone", "-lnonesuch")
    assert made.compile("sp/cuda/blas.cu") and not made.compile("sp/cpu/blas.c")
    assert "nonesuch" not in made["libraries"]


def test_cuda_builds_without_the_nvtx_header(tmp_path):
    headers = shutil.ignore_patterns("nvtx3")
    toolkit = shutil.copytree(ROOT / "verify/emulator", tmp_path / "toolkit", ignore=headers)
    compiler = f"g++ -x c++ -std=c++17 -I. -I{toolkit}"
    subprocess.run(f"{compiler} -fsyntax-only sp/cuda/device.cu", shell=True, cwd=ROOT, check=True)
    picky = script(tmp_path / "nvcc", '! grep nvtx "$2"')
    assert not subprocess.check_output(["sh", ROOT / "sys/make/try.sh", "cuda", picky])
