"""The steps that run each operator, by family. Importing a family registers it."""

from armnn_py.backends.cpu.workloads import (
    boxes,
    casts,
    detection,
    elementwise,
    fused,
    image,
    indexing,
    movement,
    normalization,
    recurrent,
    reduction,
    selection,
    transposed,
    volumes,
    weighted,
)

__all__ = [
    "boxes",
    "casts",
    "detection",
    "elementwise",
    "fused",
    "image",
    "indexing",
    "movement",
    "normalization",
    "recurrent",
    "reduction",
    "selection",
    "transposed",
    "volumes",
    "weighted",
]
