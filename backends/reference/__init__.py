"""CpuRef: the readable definition of each operator, in plain NumPy."""

from armnn_py.backends.reference import (  # noqa: F401 (importing a family registers its functions)
    boxes,
    custom,
    detection,
    elementwise,
    generating,
    image,
    indexing,
    movement,
    normalization,
    recurrent,
    reduction,
    spectral,
    weighted,
)
from armnn_py.backends.reference.backend import ReferenceBackend as create  # noqa: N813
from armnn_py.backends.reference.evaluation import defines, evaluate

__all__ = ["create", "defines", "evaluate"]
