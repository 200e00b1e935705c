"""Reductions, softmax, normalization, transforms along axes and suppression."""

import numpy as np

from armnn_py.graph import Quantization, TensorInfo
from tests.operators.cases.elementwise import fixed
from tests.operators.drawing import FITTED, NUMBERS, REAL, SAME, Case, draws, given


@draws("MEAN SUM", *NUMBERS)
@draws("REDUCE_MAX REDUCE_MIN", *NUMBERS, "bool")
@draws("REDUCE_PROD", "float32", "int8", "16x8", "int32", "int64")
@draws("REDUCE_ALL REDUCE_ANY", "bool")
def reduce(d):
    is_short = d.name in ("REDUCE_PROD", "REDUCE_ALL", "REDUCE_ANY")
    shape = d.integers(d.integer(1, 3), 1, 2) if is_short else d.choice(d.shape(), d.image())
    axes = [d.axis(len(shape)) for _ in range(d.integer(1, 3))]
    axes = [1, 2] if len(shape) == 4 and d.flag() else axes
    output = SAME if d.name in ("REDUCE_MAX", "REDUCE_MIN") else FITTED
    return Case([d.data(shape, -1, 2), d.parameter(axes)], {"keep_dims": d.flag()}, [output])


@draws("ARG_MAX ARG_MIN", "float32", "uint8", "int8", "int32", "bool")
def arg_min_max(d):
    shape, index_type = d.shape(), d.choice("int32", "int64")
    axis = d.parameter(d.choice(-1, d.axis(len(shape))), d.choice("int32", "int64"))
    return Case([d.data(shape), axis], {"output_type": index_type.upper()}, [index_type])


@draws("CUMSUM", "float32", "int32", "int64")
def cumsum(d):
    shape = d.shape()
    return Case(
        [d.data(shape), d.parameter(d.axis(len(shape)))], {"exclusive": d.flag(), "reverse": d.flag()}
    )


@draws("TOPK_V2", *NUMBERS)
def top_k(d):
    shape = d.shape()
    return Case(
        [d.data(shape), d.parameter(d.integer(1, shape[-1]))], outputs=[SAME, d.choice("int32", "int16")]
    )


@draws("SOFTMAX", *REAL)
def softmax(d):
    wide = TensorInfo((), np.int16, Quantization(2**-16, -(2**15)))
    output = wide if d.type == "int8" and d.defers else fixed(d, 0, 1)
    return Case([d.data(d.shape())], {"beta": d.choice(1.0, 1.0, 0.5, 2.5)}, [output])


@draws("LOG_SOFTMAX", "float32", "uint8", "int8")
def log_softmax(d):
    return Case([d.data(d.shape())], outputs=[fixed(d, -16, 0)])


@draws("L2_NORMALIZATION", "float32", "uint8", "int8")
def l2_normalization(d):
    return Case([d.data(d.shape())], outputs=[fixed(d, -1, 1)])


@draws("LOCAL_RESPONSE_NORMALIZATION", "float32")
def local_response_normalization(d):
    options = dict(zip(("bias", "alpha", "beta"), d.rng.uniform(0.1, 2, 3), strict=True))
    return Case([d.data(d.image())], options | {"radius": d.integer(0, 20)})


@draws("RFFT2D", "float32")
def rfft2d(d):
    lengths = [2**power for power in (d.integer(0, 3), d.integer(1, 5))]
    return Case([d.data(d.shape(2)), d.parameter(lengths)], outputs=["complex64"])


@draws("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", "float32")
def non_max_suppression(d):
    count, soft = 3 * d.length(), d.name.endswith("V5")
    settings = [d.rng.uniform(0.2, 0.9), d.rng.uniform(0, 0.5), *[d.choice(0, 0.5)] * soft]
    operands = [d.data([count, 4], 0, 1), d.data([count], 0, 1), d.parameter(d.length())]
    operands += [given(setting, np.float32) for setting in settings]
    return Case(operands, outputs=["int32", *["float32"] * soft, "int32"])
