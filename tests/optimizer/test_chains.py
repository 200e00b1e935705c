"""Random networks keep their results, and long ones take time in proportion to their length."""

import cProfile
import pstats

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from tests.optimizer.networks import Sketch


def random_step(sketch, x, earlier):
    """One or a few layers on a rank-4 tensor, of the kinds that rewrites look for."""
    rng, shape = sketch.rng, x.info.shape

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def border():
        return tuple(map(tuple, rng.integers(0, 3, (2, 2)).tolist()))

    def constant():
        return sketch.random(*pick((), (1,), shape[-1:], (shape[1], 1, 1)))

    def dilated():
        even = sketch(ops.Pad(((0, 0), *((2, 2 + size % 2) for size in shape[1:3]), (0, 0))), x)
        conv = sketch.depthwise(sketch(ops.SpaceToBatchNd((2, 2)), even), padding=pick("same", "valid"))
        return sketch(ops.Crop(((0, pick(0, 1)), (pick(0, 1), 0))), sketch(ops.BatchToSpaceNd((2, 2)), conv))

    def pooled():
        padded = sketch(ops.Pad(((0, 0), *border(), (0, 0)), pick(0, 0, -0.5, -50)), x)
        pool = ops.Pooling2d(pick("Max", "Average"), (3, 3), (1, 2), "same", count_padding=pick(False, True))
        return sketch(pool if min(shape[1:3]) < 3 else pool.but(padding=pick("same", "valid")), padded)

    def transposed():
        axes = rng.permutation(4)
        inner = random_step(sketch, sketch(ops.Transpose(tuple(axes.tolist())), x), [])
        return sketch(ops.Transpose(tuple(np.argsort(axes).tolist())), inner)

    def converted():
        if x.info.is_float:
            return sketch.batch_norm(x)
        real = sketch(ops.Dequantize(), x)
        return sketch(ops.Quantize(x.info.dtype.name), real, quantization=x.info.quantization)

    peer = pick(x, *(slot for slot in earlier if slot.info.shape == shape))
    encoding = pick(None, None, None, sketch.encoding(0.03, 5))
    low, high = sorted(rng.uniform(-1.5, 1.5, 2).tolist())
    return pick(
        lambda: sketch.conv(x, pick(1, 3), pick(False, True), padding="same", strides=pick((1, 1), (2, 1))),
        lambda: sketch.depthwise(x, padding="same"),
        lambda: sketch(ops.Activation(pick("ReLu", "BoundedReLu"), low, high), x, quantization=encoding),
        lambda: sketch(ops.Activation("TanH"), x, quantization=encoding),
        lambda: sketch.binary(
            pick("Add", "Sub", "Mul", "Maximum", "Minimum"), *pick((x, constant()), (constant(), x))
        ),
        lambda: sketch.binary(pick("Maximum", "Minimum"), x, sketch.random()),
        lambda: sketch.binary("Add", x, peer),
        lambda: sketch.binary("Mul", sketch(ops.BroadcastTo(shape), sketch.input(shape[-1])), x),
        lambda: sketch(ops.Concat(pick(1, 2, -1)), x, peer, quantization=encoding),
        lambda: sketch(ops.Pad(((0, 0), *border(), (0, pick(0, 0, 1))), pick(0, 0, 0.5)), x),
        lambda: sketch(ops.Reshape(pick((shape[0], 1, -1, shape[3]), shape[::-1])), x, quantization=encoding),
        lambda: sketch(ops.Transpose(tuple(rng.permutation(4).tolist())), x, quantization=encoding),
        lambda: sketch(ops.Reduce(pick("Mean", "Max"), (pick(1, 2, -1),), keep_dims=True), x),
        *(dilated, pooled, transposed, transposed, converted),
    )()


@pytest.mark.parametrize("seed", range(40))
def test_random_network_keeps_its_results(sketch, seed):
    sketch.rng = np.random.default_rng(seed)
    tensors = [sketch.input(1 + seed % 2, 5, 6, 3)]
    while len(tensors) < 8 and tensors[-1].info.size:
        tensors.append(random_step(sketch, tensors[-1], tensors))
    sketch.optimized(tensors[-1], tensors[sketch.rng.integers(len(tensors))])


def _residual_nchw(sketch, x):
    conv = sketch.conv(sketch(ops.Transpose((0, 2, 3, 1)), x), padding="same")
    return sketch(ops.Activation("ReLu"), sketch.binary("Add", x, sketch(ops.Transpose((0, 3, 1, 2)), conv)))


LONG = {
    "residual NCHW": _residual_nchw,
    "pads": lambda sketch, x: sketch(ops.Pad(((0, 0), (0, 1), (0, 0), (0, 0))), x),
    "transposes": lambda sketch, x: sketch(ops.Activation("TanH"), sketch(ops.Transpose((0, 2, 3, 1)), x)),
    "reshaped sums": lambda sketch, x: sketch.binary(
        "Add", sketch(ops.Reshape((1, -1, 2, 4)), x), sketch.random(4)
    ),
    "siblings": lambda sketch, x: sketch.binary(
        "Add", x, sketch(ops.Transpose((0, 2, 1, 3)), sketch.network.inputs[0])
    ),
}


@pytest.mark.parametrize("kind", LONG)
def test_work_grows_linearly(kind):
    def calls(length):
        sketch = Sketch()
        x = sketch.conv(sketch.input(1, 4, 4, 4), padding="same")
        for _ in range(length):
            x = LONG[kind](sketch, x)
        network = sketch.finish(sketch.conv(x, padding="same"))
        with cProfile.Profile() as profile:
            ann.optimize(network, "CpuRef")
        return pstats.Stats(profile).total_calls

    assert calls(160) < 4.5 * calls(40)
