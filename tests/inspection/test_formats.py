import itertools
import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import inspection, ops
from armnn_py.inspection.layout import Node, arrange
from armnn_py.ops.control import If
from armnn_py.ops.recurrent import Rnn
from tests.inspection.networks import annotated
from tests.support import missing

FORMATS = [inspection.to_text, inspection.to_json, inspection.to_dot, inspection.to_svg]
ODD_NAME = '</text><b>"];\\N&lt;\n\x1b[2J猫'
SHOWN_NAME = '</text><b>"];\\N&lt;\\n\\x1b[2J猫'


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("show", [inspection.to_text, inspection.to_dot, inspection.to_svg])
def test_fusions_chains_and_refusals_are_shown(show):
    shown = show(annotated())
    for fact in ("Convolution2d", "CpuRef", "fused: relu", "chain: add", "GpuAcc declined: too wide"):
        assert fact in shown


def test_json_holds_the_wiring():
    layers = json.loads(inspection.to_json(annotated()))["layers"]
    conv, add = (next(layer for layer in layers if layer["name"] == name) for name in ("conv", "add"))
    assert [layers[source["layer"]]["name"] for source in add["inputs"]] == ["x", "conv"]
    assert (conv["fused"], conv["chain"], conv["attributes"]["padding"]) == (["relu"], "add", "same")
    assert conv["outputs"][0]["shape"] == [1, 6, 6, 4]


def test_names_stay_text():
    graph = annotated(ODD_NAME)
    assert SHOWN_NAME in inspection.to_text(graph)
    assert SHOWN_NAME in svg_texts(inspection.to_svg(graph))
    assert ODD_NAME in [layer["name"] for layer in json.loads(inspection.to_json(graph))["layers"]]


@pytest.mark.slow
def test_graphviz_reads_the_dot():
    if not shutil.which("dot"):
        missing("Graphviz's dot")
    dot = inspection.to_dot(annotated(ODD_NAME)).encode()
    assert SHOWN_NAME in svg_texts(subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True).stdout)


@pytest.mark.parametrize("show", FORMATS)
def test_unfinished_networks_can_be_shown(show):
    network = ann.Network()
    assert show(network)
    network.add_output("y", network.add(ops.Convolution2d(), name="loose"))
    assert "loose" in show(network)


def test_shared_branches_are_listed_once():
    network = None
    for _ in range(6):
        body, network = network, ann.Network()
        flag = network.add_input("flag", ann.TensorInfo((), bool))
        network.add_output("y", network.add(If(body, body), [flag, flag]) if body else flag)
    described = inspection.describe(network)
    assert len(described["subgraphs"]) == 5
    assert described["layers"][1]["attributes"]["else_branch"] == {"subgraph": 0}
    assert inspection.to_text(network).count("\nSubgraph ") == 5
    assert "If" in svg_texts(inspection.to_svg(network))


def test_notebooks_get_a_picture():
    assert "Convolution2d on CpuRef" in svg_texts(annotated()._repr_svg_())


def test_layout_has_no_overlaps_and_runs_downwards():
    rng = np.random.default_rng(0)
    nodes = [Node(*rng.uniform(20, 200, 2)) for _ in range(60)]
    edges = [(source, target, source) for target in range(3, 60) for source in rng.integers(target, size=2)]
    routes = arrange(nodes, edges, 10)
    for a, b in itertools.combinations({*nodes, *itertools.chain(*routes)}, 2):
        assert a.row != b.row or abs(a.x - b.x) > (a.width + b.width) / 2
    assert all(a.row_bottom < b.top for route in routes for a, b in itertools.pairwise(route))


@pytest.mark.parametrize(
    ("op", "shapes", "count"),
    [
        (ops.Convolution2d(), [(1, 5, 5, 4), (6, 3, 3, 2)], 9 * 6 * 9 * 2),
        (ops.DepthwiseConvolution2d(), [(1, 5, 5, 4), (1, 3, 3, 8)], 9 * 8 * 9),
        (ops.TransposeConvolution2d(strides=(2, 2)), [(1, 5, 5, 4), (6, 2, 2, 4)], 25 * 4 * 6 * 4),
        (ops.FullyConnected(), [(3, 7), (5, 7)], 3 * 5 * 7),
        (ops.BatchMatMul(transpose_x=True), [(2, 7, 3), (7, 5)], 2 * 3 * 5 * 7),
        (Rnn(), [(2, 6, 7), (2, 5), (5, 7), (5, 5), (5,)], 2 * 6 * (35 + 25)),
        (ops.Softmax(), [(3, 7)], 0),
    ],
)
def test_multiply_adds(op, shapes, count):
    layer = ann.Network().add(op, [np.zeros(shape, np.float32) for shape in shapes])
    assert inspection.multiply_adds(layer) == count
