"""Figures as pixels, and several of them as the panels of one."""

import io
from typing import NamedTuple

from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from sp_study.write.figures.sheet import Sheet

COLUMNS = 2
GAP = 24


class Picture(NamedTuple):
    png: bytes
    plots: Image.Image
    key: Image.Image
    key_labels: tuple[str, ...]


def picture_of(sheet: Sheet) -> Picture:
    sheet.settle()
    figure = sheet.figure
    pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    whole = Image.frombytes("RGBA", (width, height), pixels).convert("RGB")
    key_top, key_end = (height - round(y * figure.dpi) for y in (sheet.foot, sheet.small_print))
    plots, key = whole.crop((0, 0, width, key_top)), whole.crop((0, key_top, width, key_end))
    labels = tuple(text.get_text() for legend in figure.legends for text in legend.get_texts())
    return Picture(_png(whole, figure.dpi), plots, key, labels)


def side_by_side(pictures: list[Picture]) -> bytes:
    """Joins the pictures into one PNG, with a single key if they all have the same.

    Their small print is left out, since the web page gives it once.
    """
    if len({picture.key_labels for picture in pictures}) == 1:
        return _png(_tiled([_tiled([p.plots for p in pictures], COLUMNS), pictures[0].key], 1, 0))
    return _png(_tiled([_tiled([p.plots, p.key], 1, 0) for p in pictures], COLUMNS))


def _tiled(images: list[Image.Image], columns: int, gap: int = GAP) -> Image.Image:
    rows = [images[first : first + columns] for first in range(0, len(images), columns)]
    width = max(image.width for image in images) + gap
    heights = [max(image.height for image in row) + gap for row in rows]
    whole = Image.new("RGB", (width * len(rows[0]) - gap, sum(heights) - gap), "white")
    for number, row in enumerate(rows):
        for column, image in enumerate(row):
            whole.paste(
                image, (column * width + (width - gap - image.width) // 2, sum(heights[:number]))
            )
    return whole


def _png(image: Image.Image, dpi: float = 160) -> bytes:
    png = io.BytesIO()
    image.save(png, "png", dpi=(dpi, dpi))
    return png.getvalue()
