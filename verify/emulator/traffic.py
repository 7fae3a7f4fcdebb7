"""Prints the table of `make traffic`:  traffic.py PROGRAM [PTXAS_LOG …] -- [ARGUMENT …]"""

import csv
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Grid = tuple[int, ...]
Record = dict[str, Any]

AXES = "xyz"
THIN_SIDE = 34  # its interior is one warp wide, and one tile of a transpose
H200 = {"EMULATED_MULTIPROCESSORS": "132", "EMULATED_FREE_BYTES": "141000000000"}
L1_COUNTS = ("lines", "wavefronts", "shuffles")
HEADINGS = ["phase", "sample", "L1 lines", "shared", "shuffles", "sum", "bytes", "ledger"]


@dataclass(frozen=True)
class Resources:
    arch: str
    registers: int
    spilled_bytes: int


def output_of(*command: str | Path, given: str = "", **environment: str) -> str:
    done = subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )
    if done.returncode:
        sys.exit(f"make traffic: {' '.join(map(str, command))} ended with status {done.returncode}")
    return done.stdout


def plan_of(command: list[str]) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plan.json")
        output_of(*command, "--dry-run", "--json", path, **H200)
        plan: Record = json.loads(path.read_text())
    return plan


def launches_of(command: list[str]) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "launches.csv")
        output_of(*command, "--steps=1", "--repeat=1", EMULATED_TRAFFIC=str(path), **H200)
        return list(csv.DictReader(path.read_text().splitlines()))


def grid_text(grid: Grid) -> str:
    return "x".join(map(str, grid))


def sample_for(phase: Record, grid: Grid) -> Grid:
    """A solve's kernel depends on the length of its lines, so these stay whole."""
    words = re.split(r"[-+]", phase["name"]) if phase["kind"] == "compute" else []
    whole = set(words) & set(AXES) or {"x"}
    return tuple(
        n if axis in whole else min(n, THIN_SIDE) for axis, n in zip(AXES, grid, strict=True)
    )


def plain_name(demangled: str) -> str:
    """What g++ and nvcc agree on: they differ in how they mark a file's own names."""
    name = re.sub(r"\(anonymous namespace\)::|_INTERNAL_\w+::", "", demangled)
    return re.sub(r"&\((\w+)\(.*?\)\)", r"&\1", name)  # a function as a template's argument


def function_names(program: str) -> dict[int, str]:
    symbols = re.findall(r"^(\w+) [tTW] (.*)", output_of("nm", "-C", program), re.MULTILINE)
    return {int(address, 16): plain_name(name) for address, name in symbols}


def read_resources(logs: list[str]) -> dict[str, Resources]:
    text = output_of("c++filt", given="".join(Path(log).read_text() for log in logs))
    entry = r"entry function '(.*?)' for '(\w+)'.*?(\d+) bytes spill stores.*?Used (\d+) registers"
    return {
        plain_name(name): Resources(arch, int(registers), int(spilled))
        for name, arch, spilled, registers in re.findall(entry, text, re.DOTALL)
    }


def count_cells(launches: list[dict[str, str]], ledger_bytes: float, sample: Grid) -> list[str]:
    points = math.prod(side - 2 for side in sample)
    *l1, distinct, moved = (
        sum(int(launch[count]) for launch in launches) / points
        for count in (*L1_COUNTS, "distinct_bytes", "moved_bytes")
    )
    counted = [*(f"{n:.2f}" for n in (*l1, sum(l1))), f"{distinct:.1f}", f"{moved:.1f}"]
    *first, last = (cell if launches else "-" for cell in counted)
    return [*first, f"{ledger_bytes / points:.1f}", last]


def resource_cells(kernels: list[Resources]) -> list[str]:
    return [
        ",".join(str(kernel.registers) for kernel in kernels) or "-",
        ",".join(str(kernel.spilled_bytes) for kernel in kernels) or "-",
    ]


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def main(program: str, logs: list[str], arguments: list[str]) -> None:
    command = [program, "--backend=cuda", *arguments]
    plan = plan_of(command)
    if plan["backend"] != "cuda" or plan["ranks"] != 1:
        sys.exit("make traffic: only the cuda back end on one rank can be counted")
    samples = {phase["name"]: sample_for(phase, plan["grid"]) for phase in plan["step_phases"]}
    commands = {grid: [*command, f"--grid={grid_text(grid)}"] for grid in samples.values()}
    with ThreadPoolExecutor() as pool:
        launches = dict(zip(commands, pool.map(launches_of, commands.values()), strict=True))
    names, resources = function_names(program), read_resources(logs)

    rows = [HEADINGS + (["registers", "spilled"] if resources else []) + ["moved"]]
    for name, sample in samples.items():
        own = [launch for launch in launches[sample] if launch["phase"] == name]
        ledger = {
            phase["name"]: phase["bytes"] for phase in plan_of(commands[sample])["step_phases"]
        }
        *counts, moved = count_cells(own, ledger[name], sample)
        rows.append([name, grid_text(sample), *counts])
        if resources:
            kernels = dict.fromkeys(names[int(launch["kernel"])] for launch in own)
            rows[-1] += resource_cells([resources[kernel] for kernel in kernels])
        rows[-1].append(moved)

    print(f"\nClass {plan['build']['class']}'s binary on {grid_text(plan['grid'])}")
    print(plan["kernels"])
    print("Counts for each point and step, under the emulator. They are not times.\n")
    print_table(rows)
    if resources:
        (arch,) = {kernel.arch for kernel in resources.values()}
        print(f"\nRegisters and spilled bytes are for each thread, from ptxas for {arch}.")
    else:
        print("\nRegisters and spills need a build with nvcc.")


if __name__ == "__main__":
    divide = sys.argv.index("--")
    main(sys.argv[1], sys.argv[2:divide], sys.argv[divide + 1 :])
