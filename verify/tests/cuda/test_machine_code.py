"""What the real nvcc makes of the kernels."""

import functools
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from programs import CLASSES, ROOT, binary, nvcc_or_skip

# A value that is transformed where it is loaded is read within so many instructions.
LEAST_DISTANCE = 50


class Instruction(NamedTuple):
    """From sm_70 on, a load names one of six scoreboards, and a later instruction waits for it."""

    text: str
    scoreboard: int
    awaited: int  # a bit for each scoreboard


def cuobjdump(file, *options):
    tools = Path(sysconfig.get_path("platlib"), "nvidia", "cu13", "bin")
    command = [tools / "cuobjdump", *options, file]
    return subprocess.check_output(command, env={"PATH": tools}, text=True)


def read_listing(listing):
    """Each function's name, and its instructions by address."""
    line = r"/\*(\w{4,6})\*/ +(.*?) ?; +/\* \w+ \*/\s+/\* (\w+) \*/"
    return [
        (
            function.split()[0],
            {
                int(at, 16): Instruction(text, int(high, 16) >> 46 & 7, int(high, 16) >> 52 & 63)
                for at, text, high in re.findall(line, function)
            },
        )
        for function in listing.split("Function : ")[1:]
    ]


def forms_of(kernel):
    """The product's, for each instance and architecture."""
    nvcc_or_skip()
    usage = cuobjdump(binary("product"), "-res-usage")
    names = set(re.findall(rf"Function (\w*{kernel}\w*):", usage))
    return read_listing(cuobjdump(binary("product"), "-sass", "-fun", ",".join(names)))


@functools.cache
def compiled(source, letter="C"):
    """For sm_90: the kernels in the order of their names, and their bytes of spill stores."""
    with tempfile.NamedTemporaryFile() as cubin:
        flags = ["-std=c++17", "-O3", "-I.", "-arch=sm_90", "-cubin", "-Xptxas=-v"]
        command = [nvcc_or_skip(), *flags, f"-DCLASS_POINTS={CLASSES[letter]['nx']}"]
        done = subprocess.run(
            [*command, f"sp/cuda/{source}.cu", "-o", cubin.name],
            cwd=ROOT,
            capture_output=True,
            text=True,
            check=True,
        )
        kernels = dict(sorted(read_listing(cuobjdump(cubin.name, "-sass"))))
    return kernels, [int(count) for count in re.findall(r"(\d+) bytes spill stores", done.stderr)]


def innermost_loops(code):
    """The addresses of each."""
    jumps = [
        (int(to[1], 16), at)
        for at, instruction in code.items()
        if (to := re.search(r"BRA\b.* 0x(\w+)", instruction.text))
    ]
    loops = [(first, last) for first, last in jumps if first < last]
    return [
        [at for at in code if first <= at <= last]
        for first, last in loops
        if not any(first <= a and b < last for a, b in loops)
    ]


def count_waits(instructions):
    """How often a thread waits for device memory. Loads that are in flight arrive together."""
    waits = in_flight = 0
    for instruction in instructions:
        if instruction.awaited & in_flight:
            waits, in_flight = waits + 1, 0
        if re.search(r"\bLDG\.", instruction.text):
            in_flight |= 1 << instruction.scoreboard
    return waits


def waits_of(code):
    """Those outside the innermost loops, and the most that one iteration of a loop adds."""
    loops = innermost_loops(code)
    inside = {at for loop in loops for at in loop}
    bodies = [[code[at] for at in loop] for loop in loops]
    return (
        count_waits(code[at] for at in code if at not in inside),
        max([0, *(count_waits(2 * body) - count_waits(body) for body in bodies)]),
    )


def distances_to_use(loop):
    """For each load, the instructions until one reads it, which may be in the next iteration."""
    for n, text in enumerate(loop):
        if load := re.search(r"LDG\S* R(\d+)", text):
            reads = re.compile(rf", .*\bR({load[1]}|{int(load[1]) + 1})\b")
            later = loop[n + 1 :] + loop[:n]
            yield next(distance for distance, other in enumerate(later, 1) if reads.search(other))


@pytest.mark.parametrize("kernel", ["solve_kernel", "condense_kernel", "matrix_kernel"])
def test_the_line_solver_loads_a_row_ahead(kernel):
    forms = forms_of(kernel)
    assert forms
    for name, code in forms:
        texts = [[code[at].text for at in loop] for loop in innermost_loops(code)]
        loops = [distances for loop in texts if (distances := [*distances_to_use(loop)])]
        assert loops and min(map(min, loops)) > LEAST_DISTANCE, (name, loops)


# The most waits, for x, y and z. Along x an iteration is a round of points, or a brick. In
# `prefetching` it is a whole line group along y and z. The z pass waits once more, to read the
# state for its update.
@pytest.mark.parametrize(
    ("variant", "waits"),
    [
        # Each in bricks, structs and planar.
        ("plain", [*[(0, 2)] * 3, *[(1, 0)] * 3, *[(2, 0)] * 3]),
        ("marching", [(1, 1)]),
        ("paired", [(1, 1), (1, 0), (2, 0)]),
        ("prefetching", [(1, 1), (0, 0), (0, 1)]),
    ],
)
def test_a_line_group_s_loads_are_in_flight_together(variant, waits):
    kernels, _ = compiled(f"variants/{variant}")
    for code, (outside_loops, in_an_iteration) in zip(kernels.values(), waits, strict=True):
        found = waits_of(code)
        assert found[0] <= outside_loops and found[1] <= in_an_iteration


def test_a_sized_line_group_waits_once_for_each_batch():
    kernels, _ = compiled("sized_groups")
    assert kernels
    for name, code in kernels.items():
        # The stencil of the first pass may take two, as it does in `plain`, and on planar four.
        stencil = 4 if "Storage4" in name else 2
        assert 1 <= waits_of(code)[1] <= (stencil if "first_pass" in name else 1), name


def test_the_right_hand_side_waits_twice_and_the_update_once():
    kernels, _ = compiled("points")
    for word, count, most in (("right_side_kernel", 2, 2), ("update_structs", 1, 1)):
        waits = [waits_of(code)[0] for name, code in kernels.items() if word in name]
        assert len(waits) == count and max(waits) <= most


@pytest.mark.parametrize("source", ["points", "matrix_lines", "sized_groups"])
def test_the_kernels_of_all_classes_do_not_spill(source):
    assert max(compiled(source)[1]) == 0


def test_prefetching_copies_are_asynchronous():
    for code in compiled("variants/prefetching")[0].values():
        assert any(re.search(r"LDGSTS\S*\.128\b", own.text) for own in code.values())


@pytest.mark.parametrize("letter", "BCD")
def test_spills(letter):
    for variant, most in {"plain": 0, "marching": 0, "paired": 0, "prefetching": 32}.items():
        assert max(compiled(f"variants/{variant}", letter)[1]) <= most, variant


@pytest.mark.parametrize(("side", "most"), [(8, 220), (16, 220), (32, 620)])
def test_a_transpose_waits_once_and_spends_little_on_addresses(side, most):
    (code,) = (code for name, code in compiled("copy")[0].items() if f"kernelILi{side}E" in name)
    assert waits_of(code) == (1, 0)
    assert sum(own.text != "NOP" for own in code.values()) <= most
