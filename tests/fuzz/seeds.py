"""The healthy models that the fuzzers start from."""

from functools import cache, partial

import numpy as np

from armnn_py.parsers.writer import write
from tests.operators.cases import PAIRS, make_case
from tests.parsers import models

_SPARSE = np.float32([[1, 2, 0, 0], [0, 0, 0, 0], [0, 0, 3, 4], [5, 0, 0, 6]])
_INT4 = np.arange(-8, 8).repeat(4).reshape(2, 32)

STRUCTURES = [
    models.classifier,
    models.free_picture,
    models.detector,
    models.loop,
    models.accumulator,
    partial(models.branches, 2),
    partial(models.sparse, _SPARSE, (1, 2)),
    partial(models.blockwise, _INT4, np.float16([[1, 2], [3, 4]]), [16]),
    lambda: models.dense(models.int4_tensor(_INT4, scale=[0.5, 0.25])),
]


@cache
def structure(index):
    return write(STRUCTURES[index]())


@cache
def one_operator(index, variant):
    return make_case(*PAIRS[index], variant, size=6).model


def choose(rng):
    """A quarter of the time a model with several layers or subgraphs, otherwise any operator in any type."""
    if rng.random() < 0.25:
        return structure(rng.randrange(len(STRUCTURES)))
    return one_operator(rng.randrange(len(PAIRS)), rng.randrange(3))
