"""Turns the published MobileNet-SSD .caffemodel into the .npy folder that `ssd_mobilenet` reads."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np

from armnn_py.builder.models.ssd import ssd_mobilenet
from armnn_py.builder.weights import Arrays
from armnn_py.errors import MalformedModelError, located, require
from armnn_py.files import FilePath, accessing, read_bytes
from armnn_py.graph import Array, Shape

# Field numbers in caffe.proto.
_NET_LAYER, _LAYER_NAME, _LAYER_BLOBS, _BLOB_DATA, _BLOB_SHAPE, _SHAPE_DIM = 100, 1, 7, 5, 7, 1
_EPSILON = 1e-5


def convert_caffemodel(path: FilePath, folder: FilePath) -> list[Path]:
    """Writes the weights into `folder`, once all of them are known to fit, and lists the files."""
    data = memoryview(read_bytes(path))
    with located(path):
        weights = _Recorded(_renamed(_blobs(data)), "the model")
        _ = ssd_mobilenet(weights).network
    files = {Path(folder, f"{name}.npy"): array for name, array in weights.used.items()}
    with accessing(folder, "write"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for file, array in files.items():
            np.save(file, array[:, 0] if file.name.endswith("_dw_w.npy") else array)
    return list(files)


class _Recorded(Arrays):
    def __init__(self, arrays: dict[str, Array], place: str) -> None:
        super().__init__(arrays, place)
        self.used: dict[str, Array] = {}

    def load(self, name: str, shape: Shape) -> Array:
        return self.used.setdefault(name, super().load(name, shape))


def _renamed(layers: dict[str, list[Array]]) -> dict[str, Array]:
    """Caffe's blobs under the Compute Library's file names."""
    arrays: dict[str, Array] = {}
    for name, blobs in layers.items():
        prefix = name.replace("/", "_")
        match blobs:
            case [mean, variance, count] if name.endswith("/bn") and count.size == 1:
                factor = 1 / count.item() if count.item() else 0
                found = {"mean": mean * factor, "var": variance * factor}
            case [weights, bias] if name.endswith("/scale") or "_mbox_" in name:
                found = {"w": weights, "b": bias}
            case [weights, bias]:  # Batch normalization was merged away, so it becomes one that only adds.
                ones = np.ones_like(bias)
                found = {
                    "w": weights,
                    "bn_mean": 0 * ones,
                    "bn_var": ones - _EPSILON,
                    "scale_w": ones,
                    "scale_b": bias,
                }
            case _:
                found = dict(zip("w", blobs, strict=False))
        arrays |= {f"{prefix}_{suffix}": array for suffix, array in found.items()}
    return arrays


def _blobs(net: memoryview) -> dict[str, list[Array]]:
    layers = {}
    for layer in map(_fields, _fields(net)[_NET_LAYER]):
        name = b"".join(layer[_LAYER_NAME]).decode(errors="replace")
        with located(f"layer {name!r}"):
            layers[name] = [_array(_fields(blob)) for blob in layer[_LAYER_BLOBS]]
    return layers


def _array(blob: dict[int, list[memoryview]]) -> Array:
    data, shape = b"".join(blob[_BLOB_DATA]), []
    packed = memoryview(b"".join(_fields(memoryview(b"".join(blob[_BLOB_SHAPE])))[_SHAPE_DIM]))
    while packed:
        size, packed = _varint(packed)
        shape.append(size)
    try:
        return np.frombuffer(data, "<f4").reshape(shape)
    except ValueError:
        raise MalformedModelError(
            f"a blob of {len(data)} bytes is no float32 array of shape {shape}"
        ) from None


def _fields(message: memoryview) -> dict[int, list[memoryview]]:
    """The strings, packed arrays and inner messages of a protocol buffer, by field number."""
    fields = defaultdict(list)
    while message:
        key, message = _varint(message)
        require(key & 7 in (0, 1, 2, 5), "is not a .caffemodel, which is a binary protocol buffer")
        if key & 7 in (0, 2):
            value, message = _varint(message)
        size = {0: 0, 1: 8, 5: 4}[key & 7] if key & 7 != 2 else value
        require(size <= len(message), f"is cut short: a field has {len(message)} of its {size} bytes")
        if key & 7 == 2:
            fields[key >> 3].append(message[:size])
        message = message[size:]
    return fields


def _varint(data: memoryview) -> tuple[int, memoryview]:
    """The number at the start of `data`, and what follows it."""
    value = 0
    for index, byte in enumerate(data[:10]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, data[index + 1 :]
    raise MalformedModelError("is cut short or is not a .caffemodel: a number does not end")
