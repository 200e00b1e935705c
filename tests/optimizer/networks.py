"""Small networks for the optimizer's tests, and the check that rewriting keeps their results."""

import numpy as np

import armnn_py as ann
from armnn_py import ops
from armnn_py.graph import computes
from tests.models.contract import assert_float_close
from tests.models.samples import random_input


class Sketch:
    """Builds a network from expressions. Quantized, each result keeps its input's encoding by default."""

    def __init__(self, dtype="float32", seed=0):
        self.network = ann.Network()
        self.dtype = np.dtype(dtype)
        self.rng = np.random.default_rng(seed)

    def encoding(self, scale=0.05, offset=-7):
        if self.dtype.kind == "f":
            return None
        return ann.Quantization(scale, offset + 128 * (self.dtype == np.uint8))

    def input(self, *shape):
        info = ann.TensorInfo(shape, self.dtype, self.encoding())
        return self.network.add_input(f"x{len(self.network.inputs)}", info).output

    def constant(self, real, quantization=None):
        info = ann.TensorInfo(np.shape(real), self.dtype, quantization or self.encoding())
        return self.network.add_constant(info.quantize(real), info.quantization).output

    def random(self, *shape):
        return self.constant(self.rng.uniform(-1, 1, shape))

    def __call__(self, op, *inputs, quantization=None, name=None):
        outputs = (
            [ann.TensorInfo([-1], getattr(op, "dtype", self.dtype), quantization)] if quantization else []
        )
        return self.network.add(op, inputs, outputs=outputs, name=name).output

    def binary(self, operation, a, b):
        return self(ops.ElementwiseBinary(operation), a, b)

    def weighted(self, op, x, *shape, bias=True):
        inputs = [x, self.constant(self.rng.normal(0, 0.25, shape), self.encoding(0.005, 0))]
        if bias:
            values = self.rng.uniform(-1, 1, shape[op.channel_axis])
            inputs.append(values.astype(np.float32) if x.info.is_float else (values * 4000).astype(np.int32))
        return self(op, *inputs)

    def conv(self, x, channels=4, bias=True, **attributes):
        return self.weighted(ops.Convolution2d(**attributes), x, channels, 3, 3, x.info.shape[3], bias=bias)

    def depthwise(self, x, bias=True, **attributes):
        return self.weighted(ops.DepthwiseConvolution2d(**attributes), x, 1, 3, 3, x.info.shape[3], bias=bias)

    def batch_norm(self, x):
        mean, variance, beta, gamma = self.rng.uniform(0.2, 1, (4, x.info.shape[-1])).astype(np.float32)
        return self(ops.BatchNormalization(), x, mean, variance, beta, gamma)

    def finish(self, *results):
        for index, result in enumerate(results):
            self.network.add_output(f"y{index}", result)
        return self.network

    def optimized(self, *results):
        """The computing layers after rewriting. It checks that results are kept, on CpuAcc too."""
        network = self.finish(*results)
        plain, rewritten = (ann.optimize(network, "CpuRef", rewrite=rewrite) for rewrite in (False, True))
        inputs = {layer.name: random_input(self.rng, layer.output.info) for layer in network.inputs}
        expected = ann.Runtime(1).load(plain).run(inputs)
        assert [y.input_infos for y in rewritten.outputs] == [y.input_infos for y in plain.outputs]
        for graph in (rewritten, ann.optimize(network)):
            for name, found in ann.Runtime(1).load(graph).run(inputs).items():
                if found.dtype.kind == "f":
                    assert_float_close(found, expected[name], name)
                else:
                    np.testing.assert_array_equal(found, expected[name], strict=True)
        rewritten.infer()
        return list(filter(computes, rewritten.layers))

    def types(self, *results):
        return [layer.type for layer in self.optimized(*results)]
