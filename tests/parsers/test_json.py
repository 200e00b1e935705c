import numpy as np
import pytest

import armnn_py as ann
from armnn_py import parsers
from armnn_py.parsers.writer import json_to_tflite, write
from tests.parsers import models

BY_HAND = """// y = relu6(x + [1, 2])
{
  version: 3,
  operator_codes: [{}],
  subgraphs: [{
    tensors: [
      {name: "größe: {x}", shape: [2]},
      {name: 'two', shape: [2,], type: FLOAT32, buffer: 1, quantization: {min: [-inf], max: [nan]}},
      {name: "y", type: 0},  /* its shape is inferred */
    ],
    inputs: [0], outputs: [2],
    operators: [{
      inputs: [0, 1], outputs: [2],
      builtin_options_type: AddOptions, builtin_options: {fused_activation_function: RELU6},
    }],
  }],
  buffers: [{}, {data: [0, 0, 0x80, 63, 0, 0, 0, 64]}],
}"""


def result(source):
    model = ann.load(source, "CpuRef")
    assert list(model.inputs) == ["größe: {x}"]
    return model.run(np.float32([-3, 5]))["y"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_json_as_people_write_it(encoding, newline):
    data = BY_HAND.replace("\n", newline).encode(encoding)
    assert result(data) == result(json_to_tflite(data)) == [0, 6]


def test_another_encoding_is_named():
    with pytest.raises(ann.MalformedModelError, match="UTF-8"):
        ann.parse(BY_HAND.encode("utf-16"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("RELU6}", "3}"),
        ("RELU6}", '"RELU6"}'),
        ("AddOptions", "11"),
        ("buffer: 1", 'buffer: "1"'),
        ("[2]}", "[2.0]}"),
    ],
)
def test_other_spellings(old, new):
    assert result(BY_HAND.replace(old, new).encode()) == [0, 6]


@pytest.mark.parametrize("build", [models.classifier, models.detector, models.loop])
def test_json_and_flatbuffer_give_one_record(build):
    assert write(parsers.read(models.as_json(build()).encode())) == write(build())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("inputs: [0], ", "inputs: [0] ", "not valid.*on line 11"),
        ("fused_activation_function", "fused_activation", "did you mean 'fused_activation_function'"),
        ("RELU6}", "relu6}", "'relu6' is no ActivationFunctionType; did you mean 'RELU6'"),
        ("0x80", "256", "buffers: item 1: data: found 256; expected a number that fits uint8"),
        ("0x80", "0.5", "found 0.5"),
        ("shape: [2]", "shape: 2", "tensors: item 0: shape: found 2; expected a list"),
        ("builtin_options_type: AddOptions,", "", "builtin_options_type is NONE"),
        ("buffer: 1", "buffer: 7", "tensor 'two' names buffer 7; the model has 2"),
        ("buffer: 1", "buffer: 1, buffer: 0", "'buffer' is set a second time on line 8"),
        ("version: 3", "version: " + "[" * 10_000, "not valid"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(old, new, message):
    with pytest.raises(ann.MalformedModelError, match=message):
        ann.parse(BY_HAND.replace(old, new).encode())


def test_a_scale_that_flatc_rounded_away_is_refused_only_where_it_matters():
    model = models.classifier()
    model.subgraphs[0].tensors[2].scale = [0.0] * 3
    image = np.ones((1, 6, 6, 2), np.int8)
    np.testing.assert_array_equal(models.run(model, image), models.run(models.classifier(), image))
    model.subgraphs[0].tensors[1].scale = [0.0] * 3
    with pytest.raises(ann.MalformedModelError, match=r"'weights'.*scale is 0.*flatc"):
        ann.parse(models.as_json(model).encode())


def test_json_text_in_a_str_is_not_taken_for_a_missing_file():
    with pytest.raises(ann.InputError, match="encode"):
        ann.parse('{"version": 3}')
