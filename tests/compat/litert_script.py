"""What a LiteRT user's script sees. Each function takes the `interpreter` module, theirs or ours."""

import numpy as np

from tests.runtime import models
from tests.runtime.models import floats


def outcome(call):
    """The built-in type of the exception that `call` raises."""
    try:
        call()
    except (ValueError, RuntimeError, TypeError, OSError) as error:
        return next(
            base.__name__
            for base in type(error).__mro__
            if base.__module__ == "builtins" and base is not Exception
        )
    return "accepted"


def allocated(lite, content, **options):
    interpreter = lite.Interpreter(model_content=content, **options)
    interpreter.allocate_tensors()
    return interpreter


def invoked(interpreter, *arrays):
    for details, array in zip(interpreter.get_input_details(), arrays, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]


def describes(lite):
    seen = []
    for content in (models.classifier(-1), models.quantized_classifier(), models.sparse_classifier()):
        interpreter = lite.Interpreter(model_content=content, num_threads=2)
        seen += [
            interpreter.get_input_details(),
            interpreter.get_output_details(),
            interpreter.get_tensor_details(),
        ]
        seen += [
            interpreter._get_ops_details(),
            interpreter.get_signature_list(),
            interpreter.num_subgraphs(),
        ]
    return seen


def runs(lite):
    interpreter, x = allocated(lite, models.classifier(-1)), floats(1, 8)
    first = invoked(interpreter, x)
    interpreter.set_tensor(np.int64(0), [floats(8, seed=1)])
    interpreter.allocate_tensors()
    interpreter.invoke()
    second = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    weights = interpreter.get_tensor(1)
    return first, second, weights, weights.flags.writeable, second.flags.writeable, interpreter.get_tensor(0)


def copies_what_is_set(lite):
    interpreter, x = allocated(lite, models.classifier()), floats(1, 8)
    interpreter.set_tensor(0, x)
    x[...] = 0
    interpreter.get_tensor(0)[...] = 0
    return interpreter.get_tensor(0)


def runs_quantized(lite):
    return invoked(allocated(lite, models.quantized_classifier()), np.arange(-40, 40, 10, np.int8)[None])


def resizes(lite):
    seen = []
    for batch, strict in ((-1, True), (1, False)):
        interpreter = allocated(lite, models.classifier(batch))
        interpreter.resize_tensor_input(0, [5, 8], strict=strict)
        seen += [
            interpreter.get_input_details(),
            interpreter.get_output_details(),
            outcome(interpreter.invoke),
        ]
        interpreter.allocate_tensors()
        seen += [interpreter.get_output_details(), invoked(interpreter, np.asfortranarray(floats(5, 8)))]
    return seen


def writes_through_views(lite):
    interpreter = allocated(lite, models.classifier())
    x, y = (
        interpreter.tensor(d[0]["index"])
        for d in (interpreter.get_input_details(), interpreter.get_output_details())
    )
    x()[0][:] = floats(8)
    interpreter.invoke()
    held = y()[0, 1:]
    seen = [held.copy(), outcome(interpreter.invoke), outcome(interpreter.allocate_tensors)]
    del held
    return seen, outcome(interpreter.invoke)


def preserves_tensors(lite):
    resolver = lite.OpResolverType.BUILTIN_REF
    interpreter = allocated(
        lite,
        models.classifier(-1),
        experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=resolver,
    )
    interpreter.resize_tensor_input(0, [2, 8])
    interpreter.allocate_tensors()
    invoked(interpreter, floats(2, 8))
    return [
        (details, interpreter.get_tensor(details["index"])) for details in interpreter.get_tensor_details()
    ]


def keeps_recurrent_state(lite):
    interpreter, x = allocated(lite, models.rnn()), floats(1, 3)
    seen = [invoked(interpreter, x), invoked(interpreter, x), interpreter.get_tensor(1)]
    interpreter.reset_all_variables()
    seen += [interpreter.get_tensor(1), invoked(interpreter, x)]
    interpreter.set_tensor(1, floats(1, 4))
    return seen, invoked(interpreter, x)


def runs_signatures(lite):
    resolver = lite.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = lite.Interpreter(model_content=models.accumulator(), experimental_op_resolver_type=resolver)
    add, read, put = (interpreter.get_signature_runner(key) for key in ("add", "read", "set"))
    seen = [interpreter.get_signature_list(), add.get_input_details(), add.get_output_details()]
    seen += [add(step=floats(1, 2)), read(), put(value=floats(1, 2, seed=1)), add(step=floats(1, 2))]
    interpreter.reset_all_variables()
    mistakes = [
        interpreter.get_signature_runner,
        lambda: interpreter.get_signature_runner("sum"),
        lambda: add(floats(1, 2)),
        lambda: add(x=floats(1, 2)),
        lambda: add(step=np.zeros((1, 2))),
        add,
    ]
    return seen, read(), [outcome(mistake) for mistake in mistakes]


def resizes_signatures(lite):
    runner = lite.Interpreter(model_content=models.two_inputs()).get_signature_runner()
    return [
        (runner(left=floats(n, 3), right=floats(n, 3, seed=1)), runner.get_output_details()) for n in (2, 4)
    ]


def runs_a_loop(lite):
    interpreter = allocated(lite, models.growing_loop())
    return (
        invoked(interpreter, np.int32(3), floats(1, 4)),
        interpreter.get_output_details(),
        interpreter.num_subgraphs(),
    )


def makes_mistakes(lite):
    content = models.classifier()
    fresh, ready = lite.Interpreter(model_content=content), allocated(lite, content)
    misfit = lite.Interpreter(model_content=models.two_inputs())
    misfit.resize_tensor_input(0, [1, 2])
    mistakes = {
        "missing file": lambda: lite.Interpreter("no such model.tflite"),
        "corrupt": lambda: lite.Interpreter(model_content=b"not a model at all"),
        "truncated": lambda: lite.Interpreter(model_content=content[:100]),
        "no model": lite.Interpreter,
        "two models": lambda: lite.Interpreter("model.tflite", content),
        "bytearray": lambda: lite.Interpreter(model_content=bytearray(content)),
        "no threads": lambda: lite.Interpreter(model_content=content, num_threads=0),
        "text threads": lambda: lite.Interpreter(model_content=content, num_threads="2"),
        "resolver": lambda: lite.Interpreter(model_content=content, experimental_op_resolver_type=7),
        "delegate": lambda: lite.load_delegate("libedgetpu.so.1"),
        "early set": lambda: fresh.set_tensor(0, floats(1, 8)),
        "early get": lambda: fresh.get_tensor(0),
        "early view": fresh.tensor(0),
        "early invoke": fresh.invoke,
        "dtype": lambda: ready.set_tensor(0, np.zeros((1, 8))),
        "rank": lambda: ready.set_tensor(0, floats(8)),
        "size": lambda: ready.set_tensor(0, floats(2, 4)),
        "index": lambda: ready.get_tensor(99),
        "negative index": lambda: ready.set_tensor(-1, floats(1, 8)),
        "name as index": lambda: ready.get_tensor("y"),
        "subgraph": lambda: ready.get_tensor_details(1),
        "strict": lambda: fresh.resize_tensor_input(0, [2, 8], strict=True),
        "resize index": lambda: fresh.resize_tensor_input(99, [2, 8]),
        "resize rank": lambda: fresh.resize_tensor_input(0, [[2, 8]]),
        "prepare": misfit.allocate_tensors,
        "custom operator": lite.Interpreter(model_content=models.for_edge_tpu()).allocate_tensors,
    }
    return {name: outcome(mistake) for name, mistake in mistakes.items()}


SCRIPTS = [
    describes,
    runs,
    copies_what_is_set,
    runs_quantized,
    resizes,
    writes_through_views,
    preserves_tensors,
    keeps_recurrent_state,
    runs_signatures,
    resizes_signatures,
    runs_a_loop,
    makes_mistakes,
]
