"""What the optimizer and the runtime ask of a backend."""

from __future__ import annotations

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from armnn_py.graph import Array, Layer, Op, OptimizedGraph, OptimizerOptions, OutputSlot
from armnn_py.limits import MemoryTally

if TYPE_CHECKING:
    from armnn_py.backends.opencl.options import GpuOptions

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class Declined(Exception):  # noqa: N818 (an answer, not a fault)
    """Raised by a backend's operator function with its reason for not taking a layer."""


def decline_unless(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


class OperatorTable(Generic[T]):
    """A backend's function for each operator. An entry also serves the operator's subclasses."""

    def __init__(self) -> None:
        self.functions: dict[type[Op], Callable[..., T]] = {}

    def __call__(self, *op_types: type[Op]) -> Callable[[F], F]:
        def register(function: F) -> F:
            self.functions.update(dict.fromkeys(op_types, function))
            return function

        return register

    def find(self, op: Op) -> Callable[..., T]:
        for base in type(op).__mro__:
            if base in self.functions:
                return self.functions[base]
        raise Declined(f"it does not implement {op.layer_type}")


class Segment(NamedTuple):
    """Consecutive layers on one backend, and the tensors that cross their edge.

    Constants are neither layers nor inputs here: a backend reads them from `slot.value`.
    """

    layers: list[Layer]
    inputs: list[OutputSlot]
    outputs: list[OutputSlot]


class Timing(NamedTuple):
    """The time that one layer took in one run."""

    layer: Layer
    kernel: str
    seconds: float


class Session(ABC):
    """A program with working memory of its own. It serves one call at a time."""

    @abstractmethod
    def run(self, inputs: Sequence[Array], timings: list[Timing] | None = None) -> list[Array]:
        """Computes the segment's outputs, as new arrays. Appends to `timings`, if given."""


class Program(ABC):
    """A compiled segment. It never changes, so any number of sessions can share it."""

    working_bytes = 0
    """The memory that each session holds, where that is planned."""

    @abstractmethod
    def new_session(self) -> Session: ...


@dataclass
class LoadContext:
    """What a loaded model lends to the backends that compile it, for every input shape."""

    threads: int
    options: OptimizerOptions
    gpu: GpuOptions | None = None
    cores: int = 1
    """How many cores the process may use, which `threads` may exceed."""
    _shared: dict[Hashable, tuple[Any, object]] = field(default_factory=dict)
    _memory: MemoryTally = field(default_factory=MemoryTally)

    def shared(self, key: Hashable, make: Callable[[], T], constants: Sequence[Array] = ()) -> T:
        """`make()`, computed once for `key` and these very `constants`: packed weights, say."""
        full_key = (key, *map(id, constants))
        if full_key not in self._shared:
            made = make()
            self._memory.add(_size(made))
            self._shared[full_key] = made, [self._watch(full_key, array) for array in constants]
        value: T = self._shared[full_key][0]
        return value

    def _watch(self, key: Hashable, constant: Array) -> object:
        """Drops the entry when `constant` goes, before another array can take its id."""
        owner = weakref.ref(self)

        def drop(_: object) -> None:
            if (context := owner()) and (entry := context._shared.pop(key, None)):
                context._memory.total -= _size(entry[0])

        return weakref.ref(constant, drop)


def _size(shared: object) -> int:
    """The bytes of an array. A device bounds its own buffers."""
    return getattr(shared, "nbytes", 0)


class Backend(ABC):
    name: str

    @abstractmethod
    def check(self, layer: Layer) -> None:
        """Raises `Declined` unless `compile` can take this layer."""

    def rewrite(self, graph: OptimizedGraph) -> None:  # noqa: B027 (optional)
        """Fuses or annotates the layers assigned to this backend."""

    @abstractmethod
    def compile(self, segment: Segment, context: LoadContext) -> Program: ...
