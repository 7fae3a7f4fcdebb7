"""What the emulator and a real GPU both run."""

from programs import CLASSES, thin_grid

SMALL_CASES = ["smallest", "one-step", "two-steps"]
PAIRED_VARIANTS = ["paired", "prefetching"]  # these have a pass for each direction
GPU_VARIANTS = ["marching", "slabs", *PAIRED_VARIANTS]  # beside the default
LAYOUTS = ["structs", "planar"]  # that fused takes beside its own
GROUP_CLASSES = "SWABCD"  # E and F have class D's tile
# The class whose time step suits, a line's points, KiB of shared memory, lines x rows, and axes.
SIZED_GROUPS = [
    ("S", 7, 227, "32 x 10", "xyz"),
    ("B", 53, 99, "16 x 60", "xyz"),
    ("C", 110, 227, "8 x 110", "xyz"),
    ("D", 171, 227, "4 x 170", "xyz"),
    ("D", 408, 64, "2 x 410", "xy"),
    ("D", 171, 16, "1 x 170", "yz"),
    ("E", 1020, 227, "2 x 1020", "z"),
    ("F", 2560, 227, "1 x 2560", "x"),
]


def thin_arguments(letter, axis, length=None, steps=2, backend="cuda"):
    case = CLASSES[letter]
    grid = thin_grid(length or case["nx"], axis)
    return ["--backend", backend, "--grid", grid, "--steps", steps, "--dt", case["dt"], "--check"]


def path_of(outcome, axis):
    return outcome.record["kernels"].split("; ")[axis]
