"""Undoes the flattening of batch axes that converters put around attention's matrix products.

The products, the mask and the softmax are then neighbours, and can run head by head inside the cache.
"""

from __future__ import annotations

from armnn_py import ops
from armnn_py.graph import Layer, Network, OutputSlot, Shape
from armnn_py.optimizer.matching import exclusive_producer, insert, keeps_encoding, restore


def unflatten_before(graph: Network, layer: Layer, _: object) -> Layer | None:
    """reshape(matmul(x, y)) becomes matmul(reshape(x), reshape(y))."""
    product, shape = exclusive_producer(layer.sources[0], ops.BatchMatMul), layer.output.info.shape
    if not product or not keeps_encoding(layer) or not _unflattens(product.layer, layer.sources[0], shape):
        return None
    return _with_batch(graph, product.layer, shape[:-2])


def unflatten_after(graph: Network, layer: Layer, _: object) -> Layer | None:
    """matmul(reshape(x), y) becomes reshape(matmul(x, reshape(y)))."""
    reshape = exclusive_producer(layer.sources[0], ops.Reshaping)
    if not reshape or not exclusive_producer(reshape.source, ops.Softmax):
        return None
    shape = reshape.source.info.shape
    return _with_batch(graph, layer, shape[:-2]) if _unflattens(layer, layer.sources[0], shape) else None


def _unflattens(product: Layer, slot: OutputSlot, shape: Shape) -> bool:
    """Whether `shape` has the matrices of `slot` in more axes, and both factors can follow."""
    batch = product.output.info.shape[:-2]
    return (
        len(shape) > slot.info.rank
        and shape[-2:] == slot.info.shape[-2:]
        and all(x.value is None and x.info.shape[:-2] == batch for x in product.sources)
        and not any(info.is_per_channel for info in product.input_infos)
    )


def _with_batch(graph: Network, product: Layer, batch: Shape) -> Layer:
    """Has the product work on these batch axes, between reshapes that other rewrites may then cancel."""
    result, readers = product.output, list(product.output.connections)
    for reader in product.input_slots:
        insert(graph, ops.Reshape(batch + reader.info.shape[-2:]), reader.source).connect(reader)
    flat = result.info.shape
    result.info = result.info.with_shape(batch + flat[-2:])
    restore(graph, ops.Reshape(flat), result, readers)
    result.tensor_name = result.tensor_index = None
    return product
