"""BoundingBoxTransform."""

from __future__ import annotations

from armnn_py.backends.opencl import variants
from armnn_py.backends.opencl.epilogue import Epilogue
from armnn_py.backends.opencl.expressions import c_type, literal
from armnn_py.backends.opencl.launch import Argument, Launch, Macros, Upload, launches
from armnn_py.backends.reference.boxes import box_factor_table
from armnn_py.graph import Layer
from armnn_py.ops.boxes import BoundingBoxTransform


@launches(BoundingBoxTransform)
def box_transform(op: BoundingBoxTransform, layer: Layer) -> list[Launch]:
    (boxes, deltas), output = layer.input_infos, layer.output.info
    count = output.size // 4
    geometry: Macros = {
        "X_TYPE": c_type(boxes),
        "DELTA_TYPE": c_type(deltas),
        "QUANTIZED": boxes.is_quantized,
        "COUNT": count,
        "CLASSES": deltas.shape[-1] // 4,
    }
    constants: Macros = {
        "BOX_SCALE": literal(boxes.scale or 1),
        "INVERSE_BOX_SCALE": literal(1 / (boxes.scale or 1)),
        "INVERSE_SCALE": literal(1 / op.scale),
        "FINAL_SCALE": literal(op.scale if op.apply_scale else 1),
        "WEIGHTS": ", ".join(map(literal, op.weights)),
        "CLIP": literal(op.bbox_xform_clip),
        "END_OFFSET": bool(op.correct_transform_coords),
        "LAST_PIXEL": ", ".join(map(literal, op.last_pixel)),
    }
    inputs: list[Argument] = [*layer.sources]
    if boxes.is_quantized:
        inputs.append(Upload(lambda: box_factor_table(op, deltas), (op, deltas.quantization)))
    epilogue = Epilogue().round(output)
    return [
        Launch("box_transform", layer.output, inputs, geometry, variants.flat(count), epilogue, constants)
    ]
