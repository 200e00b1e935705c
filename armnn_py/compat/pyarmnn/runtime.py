"""PyArmNN's runtime."""

# ruff: noqa: N802, N815

from __future__ import annotations

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from armnn_py.backends.interface import Timing
from armnn_py.compat.errors import error_as, raised_as
from armnn_py.compat.pyarmnn.network import Bindings, IDeviceSpec, IOptimizedNetwork
from armnn_py.compat.pyarmnn.profiling import IProfiler
from armnn_py.compat.pyarmnn.tensors import ConstTensor, Tensor, TensorInfo
from armnn_py.runtime import Model, Runtime

T = TypeVar("T")


@dataclass(slots=True)
class CreationOptions:
    m_EnableGpuProfiling: bool = False
    """The profiler times GPU layers either way."""


@dataclass(slots=True)
class INetworkProperties:
    """Both only permit sharing buffers with the caller, which is never done."""

    m_ImportEnabled: bool = False
    m_ExportEnabled: bool = False


class _Loaded(NamedTuple):
    model: Model
    bindings: Bindings
    profiler: IProfiler


class IRuntime:
    def __init__(self, options: CreationOptions | None = None) -> None:
        self._networks: dict[int, _Loaded] = {}
        self._ids = itertools.count()

    def GetDeviceSpec(self) -> IDeviceSpec:
        return IDeviceSpec()

    def LoadNetwork(
        self, network: IOptimizedNetwork, properties: INetworkProperties | None = None
    ) -> tuple[int, str]:
        with raised_as(RuntimeError):
            model = Runtime().load(network.graph)
        network_id = next(self._ids)
        self._networks[network_id] = _Loaded(model, network.bindings, IProfiler())
        return network_id, ""

    def UnloadNetwork(self, network_id: int) -> None:
        self._loaded(network_id).model.close()
        del self._networks[network_id]

    def GetProfiler(self, network_id: int) -> IProfiler:
        return self._loaded(network_id).profiler

    def GetInputTensorInfo(self, network_id: int, layer_id: int) -> TensorInfo:
        model, bindings, _ = self._loaded(network_id)
        return TensorInfo.of(model.inputs[_name(bindings.inputs, layer_id, "input")])

    def GetOutputTensorInfo(self, network_id: int, layer_id: int) -> TensorInfo:
        model, bindings, _ = self._loaded(network_id)
        return TensorInfo.of(model.outputs[_name(bindings.outputs, layer_id, "output")])

    def EnqueueWorkload(
        self,
        network_id: int,
        input_tensors: Sequence[tuple[int, ConstTensor | Tensor]],
        output_tensors: Sequence[tuple[int, Tensor]],
    ) -> None:
        model, bindings, profiler = self._loaded(network_id)
        start = time.perf_counter()
        inputs = {name: tensor.array for name, tensor in _named(bindings.inputs, input_tensors, "input")}
        inputs_ready = time.perf_counter()
        outputs = _named(bindings.outputs, output_tensors, "output")
        outputs_ready = time.perf_counter()
        timings: list[Timing] | None = [] if profiler.IsProfilingEnabled() else None
        with raised_as(RuntimeError):
            results = model.run(inputs, timings=timings)
        copies = [time.perf_counter()]
        for name, tensor in outputs:
            tensor.fill(results[name])
            copies.append(time.perf_counter())
        if timings is not None:
            profiler.record((start, inputs_ready, outputs_ready), len(inputs), timings, copies)

    def _loaded(self, network_id: int) -> _Loaded:
        if network_id not in self._networks:
            raise error_as(
                RuntimeError, f"no network has id {network_id}; the loaded ones are {list(self._networks)}"
            )
        return self._networks[network_id]


def _name(names: Mapping[int, str], binding: int, role: str) -> str:
    if binding not in names:
        raise error_as(RuntimeError, f"no {role} has binding id {binding}; expected one of {names}")
    return names[binding]


def _named(names: Mapping[int, str], tensors: Sequence[tuple[int, T]], role: str) -> list[tuple[str, T]]:
    named = [(_name(names, binding, role), tensor) for binding, tensor in tensors]
    for binding in names.keys() - dict(tensors).keys():
        raise error_as(
            RuntimeError, f"no tensor was given for {role} {names[binding]!r} (binding id {binding})"
        )
    return named
