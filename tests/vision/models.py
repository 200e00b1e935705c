"""Small image models, as .tflite bytes."""

import io
import zipfile

import flatbuffers
import numpy as np

from armnn_py import TensorInfo
from armnn_py.parsers.record import Model, Operator, Subgraph, Tensor
from armnn_py.parsers.writer import encode_options, write


def channel_means(metadata=None, files=None):
    """A float classifier whose three scores are the means of its input's channels."""
    tensors = [
        Tensor.of("picture", TensorInfo((1, 4, 4, 3))),
        Tensor.of("axes", np.array([1, 2], np.int32)),
        Tensor.of("file", TensorInfo((1, 3))),
    ]
    graph = Subgraph(tensors, [Operator("MEAN", (0, 1), (2,))], (0,), (2,))
    stream = io.BytesIO(write(Model([graph], metadata={"TFLITE_METADATA": metadata} if metadata else {})))
    if files:
        with zipfile.ZipFile(stream, "a") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    return stream.getvalue()


def segmenter():
    """Each pixel's class is its brightest channel."""
    tensors = [
        Tensor.of("picture", TensorInfo((1, 8, 8, 3), "uint8")),
        Tensor.of("axis", np.array(3, np.int32)),
        Tensor.of("mask", TensorInfo((1, 8, 8), "int32")),
    ]
    return write(
        Model([Subgraph(tensors, [Operator("ARG_MAX", (0, 1), (2,), {"output_type": "INT32"})], (0,), (2,))])
    )


def detector(order=(0, 1, 2, 3)):
    """Its two anchors are the left and right halves; the green and blue of each are its class scores."""
    options = {
        "num_classes": 2,
        "max_detections": 3,
        "max_classes_per_detection": 1,
        "nms_iou_threshold": 0.5,
    }
    options |= {f"{axis}_scale": 1.0 for axis in "yxhw"}
    tensors = [
        *(Tensor.of(f"Identity_{index}", TensorInfo(())) for index in range(4)),
        Tensor.of("picture", TensorInfo((1, 1, 2, 3))),
        Tensor.of("shape", np.array([1, 2, 3], np.int32)),
        Tensor.of("scores", TensorInfo((1, 2, 3))),
        Tensor.of("encodings", np.zeros((1, 2, 4), np.float32)),
        Tensor.of("anchors", np.array([[0.5, 0.25, 1, 0.5], [0.5, 0.75, 1, 0.5]], np.float32)),
    ]
    operators = [
        Operator("RESHAPE", (4, 5), (6,)),
        Operator(
            "TFLite_Detection_PostProcess", (7, 6, 8), (0, 1, 2, 3), custom_options=encode_options(options)
        ),
    ]
    return write(Model([Subgraph(tensors, operators, (4,), order)]))


def metadata(mean, std, label_file):
    """TFLite metadata with one input's normalization and one output's label file."""
    builder = flatbuffers.Builder()

    def table(offsets, bytes=None):
        builder.StartObject(8)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, value in (bytes or {}).items():
            builder.PrependInt8Slot(slot, value, 0)
        return builder.EndObject()

    def sole(offset):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    options = table({slot: builder.CreateNumpyVector(np.float32(v)) for slot, v in enumerate((mean, std))})
    input = table({4: sole(table({1: options}, {0: 1}))})
    output = table({6: sole(table({0: builder.CreateString(label_file)}, {2: 2}))})
    builder.Finish(table({3: sole(table({2: sole(input), 3: sole(output)}))}), b"M001")
    return bytes(builder.Output())
