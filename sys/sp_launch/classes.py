"""NPB's problem classes, from the smallest to the largest."""

from typing import NamedTuple


class Size(NamedTuple):
    side: int
    steps: int
    dt: float


CLASSES = {
    "S": Size(12, 100, 0.015),
    "W": Size(36, 400, 0.0015),
    "A": Size(64, 400, 0.0015),
    "B": Size(102, 400, 0.001),
    "C": Size(162, 400, 0.00067),
    "D": Size(408, 500, 0.0003),
    "E": Size(1020, 500, 0.0001),
    "F": Size(2560, 500, 0.000015),
}
