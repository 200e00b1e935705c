"""LiteRT's answers, to compare ours with."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def litert_stream(content, *steps):
    """The first output at each step of one stream. A step is a dict of arrays by name."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter, results = Interpreter(model_content=content, experimental_op_resolver_type=resolver), []
    for inputs in steps:
        indices = {details["name"]: details["index"] for details in interpreter.get_input_details()}
        for name, array in inputs.items():
            interpreter.resize_tensor_input(indices[name], array.shape)
        interpreter.allocate_tensors()
        for name, array in inputs.items():
            interpreter.set_tensor(indices[name], array)
        interpreter.invoke()
        results.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    return results


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, strict=True)


def assert_like_litert(model, content, inputs):
    assert_close(next(iter(model.run(inputs).values())), litert_stream(content, inputs)[0])
