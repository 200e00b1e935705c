"""Reads and writes picture files and .npy arrays."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import IO, TYPE_CHECKING

import numpy as np

from armnn_py.errors import FileError, InputError, LimitError, located
from armnn_py.files import FilePath, accessing
from armnn_py.graph import Array

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

MAX_PIXELS = 80_000_000
"""Larger pictures are refused from their header, before any decoding."""

PICTURE_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp")

_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "WEBP")
_ORIENTATION_TAG = 0x0112
_UPRIGHTING = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


def read_picture(source: FilePath | bytes, max_pixels: int = MAX_PIXELS) -> Picture:
    """An upright 8-bit RGB picture, from a file or its bytes. Transparent parts become white."""
    if isinstance(source, bytes):
        return _decode(io.BytesIO(source), max_pixels)
    with accessing(source), open(source, "rb") as file, located(source):
        return _decode(file, max_pixels)


def _decode(file: IO[bytes], max_pixels: int) -> Picture:
    from PIL import Image, UnidentifiedImageError

    try:
        picture = Image.open(file, formats=_FORMATS)
        if picture.width * picture.height > max_pixels:
            raise LimitError(
                f"the picture is {picture.width}x{picture.height}; the limit is {max_pixels:,} pixels"
            )
        picture.load()
        # `ImageOps.exif_transpose` also rewrites the other tags, and fails on those that cameras get wrong.
        turn = _UPRIGHTING.get(picture.getexif().get(_ORIENTATION_TAG, 1))
        return _as_rgb(picture.transpose(Image.Transpose[turn]) if turn else picture)
    except Image.DecompressionBombError:
        raise LimitError(f"the picture is far past the limit of {max_pixels:,} pixels") from None
    except UnidentifiedImageError:
        raise InputError(f"the data is not a picture; expected one of {', '.join(_FORMATS)}") from None
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise InputError(f"the picture is damaged: {error}") from None


def _as_rgb(picture: Picture) -> Picture:
    from PIL import Image

    if picture.mode == "F":
        raise InputError("the picture has floating-point samples; expected 8 or 16 bits, or an .npy array")
    if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip instead of scaling
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def pictures_under(folder: FilePath, suffixes: Sequence[str] = PICTURE_SUFFIXES) -> list[Path]:
    """The pictures in a folder and its subfolders, sorted. Hidden files and folders are skipped."""

    def refuse(error: OSError) -> None:
        raise FileError(f"cannot read {error.filename}: {error.strerror}")

    paths: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        visible = (Path(parent, name) for name in files if not name.startswith("."))
        paths += (path for path in visible if path.suffix.lower() in suffixes)
    if not paths:
        raise InputError(f"{folder} holds no pictures; expected names ending in {', '.join(suffixes)}")
    return sorted(paths)


def save_picture(picture: Picture, path: FilePath) -> None:
    """The name's ending chooses the format."""
    try:
        with accessing(path, "write"):
            picture.save(path)
    except (ValueError, KeyError):
        raise InputError(f"cannot write {path}: expected a name ending in .png, .jpg, .bmp or .ppm") from None


def read_array(path: FilePath) -> Array:
    """The array in an .npy file."""
    try:
        with accessing(path):
            # Mapping checks the header's shape against the file's length before anything is allocated.
            mapped = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(f"{path}: is not a whole .npy file of numbers ({error})") from None
    return np.array(mapped, mapped.dtype.newbyteorder("="), order="C")
