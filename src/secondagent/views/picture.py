"""A figure as a PNG: quickly for sliders, and with its text description for notebooks."""

import base64
import io
from functools import cache
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from secondagent.views import style

Bundle = tuple[dict[str, Any], dict[str, Any]]


@cache
def _palette() -> Image.Image:
    """Every colour of the course, in each strength that smoothing an edge against white makes."""
    shades = [*style.COLOURS, *map(style.dark, style.COLOURS)]
    colours = [style.mix(shade, style.WHITE, step / 16) for shade in shades for step in range(16)]
    colours += [style.mix(style.INK, style.WHITE, step / 32) for step in range(33)]
    colours += [style.GREY, style.pale(style.GREY)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * np.array([*map(to_rgb, colours)])).astype("u1").tobytes())
    return palette


def canvas_of(figure: Figure) -> Any:
    # matplotlib leaves the Agg canvas's own methods without annotations.
    return figure.canvas


def encode(figure: Figure) -> bytes:
    """What the canvas holds now. One byte a pixel compresses five times quicker than four."""
    canvas = canvas_of(figure)
    size = canvas.get_width_height()
    pixels = Image.frombuffer("RGBA", size, canvas.buffer_rgba(), "raw", "RGBA", 0, 1)
    indexed = pixels.convert("RGB").quantize(palette=_palette(), dither=Image.Dither.NONE)
    png = io.BytesIO()
    indexed.save(png, "png", compress_level=1)
    return png.getvalue()


class Picture:
    """A finished figure and the words that stand in for it."""

    def __init__(self, figure: Figure, description: str) -> None:
        self.figure = figure
        self.description = description

    def png(self) -> bytes:
        canvas_of(self.figure).draw()
        return encode(self.figure)

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        return bundle(self.png(), self.description)


def bundle(png: bytes, description: str) -> Bundle:
    width = round(Image.open(io.BytesIO(png)).width / style.SHARPNESS)
    data = {"image/png": base64.b64encode(png).decode(), "text/plain": description}
    return data, {"image/png": {"width": width, "alt": description}}
