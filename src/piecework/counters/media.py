"""The tokens of an image, from its size by its maker's published rule, and of a PDF, by the page.

Only bytes that the request holds are read. A URL is never fetched.
"""

from __future__ import annotations

import base64
import io
import logging
import math
import re
import warnings
from bisect import bisect_right
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from piecework.corpus.logs import Attachment

Size = tuple[int, int]

# By the first start that fits a model's name: tokens for the image, and for each tile of 512 pixels.
_TILES = {
    ("gpt-4o-mini",): (2833, 5667),
    ("gpt-5",): (70, 140),
    ("o1", "o3"): (75, 150),
    ("computer-use",): (65, 129),
    ("",): (85, 170),
}
_PATCH_FACTORS = {
    ("gpt-4.1-mini", "gpt-5-mini"): 1.62,
    ("gpt-4.1-nano", "gpt-5-nano"): 2.46,
    ("o4-mini",): 1.72,
}
_GEMINI_BUDGETS = {"low": 280, "medium": 560, "high": 1120, "original": 2240}
_SAMPLED_PAGES = 8  # finding a page's text is slow


class _Pdf(NamedTuple):
    pages: int
    size: Size
    """Of the first page, in points."""
    texts: list[str]
    """Of pages at even intervals."""


def tokens(
    attachment: Attachment, maker: str, model: str, count: Callable[[str], int] | None = None
) -> int | None:
    """None for sound, video, damaged data, and whatever needs bytes that the request lacks.

    `maker` is "openai", "anthropic" or "gemini". `count` is for a PDF's text, which is otherwise taken at
    four characters a token.
    """
    model = model.lower().rpartition("/")[2].removeprefix("ft:")
    if attachment.kind not in ("image", "file"):
        return None
    data = _decoded(attachment.data)
    if b"%PDF-" in data[:1024]:
        pdf = _read_pdf(data, with_text=maker != "gemini")
        return pdf and _of_pdf(pdf, maker, model, attachment.detail, count)
    size = _image_size(data)
    if size is None and (attachment.data or attachment.kind == "file"):
        return None
    return image_tokens(size, maker, model, attachment.detail)


def image_tokens(size: Size | None, maker: str, model: str, detail: str | None = None) -> int | None:
    """Without a size, it is known only where the rule needs none."""
    if maker == "anthropic":
        return size and _anthropic(size, model)
    return {"openai": _openai, "gemini": _gemini}[maker](size, model, detail)


def _openai(size: Size | None, model: str, detail: str | None) -> int | None:
    release = version(model, "gpt")
    factor = next((each for starts, each in _PATCH_FACTORS.items() if model.startswith(starts)), None)
    if factor is None and release < (5, 2):
        base, tile = next(each for starts, each in _TILES.items() if model.startswith(starts))
        if detail == "low":
            return base
        if size is None:
            return None
        size = _scaled(size, 2048 / max(size))
        return base + tile * _squares(_scaled(size, 768 / min(size)), 512)
    if size is None:
        return None
    if release < (5, 4):
        side, most = 2048, 6144 if factor is None or model.startswith("gpt-4.1-mini") else 1536
    elif detail == "low":
        side, most = (2048, 6144) if release == (5, 4) else (512, 256)
    elif detail == "original" or (detail is None and release > (5, 4)):
        side, most = (6000, 10_000) if release < (5, 6) else (65_535, 30_000)
    else:
        side, most = 2048 if release < (6, 0) else 65_535, 2500
    size = _scaled(size, side / max(size))
    patches = _squares(size, 32)
    if patches > most:  # it shrinks to the budget's area, and then until one side is whole patches
        across, down = (each * math.sqrt(most / math.prod(size)) for each in size)
        whole = min(max(1, int(across)) / across, max(1, int(down)) / down)
        patches = min(most, math.ceil(across * whole - 1e-9) * math.ceil(down * whole - 1e-9))
    return math.ceil(patches * (factor or 1.2) - 1e-9)


def _anthropic(size: Size, model: str) -> int:
    """A token for each patch of 28 pixels, at the largest size that keeps within both limits."""
    from piecework.counters.claude_text import estimator

    side, most = (1568, 1568) if estimator(model).generation == "3" else (2576, 4784)

    def patches(long_side: int) -> int:
        return _squares((long_side, max(1, round(min(size) * long_side / max(size)))), 28)

    return patches(bisect_right(range(1, min(side, max(size)) + 1), most, key=patches))


def _gemini(size: Size | None, model: str, detail: str | None) -> int | None:
    release = version(model, "gemini")
    if release >= (3, 0):
        return _gemini_grid(size, _GEMINI_BUDGETS.get(detail or "high", 1120))
    if detail in ("low", "medium") or release < (2, 0):
        return 64 if detail == "low" else 258
    if size is None:
        return None
    return 258 * (1 if max(size) <= 384 else _squares(size, min(max(256, int(min(size) / 1.5)), 768)))


def _gemini_grid(size: Size | None, budget: int) -> int:
    """Gemini 3 bills the largest grid in the picture's proportions that its budget holds."""
    if size is None:
        return budget
    across, down = (max(1, int(each * math.sqrt(budget / math.prod(size)))) for each in size)
    return min(budget, across * down)


def _of_pdf(pdf: _Pdf, maker: str, model: str, detail: str | None, count: Callable[[str], int] | None) -> int:
    """Each page is a picture. OpenAI and Anthropic bill its text too."""
    if maker == "gemini":
        if version(model, "gemini") < (3, 0):
            return pdf.pages * (64 if detail == "low" else 258)
        return pdf.pages * _gemini_grid(pdf.size, _GEMINI_BUDGETS.get(detail or "medium", 560))
    text = sum(count(each) if count else len(each) / 4 for each in pdf.texts) / len(pdf.texts)
    # Neither says how large it draws a page. These sizes come nearest to the recorded calls.
    long_side = 1568 if maker == "anthropic" else 448
    width, height = (max(1, round(each * long_side / max(pdf.size))) for each in pdf.size)
    return round(pdf.pages * (text + (image_tokens((width, height), maker, model, detail) or 0)))


def version(model: str, family: str) -> tuple[int, int]:
    """Of its own family, a name without a number is the newest."""
    if found := re.match(rf"{family}-(?:live-)?(\d\d?)(?!\d)(?:\.(\d+))?", model):
        return int(found[1]), int(found[2] or 0)
    return (99 if model.startswith(family) else 0), 0


def _scaled(size: Size, factor: float) -> Size:
    """It never grows."""
    width, height = (max(1, int(each * min(factor, 1) + 1e-9)) for each in size)
    return width, height


def _squares(size: Size, side: int) -> int:
    return math.ceil(size[0] / side) * math.ceil(size[1] / side)


def _decoded(data: str | None) -> bytes:
    try:
        return base64.b64decode(f"{data}==".replace("-", "+").replace("_", "/")) if data else b""
    except ValueError:
        return b""


def _image_size(data: bytes) -> Size | None:
    if not data:
        return None
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"]).size
    except Exception:  # damaged data raises many kinds
        return None


def _read_pdf(data: bytes, *, with_text: bool) -> _Pdf | None:
    from pypdf import PdfReader

    if not (logger := logging.getLogger("pypdf")).handlers:
        logger.addHandler(logging.NullHandler())  # or each repair is told on standard error
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        box = pages[0].mediabox
        sampled = range(0, len(pages), math.ceil(len(pages) / _SAMPLED_PAGES)) if with_text else ()
        size = max(1, round(abs(box.width))), max(1, round(abs(box.height)))
        return _Pdf(len(pages), size, [pages[each].extract_text() for each in sampled])
    except Exception:  # damaged data raises many kinds
        return None
