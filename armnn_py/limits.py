"""Stated limits, set well above real models, that turn a runaway model into a quick refusal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from armnn_py.errors import InputError, LimitError


@dataclass(slots=True)
class Limits:
    tensor_bytes: int = 1 << 31
    """The size of any one tensor."""
    model_bytes: int = 1 << 33
    """A model's constants, with the tensors that one run holds at a time."""
    rank: int = 16
    """The number of axes of any one tensor."""
    layers: int = 250_000
    """The layers of a network. A subgraph's operators count at each place that calls it."""
    nesting: int = 32
    """The depth of subgraphs that call subgraphs, and of a custom operator's options."""
    loop_turns: int = 100_000
    """The turns of a WHILE loop, with the loops inside it."""


current = Limits()
"""The limits in force, for the whole process. Assign to a field to change one."""


def check(name: str, value: int, subject: object) -> None:
    """Raises `LimitError` if `value`, which describes `subject`, is past the named limit."""
    if value > (limit := getattr(current, name)):
        raise LimitError(
            f"{subject} needs {name} of {value:,}; the limit is {limit:,} (armnn_py.limits.current.{name})"
        )


@contextmanager
def adjusted(**changes: int) -> Iterator[None]:
    """Changes some limits, for all threads, until the block ends."""
    before = asdict(current)
    if unknown := changes.keys() - before.keys():
        raise InputError(f"no limit is named {min(unknown)!r}; the limits are {', '.join(before)}")
    try:
        for name, value in changes.items():
            setattr(current, name, value)
        yield
    finally:
        for name in changes:
            setattr(current, name, before[name])


class MemoryTally:
    """A running total of a model's bytes, held to `model_bytes`."""

    def __init__(self) -> None:
        self.total = 0

    def add(self, size: int) -> None:
        check("model_bytes", self.total + size, "the model")
        self.total += size
