"""What all figures share: colours, type, and the title and small print around the axes."""

import textwrap
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sp_study.samples import Sample
from sp_study.scrutiny import MARKS, OWN_SOLVER
from sp_study.stats import FEWEST_FOR_INTERVAL

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "hatch.linewidth": 0.7,
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    # A $ in a user's label is text.
    "text.parse_math": False,
}
WIDTH = 7.2
INK = "#222222"

# Okabe and Ito's colour-blind safe palette. Other names draw from Paul Tol's muted one.
COLOURS = {
    "fused": "#0072B2",
    "none": "#E69F00",
    "naive": "#D55E00",
    "tiled": "#009E73",
    "chained": "#CC79A7",
}
SPARE_COLOURS = ["#332288", "#88CCEE", "#882255", "#999933", "#AA4499", "#117733", "#DDCC77"]
PEER_COLOURS = ["#555555", "#777777", "#999999"]


def colour(sample: Sample) -> str:
    """From the name alone, so that it is the same in every figure of every report."""
    name = sample.variant.name
    if not sample.variant.imported and name in COLOURS:
        return COLOURS[name]
    palette = PEER_COLOURS if sample.variant.imported else SPARE_COLOURS
    return palette[zlib.crc32(name.encode()) % len(palette)]


@dataclass(frozen=True)
class Sheet:
    figure: Figure
    axes: Axes
    title: str


def new_sheet(
    title: str, samples: list[Sample], notes: list[str], height: float, key: Sequence[Artist] = ()
) -> Sheet:
    """The small print travels with the figure, which readers will meet without its page."""
    platform = samples[0].setting.platform.title
    lines = textwrap.wrap(" ".join([f"{platform}.", *notes, *_caveats(samples)]), 135)
    small_print = 0.125 * len(lines) + 0.08
    foot = small_print + (0.3 if key else 0)
    total = height + foot
    figure = Figure(figsize=(WIDTH, total))
    plot_area = (0, foot / total, 1, height / total)
    figure.set_layout_engine("constrained", rect=plot_area, h_pad=0.08, w_pad=0.08)
    figure.suptitle(textwrap.fill(title, 78), x=0.01, ha="left", fontsize=11.5)
    figure.text(0.01, small_print / total, "\n".join(lines), va="top", fontsize=7, color="#444444")
    if key:
        anchor = (0.5, small_print / total)
        figure.legend(handles=key, loc="lower center", bbox_to_anchor=anchor, ncols=len(key))
    return Sheet(figure, figure.add_subplot(), f"{title}; {platform}")


def _caveats(samples: list[Sample]) -> list[str]:
    sentences = []
    for mark, meaning in MARKS.items():
        names = dict.fromkeys(s.variant.name for s in samples if mark in s.marks)
        if names and mark == OWN_SOLVER:
            sentences.append("fused has its own solver and resident layout.")
        elif names:
            everyone = all(mark in sample.marks for sample in samples)
            some = any(mark not in s.marks for s in samples if s.variant.name in names)
            who = "All" if everyone else f"{'Some runs of ' if some else ''}{', '.join(names)}"
            sentences.append(f"{who}: {meaning}.")
    return sentences


def spread_note(samples: list[Sample]) -> str:
    counts = sorted({sample.time.n for sample in samples})
    n = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
    if counts[0] >= FEWEST_FOR_INTERVAL:
        return f"Median and 95% interval, n = {n}."
    if counts[-1] < FEWEST_FOR_INTERVAL:
        return f"Median and range, n = {n} (too few for an interval)."
    return f"Median and 95% interval, n = {n} (the range where n < {FEWEST_FOR_INTERVAL})."


def first_few(samples: list[Sample], most: int) -> tuple[list[Sample], list[str]]:
    """The samples that fit, and a note if some do not."""
    notes = [f"The {most} fastest of {len(samples)} cases."] if len(samples) > most else []
    return samples[:most], notes


def label_rows(axes: Axes, samples: list[Sample], remarks: list[str]) -> None:
    """One bar a sample, the first on top, with its name to the left and a remark to the right."""
    rows = range(len(samples))
    axes.set_yticks(rows, [textwrap.fill(sample.label, 26) for sample in samples])
    axes.set_ylim(len(samples) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    right = axes.secondary_yaxis("right")
    right.set_yticks(rows, remarks, fontsize=8.5)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
