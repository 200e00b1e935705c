"""A one-operator model with a wrong shape, type, option or index runs, or gives a typed error."""

import contextlib
import itertools
from dataclasses import replace

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import limits
from armnn_py.graph import Quantization, TensorInfo
from tests.operators.cases import CASES, make_case
from tests.operators.drawing import Draw

EXTREMES = (0, 1, -1, 2, -2, 7, 100, 2**16, 2**31 - 1, -(2**31))
DTYPES = (
    "float32",
    "float16",
    "float64",
    "int8",
    "uint8",
    "int16",
    "int32",
    "int64",
    "uint64",
    "bool",
    "complex64",
)


def reshaped(d, x):
    shape = list(x.shape)
    place = d.integer(0, len(shape))
    shape[place : place + d.integer(0, 1)] = d.choice([], [0], [0], [1], [3])
    shape = d.choice(shape, shape, shape, [])
    return x._replace(data=np.resize(x.data, shape), info=x.info.with_shape(shape))


def retyped(d, x):
    dtype = np.dtype(d.choice(*DTYPES))
    quantization = None
    if dtype.kind in "iu" and d.flag():
        per_channel = x.shape and x.shape[0] and d.flag()
        scale = d.choice(0.1, 1e-40, 1e38)
        quantization = Quantization([scale] * x.shape[0] if per_channel else scale, 0, 0)
    return x._replace(data=x.data.real.astype(dtype), info=TensorInfo(x.shape, dtype, quantization))


def revalued(d, x):
    data = x.data.copy()
    if data.size:
        value = d.choice(np.nan, np.inf, -np.inf, 1e38, 0, -1) if x.info.is_float else d.choice(*EXTREMES)
        data.flat[d.integer(0, data.size - 1)] = np.array(value).astype(data.dtype)
    return x._replace(data=data)


def damaged(d, case):
    """Output shapes are left out, since checking them would hide most faults."""
    operands, options, outputs = list(case.operands), dict(case.options), list(case.outputs)
    for _ in range(d.integer(1, 2)):
        numbers = [key for key, value in options.items() if type(value) in (int, float)]
        place, kind = d.integer(0, len(operands) - 1), d.integer(0, 9)
        if kind < 2 and numbers:
            key = d.choice(*numbers)
            is_float = isinstance(options[key], float)
            options[key] = d.choice(*EXTREMES, np.nan, np.inf) if is_float else d.choice(*EXTREMES)
        elif kind == 2:
            operands[place : place + 1] = d.choice([None], [operands[place]] * 2)
        elif kind in (3, 4):
            # Operands that had the outputs' type all change with them, as in a model of another type.
            old, example = outputs[0].dtype, retyped(d, d.data([]))
            outputs = [example.info if info.dtype == old else info for info in outputs]
            for i, x in enumerate(operands if kind == 3 else ()):
                if x and x.info.dtype == old:
                    data = x.data.real.astype(example.info.dtype)
                    operands[i] = x._replace(data=data, info=example.info.with_shape(x.shape))
        elif operands[place]:
            operands[place] = d.choice(reshaped, reshaped, retyped, revalued, revalued)(d, operands[place])
    outputs = [TensorInfo((), info.dtype) if info.is_per_channel else info.with_shape(()) for info in outputs]
    return replace(case, operands=operands, options=options, outputs=outputs)


def per_channel(d, case):
    """Gives some of the quantized tensors a scale for each index along their last axis."""

    def spread(info):
        if not (info.scale and info.shape and info.size and d.flag()):
            return info
        return TensorInfo(
            info.shape, info.dtype, Quantization([info.scale] * info.shape[-1], 0, info.rank - 1)
        )

    operands = [x and x._replace(info=spread(x.info)) for x in case.operands]
    return replace(case, operands=operands, outputs=list(map(spread, case.outputs)))


def damaged_cases(name, seeds):
    for seed in seeds:
        types = CASES[name].types
        d = Draw(name, types[seed % len(types)], seed, 4)
        case = make_case(name, d.type, seed, 4)
        with np.errstate(all="ignore"):
            cases = [damaged(d, case) for _ in range(5)]
        yield from cases
        if d.is_quantized:
            yield per_channel(d, case)


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 20), marks=pytest.mark.slow)], ids=len)
@pytest.mark.parametrize("name", sorted(CASES))
def test_damage_gives_a_result_or_a_typed_error(name, seeds):
    for case in damaged_cases(name, seeds):
        with limits.adjusted(tensor_bytes=1 << 22), contextlib.suppress(ann.Error):
            results = case.run("CpuAcc", "CpuRef")
            assert [array.dtype for array in results] == [info.dtype for info in case.outputs]


def rescaled(d, case):
    def extreme(info):
        if not (q := info.quantization) or d.flag():
            return info
        scales = np.full(q.scales.size, d.choice(1e-45, 1e-38, 1e-20, 1e20, 3e38))
        return TensorInfo(info.shape, info.dtype, Quantization(scales, q.zero_points, q.axis))

    operands = [x and x._replace(info=extreme(x.info)) for x in case.operands]
    return replace(case, operands=operands, outputs=list(map(extreme, case.outputs)))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", sorted(CASES))
def test_extreme_scales_print_no_warning(name):
    for seed, type_name in itertools.product(range(3), CASES[name].types):
        if (d := Draw(name, type_name, seed, 4)).is_quantized:
            case = rescaled(d, make_case(name, type_name, seed, 4))
            with contextlib.suppress(ann.Error):
                results = case.run("CpuAcc", "CpuRef")
                assert [array.dtype for array in results] == [info.dtype for info in case.outputs]
