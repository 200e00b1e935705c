"""Small TFLite models with control flow, variables and free dimensions, written from scratch."""

import numpy as np

from armnn_py.parsers import record
from armnn_py.parsers.writer import write


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


class Graph:
    """Builds one subgraph. Tensors are their indices, and -1 in a shape is a free dimension."""

    def __init__(self):
        self.record = record.Subgraph([], [], [], [])

    def tensor(self, shape=(), type="FLOAT32", name=None, **fields):
        index = len(self.record.tensors)
        signature = list(shape) if -1 in shape else None
        sizes = [1 if size == -1 else size for size in shape]
        self.record.tensors.append(
            record.Tensor(name or f"t{index}", sizes, type, shape_signature=signature, **fields)
        )
        return index

    def input(self, shape=(), type="FLOAT32", name=None, **fields):
        self.record.inputs.append(self.tensor(shape, type, name, **fields))
        return self.record.inputs[-1]

    def constant(self, value, dtype=None):
        self.record.tensors.append(record.Tensor.of(f"t{len(self.record.tensors)}", np.asarray(value, dtype)))
        return len(self.record.tensors) - 1

    def operator(self, operator, inputs, outputs=(), /, **options):
        self.record.operators.append(record.Operator(operator, list(inputs), list(outputs), options))
        return list(outputs)

    def apply(self, operator, inputs, shape=(), type="FLOAT32", name=None, **options):
        """An operator with one output."""
        return self.operator(operator, inputs, [self.tensor(shape, type, name)], **options)[0]

    def like(self, *tensors):
        """New tensors with the types and shapes of these."""
        return [
            self.tensor(t.shape_signature or t.shape, t.type)
            for t in (self.record.tensors[i] for i in tensors)
        ]

    def dense(self, x, depth, shape, name=None, seed=1):
        weights = self.constant(floats(shape[-1], depth, seed=seed) / depth**0.5, np.float32)
        return self.apply("FULLY_CONNECTED", [x, weights, self.constant(floats(shape[-1]))], shape, name=name)

    def handle(self, name):
        return self.apply("VAR_HANDLE", [], (), "RESOURCE", shared_name=name)

    def loop(self, variables, condition, body):
        return self.operator(
            "WHILE", variables, self.like(*variables), cond_subgraph_index=condition, body_subgraph_index=body
        )

    def next_turn(self, turn):
        return self.apply("ADD", [turn, self.constant(1, np.int32)], (), "INT32")

    def gives(self, *outputs):
        self.record.outputs = list(outputs)
        return self


def tflite(*graphs, signatures=()):
    return write(record.Model([graph.record for graph in graphs], list(signatures)))


def classifier(batch=1, reshape_batch=None, width=8):
    """relu(dense(x)), then a dense layer. `reshape_batch` bakes a batch size into a RESHAPE."""
    g = Graph()
    x = g.input((batch, width), name="x")
    hidden = g.apply("RELU", [g.dense(x, width, (batch, 6), "linear")], (batch, 6), name="hidden")
    if reshape_batch:
        hidden = g.apply("RESHAPE", [hidden, g.constant([reshape_batch, 6], np.int32)], (reshape_batch, 6))
    return tflite(g.gives(g.dense(hidden, 6, (reshape_batch or batch, 3), "y")))


def quantized_classifier():
    """An int8 dense layer with a scale for each channel."""
    g, scales = Graph(), [0.01, 0.02, 0.015]
    x = g.input((1, 8), "INT8", "x", scale=[0.05], zero_point=[3])
    weights = g.tensor(
        (3, 8), "INT8", data=(floats(3, 8) * 40).astype(np.int8), scale=scales, zero_point=[0] * 3
    )
    bias = g.tensor(
        (3,),
        "INT32",
        data=np.array([50, -90, 7], np.int32),
        scale=[0.05 * s for s in scales],
        zero_point=[0] * 3,
    )
    y = g.tensor((1, 3), "INT8", "y", scale=[0.1], zero_point=[-5])
    return tflite(g.gives(*g.operator("FULLY_CONNECTED", [x, weights, bias], [y])))


def sparse_classifier():
    g = Graph()
    vectors = {"array_segments": [0, 1, 3], "array_indices": [2, 0, 3]}
    columns = {f"{key}_type": "Int32Vector" for key in vectors} | {
        key: {"values": v} for key, v in vectors.items()
    }
    layout = {
        "traversal_order": [0, 1],
        "dim_metadata": [{"format": "DENSE", "dense_size": 2}, {"format": "SPARSE_CSR"} | columns],
    }
    weights = g.apply("DENSIFY", [g.tensor((2, 4), data=floats(3), sparsity=layout)], (2, 4))
    return tflite(g.gives(g.apply("FULLY_CONNECTED", [g.input((1, 4)), weights, -1], (1, 2))))


def for_edge_tpu():
    g = Graph()
    g.gives(g.apply("edgetpu-custom-op", [g.input((2,))], (2,)))
    g.record.operators[0].custom_options = b""
    return tflite(g)


def two_inputs():
    g = Graph()
    a, b = g.input((-1, 3), name="a"), g.input((-1, 3), name="b")
    less, more = g.apply("SUB", [a, b], (-1, 3), name="less"), g.apply("ADD", [a, b], (-1, 3), name="more")
    signature = record.Signature("main", 0, {"right": b, "left": a}, {"sum": more, "difference": less})
    return tflite(g.gives(less, more), signatures=[signature])


def positive_rows():
    """A dense layer on the rows whose first value is positive: their number depends on data."""
    g = Graph()
    x = g.input((5, 4), name="x")
    first = g.apply("GATHER", [x, g.constant(0, np.int32)], (5,), axis=1)
    places = g.apply(
        "WHERE", [g.apply("GREATER", [first, g.constant(0, np.float32)], (5,), "BOOL")], (-1, 1), "INT64"
    )
    return tflite(g.gives(g.dense(g.apply("GATHER_ND", [x, places], (-1, 4)), 4, (-1, 2), "y")))


def counted(*others):
    """A condition on (turn, turns, *others), each of `others` a shape and a type."""
    g = Graph()
    turn, turns = g.input((), "INT32"), g.input((), "INT32")
    for other in others:
        g.input(*other)
    return g.gives(g.apply("LESS", [turn, turns], (), "BOOL"))


def repeated(step, shape, *callees):
    """Applies `step(graph, x)` to x, `turns` times."""
    main, body = Graph(), Graph()
    turns, x = main.input((), "INT32", "turns"), main.input(shape, name="x")
    result = main.loop([main.constant(0, np.int32), turns, x], 1, 2)[2]
    main.record.tensors[result].name = "y"
    turn, turns, x = body.input((), "INT32"), body.input((), "INT32"), body.input(shape)
    body.gives(body.next_turn(turn), turns, step(body, x))
    return tflite(main.gives(result), counted((shape,)), body, *callees)


def dense_loop():
    return repeated(lambda g, x: g.apply("TANH", [g.dense(x, 4, (-1, 4))], (-1, 4)), (-1, 4))


def growing_loop():
    return repeated(lambda g, x: g.apply("CONCATENATION", [x, g.dense(x, 4, (-1, 4))], (-1, 4)), (-1, 4))


def nested_loop():
    """The inner loop also takes `turns` turns."""
    body = Graph()
    turn, turns, x = body.input((), "INT32"), body.input((), "INT32"), body.input((2,))
    body.gives(body.next_turn(turn), turns, body.apply("ADD", [x, body.constant([1, 2], np.float32)], (2,)))
    return repeated(
        lambda g, x: g.loop([g.constant(0, np.int32), g.record.inputs[1], x], 3, 4)[2],
        (2,),
        counted(((2,),)),
        body,
    )


def branches():
    """Negates x, or doubles its length."""
    main, then, other = Graph(), Graph(), Graph()
    inputs = main.input((1,), "BOOL", "flag"), main.input((3,), name="x")
    main.gives(main.apply("IF", inputs, (-1,), name="y", then_subgraph_index=1, else_subgraph_index=2))
    then.gives(then.apply("NEG", [then.input((3,))], (3,)))
    other.gives(other.apply("CONCATENATION", [other.input((3,))] * 2, (6,)))
    return tflite(main, then, other)


def composite():
    """The same composite twice over."""
    main, inner = Graph(), Graph()
    x = main.input((2, 4), name="x")
    for name in ("half", "y"):
        (x,) = main.operator(
            "STABLEHLO_COMPOSITE", [x], [main.tensor((2, 4), name=name)],
            name="test.block", decomposition_subgraph_index=1, composite_attributes=(0, 0, 1, 0, 0, 36, 1),
        )  # fmt: skip
    return tflite(main.gives(x), inner.gives(inner.dense(inner.input((2, 4)), 4, (2, 4))))


def _initializer(shape=(1, 2)):
    g = Graph()
    g.operator(
        "ASSIGN_VARIABLE", [g.handle("total"), g.apply("NEG", [g.constant([[-10, -20]], np.float32)], shape)]
    )
    return g


def _accumulate(g, handle, x, name=None):
    total = g.apply("ADD", [g.apply("READ_VARIABLE", [handle], (1, 2)), x], (1, 2), name=name)
    g.operator("ASSIGN_VARIABLE", [handle, total])
    return total


def accumulator():
    """A total that starts at (10, 20), with signatures to add to it, read it and set it."""
    add, read, put = Graph(), Graph(), Graph()
    for g in (add, read, put):
        g.operator("CALL_ONCE", [], init_subgraph_index=3)
    add.gives(_accumulate(add, add.handle("total"), add.input((1, 2), name="x"), "y"))
    read.gives(read.apply("READ_VARIABLE", [read.handle("total")], (1, 2)))
    value = put.input((1, 2))
    put.operator("ASSIGN_VARIABLE", [put.handle("total"), value])
    put.gives(put.apply("NEG", [value], (1, 2)))
    signatures = [
        record.Signature("add", 0, {"step": add.record.inputs[0]}, {"total": add.record.outputs[0]}),
        record.Signature("read", 1, {}, {"total": read.record.outputs[0]}),
        record.Signature("set", 2, {"value": value}, {"negated": put.record.outputs[0]}),
    ]
    return tflite(add, read, put, _initializer(), signatures=signatures)


def accumulating_loop(*, passes_handle):
    """Adds x to a variable on each turn. The body is given its handle, or makes its own."""
    main, body = Graph(), Graph()
    main.operator("CALL_ONCE", [], init_subgraph_index=3)
    turns, x, handle = main.input((), "INT32", "turns"), main.input((1, 2), name="x"), main.handle("total")
    results = main.loop([main.constant(0, np.int32), turns, x, *[handle] * passes_handle], 1, 2)
    main.gives(main.apply("READ_VARIABLE", [results[3] if passes_handle else handle], (1, 2), name="y"))
    turn, turns, x = body.input((), "INT32"), body.input((), "INT32"), body.input((1, 2))
    handle = body.input((), "RESOURCE") if passes_handle else body.handle("total")
    _accumulate(body, handle, x)
    body.gives(body.next_turn(turn), turns, x, *[handle] * passes_handle)
    return tflite(main, counted(((1, 2),), *[((), "RESOURCE")] * passes_handle), body, _initializer())


def history():
    """Appends x to a variable, whose shape therefore changes."""
    g = Graph()
    g.operator("CALL_ONCE", [], init_subgraph_index=1)
    x, handle = g.input((1, 2), name="x"), g.handle("total")
    rows = g.apply("CONCATENATION", [g.apply("READ_VARIABLE", [handle], (-1, 2)), x], (-1, 2), name="y")
    g.operator("ASSIGN_VARIABLE", [handle, rows])
    return tflite(g.gives(rows), _initializer())


def rnn():
    """Its hidden state is a variable tensor."""
    g = Graph()
    x, hidden = g.input((1, 3), name="x"), g.tensor((1, 4), name="hidden", is_variable=True)
    weights = [g.constant(floats(*shape, seed=len(shape)) / 2) for shape in ((4, 3), (4, 4), (4,))]
    return tflite(
        g.gives(g.apply("RNN", [x, *weights, hidden], (1, 4), name="y", fused_activation_function="TANH"))
    )
