"""Operators whose outputs are strided views of their input, so one strided copy runs them all."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from armnn_py.errors import require
from armnn_py.graph import Array, Op, Shape, TensorInfo
from armnn_py.ops.checks import broadcast_shape, check_pairs, check_rank, normalized_axis


class Viewing(Op):
    """Copies stored elements as they are."""

    def views(self, x: Array) -> list[Array]:
        """Views of `x`, never copies. Read in C order, each is one output up to a final reshape."""
        raise NotImplementedError


class Transpose(Viewing):
    """Output axis i is input axis `permutation[i]`."""

    permutation: tuple[int, ...]

    def axes(self) -> tuple[int, ...]:
        """The input axis behind each output axis, counted from 0."""
        return tuple(normalized_axis(axis, len(self.permutation)) for axis in self.permutation)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        require(
            sorted(self.axes()) == list(range(data.rank)),
            f"{list(self.permutation)} is not a permutation of {data.rank} axes",
        )
        return data.with_shape(data.shape[axis] for axis in self.axes())

    def views(self, x: Array) -> list[Array]:
        return [x.transpose(self.axes())]


class Permute(Transpose):
    """Caffe's name for a transposition."""


class BroadcastTo(Viewing):
    shape: Shape

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        require(
            broadcast_shape(data.shape, self.shape) == self.shape and min(self.shape, default=0) >= 0,
            f"cannot broadcast {list(data.shape)} to {list(self.shape)}",
        )
        return data.with_shape(self.shape)

    def views(self, x: Array) -> list[Array]:
        return [np.broadcast_to(x, self.shape)]


class Fill(BroadcastTo):
    """Repeats a scalar."""


class Tile(Viewing):
    multiples: tuple[int, ...]

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        require(
            len(self.multiples) == data.rank and min(self.multiples, default=0) >= 0,
            f"multiples are {list(self.multiples)}; expected {data.rank} non-negative numbers",
        )
        return data.with_shape(map(math.prod, zip(self.multiples, data.shape, strict=True)))

    def views(self, x: Array) -> list[Array]:
        spaced = np.expand_dims(x, tuple(range(0, 2 * x.ndim, 2)))
        return [np.broadcast_to(spaced, interleaved(self.multiples, x.shape))]


class ReverseV2(Viewing):
    axes: tuple[int, ...]

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        distinct = {normalized_axis(axis, inputs[0].rank) for axis in self.axes}
        require(len(distinct) == len(self.axes), f"axes {list(self.axes)} name one axis twice")
        return inputs[0]

    def views(self, x: Array) -> list[Array]:
        return [np.flip(x, self.axes) if self.axes else x]


class _Cutting(Viewing):
    """Keeps one block of its input."""

    layer_type = "Slice"

    def slices(self, shape: Shape) -> list[slice]:
        raise NotImplementedError

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        slices = self.slices(data.shape)
        for kept, size in zip(slices, data.shape, strict=True):
            require(
                0 <= kept.start <= kept.stop <= size,
                f"elements {kept.start}:{kept.stop} are not within an axis of size {size}",
            )
        return data.with_shape(kept.stop - kept.start for kept in slices)

    def views(self, x: Array) -> list[Array]:
        return [_cut(x, self.slices(x.shape))]


class Slice(_Cutting):
    """`size` elements from `begin` along each axis; a size of -1 takes the rest."""

    begin: tuple[int, ...]
    size: tuple[int, ...]

    def slices(self, shape: Shape) -> list[slice]:
        require(
            len(self.begin) == len(self.size) == len(shape),
            f"begin {list(self.begin)} and size {list(self.size)} do not have {len(shape)} axes",
        )
        return [
            slice(begin, whole if size == -1 else begin + size)
            for begin, size, whole in zip(self.begin, self.size, shape, strict=True)
        ]


class Crop(_Cutting):
    """Removes (before, after) elements along each axis between batch and channels."""

    crops: tuple[tuple[int, int], ...]

    def slices(self, shape: Shape) -> list[slice]:
        check_pairs(self.crops, len(shape) - 2, "crops")
        pairs = zip(((0, 0), *self.crops, (0, 0)), shape, strict=True)
        return [slice(before, size - after) for (before, after), size in pairs]


class StridedSlice(Viewing):
    """Python's indexing. Bit i of each mask applies to entry i of `begin`, `end` and `strides`.

    With `offset`, each end is counted from its beginning.
    """

    begin: tuple[int, ...]
    end: tuple[int, ...]
    strides: tuple[int, ...]
    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0
    offset: bool = False

    def _resolve(self, shape: Shape) -> tuple[list[slice], list[int]]:
        """The slice along each input axis, and the output's shape."""
        count = len(self.begin)
        require(
            count == len(self.end) == len(self.strides) and all(self.strides),
            f"begin {self.begin}, end {self.end} and strides {self.strides} should match, with no stride 0",
        )
        ellipses = [i for i in range(count) if self.ellipsis_mask >> i & 1] or [count]
        new_axes = {i for i in range(count) if self.new_axis_mask >> i & 1} - {*ellipses}
        spare = len(shape) - len({*range(count)} - new_axes - {*ellipses})
        require(len(ellipses) == 1, f"ellipsis_mask is {self.ellipsis_mask}; expected one bit at most")
        require(spare >= 0, f"{count} indices are too many for shape {list(shape)}")

        slices: list[slice] = []
        sizes: list[int] = []
        for i in range(max(count, ellipses[0] + 1)):
            if i in ellipses:
                sizes += shape[len(slices) : len(slices) + spare]
                slices += [slice(None)] * spare
            elif i in new_axes:
                sizes.append(1)
            else:
                size = shape[len(slices)]
                slices.append(self._slice(i, size))
                if not self.shrink_axis_mask >> i & 1:
                    sizes.append(len(range(size)[slices[-1]]))
        return slices, sizes

    def _slice(self, i: int, size: int) -> slice:
        begin = None if self.begin_mask >> i & 1 else self.begin[i]
        if self.shrink_axis_mask >> i & 1:
            index = begin or 0
            require(-size <= index < size, f"index {index} is outside an axis of size {size}")
            return slice(index % size, index % size + 1)
        stride = self.strides[i]
        origin = slice(begin, None, stride).indices(size)[0] if self.offset else 0
        return slice(begin, None if self.end_mask >> i & 1 else origin + self.end[i], stride)

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        return inputs[0].with_shape(self._resolve(inputs[0].shape)[1])

    def views(self, x: Array) -> list[Array]:
        return [_cut(x, self._resolve(x.shape)[0])]


class Splitter(Viewing):
    """Cuts `axis` into `count` equal parts, or into `sizes`, of which one may be -1 for the rest."""

    axis: int
    count: int
    sizes: tuple[int, ...] = ()

    layer_type = "Splitter"

    @property
    def output_count(self) -> int:
        return self.count

    def _parts(self, shape: Shape) -> tuple[int, list[int]]:
        """The axis counted from 0, and each part's size along it."""
        axis = normalized_axis(self.axis, len(shape))
        require(self.count > 0, f"count is {self.count}; expected at least 1")
        sizes = list(self.sizes) or [shape[axis] // self.count] * self.count
        if -1 in sizes:
            sizes[sizes.index(-1)] = shape[axis] - sum(sizes) - 1
        require(
            len(sizes) == self.count and min(sizes) >= 0 and sum(sizes) == shape[axis],
            f"cannot split {shape[axis]} into {self.count} parts of {list(self.sizes) or 'one size'}",
        )
        return axis, sizes

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        (data,) = inputs
        axis, sizes = self._parts(data.shape)
        return [data.with_shape((*data.shape[:axis], size, *data.shape[axis + 1 :])) for size in sizes]

    def views(self, x: Array) -> list[Array]:
        axis, sizes = self._parts(x.shape)
        return np.split(x, list(itertools.accumulate(sizes[:-1])), axis)


class Unstack(Splitter):
    """One output for each index along `axis`, which is dropped."""

    def infer(self, *inputs: TensorInfo) -> Sequence[TensorInfo]:
        shape = list(inputs[0].shape)
        size = shape.pop(normalized_axis(self.axis, len(shape)))
        require(0 < size == self.count, f"axis {self.axis} has {size} elements; expected {self.count}")
        return [inputs[0].with_shape(shape)] * size


class _SquareBlocks(Viewing):
    """Trades an NHWC image's channels against square blocks of pixels."""

    block_size: int

    def _traded(self, height: int, width: int, channels: int) -> Shape:
        raise NotImplementedError

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_rank(data, 4, "input")
        return data.with_shape((data.shape[0], *self._traded(*data.shape[1:])))


class DepthToSpace(_SquareBlocks):
    def _traded(self, height: int, width: int, channels: int) -> Shape:
        block = self.block_size
        return height * block, width * block, _blocks(_blocks(channels, block), block)

    def views(self, x: Array) -> list[Array]:
        block = self.block_size
        return [x.reshape(*x.shape[:3], block, block, x.shape[3] // block**2).swapaxes(2, 3)]


class SpaceToDepth(_SquareBlocks):
    def _traded(self, height: int, width: int, channels: int) -> Shape:
        block = self.block_size
        return _blocks(height, block), _blocks(width, block), channels * block**2

    def views(self, x: Array) -> list[Array]:
        return [_blocked(x, (self.block_size,) * 2).swapaxes(2, 3)]


class SpaceToBatchNd(Viewing):
    """Makes a batch of images, one for each position within a block."""

    block_shape: tuple[int, ...]

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_rank(data, len(self.block_shape) + 2, "input")
        batch, *sizes, channels = data.shape
        blocks = map(_blocks, sizes, self.block_shape)
        return data.with_shape((batch * math.prod(self.block_shape), *blocks, channels))

    def views(self, x: Array) -> list[Array]:
        last = 2 * len(self.block_shape) + 1
        return [_blocked(x, self.block_shape).transpose(*range(2, last, 2), 0, *range(1, last, 2), last)]


class BatchToSpaceNd(Viewing):
    """The inverse of `SpaceToBatchNd`."""

    block_shape: tuple[int, ...]

    def infer(self, *inputs: TensorInfo) -> TensorInfo:
        (data,) = inputs
        check_rank(data, len(self.block_shape) + 2, "input")
        batch, *sizes, channels = data.shape
        for axis, block in enumerate(self.block_shape):
            batch = _blocks(batch, block)
            sizes[axis] *= block
        return data.with_shape((batch, *sizes, channels))

    def views(self, x: Array) -> list[Array]:
        count = len(self.block_shape)
        blocks = x.reshape(*self.block_shape, len(x) // math.prod(self.block_shape), *x.shape[1:])
        spatial = interleaved(range(count + 1, 2 * count + 1), range(count))
        return [blocks.transpose(count, *spatial, -1)]


def interleaved(evens: Sequence[int], odds: Sequence[int]) -> Shape:
    return tuple(itertools.chain.from_iterable(zip(evens, odds, strict=True)))


def _blocks(size: int, block: int) -> int:
    require(block > 0 and size % block == 0, f"{size} elements do not form blocks of {block}")
    return size // block


def _blocked(x: Array, block_shape: Shape) -> Array:
    """Splits each spatial axis in two: which block, and where within it."""
    counts = list(map(_blocks, x.shape[1:-1], block_shape))
    return x.reshape(len(x), *interleaved(counts, block_shape), x.shape[-1])


def _cut(x: Array, slices: Sequence[slice]) -> Array:
    return x[tuple(slices)] if slices else x
