import numpy as np
import pytest
from PIL import Image

import armnn_py as ann
from armnn_py import builder, vision
from armnn_py.builder.models import caffe, ssd, ssd_mobilenet
from tests.builder.caffe import caffe_layers, caffemodel, opencv_ssd, ssd_arrays
from tests.builder.support import command, noise, relative_error


@pytest.fixture(scope="module")
def arrays():
    return ssd_arrays()


@pytest.fixture(scope="module")
def data(arrays, tmp_path_factory):
    """A data folder, converted from a .caffemodel."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "ssd.caffemodel").write_bytes(caffemodel(caffe_layers(arrays)))
    assert "199 files" in command("graph", "convert-caffemodel", folder / "ssd.caffemodel", folder).output
    return folder


def by_label(rows):
    return rows[np.lexsort((-rows[:, 2], rows[:, 1]))]


@pytest.mark.parametrize(("layout", "target"), [("NHWC", "NEON"), ("NCHW", "NEON"), ("NCHW", "REF")])
def test_heads_and_detections_equal_opencvs(shared, arrays, data, layout, target):
    heads = {"mbox_loc": "mbox_loc", "mbox_conf": "mbox_conf", "mbox_conf/flat": "mbox_conf_flatten"}
    stream = ssd_mobilenet(builder.NpyFolder(data / ssd.FOLDER), layout)
    for name in heads:
        stream.network.add_output(name, stream.network.layer(name))
    picture = vision.ImageInput(stream.network.inputs[0].output.info, ssd.NORMALIZATION, bgr=True)
    x = picture.read(shared / "images" / "pets.jpg")
    got = stream.finalize(builder.Target[target]).run(x)

    peer = opencv_ssd(shared / "cases" / "mobilenet_ssd_deploy.prototxt", arrays)
    peer.setInput(x if layout == "NCHW" else np.ascontiguousarray(x.transpose(0, 3, 1, 2)))
    *expected_heads, detections = peer.forward([*heads.values(), "detection_out"])
    for name, expected in zip(heads, expected_heads, strict=True):
        assert relative_error(got[name], expected) < 1e-4
    rows = got["detection_out"][: got["detection_out/count"][0]]
    np.testing.assert_allclose(rows, by_label(detections[detections[..., 2] > 0]), atol=1e-4)

    candidates = (got["mbox_conf/flat"].reshape(-1, 21)[:, 1:] > 0.25).sum()
    assert 20 <= len(rows) < min(candidates, 100)
    assert len(set(rows[:, 1])) >= 3


def test_the_optimized_graph(arrays):
    assert (len(arrays), sum(array.size for array in arrays.values())) == (199, 5_821_433)
    graph = ann.optimize(ssd_mobilenet(builder.Arrays(arrays), "NCHW").network, ["CpuAcc"])
    types = [layer.type for layer in graph.layers]
    assert types.count("Transpose") == 1
    assert not {"Permute", "PriorBox", "BatchNormalization", "Activation"} & set(types)
    corners = graph.layer("detection").sources[2].value[0].reshape(1917, 4)
    expected = [(-0.073684, -0.073684, 0.126316, 0.126316), (0.225759, -0.322724, 0.774241, 1.322724)]
    np.testing.assert_allclose(corners[[0, -1]], expected, atol=1e-6)


def test_conversion_gives_the_compute_librarys_files(arrays, data):
    files = {file.stem: np.load(file) for file in (data / ssd.FOLDER).iterdir()}
    assert files.keys() == arrays.keys()
    assert files["conv1_dw_w"].shape == (32, 3, 3)
    np.testing.assert_allclose(files["conv0_bn_var"], arrays["conv0_bn_var"], rtol=1e-6)


def test_a_caffemodel_with_merged_batch_normalization(arrays, tmp_path):
    layers = caffe_layers(arrays)
    del layers["conv0/bn"], layers["conv0/scale"]
    layers["conv0"].append(noise(32))
    (tmp_path / "merged").write_bytes(caffemodel(layers))
    caffe.convert_caffemodel(tmp_path / "merged", tmp_path)
    conv = ann.optimize(ssd_mobilenet(builder.NpyFolder(tmp_path)).network, "CpuRef").layer("conv0")
    np.testing.assert_allclose(conv.sources[1].value, arrays["conv0_w"].transpose(0, 2, 3, 1), rtol=1e-6)
    np.testing.assert_allclose(conv.sources[2].value, noise(32), rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (caffemodel({"conv0": [noise(32, 3, 3, 3)]})[:-9], "cut short"),
        (caffemodel({"conv0": [noise(32, 3, 3, 3)]}), "lacks conv0_bn_mean"),
        (caffemodel({"conv0": [noise(16, 3, 3, 3)]}), "expected [32, 3, 3, 3]"),
        (b'name: "MobileNet-SSD"\n', "not a .caffemodel"),
    ],
    ids=["cut", "partial", "narrower", "prototxt"],
)
def test_a_wrong_caffemodel_writes_nothing(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    result = command("graph", "convert-caffemodel", tmp_path / "model", tmp_path / "data")
    assert (result.exit_code, (tmp_path / "data").exists()) == (1, False)
    assert message in result.output


def test_the_command_prints_and_draws_the_best_detections(data, tmp_path):
    picture, drawn = tmp_path / "in.ppm", tmp_path / "out.png"
    Image.fromarray((noise(6, 8, 3) > 0).astype(np.uint8) * 255).resize((320, 240)).save(picture)

    def best(*flags):
        result = command("graph", "ssd-mobilenet", "--data", data, "--image", picture, "--TopK=3", *flags)
        return [line.split()[1:3] for line in result.output.split("ymax]\n")[1].splitlines()]

    labels, scores = zip(*best("--draw", drawn), strict=True)
    assert len(labels) == 3
    assert set(labels) <= set(ssd.LABELS[1:])
    assert Image.open(drawn).size == (320, 240)
    for flags, bound in ((["--layout=nchw", "--type=f16"], 0.01), (["--type=qasymm8"], 0.1)):
        assert abs(max(float(score) for _, score in best(*flags)) - max(map(float, scores))) < bound


def test_random_weights_are_timed_after_the_settings_are_echoed():
    lines = command(
        "graph", "ssd-mobilenet", "--random-weights", "--runs=1", "--fast-math"
    ).output.splitlines()
    assert lines[:4] == ["Threads : 1", "Target : NEON", "Data type : F32", "Data layout : NHWC"]
    assert "Fast math enabled? : true" in lines
    assert lines[-1].startswith("Inference time : ")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "no weights: give --data"),
        (["--data=nowhere"], "ssd_mobilenet_model lacks conv0_w.npy, conv0_bn_mean.npy"),
        (["--data=nowhere", "--random-weights"], "give one of them"),
        (["--random-weights", "--draw=out.png"], "needs a picture"),
        (["--random-weights", "--calibration=."], "needs a quantized --type"),
    ],
)
def test_mistakes_are_named(flags, message):
    result = command("graph", "ssd-mobilenet", *flags)
    assert result.exit_code != 0
    assert message in result.output
