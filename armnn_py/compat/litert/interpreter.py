"""LiteRT's `Interpreter`: the same calls, tensor indices, state and exception types."""

from __future__ import annotations

import enum
import os
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from armnn_py import parsers
from armnn_py.compat.errors import error_as, raised_as
from armnn_py.compat.litert.delegate import Delegate
from armnn_py.compat.litert.details import Details, operator_details
from armnn_py.compat.litert.subgraph import Settings, Subgraph
from armnn_py.errors import InputError
from armnn_py.graph import Array, OptimizerOptions
from armnn_py.runtime import Runtime, State

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class OpResolverType(enum.Enum):
    """BUILTIN_REF chooses CpuRef. The others choose the default backends."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class _Lease:
    """The base of a view of a tensor, so it lives for as long as that view or any slice of it."""

    def __init__(self, array: Array) -> None:
        self._array = array
        self.__array_interface__ = array.__array_interface__


class Interpreter:
    """Runs a script written for LiteRT or tflite_runtime."""

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[Delegate] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
    ) -> None:
        """The last five options tune LiteRT's internals, and change no result."""
        if model_content and not isinstance(model_content, bytes):
            raise error_as(TypeError, f"model_content is a {type(model_content).__name__}; expected bytes")
        with raised_as(ValueError):
            if not (source := model_path or model_content) or (model_path and model_content):
                raise InputError("expected one of model_path and model_content")
            delegates = list(experimental_delegates or ())
            options = _options(delegates, experimental_op_resolver_type)
            threads = next((delegate.threads for delegate in delegates if delegate.threads), num_threads)
            runtime = Runtime(threads)
            self._model = parsers.read(os.fspath(model_path) if model_path else source)
        self.experimental_compress_quantization_zero_points = experimental_compress_quantization_zero_points
        settings = Settings(self._model, runtime, options, experimental_preserve_all_tensors, State())
        self._subgraphs = [Subgraph(settings, index) for index in range(len(self._model.subgraphs))]
        self._main = self._subgraphs[0]
        self._leases: set[weakref.ref[_Lease]] = set()

    def allocate_tensors(self) -> None:
        self._check_no_views()
        self._main.allocate()

    def resize_tensor_input(self, input_index: int, tensor_size: ArrayLike, strict: bool = False) -> None:
        self._check_no_views()
        shape = np.array(tensor_size, np.int32)
        if shape.ndim != 1:
            raise error_as(ValueError, f"tensor_size is {shape.tolist()}; expected a list of sizes")
        self._main.resize(input_index, tuple(shape.tolist()), strict=strict)

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        self._main.set(tensor_index, value)

    def invoke(self) -> None:
        if self._leases:
            self._check_no_views()
        self._main.invoke(self._main.allocation)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """A copy that the caller owns."""
        return (self._subgraph(subgraph_index) if subgraph_index else self._main).get(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives a writable view. Let go of the view before the next `invoke`."""

        def view() -> Array:
            lease = _Lease(self._main.expose(tensor_index))
            self._leases.add(weakref.ref(lease, self._leases.discard))
            return np.asarray(lease)

        return view

    def reset_all_variables(self) -> None:
        self._main.reset_variables()

    def num_subgraphs(self) -> int:
        return len(self._subgraphs)

    def get_input_details(self) -> list[Details]:
        return [self._main.details(index) for index in self._main.record.inputs]

    def get_output_details(self) -> list[Details]:
        return [self._main.details(index) for index in self._main.record.outputs]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        subgraph = self._subgraph(subgraph_index)
        return [subgraph.details(index) for index in range(len(subgraph.record.tensors))]

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        signatures = self._get_full_signature_list().items()
        return {key: {side: list(names) for side, names in sides.items()} for key, sides in signatures}

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        keys = [signature.key for signature in self._model.signatures]
        with raised_as(ValueError):
            if signature_key is None and len(keys) != 1:
                raise InputError(f"signature_key is None; expected one of {keys}")
            signature = self._model.signature(keys[0] if signature_key is None else signature_key)
        return SignatureRunner(self._subgraphs[signature.subgraph], signature)

    # Scripts call these two, for all that LiteRT marks them private.

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            signature.key: {
                "inputs": dict(sorted(signature.inputs.items())),
                "outputs": dict(sorted(signature.outputs.items())),
            }
            for signature in self._model.signatures
        }

    def _get_ops_details(self) -> list[Details]:
        return [
            operator_details(self._main.record, index) for index in range(len(self._main.record.operators))
        ]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_leases": set()}

    def _subgraph(self, index: int) -> Subgraph:
        if index not in range(len(self._subgraphs)):
            raise error_as(
                ValueError, f"subgraph_index is {index!r}; expected 0 to {len(self._subgraphs) - 1}"
            )
        return self._subgraphs[index]

    def _check_no_views(self) -> None:
        if self._leases:
            raise error_as(
                RuntimeError,
                "a view from tensor() is still held; copy it, or keep only the function",
            )


class SignatureRunner:
    """Calls one signature with arrays by keyword, of any shapes that the model can take."""

    def __init__(self, subgraph: Subgraph, signature: parsers.record.Signature) -> None:
        self._subgraph = subgraph
        self._inputs = dict(sorted(signature.inputs.items()))
        self._outputs = dict(sorted(signature.outputs.items()))

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        if inputs.keys() != self._inputs.keys():
            raise error_as(ValueError, f"got inputs named {list(inputs)}; expected {list(self._inputs)}")
        results = self._subgraph.call({index: inputs[name] for name, index in self._inputs.items()})
        return {name: results[index].copy() for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        return {name: self._subgraph.details(index) for name, index in self._inputs.items()}

    def get_output_details(self) -> dict[str, Details]:
        return {name: self._subgraph.details(index) for name, index in self._outputs.items()}


def _options(delegates: Sequence[Delegate], resolver: OpResolverType) -> OptimizerOptions:
    # By name, so that LiteRT's own enum serves too.
    if getattr(resolver, "name", None) not in OpResolverType.__members__:
        raise InputError(f"experimental_op_resolver_type is {resolver!r}; expected an OpResolverType")
    if not all(isinstance(delegate, Delegate) for delegate in delegates):
        raise InputError(f"experimental_delegates is {delegates}; expected results of armnn_py.load_delegate")
    # What no delegate takes falls back to the built-in kernels.
    built_in = ("CpuRef",) if resolver.name == "BUILTIN_REF" else OptimizerOptions.backends
    backends = dict.fromkeys([*(name for delegate in delegates for name in delegate.backends), *built_in])
    return OptimizerOptions(tuple(backends), any(delegate.fast_math for delegate in delegates))
