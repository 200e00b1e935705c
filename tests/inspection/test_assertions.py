import pytest

from armnn_py import TensorInfo, testing
from tests.inspection.networks import annotated

GRAPH = annotated()
X, CONV, ADD = map(GRAPH.layer, ("x", "conv", "add"))
INFO = TensorInfo((1, 6, 6, 4))


def test_true_statements_pass():
    assert (
        testing.assert_layer(GRAPH, "conv", type="Convolution2d", inputs=2, outputs=1, fused=["relu"]) is CONV
    )
    testing.assert_counts(GRAPH, layers=7, inputs=1, outputs=1)
    testing.assert_layer_types(GRAPH, ["Activation", "Convolution2d", "ElementwiseBinary", "Softmax"])
    testing.assert_backends(GRAPH, "CpuRef")
    testing.assert_connected(CONV, ADD, 0, 1, INFO)


def test_predicates():
    assert testing.first_layer_with_name(GRAPH, "conv") is CONV
    assert [testing.has_named_layer(GRAPH, name) for name in ("add", "relu")] == [True, False]
    assert [testing.has_input_slots(ADD, count) for count in (2, 1)] == [True, False]
    assert [testing.has_output_slots(ADD, count) for count in (1, 2)] == [True, False]
    assert [testing.is_connected(X, ADD, 0, slot, INFO) for slot in (0, 1, 2)] == [True, False, False]


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (lambda: testing.assert_layer(GRAPH, "cnv"), r"nearest names are \['conv'"),
        (lambda: testing.assert_layer(GRAPH, "relu"), "fused into layer 'conv'"),
        (lambda: testing.assert_layer(GRAPH, "add", inputs=0), "input slot count is 2, expected 0"),
        (lambda: testing.assert_layer(GRAPH, "softmax", backend="GpuAcc"), "is 'CpuRef'.*declined: too wide"),
        (lambda: testing.assert_counts(GRAPH, layers=3), "(?s)is 7, expected 3.*Convolution2d"),
        (lambda: testing.assert_layer_types(GRAPH, ["Softmax"]), r"the layers are \['Activation'"),
        (lambda: testing.assert_backends(GRAPH, "GpuAcc"), "'softmax'.* is on CpuRef .*too wide"),
        (lambda: testing.assert_connected(CONV, ADD), "feeds .input 1 of.*fed by output 0 of layer 'x'"),
        (lambda: testing.assert_connected(CONV, ADD, 3), "has 1 output slots"),
        (lambda: testing.assert_connected(X, ADD, info=TensorInfo((1,))), r"is TensorInfo\(\(1, 6, 6, 4\)"),
    ],
)
def test_failures_show_what_was_there(check, message):
    with pytest.raises(AssertionError, match=message):
        check()
