"""What the real nvcc makes of the kernels."""

import re
import subprocess
import sysconfig
from pathlib import Path

import pytest
from programs import binary, nvcc_or_skip

# A value that is transformed where it is loaded is read within so many instructions.
LEAST_DISTANCE = 50


def cuobjdump(*options):
    tools = Path(sysconfig.get_path("platlib"), "nvidia", "cu13", "bin")
    command = [tools / "cuobjdump", *options, binary("product")]
    return subprocess.check_output(command, env={"PATH": tools}, text=True)


def forms_of(kernel):
    """Its instructions by address, for each instance and architecture."""
    nvcc_or_skip()
    names = set(re.findall(rf"Function (\w*{kernel}\w*):", cuobjdump("-res-usage")))
    listing = cuobjdump("-sass", "-fun", ",".join(names))
    return [
        (
            text.split()[0],
            {int(at, 16): code for at, code in re.findall(r"/\*(\w{4,6})\*/ +(.*?) ?;", text)},
        )
        for text in listing.split("Function : ")[1:]
    ]


def innermost_loops(code):
    jumps = [
        (int(to[1], 16), at)
        for at, text in code.items()
        if (to := re.search(r"BRA\b.* 0x(\w+)", text))
    ]
    loops = [(first, last) for first, last in jumps if first < last]
    return [
        [text for at, text in code.items() if first <= at <= last]
        for first, last in loops
        if not any(first <= a and b < last for a, b in loops)
    ]


def distances_to_use(loop):
    """For each load, the instructions until one reads it, which may be in the next turn."""
    for n, text in enumerate(loop):
        if load := re.search(r"LDG\S* R(\d+)", text):
            reads = re.compile(rf", .*\bR({load[1]}|{int(load[1]) + 1})\b")
            later = loop[n + 1 :] + loop[:n]
            yield next(distance for distance, other in enumerate(later, 1) if reads.search(other))


@pytest.mark.parametrize(("kernel", "sweeps"), [("solve_kernel", 2), ("condense_kernel", 1)])
def test_the_line_solver_loads_a_row_ahead(kernel, sweeps):
    forms = forms_of(kernel)
    assert forms
    for name, code in forms:
        loops = [
            distances for loop in innermost_loops(code) if (distances := [*distances_to_use(loop)])
        ]
        assert len(loops) == sweeps, name
        assert min(map(min, loops)) > LEAST_DISTANCE, (name, loops)
