import pickle

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.graph import Network, TensorInfo

NEG = ops.ElementwiseUnary("Neg")
ADD = ops.ElementwiseBinary("Add")


def names(network):
    return [layer.name for layer in network.layers]


def run(network, array):
    return ann.Runtime(1).load(ann.optimize(network)).run(np.float32(array))["y"].tolist()


@pytest.fixture
def network():
    """y = -x + [1, 2]"""
    network = Network()
    negated = network.add(NEG, [network.add_input("x", TensorInfo([2]))], name="neg")
    offsets = network.add_constant(np.float32([1, 2]), name="offsets")
    network.add_output("y", network.add(ADD, [negated, offsets], name="add"))
    return network


def test_a_network_built_from_sources(network):
    assert names(network) == ["x", "neg", "offsets", "add", "y"]
    assert run(network, [10, 20]) == [-9, -18]


def test_a_network_connected_by_hand_in_any_order():
    network = Network()
    output, add = network.add_output("y"), network.add(ADD, name="add")
    x = network.add_input("x", TensorInfo([2]))
    add.output.connect(output.input_slots[0])
    x.output.connect(add.input_slots[0])
    with pytest.raises(ann.MalformedModelError, match=r"input 1 of layer 'add' .* is not connected"):
        ann.optimize(network)
    x.output.connect(add.input_slots[1])
    assert names(network) == ["x", "add", "y"]
    assert x.output.connections == add.input_slots
    assert run(network, [1, 2]) == [2, 4]


def test_connecting_replaces_the_old_source(network):
    network.layer("x").output.connect(network.layer("add").input_slots[0])
    assert network.layer("neg").output.connection_count == 0
    assert run(network, [10, 20]) == [11, 22]


def test_a_cycle_is_refused(network):
    network.layer("add").output.connect(network.layer("neg").input_slots[0])
    with pytest.raises(ann.MalformedModelError, match="cycle"):
        ann.optimize(network)


def test_networks_do_not_mix(network):
    with pytest.raises(ann.InputError, match="different networks"):
        Network().add(NEG, [network.layer("x")])


def test_a_layer_that_does_not_fit_leaves_no_trace(network):
    before = names(network)
    with pytest.raises(ann.MalformedModelError, match=r"'bad'.*\[2\] and \[3\] do not broadcast"):
        network.add(ADD, [network.layer("x"), np.float32([1, 2, 3])], name="bad")
    assert names(network) == before
    assert network.layer("x").output.connection_count == 1


def test_a_source_must_be_a_slot_layer_or_array(network):
    with pytest.raises(ann.InputError, match="expected numbers"):
        network.add(NEG, ["x"])


def test_replace_keeps_the_name_and_drops_what_only_the_old_layer_read(network):
    network.replace(network.layer("add"), NEG, [network.layer("neg")])
    assert names(network) == ["x", "neg", "add", "y"]
    assert run(network, [1, 2]) == [1, 2]


def test_a_constant_ignores_later_changes_to_its_array():
    values = np.float32([1, 2])
    view = values[:]
    view.flags.writeable = False
    constants = [Network().add_constant(array) for array in (values, view)]
    values[0] = 9
    assert [constant.output.value.tolist() for constant in constants] == [[1, 2], [1, 2]]


def test_a_copy_is_independent_and_shares_weights(network):
    copy = network.copy()
    assert copy.layer("offsets").output.value is network.layer("offsets").output.value
    copy.bypass(copy.layer("neg"), copy.layer("x").output)
    assert (run(network, [1, 1]), run(copy, [1, 1])) == ([0, 1], [2, 3])


def test_resized(network):
    assert network.resized({"x": (3, 2)}).layer("add").output.info.shape == (3, 2)
    assert network.layer("add").output.info.shape == (2,)


def test_a_deep_network_pickles():
    network = Network()
    tail = network.add_input("x", TensorInfo([1]))
    for _ in range(3000):
        tail = network.add(NEG, [tail])
    assert names(pickle.loads(pickle.dumps(network))) == names(network)


def test_a_missing_name_suggests_near_ones(network):
    with pytest.raises(ann.InputError, match=r"'offset'.*\['offsets'"):
        network.layer("offset")


def test_operators_are_frozen_values():
    op = ops.Gather(2)
    assert op == ops.Gather(axis=2) != op.but(axis=0) == ops.Gather()
    assert repr(op) == "Gather(axis=2, batch_dims=0)"
    with pytest.raises(AttributeError):
        op.axis = 3


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), ((1, 2), {}), ((1,), {"axis": 1}), ((1,), {"axes": 1})]
)
def test_operators_check_their_arguments(values, named):
    with pytest.raises(TypeError, match=r"Concat .*'axis'"):
        ops.Concat(*values, **named)
