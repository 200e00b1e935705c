"""What the optimizer is asked for, and what it gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from armnn_py.graph.network import Network


@dataclass(frozen=True)
class OptimizerOptions:
    """What `optimize` was asked for."""

    backends: tuple[str, ...] = ("CpuAcc", "CpuRef")
    fast_math: bool = False
    """Allows float arithmetic narrower than float32."""
    rewrite: bool = True
    """When false, every layer that is not constant is kept as it stands."""


class OptimizedGraph(Network):
    """A network rewritten for fixed input shapes, with a backend for each layer."""

    def __init__(self, source: Network, options: OptimizerOptions) -> None:
        self.__setstate__(source.__getstate__())
        self.source = source
        """The network to optimize again for other input shapes."""
        self.options = options
        self.messages: list[str] = []
        """Each backend that was skipped and each layer that one refused, with the reason."""
        self.drafts: dict[str, Any] = {}
        """What each backend has worked out ahead of loading. Copies start without it."""

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"drafts": {}}
