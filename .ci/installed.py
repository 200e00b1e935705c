"""Checks an installed copy: what it added to site-packages, and that a model runs wholly on CpuAcc."""

import sys
from importlib.metadata import files
from pathlib import Path

import numpy as np

import armnn_py as ann
from armnn_py.demo import MODEL

installed = [path for path in files("armnn-py") or () if path.parts[0] != ".."]
assert {path.parts[0] for path in installed} == {"armnn_py", f"armnn_py-{ann.__version__}.dist-info"}
assert {"py.typed", "_native.abi3.so", "common.cl"} <= {path.name for path in installed}
size = sum(path.size or 0 for path in installed)
assert size < 5_600_000, size

model = ann.load(next(path for path in (*map(Path, sys.argv[1:]), MODEL) if path.exists()))
assert {layer.backend for layer in model.graph.layers} == {"CpuAcc"}
assert model.run({name: np.zeros(info.shape, info.dtype) for name, info in model.inputs.items()})
print(f"{size / 1e6:.1f} MB installed; ran {model}")
