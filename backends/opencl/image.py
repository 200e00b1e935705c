"""Pooling and resizing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from armnn_py import ops
from armnn_py.backends.interface import decline_unless
from armnn_py.backends.opencl import reduction, variants
from armnn_py.backends.opencl.epilogue import Epilogue
from armnn_py.backends.opencl.expressions import c_type, literal
from armnn_py.backends.opencl.launch import Argument, Launch, Macros, Upload, launches
from armnn_py.backends.reference.reduction import rescale
from armnn_py.graph import Array, Layer, Shape
from armnn_py.ops.window import Window


def window_macros(windows: Sequence[Window], source: Shape, output: Shape) -> dict[str, int | str]:
    """The geometry of a window that slides over NHWC `source` to give `output`."""
    rows, columns = windows
    reach = max(w.before + w.size + w.after + w.span + 8 * w.stride for w in windows)
    decline_unless(max(reach, rows.kernel * columns.kernel) < 2**30, "its window is too large to index")
    macros: dict[str, int | str] = {"PAD_TOP": rows.before, "PAD_LEFT": columns.before}
    for axis, (side, window) in enumerate({"HEIGHT": rows, "WIDTH": columns}.items(), 1):
        macros |= {side: source[axis], f"OUT_{side}": output[axis], f"KERNEL_{side}": window.kernel}
        macros |= {f"STRIDE_{side}": window.stride, f"DILATION_{side}": window.dilation}
    return macros


@launches(ops.Pooling2d)
def pooling(op: ops.Pooling2d, layer: Layer) -> list[Launch]:
    (data,), output = layer.input_infos, layer.output.info
    decline_unless(op.algorithm != "L2" or data.is_float, "square roots differ between devices")
    windows = op.windows(data)
    if op.algorithm != "L2" and all(w.kernel == w.size and not (w.before or w.after) for w in windows):
        return [reduction.fold(layer, "Max" if op.algorithm == "Max" else "Mean", (1, 2), op.bounds)]

    geometry: Macros = {
        **window_macros(windows, data.shape, output.shape),
        "X_TYPE": c_type(data),
        "SUM_TYPE": reduction.sum_type(data, op.size[0] * op.size[1]),
        "COUNT": output.size,
        "CHANNELS": data.shape[3],
        "COUNT_PADDING": op.count_padding,
        "IS_MAX": op.algorithm == "Max",
        "IS_L2": op.algorithm == "L2",
    }
    epilogue = Epilogue().recode(data, output) if op.algorithm == "Max" else Epilogue().round(output)
    epilogue.clamp(output, op.bounds)
    constants: Macros = {"X_ZERO": data.zero_point, "RESCALE": literal(rescale(data, output))}
    return [
        Launch("pool", layer.output, layer.sources, geometry, variants.flat(output.size), epilogue, constants)
    ]


@launches(ops.Resize)
def resize(op: ops.Resize, layer: Layer) -> list[Launch]:
    (data,), output = layer.input_infos, layer.output.info
    _, height, width, channels = data.shape

    def samples() -> Array:
        """[first index, second index, weight] by output rows, then output columns."""
        return np.hstack([op.samples(height, op.size[0]), op.samples(width, op.size[1])])

    neighbours = Upload(lambda: samples()[:2].T.astype(np.int32), (op, height, width, "neighbours"))
    weights = Upload(lambda: samples()[2].astype(np.float32), (op, height, width, "weights"))
    geometry: Macros = {
        "X_TYPE": c_type(data),
        "IS_BILINEAR": op.method == "Bilinear",
        "COUNT": output.size,
        "CHANNELS": channels,
        "HEIGHT": height,
        "WIDTH": width,
        "OUT_HEIGHT": op.size[0],
        "OUT_WIDTH": op.size[1],
    }
    if op.method == "Bilinear":
        epilogue = Epilogue().scale(rescale(data, output)).round(output)
    else:
        epilogue = Epilogue().recode(data, output)
    inputs: list[Argument] = [*layer.sources, neighbours, weights]
    ways = variants.flat(output.size)
    return [Launch("resize", layer.output, inputs, geometry, ways, epilogue, {"X_ZERO": data.zero_point})]
