"""A figure as pixels: whole for its file, and in parts for the web page, which lays them out."""

import io
from typing import Any, NamedTuple

import numpy
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imsave

from sp_study.write.figures.sheet import Sheet


class Picture(NamedTuple):
    sheet: Sheet
    pixels: Any

    def png(self, low: float = 0, high: float | None = None) -> bytes:
        """Returns the band between these heights, in inches."""
        dpi, rows, png = self.sheet.figure.dpi, len(self.pixels), io.BytesIO()
        top = 0 if high is None else rows - round(high * dpi)
        imsave(png, self.pixels[top : rows - round(low * dpi)], format="png", dpi=dpi)
        return png.getvalue()


def picture_of(sheet: Sheet) -> Picture:
    sheet.settle()
    canvas: Any = FigureCanvasAgg(sheet.figure)
    canvas.draw()
    return Picture(sheet, numpy.array(canvas.buffer_rgba()))


def panels_and_key(pictures: list[Picture]) -> tuple[list[bytes], bytes | None]:
    """Panels that all have the same key share it. The page gives their small print as text."""
    keys = {
        tuple(text.get_text() for key in p.sheet.figure.legends for text in key.get_texts())
        for p in pictures
    }
    if len(pictures) == 1 or len(keys) > 1 or keys == {()}:
        return [picture.png(picture.sheet.small_print) for picture in pictures], None
    first = pictures[0]
    key = first.png(first.sheet.small_print, first.sheet.foot)
    return [picture.png(picture.sheet.foot) for picture in pictures], key
