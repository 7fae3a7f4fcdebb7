"""What a record says of the options that ran, and a dry run of those that could."""

import re

import pytest
from programs import EXCHANGES, binary, run

WITHOUT_A_KEY = {"json", "check", "dry-run", "list", "list-variants", "help", "version"}


def plan(arguments="", variant="bare"):
    return run(binary(variant), "--dry-run", *arguments.split()).record


def test_every_option_is_in_the_case_or_cannot_change_the_time():
    options = re.findall(r"^  --(\S+)", run(binary("bare"), "--help", record=False).out, re.M)
    keys = {re.sub(r".*-buffers", "buffers", name) for name in options}
    assert set(plan()["case"]) == keys - WITHOUT_A_KEY


def test_a_run_and_its_plan_have_the_defaults_and_no_option_without_effect():
    idle = "--layout planar --tile 16 --exchange alltoall --direct-buffers"
    record = run(binary("bare"), *idle.split()).record
    assert record["case"] == plan(idle)["case"]
    assert record["case"] == {
        **dict.fromkeys(["device", "tile", "block", "exchange", "messages", "ranks", "buffers"]),
        "trace": None,
        "layout": "planar",
        "backend": "cpu",
        "transpose": "fused",
        "variant": "plain",
        "tune": False,
        "grid": [12, 12, 12],
        "steps": 100,
        "dt": 0.015,
        "repeat": 1,
        "timers": False,
        "isa": record["machine"]["isa"],
    }


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--grid 7x8x9 --steps 2 --dt 0.5", {"grid": [7, 8, 9], "steps": 2, "dt": 0.5}),
        ("--repeat 3 --timers --isa baseline", {"repeat": 3, "timers": True, "isa": "baseline"}),
        ("--transpose tiled --tile 16", {"transpose": "tiled", "tile": 16, "variant": None}),
        ("--transpose chained", {"layout": "structs"}),
        ("--transpose tiled,none,none --layout planar", {"layout": "planar"}),
        ("--layout structs", {"layout": "structs"}),
        ("--isa baseline", {"layout": "bundles"}),
        ("--ranks 2x1 --exchange alltoall", {"ranks": "2x1", "exchange": "alltoall"}),
        ("--ranks 2", {"messages": "mpi", "buffers": None}),
        ("--backend cuda --isa baseline", {"device": 0, "isa": None, "buffers": None}),
        ("--backend cuda --device 2 --ranks 2", {"device": 2, "buffers": "stage"}),
        ("--backend cuda --ranks 2 --direct-buffers", {"buffers": "direct"}),
        ("--backend cuda --ranks 2 --messages nccl", {"messages": "nccl", "buffers": None}),
    ],
)
def test_the_case_has_what_was_asked_for(arguments, expected):
    case = plan(arguments)["case"]
    assert {key: case[key] for key in expected} == expected


def test_the_case_has_the_winner_of_tuning():
    record = run(binary("bare"), "--transpose", "tiled", "--tune", "--steps", 1).record
    winner = min(record["tuning"]["candidates"], key=lambda own: own["seconds_per_step"])
    assert (record["case"]["tune"], record["case"]["tile"]) == (True, winner["tile"])


@pytest.mark.parametrize(
    ("name", "routes"),
    [("chained", None), ("naive", ["naive"] * 3), ("tiled,none,naive", ["tiled", "none", "naive"])],
)
def test_routes(name, routes):
    assert plan(f"--transpose {name}")["routes"] == routes


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize(("variant", "messages"), [("bare", []), ("emulated", ["mpi", "nccl"])])
def test_a_dry_run_offers_what_the_lists_print(backend, variant, messages):
    def listed(option):
        printed = run(binary(variant), "--backend", backend, option, record=False).out
        return [line.split()[0] for line in printed.splitlines()]

    assert plan(f"--backend {backend}", variant)["offers"] == {
        "strategies": listed("--list"),
        "variants": listed("--list-variants"),
        "exchanges": EXCHANGES,
        "messages": messages,
        "binding": True,
    }
