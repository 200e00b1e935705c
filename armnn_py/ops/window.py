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
        return max(0, (self.before + self.size + self.after - self.span) // self.stride + 1)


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
    if isinstance(padding, str):
        require(padding in ("same", "valid"), f"padding is {padding!r}; expected 'same' or 'valid'")
    else:
        check_pairs(padding, len(sizes), "padding")

    windows = []
    for axis, size in enumerate(sizes):
        window = Window(size, kernel[axis], strides[axis], dilations[axis], 0, 0)
        if padding == "same":
            total = max(0, (size - 1) // window.stride * window.stride + window.span - size)
            window = window._replace(before=total // 2, after=total - total // 2)
        elif not isinstance(padding, str):
            window = window._replace(before=padding[axis][0], after=padding[axis][1])
        if size and not window.outputs:
            raise MalformedModelError(f"a window spanning {window.span} does not fit an input of size {size}")
        windows.append(window)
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
