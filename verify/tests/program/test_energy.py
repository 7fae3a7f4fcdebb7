"""Joules, from stand-ins for powercap and NVML, on a clock that only moves when it is read."""

import re

import pytest
from programs import binary, nvml, run

TINY = ["--grid", "6x6x12", "--dt", 0.001]
# A zone's folder, its name and its watts, or None if it cannot be read. 360 W are to be counted.
SERVER = [
    ("intel-rapl:0", "package-0", 200),
    ("intel-rapl:0:0", "core", 150),
    ("intel-rapl:0:1", "dram", 40),
    ("intel-rapl:1", "psys", 700),
    ("intel-rapl:a", "package-1", 100),
    ("intel-rapl:a:0", "dram", 20),
    ("intel-rapl-mmio:0", "package-0", 200),
]
LOCKED = [(folder, name, None) for folder, name, _ in SERVER]


@pytest.fixture
def machine(preload, tmp_path):
    def with_zones(zones, tick=1, root=tmp_path):
        for folder, name, watts in zones:
            zone = root / "sys/class/powercap" / folder
            zone.mkdir(parents=True)
            (zone / "name").write_text(f"{name}\n")
            (zone / "max_energy_range_uj").write_text("20000000000\n")
            if watts is not None:
                (zone / "energy_uj").write_text(f"{watts} W 20000 J")
        return preload | {"PRETEND_FILES": root, "PRETEND_TICK": tick, "OMP_NUM_THREADS": 1}

    return with_zones


def watts_of(record):
    return [joules / time for joules, time in zip(record["joules"], record["seconds"], strict=True)]


def assert_unknown(outcome):
    assert outcome.status == 0, outcome.err
    assert (outcome.record["joules"], outcome.record["energy_scope"]) == ([None], None)
    assert "Mop/J" not in outcome.out


@pytest.mark.parametrize(
    ("zones", "watts", "scope"),
    [
        (SERVER, 360, "2 CPU packages with their DRAM"),
        (SERVER[:5], 340, "2 CPU packages with some of their DRAM"),
        ([SERVER[0], LOCKED[2]], 200, "1 CPU package"),
    ],
)
def test_each_package_counts_once_through_many_wraps(machine, zones, watts, scope):
    outcome = run(binary("bare"), "--steps", 1000, "--repeat", 2, **machine(zones))
    record = outcome.record
    assert watts_of(record) == pytest.approx([watts] * 2, rel=0.005)
    assert record["joules"][0] > 8 * 20000 and record["energy_scope"] == scope
    line = re.search(rf"^ Energy: (\S+) J, (\S+) Mop/J, for {scope}$", outcome.out, re.M)
    assert float(line[1]) == pytest.approx(record["joules"][0])
    assert float(line[2]) == pytest.approx(record["mops"] / watts, rel=0.005)


@pytest.mark.parametrize(
    ("zones", "tick", "cause"),
    [
        ([], 1, None),
        (LOCKED, 1, None),
        ([*SERVER[:4], *LOCKED[4:]], 1, None),
        (SERVER, 0.02, "need 0.1 s of steps; use --repeat"),
        ([*SERVER[:4], ("intel-rapl:2", "package-1", 0)], 1, "stood still"),
        (SERVER, 30, "could not be followed"),
    ],
)
def test_what_is_not_known_is_null(machine, zones, tick, cause):
    outcome = run(binary("bare"), "--steps", 1, **machine(zones, tick))
    assert_unknown(outcome)
    assert cause in outcome.out if cause else "Energy" not in outcome.out


@pytest.mark.parametrize(
    ("zones", "words"),
    [
        (LOCKED, "unknown, since /sys/class/powercap/intel-rapl:0/energy_uj cannot be read"),
        ([SERVER[0], LOCKED[2]], "since /sys/class/powercap/intel-rapl:0:1/energy_uj cannot be"),
    ],
)
def test_with_timers_a_counter_that_cannot_be_read_is_named(machine, zones, words):
    assert words in run(binary("bare"), "--steps", 1, "--timers", **machine(zones)).out


@pytest.mark.parametrize("second", [SERVER, LOCKED])
def test_each_node_counts_once_and_all_must_have_counters(machine, second, tmp_path):
    # MPICH then takes the even and the odd ranks for two nodes.
    environment = machine(SERVER, root=tmp_path / "0") | {"MPIR_CVAR_NUM_CLIQUES": 2}
    machine(second, root=tmp_path / "1")
    own_files = f'PRETEND_FILES={tmp_path}/$((PMI_RANK % 2)) exec "$@"'
    launcher = ["mpiexec.mpich", "-n", 3, "sh", "-c", own_files, "sh"]
    arguments = [*TINY, "--backend", "cpu", "--steps", 40]
    outcome = run(binary("mpich"), *arguments, before=launcher, **environment)
    if second is LOCKED:
        assert_unknown(outcome)
    else:
        assert watts_of(outcome.record) == pytest.approx([720], rel=0.1)
        assert outcome.record["energy_scope"] == "4 CPU packages with their DRAM"


def on_gpus(gpus, *arguments, **settings):
    return run(binary("emulated"), *TINY, "--steps", 1, *arguments, EMULATED_GPUS=gpus, **settings)


def test_a_shared_gpu_counts_once_and_locked_packages_are_left_out(machine, tmp_path):
    record = on_gpus(1, ranks=2, **machine(LOCKED, 2), **nvml(tmp_path, '-DGPU="0"')).record
    assert (record["joules"], record["energy_scope"]) == ([pytest.approx(1234.5)], "1 GPU")


def test_a_gpu_adds_to_the_packages(machine, tmp_path):
    record = on_gpus(2, "--device", 1, **machine(SERVER, 1), **nvml(tmp_path)).record
    assert record["energy_scope"] == "2 CPU packages with their DRAM, and 1 GPU"
    assert record["joules"][0] % 360 == pytest.approx(1234.5 % 360)  # packages take 360 J a tick


def test_a_gpu_without_a_counter_or_a_short_run_gives_null(machine, tmp_path):
    environment = machine(SERVER, 2) | nvml(tmp_path)
    assert_unknown(on_gpus(2, ranks=2, **environment))  # the stand-in knows only the second
    short = on_gpus(2, "--device", 1, **environment | {"PRETEND_TICK": 0.1})
    assert_unknown(short)
    assert "need 2 s of steps; use --repeat" in short.out


@pytest.mark.parametrize(
    ("vendor", "watts"), [("GenuineIntel", 540), ("AuthenticAMD", 180), ("HygonGenuine", 180)]
)
def test_only_intels_dies_have_counters_of_their_own(machine, pretend, vendor, watts):
    pretend({"proc/cpuinfo": f"vendor_id\t: {vendor}"})
    dies = [(f"intel-rapl:{n}", f"package-{n // 3}-die-{n % 3}", 90) for n in range(6)]
    record = run(binary("bare"), "--steps", 1000, **machine(dies)).record
    assert watts_of(record) == pytest.approx([watts], rel=0.005)
    assert record["energy_scope"] == "2 CPU packages"


def test_the_repetitions_that_the_message_asks_for_give_the_energy(machine):
    # No record is asked for, since its trial of the copy bandwidth needs a longer tick.
    settings = machine(SERVER, 0.0002) | {"record": False}
    remedy = re.search(r"use (--repeat \d+)$", run(binary("bare"), **settings).out, re.M)[1]
    outcome = run(binary("bare"), *remedy.split(), **settings)
    joules = re.search(r"Energy: (\S+) J, .* at the mean power of all repetitions", outcome.out)[1]
    assert float(joules) / float(outcome.summary("Time in seconds")) == pytest.approx(360, rel=0.02)


def test_the_power_between_short_repetitions_is_not_taken_for_theirs(machine):
    arguments = ["--steps", 1, "--repeat", 100]
    outcome = run(binary("bare"), *arguments, record=False, **machine(SERVER, 0.002))
    assert "Energy: unknown, since the steps were too short beside the set-up" in outcome.out
