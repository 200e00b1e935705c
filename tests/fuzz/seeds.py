"""The healthy models that the fuzzers start from."""

from functools import cache, partial

import numpy as np

from armnn_py import demo
from armnn_py.parsers.writer import write
from tests.operators.cases import PAIRS, make_case
from tests.parsers import models
from tests.recurrent import models as recurrent
from tests.runtime import models as control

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


_LSTM, _FEATURES = "UNIDIRECTIONAL_SEQUENCE_LSTM", ("peephole", "projection", "norm", "bias")
_BOTH_WAYS = {"time_major": True, "merge_outputs": False}
STRUCTURES += [
    control.growing_loop,
    control.nested_loop,
    control.history,
    partial(control.accumulating_loop, passes_handle=True),
    *(
        partial(recurrent.lstm, _LSTM, form, features)
        for form in ("float", "hybrid", "int8")
        for features in ((), _FEATURES)
    ),
    *(
        partial(recurrent.svdf, form, True, rank=2, fused_activation_function="RELU")
        for form in ("float", "int8")
    ),
    partial(recurrent.basic_lstm, "int8"),
    partial(recurrent.rnn, "RNN", "float"),
    partial(recurrent.bidirectional, "BIDIRECTIONAL_SEQUENCE_LSTM", "float", "weighted", **_BOTH_WAYS),
    partial(recurrent.bidirectional, "BIDIRECTIONAL_SEQUENCE_RNN", "float", None, **_BOTH_WAYS),
    demo.MODEL.read_bytes,
]


@cache
def structure(index):
    model = STRUCTURES[index]()
    return model if isinstance(model, bytes) else write(model)


@cache
def one_operator(index, variant):
    return make_case(*PAIRS[index], variant, size=6).model


def choose(rng):
    """A third of the time a model with several layers or subgraphs, otherwise any operator in any type."""
    if rng.random() < 1 / 3:
        return structure(rng.randrange(len(STRUCTURES)))
    return one_operator(rng.randrange(len(PAIRS)), rng.randrange(3))
