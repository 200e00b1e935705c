import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert import interpreter as theirs

import armnn_py as ann
from armnn_py.compat import litert as ours
from tests.compat.alike import assert_alike
from tests.compat.litert_script import SCRIPTS, allocated, invoked
from tests.runtime import models
from tests.runtime.models import floats


@pytest.mark.filterwarnings("ignore:.*Delegate.__del__")  # LiteRT's own, after a failed load
@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_sees_the_same_as_under_litert(script):
    assert_alike(script(ours), script(theirs))


def test_real_models_have_litert_s_details(shared):
    for path in sorted((shared / "models").glob("*.tflite")):
        if path.stem == "person_detect_int8":  # LiteRT refuses it.
            continue
        seen = []
        for lite in (ours, theirs):
            interpreter = lite.Interpreter(path)
            before = interpreter.get_tensor_details(), interpreter._get_ops_details()
            interpreter.allocate_tensors()
            seen.append(
                (
                    before,
                    interpreter.get_input_details(),
                    interpreter.get_output_details(),
                    interpreter.get_signature_list(),
                )
            )
        assert_alike(*seen, path.name)


def test_errors_are_ours_too_and_pickle():
    with pytest.raises(RuntimeError, match="edgetpu-custom-op") as caught:
        allocated(ann, models.for_edge_tpu())
    twin = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(twin, ann.UnsupportedError)
    assert isinstance(twin, RuntimeError)
    assert str(twin) == str(caught.value)


def test_an_input_that_was_never_set_is_refused():
    interpreter = allocated(ann, models.two_inputs())
    interpreter.set_tensor(0, floats(1, 3))
    with pytest.raises(RuntimeError, match=r"'b'.*never set"):
        interpreter.invoke()
    interpreter.set_tensor(1, floats(1, 3))
    interpreter.resize_tensor_input(0, [2, 3])
    interpreter.allocate_tensors()
    with pytest.raises(RuntimeError, match=r"'a'.*never set"):
        interpreter.invoke()


def test_weights_cannot_be_set_and_inner_tensors_say_how_to_keep_them():
    interpreter = allocated(ann, models.classifier())
    with pytest.raises(ValueError, match="not an input"):
        interpreter.set_tensor(1, interpreter.get_tensor(1))
    with pytest.raises(ValueError, match="experimental_preserve_all_tensors"):
        interpreter.get_tensor(3)


def test_an_interpreter_pickles_with_its_shapes_inputs_and_state():
    interpreter, x = ann.Interpreter(model_content=models.accumulator()), floats(2, 2)
    interpreter = pickle.loads(pickle.dumps(interpreter))
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], x.shape)
    interpreter.allocate_tensors()
    invoked(interpreter, x)
    twin = pickle.loads(pickle.dumps(interpreter))
    twin.invoke()
    assert_alike(twin.get_tensor(twin.get_output_details()[0]["index"]), invoked(interpreter, x)[0])


def test_a_baked_batch_of_1_takes_a_larger_one():
    content, x = models.classifier(1, reshape_batch=1), floats(3, 8)
    interpreter = ann.Interpreter(model_content=content)
    interpreter.resize_tensor_input(0, x.shape)
    interpreter.allocate_tensors()
    assert interpreter.get_output_details()[0]["shape"].tolist() == [3, 3]
    alone = allocated(theirs, content)
    assert_alike(invoked(interpreter, x)[0], np.concatenate([invoked(alone, row[None])[0] for row in x]))


def test_threads_can_share_a_signature_runner():
    runner = ann.Interpreter(model_content=models.two_inputs()).get_signature_runner()
    inputs = [floats(1 + seed % 3, 3, seed=seed) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert_alike(
            list(pool.map(lambda x: runner(left=x, right=x)["sum"], inputs)), [x + x for x in inputs]
        )


def test_arm_nn_s_delegate_chooses_the_backends():
    options = {"backends": "VsiNpu, CpuRef", "logging-severity": "info", "number-of-threads": 3}
    interpreter = allocated(
        ann,
        models.classifier(),
        experimental_delegates=[ann.load_delegate("/usr/lib/libarmnnDelegate.so.29", options)],
    )
    engine = interpreter._main.allocation.engine
    assert {layer.backend for layer in engine.plan.graph.layers} == {"CpuRef"}
    assert engine.context.threads == 3


@pytest.mark.parametrize(
    "options",
    [{"backend": "CpuAcc"}, {"backends": "cpu"}, {"enable-fast-math": "maybe"}, {"number-of-threads": -2}],
)
def test_a_wrong_delegate_option_is_refused(options):
    with pytest.raises(ValueError, match="expected"):
        ann.load_delegate("libarmnnDelegate.so", options)
