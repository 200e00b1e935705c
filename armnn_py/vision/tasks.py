"""Tells what kind of answer a model gives, and reads it from the outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from armnn_py import ops
from armnn_py.errors import InputError
from armnn_py.graph import Array, Layer, Network, OutputSlot, TensorInfo
from armnn_py.ops.control import is_state
from armnn_py.vision.image_input import image_shape
from armnn_py.vision.labels import Labels

Outputs: TypeAlias = Mapping[str, Array]

_DETECTOR_ROLES = ("box", "class", "score", "num")


class Prediction(NamedTuple):
    id: int
    score: float
    label: str


class Detection(NamedTuple):
    id: int
    score: float
    label: str
    box: tuple[float, float, float, float]
    """(xmin, ymin, xmax, ymax), as fractions of the picture's width and height."""


def ranking(scores: Array, k: int) -> list[int]:
    """The ids of the `k` highest scores, the lower id first among equals."""
    ids: list[int] = np.argsort(-scores.reshape(-1).astype(np.float64), kind="stable")[:k].tolist()
    return ids


def class_name(names: Sequence[str], class_id: int) -> str:
    return names[class_id] if 0 <= class_id < len(names) else ""


def top_classes(scores: Array, k: int = 5, names: Sequence[str] = ()) -> list[Prediction]:
    return [Prediction(id, float(scores.flat[id]), class_name(names, id)) for id in ranking(scores, k)]


class _Port(NamedTuple):
    """One of a model's outputs."""

    name: str
    info: TensorInfo

    @classmethod
    def of(cls, output: Layer) -> _Port:
        return cls(output.name, output.input_infos[0])

    def real(self, outputs: Outputs) -> Array:
        """The real values for one sample."""
        stored = outputs[self.name]
        if stored.ndim == self.info.rank > 0 and len(stored) > self.info.shape[0] > 0:
            raise InputError(f"output {self.name!r} holds {len(stored)} samples; expected one")
        return self.info.dequantize(stored)


@dataclass(frozen=True)
class Classifier:
    """One score for each class."""

    output: _Port
    class_count: int

    def scores(self, outputs: Outputs) -> Array:
        return self.output.real(outputs).reshape(-1)

    def read(self, outputs: Outputs, names: Sequence[str] = (), k: int = 5) -> list[Prediction]:
        return top_classes(self.scores(outputs), k, names)


@dataclass(frozen=True)
class Detector:
    """Boxes, each with a class and a score."""

    roles: tuple[_Port, ...]
    """Boxes, classes, scores and, if the model gives it, their count."""
    class_count: int | None = None
    rows_per_count: int = 1

    def read(self, outputs: Outputs, names: Sequence[str] = (), threshold: float = 0.5) -> list[Detection]:
        """Those that score at least `threshold`, best first."""
        boxes, classes, scores, *count = (port.real(outputs).reshape(-1) for port in self.roles)
        used = int(count[0][0]) * self.rows_per_count if count else scores.size
        detections = []
        for row in ranking(scores[:used], used):
            if scores[row] >= threshold:
                ymin, xmin, ymax, xmax = boxes[4 * row : 4 * row + 4].tolist()
                id = int(classes[row])
                detections.append(
                    Detection(id, float(scores[row]), class_name(names, id), (xmin, ymin, xmax, ymax))
                )
        return detections


@dataclass(frozen=True)
class Segmenter:
    """For each pixel a class id, a score for each class, or the probability of the foreground."""

    output: _Port
    class_count: int | None

    def read(self, outputs: Outputs) -> Array:
        """[height, width] class ids."""
        values = np.atleast_3d(self.output.real(outputs)[0])
        if values.shape[2] > 1:
            return np.asarray(values.argmax(2))
        return (values[..., 0] > 0.5).astype(np.uint8) if values.dtype.kind == "f" else values[..., 0]


Task: TypeAlias = Classifier | Detector | Segmenter


def find_task(network: Network) -> Task | None:
    """Judges by the outputs' shapes and the layers that make them, never by their order."""
    outputs = [layer for layer in network.outputs if not is_state(layer)]
    if len(outputs) != 1:
        return _post_processed_detector(outputs) or _named_detector(outputs)
    port = _Port.of(outputs[0])
    if 1 < port.info.size == max(port.info.shape):
        return Classifier(port, port.info.size)
    return _segmenter(network, outputs[0])


def class_names(task: Task, labels: Labels, offset: int = 0) -> list[str]:
    """A foreground mask's labels may leave out the background."""
    if isinstance(task, Segmenter) and task.class_count == 2 and len(labels.lines) == 1:
        return ["background", labels.lines[0].name]
    return labels.names(task.class_count, offset)


def segments(mask: Array, names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The id, label and share of each class in a mask, largest first."""
    ids, counts = np.unique(mask, return_counts=True)
    return [
        {"id": int(ids[i]), "label": class_name(names, int(ids[i])), "share": float(counts[i] / mask.size)}
        for i in np.argsort(-counts, kind="stable")
    ]


def summary(
    task: Task, outputs: Outputs, names: Sequence[str] = (), top: int = 5, threshold: float = 0.5
) -> dict[str, Any]:
    """The `classes`, `detections` or `segments`, ready for JSON."""
    match task:
        case Classifier():
            return {"classes": [row._asdict() for row in task.read(outputs, names, top)]}
        case Detector():
            return {"detections": [row._asdict() for row in task.read(outputs, names, threshold)]}
        case Segmenter():
            return {"segments": segments(task.read(outputs), names)}


def origin(output: Layer) -> OutputSlot:
    """Where an output's values were computed, before any change of type or shape."""
    slot = output.sources[0]
    while isinstance(slot.layer.op, ops.Reshaping | ops.Quantize | ops.Dequantize | ops.Cast):
        slot = slot.layer.sources[0]
    return slot


def _post_processed_detector(outputs: list[Layer]) -> Detector | None:
    ports = {origin(output): _Port.of(output) for output in outputs}
    for layer in (slot.layer for slot in ports):
        if isinstance(layer.op, ops.DetectionPostProcess) and ports.keys() >= set(layer.output_slots[:3]):
            roles = tuple(ports[slot] for slot in layer.output_slots if slot in ports)
            rows = 1 if layer.op.use_regular_nms else layer.op.max_classes_per_detection
            return Detector(roles, layer.op.num_classes, rows)
    return None


def _named_detector(outputs: list[Layer]) -> Detector | None:
    """One that does its own suppression, and names its outputs as TensorFlow's detectors do."""
    matches = [
        [_Port.of(layer) for layer in outputs if role in layer.name.lower()] for role in _DETECTOR_ROLES
    ]
    if any(len(found) != 1 for found in matches):
        return None
    boxes, classes, scores, count = roles = tuple(found[0] for found in matches)
    fits = boxes.info.size == 4 * classes.info.size == 4 * scores.info.size and count.info.size == 1
    return Detector(roles) if fits else None


def _segmenter(network: Network, output: Layer) -> Segmenter | None:
    """The output must have the input picture's proportions, and be no larger."""
    port = _Port.of(output)
    picture = image_shape(network.inputs[0].output.info) if network.inputs else None
    holds_ids = not (port.info.is_float or port.info.is_quantized)
    if picture is None or port.info.rank not in ((3, 4) if holds_ids else (4,)) or port.info.shape[0] != 1:
        return None
    height, width, channels = (*port.info.shape, 1)[1:4]
    if not 1 < height <= picture[1] or abs(width - height * picture[2] / picture[1]) > 1:
        return None
    if not holds_ids or channels > 1:
        return Segmenter(port, max(channels, 2))
    maker = origin(output).layer
    is_arg_max = isinstance(maker.op, ops.ArgMinMax)
    return Segmenter(port, maker.input_infos[0].size // port.info.size if is_arg_max else None)
