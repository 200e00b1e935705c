"""Well-known networks, written as streams."""

from armnn_py.builder.models.mobilenet import mobilenet_v2
from armnn_py.builder.models.ssd import ssd_mobilenet

__all__ = ["mobilenet_v2", "ssd_mobilenet"]
