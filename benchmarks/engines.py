"""Each engine as a function from a list of input arrays to a list of new output arrays."""

import functools
import importlib.util

import click
from ai_edge_litert.interpreter import Interpreter as LiteRtInterpreter

import armnn_py as ann


def interpreter(kind, content, threads):
    """The calls of a LiteRT script. The result's `reset` clears recurrent state."""
    engine = kind(model_content=content, num_threads=threads)
    engine.allocate_tensors()
    inputs = [tensor["index"] for tensor in engine.get_input_details()]
    outputs = [tensor["index"] for tensor in engine.get_output_details()]

    def run(sample):
        for index, array in zip(inputs, sample, strict=True):
            engine.set_tensor(index, array)
        engine.invoke()
        return [engine.get_tensor(index) for index in outputs]

    run.reset = engine.reset_all_variables
    return run


litert = functools.partial(interpreter, LiteRtInterpreter)
our_interpreter = functools.partial(interpreter, ann.Interpreter)


@functools.cache
def openvino_core():
    if importlib.util.find_spec("openvino_telemetry"):
        raise click.ClickException("OpenVINO would report its use; run `pip uninstall openvino-telemetry`")
    import openvino

    return openvino.Core()


def openvino(path, threads, sample, precision="f32"):
    """None if OpenVINO refuses the model, or lacks the precision on this processor."""
    core = openvino_core()
    if precision == "bf16" and "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        return None
    from openvino import frontend

    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": precision,
        "PERFORMANCE_HINT": "LATENCY",
    }
    try:
        request = core.compile_model(path, "CPU", settings).create_infer_request()
        request.infer(sample)
    except (RuntimeError, frontend.GeneralFailure, frontend.OpConversionFailure):
        return None
    return functools.partial(request.infer, share_inputs=True)
