"""Joins requests into one run, where that is known to change no answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

import armnn_py as ann
from armnn_py.errors import InputError, LimitError
from armnn_py.graph import Array
from armnn_py.noise import noise

MAX_BATCH = 256


def batch_limit(model: ann.Model, max_batch: int) -> int:
    """The largest power of two up to which a trial batch gives the bytes that its samples give alone.

    Each size needs a plan of its own, hence powers of two; the trial also makes those plans.
    """
    has_free_batch = [info.shape[:1] == (1,) and 0 in model.free_axes[n] for n, info in model.inputs.items()]
    if max_batch < 2 or model.is_stateful or not has_free_batch or not all(has_free_batch):
        return 1
    rng = np.random.default_rng(0)
    samples = [
        {name: noise(info, rng, greatest_index=1) for name, info in model.inputs.items()}
        for _ in range(min(max_batch, MAX_BATCH))
    ]
    try:
        alone = [_contents(model.run(sample)) for sample in samples]
    except (InputError, LimitError):
        return 1
    limit = 1
    while 2 * limit <= len(samples):
        together = run_together(model, samples[: 2 * limit])
        if together is None or list(map(_contents, together)) != alone[: 2 * limit]:
            break
        limit *= 2
    return limit


def run_together(model: ann.Model, samples: Sequence[Mapping[str, Array]]) -> list[dict[str, Array]] | None:
    """Each sample's outputs; or None if they must run one by one, as when one of them is at fault."""
    if any(sample[name].shape != info.shape for sample in samples for name, info in model.inputs.items()):
        return None
    try:
        outputs = model.run({name: np.concatenate([x[name] for x in samples]) for name in model.inputs})
    except (InputError, LimitError):
        return None
    if any(array.shape[:1] != (len(samples),) for array in outputs.values()):
        return None
    return [{name: array[row : row + 1] for name, array in outputs.items()} for row in range(len(samples))]


def _contents(outputs: Mapping[str, Array]) -> list[tuple[object, bytes]]:
    return [(array.shape, array.tobytes()) for array in outputs.values()]
