import re

import pytest
from study_helpers import ROOT, load_study, read_csv, sp_study, write_study

from sp_study.define.study_file import Build, Matrix, Site, Study
from sp_study.errors import StudyError
from sp_study.problems import CLASSES

CLEAN = """name = "é\u00a0👩\u200d🔧"
[matrix]
classes = ["S"]
grids = ["8x8x8"]
strategies = ["tiled"]
threads = [2]
[site]
time_limit = "01:30:00"
"""
BUILD = "[[build]]\nname = 'a'\n"


def load(tmp_path, content):
    path = tmp_path / "study.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_study(path)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('["S"]', '"s"'),
        CLEAN.replace('["8x8x8"]', "8"),
        CLEAN.replace("8x8x8", "8 X 8 x 8"),
        CLEAN.replace('"tiled"', '" Tiled"'),
        CLEAN.replace("[2]", "2"),
        CLEAN.replace("[matrix]", "[[matrix]]"),
        CLEAN.replace('"01:30:00"', "01:30:00"),
        CLEAN.replace("01:30:00", "0-1:29:01"),
    ],
)
def test_a_file_as_people_type_it_means_the_same(tmp_path, typed):
    study = load(tmp_path, typed)
    assert study == load(tmp_path, CLEAN)
    assert (study.site.minutes, study.matrix[0].grids) == (90, [(8, 8, 8)])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("repetition = 3\n" + CLEAN, ["'repetition'", "repetitions, timer_runs"]),
        (CLEAN.replace("threads", "thread"), ["matrix", "'thread'", "threads, ranks", "tiles"]),
        ("time_limit = 90\n" + CLEAN, ["time_limit", '"90s"', "HH:MM:SS"]),
        ("time_limit = '0s'\n" + CLEAN, ["'0s' is no time limit"]),
        (CLEAN + "queue = 'a'", ["site", "'queue'", "partition", "time_limit"]),
        (CLEAN.replace('"S"', '"Z"'), ["'Z'", "S, W, A, B, C, D, E, F"]),
        (CLEAN.replace("threads = [2]", "backends = 'gpu'"), ["'gpu'", "'cuda' or 'hip'"]),
        (CLEAN.replace("[2]", "[0]"), ["matrix.threads", "0 is no count", '"all"']),
        (CLEAN.replace("[2]", "[true]"), ["matrix.threads", "True is no count"]),
        (CLEAN.replace("threads = [2]", "ranks = '2x'"), ["'2x'", '"2x2"']),
        (CLEAN.replace("threads = [2]", "dt = nan"), ["matrix.dt", "nan"]),
        (CLEAN.replace("threads = [2]", "weak = true"), ["needs steps"]),
        (CLEAN.replace('["tiled"]', "[]"), ["matrix.strategies", "at least 1"]),
        (CLEAN.replace("8x8x8", "8x8"), ["'8x8'", "64x48x32"]),
        (CLEAN.replace("01:30:00", "1:30"), ["'1:30'", "HH:MM:SS"]),
        (CLEAN + 'account = "a\\nrm x"', ["site.account", "one line"]),
        (CLEAN + "launcher = 'mpirun -n {np}'", ["'np'", "{ranks}, {threads}"]),
        (CLEAN + 'launcher = "mpirun \'a"', ["site.launcher", "quotation"]),
        ("repetitions = 1001\n" + CLEAN, ["repetitions", "1000"]),
        ("version = 2\nfuture = 1\n" + CLEAN, ["version 2", "upgrade"]),
        (CLEAN + "repetitions = 3", ["'repetitions' belongs at the top"]),
        (CLEAN.replace("threads", "machine"), ["'machine' belongs in [site]"]),
        (CLEAN + "directives = '#SBATCH --mem=1G'", ["site.directives", "without #SBATCH"]),
        (CLEAN + "modules = 'cuda openmpi'", ["site.modules", "has a blank"]),
        ("[[matrix]]\ngrids = 8\n[[matrix]]\nthreads = 0", ["[[matrix]] 2 of 2: threads"]),
        (CLEAN + "every_node = 'n[1-'", ["site.every_node", "'n[1-'", "n[01-08]"]),
        (CLEAN + "every_node = 'n[8-1]'", ["'8-1' is no range"]),
        (CLEAN + "every_node = 'n[1-2-3]'", ["'1-2-3' is no range"]),
        (CLEAN + "every_node = '-oProxy'", ["names no nodes"]),
        (CLEAN + "every_node = []", ["is empty"]),
        (CLEAN + "every_node = 'n[1-999999999]'", ["limit of 10000"]),
        (CLEAN + "every_node = 'r[1-999]n[1-999]'", ["limit of 10000"]),
        (CLEAN + BUILD, ["'a' either bindir or make"]),
        (CLEAN + BUILD + "make = {}\nbindir = 'b'", ["'a' either bindir or make"]),
        (CLEAN + BUILD + "make = 'CFLAGS=-O2 -g'", ["'-g' is not NAME=VALUE"]),
        (CLEAN + BUILD + "make = { CLASS = 'A' }", ["'CLASS=A'", "sets itself"]),
        (CLEAN + BUILD + "make = { CFLAGS = ['-O2'] }", ["one string"]),
        (CLEAN + (BUILD + "make = {}\n") * 2, ["distinct names"]),
        ("[matrix]\nthreads = 1", ["classes or grids"]),
        ("", ["matrix: missing"]),
        ("[matrix\n", ["line 1"]),
        (CLEAN + "select = '1:ncpus={cpus}'", ["site.select", "'cpus'", "{nodes}"]),
        (CLEAN + "place = 'pack -l mem=1g'", ["site.place", "one word"]),
        pytest.param("a." * 30000 + "a = 1", ["limit of 16"], id="dotted"),
        pytest.param("[" + '"#\\"" . ' * 30000 + "a]", ["limit of 16"], id="dotted-table"),
        pytest.param("x = {" + "'a'." * 30000 + "a = 1}", ["limit of 16"], id="dotted-inline"),
        pytest.param('x = """"\n"""\n' + "1." * 30000 + "1=1", ["limit of 16"], id="dotted-late"),
        pytest.param('x = "' + '\\"' * 400000, ["not valid TOML"], id="open-string"),
        (CLEAN.encode("utf-16"), ["UTF-8"]),
        pytest.param("#" * 2**21, ["1 MiB"], id="huge"),
    ],
)
def test_a_mistake_names_itself_and_what_is_valid(tmp_path, content, words):
    with pytest.raises(StudyError) as refusal:
        load(tmp_path, content)
    assert all(word in str(refusal.value) for word in ["study.toml", *words]), refusal.value


def test_a_huge_matrix_is_refused_before_anything_is_built(tmp_path):
    many = list(range(1, 1001))
    study = write_study(tmp_path, {"threads": many, "ranks": many, "grids": many})
    result = sp_study("run", study, "--out", tmp_path / "out", "--bindir", tmp_path)
    assert result.status == 2
    assert "1000000000 combinations, and the limit is 2000" in result.err


def test_folders_are_relative_to_the_file(tmp_path):
    assert load(tmp_path, CLEAN + "bindir = 'b'").site.bindir == str(tmp_path / "b")


def test_dots_in_text_are_no_key(tmp_path):
    dots = "a." * 100
    assert load(tmp_path, f"# {dots}\n{CLEAN}machine = '''{dots}'''").site.machine == dots


def test_a_range_of_nodes_may_outgrow_its_zeros(tmp_path):
    nodes = load(tmp_path, f"{CLEAN}every_node = 'n[01-100]'").site.every_node
    assert (len(nodes), nodes[0], nodes[-2:]) == (100, "n01", ["n99", "n100"])


def test_an_account_may_be_a_number(tmp_path):
    assert load(tmp_path, CLEAN + "account = 12345").site.account == "12345"


@pytest.mark.parametrize(
    "typed",
    ["'r[1-2]n[08-09,11],x'", "['r1n[08-09, 11]', 'r2n08 r2n09', 'r2n11,x', 'r1n08']"],
)
def test_nodes_are_listed_as_a_scheduler_prints_them(tmp_path, typed):
    nodes = load(tmp_path, f"{CLEAN}every_node = {typed}").site.every_node
    assert nodes == ["r1n08", "r1n09", "r1n11", "r2n08", "r2n09", "r2n11", "x"]


@pytest.mark.parametrize(
    "typed",
    [
        "{ CFLAGS = '-O2 -g', MPI = 0 }",
        "{ CFLAGS = '-O2 -g', MPI = false }",
        "['CFLAGS=-O2 -g', 'MPI=0']",
        """'CFLAGS="-O2 -g" MPI=0'""",
    ],
)
def test_make_variables_are_a_table_a_list_or_a_line(tmp_path, typed):
    (build,) = load(tmp_path, f"{CLEAN}{BUILD}make = {typed}").build
    assert build.make == ["CFLAGS=-O2 -g", "MPI=0"]


def test_init_writes_a_study_and_never_over_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sp_study("init", "quick").out == "quick.toml\n"
    assert load_study(tmp_path / "quick.toml") == load_study(ROOT / "config/studies/quick.toml")
    (tmp_path / "mine").write_text("mine")
    assert "exists already" in sp_study("init", "quick", "--out", "mine").err
    assert (tmp_path / "mine").read_text() == "mine"
    assert "choose from builds, compare" in sp_study("init", "quack").err


def test_the_format_s_example_shows_every_key_with_a_valid_value(tmp_path):
    text = (ROOT / "config/studies/format.toml").read_text()
    whole = re.sub(r"(?m)^# (?=\w+ = |\[\[build)", "", text)
    study = load(tmp_path, whole)
    tables = {Study: [study], Matrix: study.matrix, Site: [study.site], Build: study.build}
    for kind, given in tables.items():
        assert set().union(*(t.model_fields_set for t in given)) == kind.model_fields.keys()


def test_the_shipped_studies_can_decide_something():
    studies = {path.stem: load_study(path) for path in (ROOT / "config/studies").glob("*.toml")}
    assert studies.keys() >= {"quick", "compare", "transposes", "scaling"}
    assert all(study.repetitions >= 6 for study in studies.values())
    assert [matrix.weak for matrix in studies["scaling"].matrix] == [False, True]


def test_the_classes_are_those_of_the_benchmark():
    assert {
        row["class"]: (
            tuple(int(row[n]) for n in ("nx", "ny", "nz")),
            int(row["iterations"]),
            float(row["dt"]),
        )
        for row in read_csv(ROOT / "verify/npb-classes.csv")
    } == CLASSES
