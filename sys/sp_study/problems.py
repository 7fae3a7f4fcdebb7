"""NPB's problem classes, and problems of the user's own."""

from math import prod
from typing import NamedTuple

from sp_launch import classes

Grid = tuple[int, int, int]


class Problem(NamedTuple):
    grid: Grid
    steps: int
    dt: float

    @property
    def points(self) -> int:
        return prod(self.grid)

    @property
    def interior_points(self) -> int:
        return prod(max(side - 2, 1) for side in self.grid)

    @property
    def size(self) -> str:
        return "x".join(map(str, self.grid))

    @property
    def npb_class(self) -> str:
        return next((name for name, problem in CLASSES.items() if problem == self), "U")

    @property
    def name(self) -> str:
        return self.size if self.npb_class == "U" else self.title

    @property
    def title(self) -> str:
        if self.npb_class != "U":
            return f"class {self.npb_class}"
        return f"{self.size}, {self.steps} steps, dt {self.dt}"

    @property
    def million_operations(self) -> float:
        """NPB's nominal count, which is negative for long thin grids."""
        side = sum(self.grid) / 3
        per_step = 881.174 * self.points - 4683.91 * side**2 + 11484.5 * side - 19272.4
        return 1e-6 * self.steps * per_step


CLASSES = {
    name: Problem((side, side, side), steps, dt)
    for name, (side, steps, dt) in classes.CLASSES.items()
}


def class_that_holds(grid: Grid, among: list[str] | None = None) -> str:
    """The smallest class whose side covers the grid, or else the largest."""
    names = [name for name in CLASSES if among is None or name in among]
    return next((name for name in names if CLASSES[name].grid[0] >= max(grid)), names[-1])
