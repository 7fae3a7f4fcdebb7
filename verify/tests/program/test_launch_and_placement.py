"""Launchers, threads and devices: what the program finds when it starts, and what it says."""

import os
import re

import pytest
from programs import binary, nvml, run

SHORT = ["--backend", "cpu", "--steps", 1]
CPUS = sorted(os.sched_getaffinity(0))


def variables(text):
    return dict(pair.split("=") for pair in text.split())


LAUNCHERS = [
    "PMI_PORT=localhost:1 PMI_ID=0",
    "PMI_RANK=0",
    "PMIX_RANK=0",
    "MPT_MPI_RANK=0",
    "MPT_MPI_RANK=1",
    "PALS_RANKID=0",
    "ALPS_APP_PE=0",
    "MV2_COMM_WORLD_RANK=0 MV2_COMM_WORLD_SIZE=2",
    "PALS_RANKID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4",
    "PMI_ID=0 MPI_LOCALNRANKS=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",  # Slurm started Hydra
    "SP_MPI=1",
    "SP_MPI=1 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4",
]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_launcher_starts_mpi_or_is_refused(launcher, preload):
    run(binary("bare"), **variables(launcher)).assert_refused(2, "unconnected", "MPI=1")
    ended = run(binary("product"), *SHORT, **variables(launcher), **preload, PRETEND_MPI_ENDS=1)
    assert (ended.status, ended.out) == (0, "")


@pytest.mark.parametrize(
    "launcher",
    [
        "PMI_RANK=0 PMI_SIZE=1",
        "PMIX_RANK=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1",
        "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1",
        "ALPS_APP_PE=0 SP_MPI=0",
        "SP_MPI=",
    ],
)
def test_the_only_copy_needs_no_mpi(launcher):
    assert run(binary("bare"), *SHORT, **variables(launcher)).summary("Iterations") == "1"


def test_sp_mpi():
    assert run(binary("product"), *SHORT, SP_MPI=1).summary("Total processes") == "1"
    run(binary("product"), SP_MPI="yes").assert_refused(2, "SP_MPI", "'yes'")
    run(binary("bare"), SP_MPI=0, ranks=2).assert_refused(2, "2 unconnected copies")
    run(binary("product"), SP_MPI=0, ranks=2).assert_refused(2, "unconnected", "SP_MPI=0")


def starts_mpi(preload, launcher, *arguments):
    settings = variables(launcher) | preload | {"PRETEND_MPI_ENDS": 1}
    outcome = run(binary("product"), *arguments, record=False, **settings)
    assert outcome.status == 0, outcome.err
    return outcome.out == ""


SHELL = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1 "


@pytest.mark.parametrize(
    ("launcher", "expected"),
    [
        (SHELL + "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0", False),
        (SHELL + "PMI_RANK=0 PMI_SIZE=4", False),
        (SHELL + "PALS_RANKID=0", False),
        (SHELL + "PMIX_RANK=0 SP_MPI=1", True),
        (SHELL + "PMIX_RANK=0 PMIX_NAMESPACE=prterun-n1-5@1", True),
        (SHELL + "PMIX_RANK=0 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2", True),
        (SHELL + "PMI_RANK=0 PMI_SIZE=2 MPI_LOCALRANKID=0", True),
        (SHELL + "PMI_RANK=0 PMI_SIZE=2 FLUX_TASK_LOCAL_ID=0", True),
        ("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0", False),
        ("PMIX_RANK=0 SP_MPI=0", False),
        ("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 SP_MPI=0", False),
    ],
)
def test_mpi_starts_only_for_a_real_launch(launcher, expected, preload):
    assert starts_mpi(preload, launcher, *SHORT) == expected


@pytest.mark.parametrize("option", ["--help", "-h", "--version", "--list", "--list-variants"])
def test_information_needs_no_mpi_and_is_printed_once(option, preload):
    assert not starts_mpi(preload, "PMIX_RANK=0 SP_MPI=1", option)
    alone = run(binary("product"), option, record=False)
    together = run(binary("product"), option, ranks=2, record=False)
    assert (together.status, together.out) == (0, alone.out)


def test_a_dry_run_starts_mpi_only_if_there_may_be_other_ranks(preload):
    assert not starts_mpi(preload, "PMI_RANK=0 PMI_SIZE=1", "--dry-run")
    assert starts_mpi(preload, "PMI_RANK=0 PMI_SIZE=2", "--dry-run")
    assert starts_mpi(preload, "PMI_RANK=0 PMI_SIZE=2", "--json", "-h")


def test_an_mpi_that_cannot_start_is_the_machine_s_fault():
    outcome = run(binary("product"), *SHORT, SP_MPI=1, OMPI_MCA_pml="nonesuch")
    outcome.assert_refused(3, "MPI could not start", "SP_MPI=0")


@pytest.mark.parametrize("launcher", ["MPT_MPI_RANK=1", "PMI_ID=0 MPI_LOCALNRANKS=2"])
def test_the_launcher_of_another_mpi_is_refused(launcher):
    outcome = run(binary("product"), *SHORT, **variables(launcher))
    outcome.assert_refused(2, "unconnected", "launcher of the MPI")


@pytest.mark.parametrize(
    ("launcher", "arguments", "chosen"),
    [
        ("OMPI_COMM_WORLD_RANK=9 OMPI_COMM_WORLD_LOCAL_RANK=6 SLURM_LOCALID=0", "", ["2"]),
        ("PMI_ID=9 MPI_LOCALRANKID=1", "--backend cuda", ["1"]),
        ("PALS_RANKID=9 PALS_LOCAL_RANKID=3", "--backend cpu --backend=auto", ["3"]),
        ("PMIX_RANK=9 SLURM_PROCID=9 SLURM_LOCALID=1 SLURM_STEP_NUM_TASKS=16", "", ["1"]),
        ("PMIX_RANK=9 SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2", "", []),
        ("PMI_ID=9 MPI_LOCALRANKID=1", "--device 2", ["3"]),
        ("PMI_ID=9 MPI_LOCALRANKID=1", "--device=3", ["0"]),
        ("PMI_ID=9 MPI_LOCALRANKID=1", "--backend cpu", []),
        ("PMI_ID=9 MPI_LOCALRANKID=1", "--backend=cpu", []),
        ("PMI_ID=9 MPI_LOCALRANKID=1", "--dry-run", []),
    ],
)
def test_the_gpu_is_chosen_before_mpi_starts(launcher, arguments, chosen, preload, tmp_path):
    trace = tmp_path / "trace"
    trace.touch()
    settings = {"EMULATED_GPUS": 4, "EMULATED_TRACE": trace, "PRETEND_MPI_ENDS": 1}
    outcome = run(
        binary("emulated"), *arguments.split(), **variables(launcher), **preload, **settings
    )
    assert (outcome.status, outcome.out) == (0, "")
    assert re.findall(r"^device (\d+)", trace.read_text(), re.M) == chosen


def test_threads_need_mpi_s_leave(preload):
    single = preload | {"PRETEND_THREAD_LEVEL": 0}
    refused = run(binary("product"), *SHORT, ranks=2, OMP_NUM_THREADS=2, **single)
    refused.assert_refused(3, "MPI_THREAD_FUNNELED", "OMP_NUM_THREADS=1")
    assert run(binary("product"), *SHORT, ranks=2, OMP_NUM_THREADS=1, **single).status == 0


@pytest.mark.parametrize(
    "setting", ["OMP_NUM_THREADS=2 OMP_STACKSIZE=900000G", "OMP_NUM_THREADS=1000000"]
)
@pytest.mark.parametrize("ranks", [None, 1])
def test_a_thread_that_cannot_start_is_the_machine_s_fault(setting, ranks):
    outcome = run(binary("product"), *SHORT, ranks=ranks, **variables(setting))
    outcome.assert_refused(3, "cannot start the threads", "OMP_NUM_THREADS")


def test_uneven_ranks_are_reported():
    uneven = ["sh", "-c", 'OMP_NUM_THREADS=$((1 + 2 * OMPI_COMM_WORLD_RANK)) exec "$@"', "sh"]
    outcome = run(binary("product"), *SHORT, ranks=2, before=uneven)
    assert "WARNING: uneven ranks, of 1 to 3 threads a rank" in outcome.out
    assert [place["threads"] for place in outcome.record["placement"]] == [1, 3]
    assert "uneven" not in run(binary("product"), *SHORT, ranks=2).out


def siblings(lists):
    name = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return {name.format(cpu): text for cpu, text in zip(CPUS, lists, strict=True)}


@pytest.mark.parametrize(("ranks", "threads"), [(None, 1), (None, 2), (2, 1)])
@pytest.mark.parametrize("is_one_core", [False, True])
def test_threads_on_one_physical_core_are_marked(is_one_core, ranks, threads, pretend):
    lists = [f"{CPUS[0]}-{CPUS[-1]}" if is_one_core else str(cpu) for cpu in CPUS]
    settings = {"OMP_NUM_THREADS": threads, "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    outcome = run(binary("product"), *SHORT, ranks=ranks, **settings, **pretend(siblings(lists)))
    cores = 1 if is_one_core else len(CPUS)
    shares = (ranks or 1) * threads > cores
    assert outcome.record["threads_share_cores"] == shares
    assert ("threads share physical cores" in outcome.out) == shares
    assert outcome.record["placement"][0]["cores"] == min(threads, cores)


def version_1(controllers, quota):
    return {
        "proc/self/cgroup": f"3:cpuset:/other\n2:{controllers}:/job/step",
        "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us": quota,
        "sys/fs/cgroup/cpu/job/cpu.cfs_period_us": "50000",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1",
    }


def version_2(quota):
    return {
        "proc/self/cgroup": "0::/job/step",
        "sys/fs/cgroup/job/step/cpu.max": "800000 100000",
        "sys/fs/cgroup/job/cpu.max": f"{quota} 50000",
        "sys/fs/cgroup/cpu.max": "max 100000",
    }


@pytest.mark.parametrize(
    ("files", "ranks", "quota"),
    [
        (version_1("cpu", "75000"), None, 1.5),
        (version_1("cpu,cpuacct", "75000"), None, 1.5),
        (version_1("cpuacct,cpu", "75000"), None, 1.5),
        (version_1("cpu", "-1"), None, None),
        (version_2("75000"), None, 1.5),
        (version_2("100000"), None, None),
        (version_2("100000"), 2, 2),
        (version_2("max"), None, None),
    ],
)
def test_a_cpu_quota_below_the_threads_is_a_warning(files, ranks, quota, pretend):
    outcome = run(binary("product"), *SHORT, ranks=ranks, OMP_NUM_THREADS=2, **pretend(files))
    assert outcome.record["cpu_quota"] == quota
    expected = [(str(quota), str(2 * (ranks or 1)))] if quota else []
    assert re.findall(r"WARNING: .* quota of (\S+), and runs (\d+)", outcome.out) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/job/step", "sys/fs/cgroup/job/memory.max": "5000000"},
        {"proc/self/cgroup": "4:memory:/a", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "5e6"},
        {
            "proc/self/cgroup": "0::/job/step",
            "sys/fs/cgroup/job/step/memory.max": "500000000",
            "sys/fs/cgroup/job/memory.max": "900000000",
            "sys/fs/cgroup/job/memory.current": "898000000",
            "sys/fs/cgroup/job/memory.stat": "file 9\ninactive_file 1000000\nactive_file 2000000",
        },
        {
            "proc/self/cgroup": "4:memory:/a",
            "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "900000000",
            "sys/fs/cgroup/memory/a/memory.usage_in_bytes": "898000000",
            "sys/fs/cgroup/memory/a/memory.stat": (
                "active_file 9\ntotal_inactive_file 1000000\ntotal_active_file 2000000"
            ),
        },
    ],
)
def test_a_control_group_limits_the_memory(files, pretend):
    run(binary("bare"), "--grid", 64, **pretend(files)).assert_refused(3, "5 MB is available")


@pytest.mark.parametrize(
    ("capability", "words"),
    [
        (60, ["oldest supported GPU is sm_70"]),
        (70, ["CUDA 11.7 to 12.9", "NVCC", "CUDA_ARCH=70"]),
        (75, ["CUDA 11.7 or later", "CUDA_ARCH=75"]),
        (120, ["CUDA 12.8 or later", "CUDA_ARCH=120"]),
        (130, ["--list-gpu-code", "CUDA_ARCH=130"]),
    ],
)
def test_a_gpu_without_kernels_gets_advice_that_works(capability, words):
    outcome = run(binary("emulated"), EMULATED_NO_IMAGE=1, EMULATED_CAPABILITY=capability)
    outcome.assert_refused(3, f"sm_{capability}", "--backend cpu", *words)
    assert ("make sp" in outcome.err) == (capability >= 70)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_busy_gpu(ranks):
    outcome = run(binary("emulated"), ranks=ranks, EMULATED_BUSY=1)
    outcome.assert_refused(3, "busy", "CUDA_VISIBLE_DEVICES", "--backend cpu")


def test_a_gpu_that_shares_the_host_s_memory(pretend):
    arguments = ["--backend", "cuda", "--steps", 1, "--check"]
    on_gpu = run(binary("emulated"), *arguments).record["memory_bytes"]
    no_memory = pretend({"proc/meminfo": "MemAvailable: 0 kB"})
    refusal = run(binary("emulated"), *arguments, **no_memory).err
    number, unit = re.search(r"needs (\S+) (.B)", refusal).groups()
    on_host = float(number) * {"kB": 1e3, "MB": 1e6}[unit]

    def run_with(available, **settings):
        machine = pretend({"proc/meminfo": f"MemAvailable: {available // 1024:.0f} kB"})
        return run(binary("emulated"), *arguments, **machine, **settings)

    enough_for_either = 1.02 * max(on_gpu, on_host)
    assert run_with(enough_for_either).status == 0
    run_with(enough_for_either, EMULATED_INTEGRATED=1).assert_refused(3, "whose GPU shares it")
    page_cache_is_full = {"EMULATED_INTEGRATED": 1, "EMULATED_FREE_BYTES": 1000}
    assert run_with(1.02 * (on_gpu + on_host), **page_cache_is_full).status == 0


@pytest.mark.parametrize(("ranks", "gpus"), [(None, [2]), (2, [2, 0])])
def test_device_is_the_first_ranks_gpu(ranks, gpus):
    arguments = ["--grid", "6x6x12", "--steps", 1, "--device", 2]
    outcome = run(binary("emulated"), *arguments, ranks=ranks, EMULATED_GPUS=3)
    assert [place["gpu"] for place in outcome.record["placement"]] == gpus


def test_a_device_that_is_not_there_is_refused():
    program = binary("emulated")
    run(program, "--device", 2, EMULATED_GPUS=2).assert_refused(3, "--device 2", "is number 1")
    run(program, "--device", 0, EMULATED_GPUS=0).assert_refused(3, "--device 0", "no usable GPU")
    run(program, "--device", -1).assert_refused(2, "--device")
    run(program, "--device", 0, "--backend", "cpu").assert_refused(2, "--device chooses a GPU")


def test_the_record_has_what_may_explain_a_slow_host(pretend):
    cpu = f"sys/devices/system/cpu/cpu{CPUS[0]}"
    files = {
        "proc/loadavg": "7.25 1.00 0.50 2/100 99",
        "proc/meminfo": "MemTotal:   8000000 kB\nMemAvailable: 7000000 kB",
        "sys/devices/system/node/online": "0-2,8,10-11",
        f"{cpu}/cpufreq/scaling_governor": "powersave",
    }
    caches = [(1, "Data", 48), (1, "Instruction", 32), (2, "Unified", 2048), (3, "Unified", 30720)]
    for index, (level, kind, size) in enumerate(caches):
        facts = {"level": str(level), "type": kind, "size": f"{size}K"}
        files |= {f"{cpu}/cache/index{index}/{name}": text for name, text in facts.items()}
    machine = run(binary("emulated"), *SHORT, **pretend(files)).record["machine"]
    sizes = {"L1d": 48 << 10, "L1i": 32 << 10, "L2": 2 << 20, "L3": 30 << 20}
    assert machine["cache_bytes"].items() >= sizes.items()
    assert (machine["load"], machine["governor"], machine["numa_nodes"]) == (7.25, "powersave", 6)
    assert (machine["kernel"], machine["memory_bytes"]) == (os.uname().release, 8192000000)


@pytest.mark.parametrize(
    ("setting", "is_enabled", "expected"),
    [("always [madvise] never", 1, "madvise"), ("[always] madvise never", 0, "never")],
)
def test_the_record_has_the_state_of_huge_pages(setting, is_enabled, expected, pretend):
    files = {
        "sys/kernel/mm/transparent_hugepage/enabled": setting,
        "proc/self/status": f"Name:\tsp.S.x\nTHP_enabled:\t{is_enabled}",
    }
    machine = run(binary("bare"), *SHORT, **pretend(files)).record["machine"]
    assert machine["transparent_huge_pages"] == expected


@pytest.mark.parametrize("policy", ["default", "interleave:0-3", "prefer (many):0,2"])
def test_the_record_has_the_memory_policy(policy, pretend):
    files = {"proc/self/numa_maps": f"55d0c8a00000 {policy} file=/bin/sp.S.x mapped=2 N0=2"}
    machine = run(binary("bare"), *SHORT, **pretend(files)).record["machine"]
    assert machine["memory_policy"] == policy


@pytest.mark.parametrize(
    ("capacities", "efficient", "kinds"),
    [
        ([1024, 1024, 1024, 1024], "", ["0-3"]),
        ([446, 1024, 1024, 446], "", ["0,3", "1-2"]),
        ([1012, 1024, 600, 600], "2-3", ["0-1", "2-3"]),
    ],
)
def test_the_record_has_the_kinds_of_core(capacities, efficient, kinds, pretend):
    files = {"sys/devices/system/cpu/online": "0-3", "sys/devices/cpu_atom/cpus": efficient}
    for cpu, capacity in enumerate(capacities):
        files[f"sys/devices/system/cpu/cpu{cpu}/cpu_capacity"] = str(capacity)
    assert run(binary("bare"), *SHORT, **pretend(files)).record["machine"]["core_kinds"] == kinds


@pytest.mark.parametrize("possible", [1026, 8192])
def test_a_machine_with_more_than_1024_cpus(possible, preload):
    outcome = run(binary("bare"), *SHORT, **preload, PRETEND_CPUS=possible)
    (place,) = outcome.record["placement"]
    assert (place["threads"], place["cpus"]) == (2, f"{possible - 2}-{possible - 1}")
    assert not outcome.record["threads_share_cores"]
    assert "more threads than cores" not in outcome.out


def test_a_cpu_past_the_limit_is_refused(preload):
    run(binary("bare"), *SHORT, **preload, PRETEND_CPUS=8200).assert_refused(3, "below 8192")


@pytest.mark.parametrize("call", ["Event", "Throttle", None])
def test_the_record_has_the_lowest_clocks_and_every_cause_of_throttling(call, tmp_path):
    name = [f"-DREASONS=nvmlDeviceGetCurrentClocks{call}Reasons"] * bool(call)
    arguments = ["--grid", "6x6x12", "--steps", 1, "--repeat", 3]
    outcome = run(binary("emulated"), *arguments, ranks=2, EMULATED_GPUS=2, **nvml(tmp_path, *name))
    causes = ["power cap", "hardware thermal"] if call else None
    assert [place["gpu_state"] for place in outcome.record["placement"]] == [
        None,
        {"sm_clock_mhz": 900, "memory_clock_mhz": 1593, "throttling": causes},
    ]
