"""The numeric contract: how near results must be to LiteRT's.

`check_model` applies it to a whole model; `tests.models.layers` applies it to each operator. Every
check raises `AssertionError`, naming the tensor, its distance and the distance allowed.
"""

import numpy as np

from armnn_py import parsers
from tests.models.litert import KERNELS, LiteRT
from tests.support import rms

FLOAT_TOLERANCE = 1e-4
"""A share of the output's RMS."""
SPREAD_FACTOR = 1.5
LEAST_STEPS = 0.6
POOLED_INPUTS = 20
CONFIDENT, SCORE_MARGIN, LEAST_IOU = 0.6, 0.1, 0.8
DETECTION = "TFLite_Detection_PostProcess"


def distance(a, b):
    return rms(np.subtract(a, b, dtype=np.float64))


def assert_at_most(found, allowed, name, unit):
    if not found <= allowed:
        raise AssertionError(f"{name} is off by {found:.3g} {unit}; allowed {allowed:.3g}")


def assert_alike(found, expected, name):
    kinds = [f"{array.dtype}{list(array.shape)}" for array in (found, expected)]
    np.testing.assert_equal(*kinds, name)


def assert_float_close(found, expected, name):
    """The rule for float32. Values that are not finite must be equal."""
    assert_alike(found, expected, name)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite], name)
    found, expected = found[finite], expected[finite]
    assert_at_most(distance(found, expected), FLOAT_TOLERANCE * rms(expected), name, "RMS")


def assert_within_spread(found, default, reference, name, step=1.0):
    """The rule for whole quantized models. An output with no `step` has float32's tolerance as its floor."""
    assert_alike(found, default, name)
    floor = LEAST_STEPS * step if step else FLOAT_TOLERANCE * rms(default)
    allowed = max(SPREAD_FACTOR * distance(default, reference), floor)
    assert_at_most(min(distance(found, default), distance(found, reference)), allowed, name, "RMS")


def assert_share_equal(found, default, reference, name):
    """The rule for indices, such as an arg-max."""
    assert_alike(found, default, name)
    unequal = min(np.mean(found != default), np.mean(found != reference))
    assert_at_most(unequal, SPREAD_FACTOR * np.mean(default != reference), name, "of its elements")


def assert_same_detections(found, default, reference):
    """Each is (boxes, classes, scores, count).

    We find whatever both of LiteRT's kernel sets are confident of, and one of them finds whatever we are.
    """
    ours, *theirs = (_detections(*outputs[:3]) for outputs in (found, default, reference))
    agreed = [row for row in theirs[0] if _is_among(row, theirs[1], CONFIDENT)]
    for rows, others, owner in ((agreed, ours, "LiteRT"), (ours, theirs[0] + theirs[1], "armnn_py")):
        for box, label, score in rows:
            if score >= CONFIDENT and not _is_among((box, label, score), others, CONFIDENT - SCORE_MARGIN):
                raise AssertionError(f"only {owner} finds class {label:.0f} at {box}, with score {score:.2f}")


def _detections(boxes, classes, scores):
    return list(zip(boxes.reshape(-1, 4), classes.flat, scores.flat, strict=True))


def _is_among(detection, others, least_score):
    return any(
        label == detection[1] and score >= least_score and _iou(box, detection[0]) >= LEAST_IOU
        for box, label, score in others
    )


def _iou(a, b):
    shared = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared)


class Expectation:
    """LiteRT's results for some samples, each a list of arrays in the model's input order."""

    def __init__(self, content, samples):
        model = parsers.read(content)
        self.samples = samples
        self.subgraph = model.subgraphs[0]
        self.is_quantized = any(len(tensor.scale) for graph in model.subgraphs for tensor in graph.tensors)
        kernels = KERNELS if self.is_quantized else KERNELS[:1]
        self.results = [list(map(LiteRT(content, name).run, samples)) for name in kernels]

    def check(self, run):
        """`run` takes a sample and gives the outputs, as a list in the model's order."""
        results = [list(map(run, self.samples)), *self.results]
        writers = {index: operator for operator in self.subgraph.operators for index in operator.outputs}
        for operator in self.subgraph.operators:
            if operator.name == DETECTION and self.is_quantized:
                places = [self.subgraph.outputs.index(index) for index in operator.outputs]
                for outputs in zip(*results, strict=True):
                    assert_same_detections(*([arrays[place] for place in places] for arrays in outputs))

        for place, index in enumerate(self.subgraph.outputs):
            tensor, writer = self.subgraph.tensors[index], writers.get(index)
            pooled = [np.stack([arrays[place] for arrays in result]) for result in results]
            if not self.is_quantized:
                for found, expected in zip(*pooled, strict=True):
                    assert_float_close(found, expected, tensor.name)
            elif tensor.info.is_quantized:
                assert_within_spread(*pooled, tensor.name)
            elif not tensor.info.is_float:
                assert_share_equal(*pooled, tensor.name)
            elif writer and writer.name == "DEQUANTIZE":
                assert_within_spread(*pooled, tensor.name, self.subgraph.tensors[writer.inputs[0]].info.scale)
            elif not (writer and writer.name == DETECTION):
                assert_within_spread(*pooled, tensor.name, step=0)


def runner(model):
    """A loaded model as a function from a list of arrays to a list of arrays."""
    return lambda sample: list(model.run(dict(zip(model.inputs, sample, strict=True))).values())


def check_model(model, content, samples):
    """Checks a model loaded from the .tflite bytes `content`. Quantized ones need `POOLED_INPUTS` samples."""
    Expectation(content, samples).check(runner(model))
