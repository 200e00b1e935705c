"""Random MobileNet-SSD weights as a .caffemodel, and OpenCV's reading of it."""

import numpy as np

from armnn_py.builder import RandomWeights
from armnn_py.builder.models import ssd_mobilenet


class DetectingWeights(RandomWeights):
    """Random weights with which some boxes in several classes pass the threshold. It keeps what it gives."""

    def __init__(self):
        super().__init__()
        self.arrays = {}

    def load(self, name, shape):
        values = super().load(name, shape)
        if name.endswith("_conf_b"):
            values[::21] += 2.2  # Most boxes are background, as after training.
        self.arrays[name] = values
        return values


def ssd_arrays():
    weights = DetectingWeights()
    ssd_mobilenet(weights)
    return weights.arrays


def caffe_layers(arrays, count=999.0):
    """Each Caffe layer's blobs. BatchNorm stores sums, and their count as a third blob."""
    layers = {}
    for prefix in (name.removesuffix("_w") for name in arrays if name.endswith("_w") and "scale" not in name):
        name = prefix.replace("_dw", "/dw")
        layers[name] = [arrays[f"{prefix}_w"]]
        if "mbox" in name:
            layers[name].append(arrays[f"{prefix}_b"])
        else:
            sums = [arrays[f"{prefix}_bn_{part}"] * count for part in ("mean", "var")]
            layers[f"{name}/bn"] = [*sums, np.array([count])]
            layers[f"{name}/scale"] = [arrays[f"{prefix}_scale_{part}"] for part in "wb"]
    return layers


def caffemodel(layers):
    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    def field(number, payload):
        return varint(number << 3 | 2) + varint(len(payload)) + payload

    def blob(array):
        shape = field(1, b"".join(map(varint, array.shape)))
        return field(7, field(5, array.astype("<f4").tobytes()) + field(7, shape))

    return b"".join(
        field(100, field(1, name.encode()) + b"".join(map(blob, blobs))) for name, blobs in layers.items()
    )


def opencv_ssd(prototxt, arrays):
    import cv2

    parts = prototxt.read_bytes(), caffemodel(caffe_layers(arrays))
    return cv2.dnn.readNetFromCaffe(*(np.frombuffer(part, np.uint8) for part in parts))
