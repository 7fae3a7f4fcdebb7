"""What the emulator and a real GPU both run."""

from programs import CLASSES, thin_grid

SMALL_CASES = ["smallest", "one-step", "two-steps"]
TILE_CLASSES = "SWABCD"  # E and F have class D's tile


def thin_arguments(letter, axis, length=None):
    case = CLASSES[letter]
    grid = thin_grid(length or case["nx"], axis)
    return ["--backend", "cuda", "--grid", grid, "--steps", 2, "--dt", case["dt"], "--check"]


def path_of(outcome, axis):
    return outcome.record["kernels"].split("; ")[axis]
