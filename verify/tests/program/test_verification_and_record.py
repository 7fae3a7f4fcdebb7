"""Verification, NPB's report and the record."""

import json
import re
import subprocess

import pytest
from programs import BUILDS, CLASSES, ROOT, binary, make, run

SUMMARY = [
    "Class", "Size", "Iterations", "Time in seconds", "Total threads", "Avail threads",
    "Mop/s total", "Mop/s/thread", "Operation type", "Verification", "Version", "Compile date",
]  # fmt: skip


@pytest.fixture(scope="module")
def class_s():
    return run(
        binary("product"), "--backend", "cpu", "--timers", OMP_NUM_THREADS=3, SLURM_JOB_ID='7"\\'
    )


def test_npb_s_lines(class_s):
    lines = class_s.out.splitlines()
    assert lines[:4] == ["", "", " NAS Parallel Benchmarks (NPB3.4-OMP) - SP Benchmark", ""]
    for line in [
        " No input file inputsp.data. Using compiled defaults",
        " Size:   12x  12x  12",
        " Iterations:  100    dt:    0.0150000",
        " Number of available threads:     3",
        " Verification being performed for class S",
        " accuracy setting for epsilon =  0.1000000000000E-07",
        " Comparison of RMS-norms of solution error",
        " Verification Successful",
        " Verification    =               SUCCESSFUL",
    ]:
        assert line in lines
    assert re.findall(r"^ Time step +(\d+)$", class_s.out, re.M) == [
        "1",
        "20",
        "40",
        "60",
        "80",
        "100",
    ]
    assert re.search(
        r"^ {11}1 0\.27470315451\d\dE-01 0\.2747031545134E-01 0\.\d{13}E.\d\d$", class_s.out, re.M
    )
    assert "independent implementation" in class_s.out and "nasa.gov" not in class_s.out


def test_the_summary_keeps_its_columns(class_s):
    lines = class_s.out.split(" SP Benchmark Completed.\n")[1].splitlines()[: len(SUMMARY)]
    assert [line[1:17].strip() for line in lines] == SUMMARY
    assert all(len(line) == 43 and line[17] == "=" for line in lines)
    assert re.fullmatch(r"\d\d [A-Z][a-z]{2} \d{4}", class_s.summary("Compile date"))
    assert [line[:7] for line in class_s.out.splitlines() if line.startswith(" M")] == [
        " Mop/s ",
        " Mop/s/",
    ]


def test_the_rate_follows_npb_s_formula(class_s):
    (seconds,) = class_s.record["seconds"]
    mops = 100e-6 * (881.174 * 12**3 - 4683.91 * 144 + 11484.5 * 12 - 19272.4) / seconds
    assert class_s.record["mops"] == pytest.approx(mops, rel=1e-12)
    assert float(class_s.summary("Mop/s total")) == pytest.approx(mops, abs=0.006)
    assert float(class_s.summary("Mop/s/thread")) == pytest.approx(mops / 3, abs=0.006)
    assert float(re.search(r"Time in seconds\s*=\s*([\d.]+)", class_s.out)[1]) == pytest.approx(
        seconds, rel=1e-3
    )


def key_paths(value, path=""):
    if isinstance(value, list):
        return set().union(*(key_paths(item, path) for item in value)) | {path}
    if isinstance(value, dict):
        return set().union(*(key_paths(item, f"{path}/{key}") for key, item in value.items()))
    return {path}


def test_the_record_keeps_every_key_of_schema_1(class_s):
    released = json.loads((ROOT / "verify/tests/record-schema-1.json").read_text())
    assert key_paths(released) <= key_paths(class_s.record)
    assert (class_s.record["schema"], class_s.record["threads"]) == (1, 3)
    assert class_s.record["job_id"] == '7"\\'
    assert class_s.record["copy_gb_per_s"] > 0


def test_each_of_the_ten_norms_decides():
    assert run(binary("emulated"), "unit", "verifier", record=False).status == 0


def assert_unsuccessful(outcome):
    assert outcome.status == 1
    assert outcome.summary("Verification") == "UNSUCCESSFUL" and " FAILURE: " in outcome.out
    assert outcome.summary("Mop/s total") == outcome.summary("Mop/s/thread") == "n/a"
    assert (outcome.record["verification"], outcome.record["mops"]) == ("unsuccessful", None)


def test_a_slightly_wrong_run_fails_verification():
    outcome = run(binary("bare"), "--dt", "0.015000009")  # still counts as class S
    assert_unsuccessful(outcome)
    assert outcome.record["class"] == "S"


@pytest.mark.parametrize("steps", [100, 101])
def test_nan_fails_with_or_without_a_class(steps):
    outcome = run(binary("harness"), "--steps", steps, PLANTED_FAULT="99 3 3 3 1 nan")
    assert_unsuccessful(outcome)
    assert outcome.record["norms"]["residual"] == [None] * 5


def with_file_from_clang(source, flags, folder):
    """The bare program, with one file compiled by flags that make would refuse or mend."""
    compiled = folder / "file.o"
    command = ["clang", *flags.split(), "-I.", "-D_GNU_SOURCE", "-c", source, "-o", compiled]
    subprocess.run(command, cwd=ROOT, check=True)
    link = f"CLINKFLAGS=-Wl,--allow-multiple-definition {compiled}"
    built = make("sp", "CLASS=S", f"BINDIR={folder}", *BUILDS["bare"], link)
    assert built.returncode == 0, built.stderr
    return folder / "sp.S.x"


@pytest.mark.parametrize("flag", ["-fno-honor-nans", "-fno-honor-infinities"])
def test_a_binary_that_cannot_see_nan_refuses_to_run(flag, tmp_path):
    program = with_file_from_clang("verify/arithmetic.c", f"-O2 {flag}", tmp_path)
    run(program, "--dt", 1e308, "--check", "--steps", 2).assert_refused(3, "NaN", flag)


def test_an_unoptimised_build_is_marked(class_s, tmp_path):
    outcome = run(with_file_from_clang("sp/report/conditions.c", "-O0", tmp_path))
    assert outcome.out.count("not optimised") == 2 and not outcome.record["build"]["optimised"]
    assert "not optimised" not in class_s.out and class_s.record["build"]["optimised"]


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_an_emulated_run_says_so_before_and_after(backend):
    outcome = run(binary("emulated"), "--backend", backend, "--steps", 1)
    said = ["EMULATED on the CPU" in half for half in outcome.out.split("Time step")]
    assert said == [outcome.record["emulated"]] * 2 == [backend == "cuda"] * 2


def test_another_time_step_is_class_u():
    outcome = run(binary("bare"), "--dt", 0.005)
    assert " DT does not match the reference value of  0.15000000E-01\n" in outcome.out
    assert (outcome.status, outcome.summary("Class")) == (0, "U")
    assert outcome.summary("Verification") == "NOT PERFORMED"


@pytest.mark.parametrize(
    "arguments", [["--grid", "200x9x11", "--steps", 1, "--dt", 5e-4], ["--steps", 0]]
)
def test_no_rate_where_the_formula_is_not_positive(arguments):
    outcome = run(binary("bare"), *arguments)
    assert (outcome.status, outcome.record["mops"], outcome.summary("Mop/s total")) == (
        0,
        None,
        "n/a",
    )


@pytest.mark.parametrize(
    ("flag", "has_file", "is_on"),
    [
        (None, 0, 0),
        (None, 1, 1),
        ("", 0, 1),
        ("2x", 0, 1),
        ("YES", 0, 1),
        ("Yes", 1, 0),
        ("0", 1, 0),
    ],
)
def test_npb_s_timer_switches(flag, has_file, is_on):
    environment = {} if flag is None else {"NPB_TIMER_FLAG": flag}
    outcome = run(binary("bare"), files={"timer.flag": ""} if has_file else {}, **environment)
    assert ("phases" in outcome.record, "SECTION" in outcome.out) == (is_on, is_on)


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("letter", "CDEF")
def test_three_fields_and_little_else(letter, backend):
    plan = run(binary("bare", letter), "--backend", backend, "--dry-run", OMP_NUM_THREADS=16)
    assert 120 < plan.record["memory_bytes"] / int(CLASSES[letter]["nx"]) ** 3 <= 140


def test_the_manual_has_each_class_s_own_memory():
    row = re.search(r"^\| Memory of `fused`.*?\|(.*)", (ROOT / "docs/running.md").read_text(), re.M)
    stated = [float(text.replace(",", "")) for text in re.findall(r"[\d.,]+", row[1])]
    plans = [run(binary("bare", letter), "--backend", "cuda", "--dry-run") for letter in "BCDEF"]
    assert stated == pytest.approx([plan.record["memory_bytes"] / 1e9 for plan in plans], rel=0.005)


def test_class_e_fits_one_h200():
    plan = run(binary("bare"), "--backend", "cuda", "--grid", 1020, "--dry-run")
    assert plan.record["memory_bytes"] < 133e9


def test_a_closed_pipe_does_not_lose_the_record(tmp_path):
    command = [binary("bare"), "--json", "run.json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert json.loads((tmp_path / "run.json").read_text())["verification"] == "successful"
    assert [path.name for path in tmp_path.iterdir()] == ["run.json"]


def test_the_record_never_replaces_the_log(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier")
    with log.open("a") as output:
        done = subprocess.run([binary("bare"), "--json", "/dev/stdout"], stdout=output)
    assert (done.returncode, log.read_text()) == (3, "earlier")


@pytest.mark.parametrize("mode", [0o600, 0o664], ids=oct)
def test_an_overwritten_record_keeps_its_permissions(tmp_path, mode):
    path = tmp_path / "run.json"
    path.touch()
    path.chmod(mode)
    run(binary("bare"), "--json", path, record=False)
    assert json.loads(path.read_text())["class"] == "S" and path.stat().st_mode & 0o777 == mode


def test_the_record_goes_through_a_link(tmp_path):
    (tmp_path / "old.json").write_text("old")
    (tmp_path / "link").symlink_to("old.json")
    run(binary("bare"), "--json", tmp_path / "link", record=False)
    assert (tmp_path / "link").is_symlink()
    assert json.loads((tmp_path / "old.json").read_text())["class"] == "S"


@pytest.mark.parametrize(("phase_bytes", "trials"), [(490e6, 4), (5e6, 4), (1e5, 1)])
def test_the_copy_ceiling_is_not_lowered_by_the_wait_for_the_device(tmp_path, phase_bytes, trials):
    sources = ["verify/tests/harness/copy_ceiling.c", "sp/run/ceilings.c"]
    sources += ["sp/problem/layout.c", "common/team_alone.c", "common/fail.c", "common/clock.c"]
    flags = ["-O1", "-I.", "-D_GNU_SOURCE", "-ffunction-sections", "-lm"]
    flags += ["-Wl,--gc-sections,--wrap=clock_gettime"]
    subprocess.run(["cc", *sources, *flags, "-o", tmp_path / "copy"], cwd=ROOT, check=True)
    printed = subprocess.check_output([tmp_path / "copy", str(phase_bytes)])
    share, seconds = map(float, printed.split())
    assert 0.998 <= share <= 1
    assert 0.01 * trials <= seconds < 0.015 * (trials + 1)
