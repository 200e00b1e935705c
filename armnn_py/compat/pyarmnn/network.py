"""PyArmNN's parser and optimizer."""

# ruff: noqa: N802, N815

from __future__ import annotations

import copy
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from armnn_py import parsers
from armnn_py.backends import BACKEND_NAMES, get_backend
from armnn_py.compat.errors import error_as, raised_as
from armnn_py.compat.pyarmnn.tensors import Binding, TensorInfo
from armnn_py.errors import BackendError, UnsupportedError
from armnn_py.files import accessing
from armnn_py.graph import Network, OptimizedGraph
from armnn_py.ops.control import is_state
from armnn_py.optimizer import optimize

_BINDING_STRIDE = 256
"""A binding id is this times the tensor's index, plus the subgraph's."""


@dataclass(frozen=True)
class Bindings:
    """The layer name behind each binding id."""

    inputs: dict[int, str]
    outputs: dict[int, str]


@dataclass(frozen=True)
class INetwork:
    network: Network
    bindings: Bindings


@dataclass(frozen=True)
class IOptimizedNetwork:
    graph: OptimizedGraph
    bindings: Bindings

    def SerializeToDot(self, file_name: str | os.PathLike[str]) -> None:
        from armnn_py.inspection import to_dot

        with raised_as(RuntimeError), accessing(file_name, "write"):
            Path(file_name).write_text(to_dot(self.graph), "utf-8")


@dataclass(slots=True)
class TfLiteParserOptions:
    m_StandInLayerForUnsupported: bool = False
    m_InferAndValidate: bool = False
    """Shapes are inferred and checked either way."""


class ITfLiteParser:
    def __init__(self, options: TfLiteParserOptions | None = None) -> None:
        self._options = options or TfLiteParserOptions()
        self._subgraphs: list[dict[str, dict[str, Binding]]] = []

    def CreateNetworkFromBinaryFile(self, graph_file: str | os.PathLike[str]) -> INetwork:
        with raised_as(RuntimeError):
            model = parsers.read(graph_file)
            network = parsers.parse(model, stand_ins=self._options.m_StandInLayerForUnsupported)
        main = model.subgraphs[0]
        inputs = {layer.output.tensor_index: layer for layer in network.inputs if not is_state(layer)}
        outputs = list(zip(main.outputs, network.outputs, strict=False))
        edges = {
            # The file may list a constant as an input, which has a name here but cannot be given.
            "input": [
                (i, inputs[i].name if i in inputs else main.tensors[i].name, main.tensors[i].info)
                for i in main.inputs
            ],
            "output": [(i, layer.name, layer.input_infos[0]) for i, layer in outputs],
        }
        self._subgraphs = [
            {
                role: {name: (i * _BINDING_STRIDE, TensorInfo.of(info)) for i, name, info in tensors}
                for role, tensors in edges.items()
            }
        ]
        bindings = Bindings(
            {i * _BINDING_STRIDE: inputs[i].name for i in main.inputs if i in inputs},
            {i * _BINDING_STRIDE: layer.name for i, layer in outputs},
        )
        return INetwork(network, bindings)

    def GetSubgraphCount(self) -> int:
        """Branches and loop bodies are not counted, since scripts run the last subgraph."""
        return len(self._subgraphs)

    def GetSubgraphInputTensorNames(self, subgraph_id: int) -> tuple[str, ...]:
        return tuple(self._edge(subgraph_id, "input"))

    def GetSubgraphOutputTensorNames(self, subgraph_id: int) -> tuple[str, ...]:
        return tuple(self._edge(subgraph_id, "output"))

    def GetNetworkInputBindingInfo(self, subgraph_id: int, name: str) -> Binding:
        return self._binding(subgraph_id, "input", name)

    def GetNetworkOutputBindingInfo(self, subgraph_id: int, name: str) -> Binding:
        return self._binding(subgraph_id, "output", name)

    def _edge(self, subgraph_id: int, role: str) -> dict[str, Binding]:
        if subgraph_id not in range(len(self._subgraphs)):
            raise error_as(
                RuntimeError, f"there is no subgraph {subgraph_id}; expected 0, once a file is parsed"
            )
        return self._subgraphs[subgraph_id][role]

    def _binding(self, subgraph_id: int, role: str, name: str) -> Binding:
        edge = self._edge(subgraph_id, role)
        if name not in edge:
            raise error_as(RuntimeError, f"no {role} is named {name!r}; expected one of {list(edge)}")
        return copy.deepcopy(edge[name])


class BackendId(str):
    def Get(self) -> str:
        return str(self)

    def IsCpuRef(self) -> bool:
        return self == "CpuRef"


class IDeviceSpec:
    def GetSupportedBackends(self) -> tuple[BackendId, ...]:
        available = []
        for name in BACKEND_NAMES:
            with suppress(BackendError):
                available.append(BackendId(get_backend(name).name))
        return tuple(available)

    def __str__(self) -> str:
        return f"IDeviceSpec {{ supportedBackends: [{', '.join(self.GetSupportedBackends())}]}}"


@dataclass(slots=True)
class OptimizerOptions:
    m_ReduceFp32ToFp16: bool = False
    """This and the next allow float arithmetic narrower than float32."""
    m_Debug: bool = False
    m_ReduceFp32ToBf16: bool = False
    m_ImportEnabled: bool = False


def Optimize(
    network: INetwork,
    backend_preferences: Sequence[BackendId],
    device_spec: IDeviceSpec,
    options: OptimizerOptions | None = None,
) -> tuple[IOptimizedNetwork, tuple[str, ...]]:
    """Backends that are unavailable here, such as a vendor's NPU, are skipped."""
    options = options or OptimizerOptions()
    known = [str(name) for name in backend_preferences if name in BACKEND_NAMES]
    with raised_as(RuntimeError):
        if options.m_Debug:
            raise UnsupportedError("m_Debug is not implemented; Model.trace gives every layer's output")
        if not known:
            raise BackendError(
                f"the preferred backends are {list(backend_preferences)}; expected one of {device_spec}"
            )
        graph = optimize(
            network.network, known, fast_math=options.m_ReduceFp32ToFp16 or options.m_ReduceFp32ToBf16
        )
    return IOptimizedNetwork(graph, network.bindings), tuple(graph.messages)
