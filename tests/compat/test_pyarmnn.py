import json
import subprocess
from importlib.machinery import PathFinder

import numpy as np
import pytest

import armnn_py.compat.pyarmnn as ann
from armnn_py import Error
from armnn_py.parsers.writer import json_to_tflite
from tests.compat import pyarmnn_script
from tests.compat.alike import assert_alike
from tests.runtime import models
from tests.runtime.models import Graph, floats, tflite
from tests.support import missing


def under_both(folder, content, *arrays):
    """What the script sees with our module, and with Debian's."""
    if not PathFinder.find_spec("pyarmnn", ["/usr/lib/python3/dist-packages"]):
        missing("Debian's python3-pyarmnn is not installed")
    (path := folder / "model.tflite").write_bytes(content)
    files = [folder / f"{index}.npy" for index in range(len(arrays))]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, array)
    command = ["/usr/bin/python3", "-E", pyarmnn_script.__file__, "pyarmnn", path, *files]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(json.dumps(pyarmnn_script.observe(ann, str(path), arrays))), json.loads(
        printed.splitlines()[-1]
    )


def convolution_and_softmax():
    g = Graph()
    inputs = [
        g.input((1, 5, 6, 3), name="picture"),
        g.constant(floats(4, 5, 6, 3) / 9),
        g.constant(floats(4)),
    ]
    y = g.apply("CONV_2D", inputs, (1, 1, 1, 4), padding="VALID", stride_w=1, stride_h=1)
    return tflite(g.gives(g.apply("SOFTMAX", [y], (1, 1, 1, 4), name="scores", beta=1.0)))


def test_a_script_sees_the_same_as_under_pyarmnn(tmp_path):
    assert_alike(*under_both(tmp_path, convolution_and_softmax(), floats(1, 5, 6, 3)))


def test_the_detection_case_runs_as_under_pyarmnn(tmp_path, shared):
    encodings = np.ones((1, 6, 4), np.uint8)
    encodings[0, :, 1] = [1, 2, 0, 1, 2, 1]
    scores = np.array(
        [[[0, 90, 80], [0, 75, 72], [0, 60, 50], [0, 93, 95], [0, 50, 40], [0, 30, 20]]], np.uint8
    )
    assert_alike(
        *under_both(tmp_path, json_to_tflite(shared / "cases/detection_postprocess.json"), encodings, scores)
    )


def test_a_real_classifier_runs_as_under_pyarmnn(tmp_path, shared):
    from PIL import Image

    picture = np.asarray(Image.open(shared / "images/parrot.jpg").resize((128, 128), Image.BILINEAR))[None]
    ours, theirs = under_both(
        tmp_path, (shared / "models/mobilenet_v1_025_uint8.tflite").read_bytes(), picture
    )
    scores = np.array([ours.pop("values"), theirs.pop("values")])
    assert scores[0].argmax() == scores[1].argmax()
    assert np.sqrt(np.mean(np.square(scores[0] - scores[1]))) <= 0.6
    del ours["profiles"], theirs["profiles"]  # We fuse activations, so there are fewer workloads.
    assert_alike(ours, theirs)


class Loaded:
    def __init__(self, folder, content):
        (path := folder / "model.tflite").write_bytes(content)
        parser, self.runtime = ann.ITfLiteParser(), ann.IRuntime(ann.CreationOptions())
        network = parser.CreateNetworkFromBinaryFile(path)
        graph_id = parser.GetSubgraphCount() - 1
        self.inputs = [
            parser.GetNetworkInputBindingInfo(graph_id, n)
            for n in parser.GetSubgraphInputTensorNames(graph_id)
        ]
        self.outputs = ann.make_output_tensors(
            [
                parser.GetNetworkOutputBindingInfo(graph_id, n)
                for n in parser.GetSubgraphOutputTensorNames(graph_id)
            ]
        )
        self.optimized, _ = ann.Optimize(
            network, [ann.BackendId("CpuAcc"), ann.BackendId("CpuRef")], self.runtime.GetDeviceSpec()
        )
        self.runtime.LoadNetwork(self.optimized)

    def run(self, *arrays):
        self.runtime.EnqueueWorkload(0, ann.make_input_tensors(self.inputs, arrays), self.outputs)
        return ann.workload_tensors_to_ndarray(self.outputs)[0]


def test_results_outlast_the_next_run_and_early_views_follow_it(tmp_path):
    loaded = Loaded(tmp_path, models.classifier())
    (view,) = ann.workload_tensors_to_ndarray(loaded.outputs)
    first, second = (loaded.run(floats(1, 8, seed=seed)) for seed in (1, 2))
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(view, second)


def test_the_right_byte_count_in_the_wrong_layout_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\[1, 3, 5, 6\]; expected \[1, 5, 6, 3\]"):
        Loaded(tmp_path, convolution_and_softmax()).run(floats(1, 3, 5, 6))


def test_loops_and_shapes_that_data_decides_run(tmp_path):
    assert Loaded(tmp_path, models.growing_loop()).run(np.array(2, np.int32), floats(1, 4)).shape == (4, 4)


def test_an_unbound_output_is_named_and_use_after_unload_is_an_error(tmp_path):
    loaded = Loaded(tmp_path, models.classifier())
    with pytest.raises(RuntimeError, match="output 'y'"):
        loaded.runtime.EnqueueWorkload(0, ann.make_input_tensors(loaded.inputs, [floats(1, 8)]), [])
    loaded.runtime.UnloadNetwork(0)
    with pytest.raises(RuntimeError, match="no network has id 0") as caught:
        loaded.run(floats(1, 8))
    assert isinstance(caught.value, Error)


def test_profiling_data_has_a_time_per_inference_for_each_workload(tmp_path):
    loaded = Loaded(tmp_path, models.dense_loop())
    profiler = loaded.runtime.GetProfiler(0)
    profiler.EnableProfiling(True)
    for turns in (2, 5):
        loaded.run(np.array(turns, np.int32), floats(1, 4))
    data = ann.get_profiling_data(profiler)
    ((name, dense),) = [
        item for item in data.per_workload_execution_data.items() if "FullyConnected" in item[0]
    ]
    assert (len(data.inference_data["execution_time"]), len(dense["execution_time"])) == (2, 2)
    assert f'"{name}"' in profiler.as_json()
    assert "FullyConnected" in profiler.event_log()


def test_the_graph_serializes_to_dot(tmp_path):
    Loaded(tmp_path, models.classifier()).optimized.SerializeToDot(tmp_path / "graph.dot")
    assert "FullyConnected" in (tmp_path / "graph.dot").read_text()
