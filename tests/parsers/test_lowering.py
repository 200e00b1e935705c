import pickle
from dataclasses import replace

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops, parsers
from armnn_py.graph import computes
from armnn_py.parsers.record import Operator, Tensor
from armnn_py.parsers.writer import write
from tests.parsers import models
from tests.recurrent import models as recurrent


def names(layers):
    return [layer.name for layer in layers]


def test_layers_have_arm_nn_names():
    assert names(ann.parse(models.classifier()).layers) == [
        *("image", "Constant:weights", "Constant:bias", "Conv2D:0:0", "Conv2D:0:0:RELU6"),
        *("AveragePool2D:0:1", "Reshape:0:2", "Softmax:0:3", "scores"),
    ]


def test_slots_keep_their_tensor_through_pickling():
    slots = pickle.loads(pickle.dumps(ann.parse(models.classifier()))).tensor_slots()
    assert sorted(slots) == [0, 1, 2, 3, 4, 6, 7]
    assert (slots[3].tensor_name, slots[3].layer.name) == ("features", "Conv2D:0:0:RELU6")


def test_a_signature_names_the_edges():
    network = ann.parse(models.classifier(), signature="classify")
    assert names(network.inputs + network.outputs) == ["x", "y"]
    with pytest.raises(ann.InputError, match=r"no signature is named 'other'.*classify"):
        ann.parse(models.classifier(), signature="other")


def test_edge_names_are_unique():
    tensors = [Tensor(name, [1]) for name in ("a", "a", "a_1", "", "")]
    record = models.model(tensors, [], inputs=[0, 1, 2, 3, 4, 0], outputs=[1, 1, 4])
    network = ann.parse(record)
    assert names(network.inputs) == ["a", "a_2", "a_1", "input_3", "input_4"]
    assert names(network.outputs) == ["a", "a_1", "output_2"]
    assert np.ravel(models.run(record, *np.float32([[0], [1], [2], [3], [4]]))).tolist() == [1, 1, 4]


def test_a_constant_listed_as_an_input_is_none():
    assert names(ann.parse(models.detector()).inputs) == ["encodings", "scores"]


def test_an_attribute_that_is_not_constant_is_deferred():
    tensors = [Tensor("x", [6]), Tensor("shape", [2], "INT32"), Tensor("y", [1, 1])]
    record = models.model(tensors, [Operator("RESHAPE", [0, 1], [2])], inputs=[0, 1])
    assert isinstance(ann.parse(record).layer("Reshape:0:0").op, ops.Deferred)
    assert models.run(record, np.zeros(6, np.float32), np.int32([3, -1]))[0].shape == (3, 2)


def test_placeholder_sizes_need_not_fit():
    picture = np.arange(32, dtype=np.float32).reshape(1, 4, 4, 2)
    np.testing.assert_array_equal(models.run(models.free_picture(), picture)[0], -picture[:, 1::2, 1::2])
    with pytest.raises(ann.Error, match="does not fit an input of size 1"):
        models.run(models.free_picture(), picture[:, :1, :1])


def unsupported():
    record = models.chain(6)
    operators = record.subgraphs[0].operators
    operators[0].name = operators[1].name = "HASHTABLE_SIZE"
    operators[2] = Operator("edgetpu-custom-op", [2], [3], custom_options=b"")
    operators[3].name = "BUILTIN_900"
    operators[4] = Operator("ADD", [4, 4], [5], {"fused_activation_function": "SIGN_BIT"})
    return write(record)


def test_all_unsupported_operators_are_named_together():
    with pytest.raises(ann.UnsupportedError) as caught:
        ann.parse(unsupported())
    assert str(caught.value) == (
        "not supported: HASHTABLE_SIZE at operator 0 and 1 more; "
        "custom operator 'edgetpu-custom-op' at operator 2; BUILTIN_900 at operator 3; "
        "ADD (fused activation SIGN_BIT is not supported) at operator 4"
    )


def test_stand_ins_can_be_inspected_but_not_run():
    network = ann.parse(unsupported(), stand_ins=True)
    assert names(network.layers[1:-2]) == [
        f"StandIn:0:{i}:{code}" for i, code in enumerate([139, 139, 32, 900, 0])
    ]
    layer = network.layer("StandIn:0:2:32")
    assert (layer.op.operator, layer.output.info.shape) == ("edgetpu-custom-op", (1, 4))
    with pytest.raises(ann.UnsupportedError, match="StandIn:0:2:32"):
        ann.optimize(network)


@pytest.mark.parametrize(
    ("operators", "message"),
    [
        ([("RELU", [0], [9])], "operator 0 names tensor 9; there are 3"),
        ([("RELU", [-2], [2])], "names tensor -2"),
        ([("ADD", [0, 2], [1]), ("RELU", [1], [2])], r"operator 0 \(ADD\): tensor 2 \('t2'\) has no data"),
        ([("RELU", [0], [2]), ("RELU", [0], [2])], r"operator 1 \(RELU\) writes tensor 2"),
        ([("RELU", [0], [1])], r"tensor 2 \('t2'\) has no data"),
        ([("RELU", [0], [])], "has 0 outputs; expected 1"),
        ([("RELU", [0], [1, 2])], "has 2 outputs; expected 1"),
        ([("ADD", [-1, 0], [2])], "input 0 is missing"),
        ([("ADD", [0], [2])], "has 1 inputs; expected 2"),
        ([("CONCATENATION", [0, 0], [2])], r"declared \[1, 4\]; its inputs give \[2, 4\]"),
    ],
)
def test_wiring_mistakes(operators, message):
    record = models.chain()
    record.subgraphs[0].operators = [Operator(*operator) for operator in operators]
    with pytest.raises(ann.MalformedModelError, match=message):
        ann.parse(write(record))


def test_recursion_is_refused():
    record = models.branches(2)
    record.subgraphs[1].operators[0].options["else_subgraph_index"] = 0
    with pytest.raises(ann.MalformedModelError, match=r"subgraph 0 calls itself, through \[0, 1, 0\]"):
        ann.parse(record)


def test_an_initializer_may_make_a_range():
    record = models.accumulator()
    initializer = record.subgraphs[1]
    initializer.tensors[0] = Tensor("range", [2])
    initializer.tensors += [Tensor.of(str(value), np.array(value, np.float32)) for value in (5, 7, 1)]
    initializer.operators.insert(0, Operator("RANGE", [2, 3, 4], [0]))
    assert models.run(record, np.float32([10, 20]))[0].tolist() == [15, 26]


def test_a_stand_in_leaves_nothing_of_the_layers_that_it_replaces():
    """The forward half is lowered, and changes its state, before the backward half is refused."""
    options = {"time_major": False, "merge_outputs": False}
    record = parsers.read(recurrent.bidirectional("BIDIRECTIONAL_SEQUENCE_LSTM", "float", None, **options))
    (subgraph,) = record.subgraphs
    (operator,) = subgraph.operators
    subgraph.tensors[operator.inputs[37]].type = "INT32"
    outputs = range(len(subgraph.tensors), len(subgraph.tensors) + 2)
    subgraph.tensors += [replace(subgraph.tensors[index]) for index in operator.outputs]
    subgraph.operators.append(replace(operator, outputs=outputs))
    network = ann.parse(record, stand_ins=True)
    assert [layer.type for layer in network.layers if computes(layer)] == ["StandIn", "StandIn"]
