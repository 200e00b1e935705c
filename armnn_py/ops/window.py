"""The geometry of a window that slides over an image, shared by convolutions and pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from armnn_py.errors import MalformedModelError, require
from armnn_py.ops.checks import check_pairs

Padding: TypeAlias = Literal["same", "valid"] | tuple[tuple[int, int], ...]
"""TensorFlow's two rules, or (before, after) for each spatial axis."""


class Window(NamedTuple):
    """Along one axis: output i reads inputs i * stride - before + k * dilation, for k < kernel."""

    size: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def outputs(self) -> int:
        room = self.before + self.size + self.after - self.span
        return room // self.stride + 1 if room >= 0 else 0


def slide(
    sizes: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Padding,
) -> tuple[Window, ...]:
    """The window along each spatial axis, with its padding worked out."""
    for role, values in (("kernel", kernel), ("strides", strides), ("dilations", dilations)):
        if len(values) != len(sizes) or min(values) < 1:
            raise MalformedModelError(f"{role} {list(values)} should be {len(sizes)} positive numbers")
    if not isinstance(padding, str):
        check_pairs(padding, len(sizes), "padding")
    elif padding not in ("same", "valid"):
        raise MalformedModelError(f"padding is {padding!r}; expected 'same' or 'valid'")

    windows = []
    for axis, size in enumerate(sizes):
        stride, span = strides[axis], (kernel[axis] - 1) * dilations[axis] + 1
        if padding == "same":
            total = max(0, (size - 1) // stride * stride + span - size)
            before, after = total // 2, total - total // 2
        else:
            before, after = (0, 0) if isinstance(padding, str) else padding[axis]
        if size and before + size + after < span:
            raise MalformedModelError(f"a window spanning {span} does not fit an input of size {size}")
        windows.append(Window(size, kernel[axis], stride, dilations[axis], before, after))
    return tuple(windows)


def slide_back(
    counts: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Padding,
    image_shape: Sequence[int] | None,
) -> tuple[Window, ...]:
    """The windows over an image of `image_shape`, or else over the usual one with `counts` outputs."""
    if image_shape is not None:
        require(
            len(image_shape) == len(counts) + 2,
            f"output shape is {list(image_shape)}; expected rank {len(counts) + 2}",
        )
        sizes = list(image_shape[1:-1])
    else:
        sizes = []
        for count, w in zip(
            counts, slide([0] * len(counts), kernel, strides, dilations, padding), strict=True
        ):
            untrimmed = (count - 1) * w.stride + w.span
            sizes.append(count * w.stride if padding == "same" else untrimmed - w.before - w.after)
    require(min(sizes) > 0, f"output size {sizes} is not positive")
    return slide(sizes, kernel, strides, dilations, padding)
