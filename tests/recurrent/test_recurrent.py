"""Each recurrent operator against LiteRT, over a stream of inputs that carries its state."""

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import parsers
from armnn_py.backends.reference.recurrent import rational_tanh
from tests.models import contract
from tests.models.litert import LiteRT
from tests.models.samples import random_input
from tests.recurrent import models

SEQUENCE_LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
FEATURES = [
    *("", "coupled", "peephole", "projection", "norm", "coupled peephole"),
    *("peephole norm projection bias", "coupled peephole norm projection bias"),
]
FLOAT_FORMS = ["float", "hybrid"]


def check_stream(content, form):
    rng = np.random.default_rng(1)
    loaded = [
        ann.load(content, backends=backends, threads=1) for backends in (["CpuRef"], ["CpuAcc", "CpuRef"])
    ]
    stream = [
        [random_input(rng, info) for info in loaded[0].inputs.values()] for _ in range(contract.POOLED_INPUTS)
    ]

    def pooled(run):
        return [np.stack(arrays) for arrays in zip(*map(run, stream), strict=True)]

    def ours(model):
        state = ann.State()
        return pooled(lambda inputs: model.run(dict(zip(model.inputs, inputs, strict=True)), state).values())

    peers = [pooled(LiteRT(content, kernels).stream) for kernels in ("default", "reference")]
    for plain, fast, default, reference in zip(*map(ours, loaded), *peers, strict=True):
        assert len(np.unique(default)) > 20
        for found in (plain, fast):
            if form == "float":
                contract.assert_float_close(found, default, "output")
            elif form == "hybrid":
                # Its outputs have no scale; a step is that of the 8 bits to which the next layer rounds them.
                contract.assert_within_spread(found, default, reference, "output", np.ptp(default) / 255)
            else:
                contract.assert_within_spread(found, default, reference, "output")
                np.testing.assert_array_equal(found, plain)


@pytest.mark.parametrize("form", [*FLOAT_FORMS, "int8"])
@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("name", [SEQUENCE_LSTM, "LSTM"])
def test_lstm(name, features, form):
    check_stream(models.lstm(name, form, features.split()), form)


@pytest.mark.parametrize("form", [*FLOAT_FORMS, "int8"])
@pytest.mark.parametrize(
    "options",
    [{"time_major": True}, {"cell_clip": 0.4}, {"proj_clip": 0.3}, {"asymmetric_quantize_inputs": True}],
    ids=str,
)
def test_lstm_options(options, form):
    check_stream(models.lstm(SEQUENCE_LSTM, form, ["projection"], **options), form)


@pytest.mark.parametrize("activation", ["RELU_N1_TO_1", "RELU6"])
def test_lstm_activation(activation):
    check_stream(
        models.lstm(SEQUENCE_LSTM, "float", fused_activation_function=activation, cell_clip=1.0), "float"
    )


@pytest.mark.parametrize("form", FLOAT_FORMS)
def test_lstm_with_diagonal_recurrent_weights(form):
    check_stream(models.lstm(SEQUENCE_LSTM, form, ["diagonal"], diagonal_recurrent_tensors=True), form)


@pytest.mark.parametrize("form", ["float", "int8"])
def test_basic_lstm(form):
    check_stream(models.basic_lstm(form), form)


@pytest.mark.parametrize("form", FLOAT_FORMS)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("RNN", {"fused_activation_function": "RELU"}),
        (
            "UNIDIRECTIONAL_SEQUENCE_RNN",
            {"fused_activation_function": "TANH", "asymmetric_quantize_inputs": True},
        ),
        ("UNIDIRECTIONAL_SEQUENCE_RNN", {"fused_activation_function": "RELU_N1_TO_1", "time_major": True}),
    ],
)
def test_rnn(name, options, form):
    check_stream(models.rnn(name, form, **options), form)


@pytest.mark.parametrize("form", FLOAT_FORMS)
@pytest.mark.parametrize("aux", [None, "weighted", "backward"])
@pytest.mark.parametrize("features", ["", "coupled peephole projection"])
@pytest.mark.parametrize("time_major", [False, True])
def test_bidirectional_lstm(time_major, features, aux, form):
    # LiteRT reads past its state when it merges the outputs of a batch-major batch.
    options = {"time_major": time_major, "merge_outputs": time_major}
    check_stream(
        models.bidirectional("BIDIRECTIONAL_SEQUENCE_LSTM", form, aux, features.split(), **options), form
    )


# LiteRT ignores a batch-major backward input, and repeats a time-major dynamic-range sequence.
@pytest.mark.parametrize(
    ("form", "aux", "time_major"),
    [
        *((form, aux, False) for form in FLOAT_FORMS for aux in (None, "weighted")),
        *(("float", aux, True) for aux in (None, "weighted", "backward")),
    ],
)
@pytest.mark.parametrize("merge", [False, True])
def test_bidirectional_rnn(merge, form, aux, time_major):
    options = {"time_major": time_major, "merge_outputs": merge}
    check_stream(models.bidirectional("BIDIRECTIONAL_SEQUENCE_RNN", form, aux, **options), form)


@pytest.mark.parametrize("form", [*FLOAT_FORMS, "int8"])
@pytest.mark.parametrize(("rank", "has_bias"), [(1, True), (3, False)])
def test_svdf(rank, has_bias, form):
    check_stream(models.svdf(form, has_bias, rank=rank, fused_activation_function="RELU"), form)


def test_rational_tanh_is_near_tanh():
    x = np.linspace(-20, 20, 20001, dtype=np.float32)
    assert abs(rational_tanh(x) - np.tanh(x)).max() < 1e-5


@pytest.mark.parametrize("form", [*FLOAT_FORMS, "int8"])
@pytest.mark.parametrize("position", range(24))
def test_a_wrong_tensor_in_any_place_is_a_typed_error(position, form):
    model = parsers.read(models.lstm(SEQUENCE_LSTM, form, FEATURES[-2].split()))
    (subgraph,) = model.subgraphs
    (operator,) = subgraph.operators
    subgraph.tensors.append(parsers.record.Tensor.of("stray", np.ones((3, 5), np.float32)))
    operator.inputs = [
        len(subgraph.tensors) - 1 if n == position else i for n, i in enumerate(operator.inputs)
    ]
    with pytest.raises((ann.MalformedModelError, ann.UnsupportedError), match=SEQUENCE_LSTM):
        ann.parse(model)
