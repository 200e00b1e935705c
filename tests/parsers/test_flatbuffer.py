import io
import struct
import subprocess
import sys
import zipfile

import flatbuffers
import numpy as np
import pytest
import tflite

import armnn_py as ann
from armnn_py import parsers
from armnn_py.parsers import flatbuffer, schema
from armnn_py.parsers.writer import encode, to_document, write
from tests.parsers import models


def test_a_record_survives_writing_and_reading():
    original = models.classifier()
    copy = parsers.read(write(original))
    assert write(copy) == write(original)
    assert copy.signatures == original.signatures
    assert copy.metadata == {"note": b"hello"}
    assert copy.subgraphs[0].operators[0].options["fused_activation_function"] == "RELU6"
    assert copy.subgraphs[0].tensors[2].value.tolist() == [100, -200, 300]


def test_written_files_read_back_through_the_generated_classes():
    model = tflite.Model.GetRootAs(write(models.classifier()))
    graph = model.Subgraphs(0)
    table = graph.Operators(0).BuiltinOptions()
    (options := tflite.Conv2DOptions()).Init(table.Bytes, table.Pos)
    assert (options.StrideH(), options.DilationWFactor(), options.FusedActivationFunction()) == (2, 1, 3)
    assert graph.Tensors(1).Quantization().ScaleAsNumpy().tolist() == np.float32([0.01, 0.02, 0.03]).tolist()
    code = model.OperatorCodes(0)
    assert code.BuiltinCode() == code.DeprecatedBuiltinCode() == tflite.BuiltinOperator.CONV_2D


def test_every_table_of_the_schema_can_be_derived():
    for union in ("BuiltinOptions", "BuiltinOptions2"):
        for table in schema.members(union).keys() - {"NONE"}:
            for field in schema.fields(table):
                assert field.enum or field.is_offset or field.type != "b", (
                    f"{table}.{field.name} needs its enum"
                )
            assert table in schema.options_tables().values()


def test_parsing_does_not_import_the_whole_tflite_package(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(write(models.classifier()))
    code = (
        "import sys, armnn_py; armnn_py.parse(sys.argv[1]); assert not {'tflite', 'pyjson5'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


@pytest.mark.parametrize("unset", ["builtin_code", "deprecated_builtin_code"])
def test_either_opcode_field_is_enough(unset):
    tree = flatbuffer.decode(write(models.chain()))
    tree["operator_codes"][0][unset] = 0
    assert parsers.read(encode(tree)).subgraphs[0].operators[0].name == "RELU"


def test_buffers_and_custom_options_past_the_flatbuffer():
    original = models.detector()
    tree = flatbuffer.decode(write(original))
    buffer, operator = tree["buffers"][1], tree["subgraphs"][0]["operators"][0]
    anchors, options = bytes(buffer["data"]), bytes(operator["custom_options"])
    start = 4097  # unaligned
    buffer.update(data=(), offset=start, size=len(anchors))
    operator.update(
        custom_options=(),
        large_custom_options_offset=start + len(anchors),
        large_custom_options_size=len(options),
    )
    data = encode(tree).ljust(start, b"\0") + anchors + options
    name = "DetectionPostProcess:0:0"
    assert ann.parse(data).layer(name).op == ann.parse(original).layer(name).op
    assert parsers.read(data).subgraphs[0].tensors[2].value.flags.aligned
    with pytest.raises(ann.MalformedModelError, match="truncated"):
        ann.parse(data[:-1])


def test_packed_files():
    stream = io.BytesIO(write(models.chain()))
    assert parsers.read(stream.getvalue()).files() == {}
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    model = parsers.read(stream.getvalue())
    assert model.files() == parsers.read(write(model)).files() == {"labels.txt": b"cat\ndog\n"}
    with pytest.raises(ann.MalformedModelError, match="packed zip"):
        parsers.read(stream.getvalue().replace(b"cat", b"cow")).files()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "starts with .*PNG.*expected a .tflite"),
        (b"version https://git-lfs.github.com/spec/v1", "starts with b'version https://git-lfs"),
        (write(models.classifier())[:700], "the file has 700; it is truncated"),
    ],
    ids=["empty", "picture", "pointer", "truncated"],
)
def test_files_that_are_no_model(tmp_path, content, message):
    (path := tmp_path / "bad.tflite").write_bytes(content)
    with pytest.raises(ann.MalformedModelError, match=f"bad.tflite: .*{message}"):
        ann.parse(path)


def test_sources_that_are_no_file(tmp_path):
    with pytest.raises(ann.FileError, match=r"absent\.tflite.*No such file"):
        ann.parse(tmp_path / "absent.tflite")
    with pytest.raises(ann.FileError, match="directory"):
        ann.parse(tmp_path)
    with pytest.raises(ann.InputError, match="expected a path or bytes"):
        ann.parse(3)


def test_every_truncation_is_refused():
    data = write(models.chain())
    for size in range(len(data) - 4):  # the last bytes are padding
        with pytest.raises(ann.MalformedModelError):
            ann.parse(data[:size])


def test_a_model_does_not_depend_on_the_callers_buffer():
    data = bytearray(write(models.classifier()))
    network = ann.parse(data)
    data[:] = bytes(len(data))
    assert network.layer("Constant:bias").output.value.tolist() == [100, -200, 300]


def test_shared_offsets_cannot_blow_up_a_small_file():
    builder = flatbuffers.Builder()

    def table_of_repeats(slot, item):
        builder.StartVector(4, 2000, 4)
        for _ in range(2000):
            builder.PrependUOffsetTRelative(item)
        vector = builder.EndVector()
        builder.StartObject(slot + 1)
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
        return builder.EndObject()

    builder.StartObject(0)
    builder.Finish(table_of_repeats(2, table_of_repeats(0, builder.EndObject())), b"TFL3")
    with pytest.raises(ann.MalformedModelError, match="tables overlap"):
        ann.parse(builder.Output())


@pytest.mark.parametrize(
    ("table", "message"),
    [("Tensor", "Tensor field 10"), ("SoftmaxOptions", "SOFTMAX .*option 'field 1' is not in the schema")],
)
def test_fields_of_a_newer_schema_are_refused(monkeypatch, table, message):
    tree = flatbuffer.decode(write(models.classifier()))
    graph, known = tree["subgraphs"][0], schema.fields
    for owner in [*graph["tensors"], graph["operators"][-1]["builtin_options"]]:
        owner["newer"] = 1
    newer = schema.Field("newer", len(known(table)), "number", "i", 0)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "fields", lambda name: (*known(name), newer) if name == table else known(name))
        data = encode(tree)
    with pytest.raises(ann.UnsupportedError, match=message):
        ann.parse(data)


def test_another_operators_options_are_refused():
    document = to_document(models.classifier())
    document["subgraphs"][0]["operators"][3].update(
        builtin_options_type="LeakyReluOptions", builtin_options={}
    )
    with pytest.raises(ann.MalformedModelError, match="SOFTMAX has options table LeakyReluOptions"):
        ann.parse(parsers.writer.json_to_tflite(document))


def test_a_root_offset_outside_the_file():
    with pytest.raises(ann.MalformedModelError, match="Model takes bytes 1,000"):
        ann.parse(struct.pack("<I4s", 1000, b"TFL3"))


def test_damaged_packed_files_give_typed_errors():
    stream, model, refused = io.BytesIO(), models.chain(), 0
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("étiquettes.txt", "cat\ndog\n" * 9)
    data = stream.getvalue()
    for at in range(len(data)):
        for value in (0, 1, 64, 255):
            model.archive = data[:at] + bytes([value]) + data[at + 1 :]
            try:
                model.files()
            except ann.Error:
                refused += 1
    assert refused > len(data)
