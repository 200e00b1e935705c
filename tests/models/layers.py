"""The numeric contract within a model: each operator alone, and the same bytes however it is run."""

import dataclasses
import platform

import numpy as np

import armnn_py as ann
from armnn_py import parsers
from armnn_py.parsers import record
from armnn_py.parsers.writer import write
from tests.models import contract
from tests.models.litert import LiteRT

SAME_BYTES_AS_LITERT = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
"""In 8 bits, on x86, LiteRT's default kernels round these as the contract defines."""
BACKEND_CHOICES = (["CpuRef"], ["CpuAcc", "CpuRef"])


def assert_same_bytes(network, samples):
    """An integer-only network's outputs do not depend on rewriting, the backend or the thread count."""

    def results(graph, threads):
        run = contract.runner(ann.Runtime(threads).load(graph))
        return [array for sample in samples for array in run(sample)]

    expected = results(ann.optimize(network, "CpuRef", rewrite=False), 1)
    plain, fast = (ann.optimize(network, backends) for backends in BACKEND_CHOICES)
    np.testing.assert_equal(results(plain, 1), expected, "after rewriting")
    for threads in (1, 2, 3, 4):
        np.testing.assert_equal(results(fast, threads), expected, f"on CpuAcc, with {threads} threads")


def check_layers(content, sample):
    """Checks each operator on the inputs that LiteRT gave it, and counts them. No control flow."""
    subgraph = parsers.read(content).subgraphs[0]
    tensors, values = subgraph.tensors, dict(zip(subgraph.inputs, sample, strict=True))
    checked = 0
    for number, operator in enumerate(subgraph.operators):
        alone, inputs = _alone(operator, tensors, values)
        expected = LiteRT(write(alone), "default" if inputs else "reference").run(inputs)
        if not inputs:
            for index, value in zip(operator.outputs, expected, strict=True):
                tensors[index].data = value
            continue
        values.update(zip(operator.outputs, expected, strict=True))
        if not _follows_whole_model_rule(alone.subgraphs[0]):
            _check_operator(alone, inputs, expected, f"operator {number} ({operator.name})")
            checked += 1
    return checked


def _alone(operator, tensors, values):
    """A model of one operator, and its inputs."""
    roles = {role: getattr(operator, role) for role in ("inputs", "outputs", "intermediates")}
    used = sorted({index for indices in roles.values() for index in indices} - {record.ABSENT})
    places = {record.ABSENT: record.ABSENT} | {index: place for place, index in enumerate(used)}
    operator = dataclasses.replace(operator, **{role: [places[i] for i in roles[role]] for role in roles})
    given = [index for index in dict.fromkeys(roles["inputs"]) if index in values]
    kept = [dataclasses.replace(tensors[index], shape_signature=None) for index in used]
    for index in given:
        kept[places[index]].shape = values[index].shape
    subgraph = record.Subgraph(kept, [operator], [places[index] for index in given], operator.outputs)
    return record.Model([subgraph]), [values[index] for index in given]


def _follows_whole_model_rule(subgraph):
    """Dynamic-range layers and the integer LSTM do."""
    quantized = [tensor for tensor in subgraph.tensors if tensor.info.is_quantized]
    is_float = all(subgraph.tensors[index].info.is_float for index in (*subgraph.inputs, *subgraph.outputs))
    return quantized and (is_float or subgraph.operators[0].name.endswith("LSTM"))


def _check_operator(model, inputs, expected, place):
    (subgraph,) = model.subgraphs
    results = [
        contract.runner(ann.load(write(model), backends=names, threads=2))(inputs)
        for names in BACKEND_CHOICES
    ]
    for position, index in enumerate(subgraph.outputs):
        info, wanted = subgraph.tensors[index].info, expected[position]
        plain, fast = (outputs[position] for outputs in results)
        if info.is_float:
            contract.assert_float_close(plain, wanted, f"{place} on CpuRef")
            contract.assert_float_close(fast, wanted, f"{place} on CpuAcc")
            continue
        np.testing.assert_array_equal(fast, plain, f"{place} on CpuAcc and CpuRef", strict=True)
        is_defined = subgraph.operators[0].name in SAME_BYTES_AS_LITERT and info.dtype.itemsize == 1
        if not info.is_quantized or (is_defined and platform.machine() == "x86_64"):
            np.testing.assert_array_equal(plain, wanted, place, strict=True)
            continue
        steps = _steps(plain, LiteRT(write(model), "reference").run(inputs)[position])
        if steps > 1:
            steps = min(steps, _steps(plain, info.quantize(_in_float(model, inputs)[position])))
        contract.assert_at_most(steps, 1, place, "steps")


def _steps(a, b):
    return np.abs(a.astype(np.int64) - b).max(initial=0)


def _in_float(model, inputs):
    """The operator's real results, from LiteRT's float kernel."""
    (subgraph,) = model.subgraphs

    def widened(tensor):
        if not tensor.info.is_quantized:
            return tensor
        real = tensor.info.dequantize(tensor.value) if tensor.is_constant else ann.TensorInfo(tensor.shape)
        return record.Tensor.of(tensor.name, real)

    real = [
        subgraph.tensors[index].info.dequantize(x) for index, x in zip(subgraph.inputs, inputs, strict=True)
    ]
    twin = dataclasses.replace(subgraph, tensors=list(map(widened, subgraph.tensors)))
    return LiteRT(write(record.Model([twin])), "reference").run(real)
