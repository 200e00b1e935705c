"""What a layer asks of a device, as plain data that needs no device to make."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from armnn_py.backends.interface import OperatorTable
from armnn_py.graph import Array, OutputSlot

if TYPE_CHECKING:
    from armnn_py.backends.opencl.epilogue import Epilogue

Macros: TypeAlias = Mapping[str, int | str]


class Capacity(NamedTuple):
    """What decides how to divide a kernel's work on one device."""

    is_cpu: bool
    units: int
    group_size: int
    local_bytes: int


class Variant(NamedTuple):
    """One way to divide a kernel's work: `groups` work-groups of `group_size` items."""

    groups: int
    group_size: int
    macros: Macros

    @property
    def name(self) -> str:
        return " ".join(
            f"{name}={value}" for name, value in {"GROUP_SIZE": self.group_size, **self.macros}.items()
        )


class Upload(NamedTuple):
    """A constant array that is worked out only when a model is loaded.

    Uploads with an equal `key` and the very same `sources` share one buffer.
    """

    make: Callable[[], Array]
    key: Hashable
    sources: Sequence[Array] = ()


Argument: TypeAlias = OutputSlot | Upload


@dataclass
class Launch:
    """One run of kernels/<kernel>.cl, which takes `output`, the epilogue's operands, then `inputs`."""

    kernel: str
    output: OutputSlot
    inputs: Sequence[Argument]
    geometry: Macros
    """The macros that bear on speed. Launches that agree in these are tuned as one."""
    variants: Callable[[Capacity], list[Variant]]
    """The ways to run it, from the likeliest to be fastest."""
    epilogue: Epilogue | None = None
    constants: Macros = field(default_factory=dict)

    @property
    def arguments(self) -> list[Argument]:
        operands = [operand for operand, _ in self.epilogue.operands] if self.epilogue else []
        return [self.output, *operands, *self.inputs]

    def macros(self, variant: Variant) -> Macros:
        return {
            **self.geometry,
            **self.constants,
            **variant.macros,
            **(self.epilogue.macros() if self.epilogue else {}),
        }


launches = OperatorTable[list[Launch]]()
"""Registers `function(op, layer)`, which gives the layer's launches or raises `Declined`."""
