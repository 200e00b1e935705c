"""Inference requests and responses of the Open Inference Protocol v2, with Triton's binary tensors."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from starlette.responses import Response

import armnn_py as ann
from armnn_py.errors import InputError, LimitError, UnsupportedError, located
from armnn_py.graph import Array
from armnn_py.serve import tensors
from armnn_py.serve.tensors import DATATYPES

JSON_LENGTH = "inference-header-content-length"
"""The HTTP header that tells where the JSON ends and the binary tensors begin."""
VERSION = "1"
"""Every model's only version. A reload replaces it in place, so clients that name it keep working."""


class _Parameters(msgspec.Struct, frozen=True):
    """Those of a request, an input and an output. Any that are not listed are ignored."""

    binary_data_size: int | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False
    # To ignore one of these would be to answer another question than the one asked.
    classification: int | None = None
    sequence_id: int | str | None = None
    shared_memory_region: str | None = None

    def __post_init__(self) -> None:
        for name in ("classification", "sequence_id", "shared_memory_region"):
            if getattr(self, name):
                raise UnsupportedError(f"the parameter {name!r} is not supported; leave it out")


_NO_PARAMETERS = _Parameters()


class _Input(msgspec.Struct):
    name: str
    shape: tuple[int, ...]
    datatype: str
    parameters: _Parameters | None = None
    data: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


class _Output(msgspec.Struct):
    name: str
    parameters: _Parameters | None = None


class _Request(msgspec.Struct):
    inputs: list[_Input]
    id: str | None = None
    parameters: _Parameters | None = None
    outputs: list[_Output] | None = None


_DECODER = msgspec.json.Decoder(_Request, strict=False)


class Inference(NamedTuple):
    """A request that has been checked against its model."""

    id: str | None
    inputs: dict[str, Array]
    wanted: dict[str, bool]
    """For each output to give, whether it goes as bytes."""

    def response(self, model_name: str, outputs: Mapping[str, Array]) -> Response:
        described, blobs = [], []
        for name, is_binary in self.wanted.items():
            array = outputs[name]
            tensor: dict[str, Any] = {"name": name, "datatype": DATATYPES[array.dtype], "shape": array.shape}
            if is_binary:
                tensor["parameters"] = {"binary_data_size": array.nbytes}
                blobs.append(array.tobytes())
            else:
                tensor["data"] = tensors.to_json(array)
            described.append(tensor)
        echo = {} if self.id is None else {"id": self.id}
        head = msgspec.json.encode(
            {"model_name": model_name, "model_version": VERSION, **echo, "outputs": described}
        )
        if not blobs:
            return Response(head, media_type="application/json")
        return Response(
            b"".join([head, *blobs]), 200, {JSON_LENGTH: str(len(head))}, "application/octet-stream"
        )


def read_inference(body: bytes, json_length: int | None, model: ann.Model, max_samples: int) -> Inference:
    if json_length is None:
        json_length = len(body)
    elif json_length > len(body):
        raise InputError(f"{JSON_LENGTH} is {json_length:,}; expected at most the body's {len(body):,} bytes")
    text = body[:json_length].removeprefix(codecs.BOM_UTF8)
    try:
        request = _DECODER.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        advice = " (NaN and Infinity go in quotes)" if b"NaN" in text or b"Infinity" in text else ""
        raise InputError(f"the body is not an inference request: {error}{advice}") from None
    inputs = _read_inputs(request.inputs, memoryview(body)[json_length:], model, max_samples)
    return Inference(request.id, inputs, _wanted_outputs(request, model))


def _read_inputs(
    given: list[_Input], binary: memoryview, model: ann.Model, max_samples: int
) -> dict[str, Array]:
    names = [tensor.name for tensor in given]
    if len(names) != len(model.inputs) or set(names) != model.inputs.keys():
        raise InputError(f"got inputs named {names}; expected {list(model.inputs)}")
    arrays = {}
    for tensor in given:
        with located(f"input {tensor.name!r}"):
            _check(tensor, model, max_samples)
            dtype = model.inputs[tensor.name].dtype
            size = (tensor.parameters or _NO_PARAMETERS).binary_data_size
            if (size is not None) == bool(tensor.data):
                raise InputError("expected either 'data' or the parameter 'binary_data_size'")
            if size is None:
                arrays[tensor.name] = tensors.from_json(bytes(tensor.data), tensor.shape, dtype)
            elif 0 <= size <= len(binary):
                arrays[tensor.name] = tensors.from_bytes(binary[:size], tensor.shape, dtype)
                binary = binary[size:]
            else:
                raise InputError(
                    f"binary_data_size is {size:,}, but {len(binary):,} bytes remain in the body"
                )
    if binary:
        raise InputError(f"{len(binary):,} bytes follow the last input; expected none")
    return arrays


def _check(tensor: _Input, model: ann.Model, max_samples: int) -> None:
    info = model.inputs[tensor.name]
    if tensor.datatype != DATATYPES[info.dtype]:
        raise InputError(f"datatype is {tensor.datatype!r}; expected {DATATYPES[info.dtype]!r}")
    if tensor.shape == info.shape:
        return
    tensors.check_shape(tensor.shape, info.dtype)
    # Samples may run one by one, each at a cost that its bytes do not show.
    is_free_vector = info.rank == 1 and model.free_axes[tensor.name]
    if info.shape[:1] == (1,) and not is_free_vector and tensor.shape[:1] > (max_samples,):
        raise LimitError(f"has {tensor.shape[0]:,} samples; the limit is {max_samples:,} (max_samples)")


def _wanted_outputs(request: _Request, model: ann.Model) -> dict[str, bool]:
    by_default = (request.parameters or _NO_PARAMETERS).binary_data_output
    wanted = {}
    for output in request.outputs or ():
        if output.name not in model.outputs:
            raise InputError(f"no output is named {output.name!r}; expected one of {list(model.outputs)}")
        is_binary = (output.parameters or _NO_PARAMETERS).binary_data
        wanted[output.name] = by_default if is_binary is None else is_binary
    return wanted or dict.fromkeys(model.outputs, by_default)
