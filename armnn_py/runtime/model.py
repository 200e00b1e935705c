"""A loaded model: checks the caller's arrays, and runs them."""

from __future__ import annotations

import ctypes
import gc
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from armnn_py.backends.interface import Timing
from armnn_py.errors import InputError
from armnn_py.graph import Array, OptimizedGraph, Tensor, TensorInfo
from armnn_py.runtime.engine import Engine, Route, joined
from armnn_py.runtime.state import State
from armnn_py.runtime.tracing import Trace

if TYPE_CHECKING:
    from armnn_py.runtime.loading import Runtime

Inputs: TypeAlias = Array | Mapping[str, Array]
"""One array for a model with one input, or arrays by name."""

_LIBC = ctypes.CDLL(None)


class Model:
    """A graph that is ready to run, from any number of threads. `load` and `Runtime.load` make one."""

    def __init__(self, graph: OptimizedGraph, runtime: Runtime) -> None:
        engine = Engine(graph, runtime.context(graph.options))
        self.threads = engine.context.threads
        self.inputs: dict[str, TensorInfo] = {name: op.info for name, op in engine.inputs.items()}
        self.outputs: dict[str, TensorInfo] = dict(engine.outputs)
        self.free_axes = {name: op.free_axes for name, op in engine.inputs.items()}
        """For each input, the axes whose size follows the array given."""
        self.is_stateful = engine.is_stateful

        self._runtime = runtime
        self._open: Engine | None = engine
        self._sole_input = [(x.shape, x.dtype) for x in self.inputs.values() if len(self.inputs) == 1]
        """The shape and type with which a sole input needs no more checks."""
        self._output_names = tuple(self.outputs)

    @property
    def graph(self) -> OptimizedGraph:
        """The optimized graph for the declared input shapes."""
        return self._engine.plan.graph

    def run(
        self, inputs: Inputs, state: State | None = None, timings: list[Timing] | None = None
    ) -> dict[str, Array]:
        """New arrays by output name, in the model's output order.

        A stateful model starts afresh each time, unless it is given a `state` to advance.
        Each layer's time is appended to `timings`, if given.
        """
        # Some models run in microseconds, so the common case makes as few calls as it can.
        engine = self._open if state is None else None
        if engine and type(inputs) is np.ndarray and (inputs.shape, inputs.dtype) in self._sole_input:
            outputs = engine.run_declared((inputs,), timings)
        else:
            engine, route, arrays = self._prepared(inputs, state)
            outputs = engine.run(route, arrays, state, timings)
        names = self._output_names
        return {names[0]: outputs[0]} if len(names) == 1 else dict(zip(names, outputs))  # noqa: B905

    def profile(self, inputs: Inputs, state: State | None = None) -> list[Timing]:
        """Runs once, and gives the time that each layer took."""
        timings: list[Timing] = []
        self.run(inputs, state, timings)
        return timings

    def trace(
        self, inputs: Inputs, layers: Iterable[str] | str | None = None, state: State | None = None
    ) -> Trace:
        """What `run` gives, and the outputs of the named layers; by default, of all that run."""
        engine, route, arrays = self._prepared(inputs, state)
        if route.batch == 0:
            raise InputError("the batch is empty; expected at least one sample to trace")
        names = layers if layers is None else (layers,) if isinstance(layers, str) else tuple(layers)
        rows = []
        for index, before in enumerate(engine.resumed(route, state)):
            plan, sample = engine.sample(route, arrays, index, before)
            probe = engine.probe(plan.graph, names)
            rows.append(probe.run(sample))
        tensors: dict[str, list[Tensor]] = {name: [] for name in probe.names}
        results = joined(route, [name for name, _ in probe.taps], rows)
        for (name, info), array in zip(probe.taps, results, strict=True):
            tensors[name].append(Tensor(array, info.with_shape(array.shape)))
        return Trace(self.run(inputs, state), tensors)

    def close(self) -> None:
        """Frees the weights, working memory and threads. Runs under way still finish."""
        if self._open is not None:
            self._open = None
            _return_memory()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.graph, self._runtime)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name!r}: {info}" for name, info in edge.items())
            for edge in (self.inputs, self.outputs)
        )
        return f"<{'Model' if self._open else 'closed Model'} ({inputs}) -> ({outputs})>"

    @property
    def _engine(self) -> Engine:
        if (engine := self._open) is None:
            raise InputError("the model is closed; load it again to use it")
        return engine

    def _prepared(self, inputs: Inputs, state: State | None) -> tuple[Engine, Route, list[Array]]:
        engine = self._engine
        if state is not None and not isinstance(state, State):
            raise InputError(
                f"state is a {type(state).__name__}; expected a State (give several inputs as a dict)"
            )
        if not isinstance(inputs, (dict, Mapping)):
            if not self._sole_input:
                raise InputError(
                    f"got one {type(inputs).__name__}; expected a dict of arrays named {list(self.inputs)}"
                )
            inputs = dict.fromkeys(self.inputs, inputs)
        elif inputs.keys() != self.inputs.keys():
            raise InputError(f"got inputs named {list(inputs)}; expected {list(self.inputs)}")
        arrays, shapes = [], []
        for name, info in self.inputs.items():
            array = inputs[name]
            if type(array) is not np.ndarray or array.dtype != info.dtype:
                array = _checked(name, array, info)
            arrays.append(array)
            shapes.append(array.shape)
        return engine, engine.route(tuple(shapes)), arrays


def _checked(name: str, value: object, info: TensorInfo) -> Array:
    if not isinstance(value, np.ndarray | np.generic):
        raise InputError(f"input {name!r} is a {type(value).__name__}; expected a NumPy array")
    if value.dtype != info.dtype:
        real = info.is_quantized and value.dtype.kind == "f"
        advice = f" (model.inputs[{name!r}].quantize converts real values)" if real else ""
        raise InputError(f"input {name!r} is {value.dtype}; expected {info.dtype}{advice}")
    return np.asarray(value)


def _return_memory() -> None:
    # Layers and slots refer to each other, so only the collector frees their weights.
    gc.collect()
    # glibc keeps what is freed inside its heap until it is asked to give that back.
    if trim := getattr(_LIBC, "malloc_trim", None):
        trim(ctypes.c_size_t(0))
