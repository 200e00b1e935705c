"""Gives constants their place in memory."""

from __future__ import annotations

import numpy as np

from armnn_py.backends.cpu.native import InstructionSet, aligned_bytes
from armnn_py.backends.cpu.steps import Buffer, Recipe
from armnn_py.backends.interface import LoadContext
from armnn_py.graph import Array


class Prepared(Recipe):
    """A recipe that makes its values in their final form and place, by `aligned_bytes`."""


def in_native_form(array: Array, isa: InstructionSet) -> Array:
    """Bytes in the instruction set's signedness; anything else as it is."""
    return (array.view(np.uint8) ^ 0x80).view(isa.byte_type) if isa.byte_shift(array.dtype) else array


def place(buffer: Buffer, isa: InstructionSet, context: LoadContext) -> Array:
    """The constant's bytes, shared with the model's other plans where the recipe allows."""
    recipe = buffer.recipe
    assert recipe is not None

    def make() -> Array:
        if isinstance(recipe, Prepared):
            return recipe.make()
        values = in_native_form(np.ascontiguousarray(recipe.make()), isa)
        memory, _ = aligned_bytes(values.nbytes)
        memory[:] = values.reshape(-1).view(np.uint8)
        return memory

    if recipe.key is None and not recipe.origins:
        return make()
    return context.shared((isa.name, recipe.key), make, recipe.origins)
