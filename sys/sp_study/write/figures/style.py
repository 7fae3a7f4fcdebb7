"""How cases look: their colours, lines and fills."""

import zlib
from typing import Any

from matplotlib.colors import to_hex, to_rgb
from matplotlib.patches import Patch

from sp_study.analyse.choice import FIRST_STRATEGIES
from sp_study.analyse.samples import Sample

INK = "#222222"
# Okabe and Ito's colour-blind safe palette, with a darker yellow.
# Other names draw from Paul Tol's muted one.
PALETTE = ["#0072B2", "#E69F00", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#7A5C00"]
COLOURS = dict(zip(FIRST_STRATEGIES, PALETTE, strict=False))
SPARE_COLOURS = ["#332288", "#882255", "#999933", "#AA4499", "#117733", "#225555", "#661100"]
DARKEST_PEER, PALEST_PEER = 0.3, 0.7
# No two curves of a figure share a marker or a dash, so they can be told apart in grey.
MARKERS = "osD^vPX<>ph*"
DASHES = [
    (),
    (5, 1.5),
    (2, 1),
    (5, 1.2, 1, 1.2),
    (9, 2),
    (3, 1, 1, 1, 1, 1),
    (2.5, 2.5),
    (8, 1.2, 2.5, 1.2),
    (5, 4),
    (8, 1, 1, 1, 1, 1),
    (3, 1, 3, 3),
    (14, 2),
]
KINDS = {"compute": "arithmetic", "transpose": "transposes", "exchange": "exchanges"}


def colours(samples: list[Sample]) -> dict[Sample, str]:
    """A strategy's name decides its colour, unless that is taken. Other programs are grey."""
    own = sorted({s.name for s in samples if not s.is_imported} - COLOURS.keys())
    peers = sorted({s.name for s in samples if s.is_imported})
    by_name = dict(COLOURS)
    for name in own:
        start = zlib.crc32(name.encode()) % len(SPARE_COLOURS)
        rotated = SPARE_COLOURS[start:] + SPARE_COLOURS[:start]
        by_name[name] = min(rotated, key=list(by_name.values()).count)

    def colour(sample: Sample) -> str:
        if not sample.is_imported:
            return by_name[sample.name]
        share = (peers.index(sample.name) + 0.5) / len(peers)
        return to_hex(str(DARKEST_PEER + share * (PALEST_PEER - DARKEST_PEER)))

    return {sample: colour(sample) for sample in samples}


def line_styles(samples: list[Sample]) -> list[dict[str, Any]]:
    """Returns one style per sample. A built-in strategy's first curve always has the same one."""
    names, shades = [sample.name for sample in samples], colours(samples)
    kept = {names.index(name): n for n, name in enumerate(FIRST_STRATEGIES) if name in names}
    free = [n for n in range(len(MARKERS)) if n not in kept.values()]
    free.sort(key=lambda n: n < len(FIRST_STRATEGIES))
    numbers = [kept[curve] if curve in kept else free.pop(0) for curve in range(len(samples))]
    return [
        {
            "color": shades[sample],
            "linestyle": (0, DASHES[n]),
            "linewidth": 1.2,
            "marker": MARKERS[n],
            "markersize": 4.5,
            "markerfacecolor": "white" if n % 2 else shades[sample],
        }
        for sample, n in zip(samples, numbers, strict=True)
    ]


def fill(kind: str, base: str) -> dict[str, Any]:
    """Returns a bar's style. Its colour shows the strategy, and its hatching the kind of phase."""
    if kind == "compute":
        return {"facecolor": base, "edgecolor": "white", "linewidth": 0.8}
    pale = tuple(0.8 + 0.2 * channel for channel in to_rgb(base))
    hatch = "//////" if kind == "transpose" else "...."
    return {"facecolor": pale, "edgecolor": base, "linewidth": 0.8, "hatch": hatch}


def ink_on(colour: str) -> str:
    red, green, blue = to_rgb(colour)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.48 else "white"


def kind_legend(kinds: set[str]) -> list[Patch]:
    return [Patch(label=KINDS[kind], **fill(kind, "#666666")) for kind in KINDS if kind in kinds]
