"""Threads get a core each, on a made-up node with 8 cores, 16 CPUs and 2 NUMA domains."""

import itertools
import subprocess

import pytest
from programs import ENVIRONMENT, ROOT, binary, run

TINY = ["--grid", "8x10x12", "--steps", 1, "--dt", 0.001]
# No other test claims these CPUs. Core n has the CPUs n and n + 8, and domain n % 2.
FIRST = 512


def cpus(*numbers):
    return ",".join(str(FIRST + number) for number in numbers)


def cores_of(place):
    spans = [[*map(int, span.split("-"))] for span in place["cpus"].split(",")]
    return sorted({(cpu - FIRST) % 8 for span in spans for cpu in range(span[0], span[-1] + 1)})


@pytest.fixture
def node(pretend, tmp_path):
    library, source = tmp_path / "topology.so", ROOT / "verify/tests/harness/topology.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library], check=True)
    system = "sys/devices/system"
    files = {
        f"{system}/cpu/cpu{FIRST + n}/topology/thread_siblings_list": cpus(n % 8, n % 8 + 8)
        for n in range(16)
    }
    files |= {f"{system}/node/node{n}/cpulist": cpus(*range(n, 16, 2)) for n in (0, 1)}
    files |= {f"{system}/node/online": "0-1"}
    files |= {"sys/bus/pci/devices/0000:00:00.0/local_cpulist": cpus(*range(1, 16, 2))}
    settings = pretend(files)
    preloaded = f"{library}:{settings['LD_PRELOAD']}"
    return settings | {"LD_PRELOAD": preloaded, "PRETEND_FIRST_CPU": FIRST, "PRETEND_MASK": 0xFFFF}


def test_by_default_each_core_gets_one_bound_thread(node):
    outcome = run(binary("bare"), *TINY, **node)
    (place,) = outcome.record["placement"]
    assert (place["threads"], place["bound"], place["cpus"]) == (8, True, f"{FIRST}-{FIRST + 7}")
    assert "share physical cores" not in outcome.out and "not bound" not in outcome.out
    assert place["numa_domains"] == 2 and "a rank spans 2 NUMA domains" in outcome.out


def test_a_run_keeps_to_the_cpus_that_its_launcher_gave(node):
    (place,) = run(binary("bare"), *TINY, **node | {"PRETEND_MASK": 0x1404}).record["placement"]
    assert (place["threads"], place["bound"], place["cpus"]) == (2, True, cpus(2, 12))


@pytest.mark.parametrize(
    "setting", [{"OMP_PROC_BIND": "false"}, {"LIKWID_PIN": "0,1"}, {"OMP_NUM_THREADS": 9}]
)
def test_a_setting_wins_and_the_record_says_what_came_of_it(node, setting):
    outcome = run(binary("bare"), *TINY, **node, **setting)
    (place,) = outcome.record["placement"]
    assert (place["bound"], place["cores"]) == (False, 8) and "not bound to cores" in outcome.out


def test_runs_that_share_a_node_never_share_a_core(node, tmp_path):
    settings = node | {"OMP_NUM_THREADS": 3}
    environment = ENVIRONMENT | {name: str(value) for name, value in settings.items()}
    endless = [binary("bare"), "--grid", "6", "--steps", "1000000000", "--dt", "1e-9"]
    with subprocess.Popen(endless, env=environment, stdout=subprocess.PIPE, text=True) as first:
        try:
            line = next(line for line in first.stdout if "Rank 0:" in line)
            taken = cores_of({"cpus": line.split("cores ")[1].split(", ")[0]})
            (second,) = run(binary("bare"), *TINY, **node, OMP_NUM_THREADS=5).record["placement"]
            (too_many,) = run(binary("bare"), *TINY, **node).record["placement"]
        finally:
            first.kill()
    assert second["bound"] and len({*taken, *cores_of(second)}) == 8
    assert not too_many["bound"]


@pytest.mark.parametrize(("ranks", "threads"), [(2, None), (4, None), (2, 1)])
def test_unbound_ranks_divide_the_node_by_its_domains(node, ranks, threads):
    settings = node | ({"OMP_NUM_THREADS": threads} if threads else {})
    words = ["env", *(f"{name}={value}" for name, value in settings.items())]
    outcome = run(binary("product"), "--backend", "cpu", *TINY, ranks=ranks, before=words)
    places = outcome.record["placement"]
    assert {(p["bound"], p["numa_domains"], p["threads"]) for p in places} == {
        (True, 1, threads or 8 // ranks)
    }
    for one, other in itertools.combinations(map(cores_of, places), 2):
        assert not {*one} & {*other}


@pytest.mark.parametrize(
    ("given", "cores"),
    [({}, [1, 3, 5, 7]), ({"PRETEND_MASK": 0x5}, [0, 2]), ({"LIKWID_PIN": "0"}, [*range(8)])],
)
def test_a_rank_moves_near_its_gpu_if_it_is_free_to(node, given, cores):
    (place,) = run(binary("emulated"), "--backend", "cuda", *TINY, **node | given).record[
        "placement"
    ]
    assert cores_of(place) == cores
