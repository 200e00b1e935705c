"""Float networks in narrower types."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import numpy as np

from armnn_py.builder.calibration import Sample
from armnn_py.builder.quantization import COMPUTING, MOVING, MULTIPLYING, quantize
from armnn_py.builder.retyping import Types, named_layers, retype, simplified
from armnn_py.errors import InputError
from armnn_py.graph import Layer, Network, TensorInfo

DATA_TYPES = ("F32", "F16", "QASYMM8", "QASYMM8_SIGNED")


def converted(
    network: Network, data_type: str, samples: Iterable[Sample] = (), float_layers: Collection[str] = ()
) -> Network:
    """`network` in one of `DATA_TYPES`: as it is, through `to_float16`, or through `quantize`."""
    if data_type not in DATA_TYPES:
        raise InputError(f"data type is {data_type!r}; expected one of {', '.join(DATA_TYPES)}")
    if data_type.startswith("QASYMM8"):
        return quantize(
            network, samples, "uint8" if data_type == "QASYMM8" else "int8", float_layers=float_layers
        )
    return to_float16(network, float_layers=float_layers) if data_type == "F16" else network


def to_float16(network: Network, *, float_layers: Collection[str] = ()) -> Network:
    """A copy with float16 tensors and weights inside, and the same inputs and outputs.

    The layers named in `float_layers` stay float32, as do those whose constants would overflow.
    """
    result = simplified(network)
    kept = named_layers(result, float_layers)

    def choose(layer: Layer, types: Types) -> Types | None:
        if layer in kept or not isinstance(layer.op, (*MULTIPLYING, *COMPUTING, *MOVING)):
            return None
        if any(info.dtype != np.float32 for info in (*types.inputs, *types.outputs)):
            return None
        constants = [slot.value for slot in layer.sources if slot.value is not None]
        if any(np.abs(values).max(initial=0) > np.finfo(np.float16).max for values in constants):
            return None
        if not isinstance(layer.op, MULTIPLYING) and all(
            info.dtype != np.float16 for info in layer.input_infos
        ):
            return None
        return Types(*([TensorInfo(info.shape, np.float16) for info in infos] for infos in types))

    retype(result, choose)
    return result
