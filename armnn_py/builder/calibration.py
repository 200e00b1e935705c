"""Measures the values that a float network's tensors take on sample inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from armnn_py.errors import InputError, located
from armnn_py.graph import Array, Network, OutputSlot
from armnn_py.optimizer import optimize
from armnn_py.runtime import Runtime

Sample: TypeAlias = Array | Mapping[str, Array]
"""What `Model.run` takes."""


class Statistics(NamedTuple):
    """For each index along a tensor's last axis: the least, greatest and mean value."""

    low: Array
    high: Array
    mean: Array


def calibrate(network: Network, samples: Iterable[Sample]) -> dict[OutputSlot, Statistics]:
    """The statistics of every float tensor of fixed shape, holding one sample's tensors at a time."""
    probe = network.copy()
    slots: dict[str, OutputSlot] = {}
    for layer, twin in zip(network.layers, probe.layers, strict=True):
        for slot, copy in zip(layer.output_slots, twin.output_slots, strict=True):
            if slot.info.is_float and slot.info.is_static and slot.info.size and slot.value is None:
                slots[probe.add_output(f"calibration:{len(slots)}", copy).name] = slot

    if isinstance(samples, np.ndarray | Mapping):
        raise InputError(f"samples is one {type(samples).__name__}; expected a list or iterator of inputs")
    found: dict[OutputSlot, Statistics] = {}
    count = 0
    with Runtime().load(optimize(probe, rewrite=False)) as model, np.errstate(invalid="ignore"):
        for count, sample in enumerate(samples, 1):
            with located(f"sample {count - 1}"):
                outputs = model.run(sample)
                arrays = sample.values() if isinstance(sample, Mapping) else [sample]
                if any(np.isnan(array).any() for array in arrays):
                    raise InputError("holds NaN; expected numbers")
            for name, slot in slots.items():
                rows = outputs[name].reshape(-1, *slot.info.shape[-1:] or (1,))
                new = Statistics(rows.min(0), rows.max(0), rows.mean(0, np.float64))
                old = found.get(slot, new)
                mean = old.mean + (new.mean - old.mean) / count
                found[slot] = Statistics(np.minimum(old.low, new.low), np.maximum(old.high, new.high), mean)
    if not count:
        raise InputError("there are no samples; expected at least one typical input to measure ranges on")
    return found
