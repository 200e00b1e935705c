"""Seeded .tflite models of one recurrent operator, with float, dynamic-range or integer weights."""

import numpy as np

from armnn_py import Quantization, TensorInfo
from armnn_py.parsers import record
from armnn_py.parsers.writer import write

INPUT = Quantization(1 / 100, 9)
STATE = Quantization(1 / 110, -3)
HIDDEN = Quantization(1 / 125, 2)
CELL = Quantization(2**-11)


class OneOperator:
    """Each method adds a tensor and gives its index."""

    def __init__(self, form, seed=0):
        self.form, self.rng = form, np.random.default_rng(seed)
        self.tensors, self.inputs, self.outputs = [], [], []

    def add(self, source, quantization=None):
        self.tensors.append(record.Tensor.of(f"t{len(self.tensors)}", source, quantization))
        return len(self.tensors) - 1

    def data(self, shape, quantization, dtype=np.int8):
        return self.add(TensorInfo(shape, dtype, quantization) if self.form == "int8" else TensorInfo(shape))

    def input(self, *shape):
        self.inputs.append(self.data(shape, INPUT))
        return self.inputs[-1]

    def output(self, *shape, quantization=STATE):
        self.outputs.append(self.data(shape, quantization))

    def state(self, *shape, quantization=STATE, dtype=np.int8):
        index = self.data(shape, quantization, dtype)
        self.tensors[index].is_variable = True
        return index

    def constant(self, real, dtype, scale):
        info = TensorInfo(real.shape, dtype, Quantization(scale))
        return self.add(info.quantize(real), info.quantization)

    def weights(self, *shape, integer=np.int8, hybrid=True, mean=0):
        real = self.rng.normal(mean, 0.25, shape).astype(np.float32)
        if self.form == "float" or (self.form == "hybrid" and not hybrid):
            return self.add(real)
        dtype = integer if self.form == "int8" else np.int8
        return self.constant(real, dtype, abs(real).max() / min(np.iinfo(dtype).max, 2000))

    def bias(self, size, weights, factor):
        """In an integer model its scale is that of `weights`, times `factor`."""
        real = self.rng.normal(0, 0.3, size).astype(np.float32)
        if self.form != "int8":
            return self.add(real)
        return self.constant(real, np.int32, self.tensors[weights].scale[0] * factor)

    def finish(self, name, inputs, intermediates=(), **options):
        operator = record.Operator(name, inputs, self.outputs, options, intermediates)
        return write(record.Model([record.Subgraph(self.tensors, [operator], self.inputs, self.outputs)]))


BATCH, STEPS, SIZE, UNITS = 2, 5, 7, 16


def leading(name, time_major):
    return (BATCH,) if "SEQUENCE" not in name else (STEPS, BATCH) if time_major else (BATCH, STEPS)


def _gates(features, make):
    return [record.ABSENT if gate == 0 and "coupled" in features else make(gate) for gate in range(4)]


def _lstm_tensors(m, features):
    """The 17 weights, 2 states and 4 norm weights of one direction, and its output size."""
    size = 6 if "projection" in features else UNITS
    if m.form == "int8" and "peephole" in features:
        size = UNITS  # LiteRT applies only as many integer peephole weights as there are outputs.
    absent = [record.ABSENT] * 4
    weights = _gates(features, lambda _: m.weights(UNITS, SIZE))
    if "diagonal" in features:
        recurrent = _gates(features, lambda _: m.weights(UNITS, hybrid=False))
    else:
        recurrent = _gates(features, lambda _: m.weights(UNITS, size))
    peepholes, norms, projection = absent[:3], absent, absent[:2]
    if "peephole" in features:
        peepholes = _gates(features, lambda _: m.weights(UNITS, integer=np.int16))[:3]
    if "norm" in features:
        norms = _gates(features, lambda _: m.weights(UNITS, integer=np.int16, hybrid=False, mean=0.6))
        biases = _gates(features, lambda gate: m.bias(UNITS, norms[gate], 1 / 1024))
    else:
        biases = _gates(features, lambda gate: m.bias(UNITS, weights[gate], INPUT.scales[0]))
    if "projection" in features:
        matrix = m.weights(size, UNITS)
        projection = [matrix, m.bias(size, matrix, HIDDEN.scales[0]) if "bias" in features else record.ABSENT]
    states = [m.state(BATCH, size), m.state(BATCH, UNITS, quantization=CELL, dtype=np.int16)]
    return [*weights, *recurrent, *peepholes, *biases, *projection], states, norms, size


def lstm(name, form, features=(), **options):
    m = OneOperator(form)
    lead = leading(name, options.get("time_major"))
    x = m.input(*lead, SIZE)
    weights, states, norms, size = _lstm_tensors(m, features)
    m.output(*lead, size)
    intermediates = []
    if form == "int8":
        intermediates = [m.data([0], Quantization(scale), np.int16) for scale in (2e-4, 3e-4, 2.5e-4, 4e-4)]
        intermediates.append(m.data([0], HIDDEN if "projection" in features else STATE))
    options = {"fused_activation_function": "TANH"} | options
    return m.finish(name, [x, *weights, *states, *norms], intermediates, **options)


def basic_lstm(form):
    m = OneOperator(form)
    signal, cell = Quantization(1 / 128, 128), Quantization(2**-11)
    states = [m.data((BATCH, UNITS), signal, np.uint8), m.data((BATCH, UNITS), cell, np.int16)]
    m.inputs = [m.data((BATCH, SIZE), signal, np.uint8), *states]
    weights = m.weights(4 * UNITS, SIZE + UNITS)
    if form == "int8":
        signed = m.tensors[weights]
        weights = m.add(signed.value.view(np.uint8) ^ 128, Quantization(signed.scale, 128))
    inputs = [m.inputs[0], states[0], weights, m.bias(4 * UNITS, weights, 1 / 128), states[1]]
    results = [
        m.data((BATCH, UNITS), signal, np.uint8),
        m.data((BATCH, UNITS), cell, np.int16),
        m.data((BATCH, SIZE + UNITS), signal, np.uint8),
        m.data((BATCH, 4 * UNITS), Quantization(2**-12), np.int16),
    ]
    operator = record.Operator(
        "LSTM", inputs, results, {"fused_activation_function": "TANH", "kernel_type": "BASIC"}
    )
    return write(record.Model([record.Subgraph(m.tensors, [operator], m.inputs, results[:1])]))


def _rnn_tensors(m):
    return [m.weights(UNITS, SIZE), m.weights(UNITS, UNITS), m.bias(UNITS, None, 0), m.state(BATCH, UNITS)]


def rnn(name, form, **options):
    m = OneOperator(form)
    lead = leading(name, options.get("time_major"))
    m.output(*lead, UNITS)
    return m.finish(name, [m.input(*lead, SIZE), *_rnn_tensors(m)], **options)


def bidirectional(name, form, aux, features=(), **options):
    """`aux` is None, "weighted" for an input with weights of its own, or "backward"."""
    m = OneOperator(form)
    lead = leading(name, options["time_major"])
    inputs = [m.input(*lead, SIZE)]
    second = m.input(*lead, SIZE) if aux else record.ABSENT

    def aux_weights(_=None):
        return m.weights(UNITS, SIZE) if aux == "weighted" else record.ABSENT

    if name.endswith("RNN"):
        inputs, size = (
            [*inputs, *_rnn_tensors(m), *_rnn_tensors(m), second, aux_weights(), aux_weights()],
            UNITS,
        )
    else:
        (forward, first_states, _, size), (backward, second_states, _, _) = (
            _lstm_tensors(m, features) for _ in "fb"
        )
        inputs += [*forward, *backward, *first_states, *second_states, second]
        inputs += _gates(features, aux_weights) + _gates(features, aux_weights)
    for width in [2 * size] if options["merge_outputs"] else [size, size]:
        m.output(*lead, width)
    return m.finish(name, inputs, fused_activation_function="TANH", **options)


def svdf(form, has_bias, **options):
    m = OneOperator(form)
    filters, memory, scale = UNITS * options["rank"], 4, 2**-12
    inputs = [m.input(BATCH, SIZE), m.weights(filters, SIZE), m.weights(filters, memory, integer=np.int16)]
    inputs.append(m.bias(UNITS, inputs[2], scale) if has_bias else record.ABSENT)
    inputs.append(m.state(BATCH, filters * memory, quantization=Quantization(scale), dtype=np.int16))
    m.output(BATCH, UNITS)
    return m.finish("SVDF", inputs, **options)
