import numpy as np

import armnn_py as ann
from armnn_py import ops


def residual(name="conv", gain=1.0):
    """x + relu(conv(x)), then a softmax. `gain` scales the convolution's weights."""
    network = ann.Network()
    x = network.add_input("x", ann.TensorInfo((1, 6, 6, 4)))
    weights = np.random.default_rng(0).normal(size=(4, 3, 3, 4)).astype(np.float32) * np.float32(gain)
    first = network.add(ops.Activation("Sigmoid"), [x], name="first")
    conv = network.add(ops.Convolution2d(padding="same"), [first, weights], name=name)
    relu = network.add(ops.Activation("ReLu"), [conv], name="relu")
    total = network.add(ops.ElementwiseBinary(operation="Add"), [x, relu], name="add")
    network.add_output("y", network.add(ops.Softmax(), [total], name="softmax"))
    return network


def annotated(name="conv"):
    """Optimized, with a chain and a refusal."""
    graph = ann.optimize(residual(name), "CpuRef")
    graph.layer(name).chain = graph.layer("add").chain = "add"
    graph.layer("softmax").refusals["GpuAcc"] = "too wide"
    return graph
