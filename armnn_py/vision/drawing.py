"""Draws boxes and masks over a picture."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from armnn_py.graph import Array
from armnn_py.vision.tasks import Detection, class_name

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

_GOLDEN_RATIO = 0.618034
_MASK_OPACITY = 140
_LEGEND_ROWS = 12


def draw_detections(picture: Picture, detections: Sequence[Detection]) -> Picture:
    """A copy with a captioned box for each detection, the first on top."""
    from PIL import ImageDraw

    canvas = picture.convert("RGB")
    for detection in reversed(detections):
        fractions = np.nan_to_num(np.reshape(detection.box, (2, 2))).clip(0, 1)
        corners = np.sort(fractions, 0) * np.subtract(canvas.size, 1)
        left, top, right, bottom = corners.round().ravel().tolist()
        outline = _colour(detection.id)
        ImageDraw.Draw(canvas).rectangle((left, top, right, bottom), None, outline, _text_size(canvas) // 6)
        _caption(canvas, left, top, detection.id, f"{detection.label or detection.id} {detection.score:.2f}")
    return canvas


def draw_mask(picture: Picture, mask: Array, names: Sequence[str] = ()) -> Picture:
    """A copy tinted by a [height, width] array of class ids, with a legend. Class 0 stays clear."""
    from PIL import Image

    ids, indices, counts = np.unique(mask, return_inverse=True, return_counts=True)
    palette = np.array([(*_colour(id), _MASK_OPACITY if id else 0) for id in ids.tolist()], np.uint8)
    tint = Image.fromarray(palette[indices.reshape(mask.shape)]).resize(
        picture.size, Image.Resampling.BILINEAR
    )
    canvas = picture.convert("RGB")
    canvas.paste(tint, mask=tint)
    largest = [id for id in ids[np.argsort(-counts)].tolist() if id][:_LEGEND_ROWS]
    top = 0.0
    for id in largest:
        top = _caption(canvas, 0, top, id, class_name(names, id) or str(id))
    return canvas


def _colour(class_id: int) -> tuple[int, ...]:
    """Light enough for black text; neighbouring ids get distant hues."""
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(class_id * _GOLDEN_RATIO % 1, 0.65, 1))


def _text_size(canvas: Picture) -> int:
    return max(12, min(canvas.size) // 30)


def _caption(canvas: Picture, left: float, top: float, class_id: int, text: str) -> float:
    """Writes on a patch of the class's colour, moved left if it would not fit. Returns its bottom."""
    from PIL import ImageDraw, ImageFont

    size = _text_size(canvas)
    font = ImageFont.load_default(size)
    text = " ".join(text.split())[:80]
    width, bottom = font.getlength(text) + size / 2, top + 1.4 * size
    left = max(0, min(left, canvas.width - width))
    pen = ImageDraw.Draw(canvas)
    pen.rectangle((left, top, left + width, bottom), _colour(class_id))
    pen.text((left + size / 4, top + size / 8), text, "black", font)
    return bottom
