"""Groups steps into stages, and decides how threads split each stage."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from armnn_py.backends.cpu.chains import chain_of
from armnn_py.backends.cpu.native import lib
from armnn_py.backends.cpu.steps import Buffer, Step, divide_up

_CYCLES_WORTH_A_THREAD = 6000


class Stage(NamedTuple):
    steps: Sequence[Step]
    row_parts: int
    column_parts: int = 1
    band_rows: int = 0
    rings: Sequence[tuple[Buffer, int, int]] = ()
    """Each intermediate of a chain, with the rows that a thread keeps and the bytes in each."""


def schedule(steps: Sequence[Step], outputs: Iterable[Buffer], threads: int) -> Iterator[Stage]:
    """A chain runs layer by layer if one of its intermediates is wanted afterwards, as when it is traced."""
    groups = [list(group) for _, group in itertools.groupby(steps, _chain_or_layer)]
    last_uses = {
        o.buffer.root()[0]: time for time, group in enumerate(groups) for s in group for o in s.operands
    }
    last_uses |= {buffer.root()[0]: len(groups) for buffer in outputs}
    for time, members in enumerate(groups):
        chain = chain_of(members) if isinstance(_chain_or_layer(members[0]), str) else None
        if chain is None or any(last_uses.get(buffer) != time for buffer, _, _ in chain.bands):
            yield from (Stage([step], *_split(step, threads)) for step in members)
            continue
        yield from (Stage([step], *_split(step, threads)) for step in chain.setup)
        members, band = chain.steps, chain.band_rows()
        rings = [
            (buffer, min(footprint.rows(band), buffer.size // size), size)
            for buffer, footprint, size in chain.bands
        ]
        parts = min(_worthwhile(sum(step.cycles for step in members), threads), members[-1].rows)
        yield Stage(members, parts, 1, band, rings)


def _chain_or_layer(step: Step) -> object:
    return step.layer and (step.layer.chain or step.layer)


def _worthwhile(cycles: float, threads: int) -> int:
    return max(1, min(threads, int(cycles // _CYCLES_WORTH_A_THREAD), lib.ANN_MAX_PARTS))


def _split(step: Step, threads: int) -> tuple[int, int]:
    """The row and column parts whose largest is smallest, counting the unpreferred split as slower."""
    parts = _worthwhile(step.cycles, threads)
    if parts == 1:
        return 1, 1

    def largest_part(split: tuple[int, int]) -> float:
        rows, columns = split
        penalty = 1.1 if (rows if step.prefers_columns else columns) > 1 else 1
        return divide_up(step.rows, rows) * divide_up(step.columns, columns) * penalty

    splits = ((rows, min(parts // rows, step.columns)) for rows in range(1, min(parts, step.rows) + 1))
    return min(splits, key=largest_part)
