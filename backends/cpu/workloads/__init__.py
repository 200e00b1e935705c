"""The steps that run each operator, by family. Importing a family registers it."""

from armnn_py.backends.cpu.workloads import (
    boxes,
    detection,
    elementwise,
    fused,
    image,
    indexing,
    movement,
    recurrent,
    reduction,
    selection,
    transposed,
    volumes,
    weighted,
)

__all__ = [
    "boxes",
    "detection",
    "elementwise",
    "fused",
    "image",
    "indexing",
    "movement",
    "recurrent",
    "reduction",
    "selection",
    "transposed",
    "volumes",
    "weighted",
]
