"""From a picture file to a model's input, and from its outputs to labelled results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

import armnn_py as ann
from armnn_py import vision
from armnn_py.errors import InputError, located
from armnn_py.files import FilePath
from armnn_py.graph import Array
from armnn_py.serve.settings import Source


class PictureOptions(msgspec.Struct, forbid_unknown_fields=True):
    top: Annotated[int, msgspec.Meta(ge=1)] = 5
    """How many classes to give."""
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    """The least score of a detection."""

    @classmethod
    def of(cls, values: Mapping[str, object]) -> PictureOptions:
        try:
            return msgspec.convert(dict(values), cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{error}; the options are top and threshold") from None


class PictureModel:
    """What lies around a model that takes one picture and gives classes, boxes or a mask."""

    def __init__(self, model: ann.Model, source: Source, metadata: vision.Metadata) -> None:
        if len(model.inputs) != 1:
            raise InputError(f"the model has inputs {list(model.inputs)}; expected one, for the picture")
        ((self._name, info),) = model.inputs.items()
        with located(f"input {self._name!r}"):
            self._input = vision.ImageInput(
                info, source.normalization or metadata.normalization, bgr=source.bgr
            )
            if self._input.size == (1, 1) and any(model.free_axes[self._name]):
                raise InputError("leaves its height and width open; expected a size to fit pictures to")
        if self._input.normalization:
            self._input.normalization.apply(np.zeros(self._input.channels))  # It must fit the channels.
        if (task := vision.find_task(model.graph)) is None:
            raise InputError(f"the outputs {list(model.outputs)} are not classes, boxes or a mask")
        self.task = task
        labels = source.read_labels() or metadata.labels
        self._names = vision.class_names(task, labels, source.class_offset) if labels else []

    def inputs(self, picture: FilePath | bytes, max_pixels: int) -> dict[str, Array]:
        return {self._name: self._input.encode(vision.read_picture(picture, max_pixels))}

    def results(self, outputs: Mapping[str, Array], options: PictureOptions) -> dict[str, Any]:
        return vision.summary(self.task, outputs, self._names, options.top, options.threshold)
