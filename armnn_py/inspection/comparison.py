"""Each layer's error between two models: on two backends, or in float and quantized form."""

from __future__ import annotations

import difflib
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from armnn_py.errors import InputError
from armnn_py.graph import Array, Layer, OutputSlot, Tensor, TensorInfo, computes
from armnn_py.runtime import Model


class Difference(NamedTuple):
    """How far one of the candidate's tensors is from the reference's, in real values."""

    slot: OutputSlot
    reference: OutputSlot
    largest: float
    relative: float
    """The RMS of the error over the RMS of the reference."""
    unequal: float
    """The share of values that differ at all."""
    tolerance: float

    @property
    def diverges(self) -> bool:
        return self.relative > self.tolerance


def compare_layers(
    candidate: Model,
    reference: Model,
    inputs: Mapping[str, Array],
    reference_inputs: Mapping[str, Array] | None = None,
    tolerance: float | None = None,
) -> list[Difference]:
    """Runs both, and compares the tensors that they have in common, in the candidate's running order.

    Errors carry over from layer to layer, so the first that diverges is the one to look at. Unless a
    `tolerance` is given, each layer gets the widest that the types up to that point call for.
    """
    ours = _traced(candidate, inputs)
    theirs = _traced(reference, inputs if reference_inputs is None else reference_inputs)
    pairs = _pairs(list(ours), list(theirs))
    if len(candidate.graph.outputs) == len(reference.graph.outputs) == 1:
        pairs[candidate.graph.outputs[0].sources[0]] = reference.graph.outputs[0].sources[0]
    differences = []
    usual = 0.0
    for slot, tensor in ours.items():
        if (twin := pairs.get(slot)) and twin in theirs and tensor.data.shape == theirs[twin].data.shape:
            usual = max(usual, _usual_tolerance(slot.info, twin.info))
            errors = _errors(tensor.real(), theirs[twin].real())
            differences.append(Difference(slot, twin, *errors, usual if tolerance is None else tolerance))
    if not differences:
        raise InputError("the two models have no layer in common; expected two forms of one network")
    return differences


def _usual_tolerance(ours: TensorInfo, theirs: TensorInfo) -> float:
    """Integers stored alike must be equal. Rounding to 16 or 8 bits is allowed its ordinary noise."""
    if ours.same_encoding(theirs) and not ours.is_float:
        return 0.0
    if ours.is_quantized or theirs.is_quantized:
        return 0.2
    return 1e-2 if np.float16 in (ours.dtype, theirs.dtype) else 1e-4


def _traced(model: Model, inputs: Mapping[str, Array]) -> dict[OutputSlot, Tensor]:
    tensors = model.trace(inputs).layers
    # A trace gives the first layer of each name.
    return {
        slot: tensor
        for layer in model.graph.layers
        for slot, tensor in zip(layer.output_slots, tensors.pop(layer.name, ()), strict=False)
        if computes(layer)
    }


def _pairs(ours: list[OutputSlot], theirs: list[OutputSlot]) -> dict[OutputSlot, OutputSlot]:
    """By the file's tensor name; without one, by layer name; and otherwise by lining up types and shapes."""
    by_tensor = {slot.tensor_name: slot for slot in theirs if slot.tensor_name}
    by_layer = {(_work(slot.layer), slot.index): slot for slot in theirs}
    names = [slot.tensor_name for slot in ours]
    if len(set(names) - {None}) < len(names) - names.count(None):
        by_tensor = {}  # Repeated names identify nothing.
    pairs = {}
    for slot in ours:
        if slot.tensor_name in by_tensor:
            pairs[slot] = by_tensor[slot.tensor_name]
        elif (twin := by_layer.get((_work(slot.layer), slot.index))) and (
            slot.tensor_name == twin.tensor_name or not (slot.tensor_name and twin.tensor_name)
        ):
            pairs[slot] = twin
    if 2 * len(pairs) >= min(len(ours), len(theirs)):
        return pairs
    forms = [[(slot.layer.type, slot.info.shape) for slot in slots] for slots in (ours, theirs)]
    runs = difflib.SequenceMatcher(None, forms[0], forms[1], autojunk=False).get_matching_blocks()
    return {ours[run.a + step]: theirs[run.b + step] for run in runs for step in range(run.size)} | pairs


def _work(layer: Layer) -> tuple[str, str]:
    return layer.name, layer.type


def _errors(ours: Array, theirs: Array) -> tuple[float, float, float]:
    unequal = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    if not unequal.any():
        return 0.0, 0.0, 0.0
    expected = theirs.astype(np.float64)
    errors = np.abs(ours[unequal] - expected[unequal])
    size = np.linalg.norm(expected[np.isfinite(expected)])
    if not np.isfinite(errors).all():
        return math.inf, math.inf, float(unequal.mean())
    return (
        float(errors.max()),
        float(np.linalg.norm(errors) / size) if size else math.inf,
        float(unequal.mean()),
    )
