"""Streams: networks written one layer after another, as with the Compute Library's graph API."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from armnn_py import ops
from armnn_py.backends.opencl.options import GpuOptions
from armnn_py.builder.calibration import Sample
from armnn_py.builder.hints import ConvolutionMethod, DepthwiseConvolutionMethod, FastMathHint, Hint, Target
from armnn_py.builder.precision import converted
from armnn_py.builder.weights import MissingWeightsError, WeightsAccessor, fitted
from armnn_py.errors import InputError, located
from armnn_py.graph import Array, Layer, Network, Op, OptimizedGraph, OutputSlot, Shape, TensorInfo
from armnn_py.graph.network import Source
from armnn_py.optimizer import optimize
from armnn_py.runtime import Model, Runtime

InputAccessor: TypeAlias = Array | Iterable[Array] | Callable[[], Array | None]
"""One array, any number of them, or a function that gives the next one and then None."""

TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


class Tail(NamedTuple):
    """The tensor that a stream's next layer reads.

    Spatial operators are NHWC, so an NCHW stream holds its images transposed until a layer needs
    them in their own order. That leaves transposes only at the edges.
    """

    slot: OutputSlot
    layout: str
    is_transposed: bool = False
    """Whether `slot` holds as NHWC what the stream sees as NCHW."""
    flattened: Tail | None = None
    """The image that this tensor is the flattening of."""
    row_count: OutputSlot | None = None
    """How many of the tensor's rows are in use."""


@dataclass
class _Draft:
    """What a stream shares with its sub-streams."""

    network: Network = field(default_factory=Network)
    transposes: dict[tuple[OutputSlot, Shape], OutputSlot] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    fast_math: set[FastMathHint] = field(default_factory=set)
    feeds: dict[str, InputAccessor | None] = field(default_factory=dict)
    readers: list[Callable[[dict[str, Array]], object]] = field(default_factory=list)


class StreamLayer(ABC):
    """A description of a layer, which `<<` attaches to a stream."""

    name: str | None = None

    def set_name(self, name: str) -> Self:
        self.name = name
        return self

    @abstractmethod
    def attach(self, stream: Branch) -> Tail:
        """Adds the layer to the stream's network, and gives the new tail."""


class Branch:
    """A tail and hints: what `Stream` and `SubStream` have in common."""

    def __init__(self, draft: _Draft, tail: Tail | None, hints: dict[type, Hint]) -> None:
        self.draft, self._tail, self.hints = draft, tail, dict(hints)

    def __lshift__(self, item: StreamLayer | Hint) -> Self:
        if isinstance(item, StreamLayer):
            with located(f"{type(item).__name__} {item.name!r}" if item.name else type(item).__name__):
                self._tail = item.attach(self)
        elif isinstance(item, Hint):
            self.hints[type(item)] = item
        else:
            raise InputError(f"cannot add {item!r} to a stream; expected a builder layer or a hint")
        return self

    @property
    def tail(self) -> Tail:
        if self._tail is None:
            raise InputError("the stream is empty; expected an InputLayer first")
        return self._tail

    @property
    def info(self) -> TensorInfo:
        """That of the tail, in the stream's layout."""
        info = self.tail.slot.info
        return info.with_shape(info.shape[axis] for axis in TO_NCHW) if self.tail.is_transposed else info

    def tensor(self) -> OutputSlot:
        """The tail, in the stream's layout."""
        return self._transposed(TO_NCHW) if self.tail.is_transposed else self.tail.slot

    def image(self) -> OutputSlot:
        """The tail as NHWC."""
        if self.info.rank != 4:
            raise InputError(f"input is {self.info}; expected an {self.tail.layout} image")
        as_held = self.tail.layout == "NHWC" or self.tail.is_transposed
        return self.tail.slot if as_held else self._transposed(TO_NHWC)

    def add(
        self, op: Op, inputs: Sequence[Source], name: str | None, outputs: Sequence[TensorInfo] = ()
    ) -> Layer:
        """Adds an operator to the network, under the stream's hints."""
        layer = self.draft.network.add(op, inputs, name=name, outputs=outputs)
        if isinstance(target := self.hints.get(Target), Target):
            layer.backend_hint = target.value[0]
        if isinstance(op, ops.Weighted):
            self.draft.fast_math.add(FastMathHint(self.hints[FastMathHint]))
        return layer

    def tensor_tail(self, layer: Layer) -> Tail:
        """The tail after a layer that writes in the stream's layout."""
        return Tail(layer.output, self.tail.layout)

    def image_tail(self, layer: Layer) -> Tail:
        """The tail after a layer that writes NHWC."""
        return Tail(layer.output, self.tail.layout, is_transposed=self.tail.layout == "NCHW")

    def read(self, role: str, accessor: WeightsAccessor, shape: Shape) -> Array:
        """A layer's weights. Missing ones are noted, so that one error can name them all."""
        try:
            with located(role):
                return fitted(np.asarray(accessor(shape) if callable(accessor) else accessor), shape)
        except MissingWeightsError as error:
            self.draft.missing.setdefault(error.place, []).extend(error.names)
            return np.zeros(shape, np.uint8)

    def _transposed(self, permutation: Shape) -> OutputSlot:
        slot, known = self.tail.slot, self.draft.transposes
        if (slot, permutation) not in known:
            name = f"{slot.layer.name}/{'nhwc' if permutation == TO_NHWC else 'nchw'}"
            known[slot, permutation] = self.add(ops.Transpose(permutation), [slot], name).output
        return known[slot, permutation]


class SubStream(Branch):
    """A branch from the tail of `parent`, which stays where it is."""

    def __init__(self, parent: Branch) -> None:
        super().__init__(parent.draft, parent._tail, parent.hints)


class Stream(Branch):
    """Builds a network with `<<`, and runs it between accessors."""

    def __init__(self, name: str = "") -> None:
        defaults = (ConvolutionMethod.Default, DepthwiseConvolutionMethod.Default, FastMathHint.Disabled)
        super().__init__(_Draft(), None, {type(hint): hint for hint in defaults})
        self.name = name
        self.model: Model | None = None

    @property
    def network(self) -> Network:
        """The layers so far, for `optimize` or `quantize`."""
        for place, names in self.draft.missing.items():
            raise MissingWeightsError(place, names)
        return self.draft.network

    def finalize(
        self,
        target: Target | None = None,
        *,
        threads: int | None = None,
        gpu: GpuOptions | None = None,
        data_type: str = "F32",
        samples: Iterable[Sample] = (),
    ) -> Model:
        """Optimizes and loads the network. A `target` overrides the target hints.

        `data_type` and `samples` are those of `converted`.
        """
        if not self.network.outputs:
            raise InputError(f"stream {self.name!r} has no output; expected an OutputLayer")
        if not isinstance(target, Target | None):
            raise InputError(f"target is {target!r}; expected one of {', '.join(map(str, Target))}")
        network = converted(self.network.copy(), data_type, samples)
        if target is not None:
            for layer in network.layers:
                layer.backend_hint = None
        self.model = Runtime(threads, gpu=gpu).load(self._optimized(network, target or Target.NEON))
        return self.model

    def run(self) -> int:
        """Runs until an input accessor runs out or an output accessor returns False; gives the count."""
        if self.model is None:
            raise InputError(f"stream {self.name!r} is not ready; expected a call of finalize() first")
        feeds = {name: _arrays(name, accessor) for name, accessor in self.draft.feeds.items()}
        runs = 0
        for arrays in zip(*feeds.values(), strict=False):
            outputs = self.model.run(dict(zip(feeds, arrays, strict=True)))
            runs += 1
            answers = [read(outputs) for read in self.draft.readers]
            if any(isinstance(answer, bool | np.bool_) and not answer for answer in answers):
                break
        return runs

    def _optimized(self, network: Network, target: Target) -> OptimizedGraph:
        """A method is only a hint: where a backend declines it, the layer goes back to Default."""
        # Fast math is a setting of the whole graph, so every weighted layer must allow it.
        fast_math = self.draft.fast_math == {FastMathHint.Enabled}
        graph = optimize(network, target.value, fast_math=fast_math)
        refused = {name for layer in graph.layers if layer.refusals for name in (layer.name, *layer.fused)}
        hinted = [
            layer
            for layer in network.layers
            if layer.name in refused
            and isinstance(layer.op, ops.Convolution)
            and layer.op.method != "Default"
        ]
        for layer in hinted:
            layer.op = layer.op.but(method="Default")
        return optimize(network, target.value, fast_math=fast_math) if hinted else graph


def _arrays(name: str, accessor: InputAccessor | None) -> Iterator[Array]:
    if accessor is None:
        raise InputError(f"input {name!r} has no accessor; give it one, or call run on the finalized model")
    if isinstance(accessor, np.ndarray):
        yield accessor
    elif callable(accessor):
        while (array := accessor()) is not None:
            yield array
    else:
        yield from accessor
