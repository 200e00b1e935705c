"""Small networks with random weights, and the comparison of CpuAcc with CpuRef on them."""

import numpy as np

import armnn_py as ann
from armnn_py import ops

TYPES = ["float32", "uint8", "int8", "int16"]


class Sketch:
    """Builds a network whose tensors all have one type, with scales that keep values in range."""

    def __init__(self, dtype, seed=0):
        self.dtype = np.dtype(dtype)
        self.rng = np.random.default_rng(seed)
        self.network = ann.Network()
        self.arrays = {}

    def info(self, shape=(-1,), spread=1.0):
        if self.dtype.kind == "f":
            return ann.TensorInfo(shape, self.dtype)
        limits = np.iinfo(self.dtype)
        zero_point = 0 if self.dtype == np.int16 else self.rng.integers(limits.min + 40, limits.max - 40)
        scale = spread * self.rng.uniform(3, 5) / (limits.max - limits.min)
        return ann.TensorInfo(shape, self.dtype, ann.Quantization(scale, zero_point))

    def values(self, shape, dtype):
        """Integers take their extremes often, where saturating instructions would show."""
        if np.dtype(dtype).kind == "f":
            return self.rng.standard_normal(shape).astype(dtype)
        limits = np.iinfo(dtype)
        margin = (int(limits.max) - limits.min) // 8
        return (
            self.rng.integers(limits.min - margin, limits.max + margin, shape)
            .clip(limits.min, limits.max)
            .astype(dtype)
        )

    def input(self, *shape):
        name = f"x{len(self.arrays)}"
        self.arrays[name] = self.values(shape, self.dtype)
        return self.network.add_input(name, self.info(shape))

    def constant(self, *shape):
        return self.network.add_constant(self.values(shape, self.dtype), self.info().quantization)

    def add(self, op, *inputs, spread=1.0):
        return self.network.add(op, inputs, outputs=[self.info(spread=spread)])

    def move(self, op, *inputs):
        return self.network.add(op, inputs)

    def weighted(self, op, x, *shape, zero_point=None, steps=None):
        """`steps` are the quantized weights, less their zero point."""
        channels = shape[op.channel_axis]
        size = 1 / np.sqrt(np.prod(shape) / channels)
        if self.dtype.kind == "f":
            weights = self.network.add_constant(self.values(shape, self.dtype) * self.dtype.type(size))
            return self.add(op, x, weights, self.values(channels, self.dtype))
        if self.dtype == np.uint8:
            zero_point = self.rng.integers(100, 156) if zero_point is None else zero_point
            stored, quantization = self.values(shape, np.uint8), ann.Quantization(size / 100, zero_point)
        else:
            scales = self.rng.uniform(0.5, 1, channels) * size / 100
            stored, quantization = self.values(shape, np.int8), ann.Quantization(scales, 0, op.channel_axis)
        if steps is not None:
            limits = np.iinfo(stored.dtype)
            stored[...] = np.clip(steps + quantization.zero_points[0], limits.min, limits.max)
        bias = self.rng.integers(-5000, 5000, channels).astype(
            np.int64 if self.dtype == np.int16 else np.int32
        )
        return self.add(op, x, self.network.add_constant(stored, quantization), bias)

    def convolve(self, x, channels, kernel=1, stride=1, padding="same", **options):
        op = ops.Convolution2d((stride, stride), padding, **options)
        return self.weighted(op, x, channels, kernel, kernel, x.output.info.shape[3])

    def depthwise(self, x, kernel=3, stride=1, padding="same", **options):
        op = ops.DepthwiseConvolution2d((stride, stride), padding, **options)
        return self.weighted(op, x, 1, kernel, kernel, x.output.info.shape[3])

    def load(self, backend, threads=1, **options):
        return ann.Runtime(threads).load(ann.optimize(self.network, [backend], **options))

    def check(self, *results, threads=(1, 3)):
        """Integers must be the same bytes, and floats within the numeric contract. Gives the model."""
        for result in results:
            for slot in result.output_slots:
                self.network.add_output(f"y{len(self.network.outputs)}", slot)
        expected = self.load("CpuRef").run(self.arrays)
        for count in threads:
            model = self.load("CpuAcc", count)
            model.run({name: array.flat[::-1].reshape(array.shape) for name, array in self.arrays.items()})
            for name, found in model.run(self.arrays).items():
                assert_agrees(found, expected[name])
        return model


def assert_agrees(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(found, expected)
        return
    size = np.sqrt(np.mean(np.square(expected[np.isfinite(expected)], dtype=np.float64)))
    tolerance = 1e-4 if expected.dtype == np.float32 else 2e-3
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance * size)


def given(s, values, dtype=None):
    """An input with these values, and no quantization."""
    name, array = f"x{len(s.arrays)}", np.asarray(values, dtype)
    s.arrays[name] = array
    return s.network.add_input(name, ann.TensorInfo(array.shape, array.dtype))


def plain(s, dtype, *shape):
    if dtype == "bool":
        return given(s, s.rng.random(shape) < 0.2)
    if dtype == "int64":
        return given(s, s.rng.integers(-(2**63), 2**63, shape))
    return given(s, s.values(shape, dtype))
