"""Every operator in every type beside LiteRT, on one thread, from arrays to arrays.

PATTERN is a regular expression for names such as `CONV_2D int8`. Each pair is timed on a few of the
one-operator models that the tests draw, small and large. Change --seed for shapes that nobody has tuned to.
"""

import math
import random
import re
from functools import partial
from itertools import islice
from statistics import geometric_mean
from typing import NamedTuple

import click

import armnn_py as ann
from benchmarks import engines
from benchmarks.timing import machine, markdown, race
from tests.operators.cases import CASES, PAIRS
from tests.operators.drawing import Draw

SMALL_SIZE, MOST_SIZE = 12, 1 << 20
LARGE_ELEMENTS = 100_000
"""A large case has at least this many in its largest tensor."""
WANTED_ELEMENTS = {"NON_MAX_SUPPRESSION_V4": 4000, "NON_MAX_SUPPRESSION_V5": 4000, "BROADCAST_ARGS": 0}
"""Suppression takes time in the square of the number of boxes, and shapes are never large."""
SEEDS_TRIED = 10
DRAWN_AS = {"REDUCE_PROD": "SUM", "REDUCE_ALL": "REDUCE_MAX", "REDUCE_ANY": "REDUCE_MAX"}
"""The tests keep these short at every size."""


class SteadyDraw(Draw):
    """Makes the same choices at every size, so that a case can be grown."""

    def __init__(self, name, type_name, seed, size):
        super().__init__(name, type_name, seed, size)
        self.defers = False
        self._choices = random.Random(f"{name} {type_name} {seed}")

    def integer(self, low, high):
        return low + int(self._choices.random() * (high - low + 1))


def drawn(name, type_name, seed, size):
    draw = SteadyDraw(DRAWN_AS.get(name, name), type_name, seed, size)
    case = CASES[draw.name].draw(draw)
    draw.name = name
    return draw.complete(case)


def elements(case):
    return max(info.size for info in [*(x.info for x in case.operands if x), *case.outputs])


def grown(name, type_name, seed):
    """The case at about the least size that makes it large; None if no size does."""
    wanted, size = WANTED_ELEMENTS.get(name, LARGE_ELEMENTS), SMALL_SIZE
    while size <= MOST_SIZE:
        try:
            case = drawn(name, type_name, seed, size)
        except ann.MalformedModelError:  # It has outgrown its type of index.
            break
        if (count := elements(case)) >= wanted:
            return case
        # No tensor grows faster than the fourth power of the size.
        size = math.ceil(size * max(1.3, (wanted / max(count, 1)) ** 0.25))
    return None


class Timed(NamedTuple):
    ratio: float
    """LiteRT's time over ours."""
    description: str


def timed(case):
    """None if LiteRT refuses the case, as it does with an empty output or more elements than it can index."""
    peer = partial(engines.litert(case.model, 1), list(case.inputs.values()))
    try:
        peer()
    except (RuntimeError, ValueError):
        return None
    model = ann.load(case.model, threads=1)
    seconds = race({"ours": partial(model.run, case.inputs), "LiteRT": peer}, rounds=5, turn=0.0005, pause=0)
    inputs = " ".join(str(list(x.shape)) for x in case.operands if x)
    backends = "+".join(sorted({layer.backend for layer in model.graph.layers if layer.backend})) or "folded"
    times = " and ".join(f"{value * 1e6:.0f}" for value in seconds.values())
    description = f"{inputs} to {list(case.outputs[0].shape)}, {backends}, {times} us"
    return Timed(seconds["LiteRT"] / seconds["ours"], description)


class Row(NamedTuple):
    name: str
    small: float
    large: float
    worst: Timed


def first_timed(cases, count):
    return list(islice(filter(None, map(timed, cases)), count))


def measure(name, type_name, seed, count):
    seeds = range(seed, seed + SEEDS_TRIED * count)
    small = first_timed((drawn(name, type_name, seed, SMALL_SIZE) for seed in seeds), count)
    large = first_timed(filter(None, (grown(name, type_name, seed) for seed in seeds)), count)
    if not (small and large):
        click.echo(f"LiteRT refused every case of {name} {type_name}", err=True)
        return None
    means = (geometric_mean(case.ratio for case in cases) for cases in (small, large))
    return Row(f"{name} {type_name}", *means, min(large))


@click.command(help=__doc__)
@click.argument("pattern", default="")
@click.option("--cases", type=click.IntRange(1), default=3, show_default=True, help="For each pair and size.")
@click.option("--seed", type=click.IntRange(0), default=0, help="That of the first case.")
@click.option(
    "--below", type=float, default=math.inf, help="List only pairs with a large case under this ratio."
)
def main(pattern, cases, seed, below):
    pairs = [pair for pair in PAIRS if re.search(pattern, " ".join(pair))]
    if not pairs:
        raise click.UsageError(f"no operator and type match {pattern!r}")
    rows = sorted(filter(None, (measure(*pair, seed, cases) for pair in pairs)), key=lambda row: row.large)
    print(f"{machine('ai-edge-litert')}\n\nA ratio is the geometric mean of LiteRT's time over ours.\n")
    for size in ("small", "large"):
        ratios = [getattr(row, size) for row in rows]
        faster = sum(ratio >= 1 for ratio in ratios)
        print(
            f"- On {size} tensors {faster} of {len(rows)} pairs are faster; mean {geometric_mean(ratios):.2f}"
        )
    cells = [
        [name, f"{small:.2f}", f"{large:.2f}", f"{worst.ratio:.2f}", worst.description]
        for name, small, large, worst in rows
        if worst.ratio < below
    ]
    print(
        "\n" + markdown(["Operator", "Small", "Large", "Lowest", "That case: our time and LiteRT's"], cells)
    )


if __name__ == "__main__":
    main()
