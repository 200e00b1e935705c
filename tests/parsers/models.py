"""Small models that use each part of the file format."""

import itertools
import json

import numpy as np

import armnn_py as ann
from armnn_py.graph import Quantization, TensorInfo
from armnn_py.parsers.record import Blocks, Model, Operator, Signature, Subgraph, Tensor
from armnn_py.parsers.writer import encode_options, to_document, write


def model(tensors, operators, inputs=(0,), outputs=None, **fields):
    """One subgraph whose output is, by default, its last tensor."""
    outputs = [len(tensors) - 1] if outputs is None else outputs
    return Model([Subgraph(tensors, operators, list(inputs), outputs)], **fields)


def run(record, *arrays):
    """Writes, loads and runs a record, for its outputs in order."""
    loaded = ann.load(write(record), "CpuRef")
    return list(loaded.run(dict(zip(loaded.inputs, arrays, strict=True))).values())


def as_json(record):
    return json.dumps(to_document(record), indent=1, default=list)


def chain(length=2, name="RELU"):
    tensors = [Tensor(f"t{i}", [1, 4]) for i in range(length + 1)]
    return model(tensors, [Operator(name, [i], [i + 1]) for i in range(length)])


def classifier():
    """Quantized convolution, pooling, reshape and softmax, with a signature and metadata."""
    rng = np.random.default_rng(0)
    scales = np.float32([0.01, 0.02, 0.03])

    def activation(name, shape, scale=0.05, zero_point=-3):
        return Tensor.of(name, TensorInfo(shape, np.int8, Quantization(scale, zero_point)))

    tensors = [
        activation("image", [1, 6, 6, 2]),
        Tensor.of("weights", rng.integers(-127, 127, (3, 3, 3, 2), np.int8), Quantization(scales, 0, 0)),
        Tensor.of("bias", np.int32([100, -200, 300]), Quantization(scales * 0.05, 0, 0)),
        activation("features", [1, 3, 3, 3]),
        activation("pooled", [1, 1, 1, 3]),
        Tensor.of("shape", np.int32([1, 3])),
        activation("logits", [1, 3]),
        activation("scores", [1, 3], 1 / 256, -128),
    ]
    strides = {"stride_h": 2, "stride_w": 2}
    operators = [
        Operator("CONV_2D", [0, 1, 2], [3], strides | {"fused_activation_function": "RELU6"}),
        Operator(
            "AVERAGE_POOL_2D", [3], [4], strides | {"padding": "VALID", "filter_height": 3, "filter_width": 3}
        ),
        Operator("RESHAPE", [4, 5], [6]),
        Operator("SOFTMAX", [6], [7], {"beta": 1.0}),
    ]
    signature = Signature("classify", 0, {"x": 0}, {"y": 7})
    return model(tensors, operators, signatures=[signature], metadata={"note": b"hello"})


def free_picture():
    """Pooling that the file's placeholder size of 1 does not fit."""
    tensors = [Tensor(name, [1, 1, 1, 2], shape_signature=[1, -1, -1, 2]) for name in "xyz"]
    options = {"padding": "VALID", "stride_h": 2, "stride_w": 2, "filter_height": 2, "filter_width": 2}
    return model(tensors, [Operator("MAX_POOL_2D", [0], [1], options), Operator("NEG", [1], [2])])


def dense(weights, *extra):
    """A float fully connected layer with these weights."""
    units, depth = weights.shape
    tensors = [Tensor("x", [2, depth]), weights, Tensor("y", [2, units]), *extra]
    return model(tensors, [Operator("FULLY_CONNECTED", [0, 1, -1], [2], version=12)], outputs=[2])


def int4_tensor(values, **fields):
    nibbles = np.append(values, [0] * (values.size % 2)).astype(np.uint8) & 15
    return Tensor("weights", values.shape, "INT4", nibbles[0::2] | nibbles[1::2] << 4, **fields)


def blockwise(values, scales, block, zero_points=None):
    parts = [Tensor.of("scales", scales)] + ([] if zero_points is None else [Tensor.of("zeros", zero_points)])
    blocks = Blocks(parts[0], None if zero_points is None else parts[1], block)
    return dense(int4_tensor(values, blocks=blocks), *parts)


def sparse(matrix, block=(1, 1)):
    """A matrix as compressed rows of dense blocks, made dense and added to the input."""
    rows, columns = (size // step for size, step in zip(matrix.shape, block, strict=True))
    tiles = matrix.reshape(rows, block[0], columns, block[1]).transpose(0, 2, 1, 3)
    kept = tiles.any(axis=(2, 3))
    blocked = [axis for axis in (0, 1) if block[axis] > 1]
    compressed = {
        "format": "SPARSE_CSR",
        "array_segments_type": "Int32Vector",
        "array_segments": {"values": [0, *itertools.accumulate(kept.sum(1).tolist())]},
        "array_indices_type": "Uint8Vector",
        "array_indices": {"values": np.nonzero(kept)[1].tolist()},
    }
    stored = Tensor("sparse", matrix.shape, matrix.dtype.name.upper(), tiles[kept].tobytes())
    stored.sparsity = {
        "traversal_order": list(range(2 + len(blocked))),
        "block_map": blocked,
        "dim_metadata": [
            {"dense_size": rows},
            compressed,
            *({"dense_size": block[axis]} for axis in blocked),
        ],
    }
    tensors = [Tensor("x", matrix.shape), stored, Tensor("dense", matrix.shape), Tensor("y", matrix.shape)]
    return model(tensors, [Operator("DENSIFY", [1], [2]), Operator("ADD", [0, 2], [3])])


def detector():
    options = {
        "max_detections": 3,
        "max_classes_per_detection": 1,
        "num_classes": 2,
        "nms_iou_threshold": 0.5,
    }
    options |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0, "use_regular_nms": True}
    anchors = np.float32([[0.5, x, 1, 1] for x in (0.5, 0.6, 10.5, 100.5)])
    tensors = [Tensor("encodings", [1, 4, 4]), Tensor("scores", [1, 4, 3]), Tensor.of("anchors", anchors)]
    tensors += [Tensor(name) for name in ("boxes", "classes", "confidences", "count")]
    operator = Operator(
        "TFLite_Detection_PostProcess", [0, 1, 2], [3, 4, 5, 6], custom_options=encode_options(options)
    )
    return model(tensors, [operator], inputs=[0, 1, 2], outputs=[3, 4, 5, 6])


def loop():
    """Doubles x, through a composite, until it is at least 100."""
    condition = Subgraph(
        [Tensor("x", [1]), Tensor.of("limit", np.float32([100])), Tensor("go", [1], "BOOL")],
        [Operator("LESS", [0, 1], [2])],
        [0],
        [2],
    )
    operators = [
        Operator("WHILE", [0], [1], {"cond_subgraph_index": 1, "body_subgraph_index": 2}),
        Operator("STABLEHLO_COMPOSITE", [0], [1], {"name": "double", "decomposition_subgraph_index": 3}),
        Operator("ADD", [0, 0], [1]),
    ]
    main, body, double = (Subgraph([Tensor("x", [1]), Tensor("y", [1])], [op], [0], [1]) for op in operators)
    return Model([main, condition, body, double])


def branches(depth=1):
    """IF operators nested `depth` deep, each with the next subgraph as both of its branches."""

    def level(operator):
        return Subgraph(
            [Tensor("c", [1], "BOOL"), Tensor("x", [2]), Tensor("y", [2])], [operator], [0, 1], [2]
        )

    options = ({"then_subgraph_index": i + 1, "else_subgraph_index": i + 1} for i in range(depth))
    return Model(
        [*(level(Operator("IF", [0, 0, 1], [2], o)) for o in options), level(Operator("NEG", [1], [2]))]
    )


def accumulator():
    """Adds its input to a resource variable, which CALL_ONCE sets to ones."""
    handle = Operator("VAR_HANDLE", [], [1], {"shared_name": "total"})
    tensors = [Tensor("x", [2]), Tensor("handle", [], "RESOURCE"), Tensor("old", [2]), Tensor("new", [2])]
    operators = [
        Operator("CALL_ONCE", [], [], {"init_subgraph_index": 1}),
        handle,
        Operator("READ_VARIABLE", [1], [2]),
        Operator("ADD", [0, 2], [3]),
        Operator("ASSIGN_VARIABLE", [1, 3], []),
    ]
    ones = [Tensor.of("ones", np.ones(2, np.float32)), Tensor("handle", [], "RESOURCE")]
    initializer = Subgraph(ones, [handle, Operator("ASSIGN_VARIABLE", [1, 0], [])], [], [])
    return Model([Subgraph(tensors, operators, [0], [3]), initializer])
