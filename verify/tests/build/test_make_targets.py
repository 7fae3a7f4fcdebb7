"""The Makefile."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import ENVIRONMENT, ROOT, binary, make, run
from stand_ins import guarded_wrapper, script


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A copy of the sources with a make.def as NPB's users have it, for quick builds."""
    folder = tmp_path_factory.mktemp("a checkout")
    for name in ("common", "config", "sp", "sys", "verify"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    (folder / "config/make.def").write_text(
        (ROOT / "config/make.def.template").read_text()
        + "FC = gfortran\nFLINK = $(FC)\nNPROCS = 4\nCLINK = $(CC)\nBINDIR = ../bin\n"
        + "CFLAGS = -O0\nCUDA = 0\nMPI = 0\n"
    )
    return folder


def built(tree, letter, *arguments):
    return run(tree / f"bin/sp.{letter}.x", "--dry-run", *arguments).record


def succeed(tree, *arguments):
    done = make(*arguments, cwd=tree)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_makes_at_once_each_get_their_own_class(tree):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: succeed(tree, "-j2", "SP", f"CLASS={name}"), "sF"))
    assert (built(tree, "S")["grid"], built(tree, "F")["grid"]) == ([12] * 3, [2560] * 3)
    assert "compiling" not in succeed(tree, "sp", "CLASS=S")


def test_a_build_names_each_part_once_and_no_file(tree, tmp_path):
    planned = succeed(tree, "-n", "sp", "CLASS=S", f"BUILD={tmp_path}")
    parts = re.findall(r"echo '  compiling (.*?)'", planned)
    assert "the host code" in parts and len(parts) == len(set(parts)) <= 6
    assert planned.count(" -MMD ") > 50


def test_changed_settings_reach_the_binary_and_changing_back_does_too(tree):
    succeed(tree, "sp", "CLASS=S")
    flags = """-Wl,-rpath,'/a b' -DNOTE='"x\\y"'"""
    succeed(tree, "sp", "CLASS=S", "TRANSPOSE=tiled", f"CLINKFLAGS={flags}")
    assert built(tree, "S")["transpose"] == "tiled"
    assert built(tree, "S")["build"]["link_flags"] == f"{flags} -fopenmp"
    succeed(tree, "sp", "CLASS=S")
    assert built(tree, "S")["transpose"] == "fused"
    assert "main.c" in succeed(tree, "-n", "sp", "CLASS=S", "CFLAGS=-O1")


def test_preprocessor_and_linker_flags_are_used_and_recorded(tree):
    succeed(tree, "sp", "CLASS=S", "LDFLAGS=-Wl,--defsym=from_ldflags=1")
    assert "from_ldflags" in built(tree, "S")["build"]["link_flags"]
    assert b"from_ldflags" in subprocess.check_output(["nm", tree / "bin/sp.S.x"])
    commands = succeed(tree, "-n", "sp", "CPPFLAGS=-DFROM_CPPFLAGS", "EMULATE_CUDA=1")
    compiles = [line for line in commands.splitlines() if " -MMD " in line]
    assert compiles and all("-DFROM_CPPFLAGS" in line for line in compiles)
    assert re.search(r'\.cflags = "[^"]*-DFROM_CPPFLAGS', commands)


def test_a_wrapper_as_cc_builds_with_mpi(tree, tmp_path):
    wrapper = guarded_wrapper(tmp_path / "my-compiler", "env OMPI_CC=${OMPI_CC:-cc} mpicc")
    succeed(tree, "sp", "CLASS=S", f"CC={wrapper}", "MPI=auto")
    assert run(tree / "bin/sp.S.x", "--steps", 1, ranks=2).summary("Total processes") == "2"


def test_a_moved_header_breaks_no_old_build(tree):
    (tree / "common/old.h").write_text("")
    (tree / "common/extra.c").write_text('#include "common/old.h"\n')
    succeed(tree, "sp", "CLASS=S")
    (tree / "common/old.h").rename(tree / "common/new.h")
    (tree / "common/extra.c").write_text('#include "common/new.h"\n')
    assert "common/extra.c" in succeed(tree, "sp", "CLASS=S", "V=1")
    (tree / "common/extra.c").unlink()
    succeed(tree, "sp", "CLASS=S")


def test_a_changed_header_rebuilds_its_users(tree):
    succeed(tree, "sp", "CLASS=S")
    (tree / "common/json.h").touch()
    assert "sp/report/record.c" in succeed(tree, "sp", "CLASS=S", "V=1")


def test_npb_s_variable_names_another_suite(tree, tmp_path):
    (tmp_path / "my suite").write_text("sp D\n")
    planned = succeed(tree, "-n", "suite", f"SFILE={tmp_path / 'my suite'}")
    assert set(re.findall(r"bin/sp\.(\w)\.x", planned)) == {"D"}


def test_clean_keeps_only_the_profiles(tmp_path):
    for name in ("Makefile", "sp", "sys", "verify"):
        (tmp_path / name).symlink_to(ROOT / name)
    for name in ("profiles", "linked"):
        (tmp_path / "build" / name).mkdir(parents=True)
    succeed(tmp_path, "clean")
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["profiles"]
    succeed(tmp_path, "veryclean")
    assert not (tmp_path / "build").exists()


def test_run_suite_and_install(tree, tmp_path):
    assert "NOT PERFORMED" in succeed(tree, "run", "CLASS=S", "ARGS=--steps 1")
    (tree / "config/suite.def").write_bytes(
        b"\xef\xbb\xbfsp\tw\t9\r\n# sp E\r\n\r\nbt S\r\nsp\r\nSP B blk # 2"
    )
    assert "skipping 'bt S'" in succeed(tree, "suite")
    succeed(tree, "install", f"DESTDIR={tmp_path}/a b", "PREFIX=/opt/sp")
    installed = {path.name for path in (tmp_path / "a b/opt/sp/bin").iterdir()}
    assert {"sp.W.x", "sp.W.9", "sp.B.x"} <= installed
    assert not {"sp.E.x", "sp.B.blk", "sp.B.2"} & installed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"sp\n", "names no class"),
        (b"sp # S\n", "names no class"),
        (b"bt S\n", "no line with sp"),
        ("sp S".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_suite_that_builds_nothing_fails_with_the_cause(tree, text, cause):
    (tree / "config/suite.def").write_bytes(text)
    done = make("suite", cwd=tree)
    assert done.returncode == 2 and cause in done.stderr


def test_nprocs_adds_the_name_of_npb_3_3(tree):
    succeed(tree, "sp", "CLASS=S", "NPROCS=16")
    assert (tree / "bin/sp.S.16").read_bytes() == (tree / "bin/sp.S.x").read_bytes()
    assert run(tree / "bin/sp.S.16", "--dry-run").record["grid"] == [12] * 3


def test_a_copy_without_git_can_be_told_its_commit(tree, monkeypatch):
    def commit(*settings):
        succeed(tree, "sp", "CLASS=S", *settings)
        return built(tree, "S")["build"]["commit"]

    archived, whole = tree / "sys/make/archived-commit", "0123456789" * 4
    archived.write_text("")
    monkeypatch.setitem(ENVIRONMENT, "COMMIT", "abcdef0")
    assert commit() == "unknown"
    assert commit(f"COMMIT={whole}-dirty") == f"{whole[:12]}-dirty"
    archived.write_text(whole)
    assert commit(f"COMMIT={whole[:7]}") == whole[:12]
    assert f"knows that it is {whole[:12]}" in make("sp", "COMMIT=abcdef0", cwd=tree).stderr


def test_make_def_as_editors_save_it(tmp_path):
    for name in ("Makefile", "sp", "sys", "verify"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "config").mkdir()

    def info(line_end, encoding="utf-8"):
        text = line_end.join(["# mine", "CLASS = C", "CUDA = 0", "MPI = 0", ""])
        (tmp_path / "config/make.def").write_bytes(text.encode(encoding))
        return make("info", cwd=tmp_path)

    assert "162 points" in info("\r\n", "utf-8-sig").stdout
    for done, cause in (info("\r"), "CR line ends"), (info("\n", "utf-16"), "UTF-16"):
        assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("CLASS=Z", "S W A B C D E F"),
        ("CLASS=Small", "S W A B C D E F"),
        ("CLASS=S W", "S W A B C D E F"),
        ("CLASS=%", "S W A B C D E F"),
        ("TRANSPOSE=tile", "tiled"),
        ("CUDA=yes", "auto 1 0"),
        ("CFLAGS=-Ofast", "fast-math"),
        ("CC=gcc -ffast-math", "fast-math"),
        ("CC=nonesuch", "not found"),
        ("LDFLAGS=-ffast-math", "fast-math"),
        ("CFLAGS=-O2 -ffp-model=fast", "fast-math"),
        ("CC=gcc -xc++", "C++ compiler"),
        ("CFLAGS=-fnonesuch", "-fnonesuch"),
        ("BLAS=yes", "0 1"),
        ("COMMIT=main", "7 to 40"),
        ("COMMIT=4686bd9 4686bd9", "7 to 40"),
        ("TRANSPOSE=blas", "BLAS=1"),
        ("TRANSPOSE=none,blas,none", "BLAS=1"),
        ("TRANSPOSE=tiled,none", "X,Y,Z"),
        ("TRANSPOSE=tiled,none,fused", "X,Y,Z"),
    ],
)
def test_wrong_settings_name_the_right_ones(setting, words):
    done = make("sp", setting)
    assert done.returncode == 2 and words in done.stderr and done.stderr.count("\n") == 1


def test_help_and_info():
    assert all(
        f"make {name} " in make().stdout for name in ("sp", "run", "test", "lint", "compare")
    )
    assert "162 points" in make("info", "CLASS=c").stdout
    for blas in (0, 1):
        assert ("chained blas blocked\n" in make("info", "CUDA=0", f"BLAS={blas}").stdout) == blas


def test_pytest_s_options_do_not_reach_the_makes_that_tests_call(tmp_path):
    (tmp_path / "bin").mkdir()
    script(tmp_path / "bin/pytest", 'echo "options: $*"; make -n simulate CLASS=S MAKE=true')
    printed = make("-s", "test", f"VENV={tmp_path}", "ARGS=-k chosen").stdout.splitlines()
    assert [line.split()[0] for line in printed if "chosen" in line] == ["options:"]
    assert any("simulate.sh" in line for line in printed)


def test_the_binary_needs_no_cuda_library_and_a_bare_one_no_mpi():
    def libraries(variant):
        return subprocess.check_output(["ldd", binary(variant)], text=True)

    assert "libcud" not in libraries("product") and "libmpi" in libraries("product")
    assert "libmpi" not in libraries("bare")


def test_nvcc_is_used_wherever_there_is_one():
    version = run(binary("product"), "--dry-run").record["build"]["nvcc_version"]
    assert version or not (shutil.which("nvcc") or os.environ.get("CI"))


@pytest.mark.parametrize(
    ("file", "line", "words"),
    [
        ("common/upward.c", '#include "sp/run/run.h"', "common/ must not include sp/run/run.h"),
        ("sp/cpu/sideways.c", '#include "sp/cuda/plan.h"', "must not include sp/cuda/plan.h"),
        ("sys/sp_study/records/upward.py", "import sp_study.cli", "not allowed to import"),
    ],
)
def test_a_wrong_way_dependency_fails_the_lint(tree, file, line, words):
    # PYTHONPATH makes the linter read this copy, and not the installed package.
    lint = ("lint-layers", f"VENV={ROOT / '.venv'}", f"PYTHONPATH={tree / 'sys'}")
    (tree / file).write_text(line + "\n")
    done = make(*lint, cwd=tree)
    (tree / file).unlink()
    assert done.returncode == 2 and words in done.stdout
