import numpy as np
import pytest

import armnn_py as ann
from armnn_py.builder.validation import Tolerance
from armnn_py.ops.boxes import BOX_QUANTIZATION, BoundingBoxTransform
from tests.builder.support import on_cpu_backends, run_op

WEIGHTS = (1, 0.5, 1.5, 2)
SHAPES = [(1, 36), (2, 36), (1, 40), (20, 40), (100, 40), (200, 40)]
INFOS = [
    BoundingBoxTransform(20, 20, 2, True),
    BoundingBoxTransform(128, 128, 4, True),
    BoundingBoxTransform(800, 600, 1, False),
    BoundingBoxTransform(800, 600, 2, True, WEIGHTS),
    BoundingBoxTransform(800, 600, 4, False, WEIGHTS),
    BoundingBoxTransform(800, 600, 4, False, WEIGHTS, True),
]
DELTA_QUANTIZATIONS = [ann.Quantization(0.125, 0), ann.Quantization(1 / 255, 127)]


def random_case(op, shape):
    """Boxes, and the deltas that carry each to a random target for each class."""
    random = np.random.default_rng(0)
    extent = np.array([op.scale * op.img_width, op.scale * op.img_height], int)

    def rectangles(count):
        size = (shape[0], count, 2)
        return random.integers(0, extent, size), random.integers(1, extent + 1, size)

    (corners, sizes), (targets, target_sizes) = rectangles(1), rectangles(shape[1] // 4)
    shifts = (targets + target_sizes / 2 - corners - sizes / 2) / sizes
    deltas = np.concatenate([shifts, np.log(target_sizes / sizes)], -1)
    return np.concatenate([corners, corners + sizes - 1], -1)[:, 0], deltas.reshape(shape)


def naive(op, boxes, deltas):
    """The Compute Library's formula, one axis at a time, in the type of the arguments."""
    result = np.empty_like(deltas)
    for axis, extent in enumerate((op.img_width, op.img_height)):
        first, last = boxes[:, [axis]] / op.scale, boxes[:, [axis + 2]] / op.scale
        size = last - first + 1
        with np.errstate(over="ignore"):
            centre = first + size / 2 + deltas[:, axis::4] / op.weights[axis] * size
            size = size * np.exp(
                np.minimum(deltas[:, axis + 2 :: 4] / op.weights[axis + 2], op.bbox_xform_clip)
            )
        limit = int(extent / op.scale + 0.5) - 1
        result[:, axis::4] = np.clip(centre - size / 2, 0, limit)
        result[:, axis + 2 :: 4] = np.clip(centre + size / 2 - op.correct_transform_coords, 0, limit)
    return result * (op.scale if op.apply_scale else 1)


@on_cpu_backends
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float32, Tolerance(0.01, 0.001)), (np.float16, Tolerance(0.2, 0.02, 0.03))]
)
@pytest.mark.parametrize("op", INFOS)
def test_float_grid(backend, dtype, tolerance, op):
    for shape in SHAPES:
        boxes, deltas = (array.astype(dtype) for array in random_case(op, shape))
        (got,) = run_op(op, backend, boxes, deltas)
        assert (got.dtype, got.shape) == (dtype, shape)
        assert tolerance.allows(tolerance.mismatches(got, naive(op, boxes, deltas)))


@pytest.mark.parametrize("quantization", DELTA_QUANTIZATIONS)
@pytest.mark.parametrize("op", INFOS)
def test_quantized_grid_is_within_a_step_and_equal_on_both_backends(quantization, op):
    for shape in SHAPES:
        infos = ann.TensorInfo((), np.uint16, BOX_QUANTIZATION), ann.TensorInfo((), np.uint8, quantization)
        boxes, deltas = (
            info.quantize(real) for info, real in zip(infos, random_case(op, shape), strict=True)
        )
        inputs = (boxes, BOX_QUANTIZATION), (deltas, quantization)
        (got,) = run_op(op, "CpuRef", *inputs)
        expected = naive(op, infos[0].dequantize(boxes), infos[1].dequantize(deltas).astype(np.float64))
        assert np.abs(got - np.floor(expected * 8 + 0.5)).max() <= 1
        np.testing.assert_array_equal(run_op(op, "CpuAcc", *inputs)[0], got, strict=True)


@on_cpu_backends
def test_worked_examples(backend):
    box = np.float32([[10, 20, 49, 99]])
    assert run_op(INFOS[2], backend, box, 0 * box)[0].tolist() == [[10, 20, 50, 100]]
    (moved,) = run_op(INFOS[3], backend, box, np.float32([[0.1, -0.05, 0.3, 0.4]]))
    np.testing.assert_allclose(moved, [[9.56124, 2.93319, 59.63876, 101.86681]], rtol=1e-5)


@on_cpu_backends
def test_quantized_halves_round_away_from_zero_and_saturate(backend):
    deltas = np.zeros((1, 4), np.uint8), DELTA_QUANTIZATIONS[0]
    boxes = np.uint16([[1, 5, 9, 65535]]), BOX_QUANTIZATION
    assert run_op(BoundingBoxTransform(1e5, 1e5, 2), backend, boxes, deltas)[0][0, :3].tolist() == [1, 3, 13]
    assert run_op(BoundingBoxTransform(1e5, 1e5, 1), backend, boxes, deltas)[0][0, 3] == 65535


def info(shape, dtype=np.float32, scale=None):
    return ann.TensorInfo(shape, dtype, scale and ann.Quantization(scale))


@pytest.mark.parametrize(
    ("boxes", "deltas", "output", "scale", "message"),
    [
        (info((2, 4)), info((2, 8), np.float16), None, 1, "expected one of"),
        (info((2, 4), np.uint16, 0.25), info((2, 8), np.uint8, 1), None, 1, "boxes have Quantization"),
        (
            info((2, 4), np.uint16, 0.125),
            info((2, 8), np.uint8, 1),
            info((2, 8), np.uint16, 1),
            1,
            "output is",
        ),
        (info((1, 2, 4)), info((1, 2, 8)), None, 1, "boxes are"),
        (info((2, 5)), info((2, 8)), None, 1, "boxes are"),
        (info((2, 4)), info((2, 6)), None, 1, "deltas are"),
        (info((2, 4)), info((3, 8)), None, 1, "deltas are"),
        (info((2, 4)), info((2, 8)), info((2, 4)), 1, "declared"),
        (info((2, 4)), info((2, 8)), None, 0, "scale is 0"),
    ],
)
def test_refusals(boxes, deltas, output, scale, message):
    network = ann.Network()
    inputs = [network.add_input("boxes", boxes), network.add_input("deltas", deltas)]
    with pytest.raises(ann.Error, match=message):
        network.add(BoundingBoxTransform(800, 600, scale), inputs, outputs=[output])
