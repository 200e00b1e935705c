"""The steps that run each operator, by family. Importing a family registers it."""

from armnn_py.backends.cpu.workloads import (
    boxes,
    detection,
    elementwise,
    image,
    movement,
    recurrent,
    reduction,
    weighted,
)

__all__ = ["boxes", "detection", "elementwise", "image", "movement", "recurrent", "reduction", "weighted"]
