"""CpuRef: the readable definition of each operator, in plain NumPy."""

from armnn_py.backends.reference import detection, elementwise, image, movement, reduction, weighted  # noqa: F401
from armnn_py.backends.reference.backend import ReferenceBackend as create  # noqa: N813
from armnn_py.backends.reference.evaluation import defines, evaluate

__all__ = ["create", "defines", "evaluate"]
