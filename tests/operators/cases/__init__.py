"""Seeded one-operator models for every stateless operator and type."""

from tests.operators.cases import elementwise, indexing, movement, reduction, weighted
from tests.operators.drawing import CASES, Draw

__all__ = ["CASES", "PAIRS", "elementwise", "indexing", "make_case", "movement", "reduction", "weighted"]

PAIRS = [(name, type_name) for name in sorted(CASES) for type_name in CASES[name].types]


def make_case(name, type_name, seed, size=12):
    """A case has `.model` (bytes) and `.inputs` (arrays by name). Its long axes are size / 8 to `size`."""
    draw = Draw(name, type_name, seed, size)
    return draw.complete(CASES[name].draw(draw))
