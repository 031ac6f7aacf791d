"""Figures as compact images."""

import io

from matplotlib.figure import Figure
from PIL import Image

_DPI = 150
_CSS_PIXELS_PER_INCH = 100


def rasterize(figure: Figure) -> Image.Image:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DPI, pil_kwargs={"compress_level": 0})
    return Image.open(buffer).convert("RGB")


def display_width(figure: Figure) -> int:
    return round(figure.get_figwidth() * _CSS_PIXELS_PER_INCH)


def to_png(image: Image.Image) -> bytes:
    """Encode with a palette, which takes about a third of the space of full colour."""
    buffer = io.BytesIO()
    # Unlike the other methods, this one keeps white white and thin lines their own colour.
    reduced = image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    reduced.save(buffer, "png", optimize=True)
    return buffer.getvalue()


def to_webp(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "webp", quality=75, method=3)
    return buffer.getvalue()


def display_png(figure: Figure) -> tuple[bytes, dict[str, int]]:
    """The image and its metadata, as IPython wants them from a formatter."""
    return to_png(rasterize(figure)), {"width": display_width(figure)}
