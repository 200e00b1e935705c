"""The numeric contract for one layer, as assertions."""

import platform

import numpy as np

from tests.support import missing, rms

FLOAT_DISTANCE = 1e-4
DYNAMIC_RANGE_DISTANCE = 0.03
"""Rounding a row of activations to 8 bits moves a result by about 0.5% of its RMS before any clamp."""
SAME_ROUNDING_DISTANCE = 1e-3
"""CpuRef rounds rows as LiteRT's default kernels do, but a value near a tie may go either way."""
EXACT_ON_X86 = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "ADD", "SUB")
WITHOUT_REFERENCE = ("Convolution2DTransposeBias", "LOCAL_RESPONSE_NORMALIZATION")
"""LiteRT has no reference kernel for the first; that of the second leaves out each window's last channel."""


def run_litert(model, inputs, kernels="BUILTIN_REF"):
    """LiteRT's outputs, from its reference kernels or, with "AUTO", its default ones."""
    try:
        from ai_edge_litert.interpreter import Interpreter, OpResolverType
    except ImportError:
        missing("ai-edge-litert is not installed")

    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=OpResolverType[kernels])
    interpreter.allocate_tensors()
    for detail in interpreter.get_input_details():
        interpreter.set_tensor(detail["index"], inputs[detail["name"]])
    interpreter.invoke()
    return [  # LiteRT refuses to hand over an empty tensor.
        interpreter.get_tensor(d["index"]) if d["shape"].all() else np.empty(d["shape"], d["dtype"])
        for d in interpreter.get_output_details()
    ]


def steps(found, expected):
    return np.abs(found.astype(np.int64) - expected).max(initial=0)


def assert_close(found, expected, distance=FLOAT_DISTANCE):
    """Floats are within an RMS distance, relative to the expected RMS; everything else is equal."""
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        inexact = np.isfinite(theirs) & (theirs.dtype.kind in "fc")
        np.testing.assert_array_equal(ours[~inexact], theirs[~inexact])
        if inexact.any():
            assert rms(ours[inexact] - theirs[inexact]) <= distance * rms(theirs[inexact])


def assert_matches_litert(case, type_name):
    found = case.run("CpuRef")
    expected = run_litert(
        case.model, case.inputs, "AUTO" if case.name in WITHOUT_REFERENCE else "BUILTIN_REF"
    )
    if type_name == "dynamic":
        assert_close(found, run_litert(case.model, case.inputs, "AUTO"), SAME_ROUNDING_DISTANCE)
        return
    for index, (ours, theirs, info) in enumerate(zip(found, expected, case.outputs, strict=True)):
        if not info.is_quantized:
            assert_close([ours], [theirs])
            continue
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if steps(ours, theirs) > 1:
            assert steps(ours, info.quantize(_float_result(case)[index])) <= 1
    if case.name in EXACT_ON_X86 and type_name in ("uint8", "int8") and platform.machine() == "x86_64":
        (default,) = run_litert(case.model, case.inputs, "AUTO")
        assert_close(found, [np.reshape(default, expected[0].shape)])  # It can make a scalar of shape [1].


def _float_result(case):
    floats = case.as_float()
    return run_litert(floats.model, floats.inputs)


def assert_matches_reference(case, type_name, backend, **options):
    distance = DYNAMIC_RANGE_DISTANCE if type_name == "dynamic" else FLOAT_DISTANCE
    assert_close(case.run(backend, "CpuRef", **options), case.run("CpuRef"), distance)
