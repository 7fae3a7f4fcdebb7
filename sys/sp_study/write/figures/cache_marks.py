"""Bands on an axis of grid sizes, where the arrays outgrow each cache."""

from matplotlib.axes import Axes

from sp_study.analyse.caches import Crossing, crossings
from sp_study.analyse.series import Curve
from sp_study.write.figures.words import Caveat

BAND, LETTERS = "#c9d7ea", "#33507a"
BANDS = Caveat(
    "A blue band spans the grids at which the cases' arrays outgrow a cache, and an arrow points "
    "to one beyond the axis."
)
ONE_L3 = Caveat(
    "L2 is that of all the cores in use on a host. One L3 is counted, so a run over several "
    "sockets or chiplets has more."
)


def cache_notes(curves: list[Curve]) -> list[Caveat]:
    names = {cache.name for cache in crossings(curves)}
    return ([BANDS] if names else []) + ([ONE_L3] if "L3" in names else [])


def mark_caches(column: list[Axes], curves: list[Curve]) -> None:
    """Draws the caches' bands on each panel of the column, and names them on the first."""
    left, right = column[0].get_xlim()
    places: dict[tuple[float, str], list[Crossing]] = {}
    for cache in crossings(curves):
        first, last = max(cache.first, left), min(cache.last, right)
        if first <= last:
            for axes in column:
                axes.axvspan(first, last, color=BAND, alpha=0.6, linewidth=1.5, zorder=0.4)
        beyond = (left, "left") if cache.last < left else (right, "right")
        place = ((first * last) ** 0.5, "center") if first <= last else beyond
        places.setdefault(place, []).append(cache)
    column[0].set_xlim(left, right)
    for (x, side), caches in places.items():
        # If several caches lie beyond one end of the axis, only the nearest is named.
        cache = caches[-1] if side == "left" else caches[0]
        name = {"left": "\N{LEFTWARDS ARROW}{}", "right": "{}\N{RIGHTWARDS ARROW}"}.get(side, "{}")
        column[0].annotate(
            f"{name.format(cache.name)}\n{cache.bytes / 2**20:.4g} MiB",
            (x, 1),
            (0, -1),
            ("data", "axes fraction"),
            "offset points",
            ha=side,
            va="top",
            size=7,
            color=LETTERS,
        )


def room_for_names(low: float, high: float, curves: list[Curve]) -> float:
    """Returns a top for the y axis that leaves room for the caches' names above the curves."""
    return high + 0.25 * (high - low) if crossings(curves) else high
