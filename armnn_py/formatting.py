"""Plain text for terminals and logs."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence


def printable(text: object) -> str:
    """One line in which control characters are spelled out, so that none can act on a terminal or parser."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def table(rows: Iterable[Sequence[object]], right: Container[int] = ()) -> list[str]:
    """A line for each row, never cut short. The columns numbered in `right` align to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    # One very long cell sticks out, instead of widening every line.
    widths = [min(max(map(len, column)), 64) for column in zip(*cells, strict=True)]
    aligners = [str.rjust if index in right else str.ljust for index in range(len(widths))]
    return [
        "  ".join(
            align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def abbreviated(count: float) -> str:
    """1234567 as 1.23 M."""
    for unit in ("", " k", " M"):
        if count < 999.5:
            return f"{count:.3g}{unit}"
        count /= 1000
    return f"{count:.3g} G"
