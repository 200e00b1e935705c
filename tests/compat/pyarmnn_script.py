"""A PyArmNN user's script. Given MODULE MODEL INPUT.npy..., it prints what it sees, as JSON."""

import importlib
import json
import sys

import numpy as np


def outcome(call):
    try:
        call()
    except (ValueError, RuntimeError, TypeError) as error:
        return next(
            base.__name__ for base in (ValueError, RuntimeError, TypeError) if isinstance(error, base)
        )
    return "accepted"


def described(binding):
    binding_id, info = binding
    shape = info.GetShape()
    return [
        binding_id,
        [shape[i] for i in range(info.GetNumDimensions())],
        str(shape),
        str(info),
        int(info.GetDataType()),
        info.IsQuantized(),
        info.GetQuantizationScale(),
        info.GetQuantizationOffset(),
        info.GetNumBytes(),
    ]


def outline(event):
    """A profile with each list of times replaced by its length."""
    return {
        key: outline(value) if isinstance(value, dict) else len(value) if key == "raw" else value
        for key, value in event.items()
    }


def observe(ann, path, arrays):
    parser = ann.ITfLiteParser()
    network = parser.CreateNetworkFromBinaryFile(path)
    graph_id = parser.GetSubgraphCount() - 1
    names = parser.GetSubgraphInputTensorNames(graph_id), parser.GetSubgraphOutputTensorNames(graph_id)
    inputs = [parser.GetNetworkInputBindingInfo(graph_id, name) for name in names[0]]
    outputs = [parser.GetNetworkOutputBindingInfo(graph_id, name) for name in names[1]]

    runtime = ann.IRuntime(ann.CreationOptions())
    spec, options = runtime.GetDeviceSpec(), ann.OptimizerOptions()
    optimized, messages = ann.Optimize(
        network, [ann.BackendId("VsiNpu"), ann.BackendId("CpuRef")], spec, options
    )
    loaded = runtime.LoadNetwork(optimized)
    profiler = runtime.GetProfiler(0)
    empty_profile = json.loads(profiler.as_json())
    profiler.EnableProfiling(True)

    given = inputs[: len(arrays)]
    input_tensors, output_tensors = ann.make_input_tensors(given, arrays), ann.make_output_tensors(outputs)
    returned = [runtime.EnqueueWorkload(0, input_tensors, output_tensors) for _ in range(2)]
    results = ann.workload_tensors_to_ndarray(output_tensors)
    seen = {
        "version": ann.ARMNN_VERSION,
        "names": names,
        "bindings": [described(binding) for binding in inputs + outputs],
        "loaded info": described((outputs[0][0], runtime.GetOutputTensorInfo(0, outputs[0][0]))),
        "backends": "CpuRef" in [str(backend) for backend in spec.GetSupportedBackends()]
        and "CpuRef" in str(spec),
        "loaded": [messages, loaded, returned],
        "tensors": [str(tensor) for _, tensor in input_tensors + output_tensors],
        "types": [[result.dtype.name, result.shape] for result in results],
        "values": [result.ravel().tolist() for result in results],
        "profiles": [empty_profile, outline(json.loads(profiler.as_json()))],
        "quantized": [ann.quantize(value, 0.5, 3, "int8") for value in (0.25, -0.25, 1.25, 0.2, 1e3)],
        "dequantized": ann.dequantize(np.int8(-128), 0.5, 127, "int8"),
    }
    mistakes = {
        "missing file": lambda: ann.ITfLiteParser().CreateNetworkFromBinaryFile(path + ".missing"),
        "not a model": lambda: ann.ITfLiteParser().CreateNetworkFromBinaryFile(__file__),
        "name": lambda: parser.GetNetworkInputBindingInfo(0, "no such input"),
        "subgraph": lambda: parser.GetSubgraphInputTensorNames(3),
        "no backend": lambda: ann.Optimize(network, [], spec, options),
        "absent backend": lambda: ann.Optimize(network, [ann.BackendId("VsiNpu")], spec, options),
        "dtype": lambda: ann.make_input_tensors(given, [array.astype(np.float64) for array in arrays]),
        "bytes": lambda: ann.make_input_tensors(given, [array.ravel()[1:] for array in arrays]),
        "count": lambda: ann.make_input_tensors(given, []),
        "no batch axis": lambda: ann.make_input_tensors(given, [array[0] for array in arrays]),
        "unbound output": lambda: runtime.EnqueueWorkload(0, input_tensors, []),
        "quantize type": lambda: ann.quantize(1, 1, 0, "float32"),
    }
    return seen | {"mistakes": {name: outcome(mistake) for name, mistake in mistakes.items()}}


if __name__ == "__main__":
    module, model, *files = sys.argv[1:]
    print(json.dumps(observe(importlib.import_module(module), model, [np.load(file) for file in files])))
