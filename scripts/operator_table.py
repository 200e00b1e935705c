"""Rewrites the table in docs/operators.md by asking each backend about one-operator models.

python -m scripts.operator_table
"""

from pathlib import Path

import armnn_py as ann
from armnn_py.backends import get_backend
from armnn_py.graph import computes
from tests.operators.cases import CASES, make_case

PAGE = Path(__file__).resolve().parents[1] / "docs" / "operators.md"
HEADING = "| Operator | Layer type | CpuRef | CpuAcc | GpuAcc |"
FAST_BACKENDS = ("CpuAcc", "GpuAcc")
SEEDS = (0, 1, 3, 4)
"""Those whose shapes, axes and weights are constant."""


def takes(backend, network):
    graph = ann.optimize(network, backends=[backend, "CpuRef"])
    return all(layer.backend == backend for layer in filter(computes, graph.layers))


def types_taken(backend, networks):
    answers = {name: [takes(backend, network) for network in group] for name, group in networks.items()}
    if all(map(all, answers.values())):
        return "all"
    return ", ".join(name + "†" * (not all(taken)) for name, taken in answers.items() if any(taken))


def row(name):
    networks = {
        type_name: [ann.parse(make_case(name, type_name, seed).model) for seed in SEEDS]
        for type_name in CASES[name].types
    }
    layer_types = {
        layer.type: None
        for group in networks.values()
        for network in group
        for layer in filter(computes, network.layers)
        if layer.type != "Activation" or layer.name.startswith("Activation")
    }
    cells = [name, ", ".join(layer_types), ", ".join(networks)]
    return f"| {' | '.join(cells + [types_taken(backend, networks) for backend in FAST_BACKENDS])} |"


def current_page():
    """Raises `BackendError` unless every backend can be asked. The table ends the page."""
    for backend in FAST_BACKENDS:
        get_backend(backend)
    prose, _ = PAGE.read_text(encoding="utf-8").split(HEADING)
    return prose + "\n".join([HEADING, "|---" * 5 + "|", *map(row, sorted(CASES, key=str.upper))]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
