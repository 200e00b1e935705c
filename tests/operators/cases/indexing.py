"""Gathering, scattering, segments, and tensors made from shapes."""

import numpy as np

from tests.operators.cases.weighted import weights
from tests.operators.drawing import EVERY, NUMBERS, SAME, Case, draws, given

PLAIN = ("float32", "int32", "int64")


def coordinates(d, leading, sizes, dtype=None):
    return d.indices([*leading, len(sizes)], sizes, dtype)


@draws("GATHER", *EVERY)
def gather(d):
    shape = d.shape()
    axis = d.axis(len(shape))
    batch_dims = d.choice(0, d.integer(0, axis % len(shape)))
    indices = d.indices([*shape[:batch_dims], *d.shape(0, 2)], shape[axis])
    return Case(
        [d.data(shape), d.choice(indices, d.stored(indices))], {"axis": axis, "batch_dims": batch_dims}
    )


@draws("GATHER_ND", *EVERY)
def gather_nd(d):
    shape = d.shape()
    return Case([d.data(shape), coordinates(d, d.shape(0, 2), shape[: d.integer(1, len(shape))])])


@draws("EMBEDDING_LOOKUP", *NUMBERS, "dynamic")
def embedding_lookup(d):
    shape = d.shape(2, 3)
    table = weights(d, shape) if d.type == "dynamic" else d.stored(d.data(shape))
    output = "float32" if d.type == "dynamic" else SAME
    return Case([d.indices([d.length()], shape[0], "int32"), table], outputs=[output])


@draws("SCATTER_ND", *PLAIN, "plain-uint8", "plain-int8", "bool")
def scatter_nd(d):
    shape, leading = d.shape(), d.shape(1, 2)
    depth = d.integer(1, len(shape))
    updates = d.data([*leading, *shape[depth:]])
    operands = [coordinates(d, leading, shape[:depth], "int32"), updates, d.parameter(shape)]
    return Case(operands, outputs=[updates.info])


@draws("SPARSE_TO_DENSE", *PLAIN, "uint8", "int8")
def sparse_to_dense(d):
    shape, count, default = d.shape(), d.length(), d.data([])
    indices = coordinates(d, [count], shape) if len(shape) > 1 else d.indices([count], shape[0])
    values = d.data(d.choice([], [count]), like=default)
    return Case([indices, d.parameter(shape), values, default], outputs=[default.info])


@draws("DYNAMIC_UPDATE_SLICE", *EVERY)
def dynamic_update_slice(d):
    x = d.data(d.shape())
    update = d.data([d.integer(1, size) for size in x.shape], like=x)
    return Case([x, update, given([d.integer(-1, size) for size in x.shape], d.choice("int32", "int64"))])


@draws("REVERSE_SEQUENCE", *PLAIN, "uint8", "16x8")
def reverse_sequence(d):
    shape = d.shape(2)
    steps, batch = d.axes(len(shape), 2)[:2]
    lengths = d.indices([shape[batch]], shape[steps] + 1)
    return Case([d.data(shape), lengths], {"seq_dim": steps, "batch_dim": batch})


@draws("ONE_HOT", *PLAIN, "uint8", "int8", "bool")
def one_hot(d):
    shape, depth, on = d.shape(0, 3), d.length(), d.data([], 1, 2)
    operands = [d.indices(shape, depth + 2), d.parameter(depth), on, d.data([])]
    return Case(operands, {"axis": d.integer(-1, len(shape))}, [on.info])


@draws("SEGMENT_SUM", "float32", "int32")
def segment_sum(d):
    shape = d.shape()
    ids = np.cumsum([0, *d.integers(shape[0] - 1, 0, 1)])
    return Case([d.data(shape), d.parameter(ids)])


@draws(
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", "float32", "int32"
)
def unsorted_segment(d):
    shape, count = [d.integer(1, 3), *d.shape(0, 2)], d.length(3)
    ids = given(d.rng.integers(-1, count, shape[: d.integer(1, 2)]), "int32")
    return Case([d.data(shape, -0.5, 0.5), ids, d.parameter(count)])


@draws("WHERE", *PLAIN, "bool")
def where(d):
    return Case([given(d.rng.random(d.shape()) < d.choice(0, 0.3, 0.8), d.dtype)], outputs=["int64"])


@draws("UNIQUE", *NUMBERS)
def unique(d):
    x, index_type = d.data([3 * d.length()]), d.choice("int32", "int64")
    x = x._replace(data=d.rng.choice(x.data[:5], x.shape))
    return Case([x], {"idx_out_type": index_type.upper()}, [SAME, index_type])


@draws("SHAPE RANK", *EVERY)
def shape(d):
    index_type = d.choice("int32", "int64") if d.name == "SHAPE" else "int32"
    options = {"out_type": index_type.upper()} if d.name == "SHAPE" else {}
    return Case([d.data(d.shape())], options, [index_type])


@draws("ZEROS_LIKE MATRIX_DIAG", *PLAIN)
def from_one_tensor(d):
    return Case([d.data(d.shape(1, 3))])


@draws("MATRIX_SET_DIAG", *NUMBERS)
def matrix_set_diag(d):
    x = d.data(d.shape(2))
    return Case([x, d.data([*x.shape[:-2], min(x.shape[-2:])], like=x)])


@draws("FILL", *EVERY)
def fill(d):
    value = d.data([])
    return Case([d.parameter(d.shape(), d.choice("int32", "int64")), value], outputs=[value.info])


@draws("RANGE", *PLAIN)
def range_(d):
    start, delta = d.integer(-9, 9), d.choice(1, 2, -3) * (0.3 if d.type == "float32" else 1)
    limit = start + delta * d.rng.uniform(0, d.size)
    return Case([d.parameter(value, d.dtype) for value in (start, limit, delta)])


@draws("BROADCAST_ARGS", "int32", "int64")
def broadcast_args(d):
    shape = d.shape()
    return Case([given(d.broadcastable(shape) or [1], d.dtype) for _ in range(2)])
