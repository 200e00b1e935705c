"""What lies around an image model: pictures, labels, and classes, boxes or masks as results."""

from armnn_py.vision.accuracy import Accuracy, evaluate
from armnn_py.vision.drawing import draw_detections, draw_mask
from armnn_py.vision.image_input import ImageInput, Normalization
from armnn_py.vision.labels import Labels, parse_labels, read_labels
from armnn_py.vision.metadata import Metadata, read_metadata
from armnn_py.vision.pictures import MAX_PIXELS, pictures_under, read_array, read_picture, save_picture
from armnn_py.vision.tasks import (
    Classifier,
    Detection,
    Detector,
    Prediction,
    Segmenter,
    Task,
    class_names,
    find_task,
    segments,
    summary,
    top_classes,
)
from armnn_py.vision.validation import Sample, ValidationSet

__all__ = [
    "MAX_PIXELS",
    "Accuracy",
    "Classifier",
    "Detection",
    "Detector",
    "ImageInput",
    "Labels",
    "Metadata",
    "Normalization",
    "Prediction",
    "Sample",
    "Segmenter",
    "Task",
    "ValidationSet",
    "class_names",
    "draw_detections",
    "draw_mask",
    "evaluate",
    "find_task",
    "parse_labels",
    "pictures_under",
    "read_array",
    "read_labels",
    "read_metadata",
    "read_picture",
    "save_picture",
    "segments",
    "summary",
    "top_classes",
]
