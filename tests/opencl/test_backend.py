"""GpuAcc in a graph: what it takes and fuses, its devices, and its errors."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import builder as b
from armnn_py import ops
from armnn_py.backends.opencl import sources
from armnn_py.backends.opencl.errors import DeviceMemoryError, KernelBuildError
from armnn_py.errors import InputError, UnsupportedError
from armnn_py.graph import TensorInfo
from tests.opencl.cases import ADD, MUL, drawn
from tests.opencl.sketch import Sketch

SIGMOID = ops.Activation("Sigmoid")


def computing(graph):
    return [layer for layer in graph.layers if layer.type not in ("Input", "Output", "Constant")]


def doubling():
    sketch = Sketch("float32")
    x = sketch.input(3, 4)
    sketch(ADD, x, x)
    return sketch


def run_python(code, **environment):
    prelude = "import os, sys\nfrom tests.opencl.cases import drawn\ns = drawn('transpose', 'float32')\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + code]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )
    return result.stdout + result.stderr


def test_other_layers_fall_to_the_next_backend_behind_copies():
    sketch = Sketch("float32")
    x = sketch.input(3, 4)
    summed = sketch(ops.Cumsum(1), sketch(ADD, x, x))
    sketch(ADD, summed, summed)
    graph = sketch.check(sketch.load(["GpuAcc", "CpuRef"])).graph
    assert [(layer.type, layer.backend) for layer in computing(graph)] == [
        ("ElementwiseBinary", "GpuAcc"),
        ("MemCopy", "GpuAcc"),
        ("Cumsum", "CpuRef"),
        ("MemCopy", "GpuAcc"),
        ("ElementwiseBinary", "GpuAcc"),
    ]


def test_fused_layers_show_in_the_graph_and_the_profile():
    sketch = drawn("inverted residual", "uint8")
    model = sketch.load()
    _, depthwise, _, add = layers = computing(model.graph)
    assert [layer.chain for layer in layers] == [depthwise.name, depthwise.name, add.name, add.name]
    timings = model.profile(sketch.inputs)
    assert [timing.layer for timing in timings] == layers
    assert [timing.kernel for timing in timings[::2]] == ["convolution_depthwise", "convolution"]
    assert [timing.seconds > 0 for timing in timings] == [True, False, True, False]


def test_a_tensor_with_two_readers_is_not_fused_away():
    sketch = Sketch("float32")
    x = sketch(ops.Softmax(), sketch.input(3, 4))
    sketch(MUL, x, sketch(SIGMOID, x))
    softmax, sigmoid, product = computing(sketch.check().graph)
    assert (softmax.chain, sigmoid.chain, product.chain) == (None, product.name, product.name)


@pytest.mark.slow
def test_tracing_reaches_inside_chains():
    sketch = drawn("inverted residual", "uint8")
    found, expected = (sketch.load([name]).trace(sketch.inputs).layers for name in ("GpuAcc", "CpuRef"))
    assert found.keys() == expected.keys()
    for name, (tensor,) in expected.items():
        np.testing.assert_array_equal(found[name][0].data, tensor.data)


def test_a_reshape_alone_launches_nothing():
    sketch = Sketch("int8")
    sketch(ops.Reshape((4, 3)), sketch.input(3, 4), keeps_range=True)
    assert [timing.kernel for timing in sketch.check().profile(sketch.inputs)] == ["alias"]


@pytest.mark.parametrize("staged", [False, True])
def test_threads_and_strided_inputs(staged, monkeypatch):
    from armnn_py.backends.opencl.device import find_device

    monkeypatch.setattr(find_device(), "shares_host_memory", not staged)
    model = doubling().load()
    arrays = [np.full((4, 3), n, np.float32).cumsum(1).T for n in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.run, arrays))
    np.testing.assert_array_equal([result["y0"] for result in results], 2 * np.array(arrays))


def test_names_stay_out_of_kernels(monkeypatch):
    sketch, texts, specialised = doubling(), [], sources.specialised
    for layer in sketch.network.layers[1:]:
        layer.name = layer.output.tensor_name = "\n#error a name\n"
    monkeypatch.setattr(sources, "specialised", lambda *a: texts.append(specialised(*a)) or texts[-1])
    sketch.check()
    assert len(texts) == 1
    assert "a name" not in texts[0]


@pytest.mark.parametrize(
    ("dtype", "draw", "reason"),
    [
        ("float32", lambda s: s(ops.FullyConnected(), s.input(1, 4), s.input(2, 4)), "must be constant"),
        ("uint8", lambda s: s.weighted(ops.FullyConnected(), s.input(1, 40000), 1, 40000), "overflow"),
        (
            "uint8",
            lambda s: s(ops.ElementwiseBinary("Power"), s.input(4, low=1), s.input(4)),
            "Power for",
        ),
        ("float32", lambda s: s(ADD, *[s.given(np.arange(4, dtype=np.int32))] * 2), "int32"),
        ("float32", lambda s: s(SIGMOID, s.input(0, 4)), "elements"),
    ],
)
def test_refusals_give_their_reason(dtype, draw, reason):
    sketch = Sketch(dtype)
    draw(sketch)
    with pytest.raises(UnsupportedError, match=f"GpuAcc declined .*{reason}"):
        sketch.load()


def test_devices_are_chosen_by_number_kind_or_name():
    import pyopencl as cl

    from armnn_py.backends.opencl.device import find_device, list_devices

    is_gpu = [bool(device.type & cl.device_type.GPU) for device in list_devices()]
    assert is_gpu == sorted(is_gpu, reverse=True)
    first = find_device()
    for choice in ("0", "GPU" if is_gpu[0] else "cpu", first.name.upper()):
        assert find_device(choice) is first
    with pytest.raises(InputError, match="no OpenCL device matches 'abacus'; the devices are 0: "):
        doubling().load(device="abacus")


@pytest.mark.parametrize(
    ("preamble", "reason"),
    [("sys.modules['pyopencl'] = None", "pip install"), ("", "no OpenCL driver is installed")],
)
def test_without_opencl(preamble, reason, tmp_path):
    code = f"{preamble}\nprint(s.check(s.load(['GpuAcc', 'CpuRef'])).graph.messages)\ns.load(['GpuAcc'])"
    lines = run_python(code, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="").splitlines()
    assert "GpuAcc is unavailable" in lines[0]
    assert "BackendError: GpuAcc is unavailable" in lines[-1]
    assert reason in lines[0]


@pytest.mark.slow
def test_a_forked_process_gets_an_error_and_no_hang():
    code = "model = s.load()\nif os.fork():\n    os.wait()\nelse:\n    model.run(s.inputs)"
    assert "BackendError: OpenCL was started before this process was forked" in run_python(code)


def test_too_little_memory(monkeypatch):
    from armnn_py.backends.opencl.device import find_device

    monkeypatch.setattr(find_device(), "largest_buffer", 40)
    with pytest.raises(DeviceMemoryError, match=r"a buffer of 48 bytes; .* allows 40"):
        doubling().load()


def test_memory_that_runs_out_during_a_run(monkeypatch):
    import pyopencl as cl

    from armnn_py.backends.opencl import queue

    sketch = doubling()
    model = sketch.load()
    with monkeypatch.context() as patch:
        status = cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE
        patch.setattr(queue._OPENCL, "clEnqueueNDRangeKernel", lambda *_: status)
        with pytest.raises(DeviceMemoryError, match="MEM_OBJECT_ALLOCATION_FAILURE"):
            model.run(sketch.inputs)
    sketch.check(model)


def test_a_kernel_that_does_not_build(monkeypatch):
    monkeypatch.setattr(sources, "specialised", lambda *_: "kernel void map() { nonsense; }")
    with pytest.raises(KernelBuildError, match=r"(?s)kernel 'map' for layer 'ElementwiseBinary.*nonsense"):
        doubling().load()


def test_a_stream_passes_its_options_on():
    stream = b.Stream() << b.InputLayer(TensorInfo((1, 4))) << b.SoftmaxLayer() << b.OutputLayer()
    with pytest.raises(InputError, match="no OpenCL device matches 'abacus'"):
        stream.finalize(b.Target.CL, gpu=ann.GpuOptions(device="abacus"))
