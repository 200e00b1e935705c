"""Where the stored values of a sparse tensor belong.

Some axes are cut into blocks, each adding an inner axis. The axes are then walked in
`traversal_order`, and each level is dense or holds compressed rows (segments and indices).
"""

from __future__ import annotations

import numpy as np

from armnn_py.errors import MalformedModelError, require
from armnn_py.graph import Array, Shape
from armnn_py.parsers.schema import Tree


def positions(sparsity: Tree, shape: Shape, most: int) -> Array:
    """The flat dense index of each stored value, of which there may be `most`."""
    order, levels = list(sparsity["traversal_order"]), sparsity["dim_metadata"]
    sizes, strides = _blocked_axes(shape, order, sparsity["block_map"], levels)
    places = np.zeros(1, np.int64)
    for axis, level in zip(order, levels, strict=True):
        if level["format"] == "DENSE":
            require(
                level["dense_size"] == sizes[axis],
                f"sparse axis {axis} has dense size {level['dense_size']}; expected {sizes[axis]}",
            )
            count = places.size * sizes[axis]
            require(count <= most + _segment_count(levels), f"sparse layout has {count:,} entries; too many")
            places = (places[:, None] + np.arange(min(sizes[axis], count)) * strides[axis]).reshape(-1)
        else:
            lengths, indices = _compressed_rows(level, places.size, sizes[axis])
            places = places.repeat(lengths) + indices * strides[axis]
    return places


def _blocked_axes(
    shape: Shape, order: list[int], block_map: tuple[int, ...], levels: tuple[Tree, ...]
) -> tuple[list[int], list[int]]:
    """The size and the dense stride of each axis, with the blocks' inner axes last."""
    count = len(shape) + len(block_map)
    require(
        sorted(order) == list(range(count)) and len(levels) == count <= 2 * len(shape),
        f"sparse order {order} with {len(levels)} levels does not cover {count} axes",
    )
    sizes = list(shape)
    strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    for axis in block_map:
        block = levels[order.index(len(sizes))]["dense_size"]
        require(
            0 <= axis < len(shape) and block > 0 and sizes[axis] % block == 0,
            f"axis {axis} of shape {list(shape)} does not divide into sparse blocks of {block}",
        )
        sizes.append(block)
        strides.append(strides[axis])
        sizes[axis] //= block
        strides[axis] *= block
    return sizes, strides


def _compressed_rows(level: Tree, rows: int, size: int) -> tuple[Array, Array]:
    """The number of entries in each row, and the index of each entry."""
    if level["format"] != "SPARSE_CSR" or not (level["array_segments"] and level["array_indices"]):
        raise MalformedModelError(f"sparse level of format {level['format']} lacks segments and indices")
    segments, indices = (
        np.array(level[key]["values"], np.int64) for key in ("array_segments", "array_indices")
    )
    lengths = np.diff(segments)
    require(
        segments.size == rows + 1
        and segments[0] == 0
        and segments[-1] == indices.size
        and np.all(lengths >= 0),
        f"{segments.size} sparse segments do not divide {indices.size} indices into {rows} rows",
    )
    require(np.all((indices >= 0) & (indices < size)), f"a sparse index is outside an axis of size {size}")
    return lengths, indices


def _segment_count(levels: tuple[Tree, ...]) -> int:
    return sum(len(level["array_segments"]["values"]) for level in levels if level.get("array_segments"))
