"""Builds a network with state, a moving average, and runs two streams through one model."""

import numpy as np

import armnn_py as ann
from armnn_py import ops

info = ann.TensorInfo((1,), np.float32)
network = ann.Network()
sample = network.add_input("sample", info)
before = network.add(ops.StateInput(info), name="memory")
total = network.add(ops.ElementwiseBinary("Add"), [before, sample])
average = network.add(ops.ElementwiseBinary("Mul"), [total, np.array(0.5, np.float32)])
network.add_output("average", average)
network.add(ops.StateOutput(), [average], name="memory")

model = ann.Runtime().load(ann.optimize(network))
streams = {"left": ann.State(), "right": ann.State()}
for name, value in [("left", 8), ("right", 100), ("left", 8), ("left", 8), ("right", 0)]:
    outputs = model.run(np.array([value], np.float32), streams[name])
    print(name, outputs["average"][0])
