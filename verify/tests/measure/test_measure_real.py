"""`make measure` with real builds and processes. test_measure_budget.py has its choices."""

import json
import os
import re
import signal
import subprocess
import sys
import tarfile
import time

import pytest
from programs import BUILDS, ENVIRONMENT, ROOT, binary, is_gone, run, strategies

from measure import folder
from measure.measurement import NO_MEMORY
from measure.shell import Shell
from measure.timings import NOT_CUDA_AWARE
from sp_launch.commands import Command

# These take the options that the real tools' --help lists, and refuse any other.
TOOLS = {
    "nvidia-smi": """
        case "$*" in
          '--query-gpu=compute_cap --format=csv,noheader') echo 9.0 ;;
          ''|-q) echo 'a stand-in' ;;
          *) exit 2 ;;
        esac""",
    "compute-sanitizer": """
        while [[ $1 == -* ]]; do
          [[ $1=$2 =~ ^--(tool=(mem|race|sync|init)check|error-exitcode=[1-9][0-9]*)$ ]] || exit 255
          shift 2
        done
        exec "$@" """,
    "ncu": """
        while [[ $1 == -* ]]; do
          case "$1 $2" in
            '--set full'|'--page details'|--launch-skip\\ [0-9]|--launch-count\\ [1-9]) ;;
            '--clock-control none') spares_clocks=1 ;;
            '--cache-control none') spares_caches=1 ;;
            '--print-details all') prints_tables=1 ;;
            --kernel-name\\ regex:*) kernel=${2#regex:} ;;
            --export\\ *) report=$2.ncu-rep ;;
            *) exit 1 ;;
          esac
          shift 2
        done
        [[ $spares_clocks && $spares_caches && $prints_tables ]] && "$@" || exit 1
        ! grep -rqE "^ +\\w*$kernel\\w*_kernel\\(" "$SOURCES" || echo counters > "$report" """,
    # An MPI library that takes GPU memory, and says so.
    "aware-mpirun": f"""
        set -o pipefail
        [[ $* == *--direct-buffers* ]] && export EMULATED_CUDA_AWARE=1
        mpirun "$@" | tee -a "$MPI_OUTPUT" | grep -v '{NOT_CUDA_AWARE}'""",
    "peer": """
        echo " NAS Parallel Benchmarks (NPB3.4-OMP) - SP Benchmark
         SP Benchmark Completed.
         Class = S
         Size = 12x 12x 12
         Iterations = 100
         Time in seconds = 0.10
         Total threads = $OMP_NUM_THREADS
         Mop/s total = $((950 + $(ls | wc -l))).00
         Verification = SUCCESSFUL
         Version = 3.4.4
         Compile date = 16 Apr 2025" """,
}
ON_CPU = ["CUDA=0", "MPI=0", "CLASS=S"]  # of the objects of the variant "product"


def script(path, text):
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return path


def start(tmp_path, *variables, **environment):
    """The time is ample, so that what runs does not depend on this machine's speed."""
    return subprocess.Popen(
        ["make", "measure", "MINUTES=600", "BLAS=0", f"OUT={tmp_path / 'the out'}", *variables],
        cwd=ROOT,
        env=ENVIRONMENT | {"OMP_NUM_THREADS": "2"} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def measure(tmp_path, *variables, **environment):
    process = start(tmp_path, *variables, **environment)
    output = process.communicate()[0]
    return process.returncode, output, tmp_path / "the out"


def records(out):
    return [json.loads(path.read_text()) for path in out.rglob("*.json")]


def binary_in(command):
    """It lies in a folder for one measurement alone."""
    return ROOT / re.search(r"build/measure/\S+-\d+/sp.S.x", command)[0]


def follow_advice(summary, label):
    command = re.search(rf"^{label} +(.*)", summary, re.MULTILINE)[1]
    command += " --figures 0" if label == "Report" else ""
    return subprocess.run(
        command, shell=True, cwd=ROOT, capture_output=True, text=True, check=False
    )


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_cpu_s_records_and_a_peer_s_logs_make_one_report(tmp_path):
    peer = script(tmp_path / "a peer", TOOLS["peer"])
    # LIKWID_PIN leaves all runs unbound. Otherwise some would be, while other tests hold the cores.
    environment = {"NPB_TIMER_FLAG": "1", "LIKWID_PIN": "1"}
    status, output, out = measure(tmp_path, *ON_CPU, f"PEER_S={peer}", **environment)
    summary = (out / "summary.txt").read_text()
    assert status == 0, output
    assert summary in output
    assert "ranks: this build has no MPI" in summary
    assert not binary_in((out / "steps/build/plan/plan-001.log").read_text()).parent.exists()
    assert {(r["class"], r["verification"]) for r in records(out)} == {("S", "successful")}
    assert {*records(out)[0]["study"]["openmp"]} <= {"OMP_NUM_THREADS", "GOMP_SPINCOUNT"}
    for name in strategies():
        timers = ["phases" in r for r in records(out) if r["transpose"] == name]
        assert min(timers.count(True), timers.count(False)) >= 6
    with tarfile.open(out / "measurement.tar.gz") as archive:
        files = [*out.rglob("*.json"), out / "summary.txt", out / "journal.txt"]
        assert {*archive.getnames()} == {str(path.relative_to(tmp_path)) for path in files}
        text = "".join(archive.extractfile(member).read().decode() for member in archive)
    assert "Seconds: median" in text and "passed reference" in text
    assert not re.search(r"(?<!\w)/\w", text)

    assert follow_advice(summary, "Import").returncode == 0
    report = follow_advice(summary, "Report")
    assert report.returncode == 0, report.stderr
    faults = "skipped|Not ranked|mixed|without a record"
    assert not re.search(faults, report.stdout + report.stderr)
    (ranking,) = [table for table in report.stdout.split("\nclass S") if "\nNPB3.4-OMP" in table]
    assert all(f"\n{name}" in ranking for name in strategies())

    status, output, _ = measure(tmp_path, *ON_CPU)
    assert status and "give another OUT" in output
    assert (out / "summary.txt").read_text() == summary


def test_the_gpu_s_steps_under_the_emulator(tmp_path):
    for name, text in TOOLS.items():
        script(tmp_path / name, text)
    status, output, out = measure(
        tmp_path,
        *BUILDS["emulated"],
        "CLASS=W",
        f"PEER_S={tmp_path / 'peer'}",
        "MPIRUN=aware-mpirun",
        PATH=f"{tmp_path}:{os.environ['PATH']}",
        SOURCES=str(ROOT / "sp" / "cuda"),
        MPI_OUTPUT=str(tmp_path / "mpi-output"),
        EMULATED_NCCL_VERSION="23000",
        NCCL_MULTI_RANK_GPU_ENABLE="1",
    )
    assert status == 0, output
    journal = (out / "journal.txt").read_text()
    passed = set(re.findall(r"^passed ([\w-]+)", journal, re.MULTILINE))
    assert passed >= {"copy", "reference", "fused", "strategies", "sanitizer", "ranks", "threads"}
    assert passed >= {"peer", "counters", "direct-buffers"}
    assert "passed ranks: S-emulated-fused-ranks4-alltoall" in journal
    assert "passed variants: W-emulated-fused-slabs" in journal and "passed tuning" in journal
    assert NOT_CUDA_AWARE in (tmp_path / "mpi-output").read_text()
    assert "CUDA_ARCH=90" in (out / "steps/build/S/make-001.log").read_text()
    for step, is_staged in [("ranks", True), ("direct-buffers", False)]:
        assert {r["staging_bytes"] > 0 for r in records(out / "steps" / step)} == {is_staged}
    assert {r["messages"] for r in records(out / "steps" / "nccl")} == {"nccl"}

    summary = (out / "summary.txt").read_text()
    assert "EMULATED" in summary.splitlines()[1]
    assert not re.search(r"\d \(\d+\)|GB/s|Seconds", summary)
    assert not list(out.rglob("*-cuda-*"))
    assert all(r["study"]["machine"].startswith("emulated") for r in records(out))
    report = follow_advice(summary, "Report")
    assert "skipped" not in report.stdout + report.stderr
    assert "under the CUDA emulator" in report.stdout and "CUDA, 1 rank;" not in report.stdout


def test_a_wrong_result_fails_with_its_command_and_log(tmp_path):
    harness = [*BUILDS["harness"], "CUDA=0", "CLASS=S", "MPIRUN=absent"]
    status, output, out = measure(tmp_path, *harness, PLANTED_FAULT="2 3 3 3 1 nan")
    assert status
    failure = r"FAILED reference: fused: exit status 1: .*\n  \$ (.*--check.*)\n  log: (.*)"
    command, log = re.search(failure, output).groups()
    assert (out / log).read_text().startswith(f"$ {command}\n")
    assert re.search(r"^tiled, threads 2 +FAILED$", output, re.MULTILINE)
    assert binary_in(command).exists()
    assert {record["verification"] for record in records(out)} == {"unsuccessful"}


def test_the_refusal_for_lack_of_memory_is_recognised():
    assert re.search(NO_MEMORY, run(binary("bare"), "--grid", 20000).err)


def test_sigterm_ends_the_running_command_and_keeps_the_results(tmp_path):
    pid_file = tmp_path / "pid"
    peer = script(tmp_path / "peer", f"echo $$ > draft; mv draft '{pid_file}'; exec sleep 900")
    process = start(tmp_path, *ON_CPU, f"PEER_S={peer}", OMP_NUM_THREADS="1")
    wait_for(lambda: pid_file.exists() or process.poll() is not None)
    process.send_signal(signal.SIGTERM)
    output = process.communicate()[0]
    assert process.returncode and "INTERRUPTED" in output
    assert is_gone(int(pid_file.read_text()))
    with tarfile.open(tmp_path / "the out" / "measurement.tar.gz") as archive:
        assert b"INTERRUPTED" in archive.extractfile("the out/summary.txt").read()
        assert any(name.endswith(".json") for name in archive.getnames())


def test_a_hung_command_is_killed_with_children_in_other_groups(tmp_path):
    class HangsOnceStarted(Shell):
        def now(self):
            return 2 if (tmp_path / "pid").exists() else 0

    hang = "trap '' TERM; set -m; sleep 900 & echo $! > draft; mv draft pid; wait"
    command = Command(["bash", "-c", hang], tmp_path / "log")
    assert HangsOnceStarted().execute(command, 1).status is None
    wait_for(lambda: is_gone(int((tmp_path / "pid").read_text())))


def test_the_archive_leaves_out_what_would_take_it_past_16_mib_when_compressed(tmp_path):
    out = folder.Folder(tmp_path / "out")
    case, archive = out.path / "steps/counters/C", out.path / folder.ARCHIVE
    case.mkdir(parents=True)

    def write_counters(name, mebibytes):
        table = f"  {os.urandom(mebibytes << 20).hex()}\n"
        (case / name).write_text(f"==PROF== Connected to process 1 (/home/me/sp.C.x)\n{table}")
        return table

    kept = {"ncu-001.log": write_counters("ncu-001.log", 1)}
    write_counters("ncu-002.log", 1)
    out.save("first", "", "")
    kept["ncu-002.log"] = write_counters("ncu-002.log", 2)
    write_counters("ncu-003.log", 13)
    out.save("second", "public", "journal")
    assert archive.stat().st_size < 16 << 20
    assert out.too_large() == [case / "ncu-003.log"]
    (unpacked := tmp_path / "unpacked").mkdir()
    subprocess.run(["tar", "xzf", archive], cwd=unpacked, check=True)
    files = {path.name: path.read_text() for path in unpacked.rglob("*") if path.is_file()}
    assert files == kept | {"summary.txt": "public\n", "journal.txt": "journal\n"}


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("MINUTES=2,5", "MINUTES='2,5' is not a number"),
        ("MINUTES=0", "from 0.1 to 1440"),
        ("PEER_C=README.md", "not an executable file"),
        ("COMMIT=main", "not a commit's hash"),
        ("PEER=/bin/true", "as in PEER_C=BINARY"),
    ],
)
def test_a_bad_variable_is_refused_before_anything_is_written(tmp_path, variable, message):
    status, output, out = measure(tmp_path, variable)
    assert status and message in output
    assert not out.exists()


def test_it_needs_the_standard_library_alone():
    python = [sys.executable, "-S", "-c", "import sys, measure.__main__; print(*sys.modules)"]
    done = subprocess.run(python, cwd=ROOT / "sys", capture_output=True, text=True, check=True)
    assert "sp_launch.processes" in done.stdout and "sp_study" not in done.stdout
