"""Chains, tensors written in place, and the arena."""

import itertools

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import ops
from armnn_py.backends import cpu
from armnn_py.backends.arena import Lifetime, plan_arena
from armnn_py.backends.cpu import chains
from armnn_py.backends.interface import LoadContext, Segment
from tests.cpu.networks import Sketch, assert_agrees


@pytest.fixture
def small_cache(monkeypatch):
    """Makes chains worth while on small tensors, and their rings wrap many times."""
    monkeypatch.setattr(chains, "BAND_BYTES", 6000)
    monkeypatch.setattr(chains, "_SPILL", 2)


def random_block(s, x):
    channels = x.output.info.shape[3]
    match s.rng.integers(7):
        case 0:
            wide = s.depthwise(s.convolve(x, 3 * channels), int(s.rng.choice([3, 5])))
            return s.add(ops.ElementwiseBinary("Add"), x, s.convolve(wide, channels), spread=2)
        case 1:
            return s.convolve(s.depthwise(x, 3, 2, "valid"), channels + 3)
        case 2:
            return s.convolve(x, channels, 3, dilations=(2, 1), padding=((5, 0), (2, 2)))
        case 3:
            pooled = s.move(
                ops.Pad(((0, 0),) * 3 + ((0, 4),)), s.move(ops.Pooling2d("Max", (2, 2), (2, 2), "same"), x)
            )
            return s.add(ops.ElementwiseBinary("Add"), pooled, s.convolve(x, channels + 4, 1, 2), spread=2)
        case 4:
            return s.add(ops.Activation("HardSwish"), s.add(ops.Prelu(), x, s.constant(channels)))
        case 5:
            return s.add(ops.ElementwiseBinary("Mul"), x, s.add(ops.Reduce("Mean", (1, 2), True), x))
        case _:
            return s.convolve(s.move(ops.Resize("Bilinear", (47, 15)), x), channels)


@pytest.mark.usefixtures("isa", "small_cache")
@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8", "int16"])
def test_chains_change_no_result(dtype):
    chained = 0
    for seed in range(6):
        s = Sketch(dtype, seed)
        x = s.input(1 + seed % 2, 61, 31, 10)
        for _ in range(3):
            x = random_block(s, x)
        model = s.check(x, threads=(1, 2, 3, 4))
        chained += sum(layer.chain is not None for layer in model.graph.layers)
    assert chained > 15


@pytest.mark.usefixtures("isa", "small_cache")
def test_each_image_keeps_its_own_dynamic_range_in_a_chain():
    s = Sketch("float32")
    x = s.input(3, 29, 11, 13)
    s.arrays[x.name][1] = 5 * s.arrays[x.name][1] + 9
    layers = []
    for kernel in (1, 3):
        quantization = ann.Quantization(s.rng.uniform(1e-3, 2e-3, 19), 0, 0)
        weights = s.network.add_constant(s.values((19, kernel, kernel, 13), np.int8), quantization)
        layers.append(s.add(ops.Convolution2d(padding="same"), x, weights, s.values(19, np.float32)))
    graph = s.check(layers[0], s.depthwise(layers[1])).graph
    assert all(graph.layer(layer.name).chain for layer in layers)


@pytest.mark.usefixtures("isa", "small_cache")
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_attention_runs_head_by_head(dtype):
    s = Sketch(dtype)
    queries, keys, values = (s.input(5, 3, 23, 10) for _ in range(3))
    scores = s.add(ops.BatchMatMul(transpose_y=True), queries, keys, spread=8)
    shares = s.add(ops.Softmax(), s.add(ops.ElementwiseBinary("Mul"), scores, s.constant()), spread=0.3)
    mixed = s.add(ops.BatchMatMul(), shares, values)
    assert s.check(mixed).graph.layer(scores.name).chain == mixed.name


def test_a_chain_shows_in_the_graph_and_saves_memory():
    s = Sketch("float32")
    wide = s.convolve(s.input(1, 96, 96, 8), 96)
    last = s.convolve(s.depthwise(wide), 8)
    model = s.check(last)
    assert [layer.chain for layer in model.graph.layers if "Convolution" in layer.type] == [last.name] * 3
    layers = [layer for layer in model.graph.layers if layer.chain]
    segment = Segment(layers, layers[0].sources[:1], [layers[-1].output])
    program = cpu.create().compile(segment, LoadContext(1, model.graph.options))
    assert program.working_bytes < wide.output.info.nbytes / 2


def test_a_reader_added_after_a_chain_gets_the_whole_tensor():
    s = Sketch("int8")
    wide = s.convolve(s.input(1, 96, 96, 8), 96)
    s.check(s.convolve(s.depthwise(wide), 8))
    graph = s.load("CpuAcc").graph.copy()
    flipped = graph.add(ops.ReverseV2((1,)), [graph.layer(wide.name)])
    flipped.backend = graph.add_output("flipped", flipped).backend = "CpuAcc"
    expected = s.load("CpuRef").trace(s.arrays).layers[wide.name][0].data[:, ::-1]
    assert_agrees(ann.Runtime(1).load(graph).run(s.arrays)["flipped"], expected)


def test_a_tensor_inside_a_chain_can_be_traced():
    s = Sketch("int8")
    wide = s.convolve(s.input(1, 96, 96, 8), 96)
    model = s.check(s.convolve(s.depthwise(wide), 8))
    assert model.graph.layer(wide.name).chain
    assert_agrees(*(m.trace(s.arrays).layers[wide.name][0].data for m in (model, s.load("CpuRef"))))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("axis", [1, 3])
def test_concatenation_is_written_in_place(dtype, axis):
    s = Sketch(dtype)
    x = s.input(1, 14, 9, 11)
    parts = [s.convolve(x, 11), s.depthwise(x), s.convolve(x, 11, 3, method="Winograd")]
    for part in parts:
        part.output.info = parts[0].output.info
    joined = s.move(ops.Concat(axis), *parts)
    model = s.check(s.move(ops.Concat(axis), joined, joined, parts[0] if axis == 1 else x))
    assert {timing.layer.name: timing.kernel for timing in model.profile(s.arrays)}[joined.name] == "in place"


def test_buffers_alive_together_never_overlap():
    rng = np.random.default_rng(0)
    firsts = rng.integers(0, 100, 300).tolist()
    buffers = [Lifetime(int(rng.integers(1, 5000)), first, first + int(rng.integers(8))) for first in firsts]
    offsets, total = plan_arena(buffers)
    for (a, start_a), (b, start_b) in itertools.combinations(zip(buffers, offsets, strict=True), 2):
        if a.first <= b.last and b.first <= a.last:
            assert start_a + a.size <= start_b or start_b + b.size <= start_a
    assert max(start + buffer.size for buffer, start in zip(buffers, offsets, strict=True)) <= total
    assert total < 1.5 * max(sum(b.size for b in buffers if b.first <= step <= b.last) for step in range(110))


def test_the_instruction_set_can_be_capped(isa, monkeypatch):
    assert cpu.instruction_set() == isa
    assert cpu.peak_rate("int8") > 0
    monkeypatch.setenv("ARMNN_PY_ISA", "sse9")
    with pytest.raises(ann.InputError, match="ARMNN_PY_ISA is 'sse9'; expected one of portable"):
        cpu.instruction_set()


def test_large_outputs_belong_to_the_caller():
    """Some are made in new arrays; not those that a layer reads, or that another output is part of."""
    s = Sketch("float32")
    x = s.input(260, 131)
    negated, squared = (s.add(ops.ElementwiseUnary(name), x) for name in ("Neg", "Square"))
    mean, rows = s.add(ops.Reduce("Mean", (0,)), negated), s.move(ops.Slice((1, 0), (259, 131)), squared)
    model = s.check(negated, mean, squared, rows, s.move(ops.Concat(1), x, s.add(ops.Softmax(), x)))
    first = model.run(s.arrays)
    expected = {name: array.copy() for name, array in first.items()}
    model.run({"x0": s.arrays["x0"] + 1})
    np.testing.assert_equal(first, expected)
    assert all(array.flags.owndata for array in first.values())
