"""Small networks with random data, and the check of GpuAcc against CpuRef."""

import numpy as np

import armnn_py as ann
from armnn_py.backends.reference import evaluate
from armnn_py.graph import Network, Quantization, Tensor, TensorInfo
from armnn_py.graph.layer import infer_outputs
from tests.operators.contract import FLOAT_DISTANCE, assert_close

TYPES = ("uint8", "int8", "float32", "float16")
HALF_DISTANCE = 2**-11
"""Half a float16 step: a float32 sum in another order may round to the neighbouring value."""


class Sketch:
    """Builds a network in one element type. Each quantized tensor gets the range that its values need."""

    def __init__(self, dtype, seed=0):
        self.dtype = np.dtype(dtype)
        self.rng = np.random.default_rng(seed)
        self.network = Network()
        self.inputs = {}
        self._real = {}

    def input(self, *shape, low=-2.0, high=3.0):
        return self.given(*self._encoded(self.rng.uniform(low, high, shape)))

    def given(self, stored, info=None):
        info = info or TensorInfo(stored.shape, stored.dtype)
        name = f"x{len(self.inputs)}"
        self.inputs[name] = stored
        return self._noted(self.network.add_input(name, info).output, stored)

    def constant(self, *shape):
        stored, info = self._encoded(self.rng.uniform(-1, 1.5, shape))
        return self._noted(self.network.add_constant(stored, info.quantization).output, stored)

    def weighted(self, op, x, *shape, bias=True):
        """uint8 weights have one scale and a zero point; int8 weights have a scale for each channel."""
        channels = shape[op.channel_axis]
        if self.dtype == np.int8:
            stored = self.rng.integers(-128, 128, shape, np.int8)
            quantization = Quantization(self.rng.uniform(0.005, 0.01, channels), 0, op.channel_axis)
            weights = self._noted(self.network.add_constant(stored, quantization).output, stored)
        else:
            weights = self.constant(*shape)
        if not bias:
            return self(op, x, weights)
        if self.dtype.kind == "f":
            return self(op, x, weights, self.constant(channels))
        stored = self.rng.integers(-9000, 9000, channels, np.int32)
        quantization = Quantization(x.info.scale * weights.info.quantization.scales, 0, 0)
        return self(
            op, x, weights, self._noted(self.network.add_constant(stored, quantization).output, stored)
        )

    def __call__(self, op, *sources, keeps_range=False):
        """Adds a layer, and gives its first output."""
        reals = [Tensor(x, TensorInfo(x.shape, x.dtype)) for x in map(self._real.get, sources)]
        results = evaluate(op, reals, infer_outputs(op, [x.info for x in reals], [None] * op.output_count))
        needs_range = sources[0].info.is_quantized and results[0].dtype.kind == "f" and not keeps_range
        declared = [self._encoded(result)[1] for result in results] if needs_range else ()
        slots = self.network.add(op, sources, outputs=declared).output_slots
        self._real.update(zip(slots, results, strict=True))
        return slots[0]

    def finish(self):
        """Makes an output of every result that nothing reads."""
        for slot in [slot for layer in self.network.layers for slot in layer.output_slots]:
            if not slot.connection_count:
                self.network.add_output(f"y{len(self.network.outputs)}", slot)
        return self.network

    def load(self, backends=("GpuAcc",), fast_math=False, **gpu):
        graph = ann.optimize(self.finish(), backends, fast_math=fast_math)
        return ann.Runtime(gpu=ann.GpuOptions(**{"enable_cache": False, **gpu})).load(graph)

    def check(self, model=None):
        """Integers must be CpuRef's very bytes. Gives the model."""
        model = model or self.load()
        found, expected = model.run(self.inputs), self.load(["CpuRef"]).run(self.inputs)
        assert_close(
            found.values(), expected.values(), HALF_DISTANCE if self.dtype == np.float16 else FLOAT_DISTANCE
        )
        return model

    def _encoded(self, real):
        info = TensorInfo(real.shape, self.dtype)
        if self.dtype.kind != "f":
            # A little too narrow, so that some values saturate.
            low, high = np.quantile(real[np.isfinite(real)], [0.005, 0.995])
            low, high = min(low, 0), max(high, 1e-3)
            least, most = info.stored_range
            scale = (high - low) / (most - least)
            info = TensorInfo(real.shape, self.dtype, Quantization(scale, least - round(low / scale)))
        return info.quantize(real), info

    def _noted(self, slot, stored):
        self._real[slot] = Tensor(stored, slot.info).real()
        return slot
